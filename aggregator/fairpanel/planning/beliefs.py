"""What is known of a label, in two numbers, and what more votes would add.

A label's lead over its rival is taken to be normal, `z` standard deviations above zero, on
evidence worth `s` votes. After `m` more, the expected chance that it is wrong is

    2 T(z, sqrt(s / m))

where T is Owen's function. With no more votes that is Φ(-z). It is the knowledge gradient of
Frazier, Powell and Dayanik, with a loss of one for a wrong label.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import scipy

from fairpanel.base import Floats
from fairpanel.data import Votes
from fairpanel.panel import Panel

PRIOR_VOTES = 2.0  # spread evenly over the classes, where no model has learnt better
_TRUSTED_LEAD = 0.35  # anything from 0.2 to 0.4 does about as well
_LEAST_COVERAGE = 0.5  # or a panel of many groups could never be sure


@dataclass(frozen=True)
class Beliefs:
    """One entry for each label: a question on a task."""

    tasks: pd.Index
    votes: Floats
    risk: Floats  # the chance that the label is not the one that a large target panel would give
    worth: Floats  # of the evidence, in votes; the less, the more a new vote moves the label

    @classmethod
    def unvoted(cls, tasks: pd.Index) -> Self:
        """An even bet on next to no evidence, so that a task's first vote mends the most."""
        ones = np.ones(len(tasks))
        return cls(tasks, 0 * ones, ones / 2, ones)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        tasks = pd.Index([task for part in parts for task in part.tasks.tolist()])
        columns = ([getattr(part, name) for part in parts] for name in ("votes", "risk", "worth"))
        return cls(tasks, *(np.concatenate([np.zeros(0), *each]) for each in columns))

    def widened(self) -> Self:
        """With less trust in each lead, since the formula undervalues checking a likely label.

        Such a check can stop at the first vote that agrees, and the next fit will move the lead.
        """
        lead = scipy.special.ndtri(self.risk)
        return replace(self, risk=np.maximum(scipy.special.ndtr(_TRUSTED_LEAD * lead), self.risk))

    def risk_after(self, more: Floats | int) -> Floats:
        """A risk above a half, as with many rivals, falls at the rate of an even bet."""
        lead = scipy.special.ndtri(self.risk.clip(1e-12, 0.5))
        slope = np.sqrt(self.worth / np.maximum(more, 1e-300))
        left = 2 * scipy.special.owens_t(lead, slope) / scipy.special.ndtr(lead)
        return np.asarray(left * self.risk)


def evidence(votes: Votes, panel: Panel) -> Floats:
    """What each row's votes are worth to the target. Uneven weights and absent groups lower it."""
    sizes = np.bincount(votes.row).astype(np.float64)
    if len(panel.groups) == 1:
        return sizes
    effective = sizes**2 / np.bincount(votes.row, panel.vote_weights(votes) ** 2)
    return np.asarray(effective * np.maximum(panel.coverage(votes), _LEAST_COVERAGE))


def chance_behind(ours: Floats, theirs: Floats) -> Floats:
    """That one share of a Dirichlet distribution lies below another, given their counts."""
    return np.asarray(scipy.special.betainc(ours + 1e-9, theirs + 1e-9, 0.5))
