"""Write this folder's model files, and what they predict.

Run it after raising an estimator's revision, and never to make a failing test pass without doing so.
It leaves the files of format 1 alone.
"""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import byroad

FOLDER = Path(__file__).parent
CRS, ORIGIN = "EPSG:32631", np.array([500_000.0, 5_600_000.0])


def town(count, seed):
    """Give a grid of classed roads, and sales that are cheaper beside the main ones."""
    ticks, rng = np.arange(6) * 150, np.random.default_rng(seed)
    lines = [[(x, y) for x in ticks] for y in ticks] + [[(x, y) for y in ticks] for x in ticks]
    classes = ["primary", "residential", "tertiary", "residential", "footway", "motorway"] * 2
    roads = gpd.GeoDataFrame(
        {"highway": classes}, geometry=[shapely.LineString(ORIGIN + each) for each in lines], crs=CRS
    )
    xy, area, days = rng.uniform(0, 700, (count, 2)).round(), rng.integers(50, 200, count), rng.integers(0, 900, count)
    kind = rng.choice(["flat", "house"], count)
    price = area * (1500 + xy.sum(axis=1)) * np.where(xy.min(axis=1) < 75, 0.8, 1) * np.where(kind == "flat", 1, 1.2)
    columns = {
        "id": [f"S{seed}{row:03}" for row in range(count)],
        "home": np.arange(count) % 70,
        "area": area,
        "kind": kind,
        "date": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"),
        "price": (price * np.exp(days / 9000 + rng.normal(0, 0.08, count))).round(-2),
    }
    return roads, gpd.GeoDataFrame(columns, geometry=shapely.points(ORIGIN + xy), crs=CRS)


def main():
    (roads, sales), new = town(80, 0), town(12, 1)[1]
    network, X = byroad.Network.from_lines(roads), sales.set_index("id")[["area", "kind", "date", "geometry"]]
    models = {
        "boost": (byroad.RoadBoost(network), X),
        "boost-location": (byroad.RoadBoost(network), X[["geometry"]]),
        "knn": (byroad.RoadKNN(network), X),
        "kriging": (byroad.RoadKriging(network), X),
        "kriging-smooth": (byroad.RoadKriging(network, smoothness=2), X),
        "propagation": (byroad.RoadLabelPropagation(network), X),
    }
    new[["area", "kind", "date"]].join(new.get_coordinates()).to_csv(FOLDER / "new.csv", index=False)
    expected = {}
    for name, (model, table) in models.items():
        byroad.save(model.fit(table, sales.price, sales.home), FOLDER / f"{name}.byroad")
        expected[name] = model.predict_table(byroad.read_points(FOLDER / "new.csv", crs=CRS))
    pd.concat(expected, names=["model"]).droplevel(1).to_csv(FOLDER / "expected.csv")


if __name__ == "__main__":
    main()
