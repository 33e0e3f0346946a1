"""A row for each respondent and a column for each task, as survey tools write them."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import pandas as pd

from fairpanel.base import InputError, column_key, counted, fold, listed
from fairpanel.read.columns import TIME, VOTER, locate, positions
from fairpanel.read.tables import texts_of, whole_numbers

_IDS = ("recipient_email", "username", "response_id", "respondent_id", "name")
_RESPONDENTS = ("annotator", *VOTER, *_IDS)  # the most telling first

# What Qualtrics, Google Forms and Microsoft Forms add to the answers, as `column_key`s.
_BOOKKEEPING = re.compile(
    r"id|time|status|progress|finished|score|totalpoints|ipaddress|duration\(inseconds\)"
    r"|(start|end|recorded)date|(start|completion|lastmodified)time|recipient(first|last)name"
    r"|location(lat|long)itude|externalreference|distributionchannel|userlanguage"
    r"|(study|session|submission)id|.+((first|last)click|pagesubmit|clickcount|\[(score|feedback)\])"
)
_ADDED = re.compile(r".+_(TEXT|DO(_\w+)?)|Q_[A-Z][A-Za-z]{2,}")  # "other" boxes, orders and checks
_KNOWN = {column_key(name) for name in (*_RESPONDENTS, *TIME)}


def is_bookkeeping(column: Hashable) -> bool:
    key = column_key(column)
    return key in _KNOWN or bool(_BOOKKEEPING.fullmatch(key) or _ADDED.fullmatch(str(column)))


def by_respondent(
    frame: pd.DataFrame, name: str, roles: Mapping[str, Sequence[str]], warnings: list[str]
) -> pd.DataFrame:
    """With several patterns, each is a question, and what its star stands for is the task."""
    header, patterns = list(frame.columns), roles.get("label") or ["*"]
    given = positions(header, roles.get("annotator", ()), name)
    usual = (locate(header, {each: ()}).values() for each in _RESPONDENTS)
    people = given or [at for found in usual for at in found]
    own = {"annotator": respondents(frame, name, people, warnings)}
    times = locate(header, {"time": roles.get("time") or (*TIME, "recorded_date")})
    own |= {role: frame.iloc[:, at] for role, at in times.items()}
    pieces = []
    for pattern in patterns:
        before, star, after = pattern.partition("*")
        found = positions(header, [pattern], name, twins=True)
        if star:
            free = (at for at in found if at not in (*people, *times.values()))
            found = _alike(frame, [at for at in free if not is_bookkeeping(header[at])], warnings)
        for at in found:
            task = str(header[at])
            piece = pd.DataFrame(own).assign(label=whole_numbers(frame.iloc[:, at]).array)
            if len(patterns) > 1 and star and "*" not in after and before + after:
                piece["question"] = (before + after).strip("_ .-[]")
                task = task[len(before) : len(task) - len(after)]
            # A form may put one question under each of its pictures.
            pieces.append(piece.assign(task=task + f" #{at + 1}" * (header.count(header[at]) > 1)))
    if not pieces:
        raise InputError(f"No column of {name} looks like a task. Name them, like label=Q1,Q2.")
    votes = pd.concat(pieces)
    votes.attrs = frame.attrs
    return votes


def respondents(
    frame: pd.DataFrame, name: str, columns: Sequence[int], warnings: list[str]
) -> pd.Series:
    """The first of these columns that names a row's person, or else the row itself."""
    who = pd.Series("", frame.index, dtype=object)
    for at in columns:
        names = texts_of(frame.iloc[:, at])
        who = who.mask(who == "", names.mask(names.map(fold) == "anonymous", ""))
    if nameless := int((who == "").sum()):
        warnings.append(
            f"Found no annotator in {counted(nameless, 'row')} of {name}, and took each for "
            "another person's. If a column names them, add annotator=NAME to --columns."
        )
    return who.mask(who == "", f"{name}, row " + frame.index.astype(str))


def _alike(frame: pd.DataFrame, columns: list[int], warnings: list[str]) -> list[int]:
    """Tasks share their classes. A comment or a question on the respondent has its own answers."""
    answers = {at: texts_of(frame.iloc[:, at]).map(fold) for at in columns}
    given = {at: set(cells) - {""} for at, cells in answers.items()}
    spread = Counter(answer for some in given.values() for answer in some)
    odd = [
        at
        for at, some in given.items()
        if all(spread[answer] == 1 for answer in some)
        and (len(some) > 1 or (answers[at] != "").sum() == 1)
    ]
    sharing = sum(any(spread[answer] > 1 for answer in some) for some in given.values())
    if not odd or 2 * sharing < len(odd):  # as in a quiz, where each task has its own choices
        return columns
    warnings.append(
        f"Left out columns whose answers no other has: {listed(frame.columns[odd], 5)}. To keep "
        "one, add its name to label= in --columns."
    )
    return [at for at in columns if at not in odd]
