"""Keeping what was typed into the settings form, when it must be shown again.

The form carries its first values in `was`, so what was typed can be told from what someone else
has changed since.
"""

import json

from werkzeug.datastructures import MultiDict

from fairpanel_plugin.web.manager.panel_form import Form

_NOT_SETTINGS = {"csrf", "was", "revision", "shape", "overlap_was", "confirmed", "file"}
_NOT_SETTINGS |= {"controls", "has_controls"}  # `control_fields` keeps those


def typed_changes(sent: Form) -> dict[str, list[str]]:
    was = _first_values(sent)
    names = {*sent, *was} - _NOT_SETTINGS if was else set()
    return {n: sent.getlist(n) for n in names if _plain(sent.getlist(n)) != _plain(was.getlist(n))}


def with_typed(stored: Form, sent: Form) -> Form:
    """Shares and ranges go by position, so they are dropped if the roster's groups have changed."""
    shown, is_alike = stored.copy(), _first_values(sent).get("shape") == stored["shape"]
    for name, values in typed_changes(sent).items():
        if is_alike or not name.startswith(("share-", "bins-")):
            shown.setlist(name, values)
    return MultiDict(list(shown.items(multi=True)))


def _first_values(sent: Form) -> Form:
    try:
        return MultiDict({k: list(map(str, v)) for k, v in json.loads(sent["was"]).items()})
    except (KeyError, ValueError, TypeError, AttributeError):
        return MultiDict()


def _plain(values: list[str]) -> list[str]:
    return sorted(filter(None, (" ".join(value.split()) for value in values)))
