"""The leaderboard: its order beside evalica's on real votes, and its intervals on simulated ones.

python -m benchmarks.leaderboard [DATA_FOLDER] [--runs N]
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import fairpanel
from benchmarks.support.fitting import show

SIDES = ["model_a", "model_b"]
NAMES = 8


@dataclass(frozen=True)
class Arena:
    """In log odds: each annotator has a `taste` for each name, and each task a `luck`."""

    annotators: int = 12
    tasks: int = 400
    votes: int = 3
    taste: float = 0.0
    luck: float = 0.0
    lean: float = 0.3
    ties: float = 0.15
    copies: int = 1  # of each task, with the same people's same votes

    def draw(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        random = np.random.default_rng(seed)
        pairs = random.random((self.tasks, NAMES)).argsort(axis=1)[:, :2]
        who = random.random((self.tasks, self.annotators)).argsort(axis=1)[:, : self.votes]
        liked = np.linspace(-1, 1, NAMES) + random.normal(0, self.taste, (self.annotators, NAMES))
        odds = liked[who, pairs[:, :1]] - liked[who, pairs[:, 1:]] + self.lean
        odds += random.normal(0, self.luck, (self.tasks, 1))
        label = np.where(random.random(odds.shape) < expit(odds), "left", "right")
        label = np.where(random.random(odds.shape) < self.ties, "tie", label)
        ids = np.arange(self.tasks * self.copies)
        who, label, pairs = (np.tile(each, (self.copies, 1)) for each in (who, label, pairs))
        columns = {"task": ids.repeat(self.votes), "annotator": who.ravel(), "label": label.ravel()}
        return pd.DataFrame(columns), pd.DataFrame(pairs, columns=SIDES).assign(task=ids)

    def board(self, seed: int) -> pd.DataFrame:
        votes, tasks = self.draw(seed)
        return fairpanel.leaderboard(votes, tasks=tasks, sides=SIDES).to_frame().set_index("name")


ARENAS = {
    "alike annotators": Arena(),
    "tastes differ": Arena(taste=0.5),
    "tasks differ": Arena(luck=1, votes=5),
    "both": Arena(taste=0.5, luck=1),
    "both, 5 annotators": Arena(5, taste=0.5, luck=1),
    "both, 60 annotators": Arena(60, taste=0.5, luck=1),
    "both, 60 tasks": Arena(tasks=60, taste=0.5, luck=1),
    "both, nine copies": Arena(taste=0.5, luck=1, copies=9),
}


def coverage(arena: Arena, runs: int) -> dict[str, float]:
    """The right scores are those that a very large pool on very many tasks gives."""
    large = Arena(2000, 20_000, 5, arena.taste, arena.luck)
    truth = sum(large.board(runs + n)["score"] for n in range(3)) / 3
    boards = [arena.board(seed).reindex(truth.index) for seed in range(runs)]
    covered = [(each["lower"] <= truth) & (truth <= each["upper"]) for each in boards]
    width = np.mean([each["upper"] - each["lower"] for each in boards])
    return {"covered, %": 100 * np.mean(covered), "width": width}


def against_evalica(folder: Path) -> float:
    import evalica

    votes, tasks = (pd.read_csv(folder / "pairs_llmfao" / f"{n}.csv") for n in ("votes", "tasks"))
    ours = fairpanel.leaderboard(votes, tasks=tasks, sides=SIDES).to_frame().set_index("name")
    winner = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    games = votes.merge(tasks, on="task")
    peer = evalica.bradley_terry(games["model_a"], games["model_b"], games["label"].map(winner))
    return ours["score"].corr(peer.scores, method="spearman")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    given = parser.parse_args()
    if given.data:
        print(f"Spearman's correlation with evalica on LLMFAO: {against_evalica(given.data):.4f}")
    rows = {name: coverage(arena, given.runs) for name, arena in ARENAS.items()}
    show("95% intervals on simulated votes", pd.DataFrame(rows).T, 1)


if __name__ == "__main__":
    main()
