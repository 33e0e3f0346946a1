"""Vote shares, corrected for each group's tendency and shrunk towards the base rate."""

import numpy as np
from scipy.special import betaincinv

from fairpanel._models.base import Estimate, Options, Parameters
from fairpanel._panel import Panel
from fairpanel._votes import Votes


def fit(votes: Votes, panel: Panel, options: Options, start: Parameters | None) -> Parameters:
    counts = np.zeros((len(panel.groups), votes.n_classes))
    np.add.at(counts, (panel.group[votes.annotator], votes.label), 1)
    base = (counts.sum(0) + 1) / (counts.sum() + votes.n_classes)
    rates = (counts + 20 * base) / (counts.sum(1, keepdims=True) + 20)
    return Parameters({"base": base}, {}, {"ratio": rates / base})


def label(parameters: Parameters, votes: Votes, panel: Panel, options: Options) -> Estimate:
    ratio = np.nan_to_num(parameters.by_group["ratio"], nan=1.0)
    weights = (panel.target @ ratio / ratio)[panel.group[votes.annotator], votes.label]
    counts = votes.counts(weights) + 2 * parameters.shared["base"] * (panel.target @ ratio)
    total = counts.sum(1, keepdims=True)
    rest = np.maximum(total - counts, 1e-9)
    return Estimate(counts / total, betaincinv(counts, rest, 0.05), betaincinv(counts, rest, 0.95))
