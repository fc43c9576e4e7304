import numpy as np
import pytest
import shapely
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import byroad
from byroad.demo.town import generate_town


@pytest.fixture(scope="module")
def town():
    return generate_town()


def test_the_town_is_the_same_on_every_run(town):
    assert generate_town().sales.equals(town.sales)


def test_three_bridges_join_the_banks(town):
    river = town.river[0]
    assert shapely.get_num_geometries(shapely.line_merge(town.roads.union_all().intersection(river))) == 3
    assert byroad.read_network(town.roads).n_pieces == 1
    assert byroad.read_network(town.roads[~town.roads.intersects(river)]).n_pieces == 2


def test_resold_homes_gain_value(town):
    resales = town.sales[town.sales.duplicated("property", keep=False)].groupby("property")["price"]
    assert (resales.last() / resales.first()).median() > 1.03


def test_road_neighbours_clearly_beat_straight_line_ones(town, tmp_path):
    town.write(tmp_path)
    network, sales = byroad.read_network(tmp_path / "roads.gpkg"), byroad.read_points(tmp_path / "sales.csv")
    xy, price = sales.to_crs(network.source_crs).get_coordinates().to_numpy(), sales["price"].to_numpy()
    road, straight = (
        np.abs(cross_val_predict(model, xy, price, groups=sales["property"], cv=GroupKFold()) - price).mean()
        for model in (byroad.RoadKNN(network, n_neighbors=5, weights="uniform", decay=None), KNeighborsRegressor(5))
    )
    assert road < 0.9 * straight
