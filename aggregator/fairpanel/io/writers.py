"""Writing tables as CSV and tasks as JSON, into files that appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any, TextIO

import pandas as pd

from fairpanel.base import InputError, safe_cell

# JSON input can hold half a surrogate pair, which UTF-8 cannot.
TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


def write_tasks(tasks: list[dict[str, Any]], stream: TextIO) -> None:
    """A JSON list, a task to a line."""
    dumps = json.JSONEncoder(ensure_ascii=False, default=str).encode
    stream.write("[")
    for at, task in enumerate(tasks):
        stream.write((",\n" if at else "\n") + dumps(task))
    stream.write("\n]\n")


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    """Write the columns, without the index."""
    safe = frame.apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(safe_cell)
    )
    header = [str(safe_cell(column)) for column in frame.columns]
    safe.to_csv(stream, index=False, header=header, lineterminator="\n")


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """A stream that takes the file's place only once all of it is written."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("w", **TEXT) as stream:
                yield stream
        else:
            with _draft_of(path.resolve()) as stream:
                yield stream
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _draft_of(path: Path) -> Iterator[TextIO]:
    draft = path.with_name(f".fairpanel-{token_hex(8)}.tmp")
    try:
        with draft.open("x", **TEXT) as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
