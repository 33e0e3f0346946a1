"""Simulated votes as in Ueda, Takeuchi and Kashima (2023): two classes, everyone on every task."""

import numpy as np
import pandas as pd


def soft_truth(rng: np.random.Generator, tasks: int) -> np.ndarray:
    """Each task's share of class 1."""
    return rng.beta(10, 10, tasks)


def diagonals(rng: np.random.Generator, annotators: int) -> np.ndarray:
    """Each annotator's chance of reporting class 0 as 0, and class 1 as 1."""
    return rng.beta(18, 2, (annotators, 2))


def cast(rng: np.random.Generator, truth: np.ndarray, diagonal: np.ndarray) -> pd.DataFrame:
    chance = np.outer(1 - truth, 1 - diagonal[:, 0]) + np.outer(truth, diagonal[:, 1])
    task, annotator = np.indices(chance.shape).reshape(2, -1)
    label = (rng.random(chance.shape) < chance).ravel().astype(int)
    return pd.DataFrame({"task": task, "annotator": annotator, "label": label})
