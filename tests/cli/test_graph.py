import geopandas as gpd
import networkx as nx
import numpy as np
import pytest
import toys
from commands import refusal, run

import byroad

#            3
#   +---1----+--------+      2 stands far back, 4 is out of reach, and 5 is alone on the island.
#            |  2            A planned road is dropped, and a gap of 30 cm closes.
#            +        --5--
ROADS = toys.roads(
    [(0, 0), (600, 0)],
    [(300, -0.3), (300, -900)],
    [(2000, -900), (2500, -900)],
    [(0, 0), (0, 500)],
    highway=["primary", "residential", "residential", "proposed"],
    name=["<A & B>\x01", None, "Isle", "Later"],
    length=[1.0, 2.0, 3.0, 4.0],
    fid=[7, 8, 9, 10],
)
HOMES = toys.points((100, 10), (550, -400), (300, 20), (9000, 0), (2100, -890))


@pytest.fixture
def files(tmp_path):
    ROADS.to_parquet(tmp_path / "roads.parquet")
    HOMES.to_file(tmp_path / "homes.gpkg")
    return tmp_path / "roads.parquet", "--points", tmp_path / "homes.gpkg"


def test_the_report_gives_pieces_gaps_dropped_lines_and_points_at_risk(files):
    report = " ".join(run("graph", *files).out.split())
    for fact in (
        "Lines dropped 1 planned or disused",
        "Gaps closed 1",
        "Pieces 2, with 75.0%, 25.0%",
        "median 15 m",
        "at most 250 m",
        "1 too far from every road to be used (row 4)",
        "1 on a piece that leads to few other points (row 5)",
        "1 over 200 m from their road (row 2)",
        "Not fit for use",
    ):
        assert fact in report


def test_real_islands_are_fit_for_use(files):
    assert run("graph", files[0]).out.endswith("Fit for use.\n")


@pytest.mark.parametrize(("start", "remedy"), [(1.5, ["--tolerance", "2"]), (-20, ["--join-crossings"])])
def test_a_broken_drawing_gets_the_option_that_mends_it(start, remedy, tmp_path):
    district = [np.add(line, (0, 400)) for line in toys.block_lines(4)]
    toys.roads(*toys.block_lines(4), *district, [(150, 300 + start), (150, 400)]).to_file(tmp_path / "roads.gpkg")
    assert f"use {' '.join(remedy)}." in run("graph", tmp_path / "roads.gpkg").out
    assert "Pieces           1\n" in run("graph", tmp_path / "roads.gpkg", *remedy).out


def test_swapped_coordinates_are_named_as_the_cause(files, tmp_path):
    HOMES.to_crs(4326).get_coordinates().set_axis(["lat", "lon"], axis=1).to_csv(tmp_path / "homes.csv", index=False)
    assert "swapped" in run("graph", files[0], "--points", tmp_path / "homes.csv").out


def test_the_geopackage_holds_the_papers_graph(files, tmp_path):
    run("graph", *files, "-o", tmp_path / "graph.gpkg")
    edges, nodes, points = (gpd.read_file(tmp_path / "graph.gpkg", layer=name) for name in ("edges", "nodes", "points"))
    assert edges["length"].to_numpy() == pytest.approx(edges.length)
    assert edges.groupby("piece")["length"].sum().tolist() == pytest.approx([1500 + 280, 500 + 10])
    assert set(edges["byroad_length"].dropna()) == {1, 2, 3}
    assert (nodes["kind"] == "target").sum() == (edges["kind"] == "connector").sum() == 4
    assert points["risk"].tolist() == ["", "far", "", "off_network", "cut_off"]
    graph = nx.from_pandas_edgelist(edges, "u", "v", "length")
    assert nx.dijkstra_path_length(graph, *points["node"][:2], "length") == pytest.approx(10 + 200 + 400 + 250)


def test_the_graphml_gives_osmnx_the_same_distances(files, tmp_path):
    import osmnx

    run("graph", *files, "-o", tmp_path / "graph.graphml")
    graph = osmnx.load_graphml(tmp_path / "graph.graphml")
    node = {values["rows"]: node for node, values in graph.nodes(data=True) if values["kind"] == "target"}
    assert nx.dijkstra_path_length(graph, node["1"], node["2"], "length") == pytest.approx(860)
    assert "<A & B>" in nx.get_edge_attributes(graph, "name").values()


def test_columns_that_osmnx_would_fail_to_convert_get_another_name(tmp_path):
    import osmnx

    network = byroad.Network.from_lines(toys.roads([(0, 0), (90, 0)], oneway=["yes"], grade=["A"], speed_kph=[30]))
    byroad.write_graph(network, tmp_path / "graph.graphml")
    [(*_, edge)] = osmnx.load_graphml(tmp_path / "graph.graphml").edges(data=True)
    assert (edge["byroad_oneway"], edge["byroad_grade"], edge["speed_kph"]) == ("yes", "A", 30)


def test_a_files_own_codes_can_be_explained(tmp_path):
    toys.roads([(0, 0), (90, 0)], [(90, 0), (90, 90)], code=[1, 2]).to_file(roads := tmp_path / "roads.gpkg")
    report = run("graph", roads, "--class-column", "CODE", "--classes", "1=motorway, 2=local", "--mode", "walk").out
    assert "column 'code'" in report
    assert "1 not for walking" in report


@pytest.mark.parametrize("name", ["graph.gpkg", "graph.graphml"])
def test_an_exported_network_can_be_read_again(name, files, tmp_path):
    run("graph", files[0], "-o", tmp_path / name)
    assert byroad.read_network(tmp_path / name).distance(HOMES[:1], HOMES[1:2]) == pytest.approx([860])


@pytest.mark.parametrize(("name", "message"), [("homes.gpkg", "also an input"), ("graph.png", ".gpkg or .graphml")])
def test_a_bad_output_is_refused(name, message, files, tmp_path):
    assert message in refusal("graph", *files, "-o", tmp_path / name)


def test_the_geopackage_may_have_a_name_that_looks_like_part_of_a_url(files, tmp_path):
    (folder := tmp_path / "new!; roads").mkdir()
    run("graph", *files, "-o", folder / "a!b.gpkg")
    assert len(gpd.read_file((folder / "a!b.gpkg").rename(tmp_path / "plain.gpkg"), layer="points")) == 5
