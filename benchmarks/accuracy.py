"""RoadBoost on the real data sets: its error, what roads add, its intervals and leaks.

`python -m benchmarks.accuracy [SET ...]` prints figures for docs/methods/accuracy.md.
"""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean

import geopandas as gpd
import numpy as np
import pandas as pd

import byroad
from benchmarks.coverage import FOLDS, coverage, deal_rows
from benchmarks.timing import DATA, real_city


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    task: str
    network: byroad.Network
    points: gpd.GeoDataFrame
    target: np.ndarray
    groups: np.ndarray
    folds: np.ndarray

    @property
    def best_peer(self):
        return min(json.loads((DATA / "peer-mae.json").read_text())[f"{self.name}/{self.task}"].values())

    @property
    def some_folds(self):
        """As many as hold about 3,000 rows, for the figures that cost further fits."""
        return range(min(FOLDS, 3000 * FOLDS // len(self.target) + 1))

    def fit(self, rows, **settings):
        return byroad.RoadBoost(self.network, **settings).fit(self.points[rows], self.target[rows], self.groups[rows])

    def mae(self, folds=range(FOLDS), **settings):
        """Fit anew without each of the folds."""
        errors = []
        for fold in folds:
            asked = self.folds == fold
            errors += [*np.abs(self.fit(~asked, **settings).predict(self.points[asked]) - self.target[asked])]
        return np.mean(errors)


@cache
def cases(name):
    """Give a set's tasks: location alone, and then with attributes if it has any."""
    roads, points, entry = real_city(name)
    network, target = byroad.Network.from_lines(roads), points[entry["target"]].to_numpy(float)
    attributes = [*entry["features"], *filter(None, [entry["date"]])]
    tasks = {"location": []} | ({"attributes": attributes} if attributes else {})
    return [
        Case(name, entry["kind"], task, network, points[[*columns, "geometry"]], target, *deal_rows(points, entry))
        for task, columns in tasks.items()
    ]


def chosen_sets(*kinds):
    """Give the sets named on the command line, or else all of these kinds."""
    catalogue = json.loads((DATA / "datasets.json").read_text())
    return sys.argv[1:] or [name for kind in kinds for name in catalogue if catalogue[name]["kind"] == kind]


def every_case():
    return [case for name in chosen_sets("rent", "sale", "street") for case in cases(name)]


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


@cache
def held_out(name, task, fold):
    """Give the fold's absolute errors, and its intervals where they are judged."""
    case = next(case for case in cases(name) if case.task == task)
    asked = case.folds == fold
    model = case.fit(~asked)
    intervals = None
    if case is cases(name)[-1]:
        intervals = model.predict_table(case.points[asked])
        intervals = intervals.assign(truth=case.target[asked], reported=model.calibration_.mae)
    return np.abs(model.predict(case.points[asked]) - case.target[asked]), intervals


def mean_error(case, folds):
    return np.concatenate([held_out(case.name, case.task, fold)[0] for fold in folds]).mean()


def errors():
    heading("Set", "Task", "MAE", "Over the best peer's")
    groups = defaultdict(list)
    for case in every_case():
        error = mean_error(case, range(FOLDS))
        row(case.name, case.task, f"{error:.5g}", f"{error / case.best_peer:.3f}")
        groups[f"{case.kind}/{case.task}"].append(error / case.best_peer)
    for group, ratios in sorted(groups.items()):
        row("all", group, "", f"{geometric_mean(ratios):.3f}")


def roads():
    heading("Set", "Task", "Folds", "MAE by road, over that by straight lines")
    for case in every_case():
        ratio = mean_error(case, case.some_folds) / case.mae(case.some_folds, roads=False)
        row(case.name, case.task, len(case.some_folds), f"{ratio:.3f}")


def covered(table):
    shares = coverage(table["truth"], table["prediction"], table["lower"], table["upper"])
    return f"{shares.overall:.1%}", f"{shares.worst_fifth:.1%}"


def intervals():
    heading("Set", "Rows judged", "Covered", "Worst fifth", "Ok", "Reported error, over the true")
    for case in every_case():
        if case is cases(case.name)[-1]:
            table = pd.concat(held_out(case.name, case.task, fold)[1] for fold in range(FOLDS))
            ok, ratio = (table["status"] == "ok").mean(), table["reported"].mean() / mean_error(case, range(FOLDS))
            row(case.name, f"{len(table):,}", *covered(table), f"{ok:.1%}", f"{ratio:.3f}")


def leaks():
    """Each figure is an error that `fit` reports, over the one that it should match."""
    heading("Check", "Set", "Ratio")
    case = cases("seattle")[-1]
    twice = np.repeat(np.arange(len(case.target)), 2)
    doubled = byroad.RoadBoost(case.network).fit(case.points.iloc[twice], case.target[twice], case.groups[twice])
    errors = np.abs(doubled.held_out_predictions(sampled=True) - case.target[twice])[::2]
    single = np.abs(case.fit(slice(None)).held_out_predictions(sampled=True) - case.target)
    row("Every row doubled, over single", case.name, f"{np.nanmean(errors) / single[~np.isnan(errors)].mean():.3f}")
    for case in cases("seattle")[-1], cases("antwerp")[0]:
        shuffled = np.random.default_rng(0).permutation(case.target)
        model = byroad.RoadBoost(case.network).fit(case.points, shuffled, case.groups)
        row("Shuffled, over the median's", case.name, f"{model.calibration_.mae / model.calibration_.median_mae:.3f}")


if __name__ == "__main__":
    for table in errors, roads, intervals, leaks:
        table()
