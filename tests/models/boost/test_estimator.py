import logging
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import toys
from sklearn.base import clone

import byroad
from byroad.support.kernels import limited_cores

START = pd.Timestamp("2020-01-01")
YEARLY_RISE = 1.1


def homes(count, seed):
    """Prices rise to the east, with the area, by a tenth a year, and by a quarter for a villa."""
    rng = np.random.default_rng(seed)
    xy, area, days = rng.uniform(0, 700, (count, 2)), rng.uniform(50, 200, count).round(), rng.integers(0, 1096, count)
    kind = rng.choice(["flat", "house", "villa"], count, p=[0.5, 0.3, 0.2])
    price = (1000 + 2 * xy[:, 0]) * area * YEARLY_RISE ** (days / 365) * np.where(kind == "villa", 1.25, 1)
    return toys.points(
        *xy,
        size=area,
        kind=kind,
        garden=rng.random(count) < 0.3,
        floor=np.where(rng.random(count) < 0.2, np.nan, rng.integers(0, 5, count)),
        sold=START + pd.to_timedelta(days, "D"),
        price=price * rng.lognormal(0, 0.05, count),
    )


@pytest.fixture(scope="module")
def network():
    return toys.network(*toys.block_lines())


@pytest.fixture(scope="module")
def sales():
    return homes(400, seed=0)


@pytest.fixture(scope="module")
def new():
    return homes(200, seed=1)


@pytest.fixture(scope="module")
def model(network, sales):
    return byroad.RoadBoost(network).fit(sales, sales["price"])


def relative_error(predicted, truth):
    return np.abs(predicted / truth - 1).mean()


def test_error_comes_near_the_noise(model, new):
    assert relative_error(model.predict(new), new["price"]) < 0.06  # the noise alone gives 0.04


def test_target_is_left_out_and_the_date_is_found(model):
    assert (model.attributes_, model.date_) == (["size", "kind", "garden", "floor"], "sold")
    assert model.typical_() == {"size": pytest.approx(125, abs=10), "kind": "flat", "garden": False, "floor": 2}


def test_prediction_is_the_same_alone_in_a_batch_and_from_threads(model, new):
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.predict, [new[at : at + 1] for at in range(20)])))
    assert np.array_equal(alone, model.predict(new)[:20])


def test_prediction_survives_pickling_and_saving(model, new, tmp_path):
    byroad.save(model, tmp_path / "model.byroad")
    for copy in pickle.loads(pickle.dumps(model)), byroad.load(tmp_path / "model.byroad"):
        pd.testing.assert_frame_equal(copy.predict_table(new), model.predict_table(new), check_exact=True)


def test_fit_does_not_depend_on_the_number_of_cores(model, sales, new):
    with limited_cores(1):
        assert np.array_equal(clone(model).fit(sales, sales["price"]).predict(new), model.predict(new))


def test_intervals_hold_and_the_reported_error_is_honest(model, new):
    table = model.predict_table(new)
    assert 0.84 < new["price"].between(table["lower"], table["upper"]).mean() < 0.97
    assert model.calibration_.mae == pytest.approx((table["prediction"] - new["price"]).abs().mean(), rel=0.2)


def test_price_index_finds_the_rise(model):
    index = model.price_index_
    assert index.iloc[0] == 100
    assert index.iloc[-1] == pytest.approx(100 * YEARLY_RISE**3, rel=0.04)


def test_row_without_a_date_is_valued_at_the_last_or_at_as_of(model, sales, new):
    undated, last = new.drop(columns="sold"), sales["sold"].max()
    assert np.array_equal(model.predict(undated), model.predict(new.assign(sold=last)))
    assert np.array_equal(model.predict(new.assign(sold=pd.NaT)), model.predict(undated))
    assert np.array_equal(model.predict(undated, as_of="2021-01-01"), model.predict(new.assign(sold="2021-01-01")))
    assert np.array_equal(model.predict(new, as_of="2021-01-01"), model.predict(undated, as_of="2021-01-01"))


def test_number_far_beyond_those_seen_is_extrapolated(model, new):
    table = model.predict_table(new.iloc[[0, 0]].drop(columns="sold").assign(size=[210, 5000]))
    assert table["status"].tolist() == ["ok", "extrapolated"]


def test_dates_under_another_name_are_mentioned(model, new, caplog):
    model.predict(new[:1].rename(columns={"sold": "Sold", "size": "SIZE"}))
    assert not caplog.text
    model.predict(new[:1].rename(columns={"sold": "closed"}))
    assert "'closed'" in caplog.text


def test_adjusted_comparables_keep_their_own_noise(model, new):
    found = model.comparables(new[:30])
    assert 0.03 < relative_error(found["adjusted_value"], model.predict(new[:30])[found["query"]]) < 0.07


def test_own_sale_is_no_comparable(model, sales):
    assert 0 not in model.comparables(sales[:1])["row"].tolist()


def test_contributions_multiply_to_the_prediction_and_credit_the_right_columns(model, new):
    parts = model.contributions(new)
    assert model.multiplies_
    assert list(parts) == ["base", "location", "time", "own_history", *model.attributes_]
    assert parts.prod(axis=1).to_numpy() == pytest.approx(model.predict(new), rel=1e-12)
    assert relative_error(parts["size"], new["size"] / model.typical_()["size"]) < 0.04
    assert parts["kind"][new["kind"] == "villa"].median() == pytest.approx(1.25, abs=0.04)
    assert (parts["kind"][new["kind"] == "flat"] == 1).all()
    assert np.abs(parts["garden"] - 1).max() < 0.03
    assert np.corrcoef(parts["location"], new.geometry.x)[0, 1] > 0.97


def test_rows_off_the_network_have_no_contributions(model, new):
    asked = new[:4].set_geometry([*new.geometry[:3], None], crs=new.crs)
    assert model.contributions(asked).isna().all(axis=1).tolist() == [False, False, False, True]
    assert model.contributions(new[:0]).empty


def test_gaps_unseen_categories_and_extra_columns_are_taken(model, new):
    odd = new.assign(kind="houseboat", floor=None, garden=pd.NA, extra="ignored")
    assert relative_error(model.predict(odd), new["price"]) < 0.15


def test_missing_and_unreadable_columns_are_named(model, new):
    with pytest.raises(byroad.ByroadError, match=r"lack columns .* 'size', 'floor'"):
        model.predict(new.drop(columns=["size", "floor"]))
    with pytest.raises(byroad.ByroadError, match=r"'size' must be numeric.*'large'"):
        model.predict(new.assign(size="large"))


def test_negative_targets_have_contributions_that_add_up(network, sales, new):
    def level(rows):
        return np.log(rows["price"]) - 13

    known = sales.drop(columns="price")[:150]
    model = byroad.RoadBoost(network).fit(known, level(sales)[:150], kind="price", keep_suspects=True)
    assert not model.multiplies_
    assert np.abs(model.predict(new) - level(new)).mean() < 0.08
    assert model.contributions(new).sum(axis=1).to_numpy() == pytest.approx(model.predict(new), abs=1e-12)


def test_blunder_in_the_target_and_cells_of_lists_do_no_harm(network, sales, new):
    known, asked = (rows.drop(columns="price").assign(tags=[["a"], []] * 100) for rows in (sales[:200], new))
    model = byroad.RoadBoost(network).fit(known, [-1e15, *np.log(sales["price"][1:200])], keep_suspects=True)
    assert np.abs(model.predict(asked) - np.log(new["price"])).mean() < 0.1


def test_target_with_many_zeros_is_never_predicted_below_zero(network, sales, new):
    def excess(rows):
        return np.maximum(rows.geometry.x - toys.ORIGIN[0] - 450, 0)

    predicted = byroad.RoadBoost(network).fit(sales.geometry[:150], excess(sales)[:150]).predict(new)
    assert predicted.min() == 0
    assert np.abs(predicted - excess(new)).mean() < 10


@pytest.mark.parametrize("roads", [True, False])
def test_thirty_rows_beat_the_median(network, sales, new, roads):
    predicted = byroad.RoadBoost(network, roads=roads).fit(sales[:30], sales["price"][:30]).predict(new)
    assert relative_error(predicted, new["price"]) < relative_error(sales["price"].median(), new["price"]) / 2


def test_one_value_at_one_place_is_predicted_everywhere(network, new):
    flats = toys.points(*[(50, 10)] * 20, floor=np.arange(20) % 4)
    assert byroad.RoadBoost(network).fit(flats, np.full(20, 7.0)).predict(new) == pytest.approx(7)


def test_too_few_rows_get_a_message(network, sales):
    with pytest.raises(byroad.ByroadError, match=r"at least 10 .* there are 4"):
        byroad.RoadBoost(network).fit(sales[:40], sales["price"][:40], groups=np.arange(40) % 4)


def test_doubled_rows_of_pure_noise_teach_it_nothing(network, sales):
    twice = np.repeat(np.arange(120), 2)
    noise = np.random.default_rng(0).lognormal(0, 0.5, 120)[twice]
    model = byroad.RoadBoost(network).fit(sales.drop(columns="price").iloc[twice], noise, groups=twice)
    assert 0.98 < model.calibration_.mae / model.calibration_.median_mae < 1.15


def test_fit_says_what_it_left_out_and_shows_the_index(network, sales, caplog):
    table = sales[:60].assign(per_metre=sales["price"] / sales["size"], code=[f"S{at}" for at in range(60)])
    table["home"] = [f"H{at % 20}" for at in range(60)]
    with caplog.at_level(logging.INFO, "byroad"):
        model = byroad.RoadBoost(network).fit(table, table["price"], groups=table["home"])
    assert not {"price", "per_metre", "code", "home"} & set(model.attributes_)
    assert all(words in caplog.text for words in ("per_metre", "code", "Price index: 100 on 2020-"))


def test_roads_keep_the_banks_of_a_river_apart():
    #  +--------------------  north bank, dear
    #  |  the only bridge
    #  +--------------------  south bank, 30 m away; cheap and dear stretches alternate, out of step
    network = toys.network([(6000, 30), (0, 30), (0, 0), (6000, 0)])
    rng = np.random.default_rng(0)
    along, north = rng.uniform(0, 6000, 400), rng.random(400) < 0.5
    points = toys.points(*np.column_stack([along, 30 * north]))
    values = np.sin(along / np.where(north, 130, 170)) + rng.normal(0, 0.05, 400)
    by_road, straight = (
        np.abs(
            byroad.RoadBoost(network, roads=roads).fit(points[:200], values[:200]).predict(points[200:]) - values[200:]
        )
        for roads in (True, False)
    )
    assert by_road.mean() < 0.7 * straight.mean()
