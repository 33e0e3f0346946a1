"""From votes, a roster and a target to soft labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from fairpanel._aggregation import Aggregation
from fairpanel._balance import balanced_attributes, build_panel, check_overlap, check_target
from fairpanel._errors import InputError
from fairpanel._fit import fit_votes
from fairpanel._input.files import Source
from fairpanel._input.options import read_bins, split_names
from fairpanel._input.roster import read_roster
from fairpanel._input.target import TargetSpec, read_target
from fairpanel._input.votes import VoteSource, read_votes
from fairpanel._models import choose
from fairpanel._models.base import Estimate
from fairpanel._panel import Panel
from fairpanel._roster import Roster
from fairpanel._votes import VoteTable

_UNUSED_ROSTER = "The roster does not change these labels. Name its attributes with --balance."
_UNUSED_TARGET = "With --fairness none, the target does not change these labels."


def aggregate(
    votes: VoteSource,
    *,
    annotators: Source | pd.DataFrame | None = None,
    balance: str | Sequence[str] | None = None,
    target: TargetSpec | None = None,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    method: str | None = None,
    fairness: str | None = None,
    classes: str | Sequence[Hashable] | None = None,
    ordered: bool = False,
    config: Source | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
) -> Aggregation:
    """Give each task the soft label that a panel of the chosen make-up would have given.

    Args:
        votes: A table of `task`, `annotator`, `label` and optionally `question`, or a Label Studio
            export: a DataFrame, a path, or an export's list of tasks.
        annotators: The roster: a table of `annotator` and their attributes.
        balance: The attributes to balance. Their groups get equal shares unless `target` differs.
        target: Shares such as `{"gender": {"woman": 0.6, "man": 0.4}}`, or the same as text, a
            table or a file. Its attributes are balanced too.
        bins: Where to cut numeric attributes, such as `{"age": [30, 50]}`.
        method: The model; `pooled` by default.
        fairness: How a model other than `pooled` balances the groups; `weighting` by default.
        classes: All the classes of a vote table, so that one that nobody chose keeps its column.
        ordered: Whether a vote table's labels are ratings.
        config: The labeling config of an export, as XML or a path.
        max_iter: The most steps that fitting may take.
        tol: Fitting stops when a step changes less than this.

    Raises:
        InputError: A table or option cannot be used. The message names the cause.
    """
    roster = _binned_roster(annotators, read_bins(bins))
    named = split_names(balance)
    wanted = None if target is None else read_target(target, named)
    check_target(roster, named, wanted)
    attributes = balanced_attributes(roster, named, wanted)
    options = choose(method, fairness, balanced=bool(attributes), max_iter=max_iter, tol=tol)

    classes = split_names(classes) if isinstance(classes, str) else classes
    known = () if roster is None else roster.annotators
    table = read_votes(votes, config=config, classes=classes, ordered=ordered, known=known)
    panel = build_panel(table, roster, attributes, wanted)
    if roster is not None and attributes:
        check_overlap(table.annotators, roster)
        if not options.balances:
            panel = replace(panel, warnings=(*panel.warnings, _UNUSED_TARGET))
    elif roster is not None:
        panel = replace(panel, warnings=(_UNUSED_ROSTER,))
    return assemble(table, panel, fit_votes(table, panel, options).label(table, panel), roster)


def _binned_roster(
    annotators: Source | pd.DataFrame | None, bins: Mapping[str, Sequence[float]]
) -> Roster | None:
    if annotators is None and bins:
        raise InputError("Bins need a roster. Give --annotators.")
    return None if annotators is None else read_roster(annotators).with_bins(bins)


def assemble(
    table: VoteTable, panel: Panel, estimates: Sequence[Estimate], roster: Roster | None = None
) -> Aggregation:
    """`estimates` has one entry for each part of the table. The roster only supplies the bins."""
    bins = {} if roster is None else {name: roster.bins(name) for name in panel.attributes}
    return Aggregation(table, panel, estimates, {a: b.names for a, b in bins.items() if b.edges})
