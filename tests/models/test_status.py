import numpy as np
import pandas as pd
import pytest
import toys

import byroad

NETWORK, TOWN = toys.town(900)
RNG = np.random.default_rng(0)
TOWN["use"] = RNG.choice(["01", "02", "03"], len(TOWN))
TOWN["letters"] = RNG.integers(3, 9, len(TOWN))  # says nothing about the price
TOWN["price"] *= np.where(TOWN.use == "03", 1.4, 1)
NEW, TRUTH = TOWN[400:].drop(columns="price"), TOWN.price[400:]


@pytest.fixture(scope="module")
def model():
    return byroad.RoadBoost(NETWORK).fit(TOWN[:400].drop(columns="price"), TOWN.price[:400])


def test_ordinary_rows_are_ok_with_no_reason(model):
    table = model.predict_table(NEW)
    assert (table.status == "ok").mean() > 0.97
    assert (table.reason == "").equals(table.status == "ok")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *(({"area": area}, "area: impossible value") for area in (0, -500, -999, 99_999)),
        *(({"area": area}, "area: far outside the training range") for area in (9, 1100)),
        ({"area": None}, "area: missing"),
        ({"use": "warehouse"}, "use: category never seen"),
        ({"use": "x", "area": -1}, "area: impossible value; use: category never seen"),
    ],
)
def test_an_unlike_cell_is_named_and_widens_the_interval(model, change, reason):
    usual, unlike = (model.predict_table(row).iloc[0] for row in (NEW[:1], NEW[:1].assign(**change)))
    assert (usual.status, unlike.status, unlike.reason) == ("ok", "extrapolated", reason)
    assert (unlike.upper - unlike.lower) / unlike.prediction > 1.2 * (usual.upper - usual.lower) / usual.prediction


@pytest.mark.parametrize("change", [{"area": np.nan}, {"area": -999}, {"use": None}, {"area": 0, "use": "barn"}])
def test_the_wider_intervals_cover(model, change):
    table = model.predict_table(NEW.assign(**change), allow_unlike=True)
    assert 0.85 < TRUTH.between(table.lower, table.upper).mean() < 0.995


def test_a_gap_that_does_not_matter_and_a_lost_zero_change_nothing(model):
    assert (model.predict_table(NEW[:5].assign(letters=np.nan)).status == "ok").all()
    pd.testing.assert_frame_equal(model.predict_table(NEW.assign(use=NEW.use.astype(int))), model.predict_table(NEW))


def test_bare_predictions_come_with_a_warning_and_a_lacking_column_is_named(model, caplog):
    model.predict(NEW[:2].assign(use="barn"))
    assert "unlike the training rows': use (2)" in caplog.text
    with pytest.raises(byroad.ByroadError, match=r"lack columns.*'use'"):
        model.predict(NEW.drop(columns="use"))


def test_a_row_is_judged_as_it_would_be_alone(model):
    rows = NEW[:4].assign(area=[np.nan, 80, -1, 90], use=["01", "barn", "barn", "02"])
    alone = pd.concat([model.predict_table(rows.iloc[[at]]) for at in range(4)])
    pd.testing.assert_frame_equal(model.predict_table(rows), alone)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"area": NEW["area"] * 10.764}, "'area' is typically .* square metres and square feet. Convert it"),
        ({"area": NEW["area"] / 10.764}, "'area' is typically"),
        ({"area": np.log(NEW["area"])}, "'area' is typically"),
        ({"use": NEW.use.map({"01": "flat", "02": "house", "03": "shop"})}, "'use' has labels such as"),
    ],
)
def test_a_whole_unlike_column_is_refused_unless_the_user_insists(model, change, message):
    rows = NEW.assign(**change)
    for method in (model.predict, model.predict_interval, model.predict_table):
        with pytest.raises(byroad.ByroadError, match=f"{message}.*allow_unlike=True"):
            method(rows)
    for table in (model.predict_table(rows, allow_unlike=True), model.predict_table(rows[:3])):
        assert (table.status == "extrapolated").all()


def test_a_slice_of_the_market_is_no_other_unit(model):
    for rows in (NEW.nlargest(20, "area"), NEW.nsmallest(20, "area"), NEW.assign(area=400)):
        assert np.isfinite(model.predict(rows)).all()


def test_dead_ends_are_extrapolated_only_where_sampling_passed_them_by():
    stubs = [[(x, y), (x + 50, y + 50)] for x in range(0, 700, 100) for y in range(0, 700, 100)]
    network = toys.network(*toys.block_lines(), *stubs)
    through = [(x + 50, y) for x in range(0, 700, 100) for y in range(0, 800, 100)]
    ends, asked = [(x - 5, y - 5) for _, (x, y) in stubs], toys.points((340, 340), (360, 300))
    for sites, reason in ((through, "street: a dead end, of which hardly any were sampled"), (through + ends[:20], "")):
        model = byroad.RoadKNN(network).fit(toys.points(*sites), RNG.lognormal(8, 0.3, len(sites)))
        assert model.predict_table(asked).reason.tolist() == [reason, ""]


def test_codes_that_became_floats_and_arrow_columns_match(model):
    expected = model.predict(NEW)
    assert np.array_equal(model.predict(NEW.assign(use=NEW.use.astype(float).astype(str))), expected)
    known = TOWN[:100].assign(lift=TOWN.use[:100] == "03")[["lift", "geometry"]]
    flagged = byroad.RoadBoost(NETWORK).fit(known, TOWN.price[:100])
    spelt = known.assign(lift=known.lift.map({True: "Y", False: "N"}).convert_dtypes(dtype_backend="pyarrow"))
    assert np.array_equal(flagged.predict(spelt), flagged.predict(known))


def test_a_latitude_beyond_the_pole_is_off_the_network(model):
    table = pd.DataFrame(NEW[:5].to_crs(4326)).assign(lon=lambda t: [p.x for p in t.geometry])
    table["lat"] = [999, *(point.y for point in table.pop("geometry")[1:])]
    assert model.predict_table(table, own_history=False).status.iloc[0] == "off_network"


def test_quiet_through_streets_are_extrapolated_where_only_main_roads_were_counted():
    bends = [[(x, y + 30), (x + 30, y + 30), (x + 30, y)] for x in range(0, 700, 100) for y in range(0, 700, 100)]
    network = toys.network(*toys.block_lines(), *bends)  # each cuts a block's corner the long way
    main = [(x + 60, y) for x in range(0, 700, 100) for y in range(100, 700, 100)]
    quiet, asked = [(x, y - 10) for _, (x, y), _ in bends], toys.points((330, 320), (380, 300))
    for sites, reason in ((main, "street: quieter than nearly all that were sampled"), (main + quiet[:20], "")):
        model = byroad.RoadBoost(network).fit(
            toys.points(*sites), RNG.lognormal(8, 0.3, len(sites)), kind="measurement"
        )
        assert model.predict_table(asked).reason.tolist() == [reason, ""]


@pytest.mark.parametrize("asked", [{"above": "40"}, {"above": np.nan}, {"above": [1, 2]}, {"level": "0.9"}])
def test_a_limit_or_level_that_is_no_number_is_refused(model, asked):
    with pytest.raises(byroad.ByroadError, match=f"{next(iter(asked))}.* must"):
        model.predict_table(NEW[:2], **asked)
