"""Which columns of a JSON_MIN or CSV export hold votes, when no labeling config says."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from fairpanel.base import InputError, Shelf, shown
from fairpanel.kinds import KINDS
from fairpanel.studio_formats.flat_cells import (
    BOOKKEEPING,
    Row,
    decoded,
    id_of,
    is_annotation,
    is_blank,
    values_of,
)
from fairpanel.studio_formats.joining import field as field_of

_LONGEST_CHOICE = 200
_FEW_CHOICES = 12
_SAMPLE = 100  # cells
_TELLING = [{kind.value_key} for kind in KINDS if not kind.exported_bare]


def is_free_text(*, distinct: int, filled: int, rows: int, longest: int) -> bool:
    """A text area looks like a choice, except that its answers are long or seldom repeat."""
    scattered = distinct > max(_FEW_CHOICES, filled / 2)
    unrepeated = distinct == filled and (filled > 3 or 2 * filled < rows)
    return scattered or unrepeated or longest > _LONGEST_CHOICE


@dataclass
class _Column:
    """What its cells show, which are too many to keep."""

    differs: bool = False  # within a task, whose data is the same on all its rows
    looks_answered: bool = False
    filled: int = 0
    longest: int = 0
    texts: set[int] = field(default_factory=set)  # hashed
    spans_ids: bool = False  # one text stands under two ids
    divides_id: bool = False  # one id has several texts, each on several rows

    def add(self, cells: list[Any]) -> None:
        """The cells of one task."""
        self.differs |= any(cell != cells[0] and repr(cell) != repr(cells[0]) for cell in cells)
        filled = [cell for cell in cells if not is_blank(cell)]
        if self.filled < _SAMPLE:
            # Such as `[{"rating": 4}]`. Data may well hold `{"choices": [...]}`.
            self.looks_answered |= any(v.keys() in _TELLING for c in filled for v in values_of(c))
        texts = Counter(cell for cell in map(decoded, filled) if isinstance(cell, str))
        self.filled += len(filled)
        self.longest = max([self.longest, *map(len, texts)])
        self.spans_ids |= not self.texts.isdisjoint(map(hash, texts))
        self.divides_id |= len(texts) > 1 and min(texts.values()) > 1
        self.texts.update(map(hash, texts))

    def is_free_text(self, rows: int) -> bool:
        distinct = len(self.texts)
        return is_free_text(distinct=distinct, filled=self.filled, rows=rows, longest=self.longest)


def guess_columns(rows: Shelf, match: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The columns with votes, and those with free text."""
    columns: dict[str, _Column] = {}
    annotations, repeated, foreign = 0, "", ""
    for places in _by_task(rows, match):
        task = [rows[at] for at in places]
        for name in dict.fromkeys(key for row in task for key in row if key not in BOOKKEEPING):
            if name not in columns:
                first = next(row for row in task if name in row)
                columns[name] = _Column(looks_answered=_follows_id(name, list(first)))
            columns[name].add([row.get(name) for row in task])
        annotations, id = annotations + len(task), id_of(task[0].get("id"))
        if len({str(row.get("annotator")) for row in task}) < len(task):
            repeated = repeated or id
        foreign = foreign if id.isdecimal() else id
    _check_ids(columns, repeated, foreign)
    answers = {name: c for name, c in columns.items() if c.differs or c.looks_answered}
    remarks = [name for name, column in answers.items() if column.is_free_text(annotations)]
    if len(remarks) == len(answers):
        raise InputError(
            "This export does not show which columns hold votes. Give the project's labeling "
            "config, or export as JSON."
        )
    return [name for name in answers if name not in remarks], remarks


def _by_task(rows: Shelf, match: tuple[str, ...]) -> list[list[int]]:
    places: dict[int, list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        if is_annotation(row):
            places[hash(_identity(row, match))].append(at)
    return list(places.values())


def _identity(row: Row, match: tuple[str, ...]) -> tuple[str, ...]:
    return id_of(row.get("id")), *(repr(field_of(dict(row), name)) for name in match)


def _follows_id(name: str, keys: list[str]) -> bool:
    """JSON_MIN writes a task's data, `id`, the answers, then `annotator`. CSV sorts its columns.

    Where `id` comes first, it was a key of the data, and the order says nothing.
    """
    return (
        "id" in keys
        and "annotator" in keys
        and (0 < keys.index("id") < keys.index(name) < keys.index("annotator"))
    )


def _check_ids(columns: dict[str, _Column], repeated: str, foreign: str) -> None:
    """Refuse ids that stand for several tasks, whose data would be taken for votes.

    The signs are an annotator who is `repeated` under one id, a `foreign` id that is no number,
    and a column that divides an id's rows as data would. Each can be innocent alone.
    """
    own = [name for name, column in columns.items() if column.differs and not column.spans_ids]
    dividing = [name for name in own if columns[name].divides_id]
    if own and sum(map(bool, (repeated, foreign, dividing))) > 1:
        raise InputError(
            f"Several tasks seem to share the id {shown(repeated or foreign)}: in a CSV export, a "
            "field of the data that is named id replaces the task's own. Give the labeling config "
            f"with --config, or a field that tells tasks apart, such as --match "
            f"{(dividing or own)[0]}, or export as JSON."
        )
