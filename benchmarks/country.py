"""A generated country of dense towns and long rural roads, at full size and at a tenth of it."""

import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import Delaunay

from benchmarks.grid import CRS, grid_segments
from benchmarks.timing import in_fresh_process, report

_EDGES_PER_TOWN = 4000
_AREA_PER_TOWN = 12_000.0**2
_CENTRE = np.array([500_000.0, 5_300_000.0])
_TOWN_BLOCK = 70.0
_RURAL_SHARE = 0.03


def country(size):
    """Give about `size` road segments and `size` points with their values. Town sizes follow Zipf's law."""
    rng = np.random.default_rng(0)
    count = max(4, size // _EDGES_PER_TOWN)
    shares = 1 / (np.arange(count) + 10)
    sides = np.sqrt(size * shares / shares.sum() / 1.96).round().astype(int) + 1
    across = int(np.ceil(np.sqrt(count)))
    plots = np.column_stack(np.divmod(rng.permutation(across**2)[:count], across)) - across / 2
    corners = _CENTRE + (plots + rng.uniform(0, 0.3, plots.shape)) * np.sqrt(_AREA_PER_TOWN)
    towns = [corner + grid_segments(side, _TOWN_BLOCK, rng) for corner, side in zip(corners, sides, strict=True)]
    gates = np.array([town[0, 0] for town in towns])
    triangles = Delaunay(gates).simplices
    rural = gates[np.unique(np.sort(np.stack([triangles, np.roll(triangles, 1, 1)], 2).reshape(-1, 2)), axis=0)]
    streets = np.concatenate(towns)
    farms = int(size * _RURAL_SHARE)
    beside = np.concatenate(
        [streets[rng.integers(0, len(streets), size - farms)], rural[rng.integers(0, len(rural), farms)]]
    )
    xy = beside[:, 0] + rng.random((size, 1)) * (beside[:, 1] - beside[:, 0]) + rng.normal(0, 12, (size, 2))
    xy = rng.permutation(xy)
    area = rng.lognormal(4.6, 0.3, size).round()
    price = area * 2500 * np.exp(0.2 * np.sin(xy / 900).sum(axis=1) + rng.normal(0, 0.15, size))
    return np.concatenate([streets, rural]), pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "area": area, "price": price})


def write_country(size, folder):
    segments, points = country(int(size))
    gpd.GeoDataFrame(geometry=shapely.linestrings(segments), crs=CRS).to_parquet(Path(folder, "roads.parquet"))
    points.round(2).to_csv(Path(folder, "points.csv"), index=False)


def _measure(size, models):
    """Give the seconds and gigabytes of each command."""
    with tempfile.TemporaryDirectory() as name:
        roads, points, model, out = (
            Path(name, file) for file in ("roads.parquet", "points.csv", "m.byroad", "out.csv")
        )
        in_fresh_process("-c", f"from benchmarks.country import write_country; write_country({size}, {name!r})")
        results = {}
        for kind in models:
            options = ["--crs", CRS, "--roads", roads, "--target", "price", "--model", kind, "-o", model]
            features = ["--features", "area"] if kind == "boost" else []
            results[f"fit --model {kind}"] = in_fresh_process("-m", "byroad", "fit", points, *options, *features)
            if kind == "knn":
                results["predict"] = in_fresh_process("-m", "byroad", "predict", model, points, "--crs", CRS, "-o", out)
        return results


def run():
    for size, models in ((10_000_000, ["knn"]), (1_000_000, ["kriging", "boost"])):
        tenth, whole = _measure(size // 10, models), _measure(size, models)
        for command, (seconds, gigabytes) in whole.items():
            small = tenth[command][0]
            report(
                f"`byroad {command}`, {size:,} rows and edges",
                f"{seconds:.0f} s and {gigabytes:.1f} GB; {seconds / small:.1f} times a tenth's {small:.1f} s",
                "under 8 GB; at most 15 times",
            )
