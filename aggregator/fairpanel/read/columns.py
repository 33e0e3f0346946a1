"""Finding columns in a header, by the names that they go by."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence

import pandas as pd

from fairpanel.base import (
    InputError,
    column_key,
    fold,
    listed,
    shown,
)

# Our name for a column -> other names that it goes by, the likeliest first.
Columns = Mapping[str, Sequence[str]]

TASK = ("task_id", "item", "item_id")
ANNOTATOR = (
    *("annotator_id", "worker", "worker_id", "rater", "rater_id", "completed_by"),
    *("annotator_email", "email", "email_address", "user", "user_id"),
)
VOTER = (*ANNOTATOR, "prolific_pid", "participant_id", "judge")
TIME = ("updated_at", "submitted_at", "created_at", "timestamp")
FIRST_COLUMN = "#1"  # for one with no name, as pandas and R write their index
LABEL = ("vote", "answer", "choice", "rating")


class MissingColumnsError(InputError):
    header: Sequence[Hashable] = ()
    absent: Sequence[str] = ()
    is_repeated = False  # several sheets have this header


def locate(cells: Iterable[Hashable], columns: Columns) -> dict[str, int]:
    """The position of each of the columns that a header has."""
    header = list(cells)
    keys = [column_key(cell) for cell in header]
    found = {}
    for column, others in columns.items():
        fitting = (at for name in (column, *others) for at in _fitting(header, keys, name))
        if (at := next(fitting, None)) is not None:
            found[column] = at
    return found


def has_columns(header: Iterable[Hashable], columns: Columns) -> bool:
    return len(locate(header, columns)) == len(columns)


def with_index(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """A caller's DataFrame may hold some of the columns in its index."""
    is_whole = has_columns(frame.columns, columns) or not any(frame.index.names)
    return frame if is_whole else frame.reset_index(allow_duplicates=True)


def positions(
    header: Sequence[Hashable],
    names: Sequence[Hashable],
    name: str,
    *,
    exact: bool = True,
    twins: bool = False,
) -> list[int]:
    """Of columns that a user named. If `exact`, a name's own spelling beats its lookalikes."""
    keys, found = [column_key(cell) for cell in header], []
    for typed in map(str, names):
        same = [at for at, cell in enumerate(header) if exact and str(cell) == typed]
        fitting = same or _fitting(header, keys, typed)
        if not fitting:
            raise missing_columns(name, header, {typed: ()})
        if len(fitting) > 1 and not twins and (same or "*" not in typed):
            raise named_twice(name, typed)
        found += fitting
    return found


def _fitting(header: Sequence[Hashable], keys: list[str], name: str) -> list[int]:
    """A star in the name stands for any text."""
    if "*" in name:
        pattern = re.compile(".*".join(map(re.escape, fold(name).split("*", 2))))
        return [at for at, cell in enumerate(header) if pattern.fullmatch(fold(cell))]
    key = column_key(name)
    return [at for at, each in enumerate(keys) if each == key]


def name_columns(frame: pd.DataFrame, expect: Columns, name: str) -> pd.DataFrame:
    """The frame with our names for the expected columns."""
    header = list(frame.columns)
    found = locate(header, expect)
    if len(found) < len(expect):
        raise missing_columns(name, header, expect)
    for column, at in found.items():
        if sum(column_key(cell) == column_key(header[at]) for cell in header) > 1:
            raise named_twice(name, header[at])
        header[at] = column
    return frame.set_axis(header, axis="columns")


def named_twice(name: str, column: Hashable) -> InputError:
    return InputError(f"{name} has two columns named {shown(column)}. Rename or remove one.")


def missing_columns(name: str, header: Sequence[Hashable], expect: Columns) -> MissingColumnsError:
    found = locate(header, expect)
    absent = [column for column in expect if column not in found]
    error = MissingColumnsError(
        f"{name} has no column {' or '.join(map(shown, absent))}. It needs a header row with "
        f"{listed(expect)}, and has {listed(cell for cell in header if cell != '')}."
    )
    error.header, error.absent = header, absent
    return error
