"""Reranking within groups, and who should vote next."""

from fairpanel.ranking.selection.assignment import OpenTask, next_voters, open_tasks
from fairpanel.ranking.selection.cut import cut_by_group
from fairpanel.ranking.selection.relief import relieve_idle
from fairpanel.ranking.selection.reranking import (
    RERANKINGS,
    Selection,
    SelectionOptions,
    select_annotators,
)

__all__ = [
    "RERANKINGS", "OpenTask", "Selection", "SelectionOptions", "cut_by_group", "next_voters",
    "open_tasks", "relieve_idle", "select_annotators",
]  # fmt: skip
