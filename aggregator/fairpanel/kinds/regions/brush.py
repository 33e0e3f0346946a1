"""`Brush`, `BrushLabels` and `Magicwand`. Beside a brush, a wand's masks count as the brush's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from xml.etree.ElementTree import Element

from fairpanel.base import MAX_MASK_BYTES, MAX_MASK_PIXELS
from fairpanel.kinds.regions.geometry import Shape
from fairpanel.kinds.regions.masks import Masks, edges_of, lengths_of
from fairpanel.kinds.regions.rle import decode, encode
from fairpanel.kinds.structured import Entry

_WAND = "magicwand"
_BRUSHES = ("brush", "brushlabels")


@dataclass(frozen=True)
class Brush(Masks):
    tags = ("BrushLabels", "Brush", "Magicwand", "MagicWand")

    wands: tuple[str, ...] = ()  # by name

    @property
    def needs_single_write(self) -> bool:
        """The import takes a wand's `Labels` result for a span with no start."""
        return bool(self.labels and self.tag.lower() == _WAND) or super().needs_single_write

    def configured(self, element: Element, config: Element) -> Self | None:
        beside = (each for each in config.iter() if each.get("toname") == self.to_name)
        tools = {each.get("name", ""): each.tag.lower() for each in beside}
        made = super().configured(element, config)
        return made and made._with_wands(tools)

    def inferred(self, results: Sequence[Sequence[Entry]], data: Mapping[str, Any]) -> Self | None:
        entries = (entry for result in results for entry in result if isinstance(entry, dict))
        beside = (entry for entry in entries if entry.get("to_name") == self.to_name)
        tools = {str(entry.get("from_name")): str(entry.get("type")) for entry in beside}
        armed = self._with_wands(tools)
        made = super().inferred(list(map(armed._brushed, results)), data) if armed else None
        return made and made._with_wands(tools)

    def read(self, result: Sequence[Entry], context: Any) -> tuple[Any, int]:
        return super().read(self._brushed(result), context)

    def read_outline(self, value: Mapping[str, Any], size: list[int]) -> list[Any] | None:
        code, pixels = value.get("rle"), size[0] * size[1]
        if not isinstance(code, list) or len(code) > MAX_MASK_BYTES:
            return None
        try:
            edges = decode(bytes(code), pixels) if 0 < pixels <= MAX_MASK_PIXELS else None
        except (TypeError, ValueError):  # not bytes
            return None
        return None if edges is None or not len(edges) else [lengths_of(edges)]

    def write_outline(self, shape: Shape) -> dict[str, Any]:
        return {"format": "rle", "rle": encode(edges_of(shape), shape[1] * shape[2])}

    def _with_wands(self, tools: Mapping[str, str]) -> Self | None:
        """`tools` has the type of each control on the image. The first brush by name takes all."""
        first = min((name for name in tools if tools[name] in _BRUSHES), default=None)
        if self.tag.lower() == _WAND:
            return None if first else self
        wands = sorted(name for name in tools if tools[name] == _WAND and first == self.name)
        companions = {**self.companions, **dict.fromkeys(wands, "Magicwand")}
        return replace(self, wands=tuple(wands), companions=companions)

    def _brushed(self, result: Sequence[Entry]) -> Sequence[Entry]:
        """A wand's masks as the brush's, but for those that a brush's labels already repeat."""
        if not self.wands:
            return result
        entries = [entry for entry in result if isinstance(entry, dict)]
        taken = {str(entry.get("id")) for entry in entries if entry.get("type") in _BRUSHES}
        return entries + [
            entry | {"from_name": self.name}
            for entry in entries
            if entry.get("from_name") in self.wands and str(entry.get("id")) not in taken
        ]
