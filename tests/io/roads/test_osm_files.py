import gzip
import json
import tempfile

import numpy as np
import pytest
import shapely
from road_files import City, at, metres, places

import byroad
from byroad import ByroadError
from byroad.io.roads import osm_files

ANY_FILE = pytest.mark.parametrize("name", ["city.osm.pbf", "city.osm", "city.json"])


@ANY_FILE
def test_ways_join_at_a_shared_node_and_nowhere_else(name, tmp_path):
    #   4   7     5 and 2 are two nodes at one position; 8 is in both of its ways.
    # 1-2---8-3
    #   6   9
    nodes = {1: (0, 0), 2: (1, 0), 8: (2, 0), 3: (3, 0), 4: (1, 1), 5: (1, 0), 6: (1, -1), 7: (2, 1), 9: (2, -1)}
    network = byroad.read_network(City.toy(nodes, [1, 2, 8, 3], [4, 5, 6], [7, 8, 9]).write(tmp_path / name))
    distances = network.distance(places((0, 0), (0, 0)), places((1, 1), (2, 1)))
    assert distances == pytest.approx([np.inf, metres((0, 0), (2, 0), (2, 1))])


@ANY_FILE
def test_a_gap_between_osm_nodes_stays_open(name, tmp_path):
    city = City.toy({1: (0, 0), 2: (1, 0), 3: (1.002, 0), 4: (2, 0)}, [1, 2], [3, 4])
    assert byroad.read_network(city.write(tmp_path / name)).n_pieces == 2
    assert byroad.read_network(city.lines()).n_pieces == 1


@ANY_FILE
def test_a_way_is_split_where_an_extract_lacks_its_nodes(name, tmp_path):
    city = City.toy({1: (0, 0), 2: (1, 0), 4: (5, 0), 5: (6, 0), 7: (9, 0)}, [1, 2, 3, 4, 5, 6, 7], [8, 9], [7], [])
    network = byroad.read_network(city.write(tmp_path / name))
    assert network.n_pieces == 2
    assert network.edge_length == pytest.approx([metres((0, 0), (1, 0))] * 2)


@ANY_FILE
def test_two_nodes_at_one_position_in_a_way_make_no_empty_edge(name, tmp_path):
    nodes = {1: (0, 0), 2: (1, 0), 3: (1, 0), 4: (2, 0), 5: (1, 1), 6: (1, -1)}
    network = byroad.read_network(City.toy(nodes, [1, 2, 3, 4], [2, 5], [3, 6]).write(tmp_path / name))
    assert (network.n_edges, network.n_pieces) == (4, 1)
    assert network.edge_length.min() > 0


@ANY_FILE
def test_tags_stay_on_the_roads_and_other_ways_are_passed_over(name, tmp_path):
    tags = {"highway": "primary", "name": "Rue d'Été, 100% = 東京\n", "lanes": "2"}
    city = City.toy({1: (0, 0), 2: (1, 0), 3: (1, 1)}, ([1, 2], tags | {"note": "x"}), ([2, 3], {"waterway": "river"}))
    network = byroad.read_network(city.write(tmp_path / name))
    assert network.attributes.drop(columns="osm_id").to_dict("records") == [tags]
    assert network.summary.scheme == "OpenStreetMap"


def test_a_street_drawn_in_an_editor_joins_by_its_negative_ids(tmp_path):
    city = City.toy({1: (0, 0), 2: (1, 0), 3: (2, 0), -1: (1, 1)}, [1, 2, 3], [2, -1])
    assert byroad.read_network(city.write(tmp_path / "edited.osm")).n_edges == 3


def test_a_reply_with_geometry_in_its_ways_needs_no_nodes(tmp_path):
    def way(ids, steps):
        geometry = [dict(zip(("lon", "lat"), at(*step), strict=True)) for step in steps]
        return {"type": "way", "id": ids[0], "nodes": ids, "geometry": geometry, "tags": {"highway": "service"}}

    elements = [way([1, 2, 3], [(0, 0), (1, 0), (2, 0)]), way([2, 4], [(1, 0), (1, 1)])]
    (tmp_path / "geom.json").write_text(json.dumps({"elements": elements}))
    assert byroad.read_network(tmp_path / "geom.json").n_edges == 3


@pytest.fixture(scope="module")
def country(tmp_path_factory):
    """A street at the origin, a road through it with no node near by, a village 10 km north and a far-off city."""
    nodes = {1: (0, 0), 2: (1, 0), 3: (-100, 2), 4: (100, 2), 5: (0, 90), 6: (1, 90), 7: (900, 900), 8: (901, 900)}
    return City.toy(nodes, [1, 2], [3, 4], [5, 6], [7, 8]).write(tmp_path_factory.mktemp("osm") / "country.osm.pbf")


def test_an_extract_is_clipped_to_the_points_and_their_margin(country):
    assert byroad.read_network(country).n_edges == 4
    assert byroad.read_network(country, around=places((0, 0))).n_edges == 2
    assert byroad.read_network(country, around=places((0, 0)).to_crs(31370), margin=12_000).n_edges == 3


def test_a_stray_point_does_not_stretch_the_clip(country, caplog):
    around = np.array([at(0, 0), at(1, 0), at(2, 0), (0, 0), (np.nan, np.nan)])
    assert byroad.read_network(country, around=around).n_edges == 2
    assert "from the rest" in caplog.text


def test_points_outside_the_extract_get_the_likely_cause(country):
    with pytest.raises(ByroadError, match=r"no roads around the points.*swapped"):
        byroad.read_network(country, around=np.array([at(0, 0)[::-1]]))


def test_brussels_is_one_piece_with_no_bridge_joined_to_the_road_beneath(real_data):
    network = byroad.read_network(real_data / "brussels" / "roads.osm.pbf")
    assert network.piece_lengths.max() >= 0.98 * network.piece_lengths.sum()

    shapes, is_bridge = network.edge_shapes(), network.attributes["bridge"][network.edge_row].to_numpy() == "yes"
    crossing = shapely.STRtree(shapes[~is_bridge]).query(shapes[is_bridge], predicate="crosses")
    assert crossing.shape[1] > 200  # had they been joined, their edges would only touch

    # Where a bridge does share a node with another road, the file must say so.
    import osmium

    ways = osmium.FileProcessor(real_data / "brussels" / "roads.osm.pbf").with_locations()
    owners = {}
    for way in ways.with_filter(osmium.filter.KeyFilter("bridge")):
        if way.is_way() and "highway" in way.tags:
            owners |= {node.ref: (node.lon, node.lat) for node in way.nodes if node.location.valid()}
    mapped = shapely.multipoints(list(owners.values()))
    junctions = network.to_geoseries(shapely.points(network.node_xy[np.unique(network.edge_nodes[is_bridge])]))
    assert shapely.dwithin(junctions.to_numpy(), mapped, 1e-8).all()


BANKS = City.toy(
    {1: (0, 0), 2: (1, 0), 3: (5, 0), 4: (6, 0), 5: (3000, 0), 6: (1, 1)},
    [1, 2],
    ([2, 3], {"route": "ferry"}),
    [3, 4],
    ([4, 5], {"route": "ferry"}),
    ([2, 6], {"route": "bus"}),
)


@pytest.mark.parametrize("name", ["roads.osm", "roads.osm.pbf", "roads.json"])
def test_a_ferry_joins_two_banks_but_leads_to_no_far_off_port(name, tmp_path):
    network = byroad.read_network(BANKS.write(tmp_path / name))
    assert network.n_pieces == 1
    assert network.edge_length.sum() == pytest.approx(metres((0, 0), (6, 0)), rel=1e-4)


@pytest.mark.parametrize(
    ("written", "name"),
    [("a.osm", "B.OSM"), ("a.osm.gz", "B.OSM.GZ"), ("a.pbf", "B.PBF"), ("a.osm", "map"), ("a.json", "interpreter")],
)
def test_a_file_is_known_whatever_its_name(written, name, tmp_path):
    assert byroad.read_network(BANKS.write(tmp_path / written).rename(tmp_path / name)).n_edges == 3


@pytest.mark.parametrize("name", ["cut.osm", "cut.osm.gz"])
def test_xml_that_overpass_broke_off_is_refused(name, tmp_path):
    text = BANKS.write(tmp_path / "whole.osm").read_bytes().replace(b"libosmium", b"Overpass API")
    text = text.replace(b"</osm>", b"<remark> runtime error: Query timed out. </remark></osm>")
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    with pytest.raises(ByroadError, match=r"incomplete.*timed out"):
        byroad.read_network(tmp_path / name)


def test_the_node_index_lies_in_the_temporary_folder(tmp_path, monkeypatch):
    path, collect, seen = BANKS.write(tmp_path / "roads.pbf"), osm_files._collect, []
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(osm_files, "_collect", lambda ways: seen.extend(tmp_path.glob("*/nodes")) or collect(ways))
    byroad.read_network(path)
    assert len(seen) == 1
    assert list(tmp_path.iterdir()) == [path]
