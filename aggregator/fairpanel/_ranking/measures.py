"""The built-in scores. Most are the mean, over an annotator's votes, of one value for each vote."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairpanel._arrays import Codes, Floats
from fairpanel._errors import InputError
from fairpanel._names import as_text, listed
from fairpanel._numbers import plain_number
from fairpanel._panel import Panel
from fairpanel._votes import Votes, VoteTable


@dataclass(frozen=True)
class Measure:
    """Arrays with one entry for each annotator."""

    value: Floats
    within_task: Floats  # the value, less that of all who voted on the same tasks
    noise: Floats  # the variance that the luck of the votes gives the value
    votes: Floats  # how many votes the value rests on; infinite if it is no estimate
    drifts: bool = False  # the value's mean, not just its noise, depends on the number of votes

    @classmethod
    def exact(cls, value: Floats) -> "Measure":
        return cls(value, value, np.zeros(len(value)), np.full(len(value), np.inf))


def measure(name: str, table: VoteTable, gold: pd.DataFrame | None) -> Measure:
    if name == "votes":
        return Measure.exact(table.votes_by_annotator())
    if name == "gold":
        return _gold(table, gold)
    return {"agreement": agreement, "reliability": _reliability, "variance": _variance}[name](table)


def agreement(table: VoteTable, group: Codes | None = None) -> Measure:
    """The share of a task's other voters who voted the same; with `group`, of one's own group."""
    return _mean_over_votes(table, lambda votes: _agreeing_share(votes, group))


def peers(*keys: np.ndarray) -> Floats:
    """For each vote, how many others have the same keys."""
    cell = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        cell = cell * (int(key.max(initial=0)) + 1) + key
    if cell.max(initial=0) > 8 * len(cell):
        cell = pd.factorize(cell)[0]
    return np.bincount(cell)[cell] - 1.0


def ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _agreeing_share(votes: Votes, group: Codes | None) -> Floats:
    company = (votes.row,) if group is None else (votes.row, group[votes.annotator])
    return ratio(peers(*company, votes.label), peers(*company))


def _gold(table: VoteTable, gold: pd.DataFrame | None) -> Measure:
    if gold is None:
        raise InputError("The score gold needs gold labels. Give a table of them with --gold.")
    if "question" not in gold and len({q for p in table.parts for q in p.questions.unique()}) > 1:
        raise InputError("The votes have several questions, so gold labels need a question column.")
    questions = gold["question"] if "question" in gold and table.has_questions else None
    keys = zip(map(as_text, gold["task"]), _texts(questions, len(gold)), strict=True)
    answers = dict(zip(keys, map(as_text, gold["label"]), strict=True))
    return _mean_over_votes(table, lambda votes: _is_right(votes, answers, questions is not None))


def _texts(values: pd.Series | pd.Index | None, size: int) -> list[str]:
    return [""] * size if values is None else list(map(as_text, values.tolist()))


def _is_right(votes: Votes, answers: dict[tuple[str, str], str], by_question: bool) -> Floats:
    questions = _texts(votes.questions if by_question else None, votes.n_rows)
    right = [answers.get(key) for key in zip(_texts(votes.tasks, 0), questions, strict=True)]
    position = {as_text(label): float(at) for at, label in enumerate(votes.scale.classes)}
    code = np.array([np.nan if label is None else position.get(label, -1.0) for label in right])
    return np.where(np.isnan(code[votes.row]), np.nan, code[votes.row] == votes.label)


def _reliability(table: VoteTable) -> Measure:
    """Agreement beyond chance, which shares plain agreement's noise on a stretched scale."""
    from fairpanel._diagnostics import annotator_table  # on demand, since it loads the models

    everyone = Panel.of_everyone(len(table.annotators))
    value = annotator_table(table, everyone)["reliability"].to_numpy(np.float64)
    plain = agreement(table)
    known = ~np.isnan(value + plain.value)
    spread = plain.value[known].std() if known.any() else 0.0
    stretch = value[known].std() / spread if spread else 1.0
    return Measure(value, plain.within_task * stretch, plain.noise * stretch**2, plain.votes)


def _variance(table: VoteTable) -> Measure:
    if table.parts and not any(np.isfinite(_ratings(votes)).all() for votes in table.parts):
        classes = listed(table.parts[0].scale.classes, 5)
        raise InputError(f"The score variance needs labels that are numbers, not {classes}.")
    return replace(_mean_over_votes(table, _squared_deviation), drifts=True)


def _ratings(votes: Votes) -> Floats:
    return np.array([plain_number(as_text(label)) for label in votes.scale.classes])


def _squared_deviation(votes: Votes) -> Floats:
    rating = _ratings(votes)[votes.label]
    mean = ratio(np.bincount(votes.annotator, rating), np.bincount(votes.annotator) * 1.0)
    squares: Floats = (rating - mean[votes.annotator]) ** 2
    return squares


def _mean_over_votes(table: VoteTable, value_of: Callable[[Votes], Floats]) -> Measure:
    """A vote whose value is NaN does not count."""
    sums = np.zeros((4, len(table.annotators)))
    for votes in table.parts:
        value = value_of(votes)
        counts = ~np.isnan(value)
        value, row, annotator = value[counts], votes.row[counts], votes.annotator[counts]
        usual = np.bincount(row, value)[row] / np.bincount(row)[row]
        for total, term in zip(sums, (None, value, value**2, value - usual), strict=True):
            total += np.bincount(annotator, term, len(total))
    count, total, squares, excess = sums
    mean = ratio(total, count)
    scatter = max(np.nansum(squares - mean * total), 0) / max(np.maximum(count - 1, 0).sum(), 1)
    return Measure(mean, ratio(excess, count), ratio(np.full(len(count), scatter), count), count)
