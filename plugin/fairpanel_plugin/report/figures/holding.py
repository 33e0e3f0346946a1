"""The public edition while its figures by secret groups may not move.

An earlier figure is shown again only if it is still true. Otherwise the report says that it is held
back. Whether enough has changed for that is judged by the votes first, which members see anyway:
the moment at which a group's share moved too far would tell whose votes moved it.
"""

from collections.abc import Sequence

from fairpanel_plugin.report.disclosure import share_changed
from fairpanel_plugin.report.figures.ranking import without_figures
from fairpanel_plugin.report.study import ROUGH_STEP, Json

_FEW_VOTES = 0.02  # of all, so that no share of the votes can have moved further
_SAME_COST = 0.01  # of a mean score


def held_edition(fresh: Json, last: Json, earlier: Json, now: Json) -> Json:
    """`earlier` and `now` are the snapshots that the last and the fresh edition rest on."""
    is_recent = share_changed(earlier, now) <= _FEW_VOTES
    old = {table["title"]: table for table in last["pool"] if is_recent}
    pool = [_table(table, old.get(table["title"])) for table in fresh["pool"]]
    waiting = [new["title"] for new, kept in zip(fresh["pool"], pool, strict=True) if not kept]
    same_top = is_recent and earlier.get("chosen") == now["chosen"]
    coverage = fresh["coverage"]
    if any(table["balanced"] and not table["open"] for table in fresh["pool"]):
        still = not waiting and _near(coverage, last["coverage"], _FEW_VOTES)
        coverage = last["coverage"] if still else None
    return fresh | {
        "as_of": last["as_of"],
        "pool": list(filter(None, pool)),
        "waiting": fresh["waiting"] + waiting,
        "coverage": coverage,
        "opinions": _opinions(fresh, last["opinions"], may_stay=is_recent and not waiting),
        "model_groups": _only_open(fresh["model_groups"], fresh["open"], "tables", "clear"),
        "leaderboards": [_only_open(each, fresh["open"], "gaps") for each in fresh["leaderboards"]],
        "ranking": _ranking(fresh["ranking"], last["ranking"], same_top=same_top),
    }


def _only_open(part: Json, known: Sequence[str], *keys: str) -> Json:
    """Whether a secret group has a row is itself a figure, so all of them count as held back."""
    kept = {key: [row for row in part[key] if row["attribute"] in known] for key in keys}
    return part | kept | {"waiting": True}


def _table(fresh: Json, old: Json | None) -> Json | None:
    if fresh["open"]:
        return fresh
    keys = ("name", "people", "short", "needed")
    return old if old and _alike(fresh["rows"], old["rows"], keys, "target") else None


def _opinions(edition: Json, old: Json, *, may_stay: bool) -> Json:
    fresh: Json = edition["opinions"]

    def part(opinions: Json, key: str, *, secret: bool = True) -> list[Json]:
        return [row for row in opinions[key] if (row["attribute"] not in edition["open"]) == secret]

    def clear(opinions: Json) -> list[Json]:
        rows = (row for row in part(opinions, "differences") if row["clear"])
        return sorted(rows, key=lambda row: [row[key] for key in gap])

    def alphas(opinions: Json) -> list[Json]:
        tables = sorted(part(opinions, "agreement"), key=lambda t: (t["attribute"], t["question"]))
        return [row for table in tables for row in table["rows"]]

    gap = ("attribute", "question", "about", "group", "label")
    stays = (
        may_stay
        and not old["waiting"]
        and _alike(clear(fresh), clear(old), (*gap, "unit"), "difference")
        and _alike(alphas(fresh), alphas(old), ("name",), "alpha")
    )
    lists = {
        key: (part(old, key) if stays else []) + part(fresh, key, secret=False)
        for key in ("differences", "agreement")
    }
    lists["differences"].sort(key=lambda row: not row["clear"])
    has_secret = any(not table["open"] for table in edition["pool"])
    compared = old["compared"] if stays else len(lists["differences"])
    return fresh | lists | {"compared": compared, "waiting": not stays} if has_secret else fresh


def _ranking(fresh: Json, old: Json, *, same_top: bool) -> Json:
    """The verdict is always the fresh one. Its figures stay while the same people lead."""
    if fresh["open"] or not (fresh["rows"] or fresh["gap"] or fresh["reranking"]):
        return fresh
    if not same_top or any(fresh[key] != old[key] for key in ("verdict", "held_back", "rows")):
        return without_figures(fresh)
    now, then = fresh["reranking"] or {}, old["reranking"] or {}
    same_cost = now.get("moved") == then.get("moved") and all(
        _near(now[key], then.get(key), _SAME_COST * abs(now[key]))
        for key in now.keys() & {"before", "after"}
    )
    return fresh | {
        "p_value": fresh["p_value"] if fresh["p_value"] == old["p_value"] else None,
        "gap": old["gap"] if _near(fresh["gap"], old["gap"], _FEW_VOTES) else None,
        "reranking": (then if same_cost else {"moved": None}) if now else None,
    }


def _alike(fresh: Sequence[Json], old: Sequence[Json], same: Sequence[str], near: str) -> bool:
    return len(fresh) == len(old) and all(
        all(one[key] == other[key] for key in same)
        and _near(one[near], other[near], ROUGH_STEP / 2)
        for one, other in zip(fresh, old, strict=True)
    )


def _near(one: float | None, other: float | None, within: float) -> bool:
    return one == other if one is None or other is None else abs(one - other) <= within
