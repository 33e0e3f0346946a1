"""JSON_MIN and CSV exports, which have one row per annotation, turned into tasks of one each."""

from collections.abc import Iterator
from typing import Any

from fairpanel.base import Shelf, column_key, spelt_like
from fairpanel.kinds import KINDS
from fairpanel.studio_formats.config import LabelConfig
from fairpanel.studio_formats.flat_cells import (
    BOOKKEEPING,
    Row,
    decoded,
    id_of,
    is_annotation,
    values_of,
)
from fairpanel.studio_formats.flat_columns import guess_columns


def rows_as_tasks(
    rows: Shelf, config: LabelConfig | None, match: tuple[str, ...] = ()
) -> tuple[Iterator[dict[str, Any]], list[str]]:
    """The tasks, and warnings about what these formats cannot say."""
    if config is None:
        names, remarks = guess_columns(rows, match)
        warning = f"With no labeling config, votes were looked for in: {', '.join(names)}."
        return (_task(row, names, {*names, *remarks}, set()) for row in rows), [warning]
    per_item = [control.name for control in config.controls if control.per_item]
    ours = {name for tag in config.tags for name in (tag.name, f"{tag.name}_transcript")}
    tasks = (_task(row, config.names, ours, set(per_item)) for row in _respelt(rows, config))
    return tasks, list(map(_lacks_items, per_item))


def _respelt(rows: Shelf, config: LabelConfig) -> Iterator[Row]:
    same = spelt_like(map(str, rows[0]), config.names, column_key)
    # A data column may be named like a control, but then the control's own is there too.
    same = {typed: name for typed, name in same.items() if not any(name in row for row in rows)}
    for row in rows:
        yield {same.get(key, key): cell for key, cell in row.items()} if same else row


def _task(row: Row, names: list[str], ours: set[str], unreadable: set[str]) -> dict[str, Any]:
    data = {k: decoded(cell) for k, cell in row.items() if k not in BOOKKEEPING and k not in ours}
    annotations = [_annotation(row, names, unreadable)] if is_annotation(row) else []
    id = row["id"] if id_of(row.get("id")) else ""
    return {"id": id, "data": data, "annotations": annotations}


def _annotation(row: Row, names: list[str], unreadable: set[str]) -> dict[str, Any]:
    result = [{"from_name": name, "value": None} for name in unreadable]
    for name in names:
        if name not in unreadable:
            result += [_entry(name, value) for value in values_of(row.get(name))]
    number, author = id_of(row["annotation_id"]), row.get("annotator")
    if author == "None":  # as these formats write a deleted user
        author = None
    return {
        "id": int(number) if number.isdecimal() and len(number) < 20 else 0,
        "completed_by": author if isinstance(author, dict) else id_of(author),
        "created_at": row.get("created_at"),
        "updated_at": row.get("updated_at"),
        "last_action": row.get("last_action"),
        "result": result,
    }


def _entry(name: str, value: dict[str, Any]) -> dict[str, Any]:
    tag = next((kind.tag for kind in KINDS if kind.value_key in value), "other")
    return {"from_name": name, "type": tag, "value": value}


def _lacks_items(name: str) -> str:
    return f"Left out {name}: only a JSON export says which item each of its answers is about."
