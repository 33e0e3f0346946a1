"""Soft D&S's E-step: the sums over votes of weight ÷ chance, which give the responsibilities.

Where most annotators vote on most rows, three dense products are several times quicker than
following each vote.
"""

from typing import Protocol

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._models.ballots import Ballots

_MOST_CELLS_PER_VOTE = 4


class Mixing(Protocol):
    def expect(self, soft: Floats, matrices: Floats) -> Floats:
        """Divide the weights by the votes' chances. Gives each row's log likelihood."""

    def by_row(self, table: Floats) -> Floats: ...

    def by_annotator(self, belief: Floats) -> Floats: ...


def mixing(ballots: Ballots) -> Mixing:
    votes = ballots.votes
    cells = votes.n_rows * votes.n_annotators * votes.n_classes
    return (Dense if cells <= _MOST_CELLS_PER_VOTE * len(votes.row) else Sparse)(ballots)


class Sparse:
    def __init__(self, ballots: Ballots) -> None:
        self._ballots, self._starts = ballots, ballots.sizes.cumsum() - ballots.sizes
        self.by_row, self.by_annotator = ballots.by_row, ballots.by_annotator

    def expect(self, soft: Floats, matrices: Floats) -> Floats:
        ballots = self._ballots
        chance = np.zeros(len(ballots.weights))
        for k, share in enumerate(soft):
            term = ballots.each_vote(matrices[:, k])
            term *= share.repeat(ballots.sizes)
            chance += term
        ballots.reweigh(ballots.weights / chance)
        return np.add.reduceat(ballots.weights * np.log(chance), self._starts)


class Dense:
    """Arrays are rows by (annotator, class)."""

    def __init__(self, ballots: Ballots) -> None:
        self._weights = ballots.dense()
        self._chance, self._divided = np.empty((2, *self._weights.shape))

    def expect(self, soft: Floats, matrices: Floats) -> Floats:
        np.matmul(soft.T, _by_state(matrices), out=self._chance)
        np.divide(self._weights, self._chance, out=self._divided)
        return np.asarray(np.vecdot(self._weights, np.log(self._chance, out=self._chance)))

    def by_row(self, table: Floats) -> Floats:
        return _by_state(table) @ self._divided.T

    def by_annotator(self, belief: Floats) -> Floats:
        return (belief @ self._divided).reshape(len(belief), -1, len(belief)).swapaxes(0, 1)


def _by_state(table: Floats) -> Floats:
    return table.swapaxes(0, 1).reshape(table.shape[1], -1)
