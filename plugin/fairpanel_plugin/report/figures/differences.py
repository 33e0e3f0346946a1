"""How much more often a group chooses a label, and which of these gaps are more than chance."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from fairpanel.base import Floats
from fairpanel.data import Measure, Votes, VoteTable
from fairpanel.diagnostics import group_differences, tally
from fairpanel.panel import Panel
from fairpanel_plugin.report.disclosure import Breakdown
from fairpanel_plugin.report.study import ROUGH_STEP, Json, figure

_MOST = 8
_FEWEST = 3
_POINT = 0.01
_Z = 1.959963984540054  # the normal distribution's 97.5th percentile


def differences(
    votes: Votes, annotators: pd.Index, groups: Breakdown, *, marks: bool
) -> Iterator[Json]:
    """A row that only mirrors another is left out. A gap in numbers is a share of its `unit`."""
    votes, panel = votes.where(groups.among[votes.annotator])[0], groups.panel(len(annotators))
    names, people = groups.names, groups.sums(groups.among)
    mirrored = int(groups.merged or people[1] >= people[0]) if len(people) == 2 else None
    shuffled, unit = _against_shuffling(votes, panel), _unit(votes)
    about = "number" if unit else "marks" if marks else "class"
    column = {name: at for at, name in enumerate(("mean",) if unit else votes.scale.classes)}
    for row in (
        group_differences(VoteTable((votes,), annotators), panel).dropna().to_dict("records")
    ):
        row |= {name: row[name] / (unit or 1) for name in ("difference", "lower", "upper")}
        at, gap, k = int(row["group"][0]), row["difference"], column[row["class"]]
        is_mirror = k == 0 if about == "marks" else len(column) == 2 and gap < 0
        if at == mirrored or is_mirror or abs(gap) < 1e-9:
            continue
        margin = max(row["upper"] - gap, gap - row["lower"], 1e-4)
        yield {
            "group": names[at],
            "about": about,
            "label": str(row["class"]),
            "unit": unit,
            **_bounds(row, rough=groups.rough),
            "rough": groups.rough,
            "evidence": figure(min(_Z * abs(gap) / margin, shuffled[at, k])),
        }


def _unit(votes: Votes) -> float | None:
    """A round number about as wide as most of the numbers given."""
    if not isinstance(votes.scale, Measure):
        return None
    width = 3 * float(np.array(votes.scale.classes, np.float64)[votes.label].std()) or 1.0
    power = 10.0 ** math.floor(math.log10(width))
    return next(step * power for step in (1, 2, 10) if step * power >= width)


def strongest(rows: list[Json]) -> list[Json]:
    """The clear gaps, widest first. Among many, some look clear by luck, so the threshold rises."""
    critical = float(scipy.special.ndtri(1 - 0.025 / max(len(rows), 1)))
    judged = [row | {"clear": row["evidence"] > critical} for row in rows]
    judged.sort(key=lambda row: -row["evidence"])
    clear = sorted((row for row in judged if row["clear"]), key=lambda row: -abs(row["difference"]))
    closest = [row for row in judged[len(clear) :] if not row["rough"]]
    return clear[:_MOST] + closest[: max(_FEWEST - len(clear), 0)]


def _bounds(row: dict[Hashable, Any], *, rough: bool) -> Json:
    """A rough interval is rounded outwards, but no bound is rounded to zero."""
    step = ROUGH_STEP if rough else 1e-4
    shifts = {"difference": 0, "lower": -step / 2, "upper": step / 2}
    rounded = {name: figure(row[name] + shift, step) for name, shift in shifts.items()}
    inner = "lower" if row["lower"] > 0 else "upper" if row["upper"] < 0 else None
    if inner and abs(rounded[inner] or 0) < _POINT:
        below = min(10.0 ** math.floor(math.log10(abs(row[inner]))), _POINT)
        rounded[inner] = math.copysign(below, row[inner])
        rounded["difference"] = rounded["difference"] or rounded[inner]
    return rounded


def _against_shuffling(votes: Votes, panel: Panel) -> Floats:
    """By group and class: the gap, in standard deviations of one between random groups.

    An interval alone is too sure of a few people who all happen to avoid a rare label.
    """
    votes, voters = votes.among_voters()
    ones, people = np.ones(len(votes.row)), len(voters)
    means = tally(votes, votes.row, votes.n_rows, ones) / np.bincount(votes.row)[:, None]
    cast = scipy.sparse.csr_array((ones, (votes.annotator, votes.row)))
    excess = tally(votes, votes.annotator, people, ones) - cast @ means
    member = panel.group[voters] == np.arange(len(panel.groups))[:, None]
    size = member.sum(axis=1, keepdims=True)
    variance = size * (people - size) / max(people * (people - 1), 1) * (excess**2).sum(axis=0)
    gaps: Floats = np.abs(member @ excess) / np.sqrt(variance + 1e-12)
    return gaps
