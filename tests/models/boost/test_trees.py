import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pytest

from byroad import ByroadError
from byroad.models.boost.stage2.trees import RESIDUAL, Trees, tree_growers

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(900, 2)), RNG.integers(0, 70, 900), RNG.integers(0, 3, 900)]).astype(np.float32)
X[::9, 0] = X[::7, 2] = np.nan
Y = X[:, 1] + np.nan_to_num(X[:, 2]) % 3 + np.isnan(X[:, 0]) + (X[:, 0] > 1) + (X[:, 3] == 1)


def grow(y=Y, **settings):
    settings = {
        "verbose": -1,
        "num_threads": 1,
        "num_leaves": 9,
        "max_bin": 127,
        "min_data_per_group": 2,
        "cat_smooth": 1,
        **settings,
    }
    return lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=[2, 3]), 30)


@pytest.mark.parametrize(
    "settings", [{}, {"objective": "huber", "extra_trees": True}, {"max_cat_to_onehot": 100}, {"y": Y * 0 + 2}]
)
def test_flat_trees_give_lightgbms_very_numbers(settings):
    booster = grow(**settings)
    strange = np.where(RNG.random(X.shape) < 0.3, RNG.choice([np.nan, -1, 0, 95, 252, 253, 254, 255, 1e6], X.shape), X)
    rows, trees = np.vstack([X, strange], dtype=np.float32), Trees.of([booster.model_to_string()] * 2, 4)
    trees.check()
    np.testing.assert_array_equal(trees.predict(rows), [booster.predict(rows, num_threads=1)] * 2)
    for few in np.split(rows[::10], 60):  # most rules are passed over
        np.testing.assert_array_equal(trees.predict(few)[0], booster.predict(few, num_threads=1))


@pytest.mark.parametrize("part", ["columns", "rules", "first_rule", "first_tree"])
def test_trees_that_would_read_out_of_bounds_are_refused(part):
    trees = Trees.of([grow().model_to_string()], 4)
    with pytest.raises(ValueError, match="its trees"):
        trees.predict(X[:, :3])
    for wild in -1, 250 if part == "rules" else 10**6:
        with pytest.raises(ValueError, match="its trees"):
            replace(trees, **{part: np.full_like(getattr(trees, part), np.int64(wild))}).check()


def test_a_missing_openmp_names_its_remedy(monkeypatch):
    class NoLibrary:
        def find_spec(self, name, *_):
            if name == "lightgbm":
                raise OSError("Library not loaded: @rpath/libomp.dylib")

    monkeypatch.delitem(sys.modules, "lightgbm")
    monkeypatch.setattr(sys, "meta_path", [NoLibrary(), *sys.meta_path])
    with pytest.raises(ByroadError, match="brew install libomp"):
        tree_growers(RESIDUAL, [], X, Y, np.ones(len(Y)), [np.arange(9)])
