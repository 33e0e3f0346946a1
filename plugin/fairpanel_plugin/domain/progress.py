"""The jobs, and what they leave for each other and for whoever asks how a project is doing."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeVar

import msgspec

from fairpanel.base import Problem
from fairpanel_plugin.domain.records import Record

_T = TypeVar("_T")

# Several times as fast as `json`. The hook is for numpy's numbers and texts.
to_json = msgspec.json.Encoder(enc_hook=lambda value: value.item()).encode


def from_json(encoded: bytes) -> Any:
    try:
        return msgspec.json.decode(encoded)
    except ValueError:  # `json` is slower, but takes NaN and half a surrogate pair
        return json.loads(encoded)


class JobName(StrEnum):
    LABEL = "label"
    SYNC = "sync"
    AGGREGATE = "aggregate"
    RERANK = "rerank"
    REPORT = "report"
    ALERT = "alert"
    OPT_INS = "opt_ins"
    OVERLAP = "overlap"
    REOPEN = "reopen"
    MEND = "mend"
    IMPORTS = "imports"
    DISCONNECT = "disconnect"

    @property
    def queue(self) -> str:
        return "fast" if self is JobName.LABEL else "slow"


SWEEP_SECONDS = 15


LABELLING_JOBS = (JobName.SYNC, JobName.LABEL, JobName.AGGREGATE, JobName.OVERLAP, JobName.REOPEN)


def batches(items: Sequence[_T], size: int) -> Iterator[Sequence[_T]]:
    return (items[at : at + size] for at in range(0, len(items), size))


def checksum(*values: Any) -> str:
    """Stored records and versions hold these, so it must go on giving the same."""
    return f"{zlib.crc32(ascii(values).encode()):x}"


@dataclass(frozen=True)
class Scan:
    """A read of a project's tasks, which may take many turns."""

    under: tuple[str, int]  # the project's reading version and overlap when it began
    since: str | None  # none for a read in full
    watermark: str  # the next scan's `since`
    stamp: int
    page_size: int
    after: int = 0  # the last task that was read
    listed: bool = False


@dataclass(frozen=True)
class TaskUpdate:
    """One of ours, noted before it is sent, until nothing that it collided with can be running."""

    created_at: str  # of the task, since its id may be given to another
    at: float
    checks: list[float]  # the times of those to come
    finished_short: bool  # it was to stay finished, though below its overlap
    count_tells: bool  # it had no answer yet, and did not set the count of annotations


@dataclass(frozen=True)
class FitInfo:
    id: str
    version: str  # of the settings, roster and config
    at: float
    seconds: float  # that it took
    votes: int  # this and the next are the mirror's totals at the time
    edits: int
    settled: bool  # made from scratch, on a quiet project
    checked: bool  # every label has been compared with it
    warnings: list[str]
    revision: int  # of the models that made it
    provisional: bool  # made while many tasks' texts were yet to be encoded

    @property
    def is_complete(self) -> bool:
        return self.checked and not self.provisional


@dataclass(frozen=True)
class FollowUp:
    """What the jobs that build on the labels were last asked to run for."""

    fit: str | None
    revision: str
    edits: int


@dataclass(frozen=True)
class Failure:
    since: float
    times: int
    message: str
    at: float
    job: str = ""
    remedy: str = ""
    about: Mapping[str, object] = field(default_factory=dict)

    @property
    def problem(self) -> Problem:
        return Problem(self.message, self.remedy, self.about)


@dataclass(frozen=True)
class ChangedSetting:
    """One of the project's settings in Label Studio, which `disconnect` puts back."""

    was: Any
    set: Any


@dataclass(frozen=True)
class ReportsProject:
    id: int
    created_at: str
    config: str  # ours, as it was when the project was last brought up to date


@dataclass(frozen=True)
class Leaving:
    """How far a project has got in being disconnected."""

    tasks: int
    taken_over: bool  # by another service, so nothing in Label Studio is ours
    erased: bool = False  # the roster, and all that came of it
    after: int = 0  # the last task that holds nothing of ours any more
    done: int = 0
    closed_to: int = 0  # the last task that has its own overlap back


@dataclass(frozen=True)
class Presence:
    tasks: int  # that they have voted on or skipped
    known_since: float
    worked_at: float = 0  # when that number was last seen to grow

    @property
    def seen_at(self) -> float:
        return max(self.known_since, self.worked_at)


def presence_now(
    last: Mapping[str, Presence], records: Iterable[Record], expected: Iterable[str], now: float
) -> dict[str, Presence]:
    """By user id: everyone who has worked on the project, and those who are `expected` to."""
    tasks = Counter(who for record in records for who in (*record.answers, *record.abstained))
    found = {}
    for who in sorted({*tasks, *expected}):
        was = last.get(who) or Presence(0 if last else tasks[who], now)
        worked_at = now if tasks[who] > was.tasks else was.worked_at
        found[who] = Presence(tasks[who], was.known_since, worked_at)
    return found
