"""Simulated annotators for the tests of the audit."""

import numpy as np
import pandas as pd

from benchmarks.support.pools import Project, people

TWO_BY_TWO = {"a": [0.5, 0.5], "b": [0.5, 0.5], "c": [1 / 3] * 3}


def examined(size=120, shift=0.0, seed=0, behind=lambda frame: frame["a"] == "a0"):
    """A roster whose `test` is `shift` standard deviations lower for those `behind`."""
    random = np.random.default_rng(seed)
    frame = people(size, random, TWO_BY_TWO)
    return frame.assign(test=random.normal(size=size) - shift * behind(frame))


def voting(minority=10, majority=30, tasks=600, seed=0, **project):
    """A roster of women, who are the minority, and men, and their votes."""
    women = np.arange(minority + majority) < minority
    gender = np.where(women, "woman", "man")
    roster = pd.DataFrame({"annotator": np.arange(len(women)), "gender": gender})
    return roster, Project(**project).votes(women, tasks, np.random.default_rng(seed))


def votes_from(**labels):
    """`votes_from(ann="01-")`: a character for each task, and `-` for no vote."""
    rows = [
        (task, who, label)
        for who, given in labels.items()
        for task, label in enumerate(given)
        if label != "-"
    ]
    return pd.DataFrame(rows, columns=["task", "annotator", "label"])
