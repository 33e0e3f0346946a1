"""What selecting by `agreement`, round after round, does to a minority and to the labels.

python -m benchmarks.selection_rounds [--projects 20]

Each round keeps the best 70 of 100 simulated annotators and recruits 30 from the population.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import fairpanel
from benchmarks.support.fitting import show
from benchmarks.support.pools import Project, cast

POOL, KEPT, TASKS, VOTES, ROUNDS = 100, 70, 1000, 10, 8
MINORITY = 0.3  # of the population, and the target
PROJECT = Project(dissent=0.3)
PLOT = Path(__file__).parents[1] / "docs" / "images" / "selection-rounds.png"
STYLES = {"by agreement": ("#c0392b", "o", "--"), "reranked": ("#1f5fa8", "s", "-")}
PANELS = {
    "share": "The minority's share of the pool",
    "plain": "Label error, plain vote shares",
    "weighted": "Label error, weighted to the target",
}


def label_error(votes: pd.DataFrame, truth: np.ndarray, **options) -> float:
    found = fairpanel.aggregate(votes, method="majority", **options).probabilities[1]
    return float(np.abs(found - truth[found.index]).mean())


def rounds(seed: int, *, rerank: bool) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    minority, careless = random.random(POOL) < MINORITY, PROJECT.carelessness(POOL, random)
    rows = []
    for _ in range(ROUNDS):
        views, who = PROJECT.views(TASKS, random), random.integers(POOL, size=(TASKS, VOTES))
        votes = cast(who, np.where(minority[who], views[:, 1:], views[:, :1]), careless, random)
        group = np.where(minority, "minority", "majority")
        roster = pd.DataFrame({"annotator": np.arange(POOL), "group": group})
        truth = views @ [1 - MINORITY, MINORITY]
        target = {"group": {"minority": MINORITY, "majority": 1 - MINORITY}}
        balanced = {"annotators": roster, "target": target} if minority.any() else {}
        errors = label_error(votes, truth), label_error(votes, truth, **balanced)
        rows.append([minority.mean(), *errors, careless.mean()])
        ranking = fairpanel.select(roster, votes=votes, top=KEPT).ranking
        leaving = ranking["annotator"][ranking["rank" if rerank else "original_rank"] > KEPT]
        minority[leaving] = random.random(len(leaving)) < MINORITY
        careless[leaving] = PROJECT.carelessness(len(leaving), random)
    return pd.DataFrame(rows, pd.RangeIndex(1, ROUNDS + 1), [*PANELS, "careless"])


def plot(results: dict[str, pd.DataFrame]) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, (column, title) in zip(figure.subplots(1, 3), PANELS.items(), strict=True):
        for name, (colour, marker, line) in STYLES.items():
            axes.plot(results[name][column], color=colour, marker=marker, ls=line, label=name)
        axes.set(xlabel="round", xticks=range(1, ROUNDS + 1))
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    share, plain, weighted = figure.axes
    share.set_ylim(0, 0.4)
    share.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    share.legend(frameon=False, loc="center right")
    weighted.sharey(plain)
    plain.autoscale()
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=20)
    count = parser.parse_args().projects
    results = {
        name: sum(rounds(seed, rerank=name == "reranked") for seed in range(count)) / count
        for name in STYLES
    }
    show("The mean of the projects, by round", pd.concat(results, axis=1), 3)
    plot(results)


if __name__ == "__main__":
    main()
