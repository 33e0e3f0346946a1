"""What the votes say about the annotators and their groups, whichever model labels the tasks."""

from fairpanel.diagnostics.alpha import agreement, alphas
from fairpanel.diagnostics.annotators import annotator_table
from fairpanel.diagnostics.differences import group_differences, tally
from fairpanel.diagnostics.pairs import Comparison, comparisons, comparisons_of
from fairpanel.diagnostics.patterns import MINORITY, RANDOM, SAME, find_patterns
from fairpanel.diagnostics.steering import steering_notes, unsteered

__all__ = [
    "MINORITY", "RANDOM", "SAME", "Comparison", "agreement", "alphas", "annotator_table",
    "comparisons", "comparisons_of", "find_patterns", "group_differences", "steering_notes",
    "tally", "unsteered",
]  # fmt: skip
