"""The option to type, for a table that lacks the usual columns."""

import re
import shlex

from fairpanel.base import InputError, column_key
from fairpanel.read.columns import MissingColumnsError, has_columns, locate
from fairpanel.read.layout import FILE, HEADER, ROLES, SHEET, VOTES, Layout
from fairpanel.read.surveys import is_bookkeeping

_MOST_SUGGESTED = 8
_SIGNS = {
    "annotator": ["annotator|worker|rater|coder|participant|user(name)?$"],
    "task": ["(id|index)$", "^(text|sentence|prompt|image|url)$"],
}
_SIDES = (("model_a", "model_b"), ("left", "right"))
_SURVEYS = (("StartDate", "ResponseId"), ("Start time", "Completion time"))


def advised(error: MissingColumnsError, layout: Layout) -> InputError:
    missing = [role for role in error.absent if role in VOTES and role not in layout.named]
    header = [str(cell) for cell in error.header if cell != ""]
    if any(cell.endswith((".responses.users", "-suggestion-metadata")) for cell in header):
        return InputError(
            f"{error} A CSV file cannot hold Argilla's lists. Save its records as JSON or Parquet."
        )
    if missing != list(error.absent):
        return error
    return InputError(" ".join([str(error), *_advice(header, missing, layout, error.is_repeated)]))


def _advice(header: list[str], missing: list[str], layout: Layout, is_repeated: bool) -> list[str]:
    taken = set(locate(header, {**ROLES, **layout.expected}).values())
    rest = [cell for at, cell in enumerate(header) if at not in taken and cell != layout.owner]
    given = [f"{role}={name}" for role, names in layout.columns.items() for name in names]
    guesses = _guesses(missing, rest)
    if is_repeated and guesses.get("annotator") == "NAME":
        guesses = {"annotator": SHEET} | _guesses([r for r in missing if r != "annotator"], rest)
    is_owned = layout.owner or guesses.get("annotator") == SHEET
    if is_owned and len(header) == 1 and "label" in missing:  # the rows are the tasks
        guesses = {role: name for role, name in guesses.items() if role != "task"}
        guesses["label"] = header[0]
    survey = ""
    if {"task", "label"} <= set(missing) and not is_owned and (patterns := _patterns(rest)):
        survey = _typed([*given, f"task={HEADER}", f"label={patterns[0]}", *patterns[1:]])
        if header[0] == "Timestamp" or any(_has(header, each) for each in _SURVEYS):
            return [
                f"It looks like a survey, with a row for each annotator. Give --columns {survey}."
            ]
    advice, further = [], []
    if not layout.sides and (sides := next((s for s in _SIDES if _has(header, s)), None)):
        advice.append(f"For a leaderboard, give only --sides {_typed(list(sides))}.")
        if next(iter(guesses.items())) == ("task", "question_id"):  # which many pairs answer
            further = [*sides, *["turn"] * ("turn" in header)]
    named = [f"{role}={name}" for role, name in guesses.items()]
    named[1:1] = further  # the task comes first
    advice.append(f"Name the columns with --columns {_typed([*given, *named])}.")
    if guesses.get("annotator") == "NAME":
        if "label" in missing and len(people := _people(rest, missing)) > 1:
            advice.append(f"If each annotator has a column, give --wide {_typed(people)} instead.")
        else:
            advice.append(
                f"If each has a file, say annotator={FILE}, or a sheet, annotator={SHEET}."
            )
    if survey and guesses["label"] == "NAME":
        advice.append(f"If each annotator has a row, give --columns {survey}.")
    if len(missing) == len(VOTES) and any(re.fullmatch(r"[\d.]+", cell) for cell in rest):
        advice.append("With no header row, count them: task=#1,annotator=#2,label=#3.")
    return advice


def _has(header: list[str], names: tuple[str, ...]) -> bool:
    return has_columns(header, dict.fromkeys(names, ()))


def _guesses(missing: list[str], rest: list[str]) -> dict[str, str]:
    """Only where a name gives the role away, or one column is left for the last role."""
    found: dict[str, str] = {}
    for role in (role for role in _SIGNS if role in missing):
        for sign in _SIGNS[role]:
            some = [c for c in rest if re.search(sign, column_key(c)) and c not in found.values()]
            if len(some) == 1:
                found.setdefault(role, some[0])
    roles = [role for role in missing if role not in found]
    left = [column for column in rest if column not in found.values()]
    if len(roles) == len(left) == 1:
        found[roles[0]] = left[0]
    return {role: found.get(role, "NAME") for role in missing}


def _patterns(rest: list[str]) -> list[str]:
    """A survey that loops names its columns like `2_Q1`, and a grid like `Rude? [text]`."""
    asked = [name for name in rest if not is_bookkeeping(name)]
    loops = [f"*_{found[1]}" for name in asked if (found := re.fullmatch(r"\d+_(.+)", name))]
    grids = [f"{found[1]}[*]" for name in asked if (found := re.match(r"(.+? )\[.+\]$", name))]
    repeated = [each for each in dict.fromkeys(loops or grids) if (loops or grids).count(each) > 1]
    if 0 < len(repeated) <= _MOST_SUGGESTED:
        return repeated
    return ["Q*" if any(re.match(r"Q\d", name) for name in asked) else "*"] if asked[1:] else []


def _people(rest: list[str], missing: list[str]) -> list[str]:
    """Columns that differ only in a number, or else all but the task's."""
    stems = [re.sub(r"\d+", "*", name) for name in rest]
    stem = max((each for each in stems if "*" in each), key=stems.count, default="")
    if (count := stems.count(stem)) > 1:
        alike = [name for name, own in zip(rest, stems, strict=True) if own == stem]
        return alike if count <= _MOST_SUGGESTED or stem == "*" else [stem]
    others = rest[1:] if "task" in missing else rest
    return others if len(others) <= 3 else ["COLUMN", "COLUMN", "..."]


def _typed(names: list[str]) -> str:
    return shlex.quote(",".join(f'"{name}"' if "," in name else name for name in names))
