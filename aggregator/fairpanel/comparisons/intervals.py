"""How far the strengths would move with other annotators and other tasks.

Games by one annotator err together, and so do games on one task. So the variance is a sandwich,
clustered both ways:

    V = V(annotators) + V(tasks) - V(annotator and task),   V(c) = B [sum of g g' over c] B'

where `g` is a cluster's part of the likelihood's slope and `B` the inverse of its curvature. A
cluster pulls the fit towards itself, which hides part of its error, so `g` is divided by the root
of one less its leverage. Few clusters make `V` itself unsure, which Student's t allows for.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairpanel.base import Codes, Floats
from fairpanel.comparisons.bradley_terry import Strengths, curvature, design, fit_strengths
from fairpanel.comparisons.games import Games

FEWEST_ANNOTATORS = 3  # whose differences can be measured

_MOST_LEVERAGE = 0.9
_MOST_STRATA = 20
_GAMES_PER_NAME = 20  # that a group needs for a fit of its own


@dataclass(frozen=True)
class Spread:
    """For each name's strength less the mean of all, and then for the lean."""

    variance: Floats
    freedom: Floats

    def margin(self, level: float = 0.95) -> Floats:
        half: Floats = scipy.special.stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.variance)
        return half


def spread_of(games: Games, weights: Floats, fit: Strengths, group: Codes) -> Spread:
    """`group` is each game's annotator's, in the panel."""
    terms, p = design(games.left, games.right, len(games.names)), fit.expected(games)
    information = weights * p * (1 - p)
    bread = np.linalg.inv(curvature(terms, information) + np.diag(fit.precision)).astype(float)
    bread[:-1] -= bread[:-1].mean(axis=0)
    stratum, errors = _within_groups(games, weights, p, group)
    sandwich = _Sandwich(terms, weights * errors, information, stratum, bread)
    by_task = sandwich.over(games.task)
    # Ties make points vary less than wins and losses alone would.
    dispersion = (weights @ errors**2 + 1) / (information.sum() + 1)
    independent = _diagonal(bread, curvature(terms, weights * information * dispersion))
    spread = Spread(np.maximum(by_task.variance, independent), by_task.freedom)
    if len(np.unique(games.annotator)) >= FEWEST_ANNOTATORS:
        both = sandwich.over(games.task.astype(np.int64) << 32 | games.annotator)
        spread = _both_ways(spread, sandwich.over(games.annotator), both)
    return Spread(spread.variance + bread**2 @ fit.precision, spread.freedom)


def _both_ways(one: Spread, other: Spread, both: Spread) -> Spread:
    """Never less than either way gives. The degrees of freedom are Satterthwaite's."""
    summed = one.variance + other.variance - both.variance
    variance = np.maximum.reduce([summed, one.variance, other.variance])
    doubt = one.variance**2 / one.freedom + other.variance**2 / other.freedom
    freedom = variance**2 / np.maximum(doubt, 1e-300)
    return Spread(variance, np.maximum(freedom, np.minimum(one.freedom, other.freedom)))


@dataclass(frozen=True)
class _Sandwich:
    terms: Any
    slopes: Floats  # per game, like the next two
    information: Floats
    stratum: Codes
    bread: Floats

    def over(self, clusters: np.ndarray) -> Spread:
        cluster = np.unique(clusters, return_inverse=True)[1]
        cells, cell = np.unique(cluster * _MOST_STRATA + self.stratum, return_inverse=True)
        owner, stratum = np.divmod(cells, _MOST_STRATA)
        held = (_summing(cell, self.information) @ abs(self.terms)).tocoo()
        totals = (_summing(stratum) @ held).toarray()
        leverage = held.data / np.maximum(totals[stratum[held.row], held.col], 1e-300)
        boost = held.copy()
        boost.data = 1 / np.sqrt(1 - leverage.clip(max=_MOST_LEVERAGE))
        slopes = _summing(owner) @ (_summing(cell, self.slopes) @ self.terms).multiply(boost)
        shares = _summing(owner) @ held
        effective = shares.sum(axis=0) ** 2 / np.maximum(shares.power(2).sum(axis=0), 1e-300)
        variance = _diagonal(self.bread, (slopes.T @ slopes).toarray())
        return Spread(variance, np.maximum(effective - 1, 1))


def _within_groups(games: Games, weights: Floats, p: Floats, group: Codes) -> tuple[Codes, Floats]:
    """Each game's stratum, and its error there.

    The target fixes the groups' shares, so how groups differ is no source of chance.
    """
    stratum, errors = np.zeros(len(p), np.int32), games.points - p
    sizes = np.bincount(group)
    for at, code in enumerate(np.argsort(-sizes, kind="stable")[: _MOST_STRATA - 1], 1):
        member = group == code
        own = games.where(member)
        is_large = _GAMES_PER_NAME * len(games.names) <= sizes[code] < len(p)
        if is_large and len(np.unique(own.annotator)) >= FEWEST_ANNOTATORS:
            fit = fit_strengths(own, weights[member] / weights[member].mean())
            stratum[member], errors[member] = at, own.points - fit.expected(own)
    return stratum, errors


def _summing(codes: np.ndarray, values: Floats | None = None) -> Any:
    """The sparse matrix that sums rows by their codes, each times its value."""
    values = np.ones(len(codes)) if values is None else values
    return scipy.sparse.csr_array((values, (codes, np.arange(len(codes)))))


def _diagonal(bread: Floats, meat: Floats) -> Floats:
    variance: Floats = ((bread @ meat) * bread).sum(axis=1).clip(0)
    return variance
