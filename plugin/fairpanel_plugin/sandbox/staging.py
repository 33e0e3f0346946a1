"""Putting a study into Label Studio, with a few votes held back to be submitted live."""

from dataclasses import dataclass

from fairpanel_plugin.sandbox.crowd import Crowd, Json, Member, annotation
from fairpanel_plugin.sandbox.studies import Study


@dataclass(frozen=True)
class Staged:
    project: int
    tasks: int
    held_back: list[tuple[int, Member, list[Json]]]  # the arguments of `Crowd.submit`


def stage(crowd: Crowd, study: Study, live: int) -> Staged:
    """Import every vote but the last of each of the last `live` tasks."""
    members = {member.email: member for member in crowd.members(study.emails)}
    project = crowd.create_project(study.title, study.config, overlap=study.overlap)
    votes = [[(members[who], result) for who, result in t.results.items()] for t in study.tasks]
    # At least half stay whole, so that `connect` has finished tasks to label.
    last = range(len(votes) - min(live, len(votes) // 2), len(votes))
    held_back = {at: votes[at].pop() for at in last}
    tasks = [
        {"data": task.data, "annotations": [annotation(*vote) for vote in given]}
        for task, given in zip(study.tasks, votes, strict=True)
    ]
    ids = crowd.import_tasks(project, tasks)
    return Staged(project, len(ids), [(ids[at], *vote) for at, vote in held_back.items()])
