"""Which groups of people a report may give figures for."""

import math
from collections.abc import Iterator

import numpy as np

from fairpanel.base import Flags, Floats

_EXACT = 1e-7
_MOST_TRIES = 5_000
_GUESSABLE = 2**32  # ways to fill a group


class Disclosure:
    """The sets of people that an edition has given figures for so far.

    A reader can add and subtract figures, and so gets one for every linear combination of those
    sets. None of these may cover fewer than `least` people.
    """

    def __init__(self, everyone: Flags, least: int) -> None:
        self.least = least
        self._sets = [everyone] if everyone.sum() >= least else []

    @property
    def is_public(self) -> bool:
        return self.least > 1

    def admit(self, *sets: Flags) -> bool:
        """Note the sets as shown, unless that gives a small group away."""
        if self.is_public and _isolates_few(np.column_stack([*self._sets, *sets]), self.least):
            return False
        self._sets += sets
        return True


def named_groups(sizes: Floats, least: int, most: int) -> Flags:
    """The groups that get a row of their own. The rest share one, which is not small either."""
    largest_first = np.argsort(-sizes, kind="stable")
    count = int((sizes >= least).sum())
    count = count if count <= most else most - 1
    if 0 < sizes[largest_first[count:]].sum() < least:
        count = max(count - 1, 0)
    return np.isin(np.arange(len(sizes)), largest_first[:count])


def is_guessable(people: int, smallest: int) -> bool:
    """Whether a member, who sees every vote, could try each way to fill the smallest group.

    Exact figures would then fit one way alone.
    """
    ways = math.lgamma(people + 1) - math.lgamma(smallest + 1) - math.lgamma(people - smallest + 1)
    return ways < math.log(_GUESSABLE)


def _isolates_few(members: Flags, least: int) -> bool:
    """`members` is people by sets, and a cell is those in the same sets. A long search is a yes."""
    packed = np.packbits(members, axis=1)
    _, first, sizes = np.unique(packed, axis=0, return_index=True, return_counts=True)
    cells, small = members[first].astype(np.float64), sizes < least
    basis = _combinations_within(cells, small)
    leverage = (basis**2).sum(axis=1)
    order = np.argsort(-leverage)
    unions = _small_unions(leverage[order].tolist(), sizes[small][order].tolist(), least - 1)
    return any(
        tries > _MOST_TRIES or np.linalg.norm(basis[order[chosen]], 2) > 1 - _EXACT
        for tries, chosen in enumerate(unions)
    )


def _combinations_within(cells: Floats, small: Flags) -> Floats:
    """An orthonormal basis of the combinations that cover nobody in a large cell."""
    strength, weights = np.linalg.eigh(cells[~small].T @ cells[~small])
    covered = cells[small] @ weights[:, strength < _EXACT]
    basis, strength, _ = np.linalg.svd(covered, full_matrices=False)
    return basis[:, strength > _EXACT]


def _small_unions(leverage: list[float], sizes: list[int], room: int) -> Iterator[list[int]]:
    """Sets of cells with `room` people at most, and with leverages that might yet sum to one.

    Those of any set that a combination isolates do. The leverages come in falling order.
    """
    stack: list[tuple[list[int], float, int]] = [([], 0.0, room)]
    while stack:
        chosen, total, left = stack.pop()
        for at in range(chosen[-1] + 1 if chosen else 0, len(sizes)):
            if total + left * leverage[at] < 1 - _EXACT:
                break
            if sizes[at] <= left:
                yield [*chosen, at]
                stack.append(([*chosen, at], total + leverage[at], left - sizes[at]))
