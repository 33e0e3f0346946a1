"""Reading a roster, which may be Prolific's demographic export, and the bins of its numbers."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairpanel.base import (
    ERROR_VALUES,
    MAX_SMALL_FILE_BYTES,
    InputError,
    column_key,
    decimal_mark,
    fold,
    number_text,
    plain_number,
    read_numbers,
    shown,
)
from fairpanel.data import Roster
from fairpanel.read.columns import (
    ANNOTATOR,
    Columns,
    has_columns,
    locate,
    name_columns,
    named_twice,
)
from fairpanel.read.files import Source, open_file
from fairpanel.read.layout import REJECTED
from fairpanel.read.tables import check_ids, load_table

_COLUMNS = {"annotator": (*ANNOTATOR, "id", "participant_id", "prolific_pid")}
_NO_VALUE = {"", "n/a", "<na>", "nan", "null", "\\n", "-", "--", "?", *map(fold, ERROR_VALUES)}
_NO_VALUE |= {"consent_revoked", "consent revoked", "data_expired", "data expired"}  # Prolific's
# As mail programs copy it: `Name <address>`, or `mailto:address`.
_ADDRESS = re.compile(r"(?:[^<>]*<|mailto:)([^<>\s@]+@[^<>\s]+)>?", re.IGNORECASE)
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}

_PROLIFIC: Columns = {"Submission id": ("session_id",), "Status": ()}
_PARTICIPANT: Columns = {"annotator": ("Participant id", "prolific_pid", *ANNOTATOR, "id")}

# About the submission and not the person, under today's names and those used until 2022.
_BOOKKEEPING = (
    *("Submission id", "Status", "Custom study tncs accepted at", "Started at", "Completed at"),
    *("Reviewed at", "Archived at", "Time taken", "Completion code", "URL", "session_id"),
    *("started_datetime", "completed_date_time", "reviewed_at_datetime", "entered_code"),
)
_BOOKKEEPING_KEYS = tuple(map(column_key, _BOOKKEEPING))
_REVOKED, _EXPIRED = "consentrevoked", "dataexpired"

BinsSpec = str | Sequence[str] | Mapping[str, Sequence[float]]


def read_roster(source: Source | pd.DataFrame | Roster, *, name: str | None = None) -> Roster:
    if isinstance(source, Roster):
        return source
    if not isinstance(source, pd.DataFrame):
        source = open_file(source, name, MAX_SMALL_FILE_BYTES)
    name, table = load_table(source, name or "the roster", _COLUMNS, _PROLIFIC)
    mark = table.attrs.get("decimal_mark")
    rejected: tuple[str, ...] = ()
    if _is_prolifics(table):
        table, rejected = _participants(table, name)
    table = _people(table, name)
    ids = [found[1] if (found := _ADDRESS.fullmatch(who)) else who for who in table["annotator"]]
    attributes = table.columns.drop("annotator")
    cells = table[attributes].to_numpy(object, copy=True)
    mark = decimal_mark(cells.ravel()) or mark
    for column in cells.T:
        column[:] = list(map(_spellings(column.tolist(), mark).get, column))
    frame = pd.DataFrame(cells, pd.Index(ids, name="annotator"), attributes, dtype=object)
    return Roster(frame, tuple(table.index.tolist()), name, rejected=rejected).merge_repeats()


def _people(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows that are somebody's. One of totals at the foot would upset bins and ranks."""
    table = name_columns(table, _COLUMNS, name)
    table = table.iloc[np.flatnonzero((table.to_numpy() != "").any(axis=1))]
    while len(table) and fold(table["annotator"].iloc[-1]).rstrip(":") in _SUMMARIES:
        table = table.iloc[:-1]
    if table.empty:
        raise InputError(f"{name} lists no annotators.")
    for column in table.columns[table.columns.map(column_key).duplicated()][:1]:
        raise named_twice(name, column)
    check_ids(table["annotator"], name)
    return table


def _spellings(texts: list[str], mark: str | None) -> dict[str, str]:
    """One spelling for each group, the commonest, and for each number."""
    counts = Counter(texts)
    numbers = _numbers(list(counts), mark)
    chosen = dict.fromkeys(_NO_VALUE if _has_codes(counts) else _NO_VALUE | {"na"}, "")
    for text in sorted(counts, key=lambda text: (-counts[text], text.isupper(), text)):
        chosen.setdefault(fold(text), " ".join(text.split()))
    return {text: numbers.get(text, chosen[fold(text)]) for text in counts}


def _has_codes(counts: Counter[str]) -> bool:
    """Beside EU and APAC, NA is a place. Anywhere else it is how R writes an empty cell."""
    others = [text for text in counts if text not in ("", "NA")]
    return bool(others) and all(t.isalpha() and t.isupper() and 2 <= len(t) <= 5 for t in others)


def _numbers(texts: list[str], mark: str | None) -> dict[str, str]:
    numbers = read_numbers(texts, mark=mark)
    if any(value > 1 for text, value in numbers.items() if "%" not in text):
        # Beside a bare 80, 90% is 90 and not 0.9.
        numbers = {text: value * (100 if "%" in text else 1) for text, value in numbers.items()}
    codes = {text for text in numbers if text.isdecimal() and not math.isnan(plain_number(text))}
    return {text: text if text in codes else number_text(value) for text, value in numbers.items()}


def _is_prolifics(table: pd.DataFrame) -> bool:
    keys = set(map(column_key, table.columns))
    is_known = "status" in keys and len(keys.intersection(_BOOKKEEPING_KEYS)) > 2
    return (
        is_known
        or has_columns(keys, _PROLIFIC)
        or bool((table == "CONSENT_REVOKED").any(axis=None))
    )


def _participants(table: pd.DataFrame, name: str) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """One row each, and those with no accepted submission.

    Of several submissions the last value in each column counts, unless consent was revoked since.
    """
    found = locate(table.columns, {**_PROLIFIC, "Started at": ("started_datetime",)})
    if "Started at" in found:
        times = pd.to_datetime(
            table.iloc[:, found["Started at"]], format="ISO8601", errors="coerce", utc=True
        )
        table = table.iloc[times.array.argsort(kind="stable")] if times.notna().all() else table
    keys = map(column_key, table.columns)
    kept = [not (key in _BOOKKEEPING_KEYS or key.startswith("authenticitycheck")) for key in keys]
    cells = table.loc[:, kept]
    # Under any other name, the participant's id is still the first column that is left.
    ids = (
        _PARTICIPANT
        if has_columns(cells.columns, _PARTICIPANT) or "Status" not in found
        else {"annotator": list(cells.columns[:1])}
    )
    cells = name_columns(cells, ids, name)
    people, marks = cells["annotator"].to_numpy(), cells.map(column_key)
    revoked = (marks == _REVOKED).any(axis="columns").groupby(people).cumsum().to_numpy()
    given = cells.mask(marks.isin([_REVOKED, _EXPIRED]) | (cells == ""))
    filled = given.groupby([people, revoked]).ffill().fillna("").astype(object)
    status = table.iloc[:, found["Status"]] if "Status" in found else [""] * len(people)
    accepted = {who for who, s in zip(people, status, strict=True) if column_key(s) not in REJECTED}
    rejected = tuple(sorted({*people} - accepted))
    return filled[~filled["annotator"].duplicated(keep="last")].sort_index(kind="stable"), rejected


def parse_bins(spec: BinsSpec | None) -> dict[str, tuple[float, ...]]:
    """Edges by attribute, from text such as `age=30,50; income=none`."""
    if not isinstance(spec, Mapping):
        text = spec if isinstance(spec, str) else ";".join(spec or ())
        return dict(_bins(part.strip()) for part in re.split(r"[;\n]", text) if part.strip())
    try:
        return {name: tuple(map(float, edges)) for name, edges in spec.items()}
    except (TypeError, ValueError):
        raise InputError("The bins must be lists of edges, like {'age': [30, 50]}.") from None


def _bins(text: str) -> tuple[str, tuple[float, ...]]:
    found = re.fullmatch(r"([^=:]+)[=:](.+)", text)
    try:
        if found and fold(found[2]) == "none":
            return found[1].strip(), ()
        if found and (edges := found[2].replace(",", " ").split()):
            return found[1].strip(), tuple(map(float, edges))
    except ValueError:
        pass
    raise InputError(f"Cannot read the bins {shown(text)}. Write them like age=30,50.")
