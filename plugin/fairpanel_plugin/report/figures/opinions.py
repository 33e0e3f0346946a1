"""Where groups differ, and how well they agree within and between themselves."""

from collections.abc import Iterator

import numpy as np

from fairpanel.base import Flags
from fairpanel.data import MARKED, Responses, Votes
from fairpanel.diagnostics import Comparison, alphas, comparisons, unsteered
from fairpanel.panel import Panel
from fairpanel_plugin.report.disclosure import Breakdown
from fairpanel_plugin.report.figures.differences import differences, strongest
from fairpanel_plugin.report.figures.labels import scale_title
from fairpanel_plugin.report.study import Json, Study, figure


class Opinions:
    """Remembers its comparisons, since the two editions mostly make the same ones."""

    def __init__(self, study: Study) -> None:
        self._annotators = study.table.annotators
        self._parts = [unsteered(study.table).parts[at] for at in study.main_parts]
        self._others = comparisons(unsteered(study.table))
        self._compared: dict[tuple[object, ...], list[Json]] = {}

    def figures(self, breakdowns: list[Breakdown]) -> Json:
        every: list[Json] = [
            c | {"least": g.least} for g in breakdowns for c in self._comparisons(g)
        ]
        shown = [each for each in every if each["fewest"] >= each["least"]]
        gaps = [row for each in shown for row in each["differences"]]
        listed = strongest(gaps)
        tables = [table for each in shown if (table := _agreement_table(each))]
        first = [(row["attribute"], row["question"]) for row in listed if row["clear"]][:1]
        return {
            "compared": len(gaps),
            "differences": listed,
            "agreement": sorted(tables, key=lambda t: (t["attribute"], t["question"]) not in first),
            "withheld": len(shown) < len(every),
        }

    def _comparisons(self, groups: Breakdown) -> list[Json]:
        key = (groups.attributes, groups.named, groups.among.tobytes(), groups.rough)
        if key not in self._compared:
            found = self._compare(groups) if len(groups.names) > 1 else ()
            self._compared[key] = [each for each in found if each["fewest"]]
        return self._compared[key]

    def _compare(self, groups: Breakdown) -> Iterator[Json]:
        panel = groups.panel(len(self._annotators))

        def compared(
            question: str, cast: Votes | Responses, given: Votes | Comparison | None
        ) -> Json:
            about = {"attribute": groups.title, "question": question}
            fewest = fewest_compared(cast, panel, groups.among)
            gaps = []
            if isinstance(cast, Votes) and fewest:
                marks = given is None and cast.scale == MARKED
                gaps = list(differences(cast, self._annotators, groups, marks=marks))
            return about | {
                "fewest": fewest,
                "differences": [about | row for row in gaps],
                "alphas": _alphas(given, panel, groups) if given and fewest else [],
                "rough": groups.rough,
            }

        yield from (compared(scale_title(votes), votes, votes) for votes in self._parts)
        for each in self._others:
            yield compared(each.control.name, each.responses, each)
            for votes in each.votes:
                title = each.control.name if votes.scale == MARKED else each.title(votes)
                yield compared(title, votes, None)


def _alphas(given: Votes | Comparison, panel: Panel, groups: Breakdown) -> list[Json]:
    return [
        {
            "name": row.group and groups.names[panel.groups.index(row.group)],
            "alpha": _alpha(row.alpha, rough=groups.rough),
            "people": row.annotators,
        }
        for row in alphas(given, panel, groups.among)[1:]
    ]


def _alpha(alpha: float, *, rough: bool) -> float | None:
    """A rough one is the middle of the range that its word stands for."""
    return figure(np.clip(alpha // 0.2 * 0.2 + 0.1, 0.1, 0.9) if rough else alpha)


def fewest_compared(votes: Votes | Responses, panel: Panel, among: Flags) -> int:
    """The fewest people on either side of a comparison. Only shared tasks are compared."""
    row, annotator = votes.row[among[votes.annotator]], votes.annotator[among[votes.annotator]]
    group, size, sides = panel.group[annotator], np.bincount(row, None, votes.n_rows), []
    for code in np.unique(group):
        member = group == code
        own = np.bincount(row[member], minlength=votes.n_rows)
        shared = ((own > 0) & (own < size))[row]
        sides += [np.bincount(annotator[shared & side]) for side in (member, ~member)]
    return min((int(np.count_nonzero(side)) for side in sides if side.any()), default=0)


def _agreement_table(comparison: Json) -> Json | None:
    rows = comparison["alphas"]
    if any(0 < row["people"] < comparison["least"] for row in rows):
        return None
    known = [{key: row[key] for key in ("name", "alpha")} for row in rows if row["people"]]
    if all(row["alpha"] is None for row in known):
        return None
    return {key: comparison[key] for key in ("attribute", "question", "rough")} | {"rows": known}
