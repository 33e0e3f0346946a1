"""Scores for annotators, the audit of their ranking, and who should vote next.

`audit` and `select` are public. The service calls the steps behind them:

    scores = score_annotators(table, roster, "agreement")     # the roster may be None
    result = audit_scores(scores, AuditOptions(permutations=ALERT_PERMUTATIONS))
    test = test.after(result, table.n_votes)                  # a SequentialTest
    selection = select_annotators(result, SelectionOptions())
    next_voters(panel, annotators, selection.annotators, open_tasks, limit=200)
    make_up(panel, table, target)

Results hold figures for groups of any size, and `summary` names them. Whoever publishes a result
withholds the small groups.
"""

from fairpanel.ranking.audit import (
    ALERT_PERMUTATIONS,
    MEASURES,
    NORMALISATIONS,
    SEARCHES,
    Audit,
    AuditOptions,
    GroupFigures,
    Rate,
    SequentialTest,
    audit_scores,
)
from fairpanel.ranking.checks import is_whole
from fairpanel.ranking.scores import (
    BUILT_INS,
    DEFAULT_SCORE,
    INELIGIBLE,
    MIN_VOTES,
    Scores,
    TaskScores,
    accuracy,
    agreement,
    chance_of_selection,
    check_score,
    score_annotators,
)
from fairpanel.ranking.selection import (
    RERANKINGS,
    OpenTask,
    Selection,
    SelectionOptions,
    cut_by_group,
    next_voters,
    open_tasks,
    relieve_idle,
    select_annotators,
)

__all__ = [
    "ALERT_PERMUTATIONS", "BUILT_INS", "DEFAULT_SCORE", "INELIGIBLE", "MEASURES", "MIN_VOTES",
    "NORMALISATIONS", "RERANKINGS", "SEARCHES", "Audit", "AuditOptions", "GroupFigures", "OpenTask",
    "Rate", "Scores", "Selection", "SelectionOptions", "SequentialTest", "TaskScores", "accuracy",
    "agreement", "audit_scores", "chance_of_selection", "check_score", "cut_by_group", "is_whole",
    "next_voters", "open_tasks", "relieve_idle", "score_annotators", "select_annotators",
]  # fmt: skip
