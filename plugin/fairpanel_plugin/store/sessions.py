"""Who is logged in to the manager's page. Any web process can serve any of them."""

import json
from typing import Any

from redis import Redis

from fairpanel_plugin.store import keys
from fairpanel_plugin.store.documents import dumps

SESSION_SECONDS = 12 * 3600

Note = tuple[str, str]  # its tone and its text


class Session:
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
