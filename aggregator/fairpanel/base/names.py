"""When two spellings name the same thing, and how names appear in messages."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable

from fairpanel.base.cells import encodable

_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u2019", "------'")
_FORMATTED_ID = re.compile(r"\d+\.0|[1-9]\d{0,2}([,\s]\d{3})+")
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
    """E-mails ignore case."""
    text = id_key(annotator)
    return text.lower() if "@" in text else text


def id_key(id: object) -> str:
    """`007` is not `7`. But `1000.0` and `1,000` are `1000`, as pandas and Excel may write it."""
    text = encodable(as_text(id).strip())
    if text.isdecimal() or not _FORMATTED_ID.fullmatch(text):
        return text
    return re.sub(r"\D", "", text.removesuffix(".0"))


def label_key(label: object) -> str:
    """The same for `Rude` and `rude`, and for `2` and `2.0`."""
    return fold(id_key(label))


def spelt_like(
    texts: Iterable[str], known: Iterable[str], key: Callable[[str], str]
) -> dict[str, str]:
    """For each text that is not known itself: the one known text that has its key, if any."""
    exact = set(known)
    strangers = [text for text in texts if text not in exact]
    by_key: dict[str, list[str]] = {}
    for text in exact if strangers else ():
        by_key.setdefault(key(text), []).append(text)
    return {text: same[0] for text in strangers if len(same := by_key.get(key(text), [])) == 1}


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")


def listed(values: Iterable[object], most: int = _MOST_LISTED) -> str:
    every = list(values)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(shown, every[:most])) + rest or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def split_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """Text is split at commas, except inside quotation marks."""
    if isinstance(names, str):
        rows = csv.reader(names.splitlines(), skipinitialspace=True)
        names = [name.strip() for row in rows for name in row]
    return () if names is None else tuple(dict.fromkeys(name for name in names if name != ""))
