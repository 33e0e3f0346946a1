"""Bradley and Terry's model, with ties and a lean towards the left side.

A win is one point and a tie half. The left side expects

    p = 1 / (1 + exp(-(strength[left] - strength[right] + lean)))

points, and the fit maximises the weighted sum of `points log p + (1 - points) log(1 - p)`. A weak
normal prior keeps the strength of a name that never lost finite.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairpanel.base import Floats
from fairpanel.comparisons.games import Games

_PRECISION = 1 / 2.5**2  # of the prior, in log odds
_MOST_STEPS = 100
_TOLERANCE = 1e-9
_CONFOUNDED = 1e-6


@dataclass(frozen=True)
class Strengths:
    values: Floats  # each name's, then the lean, in log odds
    precision: Floats  # of the prior on each
    has_lean: bool  # false if no order of sides tells the lean from the strengths

    def expected(self, games: Games) -> Floats:
        """The left side's points in each game."""
        odds = self.values[games.left] - self.values[games.right] + self.values[-1]
        points: Floats = scipy.special.expit(odds)
        return points


def fit_strengths(games: Games, weights: Floats) -> Strengths:
    """By Newton's method, on the sums for each pair of names."""
    size = len(games.names)
    pairs, pair = np.unique(games.left.astype(np.int64) * size + games.right, return_inverse=True)
    terms = design(*np.divmod(pairs, size), size)
    played, won = np.bincount(pair, weights), np.bincount(pair, weights * games.points)
    has_lean = _lean_shows(curvature(terms, np.ones(len(pairs))))
    precision = np.append(np.full(size, _PRECISION), _PRECISION if has_lean else 1e15)
    values = np.zeros(size + 1)
    for _ in range(_MOST_STEPS):
        p = scipy.special.expit(terms @ values)
        slope = terms.T @ (won - played * p) - precision * values
        step = np.linalg.solve(curvature(terms, played * p * (1 - p)) + np.diag(precision), slope)
        values += step / max(np.abs(step).max() / 2, 1)
        if np.abs(step).max() < _TOLERANCE:
            break
    return Strengths(values, precision, has_lean)


def design(left: np.ndarray, right: np.ndarray, size: int) -> Any:
    """Games by parameters, sparse: 1 for the left name and the lean, -1 for the right name."""
    columns = np.column_stack([left, right, np.full(len(left), size)]).ravel()
    starts = np.arange(0, len(columns) + 1, 3)
    signs = np.tile([1.0, -1, 1], len(left))
    return scipy.sparse.csr_array((signs, columns, starts), (len(left), size + 1))


def curvature(terms: Any, information: Floats) -> Floats:
    dense: Floats = (terms.T @ terms.multiply(information[:, None])).toarray()
    return dense


def _lean_shows(curved: Floats) -> bool:
    """Whether no strengths can stand in for it, as they can for two names that never swap."""
    names, across = curved[:-1, :-1], curved[:-1, -1]
    explained = across @ np.linalg.solve(names + 1e-9 * np.eye(len(names)), across)
    return bool(curved[-1, -1] - explained > _CONFOUNDED * curved[-1, -1])
