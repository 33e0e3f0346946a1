"""The audit of the ranking, and the effect and cost of reranking."""

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._ranking import Rate
from fairpanel._ranking.ranks import chance_of_selection
from fairpanel_plugin.report.groups import Breakdown, breakdown
from fairpanel_plugin.report.privacy import Disclosure
from fairpanel_plugin.report.study import Json, Study, figure


def ranking_figures(study: Study, disclosure: Disclosure) -> Json:
    audit = study.review.audit
    about = {name: getattr(audit, name) for name in ("score", "people", "unscored", "selected")}
    about |= {"verdict": audit.verdict, "audited": list(audit.audited)}
    groups = audit.strongest and breakdown(study, audit.strongest, study.scored, disclosure)
    behind = {group.name for group in audit.groups if group.held_back}
    held_back = [name for name in groups.names if name in behind] if groups else []
    if not groups or len(groups.names) < 2 or (audit.alert and not held_back):
        return about | {"withheld": bool(audit.strongest) and disclosure.is_public, "rows": []}
    return about | {
        "withheld": False,
        "title": groups.title,
        "p_value": audit.p_value,
        "held_back": held_back,
        "rows": _rows(study, groups, held_back, disclosure),
        "gap": _gap(study, disclosure),
        "reranking": _reranking(study, disclosure.least),
    }


def _rows(
    study: Study, groups: Breakdown, held_back: list[str], disclosure: Disclosure
) -> list[Json]:
    people = groups.sums(groups.among)
    before, after = (groups.sums(chosen) for chosen in _chosen(study))
    # Members can work out the ranking. "No woman is in its top half" would sort that half.
    if disclosure.is_public and any(np.minimum(n, people - n).min() < 1 for n in (before, after)):
        return []
    rates = [Rate.of(*counts) for counts in zip(people, before, strict=True)]
    return [
        {
            "name": name,
            "people": rate.people,
            "held_back": name in held_back,
            **{key: figure(getattr(rate, key)) for key in ("rate", "low", "high")},
            "pool": figure(rate.people / people.sum()),
            "before": figure(old / max(before.sum(), 1)),
            "after": figure(new / max(after.sum(), 1)),
        }
        for name, rate, old, new in zip(groups.names, rates, before, after, strict=True)
    ]


def _chosen(study: Study) -> tuple[Floats, Floats]:
    """Each person's chance of selection by the score, and whether they are on the shortlist."""
    review, before = study.review, np.zeros(len(study.people))
    scores = review.scores.values[study.scored]
    before[study.scored] = chance_of_selection(scores, review.audit.selected)
    shortlisted = study.people.isin(review.selection.annotators) * 1.0
    return before, shortlisted if review.selection.reranked else before


def _gap(study: Study, disclosure: Disclosure) -> float | None:
    """It follows from the groups' sizes, so it is shown only where they are."""
    gap = study.review.audit.smallest_gap
    groups = gap and breakdown(study, [gap.attribute], study.scored, disclosure)
    if not (gap and groups) or (groups.merged and disclosure.is_public):
        return None
    return figure(gap.selection_gap)


def _reranking(study: Study, least: int) -> Json | None:
    """When few are moved, the change in the mean score would tell who they are."""
    selection = study.review.selection
    means = selection.mean_score_before, selection.mean_score_after
    if not selection.reranked or means[0] is None or means[1] is None:
        return None
    if selection.moved < least and least > 1:
        return {"moved": None}
    return {"moved": selection.moved, "before": means[0], "after": means[1]}
