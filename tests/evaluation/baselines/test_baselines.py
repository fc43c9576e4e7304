import numpy as np
import pytest
import toys
from sklearn.cluster import KMeans as SklearnKMeans
from sklearn.cluster import kmeans_plusplus
from sklearn.neighbors import KNeighborsRegressor

from byroad.evaluation.baselines.gwr import GWR
from byroad.evaluation.baselines.method import Median
from byroad.evaluation.baselines.ordinary_kriging import OrdinaryKriging
from byroad.evaluation.baselines.partitions import KMeans, RandomForest, RegressionTree
from byroad.evaluation.baselines.tabular import AnyEstimator, LightGBM
from byroad.models.gathering import gather_training

METHODS = [GWR(), OrdinaryKriging(), KMeans(), RegressionTree(), RandomForest(), LightGBM()]


def halves(network, points, values, first):
    training = gather_training(network, points, values, None)
    return training.subset(training.positions[:first]), training.subset(training.positions[first:])


@pytest.fixture(scope="module")
def town():
    network, homes = toys.town(260)
    return halves(network, homes.geometry, homes["price"] / homes["area"], 200)


def local(training):
    return training.locations.xy - toys.ORIGIN


def mae(predictions, training):
    return np.abs(predictions - training.values).mean()


@pytest.mark.parametrize("bandwidth", [8, 45])
def test_gwr_agrees_with_mgwr(town, bandwidth):
    from mgwr.gwr import GWR as PeerGWR

    known, asked = town
    peer = PeerGWR(local(known), known.values[:, None], np.ones((len(known), 1)), bandwidth, constant=False, n_jobs=1)
    expected = peer.predict(local(asked), np.ones((len(asked), 1))).predictions.ravel()
    np.testing.assert_allclose(GWR().predict(known, asked.places, {"bandwidth": bandwidth}), expected, rtol=1e-9)


@pytest.mark.parametrize(("window", "peer_window"), [(20, 20), (1000, None)])
def test_kriging_agrees_with_pykrige(town, window, peer_window):
    from pykrige.ok import OrdinaryKriging as PeerKriging

    known, asked = town
    peer = PeerKriging(*local(known).T, known.values, "exponential", {"psill": 50.0, "range": 400.0, "nugget": 15.0})
    expected, _ = peer.execute("points", *local(asked).T, backend="loop", n_closest_points=peer_window)
    predictions = OrdinaryKriging().predict(known, asked.places, {"range": 400.0, "nugget": 0.3, "window": window})
    np.testing.assert_allclose(predictions, expected, rtol=1e-9)


def test_kriging_merges_repeated_coordinates_without_changing_the_answer():
    from pykrige.ok import OrdinaryKriging as PeerKriging

    network, homes = toys.town(40)
    points = homes.geometry.iloc[[*range(30), *[3] * 5, 7, *range(30, 40)]]
    known, asked = halves(network, points, np.random.default_rng(0).normal(10, 1, 46), 36)
    peer = PeerKriging(*local(known).T, known.values, "exponential", {"psill": 1.0, "range": 400.0, "nugget": 0.3})
    predictions = OrdinaryKriging().predict(known, asked.places, {"range": 400.0, "nugget": 0.3, "window": 64})
    np.testing.assert_allclose(predictions, peer.execute("points", *local(asked).T)[0], rtol=1e-9)


def test_kmeans_predicts_the_mean_of_scikit_learns_cluster(town):
    known, asked = town
    seeds, _ = kmeans_plusplus(local(known), 4, random_state=0, n_local_trials=2)
    peer = SklearnKMeans(4, init=seeds, tol=0).fit(local(known))
    expected = [known.values[peer.labels_ == cluster].mean() for cluster in peer.predict(local(asked))]
    np.testing.assert_allclose(KMeans().predict(known, asked.places, {"n_clusters": 4}), expected)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
def test_a_tuned_baseline_finds_a_plain_trend(town, method):
    known, validation = town
    assert mae(method.tune(known, validation).predictions, validation) < 0.6 * mae(
        Median().tune(known, validation).predictions, validation
    )


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
def test_a_baseline_copes_with_every_row_at_one_of_two_places(method):
    points = toys.points(*[(10, 5), (900, 5)] * 60)
    known, validation = halves(toys.network([(0, 0), (1000, 0)]), points, [10.0, 30.0] * 60, 100)
    np.testing.assert_allclose(method.tune(known, validation).predictions, validation.values, rtol=0.01)


@pytest.mark.parametrize("method", [GWR(), OrdinaryKriging()], ids=["GWR", "Kriging"])
def test_gwr_and_kriging_take_60000_rows(method):
    network, homes = toys.town(60_100)
    known, validation = halves(network, homes.geometry, homes["price"] / homes["area"], 60_000)
    noise = np.abs(1000 + 2 * local(validation)[:, 0] - validation.values).mean()
    assert mae(method.tune(known, validation).predictions, validation) < 1.05 * noise


def test_tuning_picks_the_lowest_validation_mae(town):
    known, validation = town
    errors = {
        k: mae(KNeighborsRegressor(k).fit(local(known), known.values).predict(local(validation)), validation)
        for k in (1, 12, 150)
    }
    tuned = AnyEstimator(KNeighborsRegressor(), {"n_neighbors": list(errors)}).tune(known, validation)
    assert tuned.settings == {"n_neighbors": min(errors, key=errors.get)} == {"n_neighbors": 12}


def test_lightgbm_learns_from_numbers_and_categories():
    network, homes = toys.town(500)
    homes["kind"] = np.where(np.arange(500) % 2, "flat", "house")
    prices = homes.pop("price") * np.where(homes["kind"] == "house", 2, 1)
    known, validation = halves(network, homes, prices, 400)
    assert np.median(np.abs(LightGBM().tune(known, validation).predictions / validation.values - 1)) < 0.12
