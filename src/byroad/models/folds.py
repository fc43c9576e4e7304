"""Deal rows into folds, keeping each group whole."""

import numpy as np

from byroad.support.arrays import Ints


def deal_folds(groups: Ints, n_folds: int, seed: int = 0) -> Ints:
    """Give each row a fold at random. With fewer groups than folds, the last folds stay empty."""
    labels, group = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(labels))[group] % n_folds
