"""The right answer, for tasks that have one: Dawid-Skene that trusts only what it has evidence for.

Two things make Dawid-Skene lose to a plain majority on small or sparse projects. It fits a whole
matrix to a handful of votes, and a vote helps to set the matrix by which it is then judged. So:

- An annotator's matrix is shrunk towards the pool's matrix at that annotator's accuracy, and their
  accuracy towards the pool's.
- While fitting, each vote is judged by counts that leave its own task out (collapsed variational
  inference, as in Asuncion and others, 2009).
- Both shrinkages are as strong as best predicts the votes so left out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from fairpanel._arrays import Floats, normalise
from fairpanel._models import em
from fairpanel._models.ballots import Ballots, informative, or_prior, softmax
from fairpanel._models.base import Estimate, Options, Parameters
from fairpanel._models.confusion import check_size, diagonal_matrix, half_guessing
from fairpanel._panel import Panel
from fairpanel._votes import Votes

_RATE_PRIOR_TASKS = 3.0  # for each class
_POOL_PRIOR_VOTES = 8.0  # for each class, towards the pool's accuracy
_EVEN_PRIOR_VOTES = 100.0  # for each row of the pool's matrix
# The two shrinkages, as prior votes for an accuracy and for a matrix row. Their logarithms have
# a normal prior around these values, which decides when there are few votes.
_USUAL_STRENGTHS = np.log([16.0, 16.0])
_STRENGTH_SPREAD = 1.5
_ROUNDS = 8
_SETTLED = 0.01  # change in a log strength
_TOL = 1e-4


@dataclass(frozen=True)
class _Tally:
    """Expected counts under a belief, and the matrices that follow from them."""

    ballots: Ballots
    belief: Floats
    counts: Floats
    pool: Floats

    @classmethod
    def of(cls, ballots: Ballots, belief: Floats) -> "_Tally":
        counts = ballots.by_annotator(belief)
        return cls(ballots, belief, counts, _pool(counts.sum(axis=0)))

    @property
    def rates(self) -> Floats:
        return normalise(self.belief.sum(axis=1) + _RATE_PRIOR_TASKS)

    def matrices(self, strengths: Floats) -> Floats:
        odds = self._odds(*self._right_and_wrong(), strengths[0])[:, None, None]
        expected = normalise(self.pool * np.where(np.eye(len(self.pool)), odds, 1))
        return normalise(self.counts + strengths[1] * expected)

    def leave_one_out(self, strengths: Floats) -> tuple[Floats, float]:
        """The belief about each row from the other rows' counts, and the log predictive score."""
        votes = self.ballots.votes
        who, label = votes.annotator.astype(np.intp), votes.label.astype(np.intp)
        right, wrong = self._right_and_wrong()
        hit = self.belief[label, votes.row]
        odds = self._odds(right[who] - hit, wrong[who] - (1 - hit), strengths[0])
        scores = np.log(self.belief.sum(axis=1, keepdims=True) - self.belief + _RATE_PRIOR_TASKS)
        for k, (pool, counts) in enumerate(zip(self.pool, self.counts.swapaxes(0, 1), strict=True)):
            own = self.belief[k].repeat(self.ballots.sizes)
            expected = pool[label] * np.where(label == k, odds, 1) / (1 + pool[k] * (odds - 1))
            chosen = self.ballots.each_vote(counts) - own + strengths[1] * expected
            seen = counts.sum(axis=1)[who] - own + strengths[1]
            scores[k] += np.bincount(votes.row, np.log(chosen / seen))
        return softmax(scores)

    def _right_and_wrong(self) -> tuple[Floats, Floats]:
        right = self.counts.trace(axis1=1, axis2=2)
        return right, self.counts.sum(axis=(1, 2)) - right

    def _odds(self, right: Floats, wrong: Floats, strength: float) -> Floats:
        """The odds of being right, over the pool's."""
        accuracy = float(self.rates @ self.pool.diagonal())
        return (right / accuracy + strength) / (wrong / (1 - accuracy) + strength)


def fit(votes: Votes, panel: Panel, options: Options, start: Parameters | None) -> Parameters:
    check_size(votes, options)
    if (kept := informative(votes)) is None:
        return Parameters()
    ballots = Ballots(kept)
    warm = start is not None and "strengths" in start.shared
    tally = _Tally.of(ballots, _belief(start, ballots) if start and warm else ballots.shares())
    strengths = start.shared["strengths"] if start and warm else np.exp(_USUAL_STRENGTHS)
    tally = _settle(tally, strengths, options)
    for _ in range(_ROUNDS):
        earlier, strengths = strengths, _best_strengths(tally, strengths)
        tally = _settle(tally, strengths, options)
        if np.abs(np.log(strengths / earlier)).max() < _SETTLED:
            break
    shared = {"rates": tally.rates, "pool": tally.pool, "strengths": strengths}
    return Parameters(shared, {"confusion": tally.matrices(strengths)})


def label(parameters: Parameters, votes: Votes, panel: Panel, options: Options) -> Estimate:
    check_size(votes, options)
    return Estimate(_belief(parameters, Ballots(votes)).T)


def _belief(parameters: Parameters, ballots: Ballots) -> Floats:
    k = ballots.votes.n_classes
    pool = parameters.shared.get("pool", half_guessing(k))
    shape = (ballots.votes.n_annotators, k, k)
    scores = ballots.by_row(np.log(or_prior(parameters.by_annotator.get("confusion"), pool, shape)))
    return softmax(scores + np.log(parameters.shared.get("rates", np.ones(k)))[:, None])[0]


def _pool(counts: Floats) -> Floats:
    """The pool's matrix, shrunk towards one that is as accurate and treats all classes alike."""
    accuracy = normalise(counts.ravel() + _POOL_PRIOR_VOTES * half_guessing(len(counts)).ravel())
    right = float(accuracy.reshape(counts.shape).trace())
    return normalise(counts + _EVEN_PRIOR_VOTES * diagonal_matrix(len(counts), right, 1 - right))


def _settle(tally: _Tally, strengths: Floats, options: Options) -> _Tally:
    max_iter, tol = em.stopping(options, _TOL)
    for _ in range(max_iter):
        change = tally.leave_one_out(strengths)[0] - tally.belief
        # All rows move at once, so a full step can swing back and forth.
        tally = _Tally.of(tally.ballots, tally.belief + 0.8 * change)
        if np.abs(change).max() < tol:
            break
    return tally


def _best_strengths(tally: _Tally, strengths: Floats) -> Floats:
    def loss(logs: Floats) -> float:
        penalty = float(np.square((logs - _USUAL_STRENGTHS) / _STRENGTH_SPREAD).sum()) / 2
        return penalty - tally.leave_one_out(np.exp(logs))[1]

    settings = {"eps": 1e-5, "gtol": 1e-3, "maxiter": 20}
    found = minimize(loss, np.log(strengths), bounds=[(-1, 9)] * 2, options=settings)
    best: Floats = np.exp(found.x)
    return best
