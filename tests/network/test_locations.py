import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys
from toys import network, points

import byroad


def test_house_set_back_from_the_road_counts_its_access_leg():
    assert network([(0, 0), (200, 0)]).distance(points((10, 30)), points((110, -5)))[0] == 135


def test_points_on_one_edge_go_round_the_block_if_that_is_shorter():
    # .-----.
    # a     b
    # '-----'  the short way
    roads = network([(0, 0), (0, 500), (50, 500), (50, 0)], [(0, 0), (50, 0)])
    found = roads.distance(points((0, 40), (0, 480)), points((50, 40), (50, 480)))
    assert found.tolist() == [130, 90]


def test_points_within_a_centimetre_are_one_place():
    roads, flats = network([(0, 0), (200, 0)]), points((50, 20), (50.004, 20.004), (50, -20))
    assert roads.distance(flats[:1], flats).tolist() == [0, 0, 40]
    graph = roads.to_networkx(points=flats)
    assert [rows for _, rows in graph.nodes(data="rows") if rows] == [[0, 1], [2]]
    assert sorted((edge["kind"], edge["length"]) for *_, edge in graph.edges(data=True)) == [
        *[("connector", 20)] * 2,
        ("road", 50),
        ("road", 150),
    ]


def test_point_prefers_a_connected_street_to_a_tiny_fragment():
    #    -      -   (far from the street)
    # ---------------
    roads = network([(0, 0), (2000, 0)], [(100, 40), (110, 40)], [(900, 600), (910, 600)])
    assert roads.locate(points((105, 38), (905, 590))).access.tolist() == [38, 10]


def test_point_far_from_every_road_is_not_snapped():
    roads, far = network([(0, 0), (200, 0)]), points((100, 3000))
    assert not roads.locate(far).on_network[0]
    assert np.isnan(roads.distance(far, points((0, 0)))[0])


def test_polygons_stand_for_a_point_inside_and_empty_rows_have_no_coordinates():
    parcel = shapely.box(*(toys.ORIGIN + 10), *(toys.ORIGIN + 30))
    found = network([(0, 0), (200, 0)]).locate(gpd.GeoSeries([parcel, None, shapely.Point()], crs=toys.CRS))
    assert found.access[0] == 20
    assert found.has_coordinates.tolist() == [True, False, False]


def test_route_follows_the_shape_of_the_street():
    roads = network([(0, 0), (100, 0), (100, 100), (200, 100)])
    route = roads.route(points((150, 110)), points((50, -10)))[0]
    expected = [(150, 110), (150, 100), (100, 100), (100, 0), (50, 0), (50, -10)]
    np.testing.assert_allclose(shapely.get_coordinates(route) - toys.ORIGIN, expected)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda homes: homes.to_crs(4326).transform(lambda xy: xy[:, ::-1]), "swapped"),
        (lambda homes: homes.to_crs(4326).set_crs(toys.CRS, allow_override=True), "EPSG:4326"),
        (lambda homes: homes.set_crs(3857, allow_override=True), "EPSG:32631"),
        (lambda homes: homes.translate(5000, 0), "only part"),
        (lambda homes: homes.set_crs(None, allow_override=True), "no CRS"),
        (lambda homes: homes[["area", "price"]], "no geometry column"),
    ],
)
def test_points_that_miss_the_network_name_the_cause(spoil, cause):
    roads, homes = toys.town(40)
    with pytest.raises(byroad.ByroadError, match=cause):
        byroad.RoadKNN(roads).fit(spoil(homes), homes["price"])


def test_routes_keep_the_index_of_the_table_that_they_pair_with():
    roads, homes = network([(0, 0), (1000, 0)]), points((100, 0), (300, 0)).set_axis([7, 3])
    assert roads.route(homes, points((0, 0), (0, 0))).length.to_dict() == {7: 100, 3: 300}
    assert roads.route(points((0, 0)), homes).length.to_dict() == {7: 100, 3: 300}
