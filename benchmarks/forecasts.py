"""RoadBoost in time: forecasts from many origins, a roll without own history, and a year's mean."""

import json

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

import byroad
from benchmarks.coverage import FOLDS, deal_rows
from benchmarks.timing import DATA, real_city, report

ORIGINS = pd.date_range("2011-01-01", "2015-07-01", freq="9MS")
HORIZONS = (0, 6, 12, 18)  # months


def city(name):
    roads, points, entry = real_city(name)
    columns = [*entry["features"], entry["date"], "geometry"]
    return byroad.Network.from_lines(roads), points[columns], points[entry["target"]], *deal_rows(points, entry)


def covered(table, truth):
    return ((table["lower"] <= truth) & (truth <= table["upper"])).mean()


def forward(names=("seattle_repeat", "seattle", "ames", "barcelona")):
    """Predict each of the latest three tenths of the sales from all before it."""
    peers = json.loads((DATA / "peer-mae.json").read_text())
    for name in names:
        network, X, y, groups, _ = city(name)
        dates, tables = X["date"].to_numpy(), []
        tenth = np.searchsorted(np.unique(np.quantile(dates, [0.7, 0.8, 0.9], method="lower")), dates, "right")
        for asked in range(1, tenth.max() + 1):
            model = byroad.RoadBoost(network).fit(X[tenth < asked], y[tenth < asked], groups[tenth < asked])
            table = model.predict_table(X[tenth == asked], groups=groups[tenth == asked])
            tables.append(table.assign(truth=y, resale=np.isin(groups[tenth == asked], groups[tenth < asked])))
        table = pd.concat(tables)
        ratio = (table["prediction"] - table["truth"]).abs().mean() / min(peers[f"{name}/forward"].values())
        report(name, f"{ratio:.3f} of the best peer's MAE, covers {covered(table, table['truth']):.1%}", "0.97; 86-94%")
        if len(resales := table[table["resale"]]):
            report(f"{name}: {len(resales):,} resales", f"covers {covered(resales, resales['truth']):.1%}")


def origins():
    """Seattle's prices fall until early 2012, and then rise."""
    network, X, y, groups, _ = city("seattle_repeat")
    tables = []
    for origin in ORIGINS:
        months = ((X["date"] - origin).dt.days / 30.44).to_numpy()
        known, asked = months < 0, (months >= 0) & (months < HORIZONS[-1])
        model = byroad.RoadBoost(network).fit(X[known], y[known], groups[known])
        table = model.predict_table(X[asked], groups=groups[asked]).assign(truth=y, months=months[asked])
        tables.append(table.assign(resale=np.isin(groups[asked], groups[known])))
        ratio = (table["prediction"] / table["truth"]).median()
        report(f"From {origin:%Y-%m}", f"median ratio {ratio:.3f}, covers {covered(table, table['truth']):.1%}")
    everything = pd.concat(tables, ignore_index=True)
    for months, table in everything.groupby(pd.cut(everything["months"], HORIZONS, right=False)):
        ratios, resales = table["prediction"] / table["truth"], table[table["resale"]]
        report(
            f"{months.left}-{months.right} months ahead",
            f"median ratio {ratios.median():.3f}, mean error {(ratios - 1).abs().mean():.1%}, "
            f"covers {covered(table, table['truth']):.1%}, of resales {covered(resales, resales['truth']):.1%}",
            "86-94%; 85%",
        )


def roll():
    network, X, y, *_ = city("ames")
    attributes = ["gr_liv_area", "overall_qual", "overall_cond", "year_built", "bldg_type", "total_bsmt_sf"]
    attributes += ["garage_cars", "full_bath", "bedroom_abvgr", "kitchen_qual", "neighborhood", "fireplaces"]
    X = X[[*attributes, "date", "geometry"]]
    model = byroad.RoadBoost(network).fit(X, y)
    error = np.abs(model.predict(X, own_history=False) - y).mean()
    report("Ames without own history: error over the held-out one", f"{error / model.calibration_.mae:.3f}", "0.9-1.1")
    values = model.predict(X, as_of="2011-01-01", own_history=False)
    one, other = cKDTree(X.to_crs(network.crs).get_coordinates()).query_pairs(40, output_type="ndarray").T
    kinds = X.groupby(attributes, dropna=False).ngroup().to_numpy()
    gaps = np.abs(values[one] / values[other] - 1)[kinds[one] == kinds[other]]
    found = f"median {np.median(gaps):.2%}, most {gaps.max():.1%}; {np.mean(gaps < 0.02):.1%} within 2%"
    report(f"{len(gaps)} pairs of equal homes within 40 m", found, "2%")


def yearly_means():
    network, X, y, groups, folds = city("barcelona_traffic")
    tables, means = [], y.groupby(groups).transform("mean")
    is_whole_year = (np.bincount(groups)[groups] == 12) & (X["date"] == X["date"].min())
    for fold in range(FOLDS):
        model = byroad.RoadBoost(network).fit(X[folds != fold], y[folds != fold], groups[folds != fold])
        tables.append(model.predict_table(X[is_whole_year & (folds == fold)].drop(columns="date")))
    table = pd.concat(tables)
    report(
        "Barcelona's traffic: the year's mean at new sites", f"covers {covered(table, means[table.index]):.1%}", "90%"
    )


def run():
    forward()
    origins()
    roll()
    yearly_means()
