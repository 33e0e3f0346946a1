"""When two spellings name the same thing, and how names appear in messages."""

import re
import unicodedata
from collections.abc import Iterable

_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u2019", "------'")
_MOST_LISTED = 20
_LONGEST_SHOWN = 60


def fold(name: object) -> str:
    """The same for spellings that differ only in case, spacing, typography or a full stop."""
    plain = unicodedata.normalize("NFKC", str(name)).translate(_DASHES)
    return " ".join(plain.casefold().split()).removesuffix(".")


def column_key(name: object) -> str:
    """The same for `Annotator ID`, `annotator_id` and `annotatorId`."""
    return re.sub(r"[ _.:*-]", "", fold(name))


def as_text(value: object) -> str:
    """A value as it would be typed: pandas and spreadsheets turn 7 into 7.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def annotator_key(annotator: object) -> str:
    """E-mails ignore case. `007` is not `7`, but `7.0` is: pandas writes that beside a gap."""
    text = as_text(annotator).strip()
    return text.lower() if "@" in text else re.sub(r"^(\d+)\.0$", r"\1", text)


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")


def listed(values: Iterable[object], most: int = _MOST_LISTED) -> str:
    every = list(values)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(shown, every[:most])) + rest or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
