"""What we remember about one task: its votes, and the predictions of ours that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairpanel.kinds import Answer
from fairpanel.studio_formats import FormHistory, TaskOptions

# By annotation, what others had saved in it before, by user id. Label Studio no longer has it.
Overwritten = dict[str, dict[str, dict[str, Answer]]]


class Effort(NamedTuple):
    """What one annotation took."""

    at: int  # Unix time
    seconds: float  # zero if unknown, as for imports
    kept_prefill: bool | None = None


class Edit(NamedTuple):
    """An annotation that someone other than its author has saved, at any time."""

    by: str  # who saved it last
    holder: str  # whose answers in the record are this annotation's, if anyone's
    earlier: dict[str, dict[str, Answer]]  # what the others had saved, by user id


@dataclass(slots=True)
class Published:
    """One of our predictions, reduced to what tells whether it is still right."""

    id: int | None  # a bulk import does not say which id it gave
    fingerprint: str
    labels: dict[str, Answer]  # by question
    numbers: list[float]  # every probability, in a fixed order


@dataclass(slots=True)
class Record:
    """It is never changed. Freezing it would triple the time that it takes to make."""

    task: int
    finished: bool
    overlap: int
    answers: dict[str, dict[str, Answer]]  # user id -> question -> answer, in the order of voting
    published: list[Published] = field(default_factory=list)
    foreign_predictions: int = 0  # those of other models
    annotations: int = 0  # as Label Studio counts them
    abstained: list[str] = field(default_factory=list)  # saw the task and gave no answer
    options: TaskOptions = field(default_factory=dict)  # such as the task's dynamic choices
    dropped: int = 0  # votes that fit no label
    unreadable: int = 0  # results
    gold: Any = None  # the value in the gold column
    columns: dict[str, Any] = field(default_factory=dict)  # our columns in the task's data
    text: str | None = None  # the digest of the text that its prior is learnt from
    verdicts: dict[str, list[Any]] = field(default_factory=dict)  # another model's, by question
    prefilled: bool | None = None  # true if someone saw that model's answer before voting
    # Only the report reads these two, so a change to them is no reason to refit.
    fields: dict[str, str] = field(default_factory=dict)  # those to compare by
    judged: dict[str, list[Any]] = field(default_factory=dict)  # by model: verdicts, prefilled
    reopened: dict[str, int] = field(default_factory=dict)  # our mark in its `meta`
    lineup: list[Any] = field(default_factory=list)  # a `Lineup`: what it compares
    effort: dict[str, list[Any]] = field(default_factory=dict)  # an `Effort`, by user id
    blank: int = 0  # of those who abstained, the ones who submitted rather than skipped
    unflagged: bool = False  # it has reached its overlap, but `is_labeled` says otherwise
    traces: list[list[Any]] = field(default_factory=list)  # each a `Trace`
    left_out: Sequence[str] = ()  # as in `TaskVotes`, like the next two
    too_large: Sequence[str] = ()
    strangers: Sequence[str] = ()
    edits: dict[str, list[Any]] = field(default_factory=dict)  # an `Edit`, by annotation
    # As the mirror held it, if it was fetched by id. `replace` does not copy it.
    stored: bytes = field(default=b"", init=False, compare=False, repr=False)

    @property
    def votes(self) -> int:
        return sum(map(len, self.answers.values()))


@dataclass(frozen=True)
class Ruling:
    """The manager's answers on one task. They are no annotation, so they change nobody's vote."""

    answers: dict[str, Any]  # by question
    seen: list[int]  # when each vote that the manager saw was cast

    def holds_for(self, record: Record) -> bool:
        """Label Studio may give a deleted task's id to a new one."""
        return any(Effort(*each).at in self.seen for each in record.effort.values())


@dataclass(frozen=True)
class FormPast:
    """What the earlier configs and the votes say about how the records are to be read."""

    aliases: dict[str, str] = field(default_factory=dict)  # that changed, as renames
    history: FormHistory = field(default_factory=FormHistory)
