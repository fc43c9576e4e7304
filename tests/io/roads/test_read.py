import gzip
import json
import shutil
import struct
from itertools import pairwise
from zipfile import ZipFile

import geopandas as gpd
import networkx as nx
import numpy as np
import pyogrio
import pytest
import shapely
import toys
from road_files import GEOD, City, places, ways_first

import byroad
from byroad import ByroadError
from byroad.io.roads import lines

CROSS = toys.roads([(0, 50), (50, 50), (100, 50)], [(50, 0), (50, 50), (50, 100)], lanes=[2, 4])


def written(write):
    def writer(city, path):
        write(city.lines(), path)
        return path

    return writer


def layer(crs):
    return written(lambda roads, path: roads.to_crs(crs).to_file(path))


def zipped(name, crs):
    def writer(city, path):
        (path.parent / "download" / "data").mkdir(parents=True)
        layer(crs)(city, path.parent / "download" / "data" / name)
        return shutil.make_archive(path.with_suffix(""), "zip", path.parent / "download")

    return writer


def gzipped(write):
    def writer(city, path):
        path.write_bytes(gzip.compress(write(city, path.with_suffix("")).read_bytes(), 1))
        return path

    return writer


def osmnx_graph(city, path):
    import osmnx

    return osmnx.graph_from_xml(city.write(path.with_suffix(".osm")), retain_all=True)


def osmnx_graphml(city, path):
    import osmnx

    osmnx.save_graphml(osmnx.convert.to_undirected(osmnx.project_graph(osmnx_graph(city, path))), path)
    return path


def overture(city, path):
    city.overture().to_parquet(path)
    return path


FORMATS = {
    "roads.gpkg": layer(3857),
    "roads.shp": layer(4326),
    "roads.geojson": layer(4326),
    "geo.json.gz": gzipped(layer(4326)),
    "roads.fgb": layer(4258),
    "shapefile.zip": zipped("roads.shp", 3857),
    "geojson.zip": zipped("roads.geojson", 4326),
    "roads.parquet": written(lambda roads, path: roads.to_parquet(path)),
    "wkt.csv": written(lambda roads, path: roads.to_csv(path, sep=";", index=False)),
    "roads.osm.pbf": City.write,
    "roads.osm": City.write,
    "roads.osm.bz2": City.write,
    "turbo.osm": lambda city, path: ways_first(city.write(path)),
    "reply.json": City.write,
    "reply.json.gz": gzipped(City.write),
    "overture.parquet": overture,
    "osmnx": osmnx_graph,
    "osmnx.graphml": osmnx_graphml,
}


def crooked_town():
    """Streets with a bend between junctions, some of them missing, and a bridge that spans the town."""
    rng, side = np.random.default_rng(0), 13
    number = np.arange(1, side * side + 1).reshape(side, side)
    nodes = {int(node): step + rng.uniform(-0.3, 0.3, 2) for step, node in np.ndenumerate(number)}
    ways = [street[start : start + 5].tolist() for street in (*number[::2], *number.T[::2]) for start in (0, 4, 8)]
    bridge = [1, side * side - 2], {"highway": "primary", "bridge": "yes"}
    return City.toy(nodes, *(way for way in ways if rng.uniform() > 0.1), bridge)


def with_reference(city):
    """Give the city, some pairs of its nodes, and the metres between them on the ellipsoid."""
    graph = nx.Graph()
    for ids, _ in city.ways:
        for one, other in pairwise(ids):
            graph.add_edge(one, other, length=GEOD.inv(*city.nodes[one], *city.nodes[other])[2])
    on_streets = {node for ids, tags in city.ways if tags["highway"] == "residential" for node in ids}
    tunnels = {node for ids, tags in city.ways if "tunnel" in tags for node in ids}
    nodes = sorted((on_streets - tunnels) & max(nx.connected_components(graph), key=len))
    pairs = np.random.default_rng(0).choice(nodes, (40, 2))
    ends = [gpd.GeoSeries(shapely.points([city.nodes[node] for node in side]), crs=4326) for side in pairs.T]
    return city, ends, [nx.bidirectional_dijkstra(graph, *pair, weight="length")[0] for pair in pairs]


@pytest.fixture(scope="module")
def town():
    return with_reference(crooked_town())


@pytest.fixture(scope="module")
def central_porto(real_data):
    city = City.from_reply(json.loads(gzip.decompress((real_data / "porto" / "overpass-reply.json.gz").read_bytes())))
    ways = [way for way in city.ways if GEOD.inv(*city.nodes[way[0][0]], -8.611, 41.146)[2] < 450]
    return with_reference(City({node: city.nodes[node] for ids, _ in ways for node in ids}, ways))


@pytest.mark.parametrize("place", ["town", "central_porto"])
@pytest.mark.parametrize("name", FORMATS)
def test_one_city_gives_the_same_distances_in_every_format(place, name, request, tmp_path, caplog):
    city, ends, expected = request.getfixturevalue(place)
    # Porto has real gaps of under half a metre, which formats without node ids would close.
    network = byroad.read_network(FORMATS[name](city, tmp_path / name), tolerance=0.5 if place == "town" else 0)
    assert "don't fit" not in caplog.text
    # A projected file keeps its own CRS if that is true to 0.1%.
    assert network.distance(*ends) == pytest.approx(expected, rel=1e-3 if "graphml" in name else 1e-6, abs=0.01)


@pytest.mark.parametrize("as_table", [False, True])
def test_a_street_that_osmnx_merged_with_a_short_tunnel_keeps_its_homes(as_table, tmp_path):
    import osmnx

    nodes = {1: (0, 0), 2: (8, 0), 3: (8.2, 0), 4: (9, 0), 5: (0, 1), 6: (9, 1), 7: (-1, 0)}
    tunnel = [2, 3], {"highway": "residential", "tunnel": "yes"}
    graph = osmnx_graph(City.toy(nodes, [7, 1, 2], tunnel, [3, 4], [1, 5, 6]), tmp_path / "roads")
    network = byroad.read_network(osmnx.graph_to_gdfs(graph, nodes=False) if as_table else graph)
    assert network.locate(places((4, -0.1))).access == pytest.approx([11.1], abs=0.1)


def test_the_only_layer_of_lines_is_taken(tmp_path):
    toys.points((0, 0)).to_file(tmp_path / "city.gpkg", layer="homes")
    CROSS.to_file(tmp_path / "city.gpkg", layer="streets")
    network = byroad.read_network(tmp_path / "city.gpkg")
    assert network.attributes["lanes"][network.edge_row].tolist() == [2, 2, 4, 4]


def test_several_layers_of_lines_need_a_choice(tmp_path):
    path = tmp_path / "city.gpkg"
    CROSS[:1].to_file(path, layer="rivers")
    CROSS.to_file(path, layer="Streets")
    with pytest.raises(ByroadError, match="--layer: rivers, Streets"):
        byroad.read_network(path)
    with pytest.raises(ByroadError, match=r"no layer 'roads'.*rivers, Streets"):
        byroad.read_network(path, layer="roads")
    assert byroad.read_network(path, layer="streets").n_edges == 4


@pytest.mark.parametrize(("name", "layer"), [("roads.kml", None), ("roads.kml", "b, A"), ("roads.gpkg", "a,b")])
def test_folders_and_named_layers_make_one_network(name, layer, tmp_path):
    if name.endswith(".kml"):
        lines = [" ".join(f"{x},{y}" for x, y in line.coords) for line in CROSS.to_crs(4326).geometry]
        folder = "<Folder><name>{}</name><Placemark><LineString><coordinates>{}</coordinates></LineString></Placemark>"
        folders = "".join(folder.format(*each) + "</Folder>" for each in zip("ab", lines, strict=True))
        (tmp_path / name).write_text(
            f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>'
        )
    else:
        CROSS[:1].to_file(tmp_path / name, layer="a")
        CROSS[1:].to_crs(4326).to_file(tmp_path / name, layer="b")
    network = byroad.read_network(tmp_path / name, layer=layer)
    assert (network.n_pieces, network.n_edges) == (1, 4)
    assert set(network.attributes["road_layer"]) == {"a", "b"}


def test_each_shapefile_in_a_zip_is_a_layer(tmp_path):
    CROSS.to_file(tmp_path / "roads.shp")
    CROSS[:1].to_file(tmp_path / "railways.shp")
    with ZipFile(tmp_path / "city.zip", "w") as archive:
        for part in tmp_path.glob("r*"):
            archive.write(part, f"my city/{part.name}")
        archive.writestr("__MACOSX/my city/._roads.shp", "")
        archive.writestr("metadata.json", "{}")
    with pytest.raises(ByroadError, match=r"--layer: railways, roads\."):
        byroad.read_network(tmp_path / "city.zip")
    assert byroad.read_network(tmp_path / "city.zip", layer="roads").n_edges == 4


def test_a_shapefile_without_prj_and_cpg_asks_only_for_its_crs(tmp_path):
    CROSS.assign(name=["Liège", "Côte"]).to_file(tmp_path / "roads.shp", encoding="cp1252")
    for part in ("prj", "cpg"):
        (tmp_path / f"roads.{part}").unlink()
    with pytest.raises(ByroadError, match="--roads-crs"):
        byroad.read_network(tmp_path / "roads.shp")
    assert byroad.read_network(tmp_path / "roads.shp", crs=toys.CRS).attributes["name"].tolist() == ["Liège", "Côte"]


@pytest.mark.parametrize("rows", [CROSS, CROSS.set_geometry(CROSS.translate(*-toys.ORIGIN).scale(0.8, 0.8))])
def test_wkt_in_metres_needs_its_crs(rows, tmp_path):
    rows.to_csv(tmp_path / "roads.csv", index=False)
    with pytest.raises(ByroadError, match="--roads-crs"):
        byroad.read_network(tmp_path / "roads.csv")
    assert byroad.read_network(tmp_path / "roads.csv", crs=toys.CRS).attributes["lanes"].tolist() == [2, 4]


def test_a_row_of_broken_wkt_is_counted(tmp_path):
    (tmp_path / "roads.csv").write_text('id,WKT\n1,"LINESTRING (4 51, 4.01 51)"\n2,"LINESTRING (4 51, 4."\n3,\n')
    assert byroad.read_network(tmp_path / "roads.csv").summary.dropped == {"not lines": 2}


@pytest.mark.parametrize("header", ["wkt\n", ""])
def test_a_list_of_bare_wkt_lines_is_read_whole(header, tmp_path):
    (tmp_path / "roads.csv").write_text(header + "LINESTRING (4 51, 4.01 51)\nLINESTRING (4 51, 4 51.01)\n")
    assert byroad.read_network(tmp_path / "roads.csv").n_edges == 2


def test_arcs_and_measured_lines_are_roads(tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, 500_000, 0, 500_100, 100, 500_200, 0)
    measured = struct.pack("<BII6d", 1, 2002, 2, 500_200, 0, 5, 500_300, 0, 6)
    shapes = np.array([arc, measured], object)
    pyogrio.raw.write(tmp_path / "roads.gpkg", shapes, [], [], geometry_type="Unknown", crs=toys.CRS)
    assert byroad.read_network(tmp_path / "roads.gpkg").edge_length == pytest.approx([100 * np.pi, 100], rel=2e-3)


def test_tags_that_gdal_packs_into_one_column_are_used():
    roads = CROSS.assign(highway="primary", other_tags=[None, '"lit"=>"yes","tunnel"=>"yes"'])
    assert byroad.read_network(roads).roles.level.tolist() == [0, -1]


def test_lists_in_a_column_become_text():
    roads = CROSS.assign(lanes=[[2, 3], 4])
    assert byroad.read_network(roads).attributes["lanes"].tolist() == ["2;3", "4"]
    assert roads["lanes"].tolist() == [[2, 3], 4]


def test_register_lines_join_only_at_their_own_nodes():
    network = byroad.read_network(CROSS.assign(MORF=103, B_WK_OIDN=[1, 3], E_WK_OIDN=[2, 4]))
    assert network.n_pieces == 2


def test_node_ids_that_clipping_made_stale_join_nothing_far_apart(caplog):
    clipped = toys.roads([(0, 0), (100, 0)], [(100, 300), (0, 300)], B_WK_OIDN=[1, 2], E_WK_OIDN=[2, 3])
    assert byroad.read_network(clipped).n_pieces == 2
    assert "node ids don't fit" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("roads.gpkg", b"not a database", "Can't read"),
        ("roads.parquet", b"PAR1", "Can't read"),
        ("roads.zip", b"PK", "Can't read"),
        ("roads.json.gz", b"not gzip", "Can't read"),
        ("roads.geojson", b'{"type": "FeatureCollection", "features": []}', "no lines"),
        ("roads.osm.pbf", b"\0\0\0\x0dcut", "damaged"),
        ("roads.osm", b'<osm version="0.6"><way', "damaged"),
        ("roads.osm", b'<osm version="0.6"><node id="x" lat="1" lon="1"/></osm>', "damaged"),
        ("roads.osm", b'<osm version="0.6"/>', "no lines"),
        ("roads.json", b'{"elements": [{"type": "no', "cut off"),
        ("roads.json", b'{"elements": []}', "no lines"),
        ("roads.graphml", b"<graphml", "damaged"),
        ("roads.csv", b"lon,lat\n4,51\n", "no column of WKT lines"),
        ("roads.csv", b'1,"LINESTRING (4 51, 5 51)"\n2,"LINESTRING (4 51, 4 52)"\n', "header row"),
        ("roads.docx", b"", "Can't read"),
    ],
)
def test_a_bad_file_gets_one_clear_line(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ByroadError, match=message):
        byroad.read_network(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "message"),
    [("missing.gpkg", "no file"), ("osm", "--points"), ([1, 2], "not a list"), (nx.path_graph(2), "x and y")],
)
def test_a_bad_source_gets_one_clear_line(source, message):
    with pytest.raises(ByroadError, match=message):
        byroad.read_network(source)


@pytest.mark.parametrize("limit", ["MOST_LINES", "MOST_BYTES"])
def test_a_file_past_a_limit_is_refused(limit, tmp_path, monkeypatch):
    CROSS.to_file(tmp_path / "roads.gpkg")
    monkeypatch.setattr(lines, limit, 1)
    with pytest.raises(ByroadError, match="past the limit"):
        byroad.read_network(tmp_path / "roads.gpkg")


@pytest.mark.parametrize("city", ["ames", "venice"])
def test_a_published_zip_gives_the_network_of_its_parquet_copy(city, real_data):
    zipped, plain = (byroad.read_network(real_data / city / name) for name in ("roads.shp.zip", "roads.parquet"))
    assert zipped.summary == plain.summary
    assert zipped.edge_length == pytest.approx(plain.edge_length)
