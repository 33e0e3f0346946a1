"""The error and interval coverage of `pooled` on simulated panels whose true shares are known.

python -m benchmarks.simulated_panels

The plot goes to docs/images/simulated-panels.svg.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.support.fitting import run, save, show
from benchmarks.support.panels import Study

TASKS_IN_ALL = 3000  # for each study, over as many runs as that takes
STUDIES = {
    "groups alike": Study(),
    "one group higher on every task": Study(shift=1.5),
    "differ both ways on 20% of tasks": Study(contested=0.2, gap=4),
    "differ both ways on 50% of tasks": Study(contested=0.5, gap=4),
    "the same, 20 votes": Study(contested=0.5, gap=4, votes_each=20),
    "differ a little on all tasks": Study(contested=1, gap=1.5, votes_each=10),
    "opposed on all tasks": Study(contested=1, gap=5, spread=0.7),
    "three groups, both kinds": Study(pool=(40, 12, 8), shift=1, contested=0.3),
    "3 votes": Study(votes_each=3, shift=1),
    "50 votes": Study(votes_each=50, shift=1, tasks=300),
    "team of 9 and 3": Study(pool=(9, 3), shift=1, tasks=300),
    "40 tasks": Study(tasks=40, pool=(9, 3), shift=1),
    "near-unanimous tasks": Study(peaks=4, spread=1),
    "U-shaped shares": Study(dirichlet=0.3, classes=3),
    "tasks all but alike": Study(spread=0.3),
    "rare class": Study(rarity=4, spread=2, shift=0.5),
    "25% spammers": Study(spammers=0.25, spread=2.5),
    "very uneven leniency": Study(leniency=1.5),
    "four classes": Study(classes=4, rarity=0.7, shift=1, contested=0.2),
    "twelve classes": Study(classes=12, peaks=3, rarity=0.2),
    "five-point rating": Study(classes=5, ratings=True, shift=0.7),
}


def measure(study: Study, seed: int) -> dict[str, float]:
    votes, group, truth = study.draw(seed)
    options = {"classes": range(study.classes), "ordered": study.ratings}
    pooled = run(votes, group, **options)
    results = {
        "shares": run(votes, method="majority", **options),
        "weighted": run(votes, group, method="majority", **options),
        "pooled": pooled,
    }
    errors = {name: result.probabilities.to_numpy() - truth for name, result in results.items()}
    inside = (pooled.lower.to_numpy() <= truth) & (truth <= pooled.upper.to_numpy())
    return {name: np.mean(error**2) for name, error in errors.items()} | {"covered": inside.mean()}


def summary(study: Study) -> pd.Series:
    runs = pd.DataFrame(measure(study, seed) for seed in range(TASKS_IN_ALL // study.tasks)).mean()
    errors = runs.drop("covered") ** 0.5
    ratio = errors["pooled"] / errors["weighted"]
    return pd.Series({**errors, "pooled ÷ weighted": ratio, "covered": runs["covered"]})


def plot(table: pd.DataFrame) -> None:
    figure = Figure((9, 6), layout="constrained")
    errors, coverage = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    marks = {"shares": ("#777777", "x"), "weighted": ("#0072b2", "s"), "pooled": ("#d55e00", "o")}
    for name, (colour, marker) in marks.items():
        errors.plot(table[name], table.index, marker, color=colour, label=name)
    errors.set(xlabel="root mean square error", xlim=0)
    errors.invert_yaxis()
    errors.grid(axis="y", color="#eeeeee")
    coverage.axvspan(85, 95, color="#eeeeee")
    coverage.plot(100 * table["covered"], table.index, "o", color="#d55e00")
    coverage.set(xlabel="% inside the 90% interval", xlim=(75, 100))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    save(figure, "simulated-panels")


def main() -> None:
    table = pd.DataFrame({name: summary(study) for name, study in STUDIES.items()}).T
    show("Root mean square error, and the share of truths inside the 90% interval", table, 3)
    plot(table)


if __name__ == "__main__":
    main()
