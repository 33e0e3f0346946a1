"""Whether annotators share tasks with their own group more than chance would have it.

People who share tasks share their luck. If they also share a group, a run of hard tasks looks like
a disparity, so the test then asks for the gap to show within tasks as well.
"""

import numpy as np

from fairpanel._ranking.measures import peers
from fairpanel._ranking.pool import Partition, Pool

_TOLERATED = 0.1  # voters of one's own group on a task, beyond chance


def is_routed(pool: Pool, partition: Partition) -> bool:
    table = pool.scores.table
    if table is None or not pool.scores.measure.noise[pool.people].any():
        return False
    cell = np.zeros(len(pool.scores.annotators), np.intp)
    cell[pool.people] = pool.cells(partition)
    cell = cell[: len(table.annotators)]
    own, company = np.zeros((2, len(cell)))
    for votes in table.parts:
        counts = cell[votes.annotator] > 0
        row, annotator = votes.row[counts], votes.annotator[counts]
        own += np.bincount(annotator, peers(row, cell[annotator]), len(cell))
        company += np.bincount(annotator, peers(row), len(cell))
    cast = table.votes_by_annotator() * (cell > 0)
    group_votes = np.bincount(cell, cast)
    chance = (group_votes[cell] - cast) / np.maximum(cast.sum() - cast, 1)
    excess = (own - chance * company).sum()
    return bool(excess > _TOLERATED * (cast * (1 - chance)).sum())
