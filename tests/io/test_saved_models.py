"""Files that earlier code wrote."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import byroad
from byroad.models.registry import KINDS

SAVED = Path(__file__).parent / "saved_models"


def expected(folder, name):
    return pd.read_csv(folder / "expected.csv").query("model == @name").reset_index(drop=True)


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_format_1_are_fitted_again_from_all_their_rows(kind, caplog):
    model, before = byroad.load(SAVED / f"{kind}.byroad"), expected(SAVED, kind)
    assert "byroad refit" in caplog.text
    assert (len(model.training_), model.schema_.id, model.schema_.target.name) == (80, "id", "price")
    found = model.predict(byroad.read_points(SAVED / "new.csv"))
    if kind == "boost":
        assert ((before.lower < found) & (found < before.upper)).all()
    else:
        np.testing.assert_allclose(found, before.prediction, rtol=1e-5)
