"""The paper's searches for the partition with the largest Δ."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np

from fairpanel._arrays import Floats
from fairpanel._errors import InputError
from fairpanel._ranking.disparity import DIVERGENCES, normalised, ranks
from fairpanel._ranking.pool import Partition, Pool

SEARCHES = ("auto", "optimum", "mdp", "r-mdp", "full")

_CHEAP = 2e7  # people × partitions: about a second
_BEARABLE = 2e9
_OVERHEAD = 2_000  # the fixed cost of a partition, in people


class Reranker:
    def __init__(self, pool: Pool, normalisation: str = "standardise", divergence: str = "kl"):
        self.pool = pool
        self.normalisation = normalisation
        self.divergence = DIVERGENCES[divergence]

    @cached_property
    def original(self) -> Floats:
        return ranks(self.pool.score)

    def scores(self, partition: Partition) -> Floats:
        return normalised(self.pool.score, self.pool.cells(partition), self.normalisation)

    def ranks(self, partition: Partition) -> Floats:
        return ranks(self.pool.score, self.scores(partition)) if partition else self.original

    def disparity(self, partition: Partition) -> float:
        return self.divergence(self.ranks(partition), self.original) if partition else 0.0


def largest_disparity(reranker: Reranker, search: str = "auto", seed: int = 0) -> Partition:
    everything = tuple(range(len(reranker.pool.attributes)))
    if not everything or not len(reranker.pool):
        return ()
    cost = (len(reranker.pool) + _OVERHEAD) * 2 ** len(everything)
    if search == "optimum" and cost > _BEARABLE:
        raise InputError("The exact search would take too long. Use fewer attributes, or mdp.")
    if search == "full":
        return everything
    if search == "optimum" or (search == "auto" and cost <= _CHEAP):
        return max(subsets(len(everything)), key=reranker.disparity)
    return _mdp(reranker, np.random.default_rng(seed) if search == "r-mdp" else None)


def subsets(attributes: int, largest: int | None = None) -> Iterator[Partition]:
    """Smallest first, so that of two equal partitions the simpler wins."""
    for size in range(1, (largest or attributes) + 1):
        yield from combinations(range(attributes), size)


def _mdp(reranker: Reranker, chance: np.random.Generator | None) -> Partition:
    """Algorithm 1: keep splitting while each split moves the ranking more than the last did."""
    current: Partition = ()
    current_ranks, last_step = reranker.original, -1.0
    while unused := [at for at in range(len(reranker.pool.attributes)) if at not in current]:
        tried = unused if chance is None else [int(chance.choice(unused))]
        steps = [reranker.divergence(reranker.ranks((*current, a)), current_ranks) for a in tried]
        if max(steps) <= last_step:
            break
        current, last_step = (*current, tried[int(np.argmax(steps))]), max(steps)
        current_ranks = reranker.ranks(current)
    return tuple(sorted(current))
