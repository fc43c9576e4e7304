import numpy as np
import pandas as pd
import pytest
import toys

from byroad import ByroadError, Network
from byroad.network.classes.recognise import classify, credit
from byroad.network.classes.roles import Frontage, Kind

STREET, MOTORWAY, NONE = Frontage

# A line's columns; the modes that keep it; its frontage; its level.
LINES = [
    ({"highway": "residential", "access": "private"}, "all walk drive", STREET, 0),
    ({"highway": "residential", "access": "no", "foot": "yes"}, "all walk", STREET, 0),
    ({"highway": "residential", "vehicle": "no", "motorcar": "yes"}, "all walk drive", STREET, 0),
    ({"highway": "motorway", "bridge": "viaduct", "layer": "2"}, "all drive", MOTORWAY, 2),
    ({"highway": "trunk", "motorroad": "yes"}, "all drive", MOTORWAY, 0),
    ({"highway": "primary_link", "bridge": "no"}, "all walk drive", MOTORWAY, 0),
    ({"highway": "primary", "tunnel": "yes"}, "all walk drive", NONE, -1),
    ({"highway": "service", "tunnel": "building_passage"}, "all walk drive", STREET, 0),
    ({"highway": "service", "service": "parking_aisle"}, "all walk", STREET, 0),
    ({"highway": "steps"}, "all walk", STREET, 0),
    ({"highway": "cycleway"}, "all", STREET, 0),
    ({"highway": "cycleway", "foot": "designated"}, "all walk", STREET, 0),
    ({"highway": "motorway_link; residential"}, "all walk drive", STREET, 0),
    ({"highway": ["footway", "steps"]}, "all walk", STREET, 0),
    ({"highway": "ladder"}, "all walk", STREET, 0),
    ({"highway": "traffic_island"}, "all walk", STREET, 0),
    ({"highway": None, "fclass": "ferry", "route": "ferry", "motor_vehicle": "no"}, "all walk", NONE, 0),
    ({"highway": "residential", "tunnel": "yes", "osmid": [1, 2]}, "all walk drive", STREET, 0),
    ({"highway": "residential", "tunnel": "yes", "osmid": 1}, "all walk drive", NONE, -1),
    ({"subtype": "water", "class": None}, "all walk drive", NONE, 0),
    ({"MORF": 109, "STATUS": 4}, "all drive", MOTORWAY, 0),
    ({"MORF": 4, "STATUS": 11}, "all drive", MOTORWAY, 0),
    ({"MORF": 110, "STATUS": 4}, "all walk drive", STREET, 0),
    ({"highway": "proposed"}, "", STREET, 0),
    ({"highway": "platform"}, "", STREET, 0),
    ({"HIGHWAY": " Motorway", "Tunnel": True}, "all drive", NONE, -1),
    ({"fclass": "track_grade2", "bridge": "T", "tunnel": "F", "layer": 0}, "all walk", STREET, 1),
    ({"subtype": "road", "class": "secondary", "subclass": "link"}, "all walk drive", MOTORWAY, 0),
    ({"subtype": "road", "class": "primary", "road_flags": [{"values": ["is_tunnel"]}]}, "all walk drive", NONE, -1),
    ({"subtype": "road", "class": "primary", "road_flags": "is_under_construction"}, "", STREET, 0),
    ({"subtype": "rail", "class": "tram"}, "", STREET, 0),
    ({"MTFCC": "S1100"}, "all drive", MOTORWAY, 0),
    ({"mtfcc": "S1740"}, "all walk drive", STREET, 0),
    ({"MTFCC": "S1710"}, "all walk", STREET, 0),
    ({"MTFCC": "H3010"}, "", STREET, 0),
    ({"MORF": 101, "STATUS": 4}, "all drive", MOTORWAY, 0),
    ({"morf": "103", "status": "4", "tgbep": "4"}, "all walk drive", STREET, 0),
    ({"MORF": 103.0, "STATUS": 4.0, "TGBEP": 3.0}, "all", STREET, 0),
    ({"MORF": 103, "STATUS": 2}, "", STREET, 0),
    ({"MORF": 116, "STATUS": 4}, "", STREET, 0),
    ({"MORF": 130, "STATUS": 4}, "all walk drive", NONE, 0),
    ({"MORF": 5, "STATUS": 11}, "all drive", MOTORWAY, 0),
    ({"MORF": 3, "STATUS": 11, "AUTOHEEN": 0, "AUTOTERUG": 1, "VOETGANGER": 0}, "all drive", STREET, 0),
    ({"MORF": 10, "STATUS": 11, "VOETGANGER": 1}, "all walk", STREET, 0),
    ({"MORF": 3, "STATUS": 10}, "", STREET, 0),
    ({"MORF": 11, "STATUS": 11}, "", STREET, 0),
]


@pytest.mark.parametrize(("columns", "modes", "frontage", "level"), LINES, ids=[str(line[0]) for line in LINES])
def test_a_line_gets_its_role_in_every_scheme(columns, modes, frontage, level):
    found = {mode: classify(pd.DataFrame([columns]), mode) for mode in ("all", "walk", "drive")}
    assert " ".join(mode for mode, classified in found.items() if classified.keep[0]) == modes
    assert (found["all"].roles.frontage[0], found["all"].roles.level[0]) == (frontage, level)


def test_each_line_keeps_its_own_role_and_the_dropped_are_counted():
    table = pd.DataFrame({"highway": ["motorway", "construction", "footway", "motorway", None, "primary"] * 2})
    classified = classify(table.astype("category"), "walk")
    assert classified.keep.tolist() == [False, False, True, False, True, True] * 2
    assert classified.roles.kind[2:6].tolist() == [Kind.PATH, Kind.MOTORWAY, Kind.UNKNOWN, Kind.PRIMARY]
    assert classified.dropped == {"not for walking": 4, "planned or disused": 2}


def test_an_export_of_all_osm_lines_loses_its_tramways():
    table = pd.DataFrame({"highway": ["primary", None, None], "railway": ["tram", "tram", None]})
    assert classify(table, "all").keep.tolist() == [True, False, False]


@pytest.mark.parametrize(
    "columns",
    [
        {"highway": ["I-5", "Mill Road", "Service Road"]},
        {"highway": ["yes", "no", "no"]},
        {"highway": [None] * 3},
        {"MORF": [7, 55, 56]},
    ],
)
def test_a_column_that_only_shares_a_name_drops_nothing(columns, caplog):
    classified = classify(pd.DataFrame(columns), "drive")
    assert classified.scheme is None
    assert classified.keep.all()
    assert "no known classes" in caplog.text


def test_only_highways_that_are_known_to_carry_cars_are_driven():
    table = pd.DataFrame({"highway": ["primary"] * 3 + ["no", "some_new_tag"]})
    assert classify(table, "drive").dropped == {"not roads": 1, "not for driving": 1}


def test_plain_names_rank_the_roads():
    table = pd.DataFrame({"owner": "Local", "type": ["Motorway", "a_road", "Minor Arterial", "LOCAL ROAD", "footway"]})
    classified = classify(table, "drive")
    assert classified.scheme == "column 'type'"
    assert classified.roles.kind.tolist() == [Kind.MOTORWAY, Kind.PRIMARY, Kind.SECONDARY, Kind.LOCAL, Kind.PATH]
    assert classified.dropped == {"not for driving": 1}


def test_a_few_plain_names_rank_nothing():
    classified = classify(pd.DataFrame({"type": ["Motorway, Freeway, or Other Major Road", "Laan", "Dreef"]}), "all")
    assert classified.roles.frontage.tolist() == [MOTORWAY, STREET, STREET]
    assert not classified.roles.kind.any()


@pytest.mark.parametrize(
    "value", ["Ferry Road", "Tunnel Street", "a Major Road Less Important than a Motorway", "Local"]
)
def test_a_name_that_only_mentions_a_class_is_a_street(value):
    assert classify(pd.DataFrame({"name": [value]}), "all").scheme is None


def test_codes_mean_what_the_user_says_even_beside_a_known_scheme():
    table = pd.DataFrame({"highway": "residential", "FRC": [1.0, 2, 2, 9]})
    classified = classify(table, "all", "frc", {1: "motorway", "2": "Local", 9: "ignore"})
    assert classified.keep.tolist() == [True, True, True, False]
    assert classified.roles.frontage[:3].tolist() == [MOTORWAY, STREET, STREET]


@pytest.mark.parametrize(
    ("column", "classes", "message"),
    [
        ("frc", None, r"mean \(1, 2\), as in --classes 1=local"),
        ("frc", {7: "motorway"}, r"mean \(1, 2\)"),
        ("frc", {1: "big"}, "can't be 'big'. Choose from: motorway"),
        ("class", None, "no column 'class'"),
        (None, {1: "motorway"}, "--class-column"),
    ],
)
def test_classes_that_cannot_be_used_are_refused(column, classes, message):
    with pytest.raises(ByroadError, match=message):
        classify(pd.DataFrame({"frc": [1, 2]}), "all", column, classes)


def test_an_unknown_mode_is_refused():
    with pytest.raises(ByroadError, match="'bike'"):
        Network.from_lines(toys.roads([(0, 0), (9, 0)]), mode="bike")


def test_only_roads_from_openstreetmap_need_its_credit():
    assert credit("OpenStreetMap") == "© OpenStreetMap contributors"
    assert credit("TIGER") is credit(None) is None


@pytest.mark.parametrize(
    ("columns", "sensor_stays"),
    [
        ({"highway": ["residential", "motorway"]}, True),
        ({"highway": ["residential", "trunk_link"]}, True),
        ({"highway": ["residential", "primary"], "tunnel": [None, "yes"]}, False),
        ({"highway": ["residential", None], "route": [None, "ferry"]}, False),
        ({"MTFCC": ["S1400", "S1630"]}, True),
        ({"MORF": [103, 130]}, False),
        ({"road_classification": ["Unclassified", "Motorway"]}, True),
        ({"strasse": ["Gemeindestraße", "Autobahn"]}, True),
        ({"function": ["Local Road", "A Road"], "form_of_way": ["Single Carriageway", "Slip Road"]}, True),
        ({"structure": [None, "Road In Tunnel"]}, False),
    ],
)
def test_a_house_fronts_on_the_street_and_only_a_sensor_on_the_motorway(columns, sensor_stays):
    #  ----------+   the street, at y = 0
    #      h     |   a house at y = -45
    #  ====s=====+   the other line, at y = -60, with a sensor on it
    network = Network.from_lines(toys.roads([(0, 0), (300, 0), (300, -60)], [(0, -60), (300, -60)], **columns))
    assert network.locate(toys.points((100, -45), (100, -61))).access == pytest.approx([45, 1 if sensor_stays else 61])


def test_a_gap_does_not_close_between_a_bridge_and_the_road_beside_it():
    def distance(bridge):
        roads = toys.roads([(0, 0), (200, 0)], [(100, 0.3), (100, 90)], highway=["primary"] * 2, bridge=[bridge, None])
        return Network.from_lines(roads).distance(toys.points((0, 0)), toys.points((100, 90)))[0]

    assert [distance("no"), distance("yes")] == pytest.approx([190, np.inf])
