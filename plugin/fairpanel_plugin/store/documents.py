"""Named JSON values in one Redis hash."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from redis import Redis


def dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


class Documents:
    def __init__(self, redis: Redis, key: str) -> None:
        self._redis: Any = redis
        self._key = key

    def get(self, name: str, default: Any = None) -> Any:
        stored = self._redis.hget(self._key, name)
        return default if stored is None else json.loads(stored)

    def all(self) -> dict[str, Any]:
        stored = self._redis.hgetall(self._key)
        return {name.decode(): json.loads(value) for name, value in stored.items()}

    def put(self, **values: Any) -> None:
        """Store all the values, or none."""
        if values:
            self._redis.hset(self._key, mapping={k: dumps(v) for k, v in values.items()})

    def update(
        self, names: Sequence[str], change: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> None:
        """Store what `change` makes of the named values, again if another writer came between."""

        def attempt(pipe: Any) -> None:
            stored = zip(names, pipe.hmget(self._key, names), strict=True)
            values = change({name: json.loads(text) for name, text in stored if text is not None})
            pipe.multi()
            pipe.hset(self._key, mapping={k: dumps(v) for k, v in values.items()})

        self._redis.transaction(attempt, self._key)

    def setdefault(self, name: str, value: Any) -> Any:
        self._redis.hsetnx(self._key, name, dumps(value))
        return self.get(name)

    def drop(self, *names: str) -> None:
        self._redis.hdel(self._key, *names)
