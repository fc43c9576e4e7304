"""Those of scikit-learn's own estimator checks that apply to points.

Left out are the checks that demand an error for NaN (such rows are left out or flagged), scikit-learn's wording
of errors, sparse input, and a good score from columns that are no coordinates.
"""

import geopandas as gpd
import numpy as np
import pytest
import shapely
import toys
from sklearn.utils import estimator_checks

import byroad
from byroad.models.registry import KINDS, estimator_class

TICKS = [-20, -2, 0, 2, 20, 100, 120]  # the checks draw their numbers from around 0 and 100
STREETS = [[(x, y) for x in TICKS] for y in TICKS] + [[(x, y) for y in TICKS] for x in TICKS]
NETWORK = byroad.Network.from_lines(gpd.GeoDataFrame(geometry=shapely.linestrings(STREETS), crs=3395))

AS_THEY_ARE = [
    "estimator_cloneable",
    "estimator_repr",
    "valid_tag_types",
    "no_attributes_set_in_init",
    "estimators_unfitted",
    "do_not_raise_errors_in_init_or_set_params",
    "mixin_order",
    "parameters_default_constructible",
    "get_params_invariance",
    "set_params",
    "fit1d",
    "supervised_y_no_nan",
    "estimators_overwrite_params",
    "readonly_memmap_input",
    "n_features_in",
]
ON_TWO_COLUMNS = ["estimators_pickle", "methods_subset_invariance", "methods_sample_order_invariance"]
# These test only what the estimators share, so the cheapest stands for all.
SHARED = [
    "estimators_fit_returns_self",
    "fit_check_is_fitted",
    "fit_idempotent",
    "dont_overwrite_parameters",
    "dict_unchanged",
    "estimators_dtypes",
    "regressors_int",
    "f_contiguous_array_estimator",
    "regressor_data_not_an_array",
]


class TwoColumns:
    """The checks' arrays have any number of columns, and points have two."""

    def fit(self, X, y):
        return super().fit(np.asarray(X)[:, [0, -1]], np.asarray(y))

    def predict(self, X):
        return super().predict(np.asarray(X)[:, [0, -1]])


for _kind in KINDS:  # in the module's namespace, for pickle
    globals()[f"Flat_{_kind}"] = type(f"Flat_{_kind}", (TwoColumns, estimator_class(_kind)), {"__module__": __name__})


@pytest.mark.parametrize("check", AS_THEY_ARE)
@pytest.mark.parametrize("kind", KINDS)
def test_check(kind, check):
    getattr(estimator_checks, f"check_{check}")(kind, estimator_class(kind)(NETWORK))


@pytest.mark.parametrize(
    ("kind", "check"),
    [*((kind, check) for kind in KINDS for check in ON_TWO_COLUMNS), *(("knn", each) for each in SHARED)],
)
def test_check_on_two_columns(kind, check):
    getattr(estimator_checks, f"check_{check}")(kind, globals()[f"Flat_{kind}"](NETWORK))


def test_feature_names_are_the_tables_and_outlive_a_file(tmp_path):
    network, homes = toys.town(20)
    model = byroad.RoadKNN(network)
    assert not hasattr(model, "n_features_in_")
    byroad.save(model.fit(homes[["area", "geometry"]], homes.price), tmp_path / "m.byroad")
    for each in (model, byroad.load(tmp_path / "m.byroad")):
        assert (each.feature_names_in_.tolist(), each.n_features_in_) == (["area", "geometry"], 2)
    assert not hasattr(model.fit(homes.get_coordinates().to_numpy(), homes.price), "feature_names_in_")
