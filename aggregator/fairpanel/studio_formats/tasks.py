"""Tasks, as the API and exports give them. Label Studio stores any JSON, so none is trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from fairpanel.base import encodable

MODEL_VERSION = "fairpanel"

Result = list[dict[str, Any]]
User = int | str


@dataclass(frozen=True, slots=True)
class Annotation:
    id: int
    author: User | None
    email: User | None  # the author's, where it is given
    result: Result | None  # none when it cannot be read
    skipped: bool
    rejected: bool  # in Enterprise's review
    saved_by: User | None  # last; imports and bulk actions leave it empty
    created_at: str
    changed_at: str
    parent_prediction: int
    parent_annotation: int
    seconds: float = 0  # from opening the task to Submit, where that is known

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> Self:
        author, result = given.get("completed_by"), given.get("result")
        action = given.get("last_action")
        return cls(
            _integer(given.get("id")),
            _user(author),
            _user(author.get("email")) if isinstance(author, dict) else None,
            objects(result) if isinstance(result, list) else None,
            bool(given.get("was_cancelled")),
            action == "rejected",
            None if action in ("prediction", "imported") else _user(given.get("updated_by")),
            str(given.get("created_at")),
            str(given.get("updated_at") or given.get("created_at") or ""),
            _integer(given.get("parent_prediction")),
            _integer(given.get("parent_annotation")),
            took
            if isinstance(took := given.get("lead_time"), int | float) and 0 < took < 1e9
            else 0,
        )


@dataclass(frozen=True, slots=True)
class Prediction:
    result: Result
    score: float | None = None
    id: int = 0  # until it is stored


@dataclass(frozen=True, slots=True)
class Task:
    """A field that was not asked for, or that cannot be read, is empty."""

    id: int
    data: dict[str, Any]
    annotations: list[Annotation]
    predictions: list[Prediction]  # fairpanel's, oldest first
    foreign_predictions: int  # other models'
    overlap: int
    is_labeled: bool
    total_annotations: int
    changed_at: str = ""
    other_predictions: dict[str, list[Prediction]] = field(default_factory=dict)  # by version
    meta: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> Self:
        data, predictions = given.get("data"), objects(given.get("predictions"))
        by_version: dict[str, list[Prediction]] = {}
        for each in sorted(predictions, key=lambda each: _integer(each.get("id"))):
            score = each.get("score") if isinstance(each.get("score"), int | float) else None
            read = Prediction(objects(each.get("result")), score, _integer(each.get("id")))
            by_version.setdefault(str(each.get("model_version") or ""), []).append(read)
        own = by_version.pop(MODEL_VERSION, [])
        return cls(
            _integer(given.get("id")),
            data if isinstance(data, dict) else {},
            list(map(Annotation.from_json, objects(given.get("annotations")))),
            own,
            len(predictions) - len(own),
            _integer(given.get("overlap")),
            bool(given.get("is_labeled")),
            _integer(given.get("total_annotations")),
            str(given.get("updated_at") or ""),
            by_version,
            meta if isinstance(meta := given.get("meta"), dict) else {},
        )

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
        authors = [annotation.author for annotation in self.submitted if not annotation.rejected]
        return len(set(authors) - {None}) + authors.count(None) >= max(self.overlap, 1)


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


def _user(value: Any) -> User | None:
    if isinstance(value, dict):
        value = value.get("id") or value.get("email")
    if isinstance(value, float) and value.is_integer():  # the export went through pandas
        return int(value)
    if isinstance(value, str):
        return encodable(value) or None
    return value if isinstance(value, int) else None


def _integer(value: Any) -> int:
    return int(value) if value and isinstance(value, (int, float)) and value % 1 == 0 else 0
