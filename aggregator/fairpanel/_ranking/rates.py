"""Who makes the cut, group by group."""

import math
from dataclasses import dataclass

import numpy as np

from fairpanel._arrays import Flags, Floats
from fairpanel._ranking.pool import Partition, Pool

_Z = 1.959964
_CLEARLY_LOW = -2.0  # standard errors of a group's mean rank


@dataclass(frozen=True)
class Rate:
    """How many of some annotators are selected. People tied at the cut share its places."""

    people: int
    selected: float

    @property
    def rate(self) -> float:
        return self.selected / self.people if self.people else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        if not self.people:
            return 0.0, 1.0
        centre = self.selected + _Z**2 / 2
        half = _Z * math.sqrt(max(self.selected * (1 - self.rate), 0) + _Z**2 / 4)
        size = self.people + _Z**2
        return max((centre - half) / size, 0.0), min((centre + half) / size, 1.0)


@dataclass(frozen=True)
class GroupRate(Rate):
    attributes: tuple[str, ...]
    values: tuple[str, ...]  # one for each attribute
    mean_score: float
    held_back: bool

    @property
    def name(self) -> str:
        return " & ".join(self.values)


def places(pool: Pool, top: int | None, threshold: float | None) -> int:
    """How many are selected: the top half, unless told otherwise."""
    count = len(pool) if threshold is None else int((pool.score >= threshold).sum())
    if top is None and threshold is None:
        return (count + 1) // 2
    return count if top is None else min(top, count)


def chances(score: Floats, count: int) -> Floats:
    """Each person's share of a place, given scores that are best first."""
    if not count:
        return np.zeros(len(score))
    above, tied = score > score[count - 1], score == score[count - 1]
    shares: Floats = above + tied * (count - above.sum()) / tied.sum()
    return shares


def group_rates(
    pool: Pool, partition: Partition, chance: Floats, held_back: Flags | None = None
) -> tuple[GroupRate, ...]:
    group, values = pool.groups(partition)
    people, selected, score, held = (
        np.bincount(group + 1, each, len(values) + 1)[1:].tolist()
        for each in (None, chance, pool.score, held_back)
    )
    return tuple(
        GroupRate(
            people[at],
            selected[at],
            pool.named(partition),
            value,
            score[at] / people[at],
            held_back is not None and held[at] > 0,
        )
        for at, value in enumerate(values)
    )


def held_back_people(pool: Pool, partition: Partition, standing: Floats) -> Flags:
    """The members of the groups that rank clearly low, or else of the lowest."""
    group, _ = pool.groups(partition)
    known = group >= 0
    size = np.bincount(group[known])
    total = np.bincount(group[known], standing[known] - standing[known].mean())
    z = total / np.sqrt(size * (1 - size / size.sum())) / (standing[known].std(ddof=1) or 1)
    low: Flags = known & (z <= max(_CLEARLY_LOW, z.min()))[group]
    return low
