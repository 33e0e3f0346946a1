"""Run one model on a vote table whose annotators are numbered, and lay out results."""

from pathlib import Path

import numpy as np
import pandas as pd

from fairpanel._fit import fit_votes
from fairpanel._models import choose
from fairpanel._panel import Panel
from fairpanel._votes import encode

IMAGES = Path(__file__).parents[2] / "docs" / "img"


def soft_labels(
    votes: pd.DataFrame, method: str, fairness: str | None = None, group: np.ndarray | None = None
) -> pd.DataFrame:
    """Tasks by classes. `group` holds 0 or 1 for each annotator number; the target is even."""
    table = encode(votes)
    panel = Panel.of_everyone(len(table.annotators))
    if group is not None:
        panel = Panel(("group",), (("0",), ("1",)), np.full(2, 0.5), group[table.annotators])
    options = choose(method, fairness, balanced=group is not None)
    (estimate,) = fit_votes(table, panel, options).label(table, panel)
    return pd.DataFrame(estimate.probabilities, table.parts[0].tasks, table.parts[0].scale.classes)


def show(title: str, table: pd.DataFrame | pd.Series, digits: int = 4) -> None:
    print(f"\n{title}\n{table.to_string(float_format=lambda x: f'{x:.{digits}f}')}", flush=True)
