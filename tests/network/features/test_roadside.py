import numpy as np
import pytest
import toys

import byroad
from byroad.network.features.measures import measure_streets
from byroad.network.features.roadside import measure_roadside


@pytest.fixture(scope="module")
def network():
    #         | lane
    # ========+========+ primary, which leaves the file in the west
    #                  | residential
    lines = [(0, 0), (1000, 0)], [(1000, 0), (2000, 0)], [(1000, 0), (1000, 100)], [(2000, 0), (2000, -1000)]
    return byroad.Network.from_lines(toys.roads(*lines, highway=["primary", "primary", "residential", "residential"]))


def measured(network, *points):
    return measure_roadside(network, network.locate(toys.points(*points)))


def test_counter_beside_a_junction_is_partly_on_the_main_road_though_the_lane_is_nearer(network):
    assert measure_streets(network, network.locate(toys.points((1003, 4))))["grade"].tolist() == [5]
    beside, up_the_lane = measured(network, (1003, 4), (1003, 60))["grade"]
    assert 2 < beside < 4
    assert up_the_lane == pytest.approx(5, abs=0.05)


def test_point_right_on_its_line_keeps_that_streets_measures(network):
    locations = network.locations_along(np.arange(4), np.full(4, 1.0), access=3.0)
    plain = measure_streets(network, locations).select_dtypes("number")
    assert measure_roadside(network, locations)[plain.columns].to_numpy() == pytest.approx(plain.to_numpy(), abs=1e-4)


def test_through_trips_stay_high_where_a_main_road_leaves_the_file(network):
    table = measured(network, (50, 0), (2000, -950))
    assert abs(np.diff(table["betweenness_25km"])[0]) < 0.3
    assert -np.diff(table["through_trips"])[0] > 0.3


def test_brief_measures_are_some_of_the_full_ones(network):
    locations = network.locate(toys.points((1003, 4), (500, 80)))
    brief, full = measure_streets(network, locations, brief=True), measure_streets(network, locations)
    assert brief.shape[1] < full.shape[1]
    assert brief.equals(full[brief.columns])
