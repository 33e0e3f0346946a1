"""Erasing one person's attributes from every roster, and from all that was worked out from them."""

import json
import time
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

from fairpanel.data import Roster
from fairpanel_plugin.domain import (
    Connection,
    Consent,
    JobName,
    Team,
    aliases,
    without_empty_groups,
)
from fairpanel_plugin.operations.waiting import suspended
from fairpanel_plugin.service import Service, drop_cached
from fairpanel_plugin.store import ProjectStore, Store, stored_projects

_Holder = TypeVar("_Holder", Team, Connection)


@dataclass(frozen=True)
class Forgotten:
    projects: list[int]  # whose rosters had the person
    targets: list[int]  # those whose target named a group that only this person was in
    files_rewritten: bool
    in_team: bool = False  # on the team's roster, or invited to it

    @property
    def was_known(self) -> bool:
        return bool(self.projects) or self.in_team


def forget_annotator(service: Service, annotator: str, *, keep_link: bool = False) -> Forgotten:
    """Needs no Label Studio. Their votes stay, and count like those of anyone not on the roster."""
    store = service.store
    names = aliases(store.members(), annotator)
    # The team comes first, so that no project can take a new copy with the person in it.
    in_team, projects, targets = _forget_in_team(store, names, keep_link), [], []
    for project in map(store.project, stored_projects(store)):
        if _is_on_roster(project.connection(), names):
            projects.append(project.id)
            if _forget_in(service, project, names):
                targets.append(project.id)
    drop_cached()
    # Even with no match: an earlier roster, or a run that was cut short, may be in the files.
    return Forgotten(projects, targets, store.rewrite_files(), in_team)


def _is_on_roster(holder: Team | Connection | None, names: set[str]) -> bool:
    if holder is None or holder.roster is None:
        return False
    return len(Roster.from_dict(holder.roster).missing(names)) < len(names)


def _without(holder: _Holder, names: set[str]) -> _Holder:
    if holder.roster is None or not _is_on_roster(holder, names):
        return holder
    roster = reduce(Roster.without, names, Roster.from_dict(holder.roster))
    return replace(
        holder, roster=roster.to_dict(), settings=without_empty_groups(holder.settings, roster)
    )


def _forget_in_team(store: Store, names: set[str], keep_link: bool) -> bool:
    with store.team_lock():
        team = store.team()
        invitations = {who: each for who, each in team.invitations.items() if who not in names}
        for who in team.invitations.keys() & names if keep_link else ():
            earlier = team.invitations[who]
            asked = (*earlier.columns, *(each.column for each in team.form.questions))
            mark = Consent(time.time(), "", tuple(dict.fromkeys(asked)))
            invitations[who] = replace(earlier, consent=None, withdrawn=mark)
        if (new := replace(_without(team, names), invitations=invitations)) != team:
            store.save_team(new)
    return new != team


def _forget_in(service: Service, project: ProjectStore, names: set[str]) -> bool:
    """Returns whether the target named a group that nobody is in any more."""
    # Or a running job could store a fit of the old roster.
    with suspended(service.store, project.id), service.store.team_lock():
        if (before := project.connection()) is None:
            return False
        after = _without(before, names)
        # The roster goes last, so that a run that is cut short is finished by the next.
        _drop_derived(project, _values(before) - _values(after))
        project.save(after)
    for job in (JobName.SYNC, JobName.AGGREGATE):
        service.store.schedule.request(job, project.id)
    return after.settings.target != before.settings.target


def _values(connection: Connection) -> set[str]:
    return {cell for row in (connection.roster or {}).get("cells", ()) for cell in row} - {""}


def _drop_derived(project: ProjectStore, vanished: set[str]) -> None:
    """The votes stay, so the rest is rebuilt at once. Alerts stay open, with their public text."""
    project.state.drop_derived()
    quoted = [json.dumps(value) for value in vanished]

    def is_unnamed(key: str) -> bool:
        return not any(value in key for value in quoted)

    with project.durable.together() as stored:
        stored.share_watch = {key: at for key, at in stored.share_watch.items() if is_unnamed(key)}
        stored.alerts = {
            key: replace(alert, private=alert.public, remedy="")
            for key, alert in stored.alerts.items()
            if is_unnamed(key)
        }
