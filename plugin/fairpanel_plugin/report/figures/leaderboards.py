"""What was compared, ranked by the panel: how balancing moved the order, and where groups part."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy

from fairpanel.comparisons import FEWEST_ANNOTATORS, Games, Standings, standings
from fairpanel_plugin.report.disclosure import Breakdown, Reader
from fairpanel_plugin.report.study import Json, Study

_MOST_NAMES = 60
_MOST_GAPS = 6
_ROUGH_POINTS = 50


class Boards:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._games = [games for games in study.games if len(games.names)]

    @cached_property
    def _plain(self) -> list[Standings]:
        return list(map(standings, self._games))

    @cached_property
    def _balanced(self) -> list[Standings]:
        return [standings(games, self._study.panel) for games in self._games]

    def figures(self, reader: Reader, breakdowns: list[Breakdown]) -> list[Json]:
        """Balanced scores tell who shares a group, as probabilities do, so they follow those."""
        study = self._study
        balances = bool(study.panel.attributes)
        may_show = study.settings.publish == "full" or reader.knows(study.panel.attributes)
        shown = self._balanced if balances and may_show else self._plain
        return [
            _board(board, plain)
            | {"balanced": balances and may_show, "withheld": balances and not may_show}
            | _by_group(board.games, breakdowns)
            for board, plain in zip(shown, self._plain, strict=True)
        ]


def _board(board: Standings, plain: Standings) -> Json:
    games, table = board.games, board.table().round().astype(int).to_dict("records")
    ranks, before = board.ranks.tolist(), plain.ranks.tolist()
    rows = [
        {"name": str(games.names[at]), "rank": ranks[at], "plain_rank": before[at], **table[at]}
        for at in np.argsort(ranks, kind="stable").tolist()
    ]
    return {
        "question": games.question,
        "votes": games.votes,
        "names": len(rows),
        "rows": rows[:_MOST_NAMES],
        "moved": sum(row["rank"] != row["plain_rank"] for row in rows),
        "lean": table[-1] if board.has_lean else None,
        "notes": list(board.warnings()),
    }


def _by_group(games: Games, breakdowns: list[Breakdown]) -> Json:
    """Among many gaps some look clear by luck, so the threshold rises with their number."""
    every = [gap for groups in breakdowns for gap in _gaps(games, groups)]
    clear = [gap for gap in every if gap.pop("chance") * len(every) < 0.05]
    clear.sort(key=lambda gap: -abs(gap["points"]))
    return {"compared": bool(every), "gaps": clear[:_MOST_GAPS]}


def _gaps(games: Games, groups: Breakdown) -> Iterator[Json]:
    rows = list(zip(groups.names, groups.members(), strict=True))
    step = _ROUGH_POINTS if groups.rough else 1
    for name, member in rows[:1] if len(rows) == 2 else rows:  # the second would mirror the first
        sides = [games.where(each[games.annotator]) for each in (member, groups.among & ~member)]
        if min(len(np.unique(s.annotator)) for s in sides) < max(groups.least, FEWEST_ANNOTATORS):
            continue
        own, others = map(standings, sides)
        points = own.values - others.values
        ratio = np.abs(points) / np.sqrt(own.spread.variance + others.spread.variance)
        chance = 2 * scipy.special.stdtr(own.spread.freedom + others.spread.freedom, -ratio)
        for at in np.flatnonzero(sides[0].by_name() * sides[1].by_name()).tolist():
            yield {
                "attribute": groups.title,
                "group": name,
                "name": str(games.names[at]),
                "points": step * round(points[at] / step),
                "ranks": None if groups.rough else [int(own.ranks[at]), int(others.ranks[at])],
                "chance": chance[at],
            }
