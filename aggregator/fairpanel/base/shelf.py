"""A list that lives in a temporary file once it is large."""

import pickle
import weakref
from array import array
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile, gettempdir
from threading import Lock
from typing import Any

from fairpanel.base.errors import InputError

_IN_MEMORY = 16 * 2**20  # bytes


class Shelf:
    """Each look-up gives a fresh copy. The file has no name, and goes when the shelf does."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._bounds, self._lock = array("q", [0]), Lock()
        weakref.finalize(self, self._file.close)
        for value in values:
            self.add(value)

    def add(self, value: Any) -> int:
        packed = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                if self._file.tell() != self._bounds[-1]:
                    self._file.seek(self._bounds[-1])
                self._file.write(packed)
            except OSError as error:
                raise InputError(
                    f"Cannot keep the tasks in {gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room for them."
                ) from None
            self._bounds.append(self._bounds[-1] + len(packed))
            return len(self) - 1

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, at: int) -> Any:
        with self._lock:
            self._file.seek(self._bounds[at])
            packed = self._file.read(self._bounds[at + 1] - self._bounds[at])
        return pickle.loads(packed)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))
