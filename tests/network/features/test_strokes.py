import numpy as np
import pytest
import toys

from byroad.network.features.strokes import find_strokes, find_turns


def strokes_at(network, *xy):
    return find_strokes(network)[network.locate(toys.points(*xy)).edge].tolist()


def test_each_street_of_a_grid_is_one_stroke_but_the_rim_is_a_ring():
    network = toys.network(*toys.block_lines(side=5))
    assert sorted(np.bincount(find_strokes(network), network.edge_length)) == [400] * 6 + [1600]


def test_stroke_takes_the_straighter_branch_of_a_fork():
    #        / c
    # a --- + --- b
    network = toys.network([(0, 0), (100, 0)], [(100, 0), (200, -10)], [(100, 0), (200, 50)])
    a, b, c = strokes_at(network, (50, 0), (150, -5), (150, 25))
    assert a == b != c


def test_strokes_end_where_every_way_on_is_a_sharp_turn():
    network = toys.network([(0, 0), (100, 0)], [(100, 0), (150, 87)], [(100, 0), (150, -87)])
    assert len(set(find_strokes(network))) == 3


def test_kink_at_a_junction_does_not_break_a_stroke():
    network = toys.network([(0, 0), (100, 0)], [(100, 0), (101, 2), (200, 2)], [(100, 0), (100, -100)])
    west, east, south = strokes_at(network, (50, 0), (150, 2), (100, -50))
    assert west == east != south


def test_crossroads_has_four_ways_straight_on_and_eight_right_angles():
    turns = find_turns(toys.network([(-50, 0), (0, 0), (50, 0)], [(0, -50), (0, 0), (0, 50)]))
    assert np.sort(np.degrees(turns.angle)) == pytest.approx([0] * 4 + [90] * 8, abs=1e-6)


def test_turns_grow_linearly_at_a_huge_hub():
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    network = toys.network(*([(0, 0), (900 * np.cos(a), 900 * np.sin(a))] for a in angles), tolerance=0)
    assert 500 <= len(find_turns(network).angle) <= 10 * 500
