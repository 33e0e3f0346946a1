"""The answers in a task's annotations, each read by its control's kind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fairpanel.kinds import Answer, Condition, Control, Given, Item, Options, Structured
from fairpanel.studio_formats.annotations import latest_annotations, left_out, was_prefilled
from fairpanel.studio_formats.config import LabelConfig
from fairpanel.studio_formats.tasks import Result, Task

TaskOptions = Mapping[str, Options]  # by control

_CONTEXT = "context"
_ON_A_CHOICE = ("choice-selected", "choice-unselected")


@dataclass(frozen=True, slots=True)
class TaskVotes:
    task: Any
    answers: dict[Any, dict[str, Answer]]  # annotator -> question -> answer
    options: TaskOptions = field(default_factory=dict)
    dropped: int = 0  # votes for labels that the config lacks
    unreadable: int = 0  # results
    left_out: tuple[str, ...] = ()  # a `LeftOut` for each annotation that is no vote


@dataclass(frozen=True, slots=True)
class _Form:
    """What one annotator gave, by control."""

    classes: dict[str, Given]
    others: dict[str, Answer]
    unreadable: int


def read_task(
    config: LabelConfig, task: Task, reviewers: Collection[str] = (), *, by_email: bool = False
) -> TaskVotes:
    """`reviewers` are user ids, as text."""
    known = config.whole.structured
    latest = latest_annotations(task, reviewers, by_email=by_email, structured=known)
    options: dict[str, Options] = {
        control.name: {_CONTEXT: context}
        for control in config.structured
        if latest and (context := control.context(task.data)) is not None
    }
    forms = {who: _read_form(config, options, each.result) for who, each in latest.items()}
    dropped = 0
    for control in config.watched:
        own, unknown = control.match(task.data, [f.classes[control.name] for f in forms.values()])
        if control.prefix in config.by_prefix:
            dropped += unknown
            options |= {control.name: own} if own else {}
    answers = {}
    for who, form in forms.items():
        # A reviewer who answers some questions on a blank form leaves the rest to the voters.
        in_part = reviewers and str(who) in reviewers and not was_prefilled(latest[who], who)
        given = _answers(config, options, form, whole=False) if in_part else {}
        if given := given or _answers(config, options, form):
            answers[who] = given
    unreadable = sum(form.unreadable for form in forms.values())
    return TaskVotes(task.id, answers, options, dropped, unreadable, left_out(task, latest, known))


def context_of(control: Structured, options: TaskOptions) -> Any:
    return options.get(control.name, {}).get(_CONTEXT)


def read_answers(config: LabelConfig, options: TaskOptions, result: Result) -> dict[str, Answer]:
    """The answer to each question in one result, such as a prediction's, on a task already read."""
    return _answers(config, options, _read_form(config, options, result))


def _read_form(config: LabelConfig, options: TaskOptions, result: Result | None) -> _Form:
    if result is None:
        return _Form({c.name: {None: None} for c in config.watched}, {}, bool(config.structured))
    others, unreadable = {}, 0
    for control in config.structured:
        answer, lost = control.read(result, context_of(control, options))
        unreadable += lost
        if answer is not None:
            others[control.name] = answer
    return _Form({c.name: c.read(result) for c in config.watched}, others, unreadable)


def _answers(
    config: LabelConfig, options: TaskOptions, form: _Form, *, whole: bool = True
) -> dict[str, Answer]:
    """Unless the form is `whole`, a control that was left untouched says nothing."""
    answers: dict[str, Answer] = {}
    given = form.classes
    for control in config.controls:
        was_shown = partial(_was_shown, config, control, given) if whole else lambda item: False
        answers |= control.answers(options.get(control.name, {}), given[control.name], was_shown)
    for other in config.structured:
        if (answer := form.others.get(other.name)) is None:
            continue
        blank_counts = whole and not _was_hidden(config, other, given)
        if blank_counts or answer != other.read([], context_of(other, options))[0]:
            answers[other.prefix] = answer
    return answers


def _was_hidden(config: LabelConfig, control: Structured, form: dict[str, Given]) -> bool:
    """By a choice. A drawing tool works even if its tag is never shown."""
    conditions = (c for c in config.conditions.get(control.name, ()) if c.when in _ON_A_CHOICE)
    return not all(_holds(config, condition, form, None) for condition in conditions)


def _was_shown(config: LabelConfig, control: Control, form: dict[str, Given], item: Item) -> bool:
    return all(_holds(config, condition, form, item) for condition in control.conditions)


def _holds(config: LabelConfig, condition: Condition, form: dict[str, Given], item: Item) -> bool:
    if condition.when not in _ON_A_CHOICE:
        # Whether a region was ever selected leaves no trace in the result.
        return condition.when == "no-region-selected"
    selected = any(
        control.meets(condition, answer)
        for control in config.watched
        for at, answer in form[control.name].items()
        if answer is not None and (item is None or at in (item, None))
    )
    return selected == (condition.when == "choice-selected")
