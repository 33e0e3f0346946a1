"""Updating users' tasks, and the job that undoes what an update's collisions did.

Label Studio loads a task, changes it and saves it whole, with no lock. So an update puts back the
counts from before a Submit, and inserts a task again that was deleted meanwhile. A Submit that was
under way judges the task by the overlap that it had, and may end long after the update.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fairpanel.studio_formats import Task, timestamp
from fairpanel_plugin.domain import JobName, TaskUpdate
from fairpanel_plugin.service import Job
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import (
    WITH_COUNTS,
    WITH_PREDICTIONS,
    NotFoundError,
    RefusedError,
    before_each_write,
    get_project,
)

Fields = dict[str, Any]

_CHECKS = (1, 4, 15, 70)  # seconds after an update; a request waits up to 60 for the database
_CHECKS_ON_LEAVING = 2
_REPAIRS = 3  # each is an update, and can collide in turn
_ONE_SAVE = 0.002  # seconds; no request loads and saves a task so soon after its import


def update_tasks(job: Job, ids: Sequence[int], changes: Callable[[Task], Fields]) -> None:
    """`changes` gives the fields to set, from a task as it was just read."""
    while ids:
        tasks = job.tasks.read(ids, f"{WITH_COUNTS},data,meta")
        fields = {task.id: changes(task) for task in tasks}
        updates = {task.id: _update_of(task, fields[task.id]) for task in tasks}
        try:
            ids = _write(job, updates, {id: each for id, each in fields.items() if each})
        finally:
            with before_each_write(None):  # what we broke is mended, whatever else has to wait
                _mend(job, updates)


def recount_predictions(job: Job, ids: Sequence[int]) -> None:
    """Whoever saves a task while a prediction is deleted puts its earlier count back."""
    tasks = job.tasks.read(ids, f"{WITH_PREDICTIONS},total_predictions")
    update_tasks(job, [task.id for task in tasks if _recounted(task)], _recounted)


def mend_job(job: Job) -> float | None:
    now = time.time()
    due = {id: each for id, each in job.durable.updates.items() if _next_check(each) <= now}

    def count_check(durable: DurableState) -> None:
        updates = durable.updates
        for id in (id for id in due if updates.get(id) == due[id]):  # or it was updated again
            over = sum(due[id].at + after <= now for after in _CHECKS)
            updates[id] = replace(due[id], checks=max(due[id].checks + 1, over))
        durable.updates = {id: each for id, each in updates.items() if each.checks < len(_CHECKS)}

    if due:
        with suppress(NotFoundError):  # the project is deleted
            _mend(job, due)
        job.durable.transaction(count_check)
    return _seconds_to_check(job, len(_CHECKS))


def mend_on_leaving(job: Job) -> float | None:
    """Returns the seconds to wait before asking again, unless the first checks are over."""
    mend_job(job)
    return _seconds_to_check(job, _CHECKS_ON_LEAVING)


def _update_of(task: Task, fields: Fields) -> TaskUpdate:
    after = replace(task, overlap=fields.get("overlap", task.overlap))
    is_short = fields.get("is_labeled", task.is_labeled) and not after.has_reached_overlap
    return TaskUpdate(task.created_at, time.time(), finished_short=is_short)


def _write(job: Job, updates: dict[int, TaskUpdate], fields: Mapping[int, Fields]) -> list[int]:
    """Stops at a deleted task, since an import may soon reuse the ids. Returns those left."""
    if not (left := list(fields)):
        return []
    _note(job, {id: replace(updates[id], is_unanswered=True) for id in left})
    job.request(JobName.MEND, _CHECKS[0])
    try:
        while left:
            id = left.pop(0)
            updates[id] = sent = replace(updates[id], at=time.time(), is_unanswered=True)
            saved = job.tasks.update(id, **fields[id])
            if saved and _is_revived(sent, saved, in_reply=True):
                job.tasks.delete([saved])
            updates[id] = replace(sent, at=time.time(), is_unanswered=False)
            if saved is None or saved.created_at != sent.created_at:
                break
    finally:
        _note(job, {id: updates[id] for id in fields})
    return left


def _note(job: Job, updates: Mapping[int, TaskUpdate]) -> None:
    def add(durable: DurableState) -> None:
        durable.updates = durable.updates | dict(updates)

    job.durable.transaction(add)


def _mend(job: Job, updates: dict[int, TaskUpdate]) -> None:
    ids = list(updates)
    for _ in range(_REPAIRS):
        tasks, ids = job.tasks.read(ids, WITH_COUNTS), []
        for task in tasks:
            update = updates[task.id]
            with suppress(RefusedError):  # one task must not hold up the rest
                if _is_revived(update, task):
                    job.tasks.delete([task])
                elif task.created_at == update.created_at and (fix := _repair(job, update, task)):
                    _write(job, updates, {task.id: fix})
                    ids.append(task.id)
                    job.request(JobName.SYNC, _CHECKS[0])


def _is_revived(update: TaskUpdate, task: Task, *, in_reply: bool = False) -> bool:
    """Whether it is a deleted task that our update inserted again. In doubt, it is a new one.

    Both have another date. But only ours counts annotations that it lacks, or was made by the very
    save that answered us.
    """
    if not update.is_unanswered or task.created_at == update.created_at:
        return False
    if task.annotations or task.predictions or task.foreign_predictions:
        return False
    age = timestamp(task.changed_at) - timestamp(task.created_at)
    return task.total_annotations > 0 or (in_reply and 0 <= age < _ONE_SAVE)


def _repair(job: Job, update: TaskUpdate, task: Task) -> Fields:
    finished = task.has_reached_overlap or (task.is_labeled and _may_be_finished(job, update, task))
    submitted, counts = len(task.submitted), _recounted(task)
    if counts or (task.is_labeled, task.total_annotations) != (finished, submitted):
        return {"is_labeled": finished, "total_annotations": submitted, **counts}
    return {}


def _may_be_finished(job: Job, update: TaskUpdate, task: Task) -> bool:
    """With too few voters: by hand, by skips, or by one person twice in Label Studio 1.20."""
    if update.finished_short or len(task.submitted) >= task.overlap:
        return True
    is_full = len(task.annotations) >= task.overlap
    return is_full and get_project(job.studio, job.id).skips_take_places


def _recounted(task: Task) -> Fields:
    held = len(task.predictions) + task.foreign_predictions
    return {} if task.total_predictions in (None, held) else {"total_predictions": held}


def _next_check(update: TaskUpdate) -> float:
    return update.at + _CHECKS[update.checks]


def _seconds_to_check(job: Job, checks: int) -> float | None:
    times = [_next_check(each) for each in job.durable.updates.values() if each.checks < checks]
    return max(min(times) - time.time(), _CHECKS[0] / 2) if times else None
