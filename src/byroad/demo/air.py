"""Monthly NO₂ readings in the generated town, and its council's layer of road segments. Nothing in them is real."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from shapely.ops import substring

from byroad.support.arrays import Floats

_SITES, _MONTHS = 90, pd.date_range("2023-01-01", periods=24, freq="MS")
_LOST = 0.04  # of the tubes
_TRAFFIC = {"main": 17.0, "quay": 7.0}  # µg/m³ at the kerb
_DECAY, _SETBACK = 45.0, 4.0  # metres
_SEGMENT_LENGTH, _SURVEY_GAP = 300.0, (3.0, -2.0)  # metres


def annual_mean(roads: gpd.GeoDataFrame, places: gpd.GeoSeries) -> Floats:
    """Give the true NO₂: a background that is highest in the centre, and what busy roads add."""
    centre = np.exp(-((places.distance(shapely.box(*roads.total_bounds).centroid) / 1200) ** 2))
    traffic = sum(
        amount * np.exp(-places.distance(roads[roads["road_class"] == kind].union_all()) / _DECAY)
        for kind, amount in _TRAFFIC.items()
    )
    return np.asarray(17 + 12 * centre + traffic * (0.7 + 0.6 * centre))


def monthly_readings(roads: gpd.GeoDataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Hang tubes beside the streets, about half on the busy ones, and read them each month. Winters are worst."""
    is_busy = roads["road_class"].isin(_TRAFFIC)
    chances = roads.length / roads.length.groupby(is_busy).transform("sum") / 2
    chosen = roads.iloc[rng.choice(len(roads), _SITES, replace=False, p=chances)]
    sites = chosen.offset_curve(_SETBACK).interpolate(rng.uniform(0.2, 0.8, _SITES), normalized=True)
    level = annual_mean(roads, sites) * rng.lognormal(0, 0.04, _SITES)
    season = 1 + 0.24 * np.cos(2 * np.pi * (_MONTHS.month.to_numpy() - 1) / 12)
    weather = rng.lognormal(0, 0.04, len(_MONTHS))
    site, month = np.nonzero(rng.random((_SITES, len(_MONTHS))) > _LOST)
    lon, lat = sites.to_crs(4326).get_coordinates().round(6).to_numpy()[site].T
    no2 = level[site] * (season * weather)[month] * rng.lognormal(0, 0.07, len(site))
    names = [f"T{each + 1:02}" for each in site]
    return pd.DataFrame({"site": names, "lon": lon, "lat": lat, "month": _MONTHS[month], "no2": no2.round(1)})


def council_segments(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Give the busy roads as another survey would: cut at other places, a few metres off, and with its own ids."""
    whole = roads[roads["road_class"].isin(_TRAFFIC)].dissolve("name").line_merge().explode()
    cut = [
        (name, substring(line, part / count, (part + 1) / count, normalized=True))
        for name, line in whole.translate(*_SURVEY_GAP).items()
        for count in [int(np.ceil(line.length / _SEGMENT_LENGTH))]
        for part in range(count)
    ]
    names, lines = zip(*cut, strict=True)
    links = [f"L{row + 1:03}" for row in range(len(cut))]
    return gpd.GeoDataFrame({"link": links, "road": names}, geometry=list(lines), crs=roads.crs)
