"""Reading votes from files, folders, DataFrames and lists, each a table or an export."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from fairpanel.base import MAX_SMALL_FILE_BYTES, InputError, clean_cell, counted, listed
from fairpanel.data import natural_order
from fairpanel.read.advice import advised
from fairpanel.read.cleaning import check_classes, code_votes, idle_renames, with_new_names
from fairpanel.read.columns import (
    FIRST_COLUMN,
    Columns,
    MissingColumnsError,
    has_columns,
    locate,
    name_columns,
)
from fairpanel.read.files import File, Source, open_file
from fairpanel.read.layout import FILE, SHEET, VOTES, Layout, Rows, rows_of, stack_frames, stacked
from fairpanel.read.platforms import PLATFORMS, batch_rows, platform_of
from fairpanel.read.tables import find_tables, records_table
from fairpanel.read.tasks import with_known_answers
from fairpanel.read.tools import ToolRecords, converted, converter_for
from fairpanel.studio_formats import (
    ALL,
    ROW_KEYS,
    Dataset,
    Exclusion,
    Export,
    LabelConfig,
    Renames,
    TaskFields,
    is_export,
    name_of_all,
    objects,
    parse_config,
    read_exports,
)

_AS_IT_IS = Layout()

_One = Source | pd.DataFrame | list[Any] | Export
VoteSource = _One | Sequence[_One]

_EXPORT: Columns = dict.fromkeys(sorted(ROW_KEYS), ())
_SUFFIXES = ("", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")


class _Sheet(NamedTuple):
    name: str
    frame: pd.DataFrame


class _Named(NamedTuple):
    source: _One
    name: str
    owner: str  # the file or folder that would be one annotator's


_Opened = TypeVar("_Opened", _Sheet, Export)


def read_votes(
    source: VoteSource,
    *,
    config: Source | None = None,
    controls: Sequence[str] = (),
    classes: Sequence[Hashable] | None = None,
    ordered: bool = False,
    known: Iterable[Hashable] = (),
    layout: Layout = _AS_IT_IS,
    excluded: Exclusion | None = None,
) -> Dataset:
    """Vote tables or Label Studio exports. `config` is the exports' XML, or a path to it.

    Where an export has both e-mails and user ids, those that match the `known` annotators are used.
    """
    warnings: list[str] = []
    name, sources = _listing(source, warnings)
    opened, excluded = _opened(sources, layout, warnings), excluded or Exclusion()
    if (first := next(opened, None)) is None:
        raise InputError(f"There are no votes in {name}.")
    if isinstance(first, Export):
        if classes is not None or ordered:
            raise InputError(
                f"{first.name} is an annotation tool's export, so its classes and ratings come "
                "from a labeling config. Give --config, and leave out --classes and --ordered."
            )
        if layout.is_for_tables and layout.columns != {"task": ("id",)}:
            raise InputError(
                f"{first.name} holds an annotation tool's tasks, and no columns. Leave out "
                "--columns and --wide. --match names a field that identifies the task, and "
                "--controls the questions that count."
            )
        exports, parsed = converted(_like(first, opened)), _config(config)
        table = read_exports(
            exports, parsed, controls, known, layout.match, layout.rename, excluded
        )
    elif config is not None or set(controls) - {ALL}:
        option = "--controls" if config is None else "--config"
        raise InputError(f"{first.name} is not a Label Studio export. Leave out {option}.")
    else:
        rows, renames = _rows(list(_like(first, opened)), name, layout), Renames(layout.rename)
        votes = with_new_names(rows.votes, renames)
        is_rated = rows.are_ratings and classes is None and not layout.rename
        table = code_votes(replace(rows, votes=votes), classes, ordered or is_rated, excluded)
        table = table if rows.gold is None else with_known_answers(table, rows.gold, layout.rename)
        table = replace(table, warnings=(*idle_renames(rows.votes, renames), *table.warnings))
    if not table.cast:
        raise InputError(" ".join([f"There are no votes in {name}.", *table.warnings]))
    check_classes(table, name)
    alone = lone_votes(table, layout, is_several=len(sources) > 1)
    return replace(table, warnings=(*warnings, *table.warnings, *alone))


def _like(first: _Opened, others: Iterator[_Sheet | Export]) -> Iterator[_Opened]:
    for each in chain([first], others):
        if not isinstance(each, type(first)):
            export, table = (first, each) if isinstance(first, Export) else (each, first)
            raise InputError(
                f"{export.name} is a Label Studio export, and {table.name} is a table of votes. "
                "Give files of one kind."
            )
        yield each


def _config(config: Source | None) -> LabelConfig | None:
    if config is not None and not (isinstance(config, str) and config.lstrip().startswith("<")):
        config = open_file(config, limit=MAX_SMALL_FILE_BYTES).text
    return None if config is None else parse_config(config)


def _rows(tables: list[_Sheet], name: str, layout: Layout) -> Rows:
    """One platform's batches are read as one, so that all have the same questions."""
    platforms = [None if layout.wide else platform_of(table.frame.columns) for table in tables]
    if len(tables) > 1 and platforms[0] and platforms.count(platforms[0]) == len(tables):
        names, frames = zip(*tables, strict=True)
        if all(frame.columns.is_unique for frame in frames):
            return batch_rows(stack_frames(frames, names), name, platforms[0], layout)
    try:
        every = [
            batch_rows(frame, own, platform, layout) if platform else rows_of(frame, own, layout)
            for (own, frame), platform in zip(tables, platforms, strict=True)
        ]
    except MissingColumnsError as error:
        raise advised(error, layout) from None
    return stacked(every)


def lone_votes(
    table: Dataset, layout: Layout = _AS_IT_IS, *, is_several: bool = False
) -> list[str]:
    """One vote on every task mostly means that the tasks or the people were not told apart."""
    if table.n_votes < 2 or any(len(part.row) > part.n_rows for part in table.cast):
        return []
    warning = "No task has two votes, so each label is one person's."
    if len(table.annotators) == 1 and is_several and not layout.owner:
        warning += f" If each file is another person's, give --columns annotator={FILE}."
    if not layout.match and (fields := next(iter(table.task_data.values()), {})):
        warning += (
            " If each annotator had their own copy of the tasks, join those with --match FIELD. "
            f"The fields are {listed(fields)}."
        )
    return [warning]


def _name(source: _One, name: str) -> str:
    if isinstance(source, File | Export):
        return source.name
    if isinstance(source, str | PathLike):
        return str(source)
    return name or ("the file" if isinstance(source, bytes) else "the table of votes")


def _listing(given: VoteSource, warnings: list[str]) -> tuple[str, list[_Named]]:
    """One name for all, and each source. A list may also be the records of one export."""
    kinds = (str, PathLike, bytes, File, pd.DataFrame, list, Export)
    several = isinstance(given, list | tuple) and given and all(isinstance(e, kinds) for e in given)
    every: Sequence[Any] = given if several else [given]  # type: ignore[assignment]
    names = [_name(each, f"table {n}" if several else "") for n, each in enumerate(every, 1)]
    sources = []
    for each, own in zip(every, names, strict=True):
        if not (isinstance(each, str | PathLike) and (folder := Path(each).expanduser()).is_dir()):
            sources.append(_Named(each, own, own))
            continue
        paths = _files_in(folder)
        if others := [str(path) for path in paths if path.suffix.lower() not in _SUFFIXES]:
            warnings.append(f"Passed over {counted(len(others), 'file')}: {listed(others, 3)}.")
        if len(others) == len(paths):
            raise InputError(f"The folder {folder} has no table and no JSON file.")
        for path in (path for path in paths if path.suffix.lower() in _SUFFIXES):
            owner = own if several else str(folder / path.relative_to(folder).parts[0])
            sources.append(_Named(path, str(path), owner))
    return name_of_all(names), sources


def _opened(
    sources: list[_Named], layout: Layout, warnings: list[str]
) -> Iterator[_Sheet | Export]:
    """One at a time."""
    owners = _short({each.owner for each in sources}) if layout.owner else {}
    for source, name, owner in sources:
        every = _open(source, name, layout)
        if isinstance(every, Export):
            yield replace(every, annotator=owners.get(owner))
            continue
        if others := every[0].attrs.get("other_sheets"):
            warnings.append(
                f"Passed over sheets of {name} that lack the columns: {listed(others)}."
            )
        for frame in every:
            sheet = frame.attrs.get("sheet")
            if layout.owner and not locate(frame.columns, {layout.owner: ()}):
                who = sheet if layout.owner == SHEET and sheet else owners[owner]
                frame = frame.assign(**{layout.owner: who})
            if frame.shape != (0, 0):
                yield _Sheet(f"{name}, sheet {sheet}" if every[1:] else name, frame)


def _files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden files and those that Excel keeps while a workbook is open."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found = []
    for root, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        shown = (name for name in files if not name.startswith((".", "~$")))
        found += [Path(root, name) for name in sorted(shown, key=natural_order)]
    return found


def _short(paths: set[str]) -> dict[str, str]:
    """The files' names, or else their folders', or else the whole paths: the first that differ."""
    for short in map(attrgetter, ("stem", "parent.name")):
        names = {path: short(Path(path)) for path in paths}
        if len(set(names.values()) - {""}) == len(paths):
            return names
    return {path: path for path in paths}


def _open(source: _One, name: str, layout: Layout) -> Export | list[pd.DataFrame]:
    if isinstance(source, Export):
        return source
    if isinstance(source, list):
        return _from_records(iter(source), name, layout)
    if isinstance(source, pd.DataFrame):
        tables = [source]
    elif (file := open_file(source, name)).has_records:
        return _from_records(
            file.records(None if layout.is_for_tables else TaskFields), name, layout
        )
    else:
        tables = _tables(file, layout)
    if layout.is_for_tables or not is_export(tables[0].columns):
        return tables
    return Export(name, pd.concat(tables) if tables[1:] else tables[0])


def _tables(file: File, layout: Layout) -> list[pd.DataFrame]:
    layouts = [layout.expected, _EXPORT, *(platform.required for platform in PLATFORMS)]
    if layout.wide:
        layouts = [layout.expected, {**layout.expected, FIRST_COLUMN: ()}]
    try:
        tables = find_tables(file, *layouts, headless=layout.is_headless)
    except MissingColumnsError as error:
        spare = {"task"} if layout.owner else set(VOTES) if layout.sides else set()
        if not spare.issuperset(error.absent) or layout.named.keys() & error.absent:
            raise advised(error, layout) from None
        needed = {k: v for k, v in layout.expected.items() if k not in error.absent}
        tables = find_tables(file, needed or dict.fromkeys(layout.sides, ()))
    return [
        name_columns(each, _EXPORT, file.name) if has_columns(each.columns, _EXPORT) else each
        for each in tables
    ]


def _from_records(records: Iterator[Any], name: str, layout: Layout) -> Export | list[pd.DataFrame]:
    """An export shows by its first annotated task, and the rest is left unread."""
    seen, is_open = [], "label" not in layout.columns and not layout.wide
    for record in records:
        if isinstance(record, dict) and record.get("kind") == "fairpanel snapshot":
            raise InputError(f"{name} is a snapshot. Name it alone to `fairpanel aggregate`.")
        seen.append(record)
        is_table = layout.is_for_tables and isinstance(record, dict) and "data" not in record
        if isinstance(record, dict) and is_export(record) and not is_table:
            return Export(name, chain(seen, records))
        if is_open and isinstance(record, dict):
            if convert := converter_for(record):
                return Export(name, ToolRecords(convert, objects([*seen, *records])))
            is_open = len(seen) > 1 or not has_columns(record, VOTES)
    frame = records_table(seen, name)
    cleaned = frame.map(lambda cell: clean_cell(cell) if isinstance(cell, str) else cell)
    return [cleaned.astype(object)]
