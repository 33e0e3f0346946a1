"""Tables as spreadsheets and people save them: their separators, headers and cells."""

import csv
import io
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from fairpanel.base import (
    ERROR_VALUES,
    MAX_COLUMNS,
    MAX_ROWS_ABOVE_HEADER,
    MAX_TABLE_CELLS,
    InputError,
    as_text,
    check_limit,
    clean_cell,
    shown,
)
from fairpanel.read.columns import (
    FIRST_COLUMN,
    Columns,
    locate,
    missing_columns,
    with_index,
)
from fairpanel.read.files import File, Source, open_file
from fairpanel.read.workbooks import sheets

_Rows = list[list[str]]

STACKED = ["file of votes", "row"]  # the index of several files' rows

# What a spreadsheet leaves of a failed look-up, or of a long id. Either merges different ids.
_DAMAGED = rf"\d(?:[.,]\d+)?E\+\d\d|{'|'.join(map(re.escape, ERROR_VALUES))}"
_NO_ID = r"[nN]/[aA]|NULL|null|NaN|nan|<NA>|\\N"

_DELIMITERS = ",;\t|"
_PLAIN = re.compile(r"[\w.@-]*", re.ASCII)  # needs no cleaning
_HEAD_CHARACTERS = 2**17  # the csv module's longest cell


def place(name: str, index: pd.Index, at: int | pd.Series) -> str:
    """Such as "votes.csv, row 7", for a position or the first of some flags."""
    row: Hashable = index[int(at.to_numpy().argmax() if isinstance(at, pd.Series) else at)]
    if index.names == STACKED and isinstance(row, tuple):
        name, row = row
    return f"{name}, row {row}"


def check_ids(ids: pd.Series, name: str) -> None:
    if (empty := ids.isna() | (ids == "")).any():
        where = place(name, ids.index, empty)
        raise InputError(f"{where}: the {ids.name} is empty. Fill it in or remove the row.")
    if pd.api.types.is_numeric_dtype(ids):
        return
    is_coded = isinstance(ids.dtype, pd.CategoricalDtype)
    found = ids.cat.categories if is_coded else pd.Index(ids.unique().tolist())
    if found.dtype != "str":
        return
    # Among numbers NA is R's empty cell. Among names it may be somebody's initials.
    is_numbered = "NA" in found and len(found) > 1 and (~found.str.isdecimal()).sum() == 1
    for blank in found[found.str.fullmatch(f"{_NO_ID}|NA" if is_numbered else _NO_ID)][:1]:
        raise InputError(
            f"{place(name, ids.index, ids == blank)}: the {ids.name} is {shown(blank)}, which "
            "stands for an empty cell. Fill it in or remove the row."
        )
    for damaged in found[found.str.fullmatch(_DAMAGED)][:1]:
        raise InputError(
            f"{place(name, ids.index, ids == damaged)}: the {ids.name} {shown(damaged)} looks like "
            "an id that a spreadsheet has damaged. Restore the ids, and format them as text."
        )


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    at: int
    found: float  # the share of the expected columns

    @property
    def rank(self) -> tuple[float, bool]:
        """A row of several cells beats a title."""
        return self.found, sum(map(bool, self.cells)) > 1


def load_table(
    source: Source | pd.DataFrame, name: str, *layouts: Columns, typed: bool = False
) -> tuple[str, pd.DataFrame]:
    """Its name, which a DataFrame lacks, and its rows by number. Cells are text, unless `typed`."""
    if isinstance(source, pd.DataFrame):
        check_limit(source.shape[1], MAX_COLUMNS, f"{name} has too many columns")
        frame = with_index(source, layouts[0]).set_axis(range(1, len(source) + 1))
    elif (file := open_file(source)).has_records:
        name, frame = file.name, records_table(map(_with_own_fields, file.records()), file.name)
    else:
        first, *others = (each.astype(object) for each in find_tables(file, *layouts))
        frame = pd.concat([first, *(each for each in others if each.columns.equals(first.columns))])
        frame.attrs = first.attrs
        return file.name, frame
    return name, frame if typed else text_cells(frame)


def records_table(records: Iterable[Any], name: str) -> pd.DataFrame:
    rows = list(records)
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"Each entry of {name} must be an object, such as a vote or a task.")
    keys = {key for row in rows for key in row}
    check_limit(len(keys), MAX_COLUMNS, f"{name} has too many different keys")
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), dtype=object)


def _with_own_fields(record: Any) -> Any:
    """Label Studio nests a task's fields under `data`."""
    is_nested = isinstance(record, dict) and isinstance(record.get("data"), dict)
    return {"id": record.get("id")} | record["data"] if is_nested else record


def texts_of(column: pd.Series) -> pd.Series:
    codes, found = pd.factorize(column)
    texts = np.array([*map(as_text, found), ""], object)
    return pd.Series(texts[codes], column.index, name=column.name, dtype=object)


def whole_numbers(labels: pd.Series) -> pd.Series:
    """pandas makes floats of a column of whole numbers that has a gap."""
    if pd.api.types.is_float_dtype(labels) and (labels.dropna() % 1 == 0).all():
        return labels.astype("Int64").astype(object)
    return labels.astype(object)


def text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """As a file would give them."""
    cells = frame.astype(object).where(frame.notna(), "").map(lambda v: clean_cell(as_text(v)))
    return cells.rename(columns=lambda c: str(c).strip())


def find_tables(file: File, *layouts: Columns, headless: bool = False) -> list[pd.DataFrame]:
    """Of each sheet that has the columns of one of the layouts, the rows under the header.

    They are indexed by their number in the file, and an empty cell is "". The columns are
    categorical, so that the cells of a large table are hashed only once. `attrs` has the
    `decimal_mark` that the separator suggests, the `header`'s row, the `sheet`'s name, and the
    names of the `other_sheets`.
    """
    find = partial(_numbered if headless else _find_header, layouts=layouts)
    mark, head = ("", []) if file.is_workbook else _separated(file, find)
    tables, lacking = [], dict[str, _Header]()
    for sheet, rows in [("", head)] if mark else sheets(file):
        if (header := find(rows)).found == 1:
            grid = (
                _parse(file, mark, max(map(len, rows)))
                if mark
                else pd.DataFrame(rows, dtype=object)
            )
            tables.append(_body(grid, header, file.name))
            tables[-1].attrs = {"sheet": sheet, "header": header.at + 1}
        elif header.cells:
            lacking[sheet] = header
    for table in tables:
        table.attrs |= {"decimal_mark": "," if mark == ";" else None, "other_sheets": [*lacking]}
    if tables:
        return tables
    if not (cells := [header.cells for header in lacking.values()]):
        raise InputError(f"{file.name} is empty.")
    closest = max(
        lacking.values(), key=lambda each: (each.found, cells.count(each.cells), each.rank)
    )
    error = missing_columns(file.name, closest.cells, layouts[0])
    error.is_repeated = cells.count(closest.cells) > 1
    raise error


def _separated(file: File, find: Callable[[_Rows], _Header]) -> tuple[str, _Rows]:
    """The delimiter that gives the best header, and the first rows."""
    head = file.text[:_HEAD_CHARACTERS]
    if stated := re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', head, re.IGNORECASE):
        return stated[1], [[], *_head_rows(head, stated[1])[1:]]
    headers = {mark: find(_head_rows(head, mark)) for mark in _DELIMITERS}
    mark = max(headers, key=lambda m: (headers[m].rank, -headers[m].at, len(headers[m].cells)))
    return mark, _head_rows(head, mark)


def _head_rows(head: str, delimiter: str) -> _Rows:
    rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, MAX_ROWS_ABOVE_HEADER + 1))


def _find_header(rows: _Rows, layouts: Sequence[Columns]) -> _Header:
    unnamed = FIRST_COLUMN * any(FIRST_COLUMN in chain(*each.values(), each) for each in layouts)
    head = [
        list(map(clean_cell, row[: MAX_COLUMNS + 1])) for row in rows[: MAX_ROWS_ABOVE_HEADER + 1]
    ]
    widths = [max((n for n, cell in enumerate(cells, 1) if cell), default=0) for cells in head]
    usual = median_high(filter(None, widths)) if any(widths) else 0
    first, best = None, None  # the first row as wide as the table, and the best that has it all
    for at, cells in enumerate(head):
        if not widths[at]:
            continue
        cells = [cells[0] or unnamed, *cells[1:]]
        header = _Header(cells, at, max(len(locate(cells, each)) / len(each) for each in layouts))
        if header.found == 1 and first and _is_data(head[at], head[at:]):
            continue
        if header.rank == (1, True):
            return header
        best = best or (header if header.found == 1 else None)
        first = first or (header if widths[at] >= usual else None)
    return best or first or _Header([], 0, -1)


def _is_data(cells: list[str], rows: _Rows) -> bool:
    """A cell such as `email` can look like a column's name. Those do not recur in their column."""
    others = [row for row in rows if row != cells]
    return any(
        "@" in cell or any(cell in row[at : at + 1] for row in others)
        for at, cell in enumerate(cells)
        if cell
    )


def _numbered(rows: _Rows, layouts: Sequence[Columns]) -> _Header:
    width = max(map(len, islice(rows, MAX_ROWS_ABOVE_HEADER)), default=0)
    cells = [f"#{number}" for number in range(1, min(width, MAX_COLUMNS + 1) + 1)]
    return _Header(cells, -1, len(locate(cells, layouts[0])) / len(layouts[0]))


def _parse(file: File, delimiter: str, width: int) -> pd.DataFrame:
    check_limit(width, MAX_COLUMNS, f"{file.name} has too many columns")
    lines = max(file.text.count("\n"), file.text.count("\r"))
    check_limit(lines * width, MAX_TABLE_CELLS, f"{file.name} has too many cells")
    # A first line of our own fixes the width, with room for a stray delimiter at a row's end.
    ruler = delimiter.join(map(str, range(width + 1)))
    try:
        return pd.read_csv(
            io.BytesIO(f"{ruler}\n{file.text}".encode()),
            sep=delimiter,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise _unreadable(file.name, str(error)) from None


def _unreadable(name: str, error: str) -> InputError:
    if wide := re.search(r"fields in line (\d+)", error):
        return _too_wide(name, int(wide[1]) - 1, "")
    if unclosed := re.search(r"inside string starting at row (\d+)", error):
        return InputError(f"{name}, row {unclosed[1]}: a quotation mark is never closed.")
    return InputError(f"{name} cannot be read as a table: {error.strip()}")


def _too_wide(name: str, row: int, extra: str) -> InputError:
    return InputError(
        f"{name}, row {row}: there are more cells than the header has{extra}. "
        "Put quotation marks around a value that contains the separator, or name the column."
    )


def _body(grid: pd.DataFrame, header: _Header, name: str) -> pd.DataFrame:
    """The named columns, without blank rows and repeats of the header."""
    rows = pd.RangeIndex(header.at + 2, len(grid) + 1)
    columns = [_clean(cells.to_numpy()[header.at + 1 :]) for _, cells in grid.items()]
    for extra in columns[len(header.cells) :]:
        for at in np.flatnonzero(extra != "")[:1]:
            raise _too_wide(name, rows[at], f", such as {shown(extra[at])}")
    named = {at: cell for at, cell in enumerate(header.cells) if cell}
    body = pd.DataFrame({at: columns[at] for at in named}, rows, copy=False)
    skip = _rows_like(columns, dict.fromkeys(named, ""))
    if len(named) > 1:
        skip = np.append(skip, _rows_like(columns, named))
        skip = np.append(skip, np.arange(_survey_rows(body)))
    return (body.drop(rows[skip]) if len(skip) else body).rename(columns=named)


def _survey_rows(body: pd.DataFrame) -> int:
    """Qualtrics writes the questions' texts under the header, and in CSV their ids under those."""
    firsts = body.iloc[:2, 0].tolist()
    if firsts[1:] and firsts[1].startswith('{"ImportId"'):
        return 2
    return int(firsts[:1] == ["Start Date"])


def _rows_like(columns: list[pd.Categorical], cells: dict[int, str]) -> np.ndarray:
    rows = np.arange(len(columns[0]))
    for at, cell in cells.items():
        rows = rows[columns[at][rows] == cell] if len(rows) else rows
    return rows


def _clean(cells: np.ndarray) -> pd.Categorical:
    codes, distinct = pd.factorize(cells)
    if not _PLAIN.fullmatch("".join(distinct)):
        merged, distinct = pd.factorize(np.array([clean_cell(cell) for cell in distinct], object))
        codes = merged[codes]
    texts: pd.Index = pd.Index(distinct, dtype="object")
    return pd.Categorical.from_codes(codes, texts)
