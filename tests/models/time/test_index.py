import numpy as np
import pandas as pd
import pytest

import byroad
from byroad.models.time import forecast as forecasting
from byroad.models.time.index import check_index, fit_index
from byroad.models.time.period import Period, Spans
from byroad.models.time.steps import calendar, step_levels
from byroad.support.dates import to_days

MONTHS = to_days(pd.Series(pd.date_range("2018-01-01", periods=36, freq="MS")))


def at(index, start, end=None):
    return index.at(Spans(np.array([start], float), np.array([start if end is None else end], float)))[0]


def market(course, years=5, count=6000, is_flat=False):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 365 * years, count).astype(float)
    return fit_index(days, course(days / 365) + rng.normal(0, 0.1, count), np.arange(count), True, True, is_flat)


def test_steady_growth_is_carried_on_cautiously():
    index = market(lambda years: 0.1 * years)
    assert 0.06 < at(index, index.last_day + 365) - at(index, index.last_day) < 0.105
    assert at(index, index.last_day + 365.25 * 30) == pytest.approx(at(index, index.last_day + 365.25 * 10), abs=0.01)


def test_high_inflation_is_followed():
    index = market(lambda years: 0.6 * years)
    assert at(index, index.last_day + 182) == pytest.approx(0.6 * 5.5, abs=0.05)


def test_a_season_is_not_taken_for_growth():
    index = market(lambda years: 0.03 * np.sin(2 * np.pi * years))  # it ends on its steepest rise
    assert at(index, index.last_day + 270) < at(index, index.last_day)


def test_a_turn_is_followed_and_shows_in_the_back_test():
    turned, steady = market(lambda years: 0.08 * np.abs(years - 3)), market(lambda years: 0.08 * years)
    assert at(turned, turned.last_day + 365) - at(turned, turned.last_day) > 0.02
    assert turned.back_test_errors[-1] > 2 * steady.back_test_errors[-1]
    assert (np.diff(turned.back_test_errors) > 0).all()


def test_a_flat_trend_stays_flat_and_is_less_sure_in_a_rising_market():
    flat, rising = (market(lambda years: 0.1 * years, is_flat=is_flat) for is_flat in (True, False))
    later = Spans(*2 * [np.array([flat.last_day + 365])])
    assert at(flat, flat.last_day + 365) == at(flat, flat.last_day)
    assert flat.drift(later)[0] > max(0.09, 2 * rising.drift(later)[0])


def test_noise_alone_gives_no_season():
    rng = np.random.default_rng(0)
    index = fit_index(rng.uniform(0, 1000, 120), rng.normal(0, 0.5, 120), np.arange(120), False, True, False)
    assert index.values.std() < 0.1


def test_the_users_index_takes_over_at_the_last_date():
    index = market(lambda years: 0.1 * years)
    given = pd.Series([50, 50, 40], pd.to_datetime([0, index.last_day, index.last_day + 2000], unit="D"))
    own = index.following(given)
    assert at(own, 100) == at(index, 100)
    assert at(own, index.last_day + 2000) - at(own, index.last_day) == pytest.approx(np.log(0.8))
    assert own.last_trusted >= index.last_day + 2000
    with pytest.raises(byroad.ByroadError, match="must start by the last training date"):
        check_index(given[:2], index.last_day)
    with pytest.raises(byroad.ByroadError, match="one number over 0"):
        index.following(given - 45)


def test_a_fold_that_ends_before_the_users_index_starts_still_follows_it():
    index = market(lambda years: 0.1 * years)
    own = index.following(pd.Series([100, 110, 121], ["1976", "1977", "1978"]))
    assert at(own, 8 * 365.25) - at(own, index.last_day) == pytest.approx(np.log(1.21), abs=1e-3)
    assert own.last_trusted > 8.9 * 365.25  # the last level is that of its whole year


def test_a_year_of_yearly_data_is_one_step_and_a_decade_between_dates_is_not_trusted():
    years = to_days(pd.Series(pd.date_range("2010", periods=11, freq="YS")))
    yearly, twice = (
        fit_index(np.tile(d, 9), np.zeros(9 * len(d)), np.arange(9 * len(d)), False, True, False)
        for d in (years, years[::10])
    )
    asked = Spans(*np.column_stack([Period.of(each).days for each in ("2021/2021", "2021/2022")]))
    assert yearly.count_steps(asked).tolist() == [1, 2]
    assert yearly.is_untested(asked).tolist() == [False, True]
    assert twice.last_trusted < years[-1] + 600


def test_a_period_is_the_mean_of_its_months_and_next_year_has_the_same_season():
    months, sites = np.tile(np.arange(36), 20), np.repeat(np.arange(20), 36)
    season = np.where(np.arange(12) == 7, -12.0, 5 * np.cos(np.arange(12) * np.pi / 6))
    readings = 30 + sites + season[months % 12] + np.random.default_rng(0).normal(0, 0.3, len(months))
    index = fit_index(MONTHS[months], readings, sites, False, False, False)
    year = at(index, *Period.of("2019-01-01/2019-12-31").days)
    assert year == pytest.approx(readings[(months >= 12) & (months < 24)].mean(), abs=0.3)
    assert at(index, Period.of("2021-08-01").days[0]) - year == pytest.approx(-12 - season.mean(), abs=1.5)


def test_levels_do_not_move_with_which_sites_were_read():
    sites, months = np.divmod(np.arange(40 * 12), 12)
    read = (sites < 20) | (months >= 6)  # the dirty sites join in July
    readings = np.where(sites < 20, 20.0, 24.0) + sites / 4 + np.random.default_rng(0).normal(0, 0.2, len(sites))
    levels = step_levels(calendar(MONTHS[:12], 2), MONTHS[months[read]], readings[read], sites[read])
    assert np.ptp(levels.values) < 0.4


def test_back_tests_equal_forecasts_made_from_the_past_alone():
    rng = np.random.default_rng(0)
    years, values = np.arange(24) / 12, rng.normal(0, 0.02, 24).cumsum()
    whole = forecasting.forecast(years, values, 1e-4 * np.eye(24), years, forecasting.PRICES)
    early = forecasting.forecast(years[:15], values[:15], 1e-4 * np.eye(15), years, forecasting.PRICES)
    assert whole.back_tests[15:, 14] == pytest.approx(early.mean[15:], abs=1e-5)


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("2027-01-01", "2027-01-01"),
        ("2027/01/02", "2027-01-02"),
        ("2027", "2027-01-01"),
        ("2018-01-01 to 2018-06-30", "2018-01-01 to 2018-06-30"),
        ("2018-01..2018-06", "2018-01-01 to 2018-06-30"),
        (pd.date_range("2018-01-01", periods=2), "2018-01-01 to 2018-01-02"),
        ("2018/2019", "2018-01-01 to 2019-12-31"),
        ("2018-01/2018-02", "2018-01-01 to 2018-02-28"),
        (("2018Q1", "2018Q2"), "2018-01-01 to 2018-06-30"),
        ("2018-01-01/2018-12-31", "2018-01-01 to 2018-12-31"),
        ((pd.Timestamp("2018-01-01"), "2018-12-31"), "2018-01-01 to 2018-12-31"),
    ],
)
def test_periods_are_read(given, text):
    assert str(Period.of(given)) == text


@pytest.mark.parametrize(
    "given", ["soon", "2019-01-01/2018-01-01", ("2018-01-01",), np.arange(2018, 2021), "2018-02-30"]
)
def test_bad_periods_are_refused(given):
    with pytest.raises(byroad.ByroadError, match="as_of"):
        Period.of(given)


def test_today_is_a_date():
    assert abs(Period.of("2020/Today").end - pd.Timestamp.now()) < pd.Timedelta(days=1.1)
