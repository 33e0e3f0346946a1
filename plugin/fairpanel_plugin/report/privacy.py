"""Which groups of people a report may give figures for."""

import numpy as np

from fairpanel._arrays import Flags, Floats

_EXACT = 1e-9


class Disclosure:
    """The sets of people that an edition has given figures for so far.

    A reader can add and subtract figures, and so gets one for every linear combination of those
    sets. If a combination covers only some people, their leverages sum to at least one. So while
    the largest `least - 1` leverages sum to less, no combination covers fewer than `least` people.
    """

    def __init__(self, everyone: Flags, least: int) -> None:
        self.least = least
        self._columns = [everyone * 1.0] if everyone.sum() >= least else []

    @property
    def is_public(self) -> bool:
        return self.least > 1

    def admit(self, *sets: Flags | Floats) -> bool:
        """Note the sets as shown, unless that gives a small group away. A set may be weighted."""
        if not self.is_public:
            return True
        columns = [*self._columns, *(members * 1.0 for members in sets)]
        if np.sort(_leverages(columns))[1 - self.least :].sum() > 1 - _EXACT:
            return False
        self._columns = columns
        return True


def named_groups(sizes: Floats, least: int, most: int) -> Flags:
    """The groups that get a row of their own. The rest share one, which is not small either."""
    largest_first = np.argsort(-sizes, kind="stable")
    count = int((sizes >= least).sum())
    count = count if count <= most else most - 1
    if 0 < sizes[largest_first[count:]].sum() < least:
        count = max(count - 1, 0)
    return np.isin(np.arange(len(sizes)), largest_first[:count])


def _leverages(columns: list[Floats]) -> Floats:
    basis, strength, _ = np.linalg.svd(np.column_stack(columns), full_matrices=False)
    leverages: Floats = (basis[:, strength > 1e-7 * strength.max(initial=0)] ** 2).sum(axis=1)
    return leverages
