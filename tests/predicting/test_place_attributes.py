import numpy as np
import pytest
import toys

import byroad
from byroad.predicting.place_attributes import MapAttributes

MAIN = 300  # the y of the main road


@pytest.fixture(scope="module")
def air():
    """Sites read twice each, whose columns have no telling names: a is the distance to the main road, b the
    district, c the lanes, d the height of the tube and e that day's wind, which rose as the survey went east."""
    rng, lines = np.random.default_rng(0), toys.block_lines()
    roads = toys.roads(*lines, highway=["primary" if row == 3 else "residential" for row in range(len(lines))])
    street, along = rng.integers(0, 8, 160) * 100 + 4.0, rng.uniform(10, 690, 160)
    x, y = np.repeat(np.where(np.arange(160) % 4, [along, street], [street, along]), 2, axis=1)
    columns = {"a": abs(y - MAIN), "b": np.where(x < 350, "west", "east"), "c": np.where(abs(y - MAIN) < 5, 4, 2)}
    columns |= {"d": np.repeat(rng.uniform(2, 4, 160), 2), "e": rng.uniform(0, 4, 320) + x / 100}
    columns["a"][:8] = np.nan
    sites = toys.points(*zip(x, y, strict=True), **columns)
    no2 = 25 + 16 * np.exp(-abs(y - MAIN) / 40) - 0.1 * sites["e"] + rng.normal(0, 0.3, 320)
    return byroad.RoadBoost(byroad.Network.from_lines(roads)).fit(sites, no2, np.arange(320) // 2, kind="measurement")


def test_attributes_that_the_place_predicts_follow_it(air):
    attributes = MapAttributes.of(air)
    assert (attributes.local, list(attributes.fixed)) == (["a", "b", "c"], ["d", "e"])
    table = attributes.at(air.training_.network.locate(toys.points((150, 301), (650, 599), (9000, 0))))
    assert table["a"][:2].tolist() == pytest.approx([4, 304], abs=25)
    assert table[["b", "c"]][:2].to_numpy().tolist() == [["west", 4], ["east", 2]]
    assert table.loc[2, ["a", "b", "c"]].isna().all()


def test_a_main_road_is_mapped_with_its_own_distance_to_a_main_road(air):
    streets = byroad.street_values(air, 50)
    on_main = streets[streets["highway"] == "primary"]
    assert on_main["prediction"].mean() == pytest.approx(25 + 16 * np.exp(-4 / 40) - 0.55, rel=0.03)
    assert streets["assumed_a"].notna().all()
    assert set(on_main["assumed_c"]) == {4}


def test_a_segment_on_the_main_road_may_be_nearer_to_it_than_any_site(air):
    table = air.predict_table(toys.roads(*2 * [[(100, MAIN), (200, MAIN)]], a=[0, 4], b="west", c=4, d=3, e=5))
    assert table["status"].tolist() == ["ok", "ok"]
    assert table["prediction"][0] == pytest.approx(table["prediction"][1], rel=0.01)


def test_an_attribute_that_is_set_stays_fixed_and_the_map_says_which_follow(air, tmp_path):
    byroad.write_map(air, tmp_path / "map.svg", spacing=100, method="approximate", attributes={"A": 200})
    picture = (tmp_path / "map.svg").read_text("utf-8")
    assert "Following the place: b, c" in picture
    assert "The same on every street: a 200, d" in picture


def test_a_homes_own_attributes_stay_fixed_though_neighbours_are_alike(monkeypatch):
    network, homes = toys.town()
    x, y = (homes.get_coordinates() - toys.ORIGIN).to_numpy().T
    homes["built"] = (1950 + x / 10 + np.random.default_rng(0).normal(0, 6, len(x))).round()
    homes["postcode"] = (9000 + 10 * (x // 240) + y // 360).astype(int)
    price = homes.pop("price")
    # Only the training rows matter here, so the quickest estimator stands in for one that learns from attributes.
    model = byroad.RoadKNN(network, n_neighbors=1, weights="uniform").fit(homes, price, kind="price")
    monkeypatch.setattr(model, "typical_", lambda: {"area": 120, "built": 1985, "postcode": 9010})
    assert MapAttributes.of(model).local == ["postcode"]


def test_a_rare_flag_stays_on_the_street_where_it_was_seen():
    along = np.arange(25, 700, 50)
    sites = toys.points(*[(x, y) for y in (0, 400, 500, 600, 700) for x in along])
    sites["ring"] = np.arange(len(sites)) < len(along)
    network, counts = toys.network(*toys.block_lines()), 1000.0 + 5000 * sites["ring"] + np.arange(len(sites))
    model = byroad.RoadBoost(network).fit(sites, counts, kind="measurement")
    assumed = MapAttributes.of(model).at(network.locate(toys.points((350, 0), (350, 100))))
    assert assumed["ring"].tolist() == [True, False]


def test_a_few_neighbours_that_share_a_point_do_not_fix_an_attribute():
    places = [(x, y) for y in range(0, 800, 100) for x in range(25, 700, 50)]
    sites = toys.points(*places, *places[:2])
    sites["side"] = ["west" if x < 350 else "east" for x, _ in places] + ["east", "east"]
    values = 20.0 + 5 * (sites["side"] == "east") + np.arange(len(sites)) / 100
    model = byroad.RoadBoost(toys.network(*toys.block_lines())).fit(sites, values, kind="measurement")
    assert MapAttributes.of(model).local == ["side"]
