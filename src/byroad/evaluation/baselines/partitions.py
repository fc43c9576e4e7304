"""Cut the plane into parts and predict each part's mean: k-means, a regression tree and a random forest."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.vq import kmeans, vq
from sklearn.cluster import kmeans_plusplus
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from byroad.evaluation.baselines.method import Grid, GridMethod, Settings, up_to
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats, sample_rows

CLUSTER_COUNTS = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
TREE_LEAVES = (1, 2, 5, 10, 20, 40, 80, 160, 320)  # the fewest rows in a leaf
FOREST_LEAVES = (1, 3, 8, 20, 50)
TREES, TREES_IN_TUNING = 100, 25
MOST_ROWS_SAMPLED = 20_000  # for placing the centres, and for each tree of the forest


class KMeans(GridMethod):
    """The mean target of the nearest k-means++ cluster of coordinates."""

    def grids(self, training: Training) -> list[Grid]:
        return [{"n_clusters": up_to(CLUSTER_COUNTS, len(training) // 2 + 1)}]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        known, asked = _centred(training, places)
        sample = known[sample_rows(len(known), MOST_ROWS_SAMPLED)]
        # k-means++ picks its seeds one by one, so the first k of them serve k clusters.
        most = max(settings["n_clusters"] for settings in candidates)
        seeds, _ = kmeans_plusplus(sample, most, random_state=0, n_local_trials=2)
        for settings in candidates:
            centres, _ = kmeans(sample, seeds[: settings["n_clusters"]], thresh=1e-4 * sample.std())
            used, cluster = np.unique(vq(known, centres)[0], return_inverse=True)
            yield (np.bincount(cluster, training.values) / np.bincount(cluster))[vq(asked, centres[used])[0]]


class RegressionTree(GridMethod):
    """One tree on the coordinates."""

    def grids(self, training: Training) -> list[Grid]:
        return [{"min_samples_leaf": up_to(TREE_LEAVES, len(training))}]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        known, asked = _centred(training, places)
        for settings in candidates:
            yield DecisionTreeRegressor(random_state=0, **settings).fit(known, training.values).predict(asked)


class RandomForest(GridMethod):
    """A forest on the coordinates. More trees never hurt, so a small forest compares the settings."""

    def grids(self, training: Training) -> list[Grid]:
        return [{"min_samples_leaf": up_to(FOREST_LEAVES, len(training))}]

    def predict_each(self, training: Training, places: Places, candidates: list[Settings]) -> Iterable[Floats]:
        known, asked = _centred(training, places)
        fixed = {"max_features": 1, "max_samples": min(len(known), MOST_ROWS_SAMPLED), "random_state": 0}
        for settings in candidates:
            forest = RandomForestRegressor(TREES_IN_TUNING if len(candidates) > 1 else TREES, **fixed, **settings)
            yield forest.fit(known, training.values).predict(asked)


def _centred(training: Training, places: Places) -> tuple[Floats, Floats]:
    """Give both sets of coordinates from the middle of the data, as trees work in single precision."""
    middle = training.locations.xy.mean(axis=0)
    return training.locations.xy - middle, places.locations.xy - middle
