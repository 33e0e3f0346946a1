"""When the alerts that rest on votes are open, and what they say.

A public text holds no figure about any group, so nothing can be subtracted from the report's. It
names a group only where every group of that attribute has the minimum size.
"""

import json
import math

from fairpanel._panel import Panel
from fairpanel._ranking import Audit, MakeUp, review_alert
from fairpanel._votes import VoteTable
from fairpanel_plugin.alerts import ledger
from fairpanel_plugin.alerts.ledger import Alert
from fairpanel_plugin.alerts.shares import Share, shares_of
from fairpanel_plugin.project import Project

_SHORT = 0.8  # of the target, like the next
_RECOVERED = 0.9
_MIN_VOTES = 100
_MIN_TARGET_VOTES = 20
_GROWTH = 2  # a share alert that resolved stays shut until the votes have grown so

_WITHHELD = "The details concern a small group, so they are on the manager's page alone."


def judge(
    project: Project, table: VoteTable, panel: Panel, audit: Audit | None, make_up: MakeUp | None
) -> None:
    """Open and resolve alerts after an audit. Judging the same votes again changes nothing."""
    _judge_disparity(project, table.n_votes, audit)
    _judge_shares(project, table.n_votes, shares_of(make_up, project.view().target))


def _judge_disparity(project: Project, votes: int, audit: Audit | None) -> None:
    if audit is None or not audit.audited:
        ledger.record(
            project, "disparity", {}, ledger.recall(project, "disparity") | {"test": None}
        )
        return
    settings, memory = project.settings, ledger.recall(project, "disparity")
    question = [settings.score, sorted(audit.audited), settings.min_score]
    earlier = memory.get("test") if memory.get("question") == question else None
    if earlier is None and audit.alert and ledger.open_alerts(project, "disparity"):
        earlier = {"open": True}  # the finding outlived a change of settings
    test, is_open = review_alert(earlier, votes, audit)
    alerts = {"disparity": _disparity(audit, settings.min_group)} if is_open else {}
    ledger.record(project, "disparity", alerts, {"question": question, "test": test})


def _disparity(audit: Audit, least: int) -> Alert:
    if not audit.alert:
        text = "The evidence of a ranking disparity has weakened, but it has not gone."
        return Alert(text, f"{text} {audit.summary}")
    sizes = [group.people for group in audit.groups]
    if _has_small([*sizes, audit.people - sum(sizes)], least):
        return Alert(f"The ranking holds a group back. {_WITHHELD}", audit.summary, withheld=True)
    behind = ", ".join(group.name for group in audit.groups if group.held_back)
    text = f"The ranking by {audit.score} holds back {behind} ({' & '.join(audit.attributes)})."
    return Alert(f"{text} Check it before you select anyone by it.", audit.summary)


def _judge_shares(project: Project, votes: int, shares: list[Share]) -> None:
    was_open, least = ledger.open_alerts(project, "share"), project.settings.min_group
    resolved_at = ledger.recall(project, "share")
    alerts = {}
    for share in shares:
        key = f"share:{json.dumps([share.attributes, share.values])}"
        if key in was_open:
            is_open = share.share < _RECOVERED * share.target
        else:
            is_open = _is_short(share, votes) and votes >= _GROWTH * resolved_at.get(key, 0)
        if is_open:
            alerts[key] = _shortfall(share, least)
    resolved_at |= dict.fromkeys(was_open.keys() - alerts.keys(), votes)
    # After a deletion, growth counts from what is left.
    ledger.record(project, "share", alerts, {k: min(at, votes) for k, at in resolved_at.items()})


def _is_short(share: Share, votes: int) -> bool:
    if votes < _MIN_VOTES or votes * share.target < _MIN_TARGET_VOTES:
        return False
    line = _SHORT * share.target
    return share.share < line - math.sqrt(line * (1 - line) / votes)


def _shortfall(share: Share, least: int) -> Alert:
    fell = "share of the votes fell below four fifths of its target."
    name = f"{' & '.join(share.values)} ({' & '.join(share.attributes)})"
    private = (
        f"{name} has {share.share:.0%} of the votes, against a target of {share.target:.0%}. "
        "Give this group more tasks, or recruit more of its annotators."
    )
    if share.people < least or _has_small(share.sizes, least):
        return Alert(f"A group's {fell} {_WITHHELD}", private, withheld=True)
    return Alert(f"{name}: this group's {fell} Give it more tasks, or recruit more.", private)


def _has_small(sizes: list[int], least: int) -> bool:
    return any(0 < size < least for size in sizes)
