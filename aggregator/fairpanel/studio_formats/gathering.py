"""The records of exports and storage files, in whatever form, sorted into tasks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairpanel.base import InputError, Shelf
from fairpanel.studio_formats.config import LabelConfig
from fairpanel.studio_formats.flat import rows_as_tasks
from fairpanel.studio_formats.flat_cells import ROW_KEYS
from fairpanel.studio_formats.joining import Record, Tasks
from fairpanel.studio_formats.reviews import Accounts
from fairpanel.studio_formats.tasks import objects

_ANNOTATION_KEYS = frozenset({"task", "result", "completed_by"})


@dataclass(frozen=True)
class Export:
    name: str  # for messages
    records: Iterable[Any] | pd.DataFrame
    annotator: str | None = None  # whose all its annotations are, whatever account they name
    accounts: Accounts | None = None  # a connected project's


def is_export(record: Iterable[Any]) -> bool:
    """Whether these columns, or this JSON record, are those of an export or a storage file."""
    keys = set(record)
    return "annotations" in keys or keys >= ROW_KEYS or _is_annotation(record)


@dataclass
class Gathered:
    tasks: Tasks
    names: dict[str, None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    emails: set[tuple[str, str]] = field(default_factory=set)  # each with its user id
    accounts: Accounts | None = None
    is_flat: bool = False
    annotations: int = 0

    def add(self, record: Record, annotator: str | None, source: str) -> None:
        is_stored = _is_annotation(record)
        record = _stored_task(record) if is_stored else record
        annotations = objects(record.get("annotations"))
        if annotator:
            annotations = [each | {"completed_by": annotator} for each in annotations]
        for who in (each.get("completed_by") for each in annotations):
            if isinstance(who, dict) and who.get("email"):
                self.emails.add((str(who.get("id") or who["email"]), str(who["email"])))
        self.annotations += len(annotations)
        kept = {key: record.get(key) for key in ("id", "data", "predictions")}
        kept |= {"annotations": annotations, "source": "" if is_stored else source}
        try:
            self.tasks.add(kept, is_stored=is_stored)
        except InputError as error:
            raise _about(source, error) from error

    def about(self, error: InputError) -> InputError:
        return _about(name_of_all(self.names), error)


def gather(
    exports: Iterable[Export], config: LabelConfig | None, match: tuple[str, ...]
) -> Gathered:
    found, rows = Gathered(Tasks(match, config)), Shelf()
    owners: list[tuple[str | None, str]] = []  # of the rows
    for export in exports:
        found.names[export.name], owner = None, (export.annotator, export.name)
        found.accounts = found.accounts or export.accounts
        for record in _records(export):
            if _is_row(record):
                rows.add(record)
                owners.append(owner)
            else:
                found.add(record, *owner)
    try:
        records, found.warnings = (
            rows_as_tasks(rows, config and config.choose(()), match) if rows else (iter(()), [])
        )
    except InputError as error:
        raise found.about(error) from error
    for record, owner in zip(records, owners, strict=True):
        found.add(record, *owner)
    found.is_flat = bool(rows)
    if not found.annotations:
        raise found.about(InputError(f"The export holds no {_lacking(found.tasks)}."))
    found.tasks.settle()
    found.warnings += found.tasks.warnings
    return found


def name_of_all(names: Iterable[str]) -> str:
    first, *others = list(names) or [""]
    if len(others) > 1:
        return f"{first} and {len(others):,} more"
    return " and ".join([first, *others])


def _records(export: Export) -> Iterator[Record]:
    records = export.records
    if isinstance(records, pd.DataFrame):
        columns = list(records.columns)
        records = (dict(zip(columns, row, strict=True)) for row in records.itertuples(False, None))
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise _about(export.name, InputError(f"Entry {number} of the export is not a task."))
        yield record if record.get("id") is not None else record | {"id": number}


def _is_row(record: Record) -> bool:
    return record.keys() >= ROW_KEYS


def _is_annotation(record: object) -> bool:
    return (
        isinstance(record, Mapping)
        and record.keys() >= _ANNOTATION_KEYS
        and isinstance(record["result"], list)
    )


def _stored_task(annotation: Record) -> Record:
    """A target storage nests the task in its annotation. The API gives only the task's id."""
    task = (
        annotation["task"] if isinstance(annotation["task"], dict) else {"id": annotation["task"]}
    )
    return task | {"annotations": [{k: v for k, v in annotation.items() if k != "task"}]}


def _lacking(tasks: Tasks) -> str:
    return "annotations" if tasks else "tasks"


def _about(name: str, error: InputError) -> InputError:
    return InputError(f"{name}: {error}") if name else error
