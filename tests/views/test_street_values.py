import json

import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys

import byroad
from byroad.predicting.street_pieces import as_on_map

COLUMNS = ["prediction", "lower", "upper", "status", "reason", "access_distance", "nearest_distance"]


def nearest_of(network, homes, values):
    return byroad.RoadKNN(network, n_neighbors=1, weights="uniform").fit(homes, values)


@pytest.mark.parametrize("name", ["RoadKNN", "RoadLabelPropagation", "RoadKriging"])
def test_each_piece_has_the_value_of_a_home_beside_its_middle(name):
    network = toys.network([(0, 0), (1000, 0)])
    along = np.random.default_rng(0).uniform(0, 1000, 60)
    model = getattr(byroad, name)(network).fit(toys.points(*[(x, 12) for x in along]), 100 + along)
    streets = byroad.street_values(model, 50)
    expected = model.predict_table(toys.points(*[(x, 12) for x in range(25, 1000, 50)]))
    assert list(streets) == [*COLUMNS, "edge", "geometry"]
    for column in ("prediction", "lower", "upper", "nearest_distance"):
        assert streets[column].to_numpy() == pytest.approx(expected[column].to_numpy(), rel=1e-3)
    assert streets["prediction"].iloc[-1] > streets["prediction"].iloc[0] + 500


def test_pieces_cover_the_real_shapes_and_none_is_longer_than_the_spacing():
    roads = toys.roads([(0, 0), (30, 40), (60, 0), (61, 7)], [(61, 7), (64, 11)])
    streets = byroad.street_values(nearest_of(byroad.Network.from_lines(roads), toys.points((0, 1)), [1]), 15)
    assert streets.length.max() <= 15
    assert streets.length.sum() == pytest.approx(roads.length.sum())
    assert shapely.hausdorff_distance(streets.union_all(), roads.union_all()) < 1e-6


def test_pieces_come_in_the_crs_of_the_roads():
    network = byroad.Network.from_lines(toys.roads([(0, 0), (100, 0)]).to_crs(4326))
    streets = byroad.street_values(nearest_of(network, toys.points((0, 1)), [1]))
    assert streets.crs == 4326
    assert streets.to_crs(toys.CRS).length.sum() == pytest.approx(100)


def test_the_approximation_runs_straight_between_the_nodes():
    # 10 ------- 87 ------- 30
    model = nearest_of(toys.network([(0, 0), (100, 0)]), toys.points((0, 5), (50, 5), (100, 5)), [10, 87, 30])
    assert byroad.street_values(model, 25, method="approximate")["prediction"].tolist() == [12.5, 17.5, 22.5, 27.5]
    assert byroad.street_values(model, 25)["prediction"].tolist() == [10, 87, 87, 30]


@pytest.mark.parametrize("method", ["exact", "approximate"])
def test_far_streets_are_extrapolated_and_islands_have_no_route(method):
    network = toys.network([(0, 0), (100, 0)], [(100, 0), (3000, 0)], [(0, 500), (400, 500)])
    model = nearest_of(network, toys.points(*[(x, 5) for x in range(0, 101, 10)]), np.arange(11))
    status = byroad.street_values(model, method=method).groupby("edge")["status"]
    assert status.last().tolist() == ["ok", "extrapolated", "no_route"]


def test_motorways_are_valued_only_where_the_data_stands_on_them():
    roads = toys.roads([(0, 0), (400, 0)], [(0, 50), (400, 50)], highway=["residential", "motorway"])
    network = byroad.Network.from_lines(roads)
    homes, sensors = (nearest_of(network, toys.points((10, y), (90, y)), [1, 2]) for y in (10, 50))
    assert byroad.street_values(homes).length.sum() == pytest.approx(400)
    assert byroad.street_values(sensors).length.sum() == pytest.approx(800)


def test_one_typical_property_is_valued_everywhere_until_it_is_changed(town_boost):
    small, typical, large = (
        byroad.street_values(town_boost, 100, attributes=changes)["prediction"]
        for changes in ({"area": "60"}, None, {"area": 190})
    )
    assert (small < typical).all()
    assert (typical < large).all()


def test_batches_that_run_side_by_side_give_the_same_map(town_boost, monkeypatch):
    whole = byroad.street_values(town_boost, 100)
    monkeypatch.setattr("byroad.predicting.street_values._BATCH", 25)
    assert byroad.street_values(town_boost, 100).equals(whole)


def test_a_box_keeps_the_streets_that_reach_into_it(town_knn):
    box = toys.points((130, 80), (170, 120)).to_crs(4326).total_bounds
    assert byroad.street_values(town_knn, bbox=box).total_bounds - np.tile(toys.ORIGIN, 2) == pytest.approx(
        [100, 100, 200, 100]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spacing": 0}, "over 0 metres"),
        ({"spacing": float("nan")}, "over 0 metres"),
        ({"spacing": 1e-9}, "Widen --spacing"),
        ({"above": float("nan")}, "must be a number"),
        ({"method": "quick"}, "'exact' or 'approximate'"),
        ({"attributes": {"rooms": 3}}, "location alone"),
        ({"bbox": (4, 51, 3, 50)}, "west,south,east,north"),
        ({"bbox": (4, 50, 5, 51)}, "No street lies in the box"),
    ],
)
def test_bad_options_are_refused(town_knn, options, message):
    with pytest.raises(byroad.ByroadError, match=message):
        byroad.street_values(town_knn, **options)


@pytest.mark.parametrize("method", ["exact", "approximate"])
def test_a_limit_adds_the_chance_of_exceeding_it(town_knn, method):
    streets = byroad.street_values(town_knn, 100, above=200_000, method=method)
    assert (streets["chance_above"][streets["upper"] < 200_000] < 0.1).all()
    assert streets["chance_above"].corr(streets["prediction"]) > 0.9
    assert (streets["chance_above"][streets["prediction"] > 250_000] > 0.5).all()


def test_a_place_moved_onto_the_map_gets_its_pieces_value(town_knn):
    clicks = toys.points(*np.random.default_rng(0).uniform(0, 700, (30, 2)))
    training, streets = town_knn.training_, byroad.street_values(town_knn, 30)
    under = streets.sindex.nearest(clicks.geometry, return_all=False)[1]
    moved = as_on_map(training, training.network.locate(clicks), 30)
    assert town_knn.predict(moved) == pytest.approx(streets["prediction"].to_numpy()[under])


@pytest.fixture(scope="module")
def register():
    """A line cut by a side street, that street, a copy of it, a tunnel and a planned road."""
    lines = (
        [(0, 0), (30, 0), (100, 0)],
        [(30, 0), (30, 50)],
        [(30, 50), (30, 0)],
        [(100, 0), (150, 0)],
        [(0, 9), (9, 9)],
    )
    columns = {"link": [2**60 + row for row in range(5)], "Status": list("abcde"), "tunnel": [None] * 3 + ["yes", None]}
    roads = toys.roads(*lines, highway=["residential"] * 4 + ["proposed"], **columns)
    homes = toys.points((0, 1), (60, 1), (31, 50))
    return roads, nearest_of(byroad.Network.from_lines(roads), homes, [10, 20, 50])


def test_pieces_carry_their_roads_own_columns(register):
    roads, model = register
    streets = byroad.street_values(model)
    assert streets["link"].tolist() == [roads["link"][0]] * 6 + [roads["link"][1]] * 3
    assert streets["road_Status"].tolist() == list("aaaaaabbb")


@pytest.mark.parametrize("suffix", [".gpkg", ".parquet"])
def test_per_line_gives_every_line_of_the_road_file_its_mean_by_length(register, tmp_path, suffix):
    roads, model = register
    byroad.write_map(model, path := tmp_path / f"lines{suffix}", per_line=True)
    lines = gpd.read_parquet(path) if suffix == ".parquet" else gpd.read_file(path)
    assert lines["link"].tolist() == roads["link"].tolist()
    assert lines["prediction"][0] == pytest.approx((30 * 10 + 70 * 20) / 100)
    assert lines["prediction"].isna().tolist() == (lines["status"] == "off_network").tolist() == [0, 0, 0, 0, 1]
    assert lines["prediction"][2] == lines["prediction"][1]
    assert lines.geom_equals_exact(roads, 1e-6).tolist() == [1, 1, 1, 1, 0]


def test_per_line_in_a_box_keeps_its_lines_whole(register):
    roads, model = register
    lines = byroad.street_values(model, per_line=True, bbox=toys.points((1, -5), (9, 5)).to_crs(4326).total_bounds)
    assert lines["link"].tolist() == [roads["link"][0]]
    assert lines.length.tolist() == pytest.approx([100])


OVERPASS_WAY = {"type": "way", "id": 501, "nodes": [1, 2], "tags": {"highway": "residential"}}
OSM_NODES = [{"type": "node", "id": 1, "lon": 3, "lat": 50.5}, {"type": "node", "id": 2, "lon": 3.001, "lat": 50.5}]
OSM_XML = """<osm version="0.6"><node id="1" lon="3" lat="50.5"/><node id="2" lon="3.001" lat="50.5"/>
<way id="501"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way></osm>"""
WRITERS = {
    "key.gpkg": lambda roads, path: roads.to_file(path, layer_options={"FID": "osm_id"}),
    "index.parquet": lambda roads, path: roads.set_index("osm_id").to_parquet(path),
    "ways.osm": lambda _, path: path.write_text(OSM_XML),
    "ways.json": lambda _, path: path.write_text(json.dumps({"elements": [OVERPASS_WAY, *OSM_NODES]})),
}


@pytest.mark.parametrize("name", WRITERS)
def test_ids_that_a_road_file_keeps_apart_from_its_columns_come_back_too(tmp_path, name):
    WRITERS[name](toys.roads([(0, 0), (70, 0)], osm_id=[501]), tmp_path / name)
    network = byroad.read_network(tmp_path / name)
    model = nearest_of(network, network.locations_along(np.array([0]), np.array([5.0])), [1])
    assert byroad.street_values(model, per_line=True)["osm_id"].tolist() == [501]


def test_a_saved_model_knows_the_copies_of_its_lines(register, tmp_path):
    byroad.save(register[1], tmp_path / "model.byroad")
    assert byroad.load(tmp_path / "model.byroad").network.copies.tolist() == [[2, 1, 1]]


def test_a_map_that_is_mostly_extrapolated_says_why(caplog):
    network = toys.network([(0, 0), (2000, 0)])
    with caplog.at_level("INFO"):
        byroad.write_map(nearest_of(network, toys.points(*[(x, 0) for x in range(0, 500, 10)]), range(50)), above=20000)
    assert "Why: place: far from the known points (73%)." in caplog.text
    assert "over 20,000" in caplog.text
