import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad import ByroadError
from byroad.network.search import matrix

#   a     b            c         d is on an island, and the second row is far from every road.
#   ---------------------   -----
NETWORK = toys.network([(0, 0), (400, 0)], [(500, 0), (600, 0)])
HOMES = toys.points((0, 10), (0, 9000), (100, 10), (400, 10), (550, 10)).set_axis(list("a?bcd"))
nan, inf = np.nan, np.inf


def test_a_point_off_the_network_keeps_its_row_and_column():
    expected = [[0, nan, 120, 420, inf], [nan] * 5]
    np.testing.assert_array_equal(NETWORK.distance_matrix(HOMES)[:2], expected)
    np.testing.assert_array_equal(NETWORK.distance_matrix(HOMES, HOMES[:2]).T, expected)
    assert NETWORK.distance_matrix(HOMES[:0], HOMES).shape == (0, 5)


def test_stations_are_named_by_their_own_rows(caplog):
    distances, rows = NETWORK.nearest(HOMES, HOMES[1:4], k=3)
    np.testing.assert_array_equal(distances[[0, 1, 4]], [[120, 420, inf], [nan] * 3, [inf] * 3])
    assert rows.tolist() == [[1, 2, -1], [-1] * 3, [1, 2, -1], [2, 1, -1], [-1] * 3]
    assert "1 of 3 stations are off the network" in caplog.text


def test_pysal_takes_the_weights():
    from libpysal.graph import Graph

    graph = Graph.from_sparse(byroad.spatial_weights(NETWORK, HOMES.loc[["a", "b", "c"]], k=1), ids=list("abc"))
    assert graph.neighbors == {"a": ("b",), "b": ("a",), "c": ("b",)}
    assert byroad.spatial_weights(NETWORK, HOMES).sum(axis=1).tolist() == [2, 0, 2, 2, 0]


def test_a_plain_table_serves_and_swapped_coordinates_are_named(caplog):
    table = pd.DataFrame(HOMES.to_crs(4326).get_coordinates().to_numpy(), columns=["lon", "lat"])
    assert NETWORK.nearest(table, table[3:4]).distances[0] == pytest.approx([420])
    with pytest.raises(ByroadError, match="swapped"):
        NETWORK.distance_matrix(table.set_axis(["lat", "lon"], axis=1))
    assert np.isnan(NETWORK.distance(table.set_axis(["lat", "lon"], axis=1), table)).all()
    assert "swapped" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NETWORK.nearest(HOMES, HOMES, k=0), "k must be"),
        (lambda: NETWORK.nearest(HOMES, HOMES[:0]), "None of the 0 stations"),
        (lambda: NETWORK.distance_matrix(HOMES, limit=-1), "limit must be"),
        (lambda: NETWORK.distance_matrix(HOMES), "over the limit of 24"),
        (lambda: byroad.spatial_weights(NETWORK, HOMES, weights="inverse"), "weights must be"),
        (lambda: byroad.spatial_weights(HOMES, NETWORK), "must be a Network"),
    ],
)
def test_a_bad_request_names_its_argument(call, message, monkeypatch):
    monkeypatch.setattr(matrix, "MOST_PAIRS", 24)
    with pytest.raises(ByroadError, match=message):
        call()
