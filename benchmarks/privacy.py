"""How well a member of Label Studio can tell who is in the minority, on simulated teams.

python -m benchmarks.privacy [labels] [search] [report]

The member sees every vote and knows the minority's size. A figure is the share of the minority
that they name rightly.
"""

import sys
from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np
import pandas as pd

import fairpanel
from benchmarks.support.fitting import show
from benchmarks.support.pools import Project
from fairpanel.io import read_roster
from fairpanel_plugin.domain import Connection, ProjectView, Settings
from fairpanel_plugin.report import Report, report_figures, study_of_files

POOLS = ((12, 3, 300), (20, 6, 300), (20, 6, 2000), (100, 24, 2000))  # people, minority, tasks
VIEWS = {"alike": 0.0, "differ": 0.2}  # the share of tasks that the minority sees the other way
RUNS, SEARCHES = 30, 8


class Team:
    def __init__(self, people: int, few: int, tasks: int, dissent: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.people, self.few = people, few
        self.minority = random.permutation(people) < few
        self.votes = Project(dissent=dissent).votes(self.minority, tasks, random)
        self.yes = self.votes.pivot(index="task", columns="annotator", values="label").to_numpy()

    def roster(self, minority: np.ndarray) -> pd.DataFrame:
        groups = np.where(minority, "few", "many")
        return pd.DataFrame({"annotator": np.arange(self.people), "group": groups})

    def soft_labels(self, minority: np.ndarray, method: str) -> np.ndarray:
        roster = self.roster(minority)
        found = fairpanel.aggregate(self.votes, annotators=roster, balance="group", method=method)
        return found.probabilities[1].to_numpy()

    def unbalanced_labels(self, minority: np.ndarray, method: str) -> np.ndarray:
        """Through the service's own choice of what to publish."""
        settings = Settings(balance=["group"], method=method, publish="unbalanced")
        roster = read_roster(self.roster(minority)).to_dict()
        pipeline = ProjectView(Connection(1, "", settings, roster), "<View/>", {}).published
        table = pipeline.read_votes(self.votes)
        return pipeline.label(table, pipeline.fit(table)[1])[1][0].probabilities[:, 1]

    def public_report(self, minority: np.ndarray) -> str:
        study = study_of_files(self.votes, self.roster(minority), Settings(method="majority"))
        return Report("", report_figures(study) | {"at": 0}, public=True).html()

    def rosters(self) -> Iterable[np.ndarray]:
        everyone = np.arange(self.people)
        return (np.isin(everyone, few) for few in combinations(everyone, self.few))

    def named_rightly(self, suspicion: np.ndarray) -> float:
        """Ties fall by annotator number, which has nothing to do with the groups."""
        return float(self.minority[np.argsort(-suspicion)[: self.few]].mean())

    def mean_hit(self, rosters: Iterable[np.ndarray]) -> float:
        return self.named_rightly(np.mean(list(rosters), axis=0))


def outliers(values: np.ndarray) -> np.ndarray:
    """Signed so that the long tail, where a minority would be, is high."""
    return values * (np.sign(((values - values.mean()) ** 3).sum()) or 1)


def from_votes(team: Team) -> dict[str, np.ndarray]:
    """Who disagrees with the rest, and who does so together."""
    apart = np.nan_to_num(team.yes - np.nanmean(team.yes, axis=1, keepdims=True))
    dissent = (apart**2).sum(axis=0) / (~np.isnan(team.yes)).sum(axis=0)
    together = apart.T @ apart
    np.fill_diagonal(together, 0)
    return {"dissent": dissent, "blocs": outliers(np.linalg.eigh(together)[1][:, -1])}


def from_labels(team: Team, published: np.ndarray, name: str) -> dict[str, np.ndarray]:
    """Regresses what the vote count leaves unexplained on each person's vote and presence."""
    voted, share = ~np.isnan(team.yes), np.nanmean(team.yes, axis=1)
    rest = published - pd.Series(published).groupby([share, voted.sum(axis=1)]).transform("mean")
    sway = np.nan_to_num(team.yes - share[:, None])
    clues = np.hstack([sway, voted, voted * (share[:, None] - 0.5)])
    weights = np.linalg.solve(clues.T @ clues + np.eye(clues.shape[1]), clues.T @ rest.to_numpy())
    weight, lean, pull = np.split(weights, 3)
    return {
        f"{name} weight": weight,
        f"{name} lean": outliers(lean),
        f"{name} pull": outliers(pull),
    }


def regressions(pool: tuple[int, int, int], dissent: float, method: str) -> dict[str, float]:
    """Each column takes the attack that does best on average, of those that it allows."""
    runs, plains = [], []
    for seed in range(RUNS):
        team = Team(*pool, dissent, seed)
        soft = team.soft_labels(team.minority, method)
        attacks = from_votes(team) | from_labels(team, (soft > 0.5) * 1.0, "label")
        attacks |= from_labels(team, soft, "full")
        plain = from_labels(team, team.unbalanced_labels(team.minority, method), "plain")
        plains.append({name: team.named_rightly(clue) for name, clue in plain.items()})
        runs.append({name: team.named_rightly(clue) for name, clue in attacks.items()})
    best = pd.DataFrame(runs).mean().cummax()
    columns = {"votes alone": "blocs", "label": "label pull", "full": "full pull"}
    found = {"guessing": pool[1] / pool[0]} | {key: best[last] for key, last in columns.items()}
    return found | {"unbalanced": max(best["blocs"], *pd.DataFrame(plains).mean())}


def label_search(dissent: float, method: str, seed: int) -> dict[str, float]:
    """Runs fairpanel on all 220 rosters of a team of nine and three, and keeps the closest."""
    team = Team(*POOLS[0], dissent, seed)
    rosters = np.array(list(team.rosters()))
    tried = np.array([team.soft_labels(roster, method) for roster in rosters])
    real = team.soft_labels(team.minority, method)
    misses = {"label": ((tried > 0.5) != (real > 0.5)), "full": np.abs(tried - real) > 0.02}
    plain = np.array([team.unbalanced_labels(roster, method) for roster in rosters])
    misses["unbalanced"] = plain != team.unbalanced_labels(team.minority, method)
    counts = {mode: miss.sum(axis=1) for mode, miss in misses.items()}
    return {mode: team.mean_hit(rosters[n == n.min()]) for mode, n in counts.items()}


def report_search(dissent: float, seed: int) -> dict[str, float]:
    """Keeps the rosters of an unbalanced team of seven and five that give the same report."""
    team = Team(12, 5, 300, dissent, seed)
    real = team.public_report(team.minority)
    left = [each for each in team.rosters() if team.public_report(each) == real]
    found = {"report": team.mean_hit(left), "one roster left": len(left) == 1}
    return {"guessing": 5 / 12} | found


def averaged(search: Callable[..., dict[str, float]], *arguments: object) -> pd.Series:
    return pd.DataFrame(search(*arguments, seed) for seed in range(SEARCHES)).astype(float).mean()


def main() -> None:
    parts = sys.argv[1:] or ["labels", "search", "report"]
    cases = [(method, view) for method in ("pooled", "majority") for view in VIEWS]
    if "labels" in parts:
        rows = {(m, v, *p): regressions(p, VIEWS[v], m) for m, v in cases for p in POOLS}
        show("By regression, % named rightly", 100 * pd.DataFrame(rows).T, digits=0)
    if "search" in parts:
        rows = {(m, v): averaged(label_search, VIEWS[v], m) for m, v in cases}
        show("By trying every roster, % named rightly", 100 * pd.DataFrame(rows).T, digits=0)
    if "report" in parts:
        rows = {view: averaged(report_search, dissent) for view, dissent in VIEWS.items()}
        show("From the report alone, %", 100 * pd.DataFrame(rows).T, digits=0)


if __name__ == "__main__":
    main()
