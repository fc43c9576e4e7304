"""Save one small model of each kind from a corner of the demo town, with its predictions.

Later releases must go on reading these files, so a failing test is no reason to run this again.
For a new format, copy this script to a new folder and run it there.
"""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

import byroad
from byroad.demo.town import generate_town
from byroad.models.registry import KINDS, estimator_class

FOLDER = Path(__file__).parent


def as_points(table):
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)


def main():
    town = generate_town()
    sales, new = (as_points(table).to_crs(town.roads.crs) for table in (town.sales, town.new))
    centre = shapely.get_coordinates(sales.geometry.iloc[0])
    sales, new = (
        rows.iloc[((rows.get_coordinates() - centre) ** 2).sum(axis=1).argsort()[:count]]
        for rows, count in ((sales, 80), (new, 6))
    )
    network = byroad.Network.from_lines(town.roads.clip(pd.concat([sales, new]).total_bounds, sort=True))
    new.drop(columns="geometry").to_csv(FOLDER / "new.csv", index=False)
    X = sales.set_index("id")[["area", "rooms", "kind", "date", "geometry"]].astype({"date": "datetime64[s]"})
    expected = {}
    for kind in KINDS:
        model = estimator_class(kind)(network).fit(X, sales.price, sales.property)
        byroad.save(model, FOLDER / f"{kind}.byroad")
        expected[kind] = model.predict_table(byroad.read_points(FOLDER / "new.csv"))
    pd.concat(expected, names=["model"]).droplevel(1).to_csv(FOLDER / "expected.csv")


if __name__ == "__main__":
    main()
