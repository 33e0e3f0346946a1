"""An MTurk batch or Toloka's results: one row for each assignment, with its inputs and answers."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairpanel.base import InputError, as_text, clean_cell, counted, fold, from_cell, listed, shown
from fairpanel.data import natural_order
from fairpanel.kinds import NO, YES
from fairpanel.read.columns import Columns, has_columns, locate, positions
from fairpanel.read.layout import (
    VOTES,
    LabelColumn,
    Layout,
    Rows,
    joined,
    melted,
    task_data,
)
from fairpanel.read.tables import texts_of
from fairpanel.studio_formats import is_free_text

_ZONES = {" PST ": " -0800 ", " PDT ": " -0700 "}  # MTurk's times are Seattle's

_GOLDEN = "GOLDEN:"  # the known answer to one of Toloka's control tasks
_AS_JSON = "taskAnswers"
_UNTYPED = "{}"  # a text box that was left empty
_TICKS = {"true", "false", ""}
_FEW_CLASSES = 12
_CHANCE_AGREEMENT = 0.1


@dataclass(frozen=True)
class Platform:
    required: Columns
    inputs: str  # the prefix of such columns, like the next
    answers: str
    optional: Columns
    has_forms: bool  # an answer is a field of an HTML form


PLATFORMS = (
    Platform(
        {"annotator": ("WorkerId",), "task": ("HITId",), "Answer.*": ()},
        "Input.",
        "Answer.",
        {"status": ("AssignmentStatus",), "verdict": ("Reject",), "time": ("SubmitTime",)},
        has_forms=True,
    ),
    Platform(
        {"annotator": ("ASSIGNMENT:worker_id", "ASSIGNMENT:assignment_id"), "OUTPUT:*": ()},
        "INPUT:",
        "OUTPUT:",
        {
            "task": ("ASSIGNMENT:task_id",),
            "status": ("ASSIGNMENT:status",),
            "verdict": ("ACCEPT:verdict",),
            "time": ("ASSIGNMENT:submitted", "ASSIGNMENT:started"),
        },
        has_forms=False,
    ),
)


@dataclass(frozen=True)
class _Asked:
    field: str  # of the form
    name: str
    labels: pd.Series
    columns: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [self.field, self.name, *self.columns]


def platform_of(header: pd.Index) -> Platform | None:
    fitting = (each for each in PLATFORMS if has_columns(header, each.required))
    return None if has_columns(header, VOTES) else next(fitting, None)


def batch_rows(frame: pd.DataFrame, name: str, platform: Platform, layout: Layout) -> Rows:
    header = list(frame.columns)
    frame = pd.concat([texts_of(column) for _, column in frame.items()], axis="columns")
    found = locate(header, {**platform.required, **platform.optional})
    own = {role: frame.iloc[:, at] for role, at in found.items()}
    inputs = _prefixed(frame, platform.inputs)
    for role, names in layout.named.items():
        if role != "label" and names:
            own[role] = joined([c for each in names for c in _named(frame, inputs, each, name)])
    task, warnings = own["task"] if "task" in own else _by_inputs(inputs, name), []
    # An input that never changes, such as a survey's link, does not say what was asked.
    if "task" not in layout.named and (inputs.nunique() > 1).any():
        ids, task = task, _first_posting(task, inputs)
        if again := ids.nunique() - task.nunique():
            warnings.append(
                f"Joined {counted(again, 'task')} to another with the same input. To keep them "
                f"apart, give --columns task={header[found['task']]}."
            )
    rejected = _rejected(own, platform)
    asked = _questions(_prefixed(frame, platform.answers), platform.has_forms)
    chosen, remarks = _chosen(asked, task, layout.columns.get("label"), platform, name)
    answers = [
        LabelColumn(each.labels.mask(rejected, ""), own["annotator"], _question(each, chosen, own))
        for each in chosen
    ]
    shared = {"task": task} | (
        {"time": own["time"].replace(_ZONES, regex=True)} if "time" in own else {}
    )
    count = int(rejected.sum())
    warnings += [f"Left out {counted(count, 'rejected assignment')}."] if count else []
    if remarks:
        warnings.append(
            f"Left out answers that look like free text or measurements: {listed(remarks)}. To "
            "choose the answers that count, give --columns label=NAME."
        )
    golden = _prefixed(frame, _GOLDEN)
    known = [
        answer._replace(label=golden[each.name])
        for each, answer in zip(chosen, answers, strict=True)
        if each.name in golden
    ]
    gold = melted({"task": task}, known).drop(columns="annotator") if known else None
    data = partial(task_data, task, inputs)
    return Rows(name, melted(shared, answers), data, tuple(warnings), gold=gold)


def _first_posting(ids: pd.Series, inputs: pd.DataFrame) -> pd.Series:
    """An input that is posted again gets a new id. The first in order names them all."""
    postings = list(zip(ids, map(tuple, inputs.to_numpy().tolist()), strict=True))
    first: dict[tuple[str, ...], str] = {}
    for id, given in sorted(set(postings), key=lambda each: natural_order(each[0])):
        if id and any(given):
            first.setdefault(given, id)
    return pd.Series([first.get(given, id) for id, given in postings], ids.index, dtype=object)


def _prefixed(frame: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Those columns, without the prefix."""
    kept = frame.loc[:, [fold(column).startswith(fold(prefix)) for column in frame]]
    return kept.rename(columns=lambda column: column[len(prefix) :].strip())


def _named(frame: pd.DataFrame, inputs: pd.DataFrame, column: str, name: str) -> list[pd.Series]:
    """An input goes by its name with or without the prefix."""
    table = inputs if locate(inputs.columns, {column: ()}) else frame
    return [table.iloc[:, at] for at in positions(list(table.columns), [column], name)]


def _by_inputs(inputs: pd.DataFrame, name: str) -> pd.Series:
    """The shortest input that tells the tasks apart, or else all of them."""
    if inputs.shape[1] == 0:
        raise InputError(f"{name} has no task id and no input. Give --columns task=NAME.")
    columns = [column for _, column in inputs.items()]
    together = joined(columns)
    telling = [c for c in columns if c.nunique() == together.nunique() and (c != "").all()]
    return min(telling, key=lambda column: column.map(len).sum(), default=together)


def _rejected(own: dict[str, pd.Series], platform: Platform) -> pd.Series:
    """By its status, or by the mark that the requester has typed in order to upload it."""
    nothing = pd.Series("", own["annotator"].index, dtype=object)
    verdict = own.get("verdict", nothing)
    marked = ~verdict.map(fold).isin(["", "na", "nan"]) if platform.has_forms else verdict == "-"
    return (own.get("status", nothing).map(fold) == "rejected") | marked


def _chosen(
    asked: list[_Asked],
    task: pd.Series,
    names: Sequence[str] | None,
    platform: Platform,
    name: str,
) -> tuple[list[_Asked], list[str]]:
    """The questions that count, and the fields of those that were taken for remarks."""
    fields = list(dict.fromkeys(each.field for each in asked))
    if names:
        wanted = set()
        for typed in names:
            bare = re.sub(f"(?i)^{re.escape(platform.answers)}", "", typed)
            fitting = {at for at, each in enumerate(asked) if locate(each.names, {bare: ()})}
            if not fitting:
                raise InputError(f"{name} has no answer {shown(typed)}. It has {listed(fields)}.")
            wanted |= fitting
        return [asked[at] for at in sorted(wanted)], []
    if not asked:
        raise InputError(f"There are no answers in {name}.")
    remarks = list(dict.fromkeys(each.field for each in asked if _is_remark(each.labels, task)))
    if remarks == fields:
        raise InputError(
            f"No answer in {name} looks like a choice. It has {listed(fields)}. To aggregate one "
            "all the same, give --columns label=NAME."
        )
    return [each for each in asked if each.field not in remarks], remarks


def _question(
    question: _Asked, chosen: list[_Asked], own: dict[str, pd.Series]
) -> pd.Series | str | None:
    name = question.name if len(chosen) > 1 else None
    if "question" not in own:
        return name
    return own["question"] + f": {name}" if name else own["question"]


def _questions(answers: pd.DataFrame, is_form: bool) -> list[_Asked]:
    """Those that anyone answered. The cells are text."""
    columns = {str(name): cells for name, cells in answers.items()}
    if not is_form:
        return [_Asked(n, n, cells, (n,)) for n, cells in columns.items() if (cells != "").any()]
    if _AS_JSON in columns:
        columns = _unpacked(columns.pop(_AS_JSON)) | columns
    columns = {name: cells.mask(cells == _UNTYPED, "") for name, cells in columns.items()}
    columns = {name: cells for name, cells in columns.items() if (cells != "").any()}
    ticks = {
        name: cells.map(str.lower)
        for name, cells in columns.items()
        if "." in name and {cell.lower() for cell in cells.unique()} <= _TICKS
    }
    plain = (each for n, cells in columns.items() if n not in ticks for each in _plain(n, cells))
    return [*plain, *_buttons(ticks)]


def _is_remark(labels: pd.Series, task: pd.Series) -> bool:
    """Whether a field holds free text or a measurement, such as a comment or a timer."""
    filled = (labels != "").to_numpy()
    given = pd.DataFrame({"task": task.to_numpy()[filled], "label": labels.to_numpy()[filled]})
    distinct, longest = given["label"].nunique(), max(map(len, given["label"].unique()), default=0)
    if is_free_text(distinct=distinct, filled=len(given), rows=len(labels), longest=longest):
        return True
    is_optional = 2 * len(given) < len(labels)
    pairs, alike = (_pairs(given.groupby(keys).size()) for keys in (["task"], ["task", "label"]))
    is_scattered = distinct > _FEW_CLASSES and alike < _CHANCE_AGREEMENT * pairs
    return bool(is_scattered or (is_optional and 2 * distinct > len(given)))


def _pairs(sizes: pd.Series) -> int:
    return int((sizes * (sizes - 1)).sum())


def _unpacked(cells: pd.Series) -> dict[str, pd.Series]:
    """All the answers in one JSON cell, as the columns that MTurk would otherwise write."""
    given = [from_cell(cell or "{}") for cell in cells]
    if any(isinstance(each, str) for each in given):
        return {_AS_JSON: cells}
    table = pd.DataFrame([dict(_flat(each, "")) for each in given], cells.index, dtype=object)
    return {name: table[name].fillna("") for name in sorted(table.columns)}


def _flat(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and not name:
        for inner in value:
            yield from _flat(inner, name)
    elif value is not None:
        yield name, json.dumps(value) if isinstance(value, list) else clean_cell(as_text(value))


def _plain(column: str, cells: pd.Series) -> Iterator[_Asked]:
    """Ticked boxes of one name come as `a|b`, and a multiple classifier's as a JSON list."""
    field = re.sub(r"\.labels?$", "", column)
    ticked = {cell: _choices(cell) for cell in cells.unique()}
    choices = sorted(set().union(*ticked.values()))
    is_multiple = any(found != {cell} for cell, found in ticked.items() if cell)
    sizes = {"filled": sum(len(ticked[cell]) for cell in cells), "rows": len(cells)}
    if not is_multiple or is_free_text(
        distinct=len(choices), longest=max(map(len, choices), default=0), **sizes
    ):
        yield _Asked(field, field, cells, (column,))
        return
    for choice in choices:
        labels = cells.map({cell: YES if choice in found else NO for cell, found in ticked.items()})
        yield _Asked(field, f"{field}: {choice}", labels.astype(object), (column,))


def _choices(cell: str) -> set[str]:
    found = from_cell(cell, ('["', "[]"))
    return set(map(str, found)) if isinstance(found, list) else set(filter(None, cell.split("|")))


def _buttons(ticks: dict[str, pd.Series]) -> Iterator[_Asked]:
    """Each column is `name.value`. One name's are a choice, or boxes if several are ticked."""
    by_name: dict[str, dict[str, str]] = {}
    for column in ticks:
        name, _, value = column.partition(".")
        by_name.setdefault(name, {})[value] = column
    lone = {name: next(iter(of.values())) for name, of in by_name.items() if len(of) == 1}
    for name, group in by_name.items():
        if name in lone:
            continue
        if _ticked(group, ticks).sum(axis=1).max() <= 1:
            yield _choice(name, group, ticks)
        else:
            yield from (_box(name, f"{name}: {v}", column, ticks) for v, column in group.items())
    yield from _lone_buttons(lone, ticks)


def _lone_buttons(lone: dict[str, str], ticks: dict[str, pd.Series]) -> Iterator[_Asked]:
    """A crowd-radio-group's buttons each have a name of their own, and exactly one is ticked."""
    stems: dict[str, dict[str, str]] = {}
    for name, column in lone.items():
        found = re.fullmatch(r"(.+?)[_ -](.+)", name)
        stem, value = found.groups() if found else ("", name)
        stems.setdefault(stem, {})[value] = column
    if _is_one_choice(lone, ticks) and len(stems) > 1:
        stems = {"": lone}
    for stem, group in stems.items():
        if _is_one_choice(group, ticks):
            yield _choice(stem or "choice", group, ticks)
        else:
            names = (column.partition(".")[0] for column in group.values())
            yield from (_box(name, name, lone[name], ticks) for name in names)


def _is_one_choice(group: dict[str, str], ticks: dict[str, pd.Series]) -> bool:
    """A few workers leave a required question out."""
    if len(group) < 2:
        return False
    counts = _ticked(group, ticks).sum(axis=1)
    return bool(counts.max() == 1 and counts.mean() >= 0.9)


def _ticked(group: dict[str, str], ticks: dict[str, pd.Series]) -> np.ndarray:
    return np.column_stack([ticks[column] == "true" for column in group.values()])


def _choice(name: str, group: dict[str, str], ticks: dict[str, pd.Series]) -> _Asked:
    ticked, columns = _ticked(group, ticks), tuple(group.values())
    labels = np.where(ticked.any(axis=1), np.array(list(group), object)[ticked.argmax(axis=1)], "")
    return _Asked(name, name, pd.Series(labels, ticks[columns[0]].index, dtype=object), columns)


def _box(field: str, name: str, column: str, ticks: dict[str, pd.Series]) -> _Asked:
    labels = ticks[column].map({"true": YES, "false": NO, "": ""}).astype(object)
    return _Asked(field, name, labels, (column,))
