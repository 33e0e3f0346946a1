"""The cells of an Excel workbook, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from fairpanel.base import (
    MAX_COLUMNS,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    InputError,
    check_limit,
    number_text,
)
from fairpanel.read.files import File

_SAVE_AS_CSV = "Save the sheet as CSV."


def sheets(file: File) -> Iterator[tuple[str, list[list[str]]]]:
    """Each visible sheet's name and rows. A formula gives the value last saved for it."""
    try:
        for sheet in _workbook(file).worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _sheet_rows(sheet, file.name)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{file.name} is damaged, or is not an Excel workbook. Save it as .xlsx or as CSV."
        ) from error


def _workbook(file: File) -> Any:
    from openpyxl import load_workbook  # slow to import, and seldom needed

    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        # zipfile never unpacks more than a member declares.
        size = sum(member.file_size for member in archive.infolist())
    check_limit(size, MAX_WORKBOOK_BYTES, f"{file.name} unpacks to too many bytes", _SAVE_AS_CSV)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
        return load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)


def _sheet_rows(sheet: Any, name: str) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows: list[list[str]] = []
    width = 1
    for at, cells in enumerate(sheet.iter_rows()):
        # Formatting a whole row or column leaves empty cells up to the sheet's edge.
        filled = max((n for n, cell in enumerate(cells, 1) if cell.value is not None), default=0)
        if filled:
            width = max(width, filled)
            check_limit(width, MAX_COLUMNS, f"{name} has too many columns")
            check_limit(at * width, MAX_WORKBOOK_CELLS, f"{name} has too many cells", _SAVE_AS_CSV)
            rows += [[]] * (at - len(rows)) + [[_cell_text(cell) for cell in cells[:filled]]]
    return [row + [""] * (width - len(row)) for row in rows]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # an id shown as 007
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return number_text(value)
    return "" if value is None else str(value)
