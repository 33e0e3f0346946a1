"""Simulated annotator pools for the audit, and the votes that they cast."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SHARES = {"a": [0.3, 0.7], "b": [0.5, 0.5], "c": [1 / 3] * 3, "d": [0.25] * 4}


def people(size, random, shares=SHARES, correlation=0.0) -> pd.DataFrame:
    """Annotators numbered from 0. Attribute `a` has the groups a0, a1, ... in exact shares."""
    common = random.normal(size=size)
    columns = {"annotator": np.arange(size)}
    for name, parts in shares.items():
        latent = correlation**0.5 * common + (1 - correlation) ** 0.5 * random.normal(size=size)
        place = (latent.argsort().argsort() + 0.5) / size
        columns[name] = np.char.add(name, np.searchsorted(np.cumsum(parts), place).astype(str))
    return pd.DataFrame(columns)


@dataclass(frozen=True)
class Project:
    """Yes/no tasks of varied difficulty. With no `dissent`, no group differs from another."""

    skill_spread: float = 0.08  # of the chance that a vote is careless, around 0.2
    workload: float = 1.0  # of a member of the minority, against the others'
    routing: str = "mixed"  # "group": a panel is of one group; "team": also always the same five
    dissent: float = 0.0  # the share of tasks that the minority sees the other way
    panel: int = 5

    def votes(self, minority: np.ndarray, tasks: int, random, careless=None) -> pd.DataFrame:
        if careless is None:
            careless = self.carelessness(len(minority), random)
        who = self._panels(minority, tasks, random)
        yes = self.views(tasks, random)
        return cast(who, np.where(minority[who], yes[:, 1:], yes[:, :1]), careless, random)

    def carelessness(self, size: int, random) -> np.ndarray:
        return np.clip(random.normal(0.2, 2 * self.skill_spread, size), 0, 1)

    def views(self, tasks: int, random) -> np.ndarray:
        """Each task's chance of a yes from the majority, and from the minority."""
        yes = random.beta(0.3, 0.3, tasks)
        return np.column_stack([yes, np.where(random.random(tasks) < self.dissent, 1 - yes, yes)])

    def _panels(self, minority: np.ndarray, tasks: int, random) -> np.ndarray:
        weight = np.where(minority, self.workload, 1.0)
        weight /= weight.sum()
        if self.routing == "mixed":
            return random.choice(len(weight), (tasks, self.panel), p=weight)
        first = random.choice(len(weight), tasks, p=weight)
        order = np.argsort(~minority, kind="stable")
        start = np.where(minority[first], 0, minority.sum())[:, None]
        size = np.where(minority[first], minority.sum(), (~minority).sum())[:, None]
        if self.routing == "group":
            return order[start + random.integers(size, size=(tasks, self.panel))]
        team = (order.argsort()[first][:, None] - start) // self.panel
        return order[start + (team * self.panel + np.arange(self.panel)) % size]


def cast(who: np.ndarray, yes: np.ndarray, careless: np.ndarray, random) -> pd.DataFrame:
    """`who` is tasks by places. Someone drawn twice for a task votes once."""
    chance = yes + careless[who] * (0.5 - yes)
    task = np.arange(who.size) // who.shape[1]
    label = (random.random(who.shape) < chance).astype(int)
    once = np.unique(task * len(careless) + who.ravel(), return_index=True)[1]
    columns = {"task": task, "annotator": who.ravel(), "label": label.ravel()}
    return pd.DataFrame({name: column[once] for name, column in columns.items()})
