"""Connecting projects again from a backup. The jobs keep the labels that they find."""

from dataclasses import dataclass

from fairpanel.base import InputError, Problem
from fairpanel_plugin.domain import Connection, ProjectView, Team
from fairpanel_plugin.operations.backup import Backup, SavedProject
from fairpanel_plugin.operations.connect import (
    Plan,
    check_not_leaving,
    connect_project,
    find_project,
    holds_other_labels,
    other_service,
    stored_connection,
)
from fairpanel_plugin.operations.team import change_team
from fairpanel_plugin.service import Service
from fairpanel_plugin.store import ProjectStore
from fairpanel_plugin.studio import list_members


@dataclass(frozen=True)
class Restored:
    project: SavedProject
    refusal: Problem | None = None  # why it was left as it is
    advice: Problem | None = None  # what to fix if webhooks will not arrive


def restore_backup(service: Service, backup: Backup, *, replace: bool = False) -> list[Restored]:
    """One project that cannot be restored does not hold up the others."""
    _restore_team(service, backup, replace)
    return [_restore(service, backup, project, replace) for project in backup.projects]


def _restore_team(service: Service, backup: Backup, replace: bool) -> None:
    now, then = service.store.team(), backup.team
    if then is None or (now.roster, now.settings, now.form) == (
        then.roster,
        then.settings,
        then.form,
    ):
        return
    if now != Team() and not replace:
        raise InputError(
            "The team has another roster or other settings than the backup's. Add --yes to "
            "replace them. Nothing was changed."
        )
    change_team(service.store, lambda _: then)


def _restore(service: Service, backup: Backup, saved: SavedProject, replace: bool) -> Restored:
    stored = service.store.project(saved.id)
    try:
        plan = _plan(service, backup, saved)
        if not replace:
            _check_nothing_is_lost(stored, plan)
    except InputError as error:
        return Restored(saved, refusal=error.problem)
    _restore_durable(stored, saved)
    if service.store.service.reports_project is None:
        service.store.service.reports_project = backup.reports_project
    return Restored(saved, advice=connect_project(service, plan))


def _plan(service: Service, backup: Backup, saved: SavedProject) -> Plan:
    """Without the checks of `connect`: what was running comes back, even if it needs mending."""
    info = find_project(service, saved.id)
    if info.created_at != saved.created_at:
        raise InputError(
            f"Label Studio's project {saved.id} is another project with the same id. Check "
            "LABEL_STUDIO_URL."
        )
    check_not_leaving(service, saved.id)
    known = {id: email for id, email in service.store.members().items() if email}
    connection = Connection(
        info.id,
        info.created_at,
        saved.settings,
        saved.roster,
        tuple(saved.gold),
        uses_team=saved.uses_team,
    )
    view = ProjectView(
        connection, info.config, backup.members | known | list_members(service.studio)
    )
    is_new = stored_connection(service, saved.id) is None
    return Plan(
        info,
        view,
        [],
        is_new and holds_other_labels(service, view),
        other_service(service, saved.id),
    )


def _check_nothing_is_lost(stored: ProjectStore, plan: Plan) -> None:
    now, then = stored.connection(), plan.view.connection
    if now and (now.settings, now.roster, now.gold) != (then.settings, then.roster, then.gold):
        raise InputError(
            "It is connected with another roster or other settings. Add --yes to replace them."
        )
    if plan.other_service:
        raise InputError(
            f"The fairpanel at {plan.other_service} has it connected. Add --yes to take it over."
        )
    if plan.replaces_labels:
        raise InputError(
            "Its labels were made with other settings than the backup's. Add --yes to replace them."
        )


def _restore_durable(stored: ProjectStore, saved: SavedProject) -> None:
    """What the store has is newer than the backup, and stays. The two histories are joined."""
    connection = stored.connection()
    if connection and connection.created_at != saved.created_at:
        stored.delete()
    points = {p.get("at", 0): p for p in [*saved.kept.get("history", []), *stored.durable.history]}
    now = stored.durable.export()
    stored.durable.load({name: value for name, value in saved.kept.items() if name not in now})
    stored.durable.history = [points[at] for at in sorted(points)]
