"""Each annotator's score, from the roster, the votes or both."""

from fairpanel.ranking.scores.expression import BUILT_INS, check_score
from fairpanel.ranking.scores.ranks import (
    average_ranks,
    chance_of_selection,
    standardised,
    tied_ranks,
)
from fairpanel.ranking.scores.scoring import (
    COMMENTS_ONLY,
    DEFAULT_SCORE,
    INELIGIBLE,
    MIN_VOTES,
    NO_GOLD,
    NO_VALUE,
    SCORED,
    Scores,
    score_annotators,
)
from fairpanel.ranking.scores.task_scores import TaskScores, accuracy, agreement, agreement_by_group

__all__ = [
    "BUILT_INS", "COMMENTS_ONLY", "DEFAULT_SCORE", "INELIGIBLE", "MIN_VOTES", "NO_GOLD", "NO_VALUE",
    "SCORED", "Scores", "TaskScores", "accuracy", "agreement", "agreement_by_group",
    "average_ranks", "chance_of_selection", "check_score", "score_annotators", "standardised",
    "tied_ranks",
]  # fmt: skip
