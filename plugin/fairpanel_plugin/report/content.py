"""All the figures of a report, as JSON: those of both editions, and each edition's own."""

import time

import numpy as np

from fairpanel._arrays import Flags
from fairpanel_plugin.report.groups import Breakdown, breakdown
from fairpanel_plugin.report.labels import label_figures
from fairpanel_plugin.report.opinions import Opinions
from fairpanel_plugin.report.pool import distance_to_target, pool_table
from fairpanel_plugin.report.privacy import Disclosure
from fairpanel_plugin.report.ranking import ranking_figures
from fairpanel_plugin.report.study import Json, Study, figure

FORMAT = 1

_NEARLY_ALL = 0.9  # of the votes


def figures(study: Study) -> Json:
    opinions, audit = Opinions(study), study.review.audit
    warnings = (*study.panel.warnings, *audit.warnings, *study.review.selection.warnings)
    return {
        "format": FORMAT,
        "at": time.time(),
        "votes": study.table.n_votes,
        "annotators": int((study.votes > 0).sum()),
        "agreement": opinions.overall_agreement(),
        "method": study.fit.options.method,
        "balance": list(study.panel.attributes),
        "has_roster": study.roster is not None,
        "min_group": study.min_group,
        "labels": label_figures(study),
        "public": _edition(study, opinions, study.min_group) | {"notes": [*study.table.warnings]},
        "private": _edition(study, opinions, 1)
        | {"notes": [*study.table.warnings, *warnings], "distance": distance_to_target(study)},
    }


def _edition(study: Study, opinions: Opinions, least: int) -> Json:
    """What matters most asks first, since each breakdown that is shown can rule out later ones."""
    voters = study.votes > 0
    among = _counted(study, least)
    disclosure = Disclosure(among, least)
    ranking = ranking_figures(study, disclosure) if study.review.audit.alert else None
    found = {name: breakdown(study, [name], among, disclosure) for name in study.attributes}
    shown = [groups for groups in found.values() if groups]
    return {
        "pool": [pool_table(study, groups, least) for groups in shown],
        "withheld": [name for name, groups in found.items() if not groups and voters.any()],
        "leaves_out_newcomers": bool((voters & ~among).any()),
        "ranking": ranking or ranking_figures(study, disclosure),
        "opinions": opinions.figures(shown, least),
        "coverage": _coverage(study, found, least),
        "unlisted": _unlisted(study, among, disclosure),
    }


def _counted(study: Study, least: int) -> Flags:
    """Tables of all voters beside tables of the scored would give away the few who differ."""
    voters: Flags = study.votes > 0
    scored = voters & study.scored
    nearly_all = study.votes[scored].sum() >= _NEARLY_ALL * study.votes.sum()
    return scored if least > 1 and nearly_all else voters


def _coverage(study: Study, found: dict[str, Breakdown | None], least: int) -> float | None:
    """How often a small group is missing from a task is a figure about that group."""
    make_up = study.review.make_up
    if make_up is None or not all(found[name] for name in study.panel.attributes):
        return None
    small = any(0 < group.people < least for group in make_up.groups)
    return None if small else figure(make_up.fully_covered)


def _unlisted(study: Study, among: Flags, disclosure: Disclosure) -> int | None:
    """How many voters lack a value that is balanced; None for a number that is withheld."""
    lacking = np.array([None in group for group in study.panel.groups])[study.panel.group]
    people = (study.padded(lacking * 1.0) > 0) & among
    return int(people.sum()) if not people.any() or disclosure.admit(people) else None
