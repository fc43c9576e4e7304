from itertools import pairwise

import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys
from commands import run

import byroad


def rows_followed(network, lines):
    """Give the rows of the road file that each line's samples lie on."""
    found = network.locate(lines)
    return [set(rows) for rows in np.split(network.edge_row[found.samples.edge], found.starts[1:-1])]


@pytest.fixture(scope="module")
def counts():
    """Each street of a grid, block by block. The one along y = 300 carries ten times the others' flow."""
    network = toys.network(*toys.block_lines())
    blocks = [pair for line in toys.block_lines() for pair in pairwise(line)]
    flow = [36_000 if start[1] == end[1] == 300 else 3_600 for start, end in blocks]
    return network, toys.roads(*blocks, id=[f"{row:04}" for row in range(len(blocks))], flow=flow)


def nearest_count(network, known, values):
    return byroad.RoadKNN(network, n_neighbors=1, weights="uniform").fit(known, values)


@pytest.mark.parametrize("shift", [(0, 0), (4, -3), (-7, 7)])
def test_a_side_street_does_not_take_the_flow_of_the_road_that_it_meets(counts, shift):
    network, segments = counts
    model = nearest_count(network, segments.translate(*shift), segments["flow"])
    assert model.predict(segments).tolist() == segments["flow"].tolist()
    assert model.predict(segments.reverse().translate(*shift).to_crs(4326)) == pytest.approx(segments["flow"], rel=0.3)


def test_a_line_drawn_off_the_road_stays_on_it_where_its_middle_is_a_crossing(counts):
    network, _ = counts
    line = toys.roads([(200, 306), (400, 306)])
    assert rows_followed(network, line) == [{3}]
    assert network.edge_row[network.locate(line).edge] == 3
    assert network.locate(line).xy - toys.ORIGIN == pytest.approx(np.array([[300, 300]]), abs=0.01)


@pytest.mark.parametrize("name", ["RoadKNN", "RoadLabelPropagation", "RoadKriging"])
def test_a_line_gets_the_mean_over_its_length(name):
    network, along = toys.network([(0, 0), (900, 0)]), np.arange(5, 900, 10)
    model = getattr(byroad, name)(network).fit(toys.points(*[(x, 0) for x in along]), 10 + (along / 100) ** 3)
    expected = model.predict(toys.points(*[(x, 0) for x in np.arange(0.5, 900)])).mean()
    line = toys.roads([(0, 3), (900, 3)])
    assert expected > 1.5 * model.predict(toys.points((450, 0)))[0]
    assert model.predict(line)[0] == pytest.approx(expected, rel=0.02)
    assert model.predict_table(line)["prediction"][0] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("y", "row"),
    [(7, 0), (-4, 0), (16, 1), (22, 1), (26, 2), (100, 3)],
    ids=["motorway", "far", "street", "path", "on", "tunnel"],
)
def test_a_line_follows_roads_that_no_home_fronts_on(y, row):
    lines = [[(0, at), (400, at)] for at in (0, 18, 26, 100)] + [[(200, -50), (200, 150)]]
    classes = ["motorway", "residential", "footway", "primary", "residential"]
    network = byroad.Network.from_lines(toys.roads(*lines, highway=classes, tunnel=[None, None, None, "yes", None]))
    assert rows_followed(network, toys.roads([(150, y), (250, y)])) == [{row}]


def test_a_line_does_not_hop_to_a_road_that_is_nearer_for_a_while():
    #        ------
    #   ================ the line
    #   ----------------
    network = toys.network([(0, 0), (600, 0)], [(260, 11), (340, 11)])
    assert rows_followed(network, toys.roads([(0, 6), (600, 6)])) == [{0}]


def test_the_parts_of_a_line_count_by_their_lengths(counts):
    network, segments = counts
    model = nearest_count(network, segments, segments["flow"])
    parts = toys.roads([(0, 300), (100, 300)], [(500, 400), (500, 700)]).geometry.to_numpy()
    whole = gpd.GeoSeries([shapely.MultiLineString(list(parts)), shapely.GeometryCollection(list(parts))], crs=toys.CRS)
    assert rows_followed(network, whole) == [{3, 13}] * 2
    assert model.predict(whole) == pytest.approx([(36_000 + 3 * 3_600) / 4] * 2, rel=0.05)


def test_lines_mix_with_other_shapes_and_each_is_as_it_would_be_alone(counts):
    network, segments = counts
    model = nearest_count(network, segments, segments["flow"])
    odd = toys.roads([(50, 300), (50, 300)], [(9000, 0), (9100, 0)], [(0, 900), (300, 900)], [(600, 300), (760, 300)])
    shapes = [None, *odd.geometry, shapely.LineString(), *toys.points((250, 302)).geometry, *segments.geometry[:3]]
    mixed = gpd.GeoSeries(shapes, crs=toys.CRS)
    table = model.predict_table(mixed)
    assert table["status"][:6].tolist() == [
        "no_coordinates",
        "ok",
        "off_network",
        "extrapolated",
        "ok",
        "no_coordinates",
    ]
    assert table["access_distance"][3] == pytest.approx(200, rel=0.01)
    np.testing.assert_array_equal(table["prediction"], [model.predict(mixed[[row]])[0] for row in mixed.index])


def test_the_commands_take_a_line_layer_and_give_it_back(counts, tmp_path, monkeypatch):
    _, segments = counts
    monkeypatch.chdir(tmp_path)
    toys.roads(*toys.block_lines()).to_file("roads.gpkg")
    segments.to_file("counts.gpkg")
    run("fit", "counts.gpkg", "--roads", "roads.gpkg", "--target", "flow", "--model", "knn", "-o", "flow.byroad")
    run("predict", "flow.byroad", "counts.gpkg", "-o", "valued.gpkg")
    valued = gpd.read_file("valued.gpkg")
    assert valued["id"].tolist() == segments["id"].tolist()
    assert valued.geom_equals_exact(segments, 1e-9).all()
    model = byroad.load("flow.byroad")
    assert valued["prediction"].to_numpy() == pytest.approx(model.predict(segments))
    assert model.training_.locations.xy[model.training_.positions] == pytest.approx(
        segments.centroid.get_coordinates().to_numpy(), abs=0.01
    )


def test_a_lines_contributions_give_its_prediction(counts):
    network, known = counts
    model = byroad.RoadBoost(network).fit(known[["geometry"]], known["flow"], kind="measurement")
    bent = toys.roads([(100, 300), (200, 300), (200, 600)])
    parts = model.contributions(bent)
    assert (parts.prod if model.multiplies_ else parts.sum)(axis=1).to_numpy() == pytest.approx(model.predict(bent))
