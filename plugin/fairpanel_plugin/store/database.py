"""The store as a whole, each project's part of it, and the sessions of the manager's page."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from redis import Redis
from redis.exceptions import LockError

from fairpanel.base import InputError
from fairpanel_plugin.domain import Connection, Decisions, Team
from fairpanel_plugin.store import keys
from fairpanel_plugin.store.migrations import STORE_FORMAT, upgrade_store
from fairpanel_plugin.store.mirror import Features, Mirror
from fairpanel_plugin.store.schedule import Schedule, SharedPace
from fairpanel_plugin.store.server import Server, without_waiting
from fairpanel_plugin.store.state import (
    ConnectionState,
    DurableState,
    ProjectState,
    ServiceState,
    TeamState,
    UpdateLog,
    dumps,
)

_CONNECTION = TypeAdapter(Connection)
_LOCK_SECONDS = 15

SESSION_SECONDS = 12 * 3600

Note = tuple[str, str]  # its tone and its text


class ProjectStore:
    def __init__(self, redis: Redis, project: int) -> None:
        self._redis: Any = redis
        self._server, self._keys = Server(redis), keys.ProjectKeys(project)
        self._connection = ConnectionState(redis, self._keys.connection)
        self.id = project
        self.mirror = Mirror(redis, project)
        self.features = Features(redis, project)
        self.state = ProjectState(redis, self._keys.state)
        self.updates = UpdateLog(redis, self._keys.updates)
        self.durable = DurableState(redis, self._keys.durable)

    def revision(self) -> str:
        return self._connection.revision

    def connection(self) -> Connection | None:
        stored = self._connection.export()  # in one read, since a save may come at any time
        return _CONNECTION.validate_python(stored | {"project": self.id}) if stored else None

    def save(self, connection: Connection) -> None:
        fields = _CONNECTION.dump_python(connection, exclude={"project"})
        with self._server.on_disk():
            self._redis.set(keys.FORMAT, STORE_FORMAT, nx=True)
            self._connection.load(fields | {"revision": secrets.token_hex(8)})

    def secret(self) -> str | None:
        """The webhook's secret. A project has one exactly while its jobs may run."""
        stored = self._redis.hget(keys.CONNECTED, self.id)
        return stored.decode() if stored else None

    def activate(self, secret: str) -> None:
        with self._server.on_disk():
            self._redis.hset(keys.CONNECTED, self.id, secret)

    def deactivate(self) -> None:
        self._redis.hdel(keys.CONNECTED, self.id)

    def clear(self) -> None:
        """Drop all that can be rebuilt from Label Studio."""
        self._redis.unlink(self._keys.state, *self._keys.mirror)

    def delete(self) -> None:
        with self._server.on_disk(), self._redis.pipeline() as pipe:
            pipe.hdel(keys.CONNECTED, self.id).unlink(*self._keys.all).execute()

    def leave(self, columns: list[str]) -> None:
        """Delete all but the decisions, the form's changes, and the names of our columns."""
        forms = self.durable.forms
        decisions, created_at = self.durable.decisions, self.created_at()
        with self._server.on_disk(), self._redis.pipeline() as pipe:
            pipe.hdel(keys.CONNECTED, self.id).unlink(*self._keys.all)
            kept = DurableState(pipe, self._keys.durable)
            if decisions != Decisions():
                kept.decisions, kept.created_at = decisions, created_at
            if len(forms) > 1:
                kept.forms, kept.created_at = forms, created_at
            if columns:
                kept.columns, kept.created_at = columns, created_at
            pipe.execute()

    def created_at(self) -> str:
        """Of the project that had this id when anything was stored. Empty if nothing was."""
        return self._connection.created_at or self.durable.created_at

    def clear_for(self, created_at: str) -> None:
        """Label Studio may give a deleted project's id to a new one."""
        if self.created_at() not in ("", created_at):
            self.delete()

    @contextmanager
    def suspended(self, seconds: int) -> Iterator[None]:
        """No job starts within. If this process is killed, they resume after so long."""
        self._redis.set(self._keys.suspended, 1, ex=seconds)
        try:
            yield
        finally:
            self._redis.delete(self._keys.suspended)

    def is_suspended(self) -> bool:
        return bool(self._redis.exists(self._keys.suspended))


class Store(Server):
    def __init__(self, redis: Redis) -> None:
        super().__init__(redis)
        self._team = TeamState(redis, keys.TEAM)
        self.schedule = Schedule(redis)
        self.pace = SharedPace(redis)
        self.service = ServiceState(redis, keys.SERVICE)

    def check_format(self) -> None:
        stored = int(self.redis.get(keys.FORMAT) or STORE_FORMAT)
        if stored > STORE_FORMAT:
            raise InputError(
                f"Redis holds data of format {stored}, and this fairpanel reads format "
                f"{STORE_FORMAT}. Upgrade fairpanel."
            )
        if stored < STORE_FORMAT:
            with without_waiting():  # after a crash, it is done again
                self.redis.transaction(partial(upgrade_store, stored_projects(self)), keys.FORMAT)

    def project(self, project: int) -> ProjectStore:
        return ProjectStore(self.redis, project)

    def projects(self) -> list[int]:
        return sorted(map(int, self.redis.hkeys(keys.CONNECTED)))

    def team(self) -> Team:
        return self._team.team

    def revision(self) -> list[str]:
        """Changes with all that people enter."""
        projects = map(self.project, self.projects())
        each = (
            p.revision() + p.durable.rulings_revision + p.durable.overwritten_revision
            for p in projects
        )
        return [self._team.revision, self.service.flaw, *each]

    def connects_new(self) -> bool:
        return self._team.connects_new

    @contextmanager
    def team_lock(self) -> Iterator[None]:
        """Hold it from reading the team to saving it, or a project's copy of it."""
        lock = self.redis.lock(keys.TEAM_LOCK, timeout=_LOCK_SECONDS, sleep=0.02)
        if not lock.acquire(blocking_timeout=_LOCK_SECONDS + 5):
            raise InputError("Someone else is changing the team. Try again in a moment.")
        try:
            yield
        finally:
            with suppress(LockError):
                lock.release()

    def save_team(self, team: Team, connections: Iterable[Connection] = ()) -> None:
        """With the projects that follow it: all or none."""
        with self.on_disk(), self.redis.pipeline() as pipe:
            pipe.set(keys.FORMAT, STORE_FORMAT, nx=True)
            stored = TeamState(pipe, keys.TEAM)
            stored.team, stored.connects_new = team, team.seen is not None
            stored.revision = secrets.token_hex(8)
            for connection in connections:
                ProjectStore(pipe, connection.project).save(connection)
            pipe.execute()

    def take_turn(self, name: str, seconds: int) -> bool:
        """True for one caller in so many seconds."""
        return bool(self.redis.set(keys.turn(name), 1, ex=seconds, nx=True))

    def listing(self) -> dict[str, str] | None:
        stored = self.redis.get(keys.LISTING)
        return None if stored is None else dict(json.loads(stored))

    def save_listing(self, digests: Mapping[str, str], seconds: int) -> None:
        self.redis.set(keys.LISTING, json.dumps(digests), ex=seconds)

    def members(self) -> dict[str, str]:
        """E-mails by user id. People who left the organisation stay, since their votes do."""
        return {k.decode(): v.decode() for k, v in self.redis.hgetall(keys.MEMBERS).items()}

    def add_members(self, members: Mapping[str, str]) -> None:
        known = self.members()
        new = {who: email for who, email in members.items() if known.get(who) != email}
        if new:
            self.redis.hset(keys.MEMBERS, mapping=new)
            self.service.members_revision = secrets.token_hex(8)

    def count(self, name: str, amount: int = 1) -> None:
        self.redis.hincrby(keys.COUNTERS, name, amount)

    def counters(self) -> dict[str, int]:
        return {k.decode(): int(v) for k, v in self.redis.hgetall(keys.COUNTERS).items()}

    def count_attempt(self, client: str, window: int) -> int:
        """How many login attempts the client has made in the window that its first one opened."""
        with self.redis.pipeline() as pipe:
            key = keys.attempts(client)
            return int(pipe.set(key, 0, ex=window, nx=True).incr(key).execute()[1])

    def forget_attempts(self, client: str) -> None:
        self.redis.delete(keys.attempts(client))


def stored_projects(store: Store) -> list[int]:
    """Every project with settings or durable state, even one that is not switched on."""
    of, found = keys.ProjectKeys(0), set[int]()
    for before, _, after in (key.partition("0") for key in (of.connection, of.durable)):
        names = store.redis.scan_iter(match=f"{before}*{after}", count=1000)
        found.update(int(name[len(before) : -len(after)]) for name in names)
    return sorted(found)


class Session:
    """A login to the manager's page. Any web process can serve any of them."""

    def __init__(self, redis: Redis, digest: str) -> None:
        self._redis: Any = redis
        self._key = keys.session(digest)

    def open(self) -> None:
        self._redis.set(self._key, dumps([]), ex=SESSION_SECONDS)

    def close(self) -> None:
        self._redis.delete(self._key)

    def notes(self) -> list[Note] | None:
        """None unless the session is open."""
        stored = self._redis.get(self._key)
        return None if stored is None else [(tone, text) for tone, text in json.loads(stored)]

    def leave(self, *notes: Note) -> None:
        """They reach Redis's files, so none may quote a roster."""
        self._redis.set(self._key, dumps(notes), xx=True, keepttl=True)
