"""`Polygon` and `PolygonLabels`. A shape is its list of corners."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairpanel.base import MAX_POLYGON_POINTS, Codes, Floats
from fairpanel.kinds.regions.geometry import Shape
from fairpanel.kinds.regions.image import ImageRegions, numbers
from fairpanel.kinds.regions.outlines import area_of, majority_outline, median_corners, overlaps


class Polygon(ImageRegions):
    tags = ("PolygonLabels", "Polygon")
    noun = "polygon"

    def read_outline(self, value: Mapping[str, Any], size: list[int]) -> list[Any] | None:
        given = value.get("points")
        if not isinstance(given, list) or not 3 <= len(given) <= MAX_POLYGON_POINTS:
            return None
        points = [numbers(p) if isinstance(p, list) and len(p) == 2 else None for p in given]
        return [points] if all(points) else None

    def write_outline(self, shape: Shape) -> dict[str, Any]:
        return {"points": shape[0], "closed": True}

    def corners(self, shape: Shape) -> Floats:
        return np.array(shape[0], np.float64)

    def extents(self, shapes: Sequence[Shape]) -> Floats:
        outlines = (np.array(shape[0]) for shape in shapes)
        return np.array([[*points.min(axis=0), *points.max(axis=0)] for points in outlines])

    def similarity(self, shapes: Sequence[Shape], first: Codes, second: Codes) -> Floats:
        return overlaps(np.array([area_of(np.array(shape[0])) for shape in shapes]), first, second)

    def merge(self, shapes: Sequence[Shape], weights: Floats) -> Shape:
        heaviest = shapes[int(weights.argmax())]
        if all(shape == heaviest for shape in shapes):
            return heaviest
        outlines = [np.array(shape[0]) for shape in shapes]
        points = median_corners(outlines, weights)
        points = majority_outline(outlines, weights) if points is None else points
        if points is None:
            return heaviest
        return [list(map(numbers, points.tolist())), *max(shape[-2:] for shape in shapes)]
