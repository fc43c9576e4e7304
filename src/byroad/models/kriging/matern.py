"""The Matérn process along one link, which is Markov in its state.

The state is the value u for smoothness 1, and (u, u′/κ) for smoothness 2. Each part has variance 1,
and a `span` is a length times κ. Every function gives one small matrix for each span.
"""

import numpy as np
from scipy.special import gammainc

from byroad.support.arrays import Floats

# A shorter link counts as this long. Its precision grows as span^(1 − 2 × smoothness), and would drown the rest.
SHORTEST_SPAN = {1: 1e-8, 2: 1e-3}


def link_precisions(spans: Floats, smoothness: int) -> Floats:
    """Give the precision that each link adds to the states at its start and its stop."""
    carry, fresh = _step(np.maximum(spans, SHORTEST_SPAN[smoothness]), smoothness)
    stiffness, half = _inverse(fresh), np.eye(smoothness) / 2
    across = -_times(_transposed(carry), stiffness)
    blocks, size = np.empty((len(spans), 2 * smoothness, 2 * smoothness)), smoothness
    blocks[:, :size, :size], blocks[:, :size, size:] = half - _times(across, carry), across
    blocks[:, size:, :size], blocks[:, size:, size:] = _transposed(across), stiffness - half
    return blocks


def bridge(spans: Floats, shares: Floats, smoothness: int) -> tuple[Floats, Floats]:
    """Describe the value at a share of the way along a link, given the states at its start and its stop.

    Returns:
        The weights of those states in the value's mean, and the variance that they leave.
    """
    spans = np.maximum(spans, SHORTEST_SPAN[smoothness])
    carry_to, fresh_to = _step(spans * shares, smoothness)
    carry_on, _ = _step(spans * (1 - shares), smoothness)
    carry, fresh = _step(spans, smoothness)
    shared = _times(fresh_to[:, :1], _transposed(carry_on))
    of_stop = _times(shared, _inverse(fresh))
    of_start = carry_to[:, :1] - _times(of_stop, carry)
    variance = fresh_to[:, 0, 0] - _times(of_stop, _transposed(shared))[:, 0, 0]
    return np.hstack([of_start[:, 0], of_stop[:, 0]]), variance


def _step(spans: Floats, smoothness: int) -> tuple[Floats, Floats]:
    """One span on, the state is `carry` times the old one, plus noise of covariance `fresh`."""
    t = spans[:, None, None]
    decay = np.exp(-t)
    if smoothness == 1:
        return decay, -np.expm1(-2 * t)
    of_value, of_both = gammainc(3, 2 * t), 2 * (t * decay) ** 2  # 1 − e^(−2t)(1 + 2t + 2t²) would cancel to nothing
    fresh = np.block([[of_value, of_both], [of_both, of_value + 4 * t * decay**2]])
    return decay * np.block([[1 + t, t], [-t, 1 - t]]), fresh


# NumPy's own matmul and inv call a library routine for each tiny matrix, which is many times slower.


def _times(left: Floats, right: Floats) -> Floats:
    product: Floats = (left[:, :, :, None] * right[:, None]).sum(axis=2)
    return product


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(1, 2)


def _inverse(symmetric: Floats) -> Floats:
    if symmetric.shape[1] == 1:
        return 1 / symmetric
    determinant = symmetric[:, 0, 0] * symmetric[:, 1, 1] - symmetric[:, 0, 1] ** 2
    inverse: Floats = symmetric[:, ::-1, ::-1] * [[1, -1], [-1, 1]] / determinant[:, None, None]
    return inverse
