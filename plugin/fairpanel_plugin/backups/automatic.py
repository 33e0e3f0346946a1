"""The data folder's backups: one for each day, in series.

A series lasts as long as Redis keeps its data. Only the present one rotates, so a Redis that was
wiped displaces none from before.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from fairpanel.base import InputError
from fairpanel.write import whole_file
from fairpanel_plugin.backups.file import Backup, make_backup, read_backup
from fairpanel_plugin.backups.merging import take_decisions, take_declarations
from fairpanel_plugin.domain import (
    Connection,
    Team,
)
from fairpanel_plugin.service import Service, private_folder
from fairpanel_plugin.team import (
    Declaration,
)

DAYS_KEPT = 7

_NAME = re.compile(r"fairpanel-(\d{4}-\d\d-\d\d)-(\d+)\.json")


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
        now = None if anew is None else make_backup(store)
        for _, its_series, path in _files(service):
            try:
                old = read_backup(path)
                new = old.with_declarations_of(team, members)
                if now and anew is not None and its_series == series:
                    new = new.with_project_of(now, anew)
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
