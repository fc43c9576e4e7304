"""Whether `predict_table(above=...)`'s chances come true as often as they say, on held-out NO₂ readings.

`python -m benchmarks.chances [SET ...]`. Brier's score is the mean squared error of the chances, and the skill
is its gain over giving every row the training rows' share.
"""

import logging
import sys

import numpy as np
import pandas as pd

from benchmarks.accuracy import cases, heading, row
from benchmarks.coverage import FOLDS

LIMITS = 25, 30, 40  # µg/m³
BINS = 0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1


def held_out_chances(case):
    tables = []
    for fold in range(FOLDS):
        asked = case.folds == fold
        model = case.fit(~asked)
        for limit in LIMITS:
            table = model.predict_table(case.points[asked], above=limit)[["chance_above"]]
            usual = np.mean(case.target[~asked] > limit)
            tables.append(table.assign(limit=limit, was_above=case.target[asked] > limit, usual=usual))
    return pd.concat(tables).dropna()


def main():
    for name in sys.argv[1:] or ("ghent_no2", "brussels_no2"):
        table = held_out_chances(cases(name)[-1])
        heading(f"{name}: limit", "Rows above", "Rows expected", "Brier score", "Skill")
        for limit, rows in table.groupby("limit"):
            score, plain = (((rows[each] - rows["was_above"]) ** 2).mean() for each in ("chance_above", "usual"))
            expected = rows["chance_above"].sum()
            row(limit, rows["was_above"].sum(), f"{expected:.0f}", f"{score:.4f}", f"{1 - score / plain:.2f}")
        heading(f"{name}: chance, all limits", "Rows", "Mean chance", "Share above")
        for span, rows in table.groupby(pd.cut(table["chance_above"], BINS, include_lowest=True), observed=True):
            shares = (f"{rows[each].mean():.1%}" for each in ("chance_above", "was_above"))
            row(f"{max(span.left, 0):.0%} to {span.right:.0%}", len(rows), *shares)


if __name__ == "__main__":
    logging.disable()
    main()
