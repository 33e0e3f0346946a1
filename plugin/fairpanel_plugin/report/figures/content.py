"""All the figures of a report, as JSON: those of both editions, and each edition's own."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from fairpanel.models import TEXT
from fairpanel_plugin.report.disclosure import (
    Breakdown,
    Reader,
    enough_have_voted,
    public_cohort,
    snapshot_of,
)
from fairpanel_plugin.report.figures.controls import control_figures
from fairpanel_plugin.report.figures.holding import held_edition
from fairpanel_plugin.report.figures.labels import label_figures
from fairpanel_plugin.report.figures.leaderboards import Boards
from fairpanel_plugin.report.figures.model import ModelComparison
from fairpanel_plugin.report.figures.opinions import Opinions
from fairpanel_plugin.report.figures.pool import (
    distance_to_target,
    has_absent_group,
    pool_table,
    speaks_for_all,
)
from fairpanel_plugin.report.figures.ranking import ranking_figures, selection_mark
from fairpanel_plugin.report.figures.savings import savings_figures
from fairpanel_plugin.report.formats import upgraded
from fairpanel_plugin.report.study import FORMAT, ROUGH_STEP, Json, Study, figure

_SAID_ELSEWHERE = "Not aggregated: "


def report_figures(study: Study, last: Json | None = None, revision: str = "") -> Json:
    """`last` is the project's previous result. `revision` changes with its roster or settings."""
    opinions, model = Opinions(study), ModelComparison(study)
    edition = partial(_edition, opinions=opinions, model=model, boards=Boards(study))
    public, snapshot = _public(study, edition, upgraded(last), revision)
    return {
        "format": FORMAT,
        "at": time.time(),
        "votes": study.table.n_votes,
        "annotations": study.annotations,
        "annotators": int((study.votes > 0).sum()),
        "controls": control_figures(study),
        "overlaps": any(len(votes.row) > votes.n_rows for votes in study.table.cast),
        "method": study.fit.options.method,
        "balance": list(study.panel.attributes),
        "balances": bool(study.panel.attributes) and study.fit.options.balances,
        "has_roster": study.roster is not None,
        "min_group": study.min_group,
        "labels": label_figures(study),
        "model": model.overall(),
        "is_unbalanced_there": study.settings.publish == "unbalanced",
        "failing": dict(Counter(card.fault for card in study.assessment.cards if card.fault)),
        "uses_text": any(TEXT in each.belief or each.levels for each in study.fit.hints),
        "savings": savings_figures(study),
        "public": public,
        "private": edition(Reader.manager(study)) | {"distance": distance_to_target(study)},
        "step": snapshot,
    }


def _public(
    study: Study, edition_for: Callable[[Reader], Json], last: Json | None, revision: str
) -> tuple[Json, Json | None]:
    """The edition, and the snapshot of votes that its figures by secret groups rest on."""
    earlier = last["step"] if last else None
    cohort = public_cohort(study, earlier)
    edition = edition_for(Reader.member(study, cohort))
    if not _has_secret_figures(edition):
        return edition, earlier
    snapshot = snapshot_of(study, cohort) | {"revision": revision, "chosen": selection_mark(study)}
    if not (last and earlier) or earlier["revision"] != revision:
        return edition, snapshot
    if enough_have_voted(earlier, snapshot, study.min_group):
        return edition, snapshot
    return held_edition(edition, last["public"], earlier, snapshot), earlier


def _has_secret_figures(edition: Json) -> bool:
    ranking = edition["ranking"]
    secret_ranking = ranking["rows"] and not ranking["open"]
    return bool(secret_ranking) or not all(table["open"] for table in edition["pool"])


def _edition(reader: Reader, opinions: Opinions, model: ModelComparison, boards: Boards) -> Json:
    """The breakdowns that matter most come first, since showing one can rule out later ones."""
    study = reader.study
    found = {name: reader.divide([name]) for name in study.panel.attributes}
    urgent = ranking_figures(reader) if study.assessment.audit.alert else None
    found |= {name: reader.divide([name]) for name in study.attributes if name not in found}
    shown = {name: each for name, each in found.items() if each and speaks_for_all(study, each)}
    hidden = [name for name in found if name not in shown and study.votes.any()]
    lags = (reader.cohort.voters != (study.votes > 0)).any()
    waiting = [n for n in hidden if lags and found[n] and not has_absent_group(study, n)]
    edition = {
        "open": [name for name in study.all_attributes if reader.knows([name])],
        "has_secrets": not reader.knows(study.all_attributes),
        "as_of": study.annotations,
        "pool": [pool_table(study, groups) for groups in shown.values()],
        "withheld": [name for name in hidden if name not in waiting],
        "waiting": waiting,
        "ranking": urgent or ranking_figures(reader),
        "opinions": opinions.figures(list(shown.values())) | {"waiting": False},
        "model_groups": model.by_group(list(shown.values())),
        "leaderboards": boards.figures(reader, list(shown.values())),
        "coverage": _coverage(reader, shown),
        "unlisted": _unlisted(reader, list(shown.values())),
        "notes": _notes(reader),
    }
    return edition | _miscounted(reader, edition)


def _miscounted(reader: Reader, edition: Json) -> Json:
    """People join and leave the figures by secret groups in batches."""
    study, cohort, ranking = reader.study, reader.cohort, edition["ranking"]
    missing, gone = np.zeros((2, len(study.people)), bool)
    for applies, counted, real in (
        (not all(table["open"] for table in edition["pool"]), cohort.voters, study.votes > 0),
        (ranking["rows"] and not ranking["open"], cohort.ranked, study.scored),
    ):
        if applies:
            missing, gone = missing | (real & ~counted), gone | (counted & ~real)
    return {"uncounted": int(missing.sum()), "gone": int(gone.sum())}


def _notes(reader: Reader) -> list[str]:
    study, found = reader.study, reader.study.assessment
    notes = [note for note in study.table.warnings if not note.startswith(_SAID_ELSEWHERE)]
    if study.roster is not None and reader.knows(study.all_attributes):
        notes += [*study.panel.warnings, *found.audit.warnings, *found.selection.warnings]
    return notes


def _coverage(reader: Reader, shown: dict[str, Breakdown]) -> float | None:
    """How often a small group is missing from a task is a figure about that group."""
    study = reader.study
    make_up, balanced = study.assessment.make_up, study.panel.attributes
    if make_up is None or not shown.keys() >= set(balanced):
        return None
    if any(has_absent_group(study, name) for name in balanced):
        return 0.0
    if reader.knows(balanced):
        return figure(make_up.fully_covered)
    is_mixed = any(reader.knows([name]) for name in balanced)
    if is_mixed or any(0 < group.people < study.min_group for group in make_up.groups):
        return None
    rough = any(shown[name].rough for name in balanced)
    return figure(make_up.fully_covered, 2 * ROUGH_STEP) if rough else figure(make_up.fully_covered)


def _unlisted(reader: Reader, shown: list[Breakdown]) -> int | None:
    """How many voters lack a balanced value. None if taking them from a row would leave few."""
    study = reader.study
    lacking = np.array([None in group for group in study.panel.groups])[study.panel.group]
    people = (study.padded(lacking * 1.0) > 0) & (study.votes > 0)
    rests = (((groups.members()[-1] & ~people).sum(), groups) for groups in shown if groups.merged)
    exposes = people.any() and any(0 < size < groups.least for size, groups in rests)
    return None if exposes else int(people.sum())
