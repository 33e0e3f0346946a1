"""Strata of annotators whose scores are about equally noisy, so that they may be permuted.

A score from 20 votes strays further than one from 200. Strata are cut only where that matters:
once real differences between people outweigh the noise, everyone stays in one, and a group that
does most of the work can still be compared with the rest.
"""

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._ranking.pool import Ints, Pool

_WORTH_A_CUT = np.log(1.5)  # the ratio of two strata's variances
_SMALLEST = 3


def strata(pool: Pool) -> Ints:
    measure = pool.scores.measure
    noise = measure.noise[pool.people]
    if not len(pool) or not noise.all():
        return np.zeros(len(pool), np.intp)
    real = 0.0 if measure.drifts else _real_variance(pool.score, noise)
    level = np.log((real + noise) / (real + noise.min())).round(9)
    return np.searchsorted(_cuts(np.sort(level)), level, side="right")


def _real_variance(score: Floats, noise: Floats) -> float:
    """DerSimonian and Laird's estimate, with Q lowered by two standard errors to be cautious."""
    weight, freedom = 1 / noise, len(score) - 1
    q = weight @ (score - np.average(score, weights=weight)) ** 2
    excess = q - freedom - 2 * np.sqrt(2 * freedom)
    if not freedom or excess <= 0:
        return 0.0
    return float(excess / (weight.sum() - weight @ weight / weight.sum()))


def _cuts(level: Floats) -> list[float]:
    """Split sorted levels where the two sides differ most, for as long as they differ enough."""
    size = len(level)
    left = np.arange(_SMALLEST, size - _SMALLEST + 1)
    left = left[level[left] > level[left - 1]]
    if not len(left):
        return []
    total = level.cumsum()
    gap = (total[-1] - total[left - 1]) / (size - left) - total[left - 1] / left
    best = int(np.argmax(gap**2 * left * (size - left)))
    if gap[best] < _WORTH_A_CUT:
        return []
    at = left[best]
    return [*_cuts(level[:at]), float(level[at]), *_cuts(level[at:])]
