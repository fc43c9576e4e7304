import numpy as np
import pandas as pd
import pytest
import toys

from byroad.models.boost.basis import Basis
from byroad.models.boost.blending import fit_blend
from byroad.models.boost.numerics import weighted_medians
from byroad.models.boost.stage1.hedonic import _penalised_inverse, fit_hedonic
from byroad.models.boost.stage1.neighbour_kernel import NeighbourKernel, Pairs
from byroad.models.boost.stage1.neighbourhood import fit_neighbourhood
from byroad.models.boost.stage1.rank_encoding import RankEncoding
from byroad.models.boost.stage2.mlp import fit_mlp
from byroad.models.columns.schema import Columns
from byroad.models.gathering import gather_training


def scattered(count, groups=None):
    xy = np.random.default_rng(0).uniform(0, 700, (count, 2))
    training = gather_training(toys.network(*toys.block_lines()), toys.points(*xy), np.zeros(count), groups)
    return training.subset(training.positions), xy


def test_categories_match_whatever_their_case_or_number_type():
    columns = Columns.describe(pd.DataFrame({"zone": ["98115", "Flat", "flat", "flat", None]}))
    encoded = columns.encode(pd.DataFrame({"zone": [98115.0, 98115, "FLAT ", "barn", None]}))
    assert columns.each[0].levels == ("flat", "98115")
    np.testing.assert_array_equal(encoded[:, 0], [1, 1, 0, np.nan, np.nan])


def test_each_kind_of_column_comes_back_as_it_went_in():
    cells = {"rooms": 3, "height": 2.5, "lift": True, "built": pd.Timestamp("1650-03-01"), "kind": "flat"}
    table = pd.DataFrame([cells, dict.fromkeys(cells)]).assign(built=np.array([cells["built"], None], "datetime64[s]"))
    columns = Columns.describe(table)
    first, gaps = ([c.decode(v) for c, v in zip(columns.each, row, strict=True)] for row in columns.encode(table))
    assert (first, gaps) == (list(cells.values()), [None] * 5)


def test_attribute_takes_no_credit_for_the_district_where_it_is_common():
    training, xy = scattered(600)
    rng, rows = np.random.default_rng(1), np.arange(600)
    garden = (rng.random(600) < xy[:, 0] / 700).astype(float)[:, None]
    values = 0.3 * garden[:, 0] + xy[:, 0] / 200 + rng.normal(0, 0.1, 600)
    values[:6] = -20
    basis = Basis.describe(garden, np.array([False]), dated=False)
    hedonic, _ = fit_hedonic(basis, garden, values, rows, training.others(rows, 20))
    assert np.diff(hedonic.predict(np.array([[0.0], [1.0]])))[0] == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize("n_rows", [5, 50])
def test_ridge_inverse_is_the_same_for_wide_and_tall_tables(n_rows):
    rng = np.random.default_rng(0)
    design, penalties = rng.normal(size=(n_rows, 20)), rng.uniform(0.01, 10, 20)
    product = _penalised_inverse(design, penalties) @ (design.T @ design + np.diag(penalties))
    assert product == pytest.approx(np.eye(20), abs=1e-9)


def test_weights_follow_the_formula():
    rng = np.random.default_rng(0)
    known = rng.integers(0, 5, (9, 2)).astype(np.float32)
    neighbours = np.array([[1, 2, 3], [4, 5, -1]], np.int32)
    rarity, road = rng.random((2, 2), np.float32), 100 * rng.random((2, 3), np.float32)
    gaps, line, rank = np.abs(known[neighbours] - known[7:, None]).clip(max=3), road / 2, np.arange(3) + 0 * road
    far = [*np.log1p([road / 50, road / 10]), road / 200, np.log1p(rank), line > 1.5, *np.log1p([line / 50, line / 10])]
    phi = np.concatenate([np.stack(far, axis=2), gaps, -rarity[:, None] * (gaps == 0)], axis=2)
    slopes, levels = rng.random((3, phi.shape[2]), np.float32) / 4, rng.random(3, np.float32)
    undone, excess, residuals = (rng.random(shape, np.float32) for shape in (3, (2, 3), 9))
    pairs = Pairs(known[7:], rarity, neighbours, road, line, excess)
    kernel = NeighbourKernel(slopes, levels, undone, 50.0)
    weights, features = pairs.weigh(known, kernel, keep=True)
    exists = neighbours >= 0
    assert features.mT[exists] == pytest.approx(phi[exists], abs=1e-5)
    assert weights == pytest.approx(np.exp(levels[:, None] - slopes @ phi.mT) * exists[:, None], rel=1e-4)
    by_term = weights * (residuals[neighbours][:, None] + undone[:, None] * excess[:, None])
    assert np.multiply(*kernel.apply(pairs, known, residuals)) == pytest.approx(by_term.sum(axis=1), rel=1e-4)


def weigh_neighbours(training, attributes, residuals, worth=0):
    rows, zeros = np.arange(len(training)), np.zeros(len(training))
    encoding = RankEncoding.describe(attributes, np.array([False, False]))
    return fit_neighbourhood(training, encoding, worth + zeros, residuals, rows, zeros, training.others(rows, 48))


@pytest.mark.parametrize(("has_one_price", "most"), [(False, 1.05), (True, 0.7)])
def test_landlords_flats_are_adjusted_only_if_their_prices_differ(has_one_price, most):
    (training, _), rng, landlord = scattered(900), np.random.default_rng(1), np.arange(900) % 300
    worth = rng.normal(size=900)
    residuals = rng.normal(size=300)[landlord] - has_one_price * worth + rng.normal(0, 0.05, 900)
    learned, always_adjusted = (
        np.abs(weigh_neighbours(training, np.column_stack([landlord, worth]), residuals, known)[1].median - residuals)
        for known in (worth, 0)
    )
    assert learned.mean() < most * always_adjusted.mean()


def test_similar_rows_are_not_searched_for_where_they_add_nothing():
    (training, xy), rng = scattered(900), np.random.default_rng(1)
    residuals = np.sin(xy / 40).prod(axis=1) + rng.normal(0, 0.1, 900)
    assert weigh_neighbours(training, rng.random((900, 2)), residuals)[0].space is None


@pytest.mark.parametrize(("grouped", "lowest", "highest"), [(False, 0, 0.3), (True, 0.95, 1.1)])
def test_similar_rows_are_found_across_town_but_never_in_the_own_group(grouped, lowest, highest):
    rng, rows = np.random.default_rng(1), np.arange(900)
    landlord = rows % 150
    training, _ = scattered(900, landlord if grouped else None)
    attributes = np.column_stack([landlord, rng.random(900)])
    residuals = rng.normal(size=150)[landlord] + rng.normal(0, 0.05, 900)
    _, estimates = weigh_neighbours(training, attributes, residuals)
    assert lowest < np.abs(estimates.median - residuals).mean() / np.abs(residuals).mean() < highest


def test_weighted_median_ignores_outliers_and_rows_without_weight():
    values = np.array([[3, 1000, 1, 2, 2.9], [1, 5, 3, 3, 3]], np.float32)
    weights = np.array([[3, 1, 1, 1, 0], [1, 1, 0, 0, 0]], np.float32)
    assert weighted_medians(values, weights) == pytest.approx([3, 3])


def test_blend_takes_the_useful_correction_unless_held_to_its_prior():
    rng = np.random.default_rng(0)
    corrections = rng.normal(size=(500, 2))
    errors, prior = 0.8 * corrections[:, 0] + 0.1 * rng.standard_cauchy(500), np.array([0.3, 0.3])
    assert fit_blend(corrections, errors, np.ones(500), prior, 1) == pytest.approx([0.8, 0], abs=0.03)
    assert fit_blend(corrections, errors, np.ones(500), prior, 1e7) == pytest.approx(prior, abs=0.01)


def test_mlp_learns_an_interaction():
    inputs = np.random.default_rng(0).normal(size=(7000, 2)).astype(np.float32)
    target = inputs.prod(axis=1).astype(float)
    mlp = fit_mlp(inputs, target, np.ones(7000), np.arange(6000), seed=0, epochs=8)
    assert np.abs(mlp.predict(inputs[6000:]) - target[6000:]).mean() < 0.3 * np.abs(target).mean()


def test_mlp_gives_a_row_the_same_number_wherever_it_stands():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 203)).astype(np.float32)
    mlp, order = fit_mlp(inputs, rng.normal(size=300), np.ones(300), np.arange(300), 0, 8), rng.permutation(300)[:131]
    np.testing.assert_array_equal(mlp.predict(inputs[order]), mlp.predict(inputs)[order])
