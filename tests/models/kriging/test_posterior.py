"""The sparse field against dense algebra, on a covariance that finite differences give."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import toys
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.stats import multivariate_normal

from byroad.models.kriging.likelihood import estimate_parameters
from byroad.models.kriging.mesh import Mesh
from byroad.models.kriging.posterior import Field
from byroad.models.kriging.surface import Parameters

PARAMETERS = Parameters(kappa=1 / 60, sill=3.0, noise=0.4)
KNOWN, NEW = 70, 30
TAIL = 600  # metres; as good as endless at this κ
CLOSE = {"rtol": 2e-3, "atol": 2e-3}

#       +---+
#       |   |            +--+
#   ----+---+---+--+     |  |    ----
#       |   |   |  |     +--+
#       +---+   +--+
NETWORK = toys.network(
    [(-50, 0), (0, 0), (80, 0), (150, 0)],
    [(0, 0), (0, 40), (80, 40), (80, 0)],
    [(80, 0), (80, -70), (0, -70), (0, 0)],
    [(150, 0), (190, 0), (190, -30), (150, -30), (150, 0)],
    [(300, 0), (330, 0), (330, 30), (300, 30), (300, 0)],
    [(400, 0), (460, 0)],
)


def covariance_by_differences(locations, smoothness):
    """Invert (κ² − Δ)^smoothness on steps of a metre, with each dead end drawn out into a long road."""
    count, chains = NETWORK.n_nodes, []
    for (first, last), length in zip(NETWORK.edge_nodes, NETWORK.edge_length.round().astype(int), strict=True):
        chains.append([first, *range(count, count + length - 1), last])
        count += length - 1
    for node in np.flatnonzero(np.bincount(NETWORK.edge_nodes.ravel()) == 1):
        chains.append([node, *range(count, count + TAIL)])
        count += TAIL
    one_way = sparse.coo_array(
        (np.ones(len(steps := [s for c in chains for s in pairwise(c)])), np.transpose(steps)), (count, count)
    )
    joined, kappa = one_way + one_way.T, PARAMETERS.kappa
    mass = joined.sum(axis=1) / 2
    solve = splu(sparse.csc_array(sparse.diags_array((2 + kappa**2) * mass) - joined)).solve
    at = [chains[edge][round(offset)] for edge, offset in zip(locations.edge, locations.offset, strict=True)]
    green = solve(np.equal.outer(np.arange(count), at).astype(float))
    return PARAMETERS.sill * (2 * kappa * green[at] if smoothness == 1 else 4 * kappa**3 * (green.T * mass) @ green)


class Case:
    def __init__(self, smoothness):
        rng = np.random.default_rng(2)
        edges = rng.integers(0, NETWORK.n_edges, KNOWN + NEW)
        offsets = (rng.random(len(edges)) * NETWORK.edge_length[edges]).round()
        edges[:4], offsets[:4], offsets[4], offsets[-1] = edges[0], offsets[0], 0, 0  # flats, and rows on a node
        everywhere = NETWORK.locations_along(edges, offsets)
        self.smoothness, self.known, self.new = smoothness, everywhere[:KNOWN], everywhere[KNOWN:]
        self.prior, self.noisiness = covariance_by_differences(everywhere, smoothness), rng.uniform(0.5, 3, KNOWN)
        self.observed = self.prior[:KNOWN, :KNOWN] + np.diag(PARAMETERS.noise * self.noisiness)
        self.values = rng.multivariate_normal(np.zeros(KNOWN), self.observed)
        self.design = np.column_stack([np.ones(KNOWN), rng.normal(size=KNOWN)])

    def field(self, groups=None, parameters=PARAMETERS):
        groups = np.arange(KNOWN) if groups is None else groups
        return Field(Mesh(NETWORK, self.known, groups, self.smoothness), parameters, self.noisiness)

    def conditional(self, wanted, given):
        across = self.prior[np.ix_(wanted, given)]
        weights = np.linalg.solve(self.observed[np.ix_(given, given)], across.T).T
        return weights @ self.values[given], self.prior.diagonal()[wanted] - (weights * across).sum(axis=1)


@pytest.fixture(scope="module", params=[1, 2])
def case(request):
    return Case(request.param)


def test_new_locations_get_the_dense_mean_and_variance(case):
    expected = case.conditional(np.arange(KNOWN, KNOWN + NEW), np.arange(KNOWN))
    np.testing.assert_allclose(case.field().surface(case.values).at(case.new), expected, **CLOSE)


def test_log_likelihood_is_the_dense_one(case):
    expected = multivariate_normal(cov=case.observed).logpdf(case.values)
    assert case.field().log_likelihood(case.values) == pytest.approx(expected, abs=0.01)


def test_regression_is_generalised_least_squares(case):
    solved = np.linalg.solve(case.observed, case.design)
    expected = np.linalg.solve(solved.T @ case.design, solved.T @ case.values)
    np.testing.assert_allclose(case.field().solve(case.design), solved, **CLOSE)
    np.testing.assert_allclose(case.field().regress(case.design, case.values), expected, **CLOSE)


@pytest.mark.parametrize(
    "groups",
    [np.arange(KNOWN), np.arange(KNOWN) // 3, np.arange(KNOWN) % 9, np.arange(KNOWN) % 2, np.arange(KNOWN).clip(0, 30)],
    ids=["rows", "threes", "eights", "halves", "rows and one large group"],
)
def test_held_out_rows_are_predicted_as_if_their_group_were_not_there(case, groups):
    expected = np.empty((2, KNOWN))
    for group in np.unique(groups):
        expected[:, groups == group] = case.conditional(
            np.flatnonzero(groups == group), np.flatnonzero(groups != group)
        )
    np.testing.assert_allclose(case.field(groups).held_out(case.values), expected, **CLOSE)


def test_reweighing_gives_the_field_of_the_new_noise(case):
    field = Field(case.field().mesh, PARAMETERS, np.ones(KNOWN))
    field.held_out(case.values)
    field.reweigh(case.noisiness)
    np.testing.assert_allclose(field.held_out(case.values), case.field().held_out(case.values))


def test_no_nearby_parameters_are_more_likely_than_those_estimated(case):
    def log_likelihood(parameters):
        field = case.field(parameters=parameters)
        return field.log_likelihood(case.values - case.design @ field.regress(case.design, case.values))

    best = estimate_parameters(case.field().mesh, case.values, case.design, case.noisiness)
    nearby = [replace(best, **{name: value * by}) for name, value in vars(best).items() for by in (0.8, 1.25)]
    assert log_likelihood(best) > max(map(log_likelihood, [PARAMETERS, *nearby])) - 0.02
