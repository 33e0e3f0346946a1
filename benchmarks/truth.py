"""Accuracy of the hard-label methods, on simulated crowds and on public sets with gold labels.

python -m benchmarks.truth [DATA_FOLDER]

The folder holds gold_*/votes.csv and gold_*/gold.csv. That part needs crowd-kit.
"""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.support.crowds import Crowd
from benchmarks.support.fitting import show, soft_labels

METHODS = ("majority", "dawid-skene", "ibcc", "ebcc", "bwa", "truth")
TASKS_IN_ALL = 6000  # for each crowd, over as many runs as that takes
CROWDS = {
    "small project": Crowd(tasks=60, annotators=8, votes_each=3),
    "alike annotators": Crowd(skill=(30, 20), quirks=300, votes_each=3, classes=2),
    "varied skill": Crowd(skill=(1.5, 1.2)),
    "personal confusions": Crowd(quirks=3, annotators=20),
    "40% spammers": Crowd(spammers=0.4, classes=2, votes_each=7),
    "long tail": Crowd(annotators=400, long_tail=1, spammers=0.15),
    "rare class": Crowd(classes=2, imbalance=9, quirks=8),
    "ten classes": Crowd(classes=10, skill=(2, 2), imbalance=1.2),
    "shared mistakes": Crowd(hard=0.3, votes_each=9, classes=2, quirks=10),
}


def accuracy(labels: pd.Series, gold: pd.Series) -> float:
    return float((labels.reindex(gold.index) == gold).mean())


def accuracies(votes: pd.DataFrame, gold: pd.Series) -> pd.Series:
    return pd.Series({m: accuracy(soft_labels(votes, m).idxmax(axis=1), gold) for m in METHODS})


def simulated(crowd: Crowd) -> pd.Series:
    draws = (crowd.draw(seed) for seed in range(TASKS_IN_ALL // crowd.tasks))
    return pd.DataFrame(accuracies(votes, pd.Series(gold)) for votes, gold in draws).mean()


def public(folder: Path) -> pd.Series:
    from crowdkit.aggregation import DawidSkene

    votes = pd.read_csv(folder / "votes.csv")
    gold = pd.read_csv(folder / "gold.csv", index_col="task")["label"]
    peer = DawidSkene(n_iter=100).fit_predict(votes.rename(columns={"annotator": "worker"}))
    return pd.concat([accuracies(votes, gold), pd.Series({"crowd-kit": accuracy(peer, gold)})])


def report(title: str, rows: dict[str, pd.Series]) -> None:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    show(title, 100 * table, digits=2)


def main() -> None:
    report("Simulated, % right", {name: simulated(crowd) for name, crowd in CROWDS.items()})
    if len(sys.argv) > 1:
        folders = sorted(Path(sys.argv[1]).glob("gold_*"))
        report("Public sets, % right", {folder.name: public(folder) for folder in folders})


if __name__ == "__main__":
    main()
