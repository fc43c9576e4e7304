import numpy as np
import pytest
import toys

from byroad.network.features.diffusion import diffuse


def test_messages_pass_one_junction_a_round_and_never_over_a_bridge():
    # Four edges in a row, and a fifth that crosses the first without joining it.
    network = toys.network(*([(x, 0), (x + 100, 0)] for x in range(0, 400, 100)), [(50, -50), (50, 50)])
    message = np.array([1.0, 0, 0, 0, 0])
    assert diffuse(network, message, 1) == pytest.approx([3 / 4, 1 / 4, 0, 0, 0])
    assert diffuse(network, message, 2) == pytest.approx([10 / 16, 5 / 16, 1 / 16, 0, 0])
    assert diffuse(network, message, 200) == pytest.approx([1 / 4] * 4 + [0])
