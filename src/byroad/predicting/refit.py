"""Fit a model again on its own roads, columns and options, with or without new rows."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.evaluation.filters import Where
from byroad.io.model_file.archive import Opened, open_model_file
from byroad.io.model_file.given import Given
from byroad.io.points import read_points
from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Schema
from byroad.models.time.index import reaches_past
from byroad.predicting.new_rows import NewRows, with_new_rows
from byroad.support.errors import ByroadError
from byroad.support.progress import log, step


def refit(
    model: RoadRegressor[Any] | str | Path,
    new_rows: pd.DataFrame | str | Path | None = None,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    where: Where = None,
    allow_unlike: bool = False,
) -> RoadRegressor[Any]:
    """Give a new model with the same roads, columns and options. Neither `model` nor its file is changed.

    Args:
        model: A fitted model, or a model file of any release.
        new_rows: More known rows, as a table or a file, which is read as the first one was. Those that the model
            already has are passed over. With new rows, settings left at "auto" are tuned again.
        y: Their values, if those are not in the column that the model's target is named after.
        groups: Their groups, likewise.
        where: Conditions that they must meet, in place of those that chose the first rows.
        allow_unlike: Take them even if a whole column seems to be in other units, or has other labels.
    """
    if isinstance(model, RoadRegressor):
        model._check_fitted()
        opened = Opened(type(model), model.training_.network, Given.of(model), model.release_, model)
    elif isinstance(model, str | Path):
        opened = open_model_file(model)
    else:
        raise ByroadError(f"model must be a fitted model or a model file, not a {type(model).__name__}.")
    if isinstance(new_rows, str | Path):
        schema = opened.given.schema
        new_rows = read_points(new_rows, needed=typed_columns(schema), remembered=schema.reading)
    return refit_opened(opened, None if new_rows is None else NewRows(new_rows, y, groups, where, allow_unlike))


def typed_columns(schema: Schema) -> list[str]:
    """List the columns that must be read as numbers or dates."""
    names = [schema.target.name, schema.target.per, *(each.name for each in schema.columns if each.kind != "category")]
    return list(filter(None, names))


def refit_opened(opened: Opened, new: NewRows | None) -> RoadRegressor[Any]:
    """Do what `refit` says, once the files are read."""
    training = None if new is None else with_new_rows(opened, new)
    with step(f"Fitting {opened.estimator.__name__}"):
        if training is None:
            return opened.given.fit(opened.estimator, opened.network)
        options = opened.given.options
        if isinstance(index := options.get("trend"), pd.Series) and not reaches_past(index, np.nanmax(training.days)):
            log.warning("The rows now go beyond your own index, so the model's forecast takes its place.")
            options = options | {"trend": "forecast"}
        return opened.estimator(opened.network, **options).fit_training(training)
