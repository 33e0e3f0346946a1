"""Telling cheaply whether values have changed."""

import zlib
from typing import Any


def checksum(*values: Any) -> str:
    """Stored records and versions hold these, so it must go on giving the same."""
    return f"{zlib.crc32(ascii(values).encode()):x}"
