"""Annotations that a second person saved. Label Studio keeps only the last version of each.

A reviewer's Update would take the annotator's vote, and the annotator's next Update the reviewer's
answer. So a record remembers what each person had there, as the mirror saw it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fairpanel.kinds import Answer
from fairpanel.studio_formats import Task, timestamp
from fairpanel_plugin.domain.records import Edit, Effort, Overwritten, Record
from fairpanel_plugin.domain.view import ProjectView


class _Saved(NamedTuple):
    key: str  # Label Studio may give a deleted annotation's id to a new one
    created_at: int
    author: str
    editor: str
    holder: str  # whose answer it is


def edits_of(
    view: ProjectView, task: Task, before: Record, kept: Overwritten
) -> dict[str, list[Any]]:
    """`before` is the task's record until now. `kept` has what an earlier mirror saw too."""
    if not (before.edits or kept) and all(each.editor == each.author for each in task.annotations):
        return {}
    saved, edits = _saved(view, task), {}
    latest = {each.holder: each for each in saved}
    for each in saved:
        effort = before.effort.get(each.author)
        voter = each.author if effort and Effort(*effort).at == each.created_at else ""
        last = Edit(*before.edits.get(each.key) or (each.author, voter, {}))
        earlier = kept.get(each.key, {}) | last.earlier
        earlier.pop(each.editor, None)
        if each.editor != last.by and last.holder in before.answers:
            earlier[last.by] = before.answers[last.holder]
        if earlier or each.editor != each.author:
            holder = each.holder if latest[each.holder] is each else ""
            edits[each.key] = list(Edit(each.editor, holder, earlier))
    return edits


def to_keep(records: Iterable[Record]) -> Overwritten:
    edits = ((key, Edit(*each)) for record in records for key, each in record.edits.items())
    return {key: edit.earlier for key, edit in edits if edit.earlier}


def overwritten(
    view: ProjectView, task: Task, edits: dict[str, list[Any]]
) -> dict[str, dict[str, Answer]]:
    """The answers of annotators and reviewers who have lost their only annotation to another."""
    saved, kept = _saved(view, task), {}
    holders = {each.holder for each in saved}
    for each in (each for each in saved if each.key in edits):
        for who, given in Edit(*edits[each.key]).earlier.items():
            if who in (each.author, *view.reviewers) and who not in holders:
                named = view.renamed(given).items()
                kept[who] = {q: answer for q, answer in named if view.config.control_of(q)}
    return {who: given for who, given in kept.items() if given}


def _saved(view: ProjectView, task: Task) -> list[_Saved]:
    """In the order of their last saves."""
    found = []
    for each in sorted(task.submitted, key=lambda each: (timestamp(each.changed_at), each.id)):
        if each.author and not each.rejected:
            at, author, editor = int(timestamp(each.created_at)), str(each.author), str(each.editor)
            holder = editor if editor in view.reviewers else author
            found.append(_Saved(f"{each.id} {at}", at, author, editor, holder))
    return found
