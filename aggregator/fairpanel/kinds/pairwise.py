"""`Pairwise`: which of two is better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from xml.etree.ElementTree import Element

from fairpanel.kinds.categorical import Categorical
from fairpanel.kinds.choice_lists import Choice
from fairpanel.kinds.control import Options


@dataclass(frozen=True)
class Pairwise(Categorical):
    tag = "Pairwise"
    value_key = "selected"
    needs_single_write = True

    choices: tuple[Choice, ...] = (Choice(("left",), "left"), Choice(("right",), "right"))
    between: tuple[str, ...] = ()  # the names of the two tags that it compares

    def configured(self, element: Element) -> Self:
        between = tuple(name.strip() for name in self.to_name.split(","))
        return replace(self, to_name=self.name, between=between)  # as the editor writes it

    def inferred(self, values: Sequence[Any], data: Sequence[dict[str, Any]]) -> Self:
        return self

    def read_value(self, value: Any) -> list[str] | None:
        return None if value == "none" else super().read_value(value)  # it was taken back

    def _value(self, options: Options, picked: list[str]) -> str:
        return picked[0]
