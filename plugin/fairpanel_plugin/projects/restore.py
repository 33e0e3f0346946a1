"""Connecting projects again from a backup. The jobs keep the labels that they find."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

from fairpanel.base import InputError, Problem, counted
from fairpanel.studio_formats import FormVersion, distinct_versions
from fairpanel_plugin.backups import (
    Backup,
    Decided,
    SavedProject,
    latest_backup,
    take_decisions,
    take_declarations,
)
from fairpanel_plugin.domain import STOPPED, Connection, Decisions, Flaw, ProjectView, Team
from fairpanel_plugin.projects.connect import (
    ConnectionPlan,
    check_not_leaving,
    connect_project,
    find_project,
    holds_other_labels,
    other_service,
    stored_connection,
)
from fairpanel_plugin.service import Service
from fairpanel_plugin.store import ProjectStore, Store
from fairpanel_plugin.studio import list_members
from fairpanel_plugin.team import change_team, with_declarations_of


@dataclasses.dataclass(frozen=True)
class Restored:
    project: SavedProject
    refusal: Problem | None = None  # why it was left as it is
    advice: Problem | None = None  # what to fix if labels or webhooks will not arrive
    notes: Sequence[str] = ()


def restore_backup(
    service: Service, backup: Backup, *, replace: bool = False
) -> tuple[list[str], list[Restored]]:
    """Returns sentences about the whole, and each project's outcome.

    One project that cannot be restored does not hold up the others. What people decided after the
    backup was made holds, even with `replace`.
    """
    store, last, given = service.store, latest_backup(service), backup
    if last:  # which knows what a wiped Redis does not
        backup = backup.with_declarations_of(last.team or Team(), last.members)
    backup = backup.with_declarations_of(store.team(), store.members())
    team, members = backup.team or Team(), backup.members | store.members()
    if given.team and not given.team.is_blank:
        _restore_team(store, team, members, replace)
    else:
        take_declarations(store, team, members)
    for each in backup.disconnected:
        take_decisions(store, each)
    notes = [*_about_people(given, backup), *map(_about_disconnected, backup.disconnected)]
    return notes, [_restore(service, backup, project, replace) for project in backup.projects]


def _restore_team(store: Store, then: Team, members: dict[str, str], replace: bool) -> None:
    now = store.team()
    differs = _set_up(with_declarations_of(now, then, members)[0]) != _set_up(then)
    if differs and not (replace or now.is_blank):
        raise InputError(
            "The team has another roster or other settings than the backup's. Add --yes to "
            "replace them. Nothing was changed."
        )

    def change(now: Team) -> Team:
        new = with_declarations_of(then, now, members)[0]
        if then.seen is None:
            return new
        # Or a project that was disconnected since would count as new.
        return dataclasses.replace(new, seen=[*dict.fromkeys([*then.seen, *(now.seen or ())])])

    take_declarations(store, then, members)
    if differs or now.is_blank:
        change_team(store, change)


def _set_up(team: Team) -> object:
    return _people(team.roster), team.settings, team.form


def _people(roster: dict[str, Any] | None) -> object:
    """What a roster says, whatever its order and its file's name."""
    rows = zip(roster["annotators"], roster["cells"], strict=True) if roster else ()
    columns = roster["columns"] if roster else ()
    return {who: {c: v for c, v in zip(columns, row, strict=True) if v} for who, row in rows}


def _about_people(given: Backup, restored: Backup) -> Iterator[str]:
    before, after = ((each.team or Team()).invitations for each in (given, restored))
    changed = [(before.get(who), each) for who, each in after.items() if each != before.get(who)]
    erased = sum(each.is_erased and not (old and old.is_erased) for old, each in changed)
    answered = sum(each.consent not in (None, old and old.consent) for old, each in changed)
    ended = sum(bool(old and old.digest not in ("", each.digest)) for old, each in changed)
    counts = [
        (erased, "withdrawal or erasure", "withdrawals or erasures"),
        (answered, "answer to the form", "answers to the form"),
        (ended, "ended link", "ended links"),
    ]
    if found := [f"{n:,} {one if n == 1 else many}" for n, one, many in counts if n]:
        yield f"Newer than the backup, and kept: {', '.join(found)}."


def _about_disconnected(decided: Decided) -> str:
    count = len(decided.decisions.answers)
    has = f"only its {counted(count, 'ruling')}" if count else "no roster or settings for it"
    return f"Project {decided.id} was not connected. The backup has {has}."


def _restore(service: Service, backup: Backup, saved: SavedProject, replace: bool) -> Restored:
    stored = service.store.project(saved.id)
    try:
        plan = _plan(service, backup, saved)
        if not replace:
            _check_nothing_is_lost(stored, plan)
    except InputError as error:
        return Restored(saved, refusal=error.problem)
    stored.clear_for(saved.created_at)
    before = stored.durable.decisions
    take_decisions(service.store, saved.decided)
    _restore_durable(stored, saved)
    if service.store.service.reports_project is None:
        service.store.service.reports_project = backup.reports_project
    if service.store.service.flaw is Flaw.UNKNOWN and backup.flaw is not Flaw.UNKNOWN:
        service.store.service.flaw = backup.flaw  # a yes holds, and a cure that was lost shows
        service.look_for_flaw(saved.id)
    advice = connect_project(service, plan)
    advice = STOPPED if service.store.service.flaw is Flaw.FOUND else advice
    notes = _about_rulings(saved.decided.decisions, before, stored.durable.decisions)
    return Restored(saved, advice=advice, notes=list(notes))


def _about_rulings(saved: Decisions, before: Decisions, after: Decisions) -> Iterator[str]:
    then, had, now = saved.answers, before.answers, after.answers
    standing = [key for key in then if key in now and now[key] == then[key]]
    if back := sum(had.get(key) != then[key] for key in standing):
        yield f"Brought back: {counted(back, 'ruling')}."
    if newer := len(now.keys() - standing):
        yield f"Not in the backup, and kept: {counted(newer, 'ruling')}."
    if outdated := len(then) - len(standing):
        yield f"Changed or undone since, and left out: {counted(outdated, 'ruling')}."


def _plan(service: Service, backup: Backup, saved: SavedProject) -> ConnectionPlan:
    """Without the checks of `connect`: what was running comes back, even if it needs mending."""
    info = find_project(service, saved.id)
    if info.created_at != saved.created_at:
        raise InputError(
            f"Label Studio's project {saved.id} is another project with the same id. Check "
            "LABEL_STUDIO_URL."
        )
    check_not_leaving(service, saved.id)
    known = {id: email for id, email in service.store.members().items() if email}
    view = ProjectView(
        saved.connection, info.config, backup.members | known | list_members(service.studio)
    )
    is_new = stored_connection(service, saved.id) is None
    return ConnectionPlan(
        info,
        view,
        [],
        # Labels older than the backup's settings were about to be replaced in any case.
        is_new and holds_other_labels(service, view, saved.kept.get("settings_since", 0)),
        other_service(service, saved.id),
    )


def _check_nothing_is_lost(stored: ProjectStore, plan: ConnectionPlan) -> None:
    now, then = stored.connection(), plan.view.connection
    if now and _held(now) != _held(then):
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


def _held(connection: Connection) -> object:
    return connection.settings, _people(connection.roster), connection.gold


def _restore_durable(stored: ProjectStore, saved: SavedProject) -> None:
    """What the store has is newer than the backup, and stays. The two histories are joined."""
    points = {p.get("at", 0): p for p in [*saved.kept.get("history", []), *stored.durable.history]}
    forms = [*starmap(FormVersion, saved.kept.get("forms", [])), *stored.durable.forms]
    if (forms := distinct_versions(forms)) != stored.durable.forms:
        stored.durable.forms, stored.state.fit_info = forms, None  # a refit looks at them
    now = stored.durable.export()
    stored.durable.load({name: value for name, value in saved.kept.items() if name not in now})
    stored.durable.history = [points[at] for at in sorted(points)]
