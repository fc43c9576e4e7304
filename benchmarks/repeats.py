"""Repeated rows with no groups: do the intervals and the reported error hold at new places?"""

import numpy as np
import pandas as pd

import byroad
from benchmarks.coverage import deal_rows
from benchmarks.timing import real_city, report

ESTIMATORS = byroad.RoadKNN, byroad.RoadKriging, byroad.RoadLabelPropagation, byroad.RoadBoost


def run():
    for name, copies, n_folds in ("ames", 2, 2), ("barcelona_traffic", 1, 5):
        roads, points, entry = real_city(name)
        network, (_, folds) = byroad.Network.from_lines(roads), deal_rows(points, entry)
        X, y = points[[*entry["features"], entry["date"], "geometry"]], points[entry["target"]]
        for estimator in ESTIMATORS:
            tables = []
            for fold in range(n_folds):
                known = np.tile(np.flatnonzero(folds != fold), copies)
                model = estimator(network).fit(X.iloc[known], y.iloc[known])
                tables.append(model.predict_table(X[folds == fold]).assign(truth=y, reported=model.calibration_.mae))
            table = pd.concat(tables)
            covered = table["truth"].between(table["lower"], table["upper"]).mean()
            ratio = table["reported"].mean() / (table["prediction"] - table["truth"]).abs().mean()
            what = f"{name}{' given twice' * (copies > 1)}: {estimator.__name__}"
            report(what, f"covers {covered:.1%}; reported error {ratio:.2f} of the true", "86-94%; 0.9-1.1")
