"""What RQ calls: runs one job under a renewed lease, and decides when it runs again."""

import gc
import logging
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from redis import RedisError

from fairpanel.base import InputError, Problem, ProblemError
from fairpanel_plugin.alerts import alert_job
from fairpanel_plugin.data_manager import opt_ins_job
from fairpanel_plugin.domain import Failure, JobName
from fairpanel_plugin.imports import imports_job
from fairpanel_plugin.jobs.rerank import report_job, rerank_job
from fairpanel_plugin.labelling import aggregate_job, label_job
from fairpanel_plugin.more_votes import overlap_job, reopen_job
from fairpanel_plugin.projects import disconnect_job
from fairpanel_plugin.service import Job, Service, WritesHeldError
from fairpanel_plugin.store import LEASE_SECONDS, Lease, LeaseLostError, Schedule, without_waiting
from fairpanel_plugin.studio import StudioError, TokenError, before_each_write
from fairpanel_plugin.sync import sync_job
from fairpanel_plugin.updates import mend_job

log = logging.getLogger(__name__)

JOBS: dict[JobName, Callable[[Job], float | None]] = {
    JobName.LABEL: label_job,
    JobName.SYNC: sync_job,
    JobName.AGGREGATE: aggregate_job,
    JobName.RERANK: rerank_job,
    JobName.REPORT: report_job,
    JobName.ALERT: alert_job,
    JobName.OPT_INS: opt_ins_job,
    JobName.OVERLAP: overlap_job,
    JobName.REOPEN: reopen_job,
    JobName.MEND: mend_job,
    JobName.IMPORTS: imports_job,
    JobName.DISCONNECT: disconnect_job,
}
_LONGEST_PAUSE = 10
_OBJECTS_PER_COLLECTION = 500_000
_WHEN_HELD = 2
_WHEN_OVERTAKEN = 0.5


class JobFailedError(Exception):
    """What RQ records in place of the job's own error, which may quote a roster or a vote."""


def perform(name: str, project: int) -> None:
    """A queue may still hold a job that only an earlier release had."""
    if name in JOBS and (failure := run_job(_service(), JobName(name), project)):
        raise JobFailedError(failure)


def run_job(service: Service, name: JobName, project: int) -> str | None:
    """Returns why the job failed, if it did, in words that are safe to log."""
    schedule = service.store.schedule
    lease = schedule.start(name, project)
    if lease is None:
        return None
    with _renewed(schedule, lease), without_waiting(), _collecting_seldom():
        again_in, failure = _attempt(service, lease)
    schedule.finish(lease, again_in, failed=failure is not None)
    return failure


@cache
def _service() -> Service:
    return Service()


def _attempt(service: Service, lease: Lease) -> tuple[float | None, str | None]:
    """When to run again, and why the job failed."""
    try:
        again_in = _run(service, lease)
    except LeaseLostError:
        return _WHEN_OVERTAKEN, None
    except WritesHeldError:
        again_in = _WHEN_HELD
    except RedisError:
        raise  # the lease runs out, which makes the job due again
    except Exception as error:
        if isinstance(error, TokenError):
            service.note_refused_token()
        return _note_failure(service, lease, error), _for_log(error)
    service.store.project(lease.project).state.set_failure(lease.job, None)
    service.store.count(f"jobs:{lease.job}:done")
    return again_in, None


def _run(service: Service, lease: Lease) -> float | None:
    stored = service.store.project(lease.project)
    if stored.is_suspended():
        return _WHEN_HELD
    if stored.durable.leaving and lease.job != JobName.DISCONNECT:
        service.store.schedule.request(JobName.DISCONNECT, lease.project, _LONGEST_PAUSE)
        return None
    if not stored.revision():  # disconnected a moment ago
        return None
    job = Job(service, lease)
    if lease.job not in (JobName.ALERT, JobName.IMPORTS, JobName.DISCONNECT):
        job.check_still_ours()
    with before_each_write(job.check_may_write):
        return JOBS[lease.job](job)


def _note_failure(service: Service, lease: Lease, error: Exception) -> float:
    """Returns the pause before the next try."""
    state, now = service.store.project(lease.project).state, time.time()
    last = state.failure(lease.job) or Failure(now, 0, "", now)
    unexpected = f"An unexpected {type(error).__name__}. The worker's log has the traceback."
    why = error.problem if isinstance(error, ProblemError) else Problem(unexpected)
    failure = Failure(last.since, last.times + 1, why.cause, now, lease.job, why.remedy, why.about)
    state.last_error = failure
    state.set_failure(lease.job, failure)
    service.store.count(f"jobs:{lease.job}:failed")
    if why.cause != last.message:
        log.warning("project %d: %s failed: %s", lease.project, lease.job, _for_log(error))
    if lease.job != JobName.ALERT:
        service.store.schedule.request(JobName.ALERT, lease.project, _LONGEST_PAUSE)
    return float(min(2 ** min(last.times, 10), _LONGEST_PAUSE))


def _for_log(error: Exception) -> str:
    """Only the gateway's messages are known to quote no roster, vote or secret."""
    if isinstance(error, StudioError):
        return str(error)
    if isinstance(error, InputError):
        return "`fairpanel status` says why"
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}"


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A large project is millions of objects in no cycle, which each collection would walk."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def _renewed(schedule: Schedule, lease: Lease) -> Iterator[None]:
    over = threading.Event()

    def renew() -> None:
        while not over.wait(LEASE_SECONDS / 4):
            with suppress(RedisError, LeaseLostError):  # the job finds out before its next write
                schedule.renew(lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def stand_in_for_workers(service: Service, project: int, jobs: Collection[JobName]) -> None:
    """Run one of these jobs, if it is due and its queue has no worker."""
    workers = service.store.schedule.workers()
    if workers["fast"] and workers["slow"]:
        return
    for job, due, _ in service.store.schedule.ready():
        if due == project and job in jobs and not workers[job.queue]:
            run_job(service, job, project)
            return


def is_disconnected(service: Service, project: int) -> bool:
    """Where no worker runs, each call also does a turn of the work."""
    stand_in_for_workers(service, project, [JobName.DISCONNECT])
    return service.store.project(project).durable.leaving is None
