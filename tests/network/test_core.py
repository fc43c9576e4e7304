import base64
import io
import pickle
import re
import sys

import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys
from numba.extending import is_jitted
from PIL import Image

import byroad

HOMES = ("byroad.network.build", "byroad.network.grid", "byroad.network.search", "byroad.support")


@pytest.fixture
def network():
    """Two streets, the second ending 20 cm short of the first."""
    lines = shapely.linestrings([[(500_000, 0), (500_200, 0)], [(500_100, 0.2), (500_100, 100)]])
    return byroad.Network.from_lines(gpd.GeoSeries(lines, crs=32631))


def test_arrays_cannot_be_changed_even_after_pickling(network):
    for each in (network, pickle.loads(pickle.dumps(network))):
        stored = [each.xy, each.edge_first, each.edge_last, each.edge_nodes, each.edge_row, each.roles.kind]
        derived = [each.edge_length, each.node_xy, each.edge_piece, each.edge_roles.level, *each.adjacency]
        for array in (*stored, *derived, each.grid.segments):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0


def test_no_kernel_is_compiled_for_two_kinds_of_array(network):
    points = np.array([(500_010.0, 5), (500_105, 90), (500_150, -5)])
    for each in (network, pickle.loads(pickle.dumps(network))):
        each.route(points, points[::-1])
        each.distance(points, points[::-1])
        byroad.RoadKNN(each, n_neighbors=2).fit(points, [1.0, 2, 3]).predict(points)
    assert points.flags.writeable
    modules = [module for name, module in sys.modules.items() if name.startswith(HOMES)]
    kernels = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    assert [each for each in kernels if each.targetoptions.get("nogil") and len(each.signatures) > 1] == []


def test_a_notebook_shows_the_roads_with_the_cut_off_ones_in_orange():
    lines = toys.roads([(0, 0), (900, 0)], [(0, 300), (100, 300)], **{"<b>": ["Local Road", "Motorway"]})
    html = byroad.Network.from_lines(lines)._repr_html_()
    assert "1.0 km of road" in html
    assert "&lt;b&gt;" in html
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', html)[1])))).astype(int)
    north, south = pixels[:20, 40].min(axis=0), pixels[-20:, 40].min(axis=0)
    assert north[0] > north[2]
    assert south[0] < south[2]
