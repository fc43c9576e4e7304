"""Read a million points beside the bare libraries, and run `byroad predict` on a small file and on large ones."""

import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import byroad
from benchmarks import reading_roads
from benchmarks.timing import in_fresh_process, report, side_by_side
from byroad.demo.town import generate_town
from byroad.io.writing.table import write_table

COMMAND = "-m", "byroad"


def sales(count, around):
    """Rows as a register has them, scattered about the places of `around`."""
    rng = np.random.default_rng(0)
    xy = around[["lon", "lat"]].to_numpy()[rng.integers(0, len(around), count)] + rng.normal(0, 2e-4, (count, 2))
    columns = {
        "id": np.arange(count),
        "lon": xy[:, 0].round(6),
        "lat": xy[:, 1].round(6),
        "date": pd.Timestamp(2015, 1, 1) + pd.to_timedelta(rng.integers(0, 3650, count), "D"),
        "area": rng.uniform(30, 300, count).round(1),
        "rooms": rng.integers(1, 7, count),
        "kind": rng.choice(["flat", "terraced house", "villa"], count),
        "price": rng.lognormal(12.5, 0.5, count).astype(int),
    }
    return pd.DataFrame(columns)


def with_points(table):
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table["lon"], table["lat"]), crs=4326)


def reading(folder, rows):
    points = with_points(rows)
    bare = {
        "points.csv": (rows, "pandas, then points_from_xy", lambda path: with_points(pd.read_csv(path))),
        "plain.csv": (rows, "pandas alone, which makes no geometry", pd.read_csv),
        "points.parquet": (rows, "pandas, then points_from_xy", lambda path: with_points(pd.read_parquet(path))),
        "shapes.parquet": (points, "GeoPandas", gpd.read_parquet),
        "shapes.gpkg": (points, "GeoPandas with Arrow", lambda path: gpd.read_file(path, use_arrow=True)),
        "points.xlsx": (rows[:50_000], "pandas with calamine", lambda path: pd.read_excel(path, engine="calamine")),
    }
    for name, (table, peer, read) in bare.items():
        write_table(table, path := folder / name)
        jobs = {"byroad": lambda path=path: byroad.read_points(path), "bare": lambda path=path, read=read: read(path)}
        ours, theirs = side_by_side(jobs, rounds=2).values()
        measured = f"{ours:.2f} s, {ours / theirs:.2f}× {peer}"
        report(f"read_points: {name}, {len(table):,} rows", measured, "at most 2×")


def starting(folder, model, rows):
    write_table(rows, folder / "few.csv")
    jobs = {
        "predict": lambda: in_fresh_process(*COMMAND, "predict", model, folder / "few.csv", "-o", folder / "out.csv"),
        "imports": lambda: in_fresh_process("-c", "import geopandas, sklearn.neighbors"),
    }
    ours, theirs = side_by_side(jobs).values()
    measured = f"{ours:.2f} s, {ours / theirs:.2f}× importing geopandas and sklearn.neighbors"
    report("byroad predict: 100 rows, kNN, warm", measured, "at most 1.75×")


def streaming(folder, model, rows):
    write_table(rows, folder / "once.csv")
    header, body = (folder / "once.csv").read_bytes().split(b"\n", 1)
    for times in (10, 100):
        with (folder / "many.csv").open("wb") as file:
            file.writelines([header, b"\n", *[body] * times])
        seconds, memory = in_fresh_process(*COMMAND, "predict", model, folder / "many.csv", "-o", folder / "out.csv")
        measured = f"{seconds:.1f} s, {memory:.2f} GB"
        report(f"byroad predict: {times * len(rows):,} rows, CSV to CSV, kNN", measured, "memory doesn't grow")


def saved_model(folder, town):
    known = with_points(town.sales)
    model = byroad.RoadKNN(byroad.Network.from_lines(town.roads)).fit(known, known["price"])
    byroad.save(model, folder / "knn.byroad")
    return folder / "knn.byroad"


def run():
    with tempfile.TemporaryDirectory() as name:
        folder, town = Path(name), generate_town()
        model = saved_model(folder, town)
        starting(folder, model, sales(100, town.sales))
        streaming(folder, model, sales(100_000, town.sales))
        reading(folder, sales(1_000_000, town.sales))
    reading_roads.run()
