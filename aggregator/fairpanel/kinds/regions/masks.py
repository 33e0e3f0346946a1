"""What `Brush` and `Bitmask` share. A shape is the lengths of its gaps and runs, row by row."""

from collections.abc import Sequence

import numpy as np

from fairpanel.base import Codes, Floats
from fairpanel.kinds.regions.geometry import Shape
from fairpanel.kinds.regions.image import ImageRegions
from fairpanel.kinds.regions.rle import Edges


class Masks(ImageRegions):
    noun = "mask"

    def corners(self, shape: Shape) -> Floats:
        """Of its largest part, to within a pixel."""
        import shapely

        edges, width = edges_of(shape).reshape(-1, 2).tolist(), shape[1]
        rows = [
            (max(start - row * width, 0), row, min(stop - row * width, width), row + 1)
            for start, stop in edges
            for row in range(start // width, (stop - 1) // width + 1)
        ]
        parts = shapely.get_parts(shapely.union_all(shapely.box(*np.transpose(rows))))
        outline = shapely.Polygon(parts[shapely.area(parts).argmax()].exterior).simplify(0.75)
        corners: Floats = 100 * shapely.get_coordinates(outline)[:-1] / shape[1:]
        return corners

    def extents(self, shapes: Sequence[Shape]) -> Floats:
        return np.array([_extent(edges_of(shape), shape[1]) for shape in shapes], np.float64)

    def similarity(self, shapes: Sequence[Shape], first: Codes, second: Codes) -> Floats:
        """Intersection over union. Masks of images of different sizes have nothing in common."""
        edges = list(map(edges_of, shapes))
        return np.array(
            [
                _overlap(edges[one], edges[other]) if shapes[one][1:] == shapes[other][1:] else 0.0
                for one, other in zip(first.tolist(), second.tolist(), strict=True)
            ]
        )

    def merge(self, shapes: Sequence[Shape], weights: Floats) -> Shape:
        """The pixels that at least half of the weight covers."""
        heaviest = shapes[int(weights.argmax())]
        alike = [at for at, shape in enumerate(shapes) if shape[1:] == heaviest[1:]]
        edges = _covered(
            [edges_of(shapes[at]) for at in alike], weights[alike] / weights[alike].sum()
        )
        return [lengths_of(edges), *heaviest[1:]] if len(edges) else heaviest


def edges_of(shape: Shape) -> Edges:
    return np.cumsum(shape[0], dtype=np.int64)


def lengths_of(edges: Edges) -> list[int]:
    lengths: list[int] = np.diff(edges, prepend=0).tolist()
    return lengths


def _extent(edges: Edges, width: int) -> tuple[int, int, int, int]:
    (top, left), (bottom, right) = np.divmod(edges[::2], width), np.divmod(edges[1::2] - 1, width)
    if (top != bottom).any():
        return 0, top[0], width, bottom[-1]
    return left.min(), top[0], right.max(), bottom[-1]


def _overlap(ours: Edges, theirs: Edges) -> float:
    painted = np.cumsum(np.diff(ours, prepend=0) * (np.arange(len(ours)) % 2))  # up to each edge
    reached = np.interp(theirs, ours, painted)
    both = (reached[1::2] - reached[::2]).sum()
    return float(both / (painted[-1] + (theirs[1::2] - theirs[::2]).sum() - both))


def _covered(masks: Sequence[Edges], shares: Floats) -> Edges:
    places, place = np.unique(np.concatenate(masks), return_inverse=True)
    steps = [np.resize([share, -share], len(m)) for m, share in zip(masks, shares, strict=True)]
    painted = np.bincount(place, np.concatenate(steps)).cumsum() >= 0.5 - 1e-9
    return places[np.diff(painted, prepend=False)]
