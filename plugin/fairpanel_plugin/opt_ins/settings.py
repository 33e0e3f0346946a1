"""Changing a project's settings so that they can be put back."""

from collections.abc import Callable, Collection
from typing import Any

from fairpanel_plugin.domain import ChangedSetting
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import ProjectInfo, Studio, get_project, update_project

# Label Studio's name -> ours, in the order in which they can be restored.
_FIELDS = {
    "model_version": "model_version",
    "show_collab_predictions": "prefills",
    "maximum_annotations": "overlap",
}


def change_settings(
    studio: Studio,
    project: int,
    durable: DurableState,
    check: Callable[[ProjectInfo], None] = lambda info: None,
    **values: Any,
) -> None:
    """One call for each, in order, since turning pre-filling off clears the model version.

    `check` may refuse, and sees the very read that each change rests on.
    """
    for name, value in values.items():
        check(info := get_project(studio, project))
        if (now := getattr(info, _FIELDS[name])) != value:
            changed = durable.changed
            changed[name] = ChangedSetting(changed[name].was if name in changed else now, value)
            durable.changed = changed  # first, in case the reply is lost
            update_project(studio, project, **{name: value})


def restore_settings(
    studio: Studio, project: int, durable: DurableState, names: Collection[str] = tuple(_FIELDS)
) -> None:
    """A setting that someone has changed since stays as they left it."""
    changed = durable.changed
    for name in [name for name in _FIELDS if name in names and name in changed]:
        if getattr(get_project(studio, project), _FIELDS[name]) == changed[name].set:
            update_project(studio, project, **{name: changed[name].was})
        del changed[name]
        durable.changed = changed
