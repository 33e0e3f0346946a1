"""The pool against the target, by people and by votes."""

from dataclasses import dataclass

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._balance import group_name
from fairpanel._panel import Group, Panel
from fairpanel._votes import VoteTable

_EPSILON = 1e-6


@dataclass(frozen=True)
class GroupMakeUp:
    name: str
    values: Group
    people: int  # with a vote
    people_share: float
    votes: int
    vote_share: float
    target: float
    more_needed: int  # annotators to add, so that the pool has the target's make-up


@dataclass(frozen=True)
class MakeUp:
    attributes: tuple[str, ...]
    groups: tuple[GroupMakeUp, ...]
    coverage: float  # the share of the target whose groups voted, on the average task
    fully_covered: float  # the share of tasks on which every group of the target voted
    warnings: tuple[str, ...]


def make_up(panel: Panel, table: VoteTable) -> MakeUp:
    cast = table.votes_by_annotator()
    people, votes = (
        np.bincount(panel.group, each, len(panel.groups)).astype(np.float64)
        for each in (cast > 0, cast)
    )
    vote_share = votes / max(votes.sum(), 1)
    needed = _more_needed(people, vote_share, panel.target)
    groups = tuple(
        GroupMakeUp(
            group_name(values),
            values,
            int(people[k]),
            float(people[k] / max(people.sum(), 1)),
            int(votes[k]),
            float(vote_share[k]),
            float(panel.target[k]),
            int(needed[k]) if None not in values else 0,
        )
        for k, values in enumerate(panel.groups)
    )
    coverage = np.concatenate([panel.coverage(part) for part in table.parts] or [np.zeros(1)])
    full = float((coverage > 1 - _EPSILON).mean())
    return MakeUp(panel.attributes, groups, float(coverage.mean()), full, panel.warnings)


def _more_needed(people: Floats, vote_share: Floats, target: Floats) -> Floats:
    """Nobody leaves, so the group with most people for its share sets the size of the pool.

    A group that merely keeps its share of the votes has no gap, and sets nothing.
    """
    steered = (target > _EPSILON) & (np.abs(target - vote_share) > _EPSILON)
    size = (people[steered] / target[steered]).max(initial=0)
    return np.where(steered, np.maximum(np.round(size * target - people), 0), 0)
