"""One permutation test for the whole search (Westfall and Young's maximum statistic).

Each partition gets a Kruskal-Wallis statistic, studentised by its own permutation null. The
largest is compared with the largest under each permutation of the annotators.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairpanel._arrays import Floats
from fairpanel._ranking.pool import Ints, Partition, Pool
from fairpanel._ranking.routing import is_routed
from fairpanel._ranking.search import subsets
from fairpanel._ranking.strata import strata

LEVEL = 0.05
PERMUTATIONS = 999

_PILOT = 200  # permutations that only serve to studentise
_BATCH_VALUES = 4_000_000
_EVERY_SUBSET_UP_TO = 6  # attributes; beyond, singles and pairs
_SMALLEST_MEAN_GROUP = 3  # of an intersection; finer ones only cost the others their power
_TIE = 1e-9


@dataclass(frozen=True)
class Evidence:
    p_value: float
    partition: Partition  # the one with the strongest evidence
    critical: dict[Partition, float]  # the statistic that each would need for a finding
    stratum: Ints
    standing: Floats  # each person's rank within their stratum, with mean 0 and variance 1
    explained_by_tasks: bool = False  # the scores differ, but not among those who shared tasks


def weigh_evidence(pool: Pool, permutations: int = PERMUTATIONS, seed: int = 0) -> Evidence:
    stratum = strata(pool)
    standing = _standing(pool.score, stratum)
    partitions = _testable(pool) if standing.any() else []
    if not partitions:
        return Evidence(1.0, (), {}, stratum, standing)
    null = _Null(_KruskalWallis(pool, partitions), standing, stratum, seed)
    plain = null.studentised(standing[:, None])[:, 0]
    observed = _allow_for_routing(pool, partitions, plain, null, stratum)
    best = int(np.argmax(observed.round(9)))
    p_value, maxima = null.p_value(observed[best], permutations)
    bar = float(np.quantile(maxima, 1 - LEVEL, method="higher"))
    critical = {p: h for p, h in zip(partitions, null.statistic_at(bar), strict=True) if h < np.inf}
    explained = bool(p_value > LEVEL and plain.max() > bar + _TIE >= observed[best])
    return Evidence(p_value, partitions[best], critical, stratum, standing, explained)


def _testable(pool: Pool) -> list[Partition]:
    """Chosen from the attributes alone, so that the choice cannot favour a finding."""
    count = len(pool.attributes)
    testable, groups = [], {}
    for partition in subsets(count, None if count <= _EVERY_SUBSET_UP_TO else 2):
        sizes = np.bincount(pool.cells(partition))[1:]
        groups[partition] = found = np.count_nonzero(sizes)
        least = _SMALLEST_MEAN_GROUP * found if len(partition) > 1 else found + 1
        coarser = [tuple(at for at in partition if at != left_out) for left_out in partition]
        if found > 1 and sizes.sum() >= least and all(groups.get(p) != found for p in coarser):
            testable.append(partition)
    return testable


def _standing(score: Floats, stratum: Ints) -> Floats:
    standing = np.zeros(len(score))
    for level in np.unique(stratum):
        rank = pd.Series(score[stratum == level]).rank().to_numpy()
        if rank.std():
            standing[stratum == level] = (rank - rank.mean()) / rank.std(ddof=1)
    return standing


class _KruskalWallis:
    """The statistic of many partitions under many permutations, as one sparse product."""

    def __init__(self, pool: Pool, partitions: list[Partition]):
        from scipy.sparse import csc_array  # on demand, to keep `import fairpanel` quick

        rows, sizes, starts = np.empty((len(pool), len(partitions)), np.int32), [], [0]
        for column, partition in enumerate(partitions):
            cell = pool.cells(partition)
            size = np.bincount(cell)
            rows[:, column] = starts[-1] + ((size > 0).cumsum() - 1)[cell]
            size[0] *= -1  # marks those who lack a value
            sizes.append(size[size != 0])
            starts.append(starts[-1] + len(sizes[-1]))
        size, pointers = np.concatenate(sizes), np.arange(0, rows.size + 1, len(partitions))
        self.members = csc_array((np.ones(rows.size), rows.ravel(), pointers))
        self.starts = starts[:-1]
        self.weight = np.where(size > 0, 1 / size, 0)[:, None]
        self.known = np.add.reduceat(np.maximum(size, 0), self.starts)[:, None]
        self.gaps = np.flatnonzero(self.known < len(pool))
        self.outsiders = self.members[size < 0] if len(self.gaps) else None

    def __call__(self, standings: Floats) -> Floats:
        """Partitions by columns of `standings`, each of which sums to zero."""
        sums = self.members @ standings
        between = np.add.reduceat(sums**2 * self.weight, self.starts)
        total = np.full(between.shape, standings[:, 0] @ standings[:, 0])
        if self.outsiders is not None:
            shift = (self.outsiders @ standings) ** 2 / self.known[self.gaps]
            between[self.gaps] -= shift
            total[self.gaps] -= self.outsiders @ standings**2 + shift
        statistic: Floats = (self.known - 1) * between / np.maximum(total, 1e-6)
        return statistic


class _Null:
    def __init__(self, statistic: _KruskalWallis, standing: Floats, stratum: Ints, seed: int):
        self.statistic, self.standing = statistic, standing
        self.strata = [np.flatnonzero(stratum == level) for level in np.unique(stratum)]
        self.random = np.random.default_rng(seed)
        self.batch = int(np.clip(_BATCH_VALUES // len(standing), 8, _PILOT))
        batches = range(0, _PILOT, self.batch)
        pilot = np.hstack([statistic(self._permuted(self.batch)) for _ in batches])
        self.mean, spread = pilot.mean(axis=1, keepdims=True), pilot.std(axis=1, keepdims=True)
        self.spread = np.where(spread > 1e-6, spread, np.inf)  # where groups are whole strata

    def studentised(self, standings: Floats) -> Floats:
        studentised: Floats = (self.statistic(standings) - self.mean) / self.spread
        return studentised

    def statistic_at(self, studentised: float) -> list[float]:
        return list((self.mean + max(studentised, _TIE) * self.spread)[:, 0])

    def p_value(self, observed: float, permutations: int) -> tuple[float, Floats]:
        """Stops once enough permutations have beaten the data (Besag and Clifford 1991)."""
        enough = int(np.clip(LEVEL * permutations + 2, 50, 200))
        maxima = np.zeros(0)
        while len(maxima) < permutations:
            batch = self._permuted(min(self.batch, permutations - len(maxima)))
            maxima = np.append(maxima, self.studentised(batch).max(axis=0))
            beaten = np.flatnonzero(maxima >= observed - _TIE)
            if len(beaten) >= enough:
                return enough / (int(beaten[enough - 1]) + 1), maxima
        return (len(beaten) + 1) / (permutations + 1), maxima

    def _permuted(self, count: int) -> Floats:
        permuted = np.empty((len(self.standing), count))
        for people in self.strata:
            copies = np.tile(self.standing[people], (count, 1))
            permuted[people] = self.random.permuted(copies, axis=1, out=copies).T
        return permuted


def _allow_for_routing(
    pool: Pool, partitions: list[Partition], plain: Floats, null: _Null, stratum: Ints
) -> Floats:
    """A routed partition counts for the lesser of its plain and its within-task statistic."""
    if pool.scores.table is None:
        return plain
    within_task = _standing(pool.scores.measure.within_task[pool.people], stratum)
    lesser = np.minimum(plain, null.studentised(within_task[:, None])[:, 0])
    observed = lesser.copy()
    for at in np.argsort(-plain, kind="stable"):
        if plain[at] > observed.max() and not is_routed(pool, partitions[at]):
            observed[at] = plain[at]
    return observed
