"""Searching what a Redis has written to its folder."""

from pathlib import Path


def files_holding(redis, text):
    # A rewrite compresses long values, in which no search would find anything.
    assert redis.config_get("rdbcompression") == {"rdbcompression": "no"}
    files = (path for path in Path(redis.config_get("dir")["dir"]).rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in _content(path)]


def _content(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
