"""Every value that the store holds beside the mirror and the schedule, as JSON in a Redis hash."""

import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError, create_model
from redis import Redis

from fairpanel.studio_formats import FormVersion, Prediction
from fairpanel_plugin.disclosure import VoteSnapshot
from fairpanel_plugin.domain import (
    Alert,
    AnnotatorRanking,
    ChangedSetting,
    Decisions,
    DisparityWatch,
    Failure,
    FitInfo,
    Flaw,
    FollowUp,
    FormPast,
    ImportHold,
    ImportWatch,
    JobName,
    Leaving,
    Message,
    Overwritten,
    Presence,
    Reopening,
    ReportsProject,
    Retry,
    Ruling,
    Scan,
    Spending,
    SyncWatch,
    TaskUpdate,
    Team,
)
from fairpanel_plugin.store.server import Server

_T = TypeVar("_T")

Json = dict[str, Any]

dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Document:
    """Reading an attribute asks Redis, and setting one writes to it."""

    # Whether a write waits for the disk: for all that a person may have entered.
    waits_for_disk: ClassVar[bool] = True

    def __init__(self, redis: Redis, key: str) -> None:
        self._redis: Any = redis
        self._key = key
        self._unsaved: dict[str, str] | None = None

    @contextmanager
    def together(self) -> Iterator[Self]:
        """What is set within is stored at the end: all of it, or none."""
        batch = type(self)(self._redis, self._key)
        batch._unsaved = {}
        yield batch
        self._save(batch._unsaved)

    def transaction(self, change: Callable[[Self], None]) -> None:
        """Like `together`, and done again if another writer came between."""

        def attempt(pipe: Any) -> None:
            with type(self)(pipe, self._key).together() as batch:
                change(batch)
                pipe.multi()

        with self._writing():
            self._redis.transaction(attempt, self._key)

    def export(self) -> dict[str, Any]:
        stored = self._redis.hgetall(self._key)
        return {name.decode(): json.loads(value) for name, value in stored.items()}

    def load(self, exported: Mapping[str, Any]) -> None:
        self._save({name: dumps(value) for name, value in exported.items()})

    @classmethod
    def check(cls, exported: Mapping[str, Any]) -> None:
        """Raises pydantic's ValidationError unless every attribute could be read."""
        kinds: Any = {f.key: (f.kind, None) for f in vars(cls).values() if isinstance(f, Stored)}
        create_model(cls.__name__, **kinds).model_validate(exported)

    def _save(self, texts: dict[str, str]) -> None:
        if self._unsaved is not None:
            self._unsaved |= texts
        elif texts:
            with self._writing():
                self._redis.hset(self._key, mapping=texts)

    def _writing(self) -> AbstractContextManager[None]:
        return Server(self._redis).on_disk() if self.waits_for_disk else nullcontext()


class Stored(Generic[_T]):
    """An attribute of a document. `key` is its name in Redis, where that differs."""

    def __init__(self, default: _T, key: str = "") -> None:
        self.default, self.key = default, key

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = self.key or name

    @property
    def kind(self) -> Any:
        return get_args(vars(self)["__orig_class__"])[0]

    @cached_property
    def _adapter(self) -> TypeAdapter[_T]:
        return TypeAdapter(self.kind)

    def __get__(self, document: Document, owner: type) -> _T:
        text = document._redis.hget(document._key, self.key)
        return (
            copy(self.default) if text is None else self._adapter.validate_python(json.loads(text))
        )

    def __set__(self, document: Document, value: _T) -> None:
        document._save({self.key: dumps(self._adapter.dump_python(value))})


class Derived(Stored[_T]):
    """It can be worked out again, so what another version stored in another shape is as none."""

    def __get__(self, document: Document, owner: type) -> _T:
        try:
            return super().__get__(document, owner)
        except ValidationError:
            return copy(self.default)


class ConnectionState(Document):
    """The fields of a `Connection`."""

    created_at = Stored[str]("")
    revision = Stored[str]("")


class ProjectState(Document):
    """What the jobs can work out again from Label Studio."""

    waits_for_disk = False

    # The project, as the last sync saw it
    title = Stored[str | None](None)
    config = Stored[str | None](None)
    form_past = Stored[FormPast | None](None)
    overlap = Stored[int | None](None)
    studio_tasks = Stored[int](0)
    least_overlap = Stored[int](1)  # what the project's settings promise every task
    one_vote_tasks = Stored[int](0)  # finished below that before we came, and left so
    overlap_percent = Stored[int](100)
    skips_take_places = Stored[bool](False)
    managers = Stored[list[str]]([])
    gone = Stored[bool](False)
    seen_at = Stored[float](0)
    other_service = Stored[int](0)  # its `Connection.since`
    # Syncing
    webhook_at = Stored[float | None](None)
    webhook = Stored[Literal["", "owed", "refused"]]("")  # why it is not registered
    webhook_checked_at = Stored[float](0)
    scan = Stored[Scan | None](None)
    watermark = Stored[str | None](None)
    reading = Stored[str | None](None)  # the mirror takes no record that was read under another
    read_under = Stored[str | None](None)
    read_in_full_at = Stored[float](0)
    gaps_after_full_reads = Stored[list[list[int]]]([])
    reread_asked = Stored[int](0)  # a stamp, like the next three
    reread_from = Stored[int](0)
    sync_asked = Stored[int](0)
    synced_from = Stored[int](0)
    checked_at = Stored[float](0)  # the last sync that did more than glance
    looks = Stored[str]("")  # the digest of its counts and settings then
    synced_at = Stored[float | None](None)
    # Labelling
    fit = Stored[Json | None](None)
    fit_info = Stored[FitInfo | None](None)
    weights = Stored[Json]({})  # a table, as pandas splits it
    not_on_roster = Stored[list[str]]([])
    refused_task = Stored[int | None](None)
    bulk_refusals = Stored[int](0)
    bulk_refused_under = Stored[str | None](None)
    followed_up = Stored[FollowUp | None](None)
    # Reopening
    reopening = Stored[Reopening | None](None)
    cleared = Stored[dict[int, int]]({})  # by task, the votes with which it may be labelled
    failed_moves = Stored[dict[int, int]]({})  # by task, how many in a row
    # What builds on the labels
    rerank_after = Stored[float](0)
    ranking = Derived[AnnotatorRanking | None](None)
    gold_problems = Stored[list[str]]([])
    next_tasks = Stored[dict[str, list[int]] | None](None)  # by user id; none until planned
    tab_presence = Stored[dict[str, Presence]]({})
    report = Stored[Json | None](None)
    alerts_judged = Stored[VoteSnapshot | None](None)  # those on secret attributes
    report_url = Stored[str | None](None)
    report_withdrawn = Stored[bool](False)
    undelivered = Stored[dict[str, Retry]]({})  # by destination
    last_error = Stored[Failure | None](None)

    def drop_derived(self) -> None:
        """All that was worked out from the roster, or may quote it."""
        names = ["fit", "fit_info", "weights", "not_on_roster", "ranking", "report", "reopening"]
        names += ["next_tasks", "followed_up", "last_error", "cleared", "alerts_judged"]
        fields = [*(vars(ProjectState)[name] for name in names), *_FAILURES.values()]
        self._redis.hdel(self._key, *(field.key for field in fields))

    def failure(self, job: JobName) -> Failure | None:
        return _FAILURES[job].__get__(self, type(self))

    def set_failure(self, job: JobName, failure: Failure | None) -> None:
        if failure is None:  # which must leave no trace of a project that was just deleted
            self._redis.hdel(self._key, _FAILURES[job].key)
        else:
            _FAILURES[job].__set__(self, failure)


_FAILURES = {job: Stored[Failure | None](None, f"failure:{job}") for job in JobName}


class UpdateLog(Document):
    """Apart from the project's state, where each webhook would make a transaction start again."""

    waits_for_disk = False

    by_task = Derived[dict[int, TaskUpdate]]({})


class DurableState(Document):
    """What nothing else remembers, and so goes into backups."""

    history = Stored[list[Json]]([])
    alerts = Stored[dict[str, Alert]]({})  # those that are open
    outbox = Stored[list[Message]]([])  # oldest first
    disparity_watch = Stored[DisparityWatch | None](None, "watch:disparity")
    share_watch = Stored[dict[str, int]]({}, "watch:share")  # the votes when each alert resolved
    annotator_watch = Stored[dict[str, int]]({}, "watch:annotator")  # tasks when last flagged
    sync_watch = Stored[SyncWatch | None](None, "watch:sync")
    presence = Stored[dict[str, Presence]]({})  # of those who could give more votes
    notified = Stored[list[str] | None](None)  # the destinations that know of the open alerts
    # The `Decisions`, which outlast the connection
    rulings = Stored[dict[int, Ruling]]({})
    ruled_at = Stored[dict[int, dict[str, float]]]({})
    spending = Stored[Spending](Spending())
    overwritten = Stored[Overwritten]({})
    overwritten_revision = Stored[str]("")
    rulings_revision = Stored[str]("")
    forms = Stored[list[FormVersion]]([])  # each labeling config that was seen, oldest first
    created_at = Stored[str]("")  # of the project that they are about, while it has no connection
    settings_since = Stored[int](0)  # the `Connection.since` at which they last changed
    # What we changed in Label Studio
    changed = Stored[dict[str, ChangedSetting]]({})
    overlap = Stored[int | None](None)  # what a manager asked of every task
    has_reopened = Stored[bool](False)  # some task may carry our mark, or wait for a decision
    columns = Stored[list[str]]([])
    tabs = Stored[dict[str, str]]({})  # our name for each, by its id
    leaving = Stored[Leaving | None](None)
    owed_labels = Stored[dict[int, Prediction]]({})  # of reopened tasks, while `disconnect` runs
    removing = Stored[bool](False)  # on leaving, our predictions, columns and report go too

    @property
    def decisions(self) -> Decisions:
        return Decisions(self.rulings, self.ruled_at, self.spending, self.overwritten)

    @decisions.setter
    def decisions(self, new: Decisions) -> None:
        self.rulings, self.ruled_at, self.spending = new.rulings, new.ruled_at, new.spending
        self.overwritten, self.rulings_revision = new.overwritten, secrets.token_hex(8)


class ServiceState(Document):
    waits_for_disk = False  # but a token, a pause and a yes are set within `Store.on_disk`

    public_url = Stored[str]("")
    manager_url = Stored[str]("")
    token = Stored[str]("")
    pipeline_token = Stored[str]("")  # its digest
    refused_tokens = Stored[list[str]]([])  # their digests, oldest first
    paused = Stored[bool](False)
    overlap_changes_until = Stored[float](0)  # at the latest; 0 once it is done
    flaw = Stored[Flaw](Flaw.UNKNOWN)
    import_watch = Stored[ImportWatch | None](None)  # while there is the flaw, or a loss to it
    import_hold = Stored[ImportHold](ImportHold())
    members_revision = Stored[str]("")
    backup_series = Stored[int](0)  # in the names of the automatic backups of this Redis's data
    reports_project = Stored[ReportsProject | None](None)
    reports_claim = Stored[float](0)  # when a worker set out to create that project


class TeamState(Document):
    team = Stored[Team](Team())
    revision = Stored[str]("")
    connects_new = Stored[bool](False)  # `team.seen` says so too, but is slow to read
