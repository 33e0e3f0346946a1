"""How a table's votes are laid out, and from any layout to one row for each vote."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairpanel.base import (
    WRITTEN_BLANKS,
    InputError,
    as_text,
    column_key,
    counted,
    fold,
    id_key,
    listed,
    looks_like_number,
    plain_number,
    shown,
    split_names,
)
from fairpanel.read.columns import (
    FIRST_COLUMN,
    LABEL,
    TASK,
    TIME,
    VOTER,
    Columns,
    has_columns,
    locate,
    missing_columns,
    positions,
    with_index,
)
from fairpanel.read.surveys import by_respondent, respondents
from fairpanel.read.tables import STACKED, texts_of, whole_numbers
from fairpanel.studio_formats import BETWEEN_FIELDS, name_of_all

ColumnsSpec = str | Sequence[str] | None | Mapping[str, str | Sequence[str]]
RenameSpec = str | Sequence[str] | Mapping[Any, Any]

VOTES: Columns = {
    "task": TASK,
    "annotator": VOTER,
    "label": (*LABEL, "winner"),
}
ROLES: Columns = {
    **VOTES,
    "question": (),
    "time": TIME,
}
_UNNAMED_TASK: Columns = {"task": ("id", FIRST_COLUMN)}
_COMPARED_TASK: Columns = {"task": ("id", "question_id", FIRST_COLUMN)}
FILE, SHEET = "file", "sheet"  # in place of the annotator's column: each is one person's
HEADER = "header"  # in place of the task's: a row is one person's, and each label column a task

REJECTED = {"rejected", "returned", "timedout"}  # Prolific's statuses, as `column_key`s
_TURN: Columns = {"turn": ()}  # of a conversation, each of which is compared


@dataclass(frozen=True)
class Layout:
    match: tuple[str, ...] = ()
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by role
    wide: tuple[str, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    sides: tuple[str, ...] = ()  # the columns that name what a vote compared

    def __post_init__(self) -> None:
        if self.wide and (taken := self.columns.keys() & {"annotator", "label"}):
            raise InputError(
                "With --wide, a column's name is its annotator and its cells are the labels. "
                f"Leave {min(taken)} out of --columns."
            )
        if self.match and "task" in self.columns:
            raise InputError("--match names the task. Leave task out of --columns.")

    @property
    def owner(self) -> str | None:
        """`FILE` or `SHEET`, if that names the annotator."""
        given = [fold(name) for name in self.columns.get("annotator", ())]
        return given[0] if given in ([FILE], [SHEET]) else None

    @property
    def is_survey(self) -> bool:
        return [fold(name) for name in self.columns.get("task", ())] == [HEADER]

    @property
    def is_for_tables(self) -> bool:
        """Whether it says more than an export can use."""
        return bool(self.wide) or len(self.columns) > bool(self.owner)

    @property
    def is_headless(self) -> bool:
        """Columns that are all named by their number belong to a table with no header row."""
        return all(re.fullmatch(r"#\d+", name) for name in self.expected)

    @property
    def named(self) -> dict[str, tuple[str, ...]]:
        return {**self.columns, **({"task": self.match} if self.match else {})}

    @property
    def expected(self) -> Columns:
        """What a table's header must have."""
        absent = {"annotator": self.owner, "task": self.is_survey}
        named = {role: names for role, names in self.named.items() if not absent.get(role)}
        given = [*self.wide, *(name for names in named.values() for name in names)]
        usual = {role: others for role, others in VOTES.items() if role not in self.named}
        if self.is_survey:
            return dict.fromkeys(given or ["*"], ())
        return dict.fromkeys(given, ()) | ({} if self.wide else usual)


def read_rename(spec: RenameSpec | None) -> dict[str, str]:
    """New names by old, from text such as `rude=impolite,flags:ad=spam,other=`."""
    if isinstance(spec, Mapping):
        return {as_text(old): "" if new is None else as_text(new) for old, new in spec.items()}
    renames = {}
    for part in split_names(spec if isinstance(spec, str) else "\n".join(spec or ())):
        old, _, new = map(str.strip, part.rpartition("="))
        if not old:
            raise InputError(f"Cannot read the renaming {shown(part)}. Write it like OLD=NEW.")
        renames[old] = new
    return renames


def read_roles(spec: ColumnsSpec) -> dict[str, tuple[str, ...]]:
    """A role may have several names, as in `label=tone,topic`, or none, as in `question=`."""
    if isinstance(spec, Mapping):
        given = {r: n if isinstance(n, list | tuple | None) else [n] for r, n in spec.items()}
        return {_role(role): split_names(map(str, names or ())) for role, names in given.items()}
    roles: dict[str, tuple[str, ...]] = {}
    role = None
    for part in split_names(spec):
        if "=" in part or role is None:
            typed, _, part = part.partition("=")
            role = _role(typed)
        roles[role] = (*roles.get(role, ()), *filter(None, [part.strip()]))
    return roles


def _role(typed: str) -> str:
    if role := next(iter(locate([typed], ROLES)), None):
        return role
    raise InputError(
        f"{shown(typed)} is no role. Write --columns like task=item,label=verdict, with the roles "
        f"{listed(ROLES)}."
    )


@dataclass(frozen=True)
class Rows:
    name: str
    votes: pd.DataFrame  # task, annotator, label and perhaps question and time, by row number
    data: Callable[[], Mapping[Any, dict[str, Any]]] = dict  # by task; seldom needed
    warnings: tuple[str, ...] = ()
    are_ratings: bool = False  # numbers in a column that is called so
    is_numbered: bool = False  # the tasks have no names
    gold: pd.DataFrame | None = None  # task, label and perhaps question


class LabelColumn(NamedTuple):
    """A column of labels, and whose answers to which question they are."""

    label: pd.Series
    annotator: pd.Series | str
    question: pd.Series | str | None = None


def rows_of(frame: pd.DataFrame, name: str, layout: Layout) -> Rows:
    frame, warnings = _without_unaccepted(with_index(frame, layout.expected), name)
    if layout.sides and not layout.wide:
        frame = _as_battles(frame, name, layout, warnings)
    header = list(frame.columns)
    if layout.is_survey:
        votes = by_respondent(frame, name, layout.columns, warnings)
        return Rows(name, votes, warnings=tuple(warnings))
    wide = positions(header, layout.wide, name, twins=True)
    at = _role_positions(header, layout, name, wide)
    columns = {role: [frame.iloc[:, n] for n in found] for role, found in at.items()}
    if frame.attrs.get("header") == 0 and _has_header(frame, [*wide, *at.get("label", ())], at):
        frame, columns = frame.iloc[1:], {r: [c.iloc[1:] for c in of] for r, of in columns.items()}
        warnings.append(f"Took the first row of {name} for a header, since its labels never recur.")
    used = {*wide, *(n for role in at for n in at[role] if not (wide and role == "time"))}
    used -= set(at["task"]) if len(at.get("task", ())) > 1 and not wide else set()
    rest = frame.iloc[:, [n for n in range(len(header)) if n not in used]]
    compared: Columns = dict.fromkeys(layout.sides, ())
    is_arena = compared and has_columns(rest.columns, compared)
    if "task" not in columns and (wide or layout.sides):
        found = locate(rest.columns, _COMPARED_TASK if is_arena else _UNNAMED_TASK)
        if found or (wide and rest.shape[1] == 1):
            columns["task"] = [rest.iloc[:, own := found.get("task", 0)]]
            rest = rest.iloc[:, np.arange(rest.shape[1]) != own]
    if is_numbered := "task" not in columns:
        if not (wide or layout.sides or (layout.owner and rest.shape[1] == 0)):
            raise missing_columns(name, header, {"task": ()})
        # Where each person has a table, one who left a row empty must stay in line.
        is_lined = layout.owner and "header" in frame.attrs
        numbers = frame.index - frame.attrs["header"] if is_lined else range(1, len(frame) + 1)
        columns["task"] = [pd.Series(numbers, frame.index)]
        warnings.append("The tasks are numbered in order. Name them with --columns task=NAME.")
    task = joined(columns["task"])
    compared = {**compared, **_TURN} if is_arena else compared
    sides = rest.iloc[:, list(locate(rest.columns, compared).values())]
    task = joined([task, *(side for _, side in sides.items() if _varies(side, task))])
    question = joined(columns["question"]) if "question" in columns else None
    names = [str(header[n]) + f" #{n + 1}" * (header.count(header[n]) > 1) for n in wide]
    answers = [
        LabelColumn(frame.iloc[:, n], who, question) for n, who in zip(wide, names, strict=True)
    ]
    times = {"time": columns["time"][0]} if "time" in columns and not wide else {}
    votes = melted({"task": task, **times}, answers or list(_answers(columns, question)))
    votes.attrs = frame.attrs

    def data() -> dict[Any, dict[str, Any]]:
        own = rest if wide else of_tasks(rest, task, columns["annotator"][0])
        return task_data(task, own.assign(**{str(name): side for name, side in sides.items()}))

    are_ratings = not wide and all(map(_holds_ratings, columns["label"]))
    return Rows(name, votes, data, tuple(warnings), are_ratings, is_numbered)


def _without_unaccepted(frame: pd.DataFrame, name: str) -> tuple[pd.DataFrame, list[str]]:
    """Prolific's rejected and returned submissions, and a survey's previews."""
    found = locate(frame.columns, {"Submission id": (), "Status": (), "DistributionChannel": ()})
    is_out = np.zeros(len(frame), bool)
    unaccepted = {"surveypreview", "preview"} | (REJECTED if "Submission id" in found else set())
    for at in (at for column, at in found.items() if column != "Submission id"):
        is_out |= texts_of(frame.iloc[:, at]).map(column_key).isin(unaccepted).to_numpy()
    rows = counted(int(is_out.sum()), "row")
    warnings = [f"Left out {rows} of {name} with the status rejected, returned or preview."]
    return (frame[~is_out], warnings) if is_out.any() else (frame, [])


def _has_header(frame: pd.DataFrame, labels: list[int], at: Mapping[str, list[int]]) -> bool:
    """Of a table whose columns were named by number. A first vote is like some other."""
    voted = frame.iloc[1:, labels].to_numpy(object).ravel()
    cells = frame.iloc[:, [*labels, *at.get("annotator", ()), *at.get("task", ())]].to_numpy(object)
    first = {cell for cell in cells[:1].ravel() if cell}
    is_new = first.isdisjoint(cells[1:].ravel()) and not any(map(looks_like_number, first))
    return is_new and all(cells[:1, : len(labels)].ravel()) and 2 * len(set(voted)) <= len(voted)


def _as_battles(
    frame: pd.DataFrame, name: str, layout: Layout, warnings: list[str]
) -> pd.DataFrame:
    """Arenas often leave out who voted, and some have a column of 0 and 1 for each outcome."""
    roles = {*locate(frame.columns, VOTES), *layout.named}
    if "label" not in roles and (flags := frame.filter(regex="^winner_")).shape[1] > 1:
        is_won = flags.map(as_text).isin(["1", "True", "TRUE", "true"])
        won = is_won.idxmax(axis=1).astype(str).str.removeprefix("winner_")
        frame = frame.drop(columns=flags.columns).assign(winner=won.where(is_won.sum(axis=1) == 1))
    if "annotator" not in roles and has_columns(frame.columns, dict.fromkeys(layout.sides, ())):
        frame = frame.assign(annotator=respondents(frame, name, [], warnings))
    return frame


def of_tasks(fields: pd.DataFrame, task: pd.Series, annotator: pd.Series) -> pd.DataFrame:
    """The columns of a table of votes that describe the task, and surely not who voted."""
    is_shared = texts_of(annotator).groupby(task.to_numpy()).nunique().min() > 1
    own = [
        not _varies(cells, task) and (is_shared or _varies(cells, annotator))
        for _, cells in fields.items()
    ]
    return fields.loc[:, own]


def _varies(cells: pd.Series, within: pd.Series) -> bool:
    return bool(cells.astype(str).groupby(within.to_numpy()).nunique().max() > 1)


def _holds_ratings(column: pd.Series) -> bool:
    if column_key(column.name) != "rating":
        return False
    given = [text for each in column.dropna().unique() if (text := as_text(each).strip())]
    return not any(np.isnan(plain_number(text)) for text in given if text not in WRITTEN_BLANKS)


def _role_positions(
    header: list[Any], layout: Layout, name: str, taken: Sequence[int]
) -> dict[str, list[int]]:
    """A column that the user gave one role is not taken for another."""
    named = {role: positions(header, names, name) for role, names in layout.named.items()}
    given = Counter(chain(taken, *named.values()))
    for at in (at for at, count in given.items() if count > 1):
        raise InputError(f"The column {shown(header[at])} is named twice. Give it one role.")
    free = ["" if at in given else cell for at, cell in enumerate(header)]
    usual = locate(free, {role: ROLES[role] for role in ROLES if role not in named})
    found = named | {r: positions(free, [free[at]], name, exact=False) for r, at in usual.items()}
    if not taken and not (found.get("annotator") and found.get("label")):
        wanted = {role: others for role, others in VOTES.items() if not found.get(role)}
        raise missing_columns(name, header, wanted)
    return {role: some for role, some in found.items() if some}


def joined(columns: Sequence[pd.Series]) -> pd.Series:
    """One name from several columns. It is empty if they all are."""
    if len(columns) == 1:
        return columns[0]
    texts = zip(*(texts_of(column).tolist() for column in columns), strict=True)
    names = [BETWEEN_FIELDS.join(row) if any(row) else "" for row in texts]
    return pd.Series(names, columns[0].index, dtype=object)


def melted(shared: Mapping[str, pd.Series], answers: Sequence[LabelColumn]) -> pd.DataFrame:
    """In the order of the rows. A task keeps one row even if it has no vote."""
    pieces, places = [], []
    for number, each in enumerate(answers):
        own = {role: cells for role, cells in each._asdict().items() if cells is not None}
        piece = pd.DataFrame({**shared, **own}, copy=False)
        if len(answers) == 1:
            return piece
        keep = (each.label.notna() & (each.label != "")).to_numpy(bool) | (number == 0)
        pieces.append(piece[keep].assign(label=whole_numbers(each.label[keep]).array))
        places.append(np.flatnonzero(keep))
    return pd.concat(pieces).iloc[np.concatenate(places).argsort(kind="stable")]


def stacked(every: Sequence[Rows]) -> Rows:
    """Several files' votes. A row is then known by its file and its number."""
    if len(every) == 1:
        return every[0]
    people = [who for each in every if each.is_numbered for who in each.votes["annotator"].unique()]
    if len(set(people)) < len(people):  # so the tables are rounds, and no copies of one another
        every = [_kept_apart(each) if each.is_numbered else each for each in every]
    frames = [each.votes for each in every]
    columns = list(dict.fromkeys(column for frame in frames for column in frame))
    frames = [frame.reindex(columns=columns, fill_value="") for frame in frames]
    for column in columns:
        if len({pd.api.types.is_numeric_dtype(frame[column]) for frame in frames}) > 1:
            frames = [f.assign(**{str(column): texts_of(f[column]).array}) for f in frames]
    votes = stack_frames(frames, [each.name for each in every])

    def data() -> dict[Any, dict[str, Any]]:
        return {task: own for each in reversed(every) for task, own in each.data().items()}

    golds = [each.gold for each in every if each.gold is not None]
    warnings = tuple(dict.fromkeys(warning for each in every for warning in each.warnings))
    are_ratings = all(each.are_ratings for each in every)
    return Rows(
        name_of_all(each.name for each in every),
        votes,
        data,
        warnings,
        are_ratings,
        gold=pd.concat(golds) if golds else None,
    )


def _kept_apart(rows: Rows) -> Rows:
    start = rows.name + BETWEEN_FIELDS
    votes = rows.votes.assign(task=(start + rows.votes["task"].astype(str)).array)
    return replace(rows, votes=votes, data=lambda: {start + k: v for k, v in rows.data().items()})


def stack_frames(frames: Sequence[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    flat = [frame.set_axis(frame.index.to_flat_index()) for frame in frames]
    stack = pd.concat(flat, keys=range(len(flat)))
    files = pd.Index(names)[stack.index.get_level_values(0)]
    stack.index = pd.MultiIndex.from_arrays([files, stack.index.get_level_values(1)], names=STACKED)
    stack.attrs = frames[0].attrs
    return stack


def task_data(task: pd.Series, fields: pd.DataFrame) -> dict[Any, dict[str, Any]]:
    """From each task's first row."""
    if fields.shape[1] == 0:
        return {}
    first = ~task.duplicated().to_numpy()
    cells = fields[first].astype(object)
    rows = cells.where(cells.notna(), None).to_numpy().tolist()
    names = list(map(str, fields.columns))
    return {
        id_key(key): dict(zip(names, row, strict=True))
        for key, row in zip(task[first].tolist(), rows, strict=True)
    }


def _answers(
    columns: Mapping[str, list[pd.Series]], question: pd.Series | None
) -> Iterator[LabelColumn]:
    """Several label columns are several questions, unless each has an annotator's column."""
    people, labels = columns["annotator"], columns["label"]
    if len(people) not in (1, len(labels)):
        raise InputError(
            f"--columns names {counted(len(people), 'annotator column')} and "
            f"{counted(len(labels), 'label column')}. Name one annotator, or one for each label."
        )
    for at, label in enumerate(labels):
        if len(people) == len(labels):
            yield LabelColumn(label, people[at], question)
        elif question is None:
            yield LabelColumn(label, people[0], str(label.name))
        else:
            yield LabelColumn(label, people[0], texts_of(question) + f": {label.name}")
