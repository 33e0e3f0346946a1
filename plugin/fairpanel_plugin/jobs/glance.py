"""A cheap stand-in for the sync of a quiet project, where there are many.

One listing for all of them shows whose counts or settings have changed. Edits show in no count, so
each project is asked for those too, on every third sweep. The rest of a sync waits for longer.
"""

import time

from fairpanel_plugin.domain import SWEEP_SECONDS, checksum
from fairpanel_plugin.jobs.context import Job
from fairpanel_plugin.studio import StudioError, list_members, list_projects, read_page

_FEW_PROJECTS = 3
_QUIET_SECONDS = 30
_EDITS_SECONDS = 2.5 * SWEEP_SECONDS
_SECONDS_PER_PROJECT = 20  # between two full syncs of one, so that all together cost the same


def nothing_is_new(job: Job) -> bool:
    """In doubt, something is."""
    state, projects = job.state, job.store.projects()
    rest = min(_SECONDS_PER_PROJECT * len(projects), 900)
    if len(projects) <= _FEW_PROJECTS or not 0 < time.time() - state.checked_at < rest:
        return False
    try:
        _look_for_members(job)
        if _has_work(job):
            return False
        return _listing(job, projects).get(str(job.id)) == state.looks and not _was_edited(job)
    except StudioError:
        return False


def _has_work(job: Job) -> bool:
    state, fit = job.state, job.state.fit_info
    is_failing = state.last_error and state.last_error.at > state.checked_at
    return bool(
        job.mirror.totals().quiet_for < _QUIET_SECONDS
        or (state.webhook_at or 0) > state.checked_at
        or not (job.is_read() and job.is_synced() and fit and fit.version == job.fit_version())
        or (state.followed_up and state.followed_up.revision != job.follow_up_revision())
        or state.scan
        or is_failing
        or job.mirror.hints
        or job.mirror.backlog
        or job.awaits_decision()
    )


def _look_for_members(job: Job) -> None:
    """One project looks for all."""
    if job.awaits_members() and job.store.take_turn("members", 2 * SWEEP_SECONDS):
        job.store.add_members(list_members(job.studio))


def _listing(job: Job, projects: list[int]) -> dict[str, str]:
    if (known := job.store.listing()) is None or job.store.take_turn("listing", SWEEP_SECONDS - 2):
        found = list_projects(job.studio, ids=",".join(map(str, projects)))
        known = {str(info.id): checksum(info) for info in found}
        job.store.save_listing(known, 2 * SWEEP_SECONDS)
    return known


def _was_edited(job: Job) -> bool:
    if time.time() - (job.state.synced_at or 0) < _EDITS_SECONDS:
        return False
    since = job.state.watermark
    if read_page(job.studio, job.id, changed_since=since, size=1, include="id").tasks:
        return True
    job.state.synced_at = time.time()
    return False
