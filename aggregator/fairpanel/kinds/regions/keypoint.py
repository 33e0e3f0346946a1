"""`KeyPoint` and `KeyPointLabels`. A shape is x, y and the width at which the point is drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairpanel.base import Codes, Floats
from fairpanel.kinds.regions.centres import heaviest, medians
from fairpanel.kinds.regions.geometry import Shape
from fairpanel.kinds.regions.image import DECIMALS, ImageRegions, as_rows, aspects, numbers

_REACH = 7.0  # percent of the side of a square with the image's area; similarity ends there
_USUAL_WIDTH = 0.3


class KeyPoint(ImageRegions):
    tags = ("KeyPointLabels", "KeyPoint")
    noun = "point"
    same_label = 0.5  # a left eye goes with a left eye, even if a right one is nearer

    def read_outline(self, value: Mapping[str, Any], size: list[int]) -> list[Any] | None:
        return numbers([value.get("x"), value.get("y"), value.get("width") or _USUAL_WIDTH])

    def write_outline(self, shape: Shape) -> dict[str, Any]:
        return {"x": shape[0], "y": shape[1], "width": shape[2]}

    def corners(self, shape: Shape) -> Floats:
        return np.array([shape[:2]], np.float64)

    def extents(self, shapes: Sequence[Shape]) -> Floats:
        given = as_rows(shapes)
        half = _REACH / 2 / _stretch(given)
        return np.hstack([given[:, :2] - half, given[:, :2] + half])

    def similarity(self, shapes: Sequence[Shape], first: Codes, second: Codes) -> Floats:
        given = as_rows(shapes)
        stretch = _stretch(given)
        apart = (given[first, :2] - given[second, :2]) * (stretch[first] + stretch[second]) / 2
        near: Floats = (1 - np.hypot(*apart.T) / _REACH).clip(0)
        return near

    def merge(self, shapes: Sequence[Shape], weights: Floats) -> Shape:
        return self.merge_all(shapes, np.zeros(len(shapes), np.int32), weights)[0]

    def merge_all(self, shapes: Sequence[Shape], owner: Codes, weights: Floats) -> list[Shape]:
        given = as_rows(shapes)
        points = medians(given[:, :3], owner, weights).tolist()
        return [
            [round(each, DECIMALS) for each in point] + shapes[at][-2:]
            for point, at in zip(points, heaviest(given[:, -1], owner).tolist(), strict=True)
        ]


def _stretch(shapes: Floats) -> Floats:
    """What makes a percent across as long as a percent down."""
    root = np.sqrt(aspects(shapes))
    return np.column_stack([root, 1 / root])
