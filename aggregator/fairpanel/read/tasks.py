"""What is known of the tasks beside their votes: their data, a model's verdicts, and gold."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairpanel.base import (
    WRITTEN_BLANKS,
    InputError,
    counted,
    decimal_mark,
    id_key,
    listed,
    looks_like_number,
    read_numbers,
    shown,
)
from fairpanel.data import LazyData
from fairpanel.read.cleaning import meaning, on_scale, with_new_names
from fairpanel.read.columns import LABEL, TASK, Columns, locate, name_columns, named_twice
from fairpanel.read.files import Source
from fairpanel.read.layout import VOTES, of_tasks
from fairpanel.read.tables import check_ids, load_table, place, text_cells
from fairpanel.studio_formats import Dataset, Renames

_TASKS = {"task": (*TASK, "id")}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_CODE = re.compile(r"\+.*|-?0[0-9].*|[0-9]{16}.*|.*[eE][0-9].*")  # as a number, it would change
_VERSION = re.compile(r"[0-9]+(\.[0-9]{1,2})?")
_BLANKS = WRITTEN_BLANKS | {"", "n/a", "N/A"}

IS_READ = "fairpanel_gold"  # in `attrs`: a project's gold, with its answers as the kinds read them

_GOLD: Columns = {"task": TASK, "label": ("gold", "gold_label", "true_label", "truth", *LABEL)}
_QUESTION: Columns = {"question": ()}


def read_task_data(source: Source | pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each task's other columns, by its `id_key`."""
    name, given = load_table(source, "the table of tasks", _TASKS, typed=True)
    given = given.astype(object).where(given.notna(), None)
    frame = name_columns(text_cells(given), _TASKS, name)
    if twice := frame.columns[frame.columns.duplicated()].tolist():
        raise named_twice(name, twice[0])
    frame = frame[frame["task"] != ""]
    check_ids(frame["task"], name)
    frame = frame.assign(task=frame["task"].map(id_key))
    if "decimal_mark" not in given.attrs:  # its values have types of their own
        given = given.set_axis(frame.columns, axis="columns").loc[frame.index]
    if frame["task"].duplicated().any() and (
        who := locate(frame.columns, {"": VOTES["annotator"]})
    ):
        frame = of_tasks(frame, frame["task"], frame.iloc[:, who[""]]).assign(
            task=frame["task"].array
        )
    frame = frame.drop_duplicates()
    if frame.empty:
        raise InputError(f"There are no tasks in {name}.")
    for row, task in frame["task"][frame["task"].duplicated()].items():
        raise InputError(f"{name}, row {row}: the task {shown(task)} has two different rows.")
    if "decimal_mark" in given.attrs:
        fields = frame.drop(columns="task")
        mark = (
            decimal_mark(c for c in fields.to_numpy().ravel() if len(c) < 40)
            or given.attrs["decimal_mark"]
        )
        values = fields.apply(_numbers, args=(mark, name))
    else:
        values = given.loc[frame.index, frame.columns]
    frame = values.assign(task=frame["task"].to_numpy())
    return {row.pop("task"): row for row in frame.to_dict("records")}  # type: ignore[misc]


def every_tasks_data(
    table: Dataset, tasks: Source | pd.DataFrame | None
) -> dict[str, dict[str, Any]]:
    """That of every task, with votes or without, by its `id_key`."""
    data = {id_key(key): task.data for key, task in table.exported.items()}
    if tasks is not None:
        data |= {key: data.get(key, {}) | own for key, own in read_task_data(tasks).items()}
    return data | {id_key(task): own for task, own in table.task_data.items()}


def own_data(table: Dataset, tasks: Source | pd.DataFrame | None) -> Mapping[Any, dict[str, Any]]:
    """The data of each task that has votes and any. A table of `tasks` adds to the votes' own."""
    own, added = table.task_data, {} if tasks is None else read_task_data(tasks)
    voted = dict.fromkeys(task for part in table.cast for task in part.tasks.tolist())
    more = {task: added[key] for task in voted if added and (key := id_key(task)) in added}
    if added and not more:
        raise InputError(
            f"The task data has none of the votes' tasks. It has {listed(added, 3)}, and the votes "
            f"have {listed(voted, 3)}."
        )
    known = {task: more.get(task, {}) for task in voted if task in more or task in own}
    return LazyData(lambda: known, lambda task: own.get(task, {}) | known[task])


def _numbers(cells: pd.Series, mark: str | None, name: str) -> pd.Series:
    """A column of numbers as numbers, unless that would change one, as it would `007`."""
    given = set(cells) - _BLANKS
    numbers: Mapping[str, float]
    if all(map(_WHOLE.fullmatch, given)):
        numbers = {cell: int(cell) for cell in given}
    elif _are_versions(given):
        return cells
    elif all(looks_like_number(cell) and not _CODE.fullmatch(cell) for cell in given):
        numbers = read_numbers(given, mark=mark)
    else:
        return cells
    for cell in sorted(given - numbers.keys())[:1]:
        raise InputError(
            f"{place(name, cells.index, cells == cell)}: {shown(cell)} in {shown(cells.name)} can "
            "be read in two ways. Leave out a thousands comma, or use a decimal point."
        )
    return pd.Series(list(map(numbers.get, cells)), cells.index, object)


def _are_versions(cells: Collection[str]) -> bool:
    """Numbers are padded to one length or not at all, so beside `1.9`, `1.10` is not `1.1`."""
    minor = [cell.partition(".")[2] for cell in cells]
    is_padded = any(len(each) > 1 and each.endswith("0") for each in minor)
    return is_padded and len(set(map(len, minor)) - {0}) > 1 and all(map(_VERSION.fullmatch, cells))


def read_gold(source: Source | pd.DataFrame) -> pd.DataFrame:
    """`task`, `label` and, if given, `question`, for the tasks that have a gold label."""
    if isinstance(source, pd.DataFrame) and source.attrs.get(IS_READ):
        return source
    name, frame = load_table(source, "the gold table", _GOLD, typed=True)
    columns = {**_GOLD, **(_QUESTION if locate(frame.columns, _QUESTION) else {})}
    gold = name_columns(frame, columns, name)[list(columns)]
    gold = gold[gold["label"].notna() & (gold["label"] != "")].drop_duplicates()
    _check_gold(gold, name)
    return gold.reset_index(drop=True).infer_objects()


def with_gold(
    table: Dataset, source: Source | pd.DataFrame | None, rename: Mapping[str, str]
) -> Dataset:
    """A gold label that is no class is mostly mistyped, and would count against all who voted."""
    if source is None:
        return table
    gold = read_gold(source)
    if not gold.attrs.get(IS_READ):
        config = table.config if table.has_form else None
        renames, control = (config.renames, config.names[0]) if config else (Renames(rename), "")
        gold = with_new_names(gold, renames, control).dropna(subset="label")
    # Votes on a single question do not name it, and gold may.
    if not table.has_questions and "question" in gold and gold["question"].nunique() == 1:
        gold = gold.drop(columns="question")
    offered: dict[tuple[str, str], frozenset[object]] = {}
    for part in table.parts:
        questions = part.questions if "question" in gold else [""] * part.n_rows
        rows = zip(map(id_key, part.tasks), questions, strict=True)
        offered |= dict.fromkeys(rows, frozenset(map(meaning, part.scale.classes)))
    strange = [
        key in offered and meaning(label) not in offered[key]
        for key, label in zip(_keys(gold), gold["label"], strict=True)
    ]
    if not any(strange):
        return replace(table, gold=gold)
    warning = (
        f"Left out {counted(sum(strange), 'gold label')} matching no class: "
        f"{listed(gold['label'][strange].unique(), 5)}. Correct them, or if they are classes that "
        f"nobody chose, give {'--config' if table.has_form else '--classes'}."
    )
    return replace(table, gold=gold[~np.array(strange)], warnings=(*table.warnings, warning))


def with_known_answers(table: Dataset, given: pd.DataFrame, rename: Mapping[str, str]) -> Dataset:
    """A control task's known answer is its label, even if nobody gave it."""
    given = with_new_names(given[given["label"] != ""], Renames(rename)).dropna(subset="label")
    if given.empty:
        return table
    gold = read_gold(given)
    known, parts = dict(zip(_keys(gold), gold["label"], strict=True)), []
    rulings: dict[Any, dict[str, Any]] = defaultdict(dict)
    for part in table.parts:
        classes = {meaning(each): each for each in part.scale.classes}
        for task, question in zip(part.tasks.tolist(), part.questions.tolist(), strict=True):
            if (label := known.get((id_key(task), question))) is not None:
                rulings[task][question] = classes.setdefault(meaning(label), label)
        every = list(dict.fromkeys([*part.scale.classes, *classes.values()]))
        if part.scale.ordered and any(isinstance(key, str) for key in classes):
            raise InputError(f"With --ordered, known answers must be numbers: {listed(every)}.")
        parts.append(on_scale(part, every, part.scale.ordered))
    warning = f"The label of {counted(len(rulings), 'control task')} is the known answer."
    warnings = (*table.warnings, warning)
    return replace(table, parts=tuple(parts), gold=gold, rulings=dict(rulings), warnings=warnings)


def _keys(gold: pd.DataFrame) -> Iterator[tuple[str, str]]:
    questions = gold["question"].astype(str) if "question" in gold else [""] * len(gold)
    return zip(map(id_key, gold["task"]), questions, strict=True)


def _check_gold(gold: pd.DataFrame, name: str) -> None:
    if gold.empty:
        raise InputError(f"There are no gold labels in {name}.")
    check_ids(gold["task"], name)
    keys = gold.drop(columns="label")
    for at in keys.duplicated().to_numpy().nonzero()[0][:1]:
        first = (keys == keys.iloc[at]).all(axis="columns").to_numpy().argmax()
        raise InputError(
            f"{name}, rows {gold.index[first]} and {gold.index[at]}: the task "
            f"{shown(gold['task'].iloc[at])} has two different gold labels. Keep one."
        )
