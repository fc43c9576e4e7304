"""How often the 90% intervals hold the true value, and whether means add up, on five folds of each real data set."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

import byroad
from benchmarks.timing import DATA, real_city, report

FOLDS = 5
_JUDGED_FROM = 1000  # rows; with fewer, chance alone moves the coverage by more than the target allows


class Coverage(NamedTuple):
    overall: float
    worst_fifth: float  # of the rows, in order of their predictions


def coverage(truth, prediction, lower, upper):
    inside = np.asarray((lower <= truth) & (truth <= upper))
    fifths = np.array_split(np.argsort(np.asarray(prediction)), 5)
    return Coverage(inside.mean(), min(inside[fifth].mean() for fifth in fifths))


def deal_rows(points, entry):
    """Give each row's property and its fold; a property's rows stay together."""
    groups = pd.factorize(points[entry["group"]])[0] if entry["group"] else np.arange(len(points))
    return groups, (np.random.RandomState(0).permutation(groups.max() + 1) % FOLDS)[groups]


def held_out_table(model, points, target, groups, folds):
    """Give `predict_table` for each row from the model of the other folds, with the `mean` beside it."""
    tables = []
    for fold in range(FOLDS):
        known, asked = folds != fold, points[folds == fold]
        model.fit(points[known], target[known], groups[known])
        tables.append(model.predict_table(asked).assign(mean=model.predict(asked, statistic="mean")))
    return pd.concat(tables).loc[points.index]


def run():
    for name in json.loads((DATA / "datasets.json").read_text()):
        roads, points, entry = real_city(name)
        network, target = byroad.Network.from_lines(roads), points[entry["target"]]
        for model in byroad.RoadKNN(network), byroad.RoadKriging(network):
            table = held_out_table(model, points[["geometry"]], target, *deal_rows(points, entry))
            covered = coverage(target, table["prediction"], table["lower"], table["upper"])
            totals = table[["prediction", "mean"]].sum() / target.sum()
            report(
                f"{name}: {type(model).__name__}",
                f"{covered.overall:.1%}, worst fifth {covered.worst_fifth:.1%}; "
                f"medians add up to {totals['prediction']:.1%} of the total, means to {totals['mean']:.1%}",
                "88-92%; at least 85%" if len(points) > _JUDGED_FROM else "",
            )
