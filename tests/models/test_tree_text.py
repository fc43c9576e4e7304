import re

import lightgbm
import numpy as np
import pytest

from byroad.models.boost.stage2.tree_text import bare_trees, check_trees

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(400, 2)), RNG.integers(0, 40, 400)])
X[::9, 0] = np.nan
Y = X[:, 1] + X[:, 2] % 3 + np.isnan(X[:, 0])


def grow(y=Y, **settings):
    settings = {"verbose": -1, "num_threads": 1, "num_leaves": 6, "min_data_per_group": 2, "cat_smooth": 1, **settings}
    return lightgbm.train(settings, lightgbm.Dataset(X, y, categorical_feature=[2]), 5)


@pytest.fixture(scope="module")
def text():
    return bare_trees(grow().model_to_string())


@pytest.mark.parametrize(
    "settings",
    [{}, {"objective": "huber"}, {"y": Y * 0}, {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}],
)
def test_bare_trees_predict_and_explain_as_the_full_ones_do(settings):
    full = grow(**settings)
    text = bare_trees(full.model_to_string())
    check_trees(text, 3)
    bare = lightgbm.Booster(model_str=text)
    for explain in (False, True):
        options = {"pred_contrib": explain, "num_threads": 1}
        np.testing.assert_array_equal(bare.predict(X, **options), full.predict(X, **options))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"left_child=\S+", "left_child=0"),  # a loop
        (r"left_child=\S+", "left_child=5"),
        (r"left_child=\S+", "left_child=-7"),
        (r"left_child=(.*)\nright_child=.*", r"left_child=\1\nright_child=\1"),
        (r"split_feature=\S+", "split_feature=3"),
        (r"leaf_value=\S+ ", "leaf_value="),
        (r"leaf_value=\S+", "leaf_value=inf"),
        (r"num_leaves=6", "num_leaves=60"),
        (r"num_cat=[1-9]", "num_cat=0"),
        (r"cat_boundaries=0", "cat_boundaries=99"),
        (r"cat_threshold=\d+ ", "cat_threshold="),
        (r"num_tree_per_iteration=1", "num_tree_per_iteration=0"),
        (r"is_linear=0", "is_linear=1"),
        (r"end of trees\n", "end of trees\nparameters:\n[\n"),
    ],
)
def test_text_that_could_crash_lightgbm_is_refused(text, pattern, replacement):
    altered, count = re.subn(pattern, replacement, text, count=1)
    assert count == 1
    with pytest.raises(ValueError, match="trees"):
        check_trees(altered, 3)


def test_trees_for_other_features_are_refused(text):
    with pytest.raises(ValueError, match="trees"):
        check_trees(text, 4)
