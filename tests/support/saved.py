"""The ways in which people and spreadsheets save one table."""

import csv
import io
import re
import unicodedata

from openpyxl import Workbook


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return stream.getvalue()


def as_workbook(*sheets):
    book, stream = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def _cells(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def _with_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"\d+\.\d+", cell) else cell


def _as_number(cell):
    return float(cell) if re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", cell) else cell or None


_TEXTS = {
    "plain": as_csv,
    "CRLF": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "CR": lambda rows: as_csv(rows, lineterminator="\r"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "semicolons and decimal commas": lambda rows: as_csv(_cells(rows, _with_comma), delimiter=";"),
    "sep line": lambda rows: "sep=|\n" + as_csv(rows, delimiter="|"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "header in capitals": lambda rows: as_csv([[f" {c.upper()} " for c in rows[0]], *rows[1:]]),
    "title rows": lambda rows: as_csv([["Export, March"], ["Owner:", "QA"], [], *rows]),
    "blank rows": lambda rows: as_csv([*rows[:2], [], [""] * len(rows[0]), *rows[2:], [], []]),
    "header repeated": lambda rows: as_csv([*rows[:2], rows[0], *rows[2:]]),
    "trailing separator": lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]),
    "index column": lambda rows: as_csv([[n or "", *row] for n, row in enumerate(rows)]),
    "columns reversed": lambda rows: as_csv([row[::-1] for row in rows]),
    "padded cells": lambda rows: as_csv(_cells(rows, lambda cell: f" {cell}\u00a0\0")),
    "no-break spaces": lambda rows: as_csv(rows).replace(" ", "\u00a0"),
    "decomposed accents": lambda rows: unicodedata.normalize("NFD", as_csv(rows)),
}

# Name -> a function from rows of text to the file's bytes.
FORMS = {
    **{name: lambda rows, write=write: write(rows).encode() for name, write in _TEXTS.items()},
    **{
        encoding: lambda rows, encoding=encoding: as_csv(rows).encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")
    },
    "xlsx": lambda rows: as_workbook(_cells(rows, _as_number)),
    "xlsx with a cover sheet and a title": lambda rows: as_workbook(
        [["Read me"]], [["Title"], [], *([None, *row] for row in rows)]
    ),
}
