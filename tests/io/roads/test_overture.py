import json

import numpy as np
import pytest
import toys

import byroad
from byroad import ByroadError
from byroad.network.classes.roles import Frontage


def joints(**shares):
    return [{"connector_id": name, "at": share} for name, share in shares.items()]


def segments(*lines, **columns):
    return toys.roads(*lines, **{"subtype": ["road"] * len(lines), "class": "residential", **columns})


#          c
#          |      |     The side street meets the main one between its vertices.
#   a------b------+--d  The other crosses it at a vertex of both, with no connector.
#                 |
TOWN = segments(
    [(0, 0), (300, 0), (400, 0)],
    [(100, 0), (100, 100)],
    [(300, -50), (300, 0), (300, 50)],
    connectors=[joints(a=0.0, b=0.25, d=1.0), joints(b=0.0, c=1.0), joints(e=0.0, f=1.0)],
    traffic=[900, 40, 0],
    names=[{"primary": "High Street"}, None, None],
    road_flags=[
        [{"values": ["is_tunnel"], "between": [0.5, 0.875]}],
        None,
        [{"values": ["is_bridge"], "between": None}],
    ],
    speed_limits=[[{"max_speed": {"value": 25, "unit": "mph"}}], None, None],
)


def as_parquet(path):
    TOWN.to_parquet(path / "segments.parquet")
    return path / "segments.parquet"


def as_geojson(path):
    (path / "segments.geojson").write_text(TOWN.to_json(to_wgs84=True, na="drop"))
    return path / "segments.geojson"


def as_geopackage(path):
    nested = ["connectors", "names", "road_flags", "speed_limits"]
    TOWN.assign(**{name: TOWN[name].map(json.dumps, na_action="ignore") for name in nested}).to_file(path / "s.gpkg")
    return path / "s.gpkg"


@pytest.mark.parametrize("write", [as_parquet, as_geojson, as_geopackage])
def test_segments_join_at_shared_connectors_and_are_cut_where_rules_change(write, tmp_path):
    network = byroad.read_network(write(tmp_path))
    distances = network.distance(toys.points((0, 0), (0, 0), (0, 0)), toys.points((100, 100), (400, 0), (300, 50)))
    assert distances == pytest.approx([200, 400, np.inf], rel=1e-3)
    assert network.edge_length[network.edge_roles.frontage == Frontage.NONE] == pytest.approx([150], rel=1e-3)
    assert network.roles.level.tolist() == [0, -1, 0, 0, 1]
    assert network.attributes.loc[2, ["name", "traffic", "maxspeed"]].tolist() == ["High Street", 900, 25 * 1.609344]
    assert network.summary.scheme == "Overture"


@pytest.mark.parametrize(
    ("rule", "walk", "drive"),
    [
        ({"access_type": "denied"}, False, False),
        ({"access_type": "denied", "when": {"mode": ["motor_vehicle"]}}, True, False),
        ({"access_type": "denied", "when": {"mode": ["foot", "bicycle"]}}, False, True),
        ({"access_type": "denied", "when": {"heading": "backward"}}, True, True),
        ({"access_type": "allowed", "when": {"recognized": ["as_private"]}}, True, True),
    ],
)
def test_only_a_plain_ban_closes_a_road(rule, walk, drive, tmp_path):
    one_way = {"access_type": "denied", "when": {"heading": "forward", "mode": ["car"]}, "between": [0.0, 1.0]}
    TOWN.assign(access_restrictions=[[one_way], [rule], None]).to_parquet(roads := tmp_path / "segments.parquet")
    assert [not byroad.read_network(roads, mode=mode).summary.dropped for mode in ("walk", "drive")] == [walk, drive]


def test_a_clipped_segment_is_not_joined_to_what_lay_beyond_the_clip(caplog):
    roads = segments([(0, 0), (50, 0)], [(0, 90), (50, 90)], connectors=[joints(a=0, b=1), joints(c=0, b=1)])
    assert byroad.read_network(roads).n_pieces == 2
    assert "node ids don't fit" in caplog.text


def test_connectors_in_another_layout_are_explained():
    with pytest.raises(ByroadError, match="Overture's schema"):
        byroad.read_network(TOWN.assign(connectors="a, b"))


@pytest.mark.parametrize(("last", "kept"), [("denied", False), ("allowed", True)])
def test_the_last_matching_access_rule_wins(last, kept):
    first = {"access_type": "allowed" if last == "denied" else "denied", "when": {"mode": ["foot", "car"]}}
    roads = TOWN.assign(access_restrictions=[None, [first, {"access_type": last}], None])
    assert [not byroad.read_network(roads, mode=mode).summary.dropped for mode in ("walk", "drive")] == [kept, kept]
