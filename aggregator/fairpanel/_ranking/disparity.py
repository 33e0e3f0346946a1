"""Normalising scores within groups, and how far that moves the ranking (Amer-Yahia et al. 2021).

Scores come best first, and cell 0 holds the people who belong to no group.
"""

from collections.abc import Callable

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._ranking.pool import Ints

NORMALISATIONS = ("standardise", "rescale")


def normalised(score: Floats, cell: Ints, how: str) -> Floats:
    """A group with no spread, such as a group of one, is normalised against everyone."""
    if not len(score) or score[0] == score[-1]:
        return np.zeros(len(score))
    origin, unit = (_moments if how == "standardise" else _extremes)(score, cell)
    flat = unit <= 1e-13 * np.abs(origin)
    flat[0] = True
    origin[flat], unit[flat] = (
        (score.mean(), score.std()) if how == "standardise" else (score[-1], score[0] - score[-1])
    )
    result: Floats = (score - origin[cell]) / unit[cell]
    return result


def _moments(score: Floats, cell: Ints) -> tuple[Floats, Floats]:
    size = np.maximum(np.bincount(cell), 1)
    mean = np.bincount(cell, score) / size
    return mean, np.sqrt(np.bincount(cell, (score - mean[cell]) ** 2) / size)


def _extremes(score: Floats, cell: Ints) -> tuple[Floats, Floats]:
    low, high = np.full((2, cell.max() + 1), [[score[0]], [score[-1]]])
    np.minimum.at(low, cell, score)
    np.maximum.at(high, cell, score)
    return low, high - low


def ranks(score: Floats, new_score: Floats | None = None) -> Floats:
    """Ranks by the new score. The original breaks ties, and the rest share their average rank."""
    if new_score is None:
        return _average_ranks(score[1:] != score[:-1]) if len(score) else np.zeros(0)
    # One sort of packed integers is several times quicker than a stable argsort, and rounding
    # makes ties of values that differ only by floating-point error.
    bits = len(score).bit_length()
    steps = 2.0 ** min(32, 61 - bits - (bits + 1) // 2)
    packed = np.rint(new_score * -steps).astype(np.int64) << bits | np.arange(len(score))
    packed.sort()
    order, level = packed & (1 << bits) - 1, packed >> bits
    before = score[order]
    result = np.empty(len(score))
    result[order] = _average_ranks((level[1:] != level[:-1]) | (before[1:] != before[:-1]))
    return result


def _average_ranks(differs_from_next: np.ndarray) -> Floats:
    size = len(differs_from_next) + 1
    if differs_from_next.all():
        return np.arange(1.0, size + 1)
    edges = np.concatenate([[0], np.flatnonzero(differs_from_next) + 1, [size]])
    return np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))


def kl(new: Floats, original: Floats) -> float:
    """The paper's Δ. Ranks are divided by their sum, as its Table 2 requires."""
    return max(float(new @ np.log(new / original) / original.sum()), 0.0)


def kendall(new: Floats, original: Floats) -> float:
    """(1 − τ) / 2: with no ties, the share of pairs whose order changed."""
    from scipy.stats import kendalltau  # on demand, since it takes most of a second to load

    if np.array_equal(new, original):
        return 0.0
    return float(1 - np.nan_to_num(kendalltau(new, original).statistic)) / 2


def ndcg(new: Floats, original: Floats) -> float:
    """1 − NDCG, where a person's gain is the number of places from the bottom of the original."""
    gain = len(original) + 1 - original
    return max(1 - float((gain / np.log2(1 + new)).sum() / (gain / np.log2(1 + original)).sum()), 0)


DIVERGENCES: dict[str, Callable[[Floats, Floats], float]] = {
    "kl": kl,
    "kendall": kendall,
    "ndcg": ndcg,
}
