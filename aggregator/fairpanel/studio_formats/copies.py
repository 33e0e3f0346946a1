"""Telling an annotation that only repeats our prediction from one that a person has changed.

Our results carry a checksum of their answer, which outlives the prediction. For classes it is the
result's id. A region keeps its id through refits, so there it is in `meta`. The editor keeps both
when a person changes the answer.
"""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from fairpanel.kinds import Structured
from fairpanel.studio_formats.tasks import Annotation, Result, Task

_ID_PREFIX = "fairpanel-"
_CHECKSUM_ID = re.compile(f"{_ID_PREFIX}[0-9a-f]{{8}}")
_DECIMALS = 3  # the editor works coordinates out anew when it saves


def result_id(entry: Mapping[str, Any]) -> str:
    """For a result whose answer is a class."""
    return f"{_ID_PREFIX}{zlib.crc32(_answer(entry).encode()):08x}"


def checksum(control: Structured, result: Result, context: Any) -> str:
    """Of the control's answer in a result."""
    answer = control.read(result, context)[0]
    text = json.dumps(None if answer is None else control.gist(answer))
    rounded = json.loads(text, parse_float=_coarse, parse_int=_coarse)
    return f"{zlib.crc32(json.dumps(rounded, sort_keys=True).encode()):08x}"


def copied_entries(annotation: Annotation) -> Result:
    return [e for e in annotation.result or () if str(e.get("id")).startswith(_ID_PREFIX)]


def is_copy(annotation: Annotation, task: Task, structured: Sequence[Structured]) -> bool:
    """Once someone changes an answer, it is their vote."""
    result = annotation.result or []
    if copied := copied_entries(annotation):
        classes = (entry for entry in copied if _CHECKSUM_ID.fullmatch(entry["id"]))
        return all(entry["id"] == result_id(entry) for entry in classes) and not any(
            _was_changed(control, result, copied, task) for control in structured
        )
    # A bulk conversion has nobody's save, and the prediction may have gained regions since.
    is_converted_blank = not result and annotation.saved_by is None
    return bool(annotation.parent_prediction) and any(
        prediction.id == annotation.parent_prediction
        and (is_converted_blank or _answers(prediction.result) == _answers(result))
        for prediction in task.predictions
    )


def kept_prefill(annotation: Annotation, task: Task) -> bool | None:
    """Whether another model's answer was submitted unchanged. None if none filled the form."""
    for prediction in (each for some in task.other_predictions.values() for each in some):
        if prediction.id and prediction.id == annotation.parent_prediction:
            return _answers(prediction.result) == _answers(annotation.result or [])
    return None


def _was_changed(control: Structured, result: Result, copied: Result, task: Task) -> bool:
    """In doubt it was not: a lost vote does less harm than a label that votes for itself."""
    metas = (entry.get("meta") for entry in copied if entry.get("from_name") == control.name)
    given = {str(m["checksum"]) for m in metas if isinstance(m, dict) and "checksum" in m}
    if not given and not any(entry.get("from_name") == control.name for entry in copied):
        return False
    context = control.context(task.data)
    given |= {checksum(control, each.result, context) for each in task.predictions}
    return bool(given) and checksum(control, result, context) not in given


def _coarse(number: str) -> float:
    return round(float(number), _DECIMALS) + 0.0


def _answers(entries: Result) -> set[str]:
    return {_answer(entry) for entry in entries if _picks(entry)}


def _answer(entry: Mapping[str, Any]) -> str:
    return ascii((entry.get("from_name"), entry.get("item_index"), _picks(entry)))


def _picks(entry: Mapping[str, Any]) -> list[str]:
    value = entry.get("value")
    given = value.values() if isinstance(value, dict) else ()
    return sorted(ascii(pick) for v in given for pick in (v if isinstance(v, list) else [v]))
