"""A study of files, with no server."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fairpanel._balance import build_panel, check_overlap, check_target
from fairpanel._errors import InputError
from fairpanel._fit import fit_votes
from fairpanel._input.roster import read_roster
from fairpanel._input.target import read_target
from fairpanel._input.votes import VoteSource, read_gold, read_votes
from fairpanel._models import choose
from fairpanel._ranking import check_score
from fairpanel_plugin.report.study import Study
from fairpanel_plugin.review import review
from fairpanel_plugin.settings import Settings


def study_of_files(
    votes: VoteSource,
    annotators: Path | pd.DataFrame | None,
    settings: Settings,
    *,
    target: Sequence[str] = (),
    gold: Path | None = None,
    config: Path | None = None,
    ordered: bool = False,
) -> Study:
    if annotators is None and settings.attributes:
        raise InputError("Attributes need a roster. Give --annotators.")
    if annotators is None and settings.bins:
        raise InputError("Bins need a roster. Give --annotators.")
    roster = None if annotators is None else read_roster(annotators).with_bins(settings.bins)
    wanted = read_target(target, settings.balance) if target else None
    check_target(roster, settings.balance, wanted)
    terms = check_score(settings.score, roster)
    if gold is None and any(term.built_in and term.name == "accuracy" for term in terms):
        raise InputError("The score accuracy needs right answers. Give --gold.")
    known = () if roster is None else roster.annotators
    table = read_votes(votes, config=config, ordered=ordered, known=known)
    if roster is not None:
        check_overlap(table.annotators, roster)
    panel = build_panel(table, roster, settings.balance, wanted)
    options = choose(settings.method, settings.fairness, balanced=bool(panel.attributes))
    settings = settings.changed(target=wanted and wanted.to_dict())
    return Study(
        table=table,
        panel=panel,
        roster=roster,
        review=review(
            table, roster, panel, settings, read_gold(gold) if gold is not None else None
        ),
        fit=fit_votes(table, panel, options),
        min_group=settings.min_group,
    )
