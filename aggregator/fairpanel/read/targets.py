"""Reading a target from text, a mapping, a table or a file, and checking its shares."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fairpanel.base import (
    MAX_ATTRIBUTES,
    MAX_GROUPS,
    MAX_SMALL_FILE_BYTES,
    MAX_TARGET_CHARACTERS,
    InputError,
    as_text,
    check_limit,
    column_key,
    fold,
    looks_like_number,
    read_numbers,
    shown,
)
from fairpanel.data import Margin, Target
from fairpanel.read.columns import has_columns, locate, name_columns
from fairpanel.read.files import File, open_file
from fairpanel.read.tables import load_table

_ROUNDING = 0.021  # three thirds typed as 0.33 or 0.34

TargetSpec = str | PathLike[str] | Mapping[Any, Any] | pd.DataFrame | Sequence[str] | Target

_SHARE = {
    "share": (
        *("target", "target_share", "proportion", "percent", "percentage", "share (%)", "%"),
        *("fraction", "weight", "probability", "p", "count", "population"),
    )
}
# Columns that are no attribute: remarks, and a count that stands beside its percentage.
_ASIDE = {
    "note": ("notes", "remark", "remarks", "comment", "comments", "source", "description"),
    **_SHARE,
}
_LONG = {"attribute": ("column", "variable"), "group": ("value", "level", "category")}
_EXAMPLE = "Write it like gender:woman=0.5,man=0.5"

_NAME = r'(?:"[^"]*+"|[^:=;"\n])++'
_ENTRY = re.compile(
    rf"(?:(?P<attributes>{_NAME})[:=]\s*+)??(?P<group>{_NAME})[:=] *+"
    r"(?P<share>[+-]?(?:\d++(?:[.,]\d++)?|\.\d++)(?:[eE][+-]?\d++)?(?: *+%)?)"
    r"[ \t]*+(?:[,;\r\n][,;\s]*+|\Z)"
)
_PART = re.compile(r'(?:"[^"]*+"|[^&"])++')


@dataclass(frozen=True)
class Entry:
    attributes: tuple[str, ...]
    group: tuple[str, ...]
    share: str
    source: str
    row: int | None = None
    decimal_mark: str | None = None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}{f', row {self.row}' if self.row else ''}: {cause}")

    @property
    def name(self) -> str:
        return shown(" & ".join(self.group))


def build_target(entries: list[Entry]) -> Target:
    if not entries:
        raise InputError("The target has no shares. Write it like gender:woman=0.5,man=0.5.")
    margins: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        _check_group(entry)
        margins.setdefault(tuple(map(column_key, entry.attributes)), []).append(entry)
    target = Target(tuple(map(_margin, margins.values())))
    check_limit(len(target.attributes), MAX_ATTRIBUTES, "The target has too many attributes")
    return target


def _check_group(entry: Entry) -> None:
    if not entry.group or not all(entry.group):
        raise entry.error(f"the share {shown(entry.share)} has no group.")
    if len(entry.group) != len(entry.attributes) or not all(entry.attributes):
        raise entry.error(
            f"it is not clear which attribute {entry.name} belongs to. Write it like "
            "gender:woman=0.5,man=0.5, or for joint shares gender&age:woman&young=0.25,..."
        )


def _margin(entries: list[Entry]) -> Margin:
    check_limit(len(entries), MAX_GROUPS, "The target has too many groups")
    seen: set[tuple[str, ...]] = set()
    for entry in entries:
        if (key := tuple(map(fold, entry.group))) in seen:
            raise entry.error(f"{entry.name} is given a share twice.")
        seen.add(key)
    numbers = read_numbers((e.share for e in entries), mark=entries[0].decimal_mark)
    shares = {entry.group: _share(entry, numbers) for entry in entries}
    total = _total(entries, list(shares.values()))
    return Margin(entries[0].attributes, {group: s / total for group, s in shares.items()})


def _share(entry: Entry, numbers: dict[str, float]) -> float:
    share = numbers.get(entry.share, math.nan)
    if math.isnan(share) and looks_like_number(entry.share):
        raise entry.error(f"{shown(entry.share)} can be read in two ways. Leave out the comma.")
    if not share >= 0:
        raise entry.error(
            f"the share of {entry.name} must be a number of zero or more, not {shown(entry.share)}."
        )
    return share


def _total(entries: list[Entry], shares: list[float]) -> float:
    """Fractions and percentages must add up. Whole numbers may be counts or a ratio."""
    total = math.fsum(shares)
    percent = any("%" in entry.share for entry in entries)
    counts = not percent and total > 0 and all(share % 1 == 0 for share in shares)
    wholes = (1,) if percent else (1, 100)
    if not counts and not any(abs(total / whole - 1) <= _ROUNDING for whole in wholes):
        found = f"{100 * total:.4g}%, not 100%" if percent else f"{total:.4g}, not 1 or 100"
        raise InputError(
            f"{entries[0].source}: the shares of {' & '.join(entries[0].attributes)} add up to "
            f"{found}. Give every group its share."
        )
    return 1.0 if math.isclose(total, 1) else total


def read_target(spec: TargetSpec, balance: Sequence[str] = ()) -> Target:
    """Text with no `=` or `:` is a path. Shares that name no attribute belong to `balance`."""
    return spec if isinstance(spec, Target) else build_target(list(_entries(spec, tuple(balance))))


def parse_target(text: str, balance: Sequence[str] = ()) -> Target:
    """Never opens a file."""
    return build_target(list(_from_text(text, tuple(balance), "The target")))


def _entries(spec: object, balance: tuple[str, ...]) -> Iterator[Entry]:
    if isinstance(spec, pd.DataFrame):
        yield from _from_table(spec, balance)
    elif isinstance(spec, Mapping | pd.Series):
        yield from _from_mapping(dict(spec), balance, "The target")
    elif isinstance(spec, str) and not _is_path(spec):
        yield from _from_text(spec, balance, "The target")
    elif isinstance(spec, str | PathLike | bytes):
        file = open_file(spec, limit=MAX_SMALL_FILE_BYTES)
        is_text = not file.is_workbook and (
            file.has_records or _ENTRY.match(file.text[:10_000].strip())
        )
        yield from (
            _from_text(file.text, balance, file.name) if is_text else _from_table(file, balance)
        )
    elif isinstance(spec, Sequence):
        for part in spec:
            yield from _entries(part, balance)
    else:
        raise InputError(f"The target {shown(spec)} names no group. {_EXAMPLE}.")


def _is_path(text: str) -> bool:
    try:
        if Path(text).expanduser().exists():
            return bool(text)
    except (OSError, RuntimeError):  # too long for a name
        return False
    return not re.search("[=:]", text) and bool(re.search(r"/|\.[a-zA-Z]+$", text))


def _from_text(text: str, attributes: tuple[str, ...], name: str) -> Iterator[Entry]:
    check_limit(len(text), MAX_TARGET_CHARACTERS, f"{name} has too many characters")
    text, at = text.strip().replace("\r", "\n"), 0
    if text.startswith(("{", "[")):
        for shares in open_file(text.encode(errors="replace"), name).records():
            yield from _from_mapping(shares, attributes, name)
        return
    while at < len(text):
        entry = _ENTRY.match(text, at)
        if entry is None:
            raise InputError(f"{name} cannot be read from {shown(text[at:])} on. {_EXAMPLE}.")
        attributes = _names(entry["attributes"]) if entry["attributes"] else attributes
        group = _names(entry["group"]) if len(attributes) > 1 else (_unquoted(entry["group"]),)
        yield Entry(attributes, group, entry["share"].replace(",", "."), name)
        at = entry.end()


def _names(text: str) -> tuple[str, ...]:
    return tuple(map(_unquoted, _PART.findall(text)))


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1].replace('""', '"') if name.startswith('"') and name.endswith('"') else name


def _from_mapping(spec: object, attributes: tuple[str, ...], name: str) -> Iterator[Entry]:
    if not isinstance(spec, Mapping):
        raise InputError(f'{name} must look like {{"gender": {{"woman": 0.5, "man": 0.5}}}}.')
    for key, value in spec.items():
        nested = isinstance(value, Mapping | pd.Series)
        names = tuple(map(as_text, key)) if isinstance(key, tuple) else (as_text(key),)
        if len(names) == 1 and (nested or len(attributes) > 1):
            names = _names(names[0])
        if nested:
            for group, share in dict(value).items():
                yield from _from_mapping({group: as_text(share)}, names, name)
        else:
            yield Entry(attributes, names, as_text(value), name)


def _from_table(source: File | pd.DataFrame, balance: tuple[str, ...]) -> Iterator[Entry]:
    """Rows of attribute, group and share; or a column for each attribute, and the share."""
    name, table = load_table(source, "The target", _SHARE)
    if (table := name_columns(table, _SHARE, name)).empty:
        raise InputError(f"{name} has no shares under its header.")
    aside = [c for c in table.columns if c != "share" and locate([c], _ASIDE)]
    table = table.drop(columns=aside)
    if len(balance) == 1 and set(map(fold, table.columns)) == {"group", "share"}:
        table = table.assign(attribute=balance[0])
    is_long = has_columns(table.columns, _LONG)
    table = name_columns(table, _LONG, name) if is_long else table
    mark, attribute = table.attrs.get("decimal_mark"), ""
    for row, values in zip(table.index, table.to_numpy().tolist(), strict=True):
        cells = dict(zip(table.columns, values, strict=True))
        share = cells.pop("share")
        if is_long:
            attribute = cells["attribute"] or attribute  # often typed once, above its groups
            cells = {attribute: cells["group"]}
        named = {column: cell for column, cell in cells.items() if cell}
        if {"total", "sum"}.isdisjoint(map(fold, [*cells.values(), attribute])):
            yield Entry(tuple(named), tuple(named.values()), share, name, row, mark)
