"""Tasks, as the API and exports give them. Label Studio stores any JSON, so none is trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NotRequired, Self, TypedDict

import msgspec

from fairpanel.base import encodable
from fairpanel.kinds import ID_PREFIX, PICKS, is_region

MODEL_VERSION = "fairpanel"

Result = list[dict[str, Any]]
User = int | str

_PICKS = tuple(kind.tags[0].lower() for kind in PICKS.values())
_NUMBER = (float, int)
_SAME_SAVE = 0.05  # seconds; one save reads the clock once for each of an annotation's two times
_NO_ID = {"id": None}
_encode = msgspec.json.Encoder().encode


class _AnnotationFields(msgspec.Struct, gc=False):
    id: Any = None
    completed_by: Any = None
    result: Any = None
    was_cancelled: Any = None
    created_at: Any = None
    updated_at: Any = None
    lead_time: Any = None
    last_action: Any = None
    updated_by: Any = None
    parent_prediction: Any = None
    parent_annotation: Any = None


_FIELDS = _AnnotationFields.__struct_fields__


class TaskFields(TypedDict):
    """What is read of a task in a JSON export. The decoder passes over the rest."""

    id: Any
    annotations: list[_AnnotationFields]
    predictions: NotRequired[Any]
    data: Any
    annotation_id: NotRequired[None]  # with one, it is a row of JSON_MIN, and all of it counts


class Annotation(msgspec.Struct, gc=False):
    id: int
    author: User | None
    email: User | None  # the author's, where it is given
    result: Result | None  # none when it cannot be read
    fingerprint: bytes  # the same for equal picks from lists, and empty for any other result
    skipped: bool
    rejected: bool  # in Enterprise's review
    saved_by: User | None  # last; imports and bulk actions leave it empty
    created_at: str
    changed_at: str
    parent_prediction: int
    parent_annotation: int
    seconds: float  # from opening the task to Submit, or 0

    @property
    def editor(self) -> User | None:
        """Who gave it its present result. One who only created it in another's name did not."""
        if self.saved_by in (None, self.author):
            return self.author
        created, changed = timestamp(self.created_at), timestamp(self.changed_at)
        return self.author if created and changed - created < _SAME_SAVE else self.saved_by


@dataclass(frozen=True, slots=True)
class Prediction:
    result: Result
    score: float | None = None
    id: int = 0  # until it is stored


@dataclass(slots=True)
class Task:
    """A field that was not asked for, or that cannot be read, is empty."""

    id: int
    data: dict[str, Any]
    annotations: list[Annotation]
    predictions: list[Prediction] = field(default_factory=list)  # fairpanel's, oldest first
    overlap: int = 0
    is_labeled: bool = False
    total_annotations: int = 0
    changed_at: str = ""
    other_predictions: dict[str, list[Prediction]] = field(default_factory=dict)  # by version
    meta: dict[str, Any] = field(default_factory=dict)
    total_predictions: int | None = None
    created_at: str = ""

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> Self:
        data, meta = given.get("data"), given.get("meta")
        task = cls(
            _integer(given.get("id")),
            data if isinstance(data, dict) else {},
            annotations_of(given),
            overlap=_integer(given.get("overlap")),
            is_labeled=bool(given.get("is_labeled")),
            total_annotations=_integer(given.get("total_annotations")),
            changed_at=str(given.get("updated_at") or ""),
            meta=meta if isinstance(meta, dict) else {},
            total_predictions=given.get("total_predictions"),
            created_at=str(given.get("created_at") or ""),
        )
        if predictions := given.get("predictions"):
            task.add_predictions(objects(predictions))
        return task

    def add_predictions(self, given: list[dict[str, Any]]) -> None:
        for each in sorted(given, key=lambda each: _integer(each.get("id"))):
            score = each.get("score") if isinstance(each.get("score"), int | float) else None
            read = Prediction(objects(each.get("result")), score, _integer(each.get("id")))
            if (version := str(each.get("model_version") or "")) == MODEL_VERSION:
                self.predictions.append(read)
            else:
                self.other_predictions.setdefault(version, []).append(read)

    @property
    def foreign_predictions(self) -> int:
        return sum(map(len, self.other_predictions.values()))

    @property
    def submitted(self) -> list[Annotation]:
        return [annotation for annotation in self.annotations if not annotation.skipped]

    @property
    def changed_at_ms(self) -> int:
        return round(1000 * timestamp(self.changed_at))

    @property
    def came_annotated(self) -> bool:
        """Submit touches the task after it saves the annotation, and an import does not."""
        return any(annotation.changed_at > self.changed_at for annotation in self.annotations)

    @property
    def has_reached_overlap(self) -> bool:
        """`is_labeled` can be stale: a task update that races with Submit reverts it."""
        authors = [each.author for each in self.annotations if not (each.skipped or each.rejected)]
        return len(set(authors) - {None}) + authors.count(None) >= max(self.overlap, 1)


def annotations_of(task: Mapping[str, Any]) -> list[Annotation]:
    """This runs for every vote, so the usual values take no call."""
    annotations = []
    for each in given if isinstance(given := task.get("annotations"), list) else ():
        if type(each) is not _AnnotationFields:
            if not isinstance(each, dict):
                continue
            each = _AnnotationFields(*map(each.get, _FIELDS))
        author, result, took = each.completed_by, each.result, each.lead_time
        saver = None if each.last_action in ("prediction", "imported") else each.updated_by
        fingerprint = _fingerprint(result) if isinstance(result, list) else b""
        annotation = Annotation(
            each.id if type(each.id) is int else _integer(each.id),
            author if type(author) is int else _user(author),
            _user(author.get("email")) if isinstance(author, dict) else None,
            result if fingerprint else objects(result) if isinstance(result, list) else None,
            fingerprint,
            bool(each.was_cancelled),
            each.last_action == "rejected",
            saver if saver is None or type(saver) is int else _user(saver),
            f"{each.created_at or ''}",
            f"{each.updated_at or each.created_at or ''}",
            _integer(each.parent_prediction) if each.parent_prediction else 0,
            _integer(each.parent_annotation) if each.parent_annotation else 0,
            took if isinstance(took, _NUMBER) and 0 < took < 1e9 else 0,
        )
        annotations.append(annotation)
    return annotations


def objects(value: Any) -> list[dict[str, Any]]:
    """The JSON objects in what should be a list of them. A sound list is not copied."""
    entries = value if isinstance(value, list) else []
    for entry in entries:
        if not isinstance(entry, dict):
            return [entry for entry in entries if isinstance(entry, dict)]
    return entries


def timestamp(time: str) -> float:
    """In seconds, and 0 if it cannot be read."""
    try:
        return datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError):
        return 0.0


def _fingerprint(result: list[Any]) -> bytes:
    """The editor gives each entry a random id, which matters only for regions and our own."""
    entries = []
    for entry in result:
        is_pick = type(entry) is dict and entry.get("type") in _PICKS and not is_region(entry)
        if not is_pick or ID_PREFIX in f"{entry.get('id')}":
            return b""
        entries.append(entry | _NO_ID)
    try:
        return _encode(entries)
    except (TypeError, ValueError, RecursionError):  # no JSON, or half a surrogate pair
        return b""


def _user(value: Any) -> User | None:
    if isinstance(value, dict):
        value = value.get("id") or value.get("email")
    if isinstance(value, float) and value.is_integer():  # the export went through pandas
        return int(value)
    if isinstance(value, str):
        return encodable(value) or None
    return value if isinstance(value, int) else None


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    return int(value) if value and isinstance(value, _NUMBER) and value % 1 == 0 else 0
