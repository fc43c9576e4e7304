import pickle
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
import toys
from toys import network, points

import byroad


def distance(roads, one, other):
    return roads.distance(points(one), points(other))[0]


def test_lines_that_share_a_middle_vertex_join_there():
    #   |
    # --+--
    #   |
    roads = network([(0, 0), (100, 0), (200, 0)], [(100, -300), (100, 0), (100, 300)])
    assert (roads.n_nodes, roads.n_edges) == (5, 4)
    assert distance(roads, (0, 0), (100, 300)) == 400


def test_bridge_does_not_join_the_road_beneath():
    #   |
    # -----
    #   |
    roads = network([(0, 0), (200, 0)], [(100, -100), (100, 100)])
    assert distance(roads, (0, 0), (100, 100)) == np.inf
    assert roads.route(points((0, 0)), points((100, 100)))[0] is None


def test_finely_drawn_bridge_does_not_join_the_road_beneath():
    steps = np.arange(-100, 100, 0.7)
    assert network([(x, 0) for x in steps], [(0, y) for y in steps]).n_pieces == 2


@pytest.mark.parametrize(("gap", "expected"), [(0, 200), (0.03, 200), (0.45, 200), (-0.2, 200), (2, np.inf)])
def test_line_that_ends_on_the_middle_of_another_joins_within_the_tolerance(gap, expected):
    #   |
    # --'--
    roads = network([(0, 0), (200, 0)], [(100, 100), (100, gap)])
    assert distance(roads, (0, 0), (100, 100)) == pytest.approx(expected)


def test_four_ends_that_all_miss_each_other_become_one_junction():
    ends = [(0.1, 0), (0.15, 0.02), (-0.1, 0.1), (-0.12, 0.13)]
    roads = network(*zip(ends, [(300, 0), (0, -300), (-300, 0), (0, 300)], strict=True))
    assert (roads.n_nodes, roads.n_edges, roads.summary.gaps_closed) == (5, 4, 3)


def test_junction_vertices_that_differ_slightly_join():
    assert network([(0, 0), (100, 0), (200, 0)], [(100, -100), (100.1, 0.1), (100, 100)]).n_pieces == 1


def test_ring_that_nearly_closes_is_closed():
    assert network([(0, 0), (100, 0), (100, 100), (0, 100), (0, 0.2)]).n_nodes == 1


def test_gaps_between_given_node_ids_stay_open():
    lines = toys.roads([(0, 0), (100, 0)], [(100, 0), (200, 0)])
    assert byroad.Network.from_lines(lines, node_ids=np.array([1, 2, 3, 4])).n_pieces == 2


def test_drawing_without_junctions_names_the_remedy():
    lines = [[(-50, at), (450, at)] for at in range(0, 500, 100)] + [
        [(at, -50), (at, 450)] for at in range(0, 500, 100)
    ]
    with pytest.raises(byroad.ByroadError, match="--join-crossings"):
        network(*lines)
    assert distance(network(*lines, join_crossings=True), (0, 0), (400, 400)) == pytest.approx(800)


@pytest.mark.parametrize("streets", [4, 30])
def test_grid_whose_streets_join_only_a_ring_road_names_the_remedy(streets):
    side, ticks = 100 * (streets + 1), 100 * np.arange(1, streets + 1)
    lines = [[(0, at), (side, at)] for at in ticks] + [[(at, 0), (at, side)] for at in ticks]
    lines.append([(0, 0), (side, 0), (side, side), (0, side), (0, 0)])
    with pytest.raises(byroad.ByroadError, match="--join-crossings"):
        network(*lines)
    assert "--join-crossings" in byroad.check_network(network(*lines, join_crossings=False)).problems[0]
    assert not byroad.check_network(network(*lines, join_crossings=True)).problems


@pytest.mark.parametrize("join_crossings", [None, True])
def test_copies_of_a_line_are_not_compared_with_each_other(join_crossings, monkeypatch):
    sizes, tree = [], shapely.STRtree
    monkeypatch.setattr(shapely, "STRtree", lambda shapes: sizes.append(len(shapes)) or tree(shapes))
    roads = network(*[[(0, 0), (50, 10), (100, 0)]] * 1000, join_crossings=join_crossings)
    assert sizes == [2]
    assert len(roads.grid.segments) < 10


#          +-------+
#          |       |    The street from south to north shares a vertex with the other,
#   -------|-------+    which is the whole way from a to b if they join, and else the way round is.
#     b    |a
def crossing(under, over, ground=10, **columns):
    lines = [
        [(-500, 0, ground), (0, 0, under)],
        [(0, 0, under), (500, 0, ground)],
        [(0, -500, ground), (0, 0, over)],
        [(0, 0, over), (0, 500, ground)],
        [(500, 0, ground), (500, 500, ground), (0, 500, ground)],
    ]
    shapes = [shapely.LineString(np.add(line, (*toys.ORIGIN, 0))) for line in lines]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=toys.CRS)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (crossing(10, 18), 2100),
        (crossing(0, 6, ground=0), 2100),
        (crossing(10, 11), 100),
        (crossing(0, 40, ground=40), 100),
        (crossing(-9999, 10), 100),
        (crossing(10, 10, F_ZLEV=[0, 0, 0, 1, 0], T_ZLEV=[0, 0, 1, 0, 0]), 2100),
        (crossing(10, 10, startGradeSeparation=list("00010"), endGradeSeparation=list("00100")), 2100),
        (crossing(10, 10, F_ZLEV=[0, 0, 0, 0, 0], T_ZLEV=[0, 0, 1, 0, 0]), 100),
    ],
)
@pytest.mark.parametrize("join_crossings", [None, True])
def test_roads_that_share_a_vertex_at_two_heights_do_not_join(lines, expected, join_crossings):
    built = byroad.Network.from_lines(lines, join_crossings=join_crossings)
    assert distance(built, (0, -50), (-50, 0)) == pytest.approx(expected)


@pytest.mark.parametrize("as_one_line", [True, False])
def test_vertices_each_within_the_tolerance_of_the_next_do_not_collapse(as_one_line):
    vertices = [(x, 0) for x in np.linspace(0, 100, 501)]
    roads = network(vertices) if as_one_line else network(*pairwise(vertices))
    assert distance(roads, (0, 0), (100, 0)) == pytest.approx(100, abs=1)


def test_lines_are_used_and_other_geometry_is_counted():
    wkt = [
        "MULTILINESTRING ((0 0, 100 0), (100 0, 200 0))",
        "LINESTRING Z (200 0 5, 300 0 90)",
        "LINESTRING M (300 0 1, 400 0 2)",
        "GEOMETRYCOLLECTION (POINT (1 1), MULTILINESTRING ((400 0, 500 0)))",
        "LINESTRING EMPTY",
        None,
        "POINT (5 5)",
        "POLYGON ((0 0, 9 0, 9 9, 0 0))",
    ]
    shapes = shapely.transform(shapely.from_wkt(wkt), lambda xy: xy + toys.ORIGIN)
    roads = byroad.Network.from_lines(gpd.GeoSeries(shapes, crs=toys.CRS))
    assert distance(roads, (0, 0), (500, 0)) == 500
    assert roads.summary.dropped == {"not lines": 4}


def test_loops_parallel_edges_and_rings_keep_their_own_lengths():
    #  _   ____       _
    # |_|_|____|     |_|
    loop = [(0, 0), (0, 30), (-30, 30), (-30, 0), (0, 0)]
    ring = [(500, 0), (600, 0), (600, 100), (500, 100), (500, 0)]
    roads = network(loop, [(0, 0), (100, 0)], [(0, 0), (10, -20), (90, -20), (100, 0)], ring)
    assert sorted(roads.edge_length) == pytest.approx([100, 120, 80 + 2 * np.hypot(10, 20), 400])
    assert distance(roads, (510, 0), (500, 10)) == 20


def test_duplicate_and_zero_length_lines_are_dropped():
    road = [(0, 0), (50, 10), (50, 10), (100, 0), (200, 0)]
    roads = network(road, road[::-1], road[:4], [(7, 7), (7, 7)])
    assert roads.n_edges == 1
    assert roads.summary.dropped == {"duplicate or without length": 3}


@pytest.mark.parametrize("crs", [4326, 2285, 3857, 32610])  # degrees, US feet, Web Mercator, UTM
def test_distances_are_true_metres_in_any_crs(crs):
    lon, lat = [-122.35, -122.30, -122.30], [47.60, 47.60, 47.65]
    line = gpd.GeoSeries([shapely.linestrings(lon, lat)], crs=4326).to_crs(crs)
    roads, ends = byroad.Network.from_lines(line), shapely.get_coordinates(line)
    expected = pyproj.Geod(ellps="WGS84").line_length(lon, lat)
    assert roads.distance(ends[:1], ends[2:])[0] == pytest.approx(expected, rel=1e-3)
    assert roads.route(ends[:1], ends[2:]).crs == line.crs


def test_roads_across_the_180th_meridian_keep_their_length():
    line = gpd.GeoSeries([shapely.LineString([(179.99, -16.8), (-179.99, -16.8)])], crs=4326)
    assert byroad.Network.from_lines(line).edge_length[0] == pytest.approx(2132, abs=2)


@pytest.mark.parametrize(
    ("geometry", "crs", "message"),
    [
        (shapely.LineString([(0, 0), (100, 0)]), None, "no CRS"),
        (shapely.Point(0, 0), 4326, "no lines .found: Point"),
        (shapely.LineString([(5e5, 5e6), (5e5, 5.1e6)]), 4326, "don't fit their CRS"),
        (shapely.LineString([(4.40, 51.2), (4.41, 51.2)]), 31370, "probably in degrees"),
        (shapely.LineString([(0, 0), (-122, 47)]), 4326, "stray lines"),
    ],
)
def test_unusable_roads_get_a_message(geometry, crs, message):
    with pytest.raises(byroad.ByroadError, match=message):
        byroad.Network.from_lines(gpd.GeoSeries([geometry], crs=crs))


def test_simplifying_drops_wiggles_and_keeps_junctions():
    wiggly = [(x, x // 10 % 2) for x in range(0, 201, 10)]
    roads = network(wiggly, [(100, 0), (100, 100)], simplify=2)
    assert len(roads.xy) == 6
    assert distance(roads, (0, 0), (100, 100)) == 200


def test_network_survives_pickling():
    roads = pickle.loads(pickle.dumps(network(*toys.block_lines(3))))
    assert distance(roads, (0, 10), (200, 190)) == 380
