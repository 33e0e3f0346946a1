"""The cells of a JSON_MIN or CSV export."""

import json
from collections.abc import Mapping
from typing import Any

from fairpanel.base import id_key
from fairpanel.kinds import KINDS, json_text

Row = Mapping[str, Any]

ROW_KEYS = frozenset({"id", "annotator", "annotation_id"})
BOOKKEEPING = ROW_KEYS | {"agreement", "created_at", "history", "lead_time", "updated_at"}
BOOKKEEPING |= {"last_action"}

_BARE_KEY = next(kind.value_key for kind in KINDS if kind.exported_bare)


def values_of(cell: Any) -> list[dict[str, Any]]:
    """A lone choice is written bare: a string, or a list for a path. All else keeps its object."""
    value = decoded(cell)
    if is_blank(value):
        return []
    if isinstance(value, dict):
        return [value]
    if isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
        return [entry if isinstance(entry, dict) else {_BARE_KEY: [entry]} for entry in value]
    return [{_BARE_KEY: [value]}]


def decoded(cell: Any) -> Any:
    """CSV holds as JSON text what JSON_MIN holds as lists and objects."""
    if isinstance(cell, str) and cell.startswith(('{"', '["', "[{", "[[")):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            pass
    return cell


def is_blank(cell: Any) -> bool:
    return not isinstance(cell, dict | list) and (json_text(cell) == "" or cell != cell)


def is_annotation(row: Row) -> bool:
    return not is_blank(row.get("annotation_id"))


def id_of(cell: Any) -> str:
    return "" if is_blank(cell) or not json_text(cell) else id_key(cell)
