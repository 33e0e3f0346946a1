"""Connecting projects again from a backup. The jobs keep the labels that they find."""

from dataclasses import dataclass

from fairpanel._errors import InputError
from fairpanel._roster import Roster
from fairpanel_plugin.bootstrap import Service
from fairpanel_plugin.operations.backup import Backup, SavedProject
from fairpanel_plugin.operations.connect import Plan, connect_project, find_project, plan_connection
from fairpanel_plugin.store import ProjectStore


@dataclass(frozen=True)
class Restored:
    project: SavedProject
    refusal: str | None = None  # why it was left as it is
    advice: str | None = None  # what to fix if webhooks will not arrive


def restore_backup(service: Service, backup: Backup, *, replace: bool = False) -> list[Restored]:
    """One project that cannot be restored does not hold up the others."""
    return [_restore(service, backup, project, replace) for project in backup.projects]


def _restore(service: Service, backup: Backup, saved: SavedProject, replace: bool) -> Restored:
    stored = service.store.project(saved.id)
    try:
        _check_same_project(service, saved)
        _recall_service(service, backup)
        roster = None if saved.roster is None else Roster.from_dict(saved.roster)
        plan = plan_connection(service, saved.id, saved.settings, roster, saved.gold)
        if not replace:
            _check_nothing_is_lost(stored, plan)
    except InputError as error:
        return Restored(saved, refusal=str(error))
    _recall_kept(stored, saved)
    return Restored(saved, advice=connect_project(service, plan))


def _check_same_project(service: Service, saved: SavedProject) -> None:
    if find_project(service, saved.id).created_at != saved.created_at:
        raise InputError(
            f"Label Studio's project {saved.id} is another project with the same id. Check "
            "LABEL_STUDIO_URL."
        )


def _recall_service(service: Service, backup: Backup) -> None:
    """Only once a project has matched, since user ids mean other people on another server."""
    store = service.store
    store.add_members(backup.members | {id: to for id, to in store.members().items() if to})
    if backup.reports_project:
        store.service.setdefault("reports_project", backup.reports_project)


def _check_nothing_is_lost(stored: ProjectStore, plan: Plan) -> None:
    now, then = stored.connection(), plan.view.connection
    if now and (now.settings, now.roster, now.gold) != (then.settings, then.roster, then.gold):
        raise InputError(
            "It is connected with another roster or other settings. Add --yes to replace them."
        )
    if plan.replaces_labels:
        raise InputError(
            "Its labels were made with other settings than the backup's. Add --yes to replace them."
        )


def _recall_kept(stored: ProjectStore, saved: SavedProject) -> None:
    """What the store has is newer than the backup, and stays. The two histories are joined."""
    connection = stored.connection()
    if connection and connection.created_at != saved.created_at:
        stored.delete()
    now = stored.kept.all()
    points = {point.get("at", 0): point for point in [*saved.kept.history, *now.get("history", [])]}
    missing = {k: v for k, v in saved.kept.model_dump(exclude_unset=True).items() if k not in now}
    stored.kept.put(**missing | {"history": [points[at] for at in sorted(points)]})
