"""The ways in which a report divides people, with small groups merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairpanel.base import Codes, Flags, Floats
from fairpanel.panel import Disclosure, Group, Panel, group_annotators, is_guessable, named_groups
from fairpanel_plugin.report.study import Study
from fairpanel_plugin.report.wording import group_label

EVERYONE_ELSE = "everyone else"

_MOST_ROWS = 12
_MOST_PRIVATE_ROWS = 40


@dataclass(frozen=True)
class Breakdown:
    """Some people, divided into rows. A row is one group, or all those that were merged."""

    attributes: tuple[str, ...]
    named: tuple[Group, ...]  # the groups with a row of their own, which come first
    row: Codes  # per person, like the next two
    group: Codes  # before merging
    among: Flags
    merged: bool
    rough: bool  # figures that rest on votes are to be rounded, or left out
    least: int  # the fewest people that a figure may rest on
    listed: Flags  # per person: whether their group has a row, even if they are not counted

    @property
    def is_open(self) -> bool:
        return self.least == 1

    @property
    def title(self) -> str:
        return " & ".join(self.attributes)

    @property
    def names(self) -> list[str]:
        own = [group_label(self.attributes, group) for group in self.named]
        return own + [EVERYONE_ELSE] * self.merged

    def of_all(self, people: Flags) -> "Breakdown":
        """The same rows, with those who are not counted yet."""
        return replace(self, among=people & self.listed)

    def members(self) -> list[Flags]:
        return [self.among & (self.row == row) for row in range(len(self.names))]

    def sums(self, by_person: Floats | Flags) -> Floats:
        sums = np.bincount(self.row[self.among], by_person[self.among], len(self.names))
        return sums.astype(np.float64)

    def panel(self, voters: int) -> Panel:
        groups = tuple((str(row),) for row in range(len(self.names)))
        return Panel(self.attributes, groups, np.ones(len(groups)) / len(groups), self.row[:voters])


def breakdown(
    study: Study, attributes: Sequence[str], among: Flags, disclosure: Disclosure
) -> Breakdown | None:
    """None if the edition may not divide these people so."""
    panel = group_annotators(study.people, study.roster, attributes)
    sizes = np.bincount(panel.group, among, len(panel.groups)).astype(np.float64)
    most = _MOST_ROWS if disclosure.is_public else _MOST_PRIVATE_ROWS
    named = named_groups(sizes, disclosure.least, most)
    own = tuple(group for group, has_row in zip(panel.groups, named, strict=True) if has_row)
    merged = bool(sizes[~named].any())
    # A single row would tell everybody's group.
    if not own or len(own) + merged < 1 + disclosure.is_public:
        return None
    row = np.where(named, named.cumsum() - 1, len(own) - (not merged)).astype(np.int32)
    smallest = np.bincount(row, sizes).min()
    rough = disclosure.is_public and is_guessable(int(sizes.sum()), int(smallest))
    people = row[panel.group], panel.group, among
    listed = named[panel.group] | merged
    found = Breakdown(panel.attributes, own, *people, merged, rough, disclosure.least, listed)
    return found if disclosure.admit(*found.members()) else None
