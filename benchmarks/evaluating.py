"""Whether repeated rows flatter `compare`, and what `evaluate` adds to the time of predicting."""

from functools import partial

import pandas as pd

import byroad
from benchmarks.grid import grid_points, grid_roads
from benchmarks.timing import real_city, report, side_by_side

MODELS = ["KNN-Power", "GWR", "LightGBM"]


def run():
    at_scale()
    repeated_rows()


def repeated_rows():
    """The true error is that of the rows given once, in groups by their coordinates."""
    for name, copies, features in ("ames", 2, ["gr_liv_area", "overall_qual"]), ("barcelona_traffic", 1, ["lanes"]):
        roads, points, entry = real_city(name)
        network, options = byroad.Network.from_lines(roads), {"features": features, "date": "date", "models": MODELS}
        true, found = (
            byroad.compare(network, rows, entry["target"], group=group, repeats=1, **options).table
            for rows, group in (
                (points.assign(place=points.geometry.to_wkt()), "place"),
                (pd.concat([points] * copies, ignore_index=True), None),
            )
        )
        for model in MODELS:
            ratio, covered = found.at[model, "mae"] / true.at[model, "mae"], found.at[model, "coverage"]
            measured = f"{ratio:.3f} of the true MAE; covers {covered:.1%}"
            report(f"compare, {name} × {copies} with no groups: {model}", measured, "0.9 to 1.1; 86-94%")


def at_scale(side=300):
    network = byroad.Network.from_lines(grid_roads(side))
    model = byroad.RoadKNN(network, 10, "uniform").fit(*grid_points(50_000, 1, side), kind="price")
    for count in 20_000, 200_000:
        xy, values = grid_points(count, 2, side)
        rows = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "value": values, "district": pd.RangeIndex(count) % 20})
        jobs = {
            "predict": partial(model.predict_table, xy),
            "evaluate": partial(byroad.evaluate, model, rows, target="value", by="district"),
        }
        seconds = side_by_side(jobs, rounds=1)
        report(f"evaluate, {count:,} rows", f"{seconds['evaluate']:.1f} s; predicting alone {seconds['predict']:.1f} s")
