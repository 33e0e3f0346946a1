"""The votes per task: setting the overlap, the job that hands it on, and what a manager is told."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from fairpanel.base import InputError, Problem, counted, listed
from fairpanel.studio_formats import Task
from fairpanel_plugin.domain import JobName, ProjectView, Record, Rules, ServiceRemedy, Tally
from fairpanel_plugin.more_votes.rules import Standing, decide, voters_now
from fairpanel_plugin.service import (
    Job,
    Project,
    Service,
    change_settings,
    first_records,
    resync,
    suspended,
)
from fairpanel_plugin.studio import AT_ONCE, ProjectInfo, Tasks, get_project
from fairpanel_plugin.updates import update_tasks

_WHEN_STUCK = 10
_OVERLAP_SECONDS = 600  # the gateway's time-out
_PAGES_JUDGED = 3  # of 1,000 tasks; someone is waiting for the answer
_MOST_NAMED = 3
_MOST_TASKS = 8

REASONS = {
    "unsure": "Reopened because the votes so far leave the label unsure",
    "reference": "Reopened as a random sample, for comparing annotators fairly",
    "replacing": "Reopened to replace a vote that does not count",
}


def overlap_job(job: Job) -> float | None:
    wanted, tasks = job.state.least_overlap, list(job.mirror.short.peek(AT_ONCE))
    if not tasks:
        return None
    info = get_project(job.studio, job.id)
    if (info.overlap, info.overlap_percent) != (wanted, 100):  # the next sync reads all again
        return None

    def changes(task: Task) -> dict[str, Any]:
        # Label Studio does not work `is_labeled` out again.
        finished = replace(task, overlap=wanted).has_reached_overlap
        return {"overlap": wanted, "is_labeled": finished} if task.overlap == 1 else {}

    job.check_may_write()
    update_tasks(job, tasks, changes)
    changed = job.reread(tasks, then_check=True)
    job.request(JobName.AGGREGATE, 1)
    return 0 if changed else _WHEN_STUCK


def tasks_that_would_reopen(service: Service, info: ProjectInfo, overlap: int) -> int:
    if overlap < info.overlap:
        return 0
    return max(info.finished - Tasks(service.studio, info.id).count_with_annotations(overlap), 0)


def set_overlap(service: Service, project: int, overlap: int) -> None:
    """For every task, those made later included. `disconnect` puts the project's value back."""
    durable = service.store.project(project).durable
    service.store.service.overlap_changes_until = time.time() + _OVERLAP_SECONDS  # for `pause`
    try:
        service.check_may_write()
        change_settings(service.studio, project, durable, maximum_annotations=overlap)
    finally:
        service.store.service.overlap_changes_until = 0
    durable.overlap = overlap
    resync(
        service.store, project, in_full=bool(service.store.project(project).state.one_vote_tasks)
    )
    service.store.schedule.request(JobName.OVERLAP, project)


def short_tasks(project: Project) -> Problem | None:
    """The tasks that were finished below the project's overlap before it was connected."""
    count, overlap = project.state.one_vote_tasks, project.state.least_overlap
    if not count or project.durable.overlap == overlap:
        return None
    return Problem(
        f"The project asks for {overlap} votes, but Label Studio finished {counted(count, 'task')} "
        "after one, as it does those created through its API. They need more votes for a label.",
        ServiceRemedy.EXTEND_OVERLAP,
        {"project": project.id, "overlap": overlap},
    )


@dataclass(frozen=True)
class Preview:
    tasks: int  # finished ones that would reopen
    is_exact: bool

    def __str__(self) -> str:
        return "about " * (not self.is_exact) + counted(self.tasks, "finished task")


def preview_reopening(
    service: Service, view: ProjectView, info: ProjectInfo, overlap: int | None
) -> Preview | None:
    """With `overlap` as the project's, if it is given. None if no finished task would reopen."""
    rules, most = Rules(overlap or info.overlap, info.skips_take_places), view.settings.max_overlap
    if most is None:
        return None
    if most < rules.overlap:
        raise InputError(
            f"The most votes per task, {most}, is below the overlap of {rules.overlap}. Raise the "
            "one or lower the other."
        )
    if not info.finished:
        return None
    records, is_all = first_records(service.studio, view, _PAGES_JUDGED)
    finished = {record.task for record in records if record.finished}
    if not finished:
        return None if is_all else Preview(info.finished, is_exact=False)
    if rules.overlap != info.overlap:
        records = [_with_overlap(record, rules.overlap) for record in records]
    standings = [Standing.of(view, rules, record) for record in records]
    table = view.table(records)
    fit = view.gate.published_fit(table, view.pipeline.fit(table)[1])
    spent = service.store.project(info.id).durable.spending.total
    voters = voters_now(view, records, info.managers(service.studio), {})
    wanted = decide(view, fit, standings, voters, spent).wanted
    count = sum(s.task in wanted or not s.is_due for s in standings if s.task in finished)
    scaled = count if is_all else round(count * info.finished / len(finished))
    return Preview(scaled, is_all) if scaled else None


def while_overlap_changes(
    service: Service, view: ProjectView, overlap: int | None
) -> AbstractContextManager[None]:
    """So that no task is reopened under the new settings and the old overlap."""
    both = overlap and view.settings.max_overlap
    return suspended(service.store, view.connection.project) if both else nullcontext()


def _with_overlap(record: Record, overlap: int) -> Record:
    return replace(record, overlap=overlap, finished=record.annotations >= overlap)


def more_votes(project: Project) -> list[str]:
    """Sentences. None until the job has judged the project under today's settings."""
    last = project.last_reopening()
    return list(_sentences(project, last.tally)) if last and project.settings.max_overlap else []


def reopening_warnings(project: Project) -> Iterator[Problem]:
    if (last := project.last_reopening()) is None:
        return
    if last.tally.unstaffed:
        yield Problem(
            f"{counted(last.tally.unstaffed, 'finished task')} could use another vote, but "
            "everyone has voted on them, skipped them or stopped working.",
            ServiceRemedy.FIND_VOTERS,
            {"project": project.id},
        )
    if last.refused:
        yield Problem(
            f"Label Studio does not let the overlap of these tasks be changed: "
            f"{listed(list(map(str, last.refused)))}."
        )


def _sentences(project: Project, tally: Tally) -> Iterator[str]:
    budget, most = project.settings.budget, project.settings.max_overlap
    if tally.open:
        yield f"{counted(tally.open, 'task')} open for another vote."
    for reason, tasks in tally.why.items():
        ids = ", ".join(map(str, sorted(tasks)[:_MOST_TASKS]))
        more = f" and {len(tasks) - _MOST_TASKS:,} more" * (len(tasks) > _MOST_TASKS)
        yield f"{REASONS[reason]}: task{'s' * (len(tasks) > 1)} {ids}{more}."
    if tally.until and len(tally.awaited) <= _MOST_NAMED:
        names = ", ".join(sorted(map(project.view().name, tally.awaited)))
        until = f"{datetime.fromtimestamp(tally.until, UTC):%d %b at %H:%M} UTC"
        yield f"Only {names} can give it. If nobody does, tasks start to close on {until}."
    of_budget = "" if budget is None else f", of a budget of {budget:,}"
    yield f"{counted(tally.spent, 'extra vote')} so far{of_budget}."
    if tally.at_most:
        yield f"{counted(tally.at_most, 'label')} still unsure with {most} votes."
    if tally.unpaid:
        yield f"{counted(tally.unpaid, 'label')} still unsure for want of budget."
