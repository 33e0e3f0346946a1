"""Updating users' tasks, and the job that undoes what an update's collisions did.

Label Studio loads a task, changes it and saves it whole, with no lock. So an update puts back the
counts from before a Submit, and inserts a task again that was deleted meanwhile. A Submit that was
under way judges the task by the overlap that it had, and may end long after the update.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from fairpanel.studio_formats import Task, timestamp
from fairpanel_plugin.domain import JobName, TaskUpdate
from fairpanel_plugin.service import Job
from fairpanel_plugin.store import UpdateLog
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
_ON_LEAVING = 4  # seconds; later checks are not waited for
_REPAIRS = 3  # each is an update, and can collide in turn
_ONE_SAVE = 0.002  # seconds; no request loads and saves a task so soon after its import


def update_tasks(job: Job, ids: Sequence[int], changes: Callable[[Task], Fields]) -> None:
    """`changes` gives the fields to set, from a task as it was just read."""
    sent: dict[int, TaskUpdate] = {}
    try:
        # One by one, since an import soon gives a deleted task's id to another.
        for task in (t for id in ids for t in job.tasks.read([id], f"{WITH_COUNTS},data,meta")):
            if fields := changes(task):
                job.check_may_write()
                _send(job, task, fields, sent, _CHECKS)
    finally:
        with before_each_write(None):  # what we broke is mended, whatever else has to wait
            _mend(job, sent)


def recount_predictions(job: Job, ids: Sequence[int]) -> None:
    """Whoever saves a task while a prediction is deleted puts its earlier count back."""
    tasks = job.tasks.read(ids, f"{WITH_PREDICTIONS},total_predictions")
    update_tasks(job, [task.id for task in tasks if _recounted(task)], _recounted)


def mend_job(job: Job) -> float | None:
    now, noted = time.time(), job.stored.updates

    def tick_off(log: UpdateLog) -> None:
        left = {id: [at for at in each.checks if at > now] for id, each in log.by_task.items()}
        log.by_task = {id: replace(u, checks=left[id]) for id, u in log.by_task.items() if left[id]}

    if due := {id: each for id, each in noted.by_task.items() if _is_due(each, now)}:
        with suppress(NotFoundError):  # the project is deleted
            _mend(job, due)
        noted.transaction(tick_off)
    return _seconds_until(at for each in noted.by_task.values() for at in each.checks)


def mend_on_leaving(job: Job) -> float | None:
    """Returns the seconds to wait before asking again, unless the first checks are over."""
    mend_job(job)
    updates = job.stored.updates.by_task.values()
    return _seconds_until(at for u in updates for at in u.checks if at <= u.at + _ON_LEAVING)


def _send(
    job: Job, task: Task, fields: Fields, sent: dict[int, TaskUpdate], checks: Sequence[int]
) -> None:
    """It is noted first, so that it is checked even if this worker is killed."""
    after = replace(task, overlap=fields.get("overlap", task.overlap))
    is_short = fields.get("is_labeled", task.is_labeled) and not after.has_reached_overlap
    earlier = job.stored.updates.by_task.get(task.id)

    def note(checks: Sequence[int], *, count_tells: bool) -> None:
        now = time.time()
        times = [*(earlier.checks if earlier else ()), *(now + each for each in checks)]
        sent[task.id] = update = TaskUpdate(task.created_at, now, times, is_short, count_tells)
        job.stored.updates.transaction(partial(_add, {task.id: update}))

    note(checks, count_tells="total_annotations" not in fields)
    job.request(JobName.MEND, _CHECKS[0])
    saved = job.tasks.update(task.id, **fields)
    if saved and _is_revived(sent[task.id], saved, in_reply=True):
        job.tasks.delete([saved])
    note(checks if after.overlap != task.overlap else checks[:1], count_tells=False)


def _add(updates: dict[int, TaskUpdate], log: UpdateLog) -> None:
    log.by_task = log.by_task | updates


def _mend(job: Job, updates: dict[int, TaskUpdate]) -> None:
    for task in job.tasks.read(list(updates), WITH_COUNTS):
        if _is_revived(updates[task.id], task) or _repair(job, updates[task.id], task):
            with suppress(RefusedError):  # one task must not hold up the rest
                _mend_task(job, task.id, updates)


def _mend_task(job: Job, id: int, updates: dict[int, TaskUpdate]) -> None:
    for task in (t for _ in range(_REPAIRS) for t in job.tasks.read([id], WITH_COUNTS)):
        if _is_revived(updates[id], task):
            job.tasks.delete([task])
        elif fields := _repair(job, updates[id], task):
            _send(job, task, fields, updates, checks=())
            job.request(JobName.SYNC, _CHECKS[0])
        else:
            return


def _is_revived(update: TaskUpdate, task: Task, *, in_reply: bool = False) -> bool:
    """Whether it is a deleted task that our update inserted again. In doubt, it is a new one.

    Both have another date. But only ours counts annotations that it lacks, or was made by the very
    save that answered us.
    """
    is_bare = not (task.annotations or task.predictions or task.foreign_predictions)
    if task.created_at == update.created_at or not is_bare:
        return False
    age = timestamp(task.changed_at) - timestamp(task.created_at)
    return (update.count_tells and task.total_annotations > 0) or (
        in_reply and 0 <= age < _ONE_SAVE
    )


def _repair(job: Job, update: TaskUpdate, task: Task) -> Fields:
    if task.created_at != update.created_at:
        return {}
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


def _is_due(update: TaskUpdate, now: float) -> bool:
    return min(update.checks, default=now) <= now


def _seconds_until(times: Iterable[float]) -> float | None:
    first = min(times, default=None)
    return None if first is None else max(first - time.time(), _CHECKS[0] / 2)
