"""The smallest gap that an audit could have seen.

A gap is the distance between one group's scores and everyone else's, in standard deviations within
groups. It counts as visible if normal scores would give a finding four times in five.
"""

from statistics import NormalDist

import numpy as np

from fairpanel._ranking.pool import Pool
from fairpanel._ranking.significance import Evidence

_NORMAL = NormalDist()
_FOUR_IN_FIVE = _NORMAL.inv_cdf(0.8)
_GAPS = np.geomspace(0.002, 5, 800)
_OUTRANKS = np.array([_NORMAL.cdf(gap / 2**0.5) for gap in _GAPS])  # chance, in a random pair
# The spread of the rank statistic relative to no gap: a close fit to its value for normal scores.
_SPREAD = (4 * _OUTRANKS * (1 - _OUTRANKS)) ** 0.68


def smallest_gaps(pool: Pool, evidence: Evidence) -> dict[str, float | None]:
    """For each attribute, the gap of its most visible group. None if no gap could be seen."""
    return {
        attribute: _smallest_gap(pool, evidence, at) for at, attribute in enumerate(pool.attributes)
    }


def _smallest_gap(pool: Pool, evidence: Evidence, attribute: int) -> float | None:
    if (attribute,) not in evidence.critical:
        return None
    code, groups = pool.codes[attribute], len(pool.names[attribute])
    cell = (evidence.stratum * groups + code)[code >= 0]
    size = np.bincount(cell, minlength=(evidence.stratum.max() + 1) * groups).reshape(-1, groups)
    stratum = size.sum(axis=1, keepdims=True)
    pairs = size * (stratum - size) / np.sqrt(np.maximum(stratum * (stratum + 1), 1))
    total = size.sum(axis=0)
    reach = (pairs.sum(axis=0) / np.sqrt(np.maximum(total * (1 - total / total.sum()), 0.5))).max()
    # The other groups' chance differences add about one each to the statistic.
    needed = np.sqrt(max(evidence.critical[(attribute,)] - (groups - 2) * 0.8, 0))
    visible = (_OUTRANKS - 0.5) * np.sqrt(12) * reach >= needed + _FOUR_IN_FIVE * _SPREAD
    return float(f"{_GAPS[visible.argmax()]:.2g}") if visible.any() else None
