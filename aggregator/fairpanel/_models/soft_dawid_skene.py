"""Soft D&S (Ueda, Takeuchi and Kashima, 2023): each task has a soft label, not a true class.

An annotator draws a class from the task's soft label and reports it through their confusion
matrix. The posterior is maximised by EM, whose two updates have a closed form.
"""

from dataclasses import dataclass

import numpy as np

from fairpanel._arrays import Floats, normalise
from fairpanel._models import em
from fairpanel._models.ballots import Ballots, informative
from fairpanel._models.base import Estimate, Options, Parameters
from fairpanel._models.confusion import (
    Confusion,
    ballots_to_fit,
    ballots_to_label,
    check_size,
    diagonal_matrix,
    is_grouped,
)
from fairpanel._panel import Panel
from fairpanel._votes import Votes

PRIOR_RIGHT, PRIOR_WRONG = 17.0, 1.0  # pseudo-counts: Dirichlet(18, 2) for two classes
# Spread over a task's classes. A flat prior would turn a single vote into certainty.
PRIOR_VOTES = 1.0
_FIT_TOL = 1e-5
_LABEL_TOL = 1e-9
_WARM_TOL = 1e-3
_LABEL_ROUNDS = 200


@dataclass(frozen=True)
class _Problem:
    """The state is the soft labels, classes by rows, followed by the state of `confusion`."""

    ballots: Ballots
    confusion: Confusion

    def step(self, state: em.State) -> tuple[float, em.State]:
        soft, matrices = state[0], self.confusion.matrices(state[1:])
        chance = _e_step(self.ballots, soft, matrices)
        counts = matrices * self.ballots.by_annotator(soft)
        posterior = (
            float(self.ballots.weights @ np.log(chance))
            + PRIOR_VOTES / len(soft) * float(np.log(soft).sum())
            + self.confusion.log_prior(state[1:])
        )
        updated = _update(self.ballots, soft, matrices)
        return posterior, (updated, *self.confusion.maximise(counts, state[1:]))

    def first_state(self, start: Parameters) -> em.State:
        state = self.confusion.stored(start)
        if not start.by_annotator:
            return _smoothed(self.ballots.shares() * self.ballots.sizes), *state
        return _solve(self.ballots, self.confusion.matrices(state), _WARM_TOL), *state


def fit(votes: Votes, panel: Panel, options: Options, start: Parameters | None) -> Parameters:
    check_size(votes, options)
    if (kept := informative(votes)) is None:
        return Parameters()
    problem = _Problem(ballots_to_fit(kept, panel, options), _confusion(kept, panel, options))
    first = problem.first_state(start or Parameters())
    state = em.climb(problem.step, first, _repair, em.stopping(options, _FIT_TOL), plain=0)
    return problem.confusion.parameters(state[1:])


def label(parameters: Parameters, votes: Votes, panel: Panel, options: Options) -> Estimate:
    check_size(votes, options)
    matrices = _confusion(votes, panel, options).for_labels(parameters, options)
    return Estimate(_solve(ballots_to_label(votes, panel, options), matrices, _LABEL_TOL).T)


def _e_step(ballots: Ballots, soft: Floats, matrices: Floats) -> Floats:
    """Each vote's probability. Dividing the weights by it makes the sums responsibilities."""
    chance = np.zeros(len(ballots.weights))
    for k, share in enumerate(soft):
        term = ballots.each_vote(matrices[:, k])
        term *= share.repeat(ballots.sizes)
        chance += term
    ballots.reweigh(ballots.weights / chance)
    return chance


def _update(ballots: Ballots, soft: Floats, matrices: Floats) -> Floats:
    return _smoothed(soft * ballots.by_row(matrices))


def _smoothed(counts: Floats) -> Floats:
    counts = counts + PRIOR_VOTES / len(counts)
    soft: Floats = counts / counts.sum(axis=0)
    return soft


def _solve(ballots: Ballots, matrices: Floats, tol: float) -> Floats:
    """The soft labels for fixed matrices. Each row is a concave problem and leaps by itself."""

    def step(soft: Floats) -> tuple[Floats, Floats]:
        likelihood = ballots.weights * np.log(_e_step(ballots, soft, matrices))
        prior = PRIOR_VOTES / len(soft) * np.log(soft).sum(axis=0)
        return np.bincount(ballots.votes.row, likelihood) + prior, _update(ballots, soft, matrices)

    soft = _smoothed(ballots.shares() * ballots.sizes)
    for _ in range(_LABEL_ROUNDS):
        _e_step(ballots, soft, matrices)
        first = _update(ballots, soft, matrices)
        if np.abs(first - soft).max() < tol:
            return first
        plain, second = step(first)
        leapt, landed = step(_leap_rows(soft, first, second))
        soft = np.where(leapt >= plain - 1e-12 * np.abs(plain), landed, second)
    return soft


def _leap_rows(start: Floats, first: Floats, second: Floats) -> Floats:
    stride = np.square(first - start).sum(axis=0)
    bend = np.square(second - 2 * first + start).sum(axis=0)
    ahead = em.leap(start, first, second, np.sqrt(stride / (bend + 1e-30)).clip(min=1))
    soft: Floats = ahead / ahead.sum(axis=0)
    return soft


def _confusion(votes: Votes, panel: Panel, options: Options) -> Confusion:
    prior = diagonal_matrix(votes.n_classes, PRIOR_RIGHT, PRIOR_WRONG)
    return Confusion(votes, panel, is_grouped(options), prior)


def _repair(state: em.State) -> em.State:
    return state[0] / state[0].sum(axis=0), *map(normalise, state[1:])
