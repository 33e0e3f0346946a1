"""`fairpanel.audit` and `fairpanel.select`: tables or files in, one result out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import pandas as pd

from fairpanel._balance import balanced_attributes, build_panel, check_overlap, check_target
from fairpanel._errors import InputError
from fairpanel._input.files import Source
from fairpanel._input.options import read_bins, split_names
from fairpanel._input.roster import read_roster
from fairpanel._input.target import TargetSpec, read_target
from fairpanel._input.votes import VoteSource, read_gold, read_votes
from fairpanel._ranking.auditing import audit_scores
from fairpanel._ranking.expression import check_score
from fairpanel._ranking.makeup import MakeUp, make_up
from fairpanel._ranking.options import AuditOptions, SelectionOptions
from fairpanel._ranking.result import Audit
from fairpanel._ranking.scores import DEFAULT_SCORE, MIN_VOTES, Scores, score_annotators
from fairpanel._ranking.selection import Selection, select_annotators
from fairpanel._target import Target


def audit(
    annotators: Source | pd.DataFrame | None = None,
    *,
    score: str = DEFAULT_SCORE,
    votes: VoteSource | None = None,
    attributes: str | Sequence[str] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    eligible: str | Sequence[str] = (),
    gold: Source | pd.DataFrame | None = None,
    min_votes: int = MIN_VOTES,
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None = None,
    balance: str | Sequence[str] | None = None,
    target: TargetSpec | None = None,
    config: Source | None = None,
    normalisation: str = "standardise",
    measure: str = "kl",
    search: str = "auto",
    alpha: float = 0.05,
    permutations: int = 999,
    seed: int = 0,
) -> Audit:
    """Test whether a score ranks some group, intersections included, lower than chance would.

    Args:
        annotators: The roster: a table of `annotator`, their attributes and qualifications.
        score: A roster column, a built-in score (`agreement`, `accuracy`, `reliability`, `votes`,
            `variance`) or a weighted sum such as `0.3*test + 0.7*approval`. Higher is better.
        votes: A vote table or a Label Studio export, which the built-in scores need.
        attributes: The columns to audit; by default, those that look like attributes.
        top: How many people selection takes; by default, the top half.
        threshold: The lowest score that selection takes, in place of `top`.
        eligible: Conditions such as `country=Spain,France` or `test>=0.6` that narrow the pool.
        gold: A table of `task` and `label`, for `accuracy`.
        min_votes: With fewer tasks than this behind a built-in score, someone is unscored.
        bins: Where to cut numeric attributes, such as `{"age": [30, 50]}`.
        balance: The attributes of the pool's make-up; by default, those with most evidence.
        target: The shares to compare the make-up with, as for `aggregate`.
        config: The labeling config of an export.
        normalisation: `standardise` or `rescale`, for Δ and for reranking.
        measure: Δ by `kl`, `kendall` or `ndcg`.
        search: For the largest Δ: `auto`, `optimum`, `mdp`, `r-mdp` or `full`.
        alpha: The p-value at or below which there is a finding.
        permutations: The most shuffles to draw. Fewer are drawn once a finding is out of reach.
        seed: For the shuffles.

    Raises:
        InputError: A table or option cannot be used. The message names the cause.
    """
    options = AuditOptions(
        attributes=split_names(attributes),
        top=top,
        threshold=threshold,
        normalisation=normalisation,
        measure=measure,
        search=search,
        alpha=alpha,
        permutations=permutations,
        seed=seed,
    )
    if votes is None and (balance or target is not None):
        raise InputError("The pool's make-up against a target needs votes. Give --votes.")
    roster = None if annotators is None else read_roster(annotators).with_bins(read_bins(bins))
    check_score(score, roster)
    named = split_names(balance)
    wanted = None if target is None else read_target(target, named)
    check_target(roster, named, wanted)
    table = None if votes is None else read_votes(votes, config=config)
    if table is not None and roster is not None:
        check_overlap(table.annotators, roster)
    scores = score_annotators(
        table,
        roster,
        score,
        gold=None if gold is None else read_gold(gold),
        min_votes=min_votes,
        eligible=[eligible] if isinstance(eligible, str) else eligible,
    )
    result = audit_scores(scores, options)
    shown = balanced_attributes(roster, named, wanted) or result.strongest or result.audited[:1]
    warnings = result.warnings + (table.warnings if table else ())
    return replace(result, make_up=_make_up(scores, shown, wanted), warnings=warnings)


class _AuditKeywords(TypedDict, total=False):
    score: str
    votes: VoteSource | None
    attributes: str | Sequence[str] | None
    top: int | None
    threshold: float | None
    eligible: str | Sequence[str]
    gold: Source | pd.DataFrame | None
    min_votes: int
    bins: str | Sequence[str] | Mapping[str, Sequence[float]] | None
    config: Source | None
    normalisation: str
    measure: str
    search: str
    alpha: float
    permutations: int
    seed: int


def select(
    annotators: Source | pd.DataFrame | None = None,
    *,
    force: bool = False,
    min_score: float | None = None,
    reranking: str = "normalise",
    mmr_weight: float = 0.5,
    **options: Unpack[_AuditKeywords],
) -> Selection:
    """Pick the top annotators, reranked within their groups if the audit has a finding.

    Args:
        annotators: The roster.
        force: Rerank even with no finding, by the attributes with the largest Δ.
        min_score: Nobody whose original score is lower is selected.
        reranking: `normalise` scores within groups, or the `mmr` baseline.
        mmr_weight: The weight of the score against diversity, for `mmr`.
        **options: `score`, `top`, `votes` and the other options of `audit`. A `threshold` fills
            as many places as there are people whose original score reaches it.

    Raises:
        InputError: A table or option cannot be used. The message names the cause.
    """
    chosen = SelectionOptions(
        force=force, min_score=min_score, reranking=reranking, mmr_weight=mmr_weight
    )
    return select_annotators(audit(annotators, **options), chosen)


def _make_up(scores: Scores, attributes: Sequence[str], target: Target | None) -> MakeUp | None:
    if scores.table is None or not attributes:
        return None
    return make_up(build_panel(scores.table, scores.roster, attributes, target), scores.table)
