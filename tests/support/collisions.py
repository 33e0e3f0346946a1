"""Collisions of requests, staged in the database of a real Label Studio."""

import sqlite3
from contextlib import closing, contextmanager

# The update then finds no row, and Label Studio does what it does after a real deletion.
_DELETION = """CREATE TRIGGER deletion BEFORE UPDATE ON task
WHEN old.id = {task} AND new.overlap > old.overlap BEGIN
    DELETE FROM task_completion WHERE task_id = old.id;
    DELETE FROM prediction WHERE task_id = old.id;
    DELETE FROM task WHERE id = old.id;
END"""


def database(studio, **options):
    path = studio.data_dir / "label_studio.sqlite3"
    return closing(sqlite3.connect(path, timeout=60, isolation_level=None, **options))


@contextmanager
def deleted_in_mid_update(studio, task):
    """An update that raises the task's overlap finds it gone when it comes to save it."""
    with database(studio) as opened:
        opened.execute(_DELETION.format(task=int(task)))
        try:
            yield
        finally:
            opened.execute("DROP TRIGGER deletion")


def end_slow_submit(studio, task, *, finished):
    """Its last step saves the flag, as judged by the overlap that it had read."""
    with database(studio) as opened:
        opened.execute("UPDATE task SET is_labeled = ? WHERE id = ?", (finished, task))
