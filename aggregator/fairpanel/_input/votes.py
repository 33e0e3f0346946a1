"""Reading votes and gold labels."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from fairpanel._errors import InputError
from fairpanel._input.files import Source, open_file
from fairpanel._input.headers import ANNOTATOR, LABEL, TASK, Columns, locate, name_columns
from fairpanel._input.tables import read_table
from fairpanel._input.vote_table import code_votes
from fairpanel._limits import MAX_CLASSES, MAX_TABLE_CELLS, check_limit
from fairpanel._names import shown
from fairpanel._votes import VoteTable

VoteSource = Source | pd.DataFrame | list[Any]

_VOTES = {"task": TASK, "annotator": ANNOTATOR, "label": LABEL}
_GOLD = {"task": TASK, "label": ("gold", "gold_label", "true_label", "truth", *LABEL)}
_QUESTION: Columns = {"question": ()}


def read_votes(
    source: VoteSource,
    *,
    config: Source | None = None,
    classes: Sequence[Hashable] | None = None,
    ordered: bool = False,
    name: str | None = None,
) -> VoteTable:
    if isinstance(source, pd.DataFrame):
        name, frame = name or "the vote table", source
    else:
        file = open_file(source, name)
        name, frame = file.name, read_table(file, expect=_VOTES)
    table = code_votes(_select(frame, _VOTES, name), name, classes, ordered)
    _check(table, name)
    return table


def read_gold(source: Source | pd.DataFrame, *, name: str | None = None) -> pd.DataFrame:
    """`task`, `label` and, if given, `question`, for the tasks that have a gold label."""
    if isinstance(source, pd.DataFrame):
        name, frame = name or "the gold table", source
    else:
        file = open_file(source, name)
        name, frame = file.name, read_table(file, expect=_GOLD)
    gold = _select(frame, _GOLD, name)
    gold = gold[gold["label"].notna() & (gold["label"] != "")].drop_duplicates()
    _check_gold(gold, name)
    return gold.reset_index(drop=True).infer_objects()


def _select(frame: pd.DataFrame, columns: Columns, name: str) -> pd.DataFrame:
    if len(locate(list(frame.columns), columns)) < len(columns) and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if locate(list(frame.columns), _QUESTION):
        columns = {**columns, **_QUESTION}
    return name_columns(frame, columns, name)[list(columns)]


def _check(table: VoteTable, name: str) -> None:
    if not table.parts:
        raise InputError(" ".join([f"There are no votes in {name}.", *table.warnings]))
    advice = "Labels must be classes, not free text or measurements."
    most = max(part.n_classes for part in table.parts)
    check_limit(most, MAX_CLASSES, f"A question in {name} has too many classes", advice)
    cells = sum(part.n_rows * part.n_classes for part in table.parts)
    check_limit(cells, MAX_TABLE_CELLS, f"There are too many tasks × classes in {name}", advice)


def _check_gold(gold: pd.DataFrame, name: str) -> None:
    if gold.empty:
        raise InputError(f"There are no gold labels in {name}.")
    for row in gold.index[gold["task"].isna() | (gold["task"] == "")][:1]:
        raise InputError(f"{name}, row {row}: the task is empty.")
    keys = gold.drop(columns="label")
    for at in keys.duplicated().to_numpy().nonzero()[0][:1]:
        first = (keys == keys.iloc[at]).all(axis="columns").to_numpy().argmax()
        raise InputError(
            f"{name}, rows {gold.index[first]} and {gold.index[at]}: the task "
            f"{shown(gold['task'].iloc[at])} has two different gold labels. Keep one."
        )
