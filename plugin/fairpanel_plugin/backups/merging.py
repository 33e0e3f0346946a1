"""Joining what people decided, as a backup has it, with what the store has."""

from collections.abc import Mapping

from fairpanel_plugin.backups.file import Decided
from fairpanel_plugin.domain import (
    JobName,
    Team,
)
from fairpanel_plugin.service import resync
from fairpanel_plugin.store import (
    DurableState,
    Store,
)
from fairpanel_plugin.team import (
    Declaration,
    apply_to_projects,
    change_team,
    with_declarations_of,
)


def take_declarations(store: Store, other: Team, members: Mapping[str, str]) -> list[Declaration]:
    """Each person's later declaration and link. Returns those that bind the rosters."""
    members, team = {**members, **store.members()}, store.team()
    joined, declared = with_declarations_of(team, other, members)
    # The projects come first: once the team has them, they are no news to a second run.
    changed = apply_to_projects(store, declared)
    if joined != team:
        store.add_members(members)
        change_team(store, lambda now: with_declarations_of(now, other, members)[0])
    if changed or joined.roster != team.roster:
        store.rewrite_files()
    return declared


def take_decisions(store: Store, theirs: Decided) -> None:
    """Unless the store knows another project by that id."""
    project = store.project(theirs.id)
    before = project.durable.decisions
    if project.created_at() not in ("", theirs.created_at):
        return
    if before.joined(theirs.decisions) == before:
        return

    def join(durable: DurableState) -> None:
        durable.decisions = durable.decisions.joined(theirs.decisions)
        if not project.revision():
            durable.created_at = theirs.created_at

    project.durable.transaction(join)
    if project.revision():
        project.mirror.backlog.add(before.rulings | project.durable.rulings)
        resync(store, project.id, in_full=project.durable.overwritten != before.overwritten)
        store.schedule.request(JobName.RERANK, project.id, 5)
