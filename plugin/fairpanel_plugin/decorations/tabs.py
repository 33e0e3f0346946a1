"""Our tabs in the Data Manager: "Contested", and each annotator's next tasks."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairpanel_plugin.store.documents import Documents
from fairpanel_plugin.studio.client import Studio
from fairpanel_plugin.studio.tasks import task_filter
from fairpanel_plugin.studio.views import delete_view, list_views, save_view

CONTESTED = "contested"  # once made, its filter is the manager's to change
CONTESTED_BELOW = 0.7
MOST_NEXT_TABS = 100
MOST_NEXT_TASKS = 100

Tab = dict[str, Any]

_MARK = "fairpanel"
_NO_TASK = 0


def contested_tab() -> Tab:
    # Tasks with no prediction have no score, and match no number.
    contested = task_filter("predictions_score", "less", "Number", CONTESTED_BELOW)
    return _tab("Contested", "and", [contested]) | {"ordering": ["tasks:predictions_score"]}


def next_tab(name: str, tasks: Sequence[int]) -> Tab:
    # `in_list` would be shorter, but a saved tab with it stops the Data Manager from loading.
    ids = [task_filter("id", "equal", "Number", task) for task in tasks or [_NO_TASK]]
    return _tab(f"Next: {name}", "or", ids)


def set_tabs(studio: Studio, project: int, kept: Documents, wanted: Mapping[str, Tab]) -> None:
    """Leave exactly the wanted tabs of ours. The Data Manager drops our mark, so ids are kept."""
    known: dict[str, str] = kept.get("tabs", {})
    views = list_views(studio, project)
    ours: dict[str, Any] = {}
    for view in views:
        key = known.get(str(view["id"])) or (view["data"] or {}).get(_MARK)
        if key in wanted and key not in ours:
            ours[key] = view
        elif key:
            delete_view(studio, view["id"])
    if wanted and not views:  # or one of ours would become the tab that everyone lands on
        save_view(studio, project, None, {"title": "Default", "type": "list", "target": "tasks"})
    ids = {}
    for key, tab in wanted.items():
        view = ours.get(key)
        if view is None:
            view = {"id": save_view(studio, project, None, tab | {_MARK: key})}
        elif key != CONTESTED and _shown(view["data"]) != _shown(tab):
            save_view(studio, project, view["id"], view["data"] | tab)
        ids[str(view["id"])] = key
    if ids != known:
        kept.put(tabs=ids)


def _tab(title: str, conjunction: str, filters: list[dict[str, Any]]) -> Tab:
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": conjunction, "items": filters},
    }


def _shown(tab: Tab) -> list[Any]:
    items = (tab.get("filters") or {}).get("items", [])
    return [(item["filter"], item["operator"], item["value"]) for item in items]
