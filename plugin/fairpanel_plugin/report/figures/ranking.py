"""The audit of the ranking, and the effect and cost of reranking."""

import hashlib

import numpy as np

from fairpanel.base import Floats
from fairpanel.ranking import Rate, chance_of_selection
from fairpanel_plugin.report.disclosure import Breakdown, Reader
from fairpanel_plugin.report.study import ROUGH_STEP, Json, Study, figure

_NO_FIGURES: Json = {"rows": [], "p_value": None, "gap": None, "reranking": None}


def ranking_figures(reader: Reader) -> Json:
    study = reader.study
    audit = study.assessment.audit
    about = {name: getattr(audit, name) for name in ("score", "people", "unscored", "selected")}
    about |= {"verdict": audit.verdict, "obstacle": audit.obstacle, "audited": list(audit.audited)}
    about["open"] = reader.knows(audit.strongest)
    groups = reader.divide(audit.strongest, ranked=True) if audit.strongest else None
    held_back = _held_back(study, groups) if groups else []
    if not groups or (audit.alert and not held_back):
        return about | _NO_FIGURES | {"withheld": not about["open"], "held_back": []}
    rows = [] if groups.rough and not audit.alert else _rows(study, groups, held_back)
    # The p-value rests on every attribute that was audited.
    is_exact = reader.knows(audit.audited) if groups.is_open else not groups.rough
    return about | {
        "withheld": not rows,
        "title": groups.title,
        "held_back": held_back,
        "rows": rows,
        "p_value": audit.p_value if rows and is_exact else None,
        "gap": _gap(reader, is_open=groups.is_open),
        "reranking": _reranking(study, groups.least),
    }


def selection_mark(study: Study) -> str:
    """Changes when the top of the ranking does. Members can work that out."""
    chance = _chosen(study)[0].round(6)
    top = sorted(
        zip(study.people.astype(str)[chance > 0], chance[chance > 0].tolist(), strict=True)
    )
    return hashlib.sha256(repr(top).encode()).hexdigest()[:16]


def without_figures(ranking: Json) -> Json:
    return ranking | _NO_FIGURES | {"withheld": True}


def _held_back(study: Study, groups: Breakdown) -> list[str]:
    behind = {group.values for group in study.assessment.audit.groups if group.held_back}
    rows = zip(groups.named, groups.names, strict=False)  # the merged row is no group
    return [name for values, name in rows if values in behind]


def _rows(study: Study, groups: Breakdown, held_back: list[str]) -> list[Json]:
    people, chosen = groups.sums(groups.among), _chosen(study)
    before, after = map(groups.sums, chosen)
    if not groups.is_open:
        # Members can work out the ranking. "No woman is in its top half" would sort that half.
        if np.minimum(before, people - before).min() < 1:
            return []
        everyone = groups.of_all(study.scored)
        real = everyone.sums(chosen[0]) / np.maximum(everyone.sums(everyone.among), 1)
        if np.abs(real - before / people).max() > ROUGH_STEP:  # with those not counted yet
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
    assessment, before = study.assessment, np.zeros(len(study.people))
    scores = assessment.scores.values[study.scored]
    before[study.scored] = chance_of_selection(scores, assessment.audit.selected)
    shortlisted = study.people.isin(assessment.selection.annotators).astype(np.float64)
    return before, shortlisted if assessment.selection.reranked else before


def _gap(reader: Reader, *, is_open: bool) -> float | None:
    """It follows from the groups' sizes, so it is shown only where they are."""
    gap = reader.study.assessment.audit.smallest_gap
    if gap is None or (is_open and not reader.knows([gap.attribute])):
        return None
    groups = reader.divide([gap.attribute], ranked=True)
    if not groups or (groups.merged and not groups.is_open):
        return None
    return figure(gap.selection_gap, ROUGH_STEP) if groups.rough else figure(gap.selection_gap)


def _reranking(study: Study, least: int) -> Json | None:
    """When few are moved, the change in the mean score would tell who they are."""
    selection = study.assessment.selection
    before, after = selection.mean_score_before, selection.mean_score_after
    if not selection.reranked or before is None or after is None:
        return None
    if selection.moved < least and least > 1:
        return {"moved": None}
    return {"moved": selection.moved, "before": before, "after": after}
