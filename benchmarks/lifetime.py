"""Prediction writes per finished task over a project's life, from its first vote to its last.

    python -m benchmarks.lifetime DATA

Real votes, thinned to five a task, arrive one by one at a fake Label Studio. After each sitting
the project goes quiet, and so is refitted and settled; short sittings are the hard case.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.support.store import fake_studio
from fairpanel._input.roster import read_roster
from fairpanel_plugin.jobs import aggregate
from fairpanel_plugin.sandbox.studies import choices_config
from tests.support.fake_studio import PROJECT

_VOTES = 5
_MOST_TASKS = 1000
_SITTINGS = (1, 10, 100)
_TASKS_OPEN = 20  # how many tasks people work on at a time


def arriving(folder, rng):
    votes = pd.read_csv(folder / "votes.csv", dtype=str, keep_default_na=False)
    votes = votes.drop_duplicates(["task", "annotator"]).groupby("task")
    votes = votes.filter(lambda rows: len(rows) >= _VOTES).groupby("task")
    votes = votes.sample(_VOTES, random_state=rng)
    order = {task: at for at, task in enumerate(rng.permutation(votes["task"].unique()))}
    votes = votes.assign(task=votes["task"].map(order)).query(f"task < {_MOST_TASKS}")
    return votes.iloc[np.argsort(votes["task"] + rng.uniform(0, _TASKS_OPEN, len(votes)))]


def writes_per_task(folder, attribute, sittings):
    votes = arriving(folder, np.random.default_rng(0))
    ids = {name: at for at, name in enumerate(votes["annotator"].unique(), 1)}
    roster = pd.read_csv(folder / "annotators.csv", dtype=str).query("annotator in @ids")
    roster = read_roster(roster.assign(annotator=roster["annotator"].map(ids)))
    config = choices_config([("label", "", sorted(votes["label"].unique()))])
    with fake_studio(config=config, overlap=_VOTES, people=len(ids)) as studio:
        tasks = [studio.add({}) for _ in range(votes["task"].nunique())]
        studio.connect(roster, balance=(attribute,))
        studio.work()
        for rows in np.array_split(np.arange(len(votes)), sittings):
            with patch.object(aggregate, "QUIET_SECONDS", 3600):
                for vote in votes.iloc[rows].itertuples():
                    studio.vote(tasks[vote.task], ids[vote.annotator], vote.label)
                    _refit_if_due(studio)
            with patch.object(aggregate, "QUIET_SECONDS", 0):
                _refit_if_due(studio)
        return studio.writes / len(tasks)


def _refit_if_due(studio):
    studio.service.store.schedule.request("aggregate", PROJECT)
    studio.work(["label", "aggregate"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["dices350", "biswas_recidivism"])
    parser.add_argument("--balance", default="gender")
    options = parser.parse_args()
    for name in options.sets:
        for sittings in _SITTINGS:
            writes = writes_per_task(options.data / name, options.balance, sittings)
            print(f"{name}, {sittings} sittings: {writes:.2f} writes per task", flush=True)


if __name__ == "__main__":
    main()
