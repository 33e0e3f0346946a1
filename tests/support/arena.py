"""Simulated comparisons of four models, of which `d` is the best."""

import numpy as np
import pandas as pd
from scipy.special import expit

NAMES = np.array(list("abcd"))
SIDES = ["model_a", "model_b"]


def arena(*, people=12, tasks=600, each=3, lean=0.0, fans=0, seed=0):
    """Votes and tasks. The last `fans` people like `a` best by far."""
    random = np.random.default_rng(seed)
    pairs = random.random((tasks, 4)).argsort(axis=1)[:, :2]
    who = random.random((tasks, people)).argsort(axis=1)[:, :each]
    liked = np.tile(np.arange(4) * 0.5, (people, 1))
    liked[people - fans :, 0] = 6
    odds = liked[who, pairs[:, :1]] - liked[who, pairs[:, 1:]] + lean
    label = np.where(random.random(odds.shape) < expit(odds), "left", "right").ravel()
    names = [f"p{n}" for n in who.ravel()]
    votes = pd.DataFrame(
        {"task": np.arange(tasks).repeat(each), "annotator": names, "label": label}
    )
    return votes, pd.DataFrame(NAMES[pairs], columns=SIDES).assign(task=range(tasks))
