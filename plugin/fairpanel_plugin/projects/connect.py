"""Connecting a project: first a check that changes nothing, then the change.

New projects can be connected as they appear, with the team's roster and defaults.
"""

import logging
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from fairpanel.base import InputError, Problem
from fairpanel.comparisons import check_sides
from fairpanel.content import check_field, embedder
from fairpanel.data import Roster
from fairpanel.panel import balanced_attributes
from fairpanel.studio_formats import Renames, parse_config
from fairpanel_plugin.backups import recover_decisions, update_backups
from fairpanel_plugin.data_manager import check_confidence_column
from fairpanel_plugin.domain import (
    Connection,
    JobName,
    ProjectView,
    ServiceRemedy,
    Settings,
    Team,
    gold_problems,
    latest_service,
    settings_of,
    with_roster_of,
)
from fairpanel_plugin.service import Service, first_records, resync
from fairpanel_plugin.studio import (
    PAGE_SIZE,
    ProjectInfo,
    RefusedError,
    Studio,
    StudioError,
    Tasks,
    Webhooks,
    is_reports_project,
    list_members,
    list_projects,
    project_if_any,
    webhook_url,
)
from fairpanel_plugin.team import as_declared, change_team, check_shared, erasures

BY_SWEEP = "Labels come with the sweep, every 15 seconds."
_LABELS_SAMPLED = 20
_PAGES_FOR_GOLD = 10  # `status` tells of what is wrong further on

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ConnectionPlan:
    info: ProjectInfo
    view: ProjectView
    strangers: list[str]  # on the roster, and no member of Label Studio
    replaces_labels: bool  # it holds labels made with other settings, of which we know nothing
    other_service: str | None  # the address of another fairpanel that has the project
    meets_flaw: bool = False  # it is new, and nobody has said yes to a server with the flaw


def stored_connection(service: Service, project: int) -> Connection | None:
    return service.store.project(project).connection()


def find_project(service: Service, project: int) -> ProjectInfo:
    if info := project_if_any(service.studio, project):
        return info
    raise InputError(f"Label Studio has no project {project}. The id is in the project's address.")


def plan_connection(
    service: Service,
    project: int,
    settings: Settings,
    roster: Roster | None,
    gold: Sequence[dict[str, str]] = (),
    *,
    uses_team: bool = False,
) -> ConnectionPlan:
    """Raises InputError for whatever would not work."""
    info = find_project(service, project)
    if is_reports_project(info):
        raise InputError(f"Project {project} holds fairpanel's reports, and has no votes.")
    check_not_leaving(service, project)
    stored = stored_connection(service, project)
    old = stored or Connection(project, "", Settings())
    settings = _checked_content(Tasks(service.studio, project), info.config, settings, old.settings)
    members = service.store.members() | list_members(service.studio)
    people = None if roster is None else roster.to_dict()
    new = Connection(project, info.created_at, settings, people, tuple(gold), uses_team=uses_team)
    new = _spelt_as_on_the_roster(ProjectView(new, info.config, members))
    view = ProjectView(new, info.config, members)
    # Only what is new is checked: a fault that came later must not block other changes.
    if (old.created_at, old.settings.controls) != (info.created_at, settings.controls):
        view.config.check_names(settings.controls)
    _check(view, info)
    Renames(dict(settings.rename.items() - old.settings.rename.items()), view.config.lists).check()
    _check_gold(service.studio, view, info, old)
    strangers = [] if view.roster is None else list(map(str, view.roster.annotators))
    return ConnectionPlan(
        info,
        view,
        [name for name in strangers if name not in members],
        not stored and holds_other_labels(service, view),
        other_service(service, project),
        service.look_for_flaw(project).awaits_answer and not stored,
    )


def connect_project(
    service: Service, plan: ConnectionPlan, *, reread: bool = True
) -> Problem | None:
    """Store the plan and start the jobs. Returns what to fix if webhooks will not arrive."""
    with service.store.on_disk():
        return _connect(service, plan, reread)


def _connect(service: Service, plan: ConnectionPlan, reread: bool) -> Problem | None:
    store, connection = service.store, plan.view.connection
    project = store.project(connection.project)
    secret = project.secret() or secrets.token_urlsafe(24)
    advice, webhook = _register(service, connection.project, secret)
    store.add_members(plan.view.members)
    recovered = recover_decisions(service)
    project.clear_for(connection.created_at)
    since = max(int(1000 * time.time()), project.state.other_service + 1)
    with store.team_lock():  # someone may have answered or withdrawn since the plan was made
        if connection.uses_team:
            connection = with_roster_of(store.team(), connection)
        connection = as_declared(connection, [*recovered, *erasures(store.team(), store.members())])
        earlier = project.connection()
        project.save(replace(connection, since=since))
    is_changed = earlier and earlier.settings != connection.settings
    takes_over = plan.replaces_labels or plan.other_service
    if is_changed or takes_over or not project.durable.settings_since:
        project.durable.settings_since = since
    if earlier and earlier.has_own_roster and not connection.has_own_roster:
        update_backups(service, anew=project.id)
        store.rewrite_files()
    is_old_news = webhook == project.state.webhook == "refused" and not reread
    project.state.title, project.state.webhook = plan.info.title, webhook
    project.activate(secret)
    if store.service.refused_tokens:
        service.replace_token(service.studio.token)
    resync(store, connection.project, in_full=reread)
    store.schedule.request(JobName.OPT_INS, connection.project)
    return None if is_old_news else advice


def other_service(service: Service, project: int) -> str | None:
    """Where its webhook goes. One with our address is ours, from before Redis was wiped."""
    url, secret = webhook_url(service.public_url, project), service.store.project(project).secret()
    hooks = Webhooks(service.studio, project).all()
    theirs = (hook.url for hook in hooks if hook.url != url and hook.secret != secret)
    return next((each.removesuffix(webhook_url("", project)) for each in theirs), None)


def check_not_leaving(service: Service, project: int) -> None:
    if service.store.project(project).durable.leaving:
        raise InputError(f"Project {project} is being disconnected.", ServiceRemedy.WAIT)


def _webhook_advice(url: str, status: int) -> str:
    host = urlsplit(url).hostname or ""
    if status == 403:
        return (
            f"Label Studio refuses webhooks to private addresses such as {host}. To have labels "
            "at once, run `fairpanel cure`, and start Label Studio with "
            f"FAIRPANEL_URL={url.rpartition('/webhook/')[0]}, which lets it alone through."
        )
    if "." not in host:
        return (
            f"Label Studio refuses a webhook host with no dot, such as {host}. Give this service "
            f"a dotted alias, such as {host}.internal, and use that in FAIRPANEL_URL."
        )
    return f"Label Studio refuses the webhook address {url}. Correct FAIRPANEL_URL."


def _register(
    service: Service, project: int, secret: str
) -> tuple[Problem | None, Literal["", "owed", "refused"]]:
    if not service.public_url:
        fix = "Set FAIRPANEL_URL to where Label Studio reaches fairpanel."
        return _without_webhook(fix, project), ""
    url = webhook_url(service.public_url, project)
    try:
        Webhooks(service.studio, project).register(url, secret)
    except InputError:  # writes are stopped, and a sync will register it
        return None, "owed"
    except RefusedError as error:
        return _without_webhook(_webhook_advice(url, error.status), project), "refused"
    return None, ""


def _without_webhook(fix: str, project: int) -> Problem:
    cause = f"There is no webhook. {BY_SWEEP} {fix}"
    return Problem(cause, ServiceRemedy.RECONNECT, {"project": project})


def _spelt_as_on_the_roster(view: ProjectView) -> Connection:
    """So that settings that mean the same have the same fingerprint."""
    connection, settings = view.connection, view.settings
    balance = balanced_attributes(view.roster, settings.balance, view.target)
    roster = view.roster
    known = () if roster is None else tuple(dict.fromkeys(map(roster.column, settings.open)))
    return replace(connection, settings=settings.changed(balance=balance, open=known))


def _check(view: ProjectView, info: ProjectInfo) -> None:
    settings = view.settings
    if not view.config.whole.names:
        others = ", ".join(f"{c.name} ({c.tag})" for c in view.config.ignored) or "none"
        raise InputError(
            f"Project {info.id} has no control that can be aggregated. Its controls: {others}."
        )
    if not view.config.names:
        view.config.check_names(settings.controls)
    check_shared(view)
    if settings.budget is not None and settings.max_overlap is None:
        raise InputError(
            "A budget pays for extra votes, so it needs the most votes per task too.",
            ServiceRemedy.GIVE_MOST_VOTES,
        )
    for name in (*settings.reviewers, *settings.excluded):
        if view.user_id(name) not in view.members:
            raise InputError(f"Label Studio has no member {name!r}. Give an e-mail or a user id.")
    if both := set(view.reviewers) & set(map(view.user_id, settings.excluded)):
        raise InputError(
            f"{view.name(min(both))} cannot be a reviewer and ignored too. Choose one."
        )
    if settings.confidence_column:
        check_confidence_column(info, settings)


def _check_gold(studio: Studio, view: ProjectView, info: ProjectInfo, old: Connection) -> None:
    new, column = view.connection, view.settings.gold_column
    if old.gold == new.gold:
        view = ProjectView(replace(new, gold=()), info.config, view.members)
    if old.settings.gold_column == column:
        column = None
    if not (column or view.connection.gold):
        return
    records, is_all = first_records(studio, view, _PAGES_FOR_GOLD, "id,data")
    records = records if column else [replace(record, gold=None) for record in records]
    if problems := gold_problems(view, records, complete=bool(column) and is_all):
        raise InputError(" ".join(problems))


def holds_other_labels(service: Service, view: ProjectView, since: int = 0) -> bool:
    """Those that were written under a connection before `since` do not count.

    Nor do fully balanced ones, which give way to safe ones unasked, as on an upgrade.
    """
    settings = view.settings
    in_full = settings.changed(publish="full") if settings.publish == "safe" else settings
    alike = {settings.fingerprint, in_full.fingerprint}
    tasks = Tasks(service.studio, view.connection.project).sample_of_ours(_LABELS_SAMPLED)
    ours = (p for task in tasks if latest_service([task]) >= since for p in task.predictions)
    # One with no region has nowhere to hold its settings.
    return any(p.result and settings_of(p.result) not in alike for p in ours)


def _checked_content(tasks: Tasks, form: str, settings: Settings, old: Settings) -> Settings:
    """The other model is not looked for, since it may have yet to predict."""
    sample = cache(lambda: [task.data for task in tasks.page(include="id,data").tasks])
    if settings.sides and settings.sides != old.sides:
        config = parse_config(form)
        if len(settings.sides) != 2 and not any(control.ranks for control in config.controls):
            raise InputError(
                "Name two fields, the left side's and the right's, like model_a,model_b."
            )
        if sample():
            check_sides(config, settings.sides, sample())
    for name in settings.by:  # in a larger project, only later tasks may have it
        if name not in old.by and 0 < len(sample()) < PAGE_SIZE:
            check_field(name, sample())
    if not settings.content:
        if settings.embeddings and settings.embeddings != old.embeddings:
            raise InputError("Embeddings need text. Name the fields that hold it too.")
        return settings.changed(embeddings=None)
    for name in settings.content:
        if name not in old.content and sample():
            check_field(name, sample())
    if (model := settings.embeddings) and model != old.embeddings:
        embedder.__wrapped__(model)  # without keeping it in this process
        if (folder := Path(model).expanduser()).is_dir():  # the workers run elsewhere
            return settings.changed(embeddings=str(folder.resolve()))
    return settings


def plan_with_team(service: Service, project: int) -> ConnectionPlan:
    team = service.store.team()
    settings = team.defaults(with_roster=True)
    return plan_connection(service, project, settings, team.people, uses_team=True)


def watch_for_projects(service: Service, *, is_on: bool) -> None:
    """Only those created from now on count as new."""
    seen = [info.created_at for info in list_projects(service.studio)] if is_on else None

    def change(team: Team) -> Team:
        return team if is_on and team.seen is not None else replace(team, seen=seen)

    change_team(service.store, change)


def connect_new_projects(service: Service | None = None) -> None:
    """A project is taken once, so one that the manager disconnects stays so."""
    service = service or Service()
    if (seen := service.store.team().seen) is None or service.writes_wait:
        return
    try:
        new = [info for info in list_projects(service.studio) if info.created_at not in seen]
        done = [info.created_at for info in new if _take(service, info)]
    except (StudioError, InputError):  # the checks say what is wrong
        return

    def note(team: Team) -> Team:
        return team if team.seen is None else replace(team, seen=[*team.seen, *done])

    if done:
        change_team(service.store, note)


def _take(service: Service, info: ProjectInfo) -> bool:
    """False while it is being set up: Label Studio creates a project before its form."""
    stored = service.store.project(info.id).connection()
    if is_reports_project(info) or (stored and stored.created_at == info.created_at):
        return True
    try:
        if stored or not (info.tasks and parse_config(info.config).whole.names):
            return False
        plan = plan_with_team(service, info.id)
    except InputError:
        log.warning("project %d: not connected, since the team's defaults do not fit it", info.id)
        return True
    if plan.meets_flaw:  # it waits for the cure or a yes, which the checks ask for
        return False
    if not (plan.other_service or plan.replaces_labels):  # those are for a person to decide
        connect_project(service, plan)
        log.info("project %d: connected, since it is new", info.id)
    return True
