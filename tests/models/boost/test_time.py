import numpy as np
import pandas as pd
import pytest
import toys

import byroad
from byroad.models.boost.inputs import far_off_dates

START, LAST = pd.Timestamp("2020-01-01"), pd.Timestamp("2023-12-31")
NETWORK = toys.network(*toys.block_lines())


def sales_of(homes, days, seed):
    """The east rises by 12% a year and the west by 4%. Each home has a worth of its own that no column shows."""
    rng = np.random.default_rng(0)
    xy, area, unseen = rng.uniform(0, 700, (2000, 2)), rng.uniform(50, 200, 2000).round(1), rng.normal(0, 0.1, 2000)
    logs = 7 + np.log(area) + unseen
    price = logs[homes] + (0.04 + 0.08 * xy[homes, 0] / 700) * days / 365
    price = np.exp(price + np.random.default_rng(seed).normal(0, 0.03, len(homes)))
    return toys.points(*xy[homes], area=area[homes], sold=START + pd.to_timedelta(days, "D")), price


@pytest.fixture(scope="module")
def known():
    homes, days = np.r_[:500, :200], np.random.default_rng(1).integers(0, 1461, 700)
    days[0] = 1460
    return *sales_of(homes, days, seed=1), homes


@pytest.fixture(scope="module")
def model(known):
    return byroad.RoadBoost(NETWORK).fit(*known, kind="price")


def covered(table, truth):
    return ((table["lower"] <= truth) & (truth <= table["upper"])).mean()


def test_a_year_ahead_is_unbiased_ok_and_covered(model):
    new, price = sales_of(np.r_[1000:1500], np.full(500, 1826), seed=2)
    table = model.predict_table(new)
    assert np.median(table["prediction"] / price) == pytest.approx(1, abs=0.04)
    assert (table["status"] == "ok").mean() > 0.95
    assert 0.84 < covered(table, price) < 0.97


def test_intervals_widen_with_the_horizon_and_an_untested_date_says_so(model, known):
    tables = [
        model.predict_table(known[0][:20], as_of=date, own_history=False) for date in (LAST, "2025-01-01", "2035")
    ]
    widths = [((each["upper"] - each["lower"]) / each["prediction"]).mean() for each in tables]
    assert 1.05 * widths[0] < widths[1] < widths[2]
    assert tables[2]["reason"].str.contains("sold: after 2025-07").all()
    assert model.back_test_.index.tolist() == [1, 3, 6, 12, 18]


def test_each_district_has_its_own_index(model):
    west, east = model.price_index_at(toys.points((50, 350), (650, 350))).loc[LAST]
    assert (west, east) == pytest.approx(100 * np.exp(4 * np.array([0.046, 0.114])), rel=0.08)
    assert west < model.price_index_.iloc[-1] < east
    assert model.forecast_.index[0] > LAST


def test_resales_are_surer_and_covered_whether_known_by_group_or_by_place(model):
    homes = np.r_[:500]
    again, price = sales_of(homes, np.full(500, 1500), seed=3)
    table, unsold = model.predict_table(again, groups=homes), model.predict_table(again, own_history=False)
    assert table.attrs["n_with_history"] == 500
    assert np.abs(table["prediction"] / price - 1).mean() < 0.6 * np.abs(unsold["prediction"] / price - 1).mean()
    assert (table["upper"] - table["lower"]).mean() < 0.7 * (unsold["upper"] - unsold["lower"]).mean()
    assert min(covered(table, price), covered(unsold, price)) > 0.84
    assert np.array_equal(model.predict(again), table["prediction"])
    assert np.array_equal(model.predict(again, groups=[f"00{home}" for home in homes]), table["prediction"])


def test_an_id_that_stands_elsewhere_is_another_home(model):
    new, _ = sales_of(np.r_[1000:1005], np.full(5, 1500), seed=2)
    far = new.translate(0, 0).distance(sales_of(np.r_[:5], np.zeros(5), 0)[0]) > 300
    assert np.array_equal(model.predict(new, groups=np.r_[:5])[far], model.predict(new)[far])


def test_a_roll_does_not_chase_sales(model, known):
    sold, price, _ = known
    roll = model.predict(sold, own_history=False)
    assert np.abs(roll - price).mean() == pytest.approx(model.calibration_.mae, rel=0.1)
    next_door = sold.set_geometry(sold.translate(9, 9))
    assert np.abs(model.predict(next_door, own_history=False) / roll - 1).max() < 0.02
    assert (model.contributions(sold[:5], own_history=False)["own_history"] == 1).all()


def test_a_mistyped_year_is_named_and_moves_nothing(known, caplog):
    sold, price = known[0][:100].copy(), known[1][:100]
    sold.loc[7, "sold"] = pd.Timestamp("2202-03-04")
    typo, clean = (
        byroad.RoadBoost(NETWORK).fit(sold[rows], price[rows]) for rows in (sold.index >= 0, sold.index != 7)
    )
    assert "row 7 (2202-03-04)" in caplog.text
    asked = known[0][100:120].drop(columns="sold")
    assert np.array_equal(typo.predict(asked), clean.predict(asked))


@pytest.mark.parametrize("strays", [[84_000, 85_000], [-25_567] * 20 + [21_000], []])
def test_several_typos_and_stand_in_dates_are_far_off_too(strays):
    days = np.r_[np.linspace(18_000, 19_500, 150), strays]
    assert np.flatnonzero(far_off_dates(days)).tolist() == list(range(150, len(days)))


@pytest.mark.parametrize("estimator", [byroad.RoadBoost, byroad.RoadKNN])
def test_a_roll_leaves_out_the_home_and_not_its_district(estimator):
    homes = toys.town(200)[1]
    district = (homes.geometry.x // 150 * 1000 + homes.geometry.y // 350).to_numpy()
    level = np.exp(np.random.default_rng(0).normal(0, 0.5, 10))[pd.factorize(district)[0]]
    model = estimator(NETWORK).fit(homes[["geometry"]], 1e5 * level, district, kind="price")
    roll = model.predict(homes, groups=district, own_history=False)
    assert np.abs(roll - 1e5 * level).mean() < 0.8 * model.calibration_.mae


def test_a_refit_past_the_users_index_goes_on_with_the_forecast(known, caplog):
    index = pd.Series([100, 103], ["2023-06-01", "2024-02-01"])
    model = byroad.RoadBoost(NETWORK, trend=index).fit(known[0][:40], known[1][:40], kind="price")
    assert byroad.refit(model, *sales_of(np.r_[900:910], np.full(10, 1550), seed=2)).trend == "forecast"
    assert "beyond your own index" in caplog.text


def test_a_wrong_trend_is_refused(known):
    with pytest.raises(byroad.ByroadError, match="trend must be"):
        byroad.RoadBoost(NETWORK, trend="up").fit(*known)


def readings_at(sites, seed):
    rng = np.random.default_rng(0)
    xy, own = rng.uniform(0, 700, (1000, 2)), rng.normal(0, 0.08, 1000)
    site, month = np.repeat(sites, 12), np.tile(np.arange(12), len(sites))
    logs = 3 + xy[site, 0] / 1000 + own[site] + 0.3 * np.cos(month * np.pi / 6)
    values = np.exp(logs + np.random.default_rng(seed).normal(0, 0.15, len(site)))
    return toys.points(*xy[site], month=pd.date_range("2018", periods=12, freq="MS")[month]), values


def test_monthly_readings_give_the_years_mean_with_its_own_interval():
    readings, values = readings_at(np.r_[:120], seed=1)
    model = byroad.RoadBoost(NETWORK).fit(readings, values, kind="measurement")
    new, truth = readings_at(np.r_[500:900], seed=2)
    sites, means = new[::12].drop(columns="month"), truth.reshape(-1, 12).mean(axis=1)
    monthly, yearly = model.predict_table(new), model.predict_table(sites)
    assert np.mean(yearly["prediction"] / means) == pytest.approx(1, abs=0.03)
    assert 0.85 < covered(monthly, truth) < 0.95
    assert 0.84 < covered(yearly, means) < 0.97
    assert model.predict(sites, as_of=("2018-01-01", "2018-12-31")) == pytest.approx(yearly["prediction"])
    own_means = values.reshape(-1, 12).mean(axis=1)
    assert np.abs(model.predict(readings[::12].drop(columns="month")) / own_means - 1).mean() < 0.01
    assert np.array_equal(model.predict(sites, as_of="2018"), model.predict(sites, as_of="2018-01/2018-12"))
    july, earlier = (model.predict(sites[:9], as_of=date) for date in ("2018-07-01", "2016-07-01"))
    assert earlier == pytest.approx(july, rel=0.02)
    between, again = readings.assign(month=readings["month"] + pd.Timedelta(days=2)), readings_at(np.r_[:120], 3)[1]
    assert 0.85 < covered(model.predict_table(between), again) < 0.95


def test_the_mean_of_a_known_sites_unmeasured_months_allows_for_its_drift():
    readings, values = readings_at(np.r_[:300], seed=1)
    values *= np.exp(np.random.default_rng(2).normal(0, 0.15, (300, 12)).cumsum(axis=1)).ravel()
    is_known = (np.arange(3600) < 1800) | (np.arange(3600) % 12 < 6)
    model = byroad.RoadBoost(NETWORK).fit(readings[is_known], values[is_known], kind="measurement")
    table = model.predict_table(readings[1800::12], as_of="2018-07/2018-12")
    assert covered(table, values[1800:].reshape(-1, 12)[:, 6:].mean(axis=1)) > 0.8


def test_hourly_readings_give_the_arithmetic_mean_and_a_days_own_interval():
    rng, hours = np.random.default_rng(0), pd.date_range("2018", periods=48 * 24, freq="h")
    xy = rng.uniform(0, 700, (330, 2))
    logs = 3 + xy[:, :1] / 1000 + rng.normal(0, 0.08, (330, 1)) + 0.4 * np.cos(hours.hour.to_numpy() * np.pi / 12)
    values = np.exp(logs + rng.normal(0, 0.4, logs.shape))
    readings = toys.points(*np.repeat(xy[:30], len(hours), axis=0), hour=np.tile(hours, 30))
    model = byroad.RoadBoost(NETWORK).fit(readings, values[:30].ravel(), kind="measurement")
    ratios = model.predict(toys.points(*xy)) / values.mean(axis=1)
    assert ratios[:30] == pytest.approx(1, abs=0.05)  # the geometric mean is 11% lower, and midnight 50% higher
    assert ratios[30:].mean() == pytest.approx(1, abs=0.04)
    day, hour = (model.predict_table(toys.points(*xy[30:]), as_of=at) for at in ("2018-01-02", "2018-01-02 06:00"))
    assert covered(day, values[30:, 24:48].mean(axis=1)) > 0.85
    assert (day["upper"] - day["lower"]).mean() < 0.6 * (hour["upper"] - hour["lower"]).mean()


@pytest.mark.parametrize("count", [3, 5])
def test_a_few_named_sites_are_enough(count, caplog):
    readings, values = readings_at(np.r_[:count], seed=1)
    model = byroad.RoadBoost(NETWORK).fit(readings, values, np.repeat(np.r_[:count], 12), kind="measurement")
    table = model.predict_table(readings.assign(month=readings["month"] + pd.DateOffset(years=1)))
    assert covered(table, readings_at(np.r_[:count], seed=2)[1]) > 0.8
    assert "saw their own" not in caplog.text
    assert table.attrs["n_with_history"] == (60 if count == 5 else 0)


def test_explain_takes_columns_in_any_letter_case_as_predict_does(model, known):
    home = known[0][:1].rename(columns={"area": "AREA", "sold": "Sold"}).assign(Sold=pd.Timestamp("2021-01-01"))
    explanation = byroad.explain(model, home)
    assert (explanation.result["prediction"], explanation.assumed) == (model.predict(home)[0], ())


@pytest.mark.parametrize(("strays", "are_far"), [([20_300], True), ([20_100], False), ([20_300] * 9, False)])
def test_a_lone_late_date_is_far_off_however_long_the_history(strays, are_far):
    days = np.r_[np.linspace(13_000, 20_000, 2000), strays]
    assert far_off_dates(days).sum() == are_far * len(strays)


def test_undated_sales_are_counted_and_adjusted_from_the_middle_date(known, caplog):
    sold, price = known[0][:300].copy(), known[1][:300]
    sold.loc[::10, "sold"] = pd.NaT
    found = byroad.RoadBoost(NETWORK).fit(sold, price, kind="price").comparables(sold[1:60], as_of=LAST, routes=False)
    assert f"no sold: 30. They count as of the middle date, {sold['sold'].median():%Y-%m-%d}" in caplog.text
    assert found.loc[found["sold"].isna(), "time_adjustment"].median() == pytest.approx(1.17, abs=0.08)
    assert (found["gross_adjustment"] >= found["net_adjustment"].abs()).all()


def test_with_three_sites_own_history_cannot_be_set_aside():
    sites = toys.points(*[(10, 50), (310, 450), (610, 250)] * 12, day=pd.date_range("2020-01-01", periods=36))
    model = byroad.RoadBoost(NETWORK).fit(sites, np.tile([20, 30, 40], 12) + np.arange(36) % 5, kind="measurement")
    with pytest.raises(byroad.ByroadError, match="under 5 sites"):
        model.predict(sites[:1], own_history=False)
    assert np.isfinite(model.predict(toys.points((110, 650)), own_history=False)).all()


def test_the_error_to_expect_starts_from_the_held_out_one_at_the_last_dates_prices(model):
    tests = model.back_test_
    assert tests.attrs["last_mae"] == pytest.approx(model.calibration_.mae * np.exp(0.08 * 2), rel=0.04)
    assert tests["mae"].iloc[0] == pytest.approx(1.09 * tests.attrs["last_mae"], rel=0.02)
