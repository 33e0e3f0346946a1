"""A task, as Label Studio's API gives it, reduced to a record with its text's digest."""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from fairpanel.base import as_text, field_of
from fairpanel.comparisons import lineup_of
from fairpanel.content import DEFAULT_EMBEDDINGS, Content, field_answers
from fairpanel.data import Verdict
from fairpanel.kinds import Answer
from fairpanel.studio_formats import (
    Dataset,
    Prediction,
    Result,
    Task,
    TaskOptions,
    kept_prefill,
    read_answers,
    read_task,
    read_verdicts,
    timestamp,
    was_led,
)
from fairpanel_plugin.domain.edits import edits_of, overwritten
from fairpanel_plugin.domain.progress import checksum, to_json
from fairpanel_plugin.domain.records import Overwritten, Published, Record
from fairpanel_plugin.domain.reopening import read_mark
from fairpanel_plugin.domain.view import ProjectView

COLUMN_PREFIX = "fairpanel_"
READER_VERSION = 7  # raise it when a task would give another record, and all are read again
_EMBEDDER_VERSION = 2  # raise both when a model other than the default would give other vectors

_MOST_READ_BACK = 10_000
_LONGEST_VALUE = 200  # of a field to compare by, in case it is the text
_LARGEST = 1e300
_ID = attrgetter("id")


def read_record(
    view: ProjectView, task: Task, before: Record | None = None, kept: Overwritten | None = None
) -> Record:
    """With its record from `before`, answers that were overwritten since still count."""
    votes = read_task(view.config, task, view.reviewers)
    answers = {f"{who}": given for who, given in votes.answers.items()}
    if edits := edits_of(view, task, before, kept or {}) if before else {}:
        answers |= overwritten(view, task, edits)
    submitted, is_full = task.submitted, task.has_reached_overlap
    abstained = sorted({f"{a.author}" for a in task.annotations if a.author} - answers.keys())
    return Record(
        task=task.id,
        finished=task.is_labeled or is_full,
        overlap=task.overlap,
        answers=answers,
        published=[summarise(view, votes.options, each) for each in task.predictions],
        foreign_predictions=task.foreign_predictions,
        annotations=len(submitted),
        abstained=abstained,
        options=votes.options,
        dropped=votes.dropped,
        unreadable=votes.unreadable,
        gold=task.data.get(column) if (column := view.settings.gold_column) else None,
        columns={key: value for key, value in task.data.items() if key.startswith(COLUMN_PREFIX)},
        **read_content(view, task, votes.options),
        reopened=read_mark(task.meta),
        lineup=list(lineup_of(view.config, sides, task.data))
        if (sides := view.settings.sides)
        else [],
        effort=_efforts(task, answers),
        blank=len({str(a.author) for a in submitted}.intersection(abstained)) if abstained else 0,
        unflagged=is_full and not task.is_labeled,
        traces=list(map(list, votes.traces)),
        left_out=list(votes.left_out) or (),
        too_large=list(votes.too_large) or (),
        strangers=list(votes.strangers) or (),
        edits=edits,
    )


def _efforts(task: Task, voters: Container[str]) -> dict[str, list[Any]]:
    """Each an `Effort`, without the default at the end, since the store holds one for each vote."""
    efforts = {}
    for each in sorted(task.annotations, key=_ID):
        if not each.skipped and (who := f"{each.author}") in voters:
            efforts[who] = effort = [int(timestamp(each.created_at)), round(each.seconds, 1)]
            if each.parent_prediction and (kept := kept_prefill(each, task)) is not None:
                effort.append(kept)
    return efforts


def own_fields(data: Any) -> dict[str, Any]:
    """A task's data without the columns that we added."""
    fields = data.items() if isinstance(data, dict) else ()
    return {name: value for name, value in fields if not name.startswith(COLUMN_PREFIX)}


def settings_of(result: Result) -> str:
    """The fingerprint of the settings that a prediction was made with."""
    return str(_meta(result[0]).get("settings", "")) if result else ""


def latest_service(tasks: Iterable[Task]) -> int:
    """The latest `Connection.since` among the services that wrote these tasks' predictions."""
    results = (entry for task in tasks for p in task.predictions for entry in p.result[:1])
    marks = (str(_meta(entry).get("service")) for entry in results)
    return max((int(mark) for mark in marks if re.fullmatch("[0-9]{1,15}", mark)), default=0)


def summarise(view: ProjectView, options: TaskOptions, prediction: Prediction) -> Published:
    """Any member can edit a prediction, so nothing about its shape is taken on trust."""
    result = prediction.result
    numbers = sorted([pair for entry in result for pair in _numbers(entry)])
    marks: list[Any] = [_meta(entry).get("reviewed") for entry in result]
    if not view.has_only_classes:
        # A refit may move regions past each other. With no region, the score is all there is.
        marks = sorted(f"{_place(e)} {mark}" for e, mark in zip(result, marks, strict=True))
        numbers += [] if prediction.score is None else [("score", prediction.score)]
    return Published(
        prediction.id or None,
        settings_of(result) + checksum([name for name, _ in numbers], marks),
        _read_back(view, options, result),
        [round(share, 4) for _, share in numbers],
    )


def _read_back(view: ProjectView, options: TaskOptions, result: Result) -> dict[str, Answer]:
    """Many predictions hold the same few classes, which are read once."""
    if options or not view.has_only_classes or len(view.read_back) > _MOST_READ_BACK:
        return read_answers(view.config, options, result)
    if (key := to_json([entry | {"meta": None} for entry in result])) not in view.read_back:
        view.read_back[key] = read_answers(view.config, options, result)
    return view.read_back[key]


def _place(entry: Mapping[str, Any]) -> str:
    """The id of a class changes with its label. That of any other answer lasts."""
    key = "id" if "checksum" in _meta(entry) else "item_index"
    return f"{entry.get('from_name')} {entry.get(key)}"


def _numbers(entry: Mapping[str, Any]) -> list[tuple[str, float]]:
    """An entry's chances and other shares, each under a name of its own."""
    meta, place = _meta(entry), _place(entry)
    shares = meta.get("probabilities")
    named = [*shares.items()] if isinstance(shares, dict) else []
    named += [(f"/{key}", meta[key]) for key in ("chance", "agreement") if key in meta]
    if "mean" in meta:
        named.append(("/mean", _mean_off_step(entry)))
    return [
        (f"{place} {name}", float(share))
        for name, share in named
        if isinstance(share, (float, int)) and abs(share) < _LARGEST  # JSON has no infinity
    ]


def _mean_off_step(entry: Mapping[str, Any]) -> float | None:
    """A number stays on its step while its mean moves. This is in widths of its interval."""
    try:
        meta = entry["meta"]
        return float((meta["mean"] - entry["value"]["number"]) / (meta["upper"] - meta["lower"]))
    except (KeyError, TypeError, ArithmeticError):
        return None


def _meta(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    meta = entry.get("meta")
    return meta if isinstance(meta, dict) else {}


def text_digest(content: Content, texts: Sequence[str]) -> str | None:
    """The same for texts that have the same features."""
    is_custom = content.embeddings not in (None, DEFAULT_EMBEDDINGS)
    model = (content.embeddings, _EMBEDDER_VERSION) if is_custom else content.embeddings
    named = ascii((model, texts)).encode()
    return hashlib.blake2b(named, digest_size=8).hexdigest() if any(texts) else None


def read_content(view: ProjectView, task: Task, options: TaskOptions) -> dict[str, Any]:
    """Fields of the task's record."""
    content = view.pipeline.content
    fields: dict[str, Any] = {}
    if content.fields:
        fields["text"] = text_digest(content, content.texts(task.data))
    if name := content.prior:
        predicted = read_verdicts(view.config.with_classes, options, task, name)
        own = _model_on(view, task, name, predicted, content.column_verdict(task.data))
        fields["verdicts"], fields["prefilled"] = own
    if view.settings.by or view.settings.models:
        data, judged = own_fields(task.data), fields.setdefault("judged", {})
        values = ((name, field_of(data, name)) for name in view.settings.by)
        fields["fields"] = {n: as_text(v)[:_LONGEST_VALUE] for n, v in values if v is not None}
        for name in view.settings.models:
            predicted = read_verdicts(view.config, options, task, name)
            in_field = field_answers(view.config, task, data, name)
            if any(own := _model_on(view, task, name, predicted, in_field)):
                judged[name] = own
    return fields


def _model_on(
    view: ProjectView,
    task: Task,
    name: str,
    predicted: dict[str, Verdict],
    in_field: dict[str, Verdict],
) -> list[Any]:
    """A model's verdicts, and true if someone saw them before voting."""
    is_shown = not predicted and view.config.shows(name) and bool(task.submitted)
    verdicts = {question: list(each) for question, each in (predicted or in_field).items()}
    return [verdicts, is_shown or was_led(task, name) or None]


def with_features(
    view: ProjectView, table: Dataset, records: Sequence[Record], encoded: Mapping[str, bytes]
) -> Dataset:
    """Tasks with no vote take part, so that their hints are ready when they finish."""
    if not (content := view.pipeline.content):
        return table
    features = content.features(
        [str(record.task) for record in records],
        [encoded.get(record.text or "", b"") for record in records],
        [{question: Verdict(*each) for question, each in r.verdicts.items()} for r in records],
    )
    voted = [record for record in records if record.answers]
    notes = content.gaps((r.text for r in voted), (r.verdicts for r in voted))
    return replace(table, features=features, warnings=(*table.warnings, *notes))
