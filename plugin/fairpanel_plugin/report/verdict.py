"""The sentence that a report opens with, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairpanel._names import counted
from fairpanel_plugin.report.study import Json
from fairpanel_plugin.report.wording import joined, percent, quoted

_LOW_AGREEMENT = 0.2


@dataclass(frozen=True)
class Verdict:
    tone: Literal["act", "watch", "fine"]
    sentence: str
    step: str


def verdict(content: Json, alerts: Sequence[Json] | None) -> Verdict:
    """The most pressing thing that this edition may say. Files have no alerts: None."""
    kinds = {alert["kind"] for alert in alerts or ()}
    if "sync" in kinds:
        return Verdict(
            "act",
            "fairpanel cannot keep up with this project, so its labels may be out of date.",
            "Open the manager's page, which names the fault and its fix.",
        )
    if not content["votes"]:
        return Verdict("watch", "There are no votes yet.", "Start labelling. This report follows.")
    return (
        _disparity(content["ranking"], confirmed=alerts is None or "disparity" in kinds)
        or (_WEAKENED if "disparity" in kinds else None)
        or _shortfall(content)
        or (_SMALL_GROUP if "share" in kinds else None)
        or _unbalanced(content)
        or _low_agreement(content)
        or _all_clear(content)
    )


_SMALL_GROUP = Verdict(
    "act",
    "A small group of annotators needs your attention, and is not named here for its privacy.",
    "Open the manager's page, which has the group's figures and what to do about them.",
)
_WEAKENED = Verdict(
    "watch",
    "The ranking of annotators held a group back, and the signs have weakened but not gone.",
    "Do not drop anyone on their score alone until the alert resolves.",
)


def _disparity(ranking: Json, *, confirmed: bool) -> Verdict | None:
    if ranking["verdict"] != "finding":
        return None
    if not ranking.get("held_back"):
        return _SMALL_GROUP if confirmed else None
    names = ranking["held_back"]
    who = f"the group{'s' * (len(names) > 1)} {joined([quoted(name) for name in names])}"
    score = f"Choosing annotators by {quoted(ranking['score'])}"
    if not confirmed:
        return Verdict(
            "watch",
            f"{score} may hold back {who}, though it is too early for an alert.",
            "Do not drop anyone on this score alone. More votes will settle the question.",
        )
    return Verdict(
        "act",
        f"{score} holds back {who}, by more than chance would explain.",
        "Do not drop anyone on this score alone. Look at the reranked shortlist on the manager's "
        "page before you next choose annotators.",
    )


def _shortfall(content: Json) -> Verdict | None:
    short = [row for table in content["pool"] for row in table["rows"] if row["short"]]
    if not short:
        return None
    row = min(short, key=lambda row: row["vote_share"] / row["target"])
    recruit = f"Add {counted(row['needed'], 'annotator')} from this group, or give"
    return Verdict(
        "watch",
        f"The group {quoted(row['name'])} casts {percent(row['vote_share'])} of the votes, against "
        f"a target of {percent(row['target'])}.",
        f"{recruit if row['needed'] else 'Give'} its members more tasks. The labels make up for "
        "the gap, but they lean on few votes.",
    )


def _unbalanced(content: Json) -> Verdict | None:
    clear = [row for row in content["opinions"]["differences"] if row["clear"]]
    row = next((row for row in clear if row["attribute"] not in content["balance"]), None)
    return row and Verdict(
        "watch",
        f"Votes differ by {row['attribute']}, and the labels are not balanced on it.",
        f"Balance on {row['attribute']} on the manager's page, so that the labels do not depend on "
        "who happens to be in the pool.",
    )


def _low_agreement(content: Json) -> Verdict | None:
    if content["agreement"] is None or content["agreement"] >= _LOW_AGREEMENT:
        return None
    return Verdict(
        "watch",
        "Annotators agree little more than they would by chance, so the labels are uncertain.",
        "Read the most contested tasks below. Clearer instructions or more votes would help.",
    )


def _all_clear(content: Json) -> Verdict:
    labelled = f"{counted(content['labels']['count'], 'label')} so far"
    if content["agreement"] is None:
        return Verdict(
            "watch",
            f"There are {labelled}, but no way yet to tell how well annotators agree.",
            "Give each task to several annotators: set the overlap to 3 or more.",
        )
    if not content["has_roster"]:
        return Verdict(
            "fine",
            f"Nothing needs attention in the {labelled}, but groups are not being compared.",
            "To see whether groups of annotators differ, upload a roster on the manager's page.",
        )
    if content["ranking"]["verdict"] != "no finding":
        return Verdict(
            "watch",
            "The pool is too small to tell whether the ranking of annotators holds a group back.",
            "Do not take this for a fair ranking, and do not drop anyone on their score alone.",
        )
    return Verdict(
        "fine",
        "The audit found no group that the ranking of annotators holds back.",
        "Nothing is needed now. The most contested tasks below are worth a look.",
    )
