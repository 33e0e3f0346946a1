"""Disconnecting a project. The job notes each step, so any worker can take the next."""

import secrets
from dataclasses import replace

from fairpanel.base import InputError
from fairpanel_plugin.backups import update_backups
from fairpanel_plugin.data_manager import replace_columns, set_tabs
from fairpanel_plugin.domain import Connection, JobName, Leaving, Settings
from fairpanel_plugin.more_votes import close_reopened, keep_owed_labels
from fairpanel_plugin.projects.connect import other_service
from fairpanel_plugin.report import close_report, remove_report
from fairpanel_plugin.service import Job, Project, Service, restore_settings
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import (
    AT_ONCE,
    IDS_PER_READ,
    WITH_PREDICTIONS,
    DataManager,
    Webhooks,
    project_if_any,
)
from fairpanel_plugin.updates import mend_on_leaving, recount_predictions

_WHEN_BUSY = 0.3


def begin_disconnecting(service: Service, project: int, *, remove: bool = False) -> Leaving:
    """With `remove`, our predictions, data columns and report go too. Asking twice is harmless."""
    stored = service.store.project(project)
    leaving, created_at = _plan(service, project, remove)
    if not stored.revision():
        stored.clear_for(created_at)
    connection = stored.connection() or Connection(project, created_at, Settings())

    def mark(durable: DurableState) -> None:
        durable.leaving, durable.removing = durable.leaving or leaving, durable.removing or remove

    if not (stored.durable.leaving or stored.state.read_under):
        stored.durable.has_reopened = True  # until they are read, any task may be
    stored.durable.transaction(mark)
    if not stored.revision():  # it left its labels behind, and comes back only to lose them
        stored.save(connection)
    if not stored.secret():
        stored.activate(secrets.token_urlsafe(24))
    service.store.schedule.request(JobName.DISCONNECT, project)
    update_backups(service, anew=project, erased=connection if connection.has_own_roster else None)
    return leaving


def _plan(service: Service, project: int, remove: bool) -> tuple[Leaving, str]:
    is_connected = bool(service.store.project(project).revision())
    info = project_if_any(service.studio, project)
    if not (is_connected or (remove and info)):
        raise InputError(f"Project {project} is not connected.")
    if info is None:
        return Leaving(0, taken_over=False), ""
    taken = is_connected and Project(service.store, project).is_taken_over
    taken = taken or other_service(service, project) is not None
    return Leaving(info.tasks, taken), info.created_at


def disconnect_job(job: Job) -> float | None:
    leaving = job.durable.leaving
    if leaving is None:
        return None
    if job.store.schedule.running(job.id) - {job.lease.token}:  # begun before it was asked for
        return _WHEN_BUSY
    if not leaving.erased:
        keep_owed_labels(job)
        _erase(job)
        job.durable.leaving = leaving = replace(leaving, erased=True)
    exists, remove = job.look_up(job.studio), job.durable.removing
    if exists and not leaving.taken_over:
        hooks = Webhooks(job.studio, job.id)
        hooks.remove(hooks.all())
        set_tabs(job, {})
        if job.durable.has_reopened and not close_reopened(job, leaving):
            return 0
        restore_settings(job.studio, job.id, job.durable)
        if remove and not _remove_labels(job, job.durable.leaving or leaving):
            return 0
        if wait := mend_on_leaving(job):
            return wait
    if remove and not leaving.taken_over:
        remove_report(job.service, job.id)
    elif not leaving.taken_over:
        close_report(job.service, job.id)
    if job.durable.removing != remove:  # asked for meanwhile
        return 0
    job.renew_lease()
    # The columns, so that a later `disconnect --remove` knows which are ours.
    job.stored.leave(job.durable.columns if exists and not remove else [])
    return None


def _erase(job: Job) -> None:
    """The roster goes first, so that it does not outlast a Label Studio that is slow or down."""
    stored, title = job.stored, job.title
    stored.clear()
    stored.state.title = title
    stored.save(Connection(job.id, job.connection.created_at, Settings()))
    with job.durable.together() as durable:
        durable.history, durable.alerts, durable.outbox = [], {}, []
        durable.share_watch, durable.disparity_watch = {}, None
    job.store.rewrite_files()


def _remove_labels(job: Job, leaving: Leaving) -> bool:
    """Returns whether all are gone."""
    columns = job.durable.columns
    size, include = (
        (AT_ONCE, "id,predictions,data") if columns else (IDS_PER_READ, WITH_PREDICTIONS)
    )
    while tasks := job.tasks.page(after=leaving.after, size=size, include=include).tasks:
        cleared = job.tasks.clear_own_predictions([task.id for task in tasks if task.predictions])
        for prediction in (p for task in tasks if task.id not in cleared for p in task.predictions):
            job.tasks.delete_prediction(prediction.id)
        if holding := [task.id for task in tasks if task.data.keys() & columns]:
            replace_columns(job, {id: {} for id in holding}, columns)
        recount_predictions(job, [task.id for task in tasks])
        leaving = replace(leaving, after=tasks[-1].id, done=leaving.done + len(tasks))
        job.durable.leaving = leaving
        if job.turn_is_over:
            return False
    if columns:
        DataManager(job.studio, job.id).ensure_columns(gone=columns)
    return True
