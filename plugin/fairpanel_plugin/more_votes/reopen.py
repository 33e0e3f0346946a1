"""The job that reopens tasks for more votes, and closes those that need none or can get none.

A task that may yet be reopened gets no label, which would sway its next voter. On `disconnect`,
each task gets its overlap and a label back.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from fairpanel.base import InputError
from fairpanel.studio_formats import Prediction, Task
from fairpanel_plugin.domain import (
    JobName,
    Leaving,
    Record,
    Reopening,
    Spending,
    StoredFit,
    Tally,
    batches,
    read_mark,
    wanted_labels,
)
from fairpanel_plugin.more_votes.rules import (
    Decision,
    Standing,
    awaiting,
    closing_fields,
    decide,
    may_need_votes,
    reopening_fields,
    spending_seen,
    voters_now,
)
from fairpanel_plugin.service import TURN_SECONDS, Job, recover, resync
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import AT_ONCE, WITH_PREDICTIONS, RefusedError, get_project
from fairpanel_plugin.updates import update_tasks

_TRIES = 3  # an update that collides with a Submit can be lost, so one failure proves nothing
_REST_PER_SECOND = 2  # deciding looks at every task, and takes a third of one worker at most
_WHEN_UNMOVED = 1


def undecided(job: Job, fit: StoredFit, records: Sequence[Record]) -> set[int]:
    """The tasks whose first label waits for the `reopen` job, which hands them back."""
    new = [record for record in records if record.finished and not record.published]
    if not (job.settings.max_overlap and new):
        return set()
    view, rules = job.view(), job.rules()
    needy = may_need_votes(
        view, fit.published, [Standing.of(view, rules, record) for record in new]
    )
    cleared = job.state.cleared if needy and job.last_reopening() else {}
    if held := {each.task for each in needy if cleared.get(each.task) != each.votes}:
        job.durable.has_reopened = True  # so that it runs even if the setting is gone by then
        ask_for_decision(job)
    return held


def ask_for_decision(job: Job) -> None:
    last = job.state.reopening
    job.request(JobName.REOPEN, max(last.rest_until - time.time(), 0) if last else 0)


def reopen_job(job: Job) -> float | None:
    recover(job)
    if job.state.gone or not (job.reopens() and job.is_read()):
        return None  # `aggregate` asks again
    if job.last_reopening() is None and not job.is_synced():
        return None
    job.check_may_write()
    if (judged := _judge(job)) is None:
        return None
    moves, wanted, seconds = judged
    if not moves:
        return None
    if get_project(job.studio, job.id).overlap != job.state.overlap:
        resync(job.store, job.id)  # Label Studio has just reset every task's overlap
        return None
    deadline, moved = time.monotonic() + max(TURN_SECONDS, _REST_PER_SECOND * seconds), False
    for batch in batches(moves, AT_ONCE):
        if time.monotonic() < deadline:
            moved |= _move(job, batch, wanted)
    job.request(JobName.AGGREGATE)
    if job.settings.next_tabs:
        job.request(JobName.RERANK, max(job.state.rerank_after - time.time(), 0))
    return 0 if moved else _WHEN_UNMOVED


def _judge(job: Job) -> tuple[list[Standing], dict[int, int], float] | None:
    """The tasks to update, the votes wanted on those to be open, and the seconds that it took."""
    started, version, fit = time.process_time(), job.reopening_version(), job.fit()
    if fit is None:
        return None
    view, rules, records = job.view(), job.rules(), job.mirror.all()
    standings = [Standing.of(view, rules, record) for record in records]
    decision, is_on = Decision({}, set(), Tally()), bool(job.settings.max_overlap)
    paid = job.durable.spending
    spending = spending_seen(paid, view, standings)
    if is_on:
        voters = voters_now(view, records, job.state.managers, job.durable.presence)
        decision = decide(view, fit.published, standings, voters, spending.total)
        job.durable.presence = voters.presence
    if (spending := awaiting(spending, standings, decision.wanted)) != paid:
        job.durable.transaction(partial(_note_spending, spending))
    if job.last_reopening() is None:
        job.state.failed_moves = {}
    hopeless = {task for task, times in job.state.failed_moves.items() if times >= _TRIES}
    moves = [each for each in standings if _must_move(each, decision.wanted, is_on=is_on)]
    refused = [each.task for each in moves if each.task in hopeless]
    moves = [each for each in moves if each.task not in hopeless]
    job.renew_lease()
    staying = _staying(standings, decision.wanted.keys() - hopeless)
    seconds = time.process_time() - started
    rest_until = time.time() + _REST_PER_SECOND * seconds
    found = Reopening(
        version, job.connection.revision, rest_until, len(moves), refused, decision.tally
    )
    _hand_over(job, found, staying, decision.may_need)
    if not (is_on or moves or refused):
        job.durable.has_reopened, job.durable.presence = False, {}
    # Those with no label come first, since they wait for this job either way.
    return sorted(moves, key=lambda each: bool(each.record.published)), decision.wanted, seconds


def _note_spending(spending: Spending, durable: DurableState) -> None:
    """A restore may have added to it meanwhile."""
    durable.spending = spending.joined(durable.spending)


def _must_move(standing: Standing, wanted: Mapping[int, int], *, is_on: bool) -> bool:
    if standing.task in wanted:
        return not standing.is_open_for(wanted[standing.task])
    if standing.mark and standing.record.unflagged:  # Redis may have lost our note of the update
        return True
    return standing.is_open if is_on else standing.mark is not None


def _staying(standings: list[Standing], reopening: set[int]) -> list[Standing]:
    """The finished tasks that stay so, and have no label yet."""
    return [
        each
        for each in standings
        if each.record.finished and each.record.answers and not each.record.published
        if each.task not in reopening
    ]


def _hand_over(job: Job, found: Reopening, staying: list[Standing], held: set[int]) -> None:
    """The decision counts as carried out only once these tasks are on their way to a label."""
    with job.state.together() as state:
        state.cleared = {each.task: each.votes for each in staying if each.task in held}
        state.reopening = replace(found, moves=found.moves + len(staying))
    if staying:
        job.mirror.backlog.add(each.task for each in staying)
        job.request(JobName.AGGREGATE)
        job.state.reopening = found


def _move(job: Job, standings: Sequence[Standing], wanted: Mapping[int, int]) -> bool:
    """Returns whether any task changed."""
    job.check_may_write()
    job.durable.has_reopened = True  # first, so that `disconnect` knows to look
    claimed = job.mirror.claim(job.lease, (each.task for each in standings))
    changed = job.reread(claimed, then_check=True)
    now = {record.task: record for record in job.mirror.get(claimed)}
    fresh = [s for s in standings if s.task in now and _is_as_judged(s, now[s.task])]
    for task in (each.task for each in fresh if each.task in wanted):
        for label in now[task].published:  # before anyone can be served the task
            job.tasks.delete_prediction(label.id or 0)
    _update(job, fresh, wanted)
    changed += job.reread(claimed, then_check=True)
    job.mirror.release(job.lease)
    _count_failures(job, fresh)
    return bool(changed)


def _is_as_judged(standing: Standing, record: Record) -> bool:
    return replace(record, published=[]) == replace(standing.record, published=[])


def _update(job: Job, standings: Sequence[Standing], wanted: Mapping[int, int]) -> None:
    by_task, columns = {each.task: each for each in standings}, job.durable.columns
    overlap, for_good = job.rules().overlap, not job.settings.max_overlap

    def changes(task: Task) -> dict[str, Any]:
        if task.id not in wanted:
            flag = {"is_labeled": True} if task.has_reached_overlap and not task.is_labeled else {}
            return flag | closing_fields(task, overlap, for_good=for_good)
        fields = reopening_fields(task, by_task[task.id], wanted[task.id])
        if fields and task.data.keys() & columns:  # they show the label too
            fields["data"] = {key: value for key, value in task.data.items() if key not in columns}
        return fields

    try:
        update_tasks(job, list(by_task), changes)
    except RefusedError:  # one task must not hold up the rest
        for task in by_task:
            with suppress(RefusedError):
                update_tasks(job, [task], changes)


def _count_failures(job: Job, tried: Sequence[Standing]) -> None:
    after = {record.task: record for record in job.mirror.get([each.task for each in tried])}
    failed = job.state.failed_moves
    for each in tried:
        times = failed.pop(each.task, 0)
        if each.task in after and _is_as_judged(each, after[each.task]):
            failed[each.task] = times + 1
    job.state.failed_moves = failed


def keep_owed_labels(job: Job) -> None:
    """They rest on the roster, which is erased before any task is closed."""
    if job.durable.removing or not job.durable.has_reopened or job.config is None:
        return
    with suppress(InputError):  # settings that give no labels must not stop a disconnection
        bare = [record for record in job.mirror.all() if record.reopened and not record.published]
        if bare and (fit := job.fit()):
            wanted = wanted_labels(job.view(), fit, [replace(r, finished=True) for r in bare])
            job.durable.owed_labels = {task: each.prediction for task, each in wanted.items()}


def close_reopened(job: Job, leaving: Leaving) -> bool:
    """Returns whether every task has its own overlap back, and no mark of ours."""
    overlap = get_project(job.studio, job.id).overlap
    close = partial(closing_fields, project_overlap=overlap, for_good=True)
    owed = {} if job.durable.removing else job.durable.owed_labels
    while tasks := job.tasks.page(after=leaving.closed_to, include="id,meta").tasks:
        ours = [task.id for task in tasks if read_mark(task.meta) or task.id in owed]
        ends = [*ours[AT_ONCE - 1 : -1 : AT_ONCE], tasks[-1].id]
        for end, at in zip(ends, count(0, AT_ONCE), strict=False):
            batch = ours[at : at + AT_ONCE]
            update_tasks(job, batch, close)
            _label(job, {task: owed[task] for task in batch if task in owed})
            job.durable.leaving = leaving = replace(leaving, closed_to=end)
            if job.turn_is_over:
                return False
    return True


def _label(job: Job, owed: Mapping[int, Prediction]) -> None:
    for task in job.tasks.read(list(owed), f"{WITH_PREDICTIONS},is_labeled"):
        if task.is_labeled and not task.predictions:
            with suppress(RefusedError):
                job.tasks.save_prediction(task.id, owed[task.id])
