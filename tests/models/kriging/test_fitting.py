import numpy as np
import pytest
import toys

from byroad.models.kriging import factor, fitting, sample
from byroad.models.kriging.fitting import fit_field


@pytest.fixture(scope="module")
def city():
    """3,000 noisy rows of a wavy surface, and the surface itself."""
    network, rng = toys.network(*toys.block_lines(25)), np.random.default_rng(0)
    xy = rng.uniform(0, 2400, (3000, 2))
    truth = np.sin(xy / 200).sum(axis=1)
    return network, network.locate(toys.points(*xy)), truth + rng.normal(0, 0.5, len(xy)), truth


def hold_parameters(monkeypatch, field):
    monkeypatch.setattr(fitting, "estimate_parameters", lambda *_: field.parameters)


def test_parameters_from_patches_predict_as_well_as_those_from_all_rows(city, monkeypatch):
    network, locations, values, truth = city
    whole = fit_field(network, locations, values, np.arange(len(values)))[1]
    monkeypatch.setattr(sample, "_WHOLE_UP_TO", 0)
    monkeypatch.setattr(sample, "_PATCH_ROWS", (50, 150))
    rows, edges = sample.sample_region(network, locations)
    assert len(rows) <= 1200 and edges.mean() < 0.7
    patched = fit_field(network, locations, values, np.arange(len(values)))[1]
    assert np.abs(patched.mean - truth).mean() < 1.05 * np.abs(whole.mean - truth).mean()


def test_inverting_in_pieces_changes_nothing(city, monkeypatch):
    network, locations, values, _ = city
    whole = fit_field(network, locations, values, np.arange(len(values)))[1]
    monkeypatch.setattr(factor, "_ENTRIES_AT_ONCE", 7)
    in_pieces = fit_field(network, locations, values, np.arange(len(values)))[1]
    np.testing.assert_array_equal(in_pieces, whole)


@pytest.mark.parametrize("groups", [np.arange(3000) % 25, np.arange(3000) // 2], ids=["large", "scattered pairs"])
def test_a_group_held_out_in_a_fold_does_not_see_its_own_values(city, groups, monkeypatch):
    network, locations, values, truth = city
    field, before = fit_field(network, locations, values, groups)
    hold_parameters(monkeypatch, field)
    own = groups == 0
    after = fit_field(network, locations, values + 5 * own, groups)[1]
    assert np.abs(after.mean - before.mean)[own].max() < 0.05  # the trend is all that moves
    assert np.abs(before.mean - truth).mean() < 0.25


def test_robust_held_out_errors_are_those_of_refitting(city, monkeypatch):
    network, locations, _, truth = city
    values, rows = truth + 0.3 * np.random.default_rng(1).standard_t(3, len(truth)), np.arange(len(truth))
    field, held_out = fit_field(network, locations, values, rows, robust=True)
    hold_parameters(monkeypatch, field)
    refitted = np.empty(len(rows))
    for fold in range(30):
        kept = rows % 30 != fold
        others = locations[kept], values[kept], rows[: kept.sum()]
        without = fit_field(network, *others, robust=True)[0]
        refitted[~kept] = without.predict(locations[~kept]).mean
    assert np.abs(held_out.mean - values).mean() == pytest.approx(np.abs(refitted - values).mean(), rel=0.015)


def test_standing_back_from_the_road_enters_the_mean(city):
    network, locations, values, _ = city
    quieter = values - np.log1p(locations.access / 10)
    field, _ = fit_field(network, locations, quieter, np.arange(len(values)))
    at_kerb, set_back = (
        field.predict(network.locations_along(np.array([9]), np.array([50.0]), back)) for back in (2, 30)
    )
    assert set_back.mean - at_kerb.mean == pytest.approx(np.log(12 / 40), abs=0.1)
