"""RoadBoost on the real data sets: its error, what each part adds, its intervals, leaks and the future.

`python -m benchmarks.accuracy` prints the figures of docs/methods/accuracy.md, in about half an hour of processor time.
"""

import json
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
from byroad.models.boost.blending import blend
from byroad.models.training import Places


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


def every_case():
    catalogue = json.loads((DATA / "datasets.json").read_text())
    return [case for name in sorted(catalogue, key=lambda name: catalogue[name]["kind"]) for case in cases(name)]


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def stages(model, points):
    """Give the predictions as each part is added; the last is the model's own."""
    training, inputs, stack = model.training_, model.fitted_.inputs, model.fitted_.stack
    places = Places.locate(model.network, points)
    evidence = stack.first_stage.evidence(training, inputs.encode(places), places.locations, None)
    neighbours, start = evidence.neighbours, stack.first_stage.estimate(evidence)
    corrections = stack.second_stage.corrections(evidence, start, stack.first_stage.hedonic.basis)
    scaled = {
        "Regression and road field": evidence.worth + evidence.kriged[:, 0],
        "Like neighbours instead": evidence.worth + (neighbours.mean + neighbours.median) / 2,
        "Both, and like streets": start,
        "Trees and networks": start + blend(corrections[:, :2], stack.second_stage.weights[:2]),
        "Plain trees (all)": start + blend(corrections, stack.second_stage.weights),
    }
    return pd.DataFrame({name: stack.scale.back(stack.centre + stack.unit * each) for name, each in scaled.items()})


@cache
def errors_by_stage(name, task, fold):
    """Also give the fold's intervals, where they are judged."""
    case = next(case for case in cases(name) if case.task == task)
    asked = case.folds == fold
    model = case.fit(~asked)
    intervals = None
    if case is cases(name)[-1] and fold in case.some_folds:
        intervals = model.predict_table(case.points[asked]).assign(truth=case.target[asked])
    return stages(model, case.points[asked]).sub(case.target[asked], axis=0).abs(), intervals


def mean_errors(case, folds):
    return pd.concat(errors_by_stage(case.name, case.task, fold)[0] for fold in folds).mean()


def errors():
    groups = defaultdict(list)
    for case in every_case():
        by_stage = mean_errors(case, range(FOLDS))
        if not groups:
            heading("Set", "Task", *by_stage.index, "MAE")
        row(case.name, case.task, *(f"{each / case.best_peer:.3f}" for each in by_stage), f"{by_stage.iloc[-1]:.5g}")
        groups[f"{case.kind}/{case.task}"].append(by_stage / case.best_peer)
    for group, ratios in sorted(groups.items()):
        row("all", group, *(f"{geometric_mean(each):.3f}" for each in np.transpose(ratios)), "")


def roads():
    heading("Set", "Task", "Folds", "MAE by road, over that by straight lines")
    for case in every_case():
        straight = []
        for fold in case.some_folds:
            asked = case.folds == fold
            straight += [*np.abs(case.fit(~asked, roads=False).predict(case.points[asked]) - case.target[asked])]
        ratio = mean_errors(case, case.some_folds).iloc[-1] / np.mean(straight)
        row(case.name, case.task, len(case.some_folds), f"{ratio:.3f}")


def covered(table):
    shares = coverage(table["truth"], table["prediction"], table["lower"], table["upper"])
    return f"{shares.overall:.1%}", f"{shares.worst_fifth:.1%}"


def intervals():
    heading("Set", "Rows judged", "Covered", "Worst fifth")
    for case in every_case():
        if case is cases(case.name)[-1]:
            table = pd.concat(errors_by_stage(case.name, case.task, fold)[1] for fold in case.some_folds)
            row(case.name, f"{len(table):,}", *covered(table))


def leaks():
    """Each figure is an error that `fit` reports, over the one that it should match."""
    heading("Check", "Set", "Ratio")
    reported = {}
    for name in "seattle", "porto", "nyc", "barcelona":
        case = cases(name)[-1]
        reported[name] = case.fit(slice(None)).calibration_.mae
        row("Reported, over five folds'", name, f"{reported[name] / mean_errors(case, range(FOLDS)).iloc[-1]:.3f}")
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


def future():
    """The latest fifth is held out, with every sale on the day that it starts."""
    heading("Set", "Rows", "MAE", "Of the same rows in random folds", "Median ratio", "Covered", "Worst fifth")
    for name in "ames", "seattle", "barcelona":
        case = cases(name)[-1]
        late = (case.points["date"] >= case.points["date"].quantile(0.8, interpolation="lower")).to_numpy()
        table = case.fit(~late).predict_table(case.points[late]).assign(truth=case.target[late])
        usual = np.empty(len(late))
        for fold in range(FOLDS):
            usual[case.folds == fold] = errors_by_stage(name, case.task, fold)[0].iloc[:, -1]
        mae, ratio = (table["prediction"] - table["truth"]).abs().mean(), table["prediction"] / table["truth"]
        row(
            name,
            f"{late.sum():,}",
            f"{mae:,.0f}",
            f"{usual[late].mean():,.0f}",
            f"{ratio.median():.3f}",
            *covered(table),
        )


if __name__ == "__main__":
    for table in errors, roads, intervals, leaks, future:
        table()
