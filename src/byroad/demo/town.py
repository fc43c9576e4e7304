"""A generated town, whose river, few bridges and busy streets shape its house prices. Nothing in it is real."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from byroad.demo.air import council_segments, monthly_readings
from byroad.demo.streets import MARKET, draw_streets, number_ends, street_graph
from byroad.io.atomic import replacing
from byroad.support.arrays import Floats, Ints

_CRS, _ORIGIN = "EPSG:32631", (500_000, 6_050_000)  # in the North Sea, where no one can take it for a real place
_HOMES, _RESALES, _NEW_HOMES = 2200, 300, 200
_FIRST_DAY, _DAYS = pd.Timestamp("2021-01-01"), 4 * 365
_PRICE_PER_M2 = 3400
_KINDS = {"flat": -0.04, "terraced": 0.0, "detached": 0.05}  # what each adds to the log price
_STREET_EFFECTS = {"main": -0.18, "quay": 0.1, "street": 0.0}


@dataclass(frozen=True, eq=False)
class Town:
    """The roads and river in metres, and the tables, which have longitude and latitude."""

    roads: gpd.GeoDataFrame
    river: gpd.GeoSeries
    sales: pd.DataFrame  # id, property, lon, lat, date, area, rooms, kind, price
    new: pd.DataFrame  # homes to value: the same, without property and price
    readings: pd.DataFrame  # site, lon, lat, month, no2
    segments: gpd.GeoDataFrame  # link, road

    def write(self, folder: Path) -> None:
        """Write roads.gpkg, segments.gpkg, sales.csv, new.csv and readings.csv."""
        for name, layer in (("roads.gpkg", self.roads), ("segments.gpkg", self.segments)):
            with replacing(folder / name) as draft:
                layer.to_file(draft, layer="generated_town")
        for name, table in (("sales.csv", self.sales), ("new.csv", self.new), ("readings.csv", self.readings)):
            with replacing(folder / name) as draft:
                table.to_csv(draft, index=False)


def generate_town(seed: int = 0) -> Town:
    """Make the town; one seed always gives the same."""
    rng = np.random.default_rng(seed)
    streets, river = draw_streets(rng)
    homes = _build_homes(streets, river, rng)

    sold = homes.iloc[np.concatenate([np.arange(_HOMES), rng.choice(_HOMES, _RESALES, replace=False)])]
    days = rng.integers(0, _DAYS, len(sold))
    days[_HOMES:] = (days[sold.index[_HOMES:]] + rng.integers(365, _DAYS - 365, _RESALES)) % _DAYS
    market = 0.16 * days / _DAYS + 0.02 * np.sin(days / 200)
    sales = sold.assign(
        property=sold.index + 1,
        date=_FIRST_DAY + pd.to_timedelta(days, "D"),
        price=(sold["worth"] * np.exp(market + rng.normal(0, 0.03, len(sold)))).round(-3).astype(int),
    ).sort_values("date", kind="stable")
    new = homes.iloc[_HOMES : _HOMES + _NEW_HOMES].assign(date=sales["date"].max())

    described = ["lon", "lat", "date", "area", "rooms", "kind"]
    roads = streets.set_geometry(_on_earth(streets.geometry.to_numpy()))
    return Town(
        roads,
        _on_earth([river]),
        _numbered(sales[["property", *described, "price"]], "S"),
        _numbered(new[described], "N"),
        monthly_readings(roads, rng),
        council_segments(roads),
    )


def _build_homes(streets: gpd.GeoDataFrame, river: shapely.Polygon, rng: np.random.Generator) -> pd.DataFrame:
    """Line the streets with homes, and give each its `worth` on the first day."""
    street, share, xy = _plots(streets, river, rng)
    ends, junctions = number_ends(streets)
    lengths = streets.length.to_numpy()
    graph = street_graph(ends, lengths, len(junctions))

    def by_road(sources: Ints) -> Floats:
        """Give the metres from each source junction to each home."""
        first, last = dijkstra(graph, directed=False, indices=sources)[:, ends[street]].transpose(2, 0, 1)
        return np.asarray(np.minimum(first + share * lengths[street], last + (1 - share) * lengths[street]))

    def neighbourhoods(count: int, blur: float) -> Floats:
        """Give random levels to some junctions, which spread along the streets and so stop at the river."""
        weights = softmax(-by_road(rng.choice(len(junctions), count, replace=False)) / blur, axis=0)
        return np.asarray(rng.normal(size=count) @ weights)

    to_market = by_road(np.hypot(*(junctions - MARKET).T).argmin(keepdims=True))[0]
    on_south_bank = shapely.intersects(river, shapely.linestrings(np.stack([xy, xy + np.array([0, 1e4])], axis=1)))
    spaciousness = 0.25 * neighbourhoods(260, 35) + 0.03 * to_market / 1000 + rng.normal(0, 0.05, len(street))
    area = (100 * np.exp(spaciousness)).round().astype(int)
    kind = pd.cut(area + rng.normal(0, 12, len(area)), [-np.inf, 92, 122, np.inf], labels=list(_KINDS)).astype(str)
    log_worth = (
        0.35 - 0.25 * to_market / 1000
        - 0.4 * on_south_bank
        + 0.15 * neighbourhoods(200, 40)
        + streets["road_class"].map(_STREET_EFFECTS).to_numpy()[street]
        + pd.Series(kind).map(_KINDS).to_numpy()
        + 0.8 * np.log(area / 100)
        + rng.normal(0, 0.02, len(area))
    )  # fmt: skip
    places = _on_earth(shapely.points(xy)).to_crs(4326)
    return pd.DataFrame(
        {
            "lon": places.x.round(6),
            "lat": places.y.round(6),
            "area": area,
            "rooms": (area / 28 + rng.normal(0, 0.5, len(area))).round().clip(1).astype(int),
            "kind": kind,
            "worth": 100 * _PRICE_PER_M2 * np.exp(log_worth),
        }
    )


def _plots(streets: gpd.GeoDataFrame, river: shapely.Polygon, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
    """Give each plot's street, how far along it lies as a share, and its x and y."""
    count = 2 * (_HOMES + _NEW_HOMES)  # enough to spare those in the water or nearer another street
    lengths = streets.length.to_numpy()
    street, share = rng.choice(len(streets), count, p=lengths / lengths.sum()), rng.uniform(0.02, 0.98, count)
    shapes = streets.geometry.to_numpy()[street]
    here, ahead = (
        shapely.get_coordinates(shapely.line_interpolate_point(shapes, share + step, normalized=True))
        for step in (0, 0.01)
    )
    sideways = (ahead - here)[:, ::-1] * [-1, 1] / np.hypot(*(ahead - here).T)[:, None]
    xy = here + sideways * (rng.choice([-1, 1], count) * rng.uniform(8, 14, count))[:, None]
    nearest = streets.sindex.nearest(shapely.points(xy), return_all=False)[1]
    usable = np.flatnonzero((nearest == street) & ~shapely.contains_xy(river.buffer(10), xy))[: count // 2]
    return street[usable], share[usable], xy[usable]


def _on_earth(shapes: object) -> gpd.GeoSeries:
    return gpd.GeoSeries(shapely.transform(shapes, lambda xy: (xy + _ORIGIN).round(2)), crs=_CRS)


def _numbered(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    ids = pd.DataFrame({"id": [f"{prefix}{row + 1:04}" for row in range(len(table))]})
    return ids.join(table.reset_index(drop=True))
