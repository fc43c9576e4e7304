import geopandas as gpd
import numpy as np
import toys

import byroad
from byroad.demo.air import annual_mean, council_segments, monthly_readings

CLASSES = [{3: "main", 12: "quay"}.get(row, "street") for row in range(16)]
BLOCKS = [(line[at : at + 2], kind) for line, kind in zip(toys.block_lines(), CLASSES, strict=True) for at in range(7)]
ROADS = toys.roads(
    *(line for line, _ in BLOCKS), road_class=[kind for _, kind in BLOCKS], name=np.repeat(list("abcdefghijklmnop"), 7)
)


def test_readings_have_a_season_around_each_sites_true_mean():
    readings = monthly_readings(ROADS, np.random.default_rng(0))
    by_month, sites = readings.groupby(readings["month"].dt.month)["no2"].mean(), readings.groupby("site").mean()
    assert by_month[1] > 1.4 * by_month[7]
    places = gpd.GeoSeries.from_xy(sites["lon"], sites["lat"], crs=4326).to_crs(toys.CRS)
    assert np.corrcoef(annual_mean(ROADS, places), sites["no2"])[0, 1] > 0.95


def test_the_councils_segments_lie_beside_the_busy_roads_and_are_matched_to_them():
    segments, network = council_segments(ROADS), byroad.Network.from_lines(ROADS)
    assert segments["link"].is_unique
    assert segments.length.round().tolist() == [233] * 6
    located = network.locate(segments)
    followed = ROADS["name"].to_numpy()[network.edge_row[located.samples.edge]]
    assert (followed == segments["road"].to_numpy()[located.sample_rows]).all()
