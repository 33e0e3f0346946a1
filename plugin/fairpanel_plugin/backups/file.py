"""All that Label Studio cannot give back, as a file. It holds no token or webhook secret."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StrictInt,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from fairpanel.base import InputError
from fairpanel.data import Roster, Target
from fairpanel.read import Source, open_file
from fairpanel_plugin.domain import (
    Connection,
    Decisions,
    Flaw,
    ReportsProject,
    Settings,
    Team,
)
from fairpanel_plugin.store import (
    BACKUP_FORMAT,
    DurableState,
    Json,
    ProjectStore,
    Store,
    stored_projects,
    upgrade_backup,
)
from fairpanel_plugin.team import (
    Declaration,
    as_declared,
    unnamed,
    vanished,
    with_declarations_of,
)


@dataclass(frozen=True)
class Decided:
    id: int  # of the project
    created_at: str
    decisions: Decisions


def _loadable(kind: type[Roster] | type[Target], stored: Json | None) -> Json | None:
    try:
        loaded = None if stored is None else kind.from_dict(stored)
        is_whole = _is_whole(loaded) if isinstance(loaded, Roster) else bool(str(loaded))
    except (KeyError, TypeError, ValueError, IndexError):
        is_whole = False
    if not is_whole:
        raise ValueError(f"this is no {kind.__name__.lower()}")
    return stored


def _is_whole(roster: Roster) -> bool:
    texts = (*roster.columns, *roster.cells.to_numpy().ravel())
    return len(roster.rows) == len(roster) and all(isinstance(text, str) for text in texts)


def _with_sound_target(settings: Settings) -> Settings:
    _loadable(Target, settings.target)
    return settings


class SavedProject(BaseModel, extra="forbid"):
    id: int = Field(ge=1)
    title: str
    created_at: str
    settings: Annotated[Settings, AfterValidator(_with_sound_target)]
    roster: Annotated[Json | None, AfterValidator(partial(_loadable, Roster))]
    gold: list[dict[str, str]]
    kept: Json  # a `DurableState`
    uses_team: bool | None = None

    @property
    def connection(self) -> Connection:
        given = self.created_at, self.settings, self.roster, tuple(self.gold)
        return Connection(self.id, *given, uses_team=self.uses_team)

    @property
    def decided(self) -> Decided:
        return Decided(self.id, self.created_at, TypeAdapter(Decisions).validate_python(self.kept))

    def with_declarations(self, declared: list[Declaration]) -> Self:
        before = self.connection
        if (after := as_declared(before, declared)) is before:
            return self
        kept = self.kept | unnamed(self.kept, vanished(before, after))
        changed = {"settings": after.settings, "roster": after.roster, "kept": kept}
        return self.model_copy(update=changed)

    @field_validator("kept")
    @classmethod
    def _is_durable_state(cls, stored: Json) -> Json:
        DurableState.check(stored)
        return stored


class Backup(BaseModel, extra="forbid"):
    kind: Literal["fairpanel backup"]
    format: StrictInt
    made_at: str
    members: dict[str, str]  # Label Studio no longer lists those who left, and their votes stay
    reports_project: ReportsProject | None
    projects: list[SavedProject]
    team: Team | None = None
    disconnected: list[Decided] = []
    flaw: Flaw = Flaw.UNKNOWN

    @property
    def is_empty(self) -> bool:
        """An erasure alone may have come after a wipe."""
        has_team = self.team and not self.team.is_blank
        return not (self.projects or self.disconnected or has_team)

    @property
    def decided(self) -> list[Decided]:
        return [*(each.decided for each in self.projects), *self.disconnected]

    def with_declarations_of(self, other: Team, members: Mapping[str, str]) -> Self:
        """With what people have said since, or had erased, and with their present links."""
        team, declared = with_declarations_of(
            self.team or Team(), other, {**self.members, **members}
        )
        projects = [each.with_declarations(declared) for each in self.projects]
        changed = {"team": None if team == Team() else team, "projects": projects}
        return self.model_copy(update=changed)

    def with_project_of(self, other: "Backup", id: int) -> Self:
        changed = {
            name: [each for each in getattr(self, name) if each.id != id]
            + [each for each in getattr(other, name) if each.id == id]
            for name in ("projects", "disconnected")
        }
        return self.model_copy(update=changed)

    def without_roster_of(self, project: Connection) -> Self:
        """As if it had been disconnected."""
        its = [
            p
            for p in self.projects
            if (p.id, p.created_at) == (project.project, project.created_at)
        ]
        changed = {
            "projects": [each for each in self.projects if each not in its],
            "disconnected": [*self.disconnected, *(each.decided for each in its)],
        }
        return self.model_copy(update=changed) if its else self

    @field_validator("team")
    @classmethod
    def _is_sound(cls, team: Team | None) -> Team | None:
        if team:
            _loadable(Roster, team.roster)
            _with_sound_target(team.settings)
        return team

    def text(self) -> str:
        return self.model_dump_json(exclude_unset=True) + "\n"


def make_backup(store: Store) -> Backup:
    saved = {each: _saved(each) for each in map(store.project, stored_projects(store))}
    left = (Decided(p.id, p.created_at(), p.durable.decisions) for p in saved if not saved[p])
    return Backup(
        kind="fairpanel backup",
        format=BACKUP_FORMAT,
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
        members=store.members(),
        reports_project=store.service.reports_project,
        flaw=store.service.flaw,
        projects=[project for project in saved.values() if project],
        team=None if (team := store.team()) == Team() else team,
        disconnected=[each for each in left if each.created_at and each.decisions != Decisions()],
    )


def read_backup(source: Source) -> Backup:
    file = open_file(source)
    stored = file.json() if file.is_json else None
    if not isinstance(stored, dict) or stored.get("kind") != "fairpanel backup":
        raise InputError(f"{file.name} is not a file that `fairpanel backup` wrote.")
    if isinstance(stored.get("format"), int) and stored["format"] > BACKUP_FORMAT:
        raise InputError(
            f"{file.name} has format {stored['format']}, and this fairpanel reads format "
            f"{BACKUP_FORMAT}. Upgrade fairpanel."
        )
    upgrade_backup(stored)
    try:
        return Backup.model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"{file.name} is damaged at {where}: {fault['msg']}.") from None


def _saved(project: ProjectStore) -> SavedProject | None:
    connection = project.connection()
    if connection is None or project.durable.leaving:
        return None
    return SavedProject(
        id=project.id,
        title=project.state.title or f"Project {project.id}",
        created_at=connection.created_at,
        settings=connection.settings,
        roster=connection.roster,
        gold=list(connection.gold),
        kept=project.durable.export(),
        uses_team=connection.uses_team,
    )
