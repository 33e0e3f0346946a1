"""What rectangles and ellipses share: a centre, two sides and an angle."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from fairpanel.base import Codes, Floats
from fairpanel.kinds.regions.centres import heaviest, medians
from fairpanel.kinds.regions.geometry import Shape
from fairpanel.kinds.regions.image import DECIMALS, ImageRegions, as_rows, aspects, numbers
from fairpanel.kinds.regions.outlines import overlaps

_SMALLEST = 10.0**-DECIMALS


class Framed(ImageRegions):
    """A shape is the values of `keys`, then its rotation. The frames that stand for shapes are rows
    of centre x, centre y, half width, half height and degrees, in percent of the image's height.
    """

    keys: ClassVar[tuple[str, str, str, str]]
    unit_outline: ClassVar[Floats]  # its corners in a frame that reaches from -1 to 1

    @abstractmethod
    def to_frames(self, values: Floats) -> Floats:
        """From rows of the four values and the rotation, all lengths in one unit."""

    @abstractmethod
    def from_frames(self, frames: Floats) -> Floats: ...

    def recognises(self, value: Mapping[str, Any]) -> bool:
        return all(key in value for key in self.keys)

    def read_outline(self, value: Mapping[str, Any], size: list[int]) -> list[Any] | None:
        found = numbers([*map(value.get, self.keys), value.get("rotation") or 0])
        if found is None or found[2] <= 0 or found[3] <= 0:
            return None
        if not 0 <= found[4] < 360:
            found[4] = round(found[4] % 360, DECIMALS)
        return found

    def write_outline(self, shape: Shape) -> dict[str, Any]:
        return dict(zip((*self.keys, "rotation"), shape[:5], strict=True))

    def frames(self, shapes: Floats, aspect: Floats) -> Floats:
        values = shapes[:, :5].copy()
        values[:, 0:4:2] *= aspect[:, None]
        return self.to_frames(values)

    def outlines(self, shapes: Floats) -> Floats:
        """The corners of each, in percent of the image's sides."""
        aspect = aspects(shapes)
        frames = self.frames(shapes, aspect)
        corners = frames[:, None, :2] + turned(
            self.unit_outline * frames[:, None, 2:4], frames[:, 4:]
        )
        corners[:, :, 0] /= aspect[:, None]
        return corners

    def corners(self, shape: Shape) -> Floats:
        corners: Floats = self.outlines(np.array([shape], np.float64))[0]
        return corners

    def extents(self, shapes: Sequence[Shape]) -> Floats:
        corners = self.outlines(as_rows(shapes))
        return np.hstack([corners.min(axis=1), corners.max(axis=1)])

    def similarity(self, shapes: Sequence[Shape], first: Codes, second: Codes) -> Floats:
        import shapely

        return overlaps(shapely.polygons(self.outlines(as_rows(shapes))), first, second)

    def merge(self, shapes: Sequence[Shape], weights: Floats) -> Shape:
        return self.merge_all(shapes, np.zeros(len(shapes), np.int32), weights)[0]

    def merge_all(self, shapes: Sequence[Shape], owner: Codes, weights: Floats) -> list[Shape]:
        """The weighted median of the angles, and along that angle, of each of the four edges."""
        edges, angle, sizes = self.edges(shapes, owner, weights)
        return self.from_edges(medians(edges, owner, weights), angle, sizes)

    def edges(
        self, shapes: Sequence[Shape], owner: Codes, weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each shape's left, top, right and bottom; each owner's angle and its image's size."""
        given = as_rows(shapes)
        sizes = given[heaviest(given[:, -1], owner), -2:]
        frames = self.frames(given, aspects(sizes)[owner])
        angle = _usual_angle(frames[:, 4], owner, weights)
        # A frame that is turned by a right angle is the same frame with its sides swapped.
        swapped = np.round((frames[:, 4] - angle[owner]) / 90) % 2 == 1
        half = np.where(swapped[:, None], frames[:, [3, 2]], frames[:, 2:4])
        centre = turned(frames[:, :2], -angle[owner])
        return np.hstack([centre - half, centre + half]), angle, sizes

    def from_edges(self, edges: Floats, angle: Floats, sizes: Floats) -> list[Shape]:
        centre, half = (edges[:, 2:] + edges[:, :2]) / 2, (edges[:, 2:] - edges[:, :2]) / 2
        values = self.from_frames(np.column_stack([turned(centre, angle), half, angle]))
        values[:, 0:4:2] /= aspects(sizes)[:, None]
        values[:, 2:4] = values[:, 2:4].clip(_SMALLEST)
        values[:, 4] = values[:, 4].round(DECIMALS) % 360
        return [
            [round(each, DECIMALS) + 0.0 for each in row] + size
            for row, size in zip(
                values.clip(-1e4, 1e4).tolist(), sizes.astype(int).tolist(), strict=True
            )
        ]


def turned(points: Floats, degrees: Floats) -> Floats:
    """Clockwise on the screen, about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y = points[..., 0], points[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def _usual_angle(degrees: Floats, owner: Codes, weights: Floats) -> Floats:
    """The median up to right angles, the way up that most drew it."""
    if not degrees.any():
        return np.zeros(owner[-1] + 1)

    def nearest_the_mean(turns: int, weights: Floats) -> Floats:
        radians = np.radians(degrees * turns)
        sin, cos = (np.bincount(owner, weights * each(radians)) for each in (np.sin, np.cos))
        return degrees[heaviest(np.cos(radians - np.arctan2(sin, cos)[owner]), owner)]

    near = nearest_the_mean(4, weights)
    offsets = (degrees - near[owner] + 45) % 90 - 45
    angle = near + medians(offsets[:, None], owner, weights)[:, 0]
    upright: Floats = angle + 90 * np.round((nearest_the_mean(1, weights) - angle) / 90)
    return upright
