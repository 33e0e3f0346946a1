"""All that Label Studio cannot give back, as a file. It holds no token or webhook secret.

The data folder has an automatic one for each day, in series. A series lasts as long as Redis keeps
its data. Only the present one rotates, so a Redis that was wiped displaces none from before.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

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
from fairpanel.write import whole_file
from fairpanel_plugin.domain import (
    Connection,
    Decisions,
    Flaw,
    JobName,
    ReportsProject,
    Settings,
    Team,
)
from fairpanel_plugin.service import Service, private_folder, resync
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
    apply_to_projects,
    as_declared,
    change_team,
    unnamed,
    vanished,
    with_declarations_of,
)

DAYS_KEPT = 7

_NAME = re.compile(r"fairpanel-(\d{4}-\d\d-\d\d)-(\d+)\.json")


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


class _File(NamedTuple):
    day: str
    series: int
    path: Path


def keep_backups(service: Service) -> None:
    """An empty Redis is left empty, so that `restore` finds nothing in its way."""
    store = service.store
    if store.service.backup_series or not make_backup(store).is_empty:
        recover_decisions(service)
        write_todays_backup(service)
    update_backups(service)  # someone may have been erased from another machine


def recover_decisions(service: Service) -> list[Declaration]:
    """From the last automatic backup, in case Redis has lost them. Returns the declarations."""
    if (last := latest_backup(service)) is None:
        return []
    for each in last.decided:
        take_decisions(service.store, each)
    return take_declarations(service.store, last.team or Team(), last.members)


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


def write_todays_backup(service: Service) -> None:
    stored = service.store.service
    with _locked(service):  # an erasure is either in what is read here, or waits to rewrite it
        series, made = stored.backup_series, make_backup(service.store)
        if series != stored.backup_series or (made.is_empty and not series):
            return  # Redis was wiped meanwhile, or before
        series = _series(service)
        _write(_path(service, f"{datetime.now(UTC):%Y-%m-%d}", series), made)
        for old in [each for each in _files(service) if each.series == series][DAYS_KEPT:]:
            old.path.unlink()


def update_backups(
    service: Service, *, anew: int | None = None, erased: Connection | None = None
) -> list[Path]:
    """Bring erasures and corrections into each. Returns those that could not be rewritten.

    The project `anew` has had its roster deleted, and is saved as it is now, if at all. Backups
    from before a wipe may hold the only copy, so they lose it only if its own was `erased`.
    """
    if not backup_folder(service).is_dir():
        return []
    store, left = service.store, []
    with _locked(service):
        team, members, series = store.team(), store.members(), store.service.backup_series
        for _, its_series, path in _files(service):
            try:
                old = read_backup(path)
                new = old.with_declarations_of(team, members)
                if anew is not None and its_series == series:
                    new = new.with_project_of(make_backup(store), anew)
                elif erased:
                    new = new.without_roster_of(erased)
                if new.text() != old.text():
                    _write(path, new)
            except InputError:
                left.append(path)
    return left


def latest_backup(service: Service) -> Backup | None:
    return next((backup for _, backup in _readable(_files(service))), None)


def backup_to_restore(service: Service) -> Path:
    """The last from before Redis lost its data. If it has lost none, the last of all."""
    series = service.store.service.backup_series
    files = sorted(_files(service), key=lambda each: each.series == series)
    for path, backup in _readable(files):
        if not backup.is_empty:
            return path
    raise InputError(f"There is no backup in {backup_folder(service)}. Name a file.")


def rejoin_series(service: Service, restored: Path) -> None:
    """Once the last of them is restored, the backups from before a wipe rotate again.

    After an earlier one they stay, since the later ones hold what Redis still lacks.
    """
    files = _files(service)
    theirs = [each.series for each in files if each.path == restored.resolve()]
    kept = _readable([each for each in files if each.series in theirs])
    if next((path for path, backup in kept if not backup.is_empty), None) == restored.resolve():
        write_todays_backup(service)
        with _locked(service):
            series = _series(service)
            for day, its_series, path in _files(service):
                if its_series in theirs and (new := _path(service, day, series)) != path:
                    path.unlink() if new.exists() else path.rename(new)


def backup_folder(service: Service) -> Path:
    return service.environment.data_dir.resolve() / "backups"


def _series(service: Service) -> int:
    stored = service.store.service
    if not stored.backup_series:
        stored.backup_series = int(1000 * time.time())
    return stored.backup_series


def _path(service: Service, day: str, series: int) -> Path:
    return backup_folder(service) / f"fairpanel-{day}-{series}.json"


def _files(service: Service) -> list[_File]:
    """The newest first."""
    named = ((_NAME.fullmatch(each.name), each) for each in backup_folder(service).glob("*.json"))
    return sorted((_File(m[1], int(m[2]), path) for m, path in named if m), reverse=True)


def _readable(files: list[_File]) -> Iterator[tuple[Path, Backup]]:
    for each in files:
        with suppress(InputError):
            yield each.path, read_backup(each.path)


def _write(path: Path, backup: Backup) -> None:
    with whole_file(path, private="backup") as stream:
        stream.write(backup.text())


@contextmanager
def _locked(service: Service) -> Iterator[None]:
    private_folder(service.environment.data_dir)
    folder = private_folder(backup_folder(service))
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for draft in folder.glob(".fairpanel-*.tmp"):  # of a writer that was killed
            draft.unlink()
        yield
    finally:
        os.close(descriptor)
