"""Whom the public figures by group count, and when they may move.

Members see who votes and can keep old reports. If a group's figures moved when one person joined
or voted, they would tell that person's group. So they stay at a snapshot until several have voted.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairpanel.base import Flags
from fairpanel_plugin.report.study import Json, Study

_NEARLY_ALL = 0.9
_GROWTH = 0.5  # of the votes: a change this large is shown even if one person cast most of it


@dataclass(frozen=True)
class Cohort:
    """By person: who counts in the tables of votes, and who in those of the ranking."""

    voters: Flags
    ranked: Flags

    @classmethod
    def of_everyone(cls, study: Study) -> "Cohort":
        return cls(study.votes > 0, study.scored)


def public_cohort(study: Study, snapshot: Json | None) -> Cohort:
    """Both kinds of table count the same people if they can, or they would expose the rest."""
    voters, ranked = study.votes > 0, study.scored
    both = voters & ranked
    if study.votes[both].sum() >= _NEARLY_ALL * study.votes.sum():
        voters = both
    if both.sum() >= _NEARLY_ALL * ranked.sum() or (ranked & ~both).sum() < study.min_group:
        ranked = both
    if snapshot is None:
        return Cohort(voters, ranked)
    voters = _in_batches(study, voters, snapshot["voters"])
    return Cohort(voters, _in_batches(study, ranked, snapshot["ranked"]))


def snapshot_of(study: Study, cohort: Cohort) -> Json:
    """What to remember of figures that were published. It holds no attribute."""
    ids = study.people.astype(str)
    votes = study.votes[cohort.voters].astype(int).tolist()
    voters, ranked = ids[cohort.voters].tolist(), ids[cohort.ranked].tolist()
    return {"voters": voters, "votes": votes, "ranked": ranked}


def enough_have_voted(earlier: Json, now: Json, least: int) -> bool:
    """Whether enough people have a part in the change between two snapshots."""
    change = _change(earlier, now)
    spread = change.max() <= change.sum() / 2 or change.sum() >= _GROWTH * sum(earlier["votes"])
    return bool(np.count_nonzero(change) >= least and spread)


def share_changed(earlier: Json, now: Json) -> float:
    """The votes that came or went between two snapshots, as a share of all."""
    return float(_change(earlier, now).sum() / max(sum(now["votes"]), 1))


def _change(earlier: Json, now: Json) -> pd.Series:
    old, new = (pd.Series(np.array(each["votes"]), each["voters"]) for each in (earlier, now))
    return new.sub(old, fill_value=0).abs()


def _in_batches(study: Study, wanted: Flags, earlier: list[str]) -> Flags:
    """The people counted earlier, until enough have joined or left."""
    before: Flags = study.people.astype(str).isin(earlier)
    return wanted if not earlier or (wanted ^ before).sum() >= study.min_group else before
