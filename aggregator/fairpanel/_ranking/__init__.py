"""Scores for annotators, the audit of their ranking, and who should vote next.

`audit` and `select` are public. The service calls the steps behind them:

    scores = score_annotators(table, roster, "agreement")     # the roster may be None
    result = audit_scores(scores, AuditOptions(permutations=ALERT_PERMUTATIONS))
    state, is_open = review_alert(state, table.n_votes, result)
    selection = select_annotators(result, SelectionOptions())
    next_voters(panel, annotators, selection.annotators, open_tasks, limit=200)
    make_up(panel, table, target)

Results hold figures for groups of any size, and `summary` names them. Whoever publishes a result
withholds the small groups.
"""

from fairpanel._ranking.api import audit, select
from fairpanel._ranking.assignment import OpenTask, next_voters
from fairpanel._ranking.auditing import audit_scores
from fairpanel._ranking.expression import BUILT_INS, check_score
from fairpanel._ranking.groups import GroupFigures, Rate
from fairpanel._ranking.makeup import GroupMakeUp, MakeUp, MarginMakeUp, make_up, roll_call
from fairpanel._ranking.options import AuditOptions, SelectionOptions
from fairpanel._ranking.result import Audit
from fairpanel._ranking.scores import DEFAULT_SCORE, MIN_VOTES, Scores, score_annotators
from fairpanel._ranking.selection import GroupShare, Selection, select_annotators
from fairpanel._ranking.sensitivity import Gap
from fairpanel._ranking.sequential import ALERT_PERMUTATIONS, review_alert

__all__ = [
    "ALERT_PERMUTATIONS",
    "BUILT_INS",
    "DEFAULT_SCORE",
    "MIN_VOTES",
    "Audit",
    "AuditOptions",
    "Gap",
    "GroupFigures",
    "GroupMakeUp",
    "GroupShare",
    "MakeUp",
    "MarginMakeUp",
    "OpenTask",
    "Rate",
    "Scores",
    "Selection",
    "SelectionOptions",
    "audit",
    "audit_scores",
    "check_score",
    "make_up",
    "next_voters",
    "review_alert",
    "roll_call",
    "score_annotators",
    "select",
    "select_annotators",
]
