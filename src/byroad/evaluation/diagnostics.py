"""Look over a fit for what its user should know: suspect rows, and columns that went unused."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from byroad.models import homes
from byroad.models.base import RoadRegressor
from byroad.models.columns.screening import IDS, plain_values, screen_columns
from byroad.models.training import Training
from byroad.support.arrays import Floats, Ints, sample_rows

_SAMPLED_ROWS = 5000
_NEIGHBOURS = 9
_EXTREME_ROWS = 10_000  # so many of the lowest values are looked at, and of the highest
_SUSPECT_SIGMAS, _SUSPECT_FACTOR = 6, 5
_MOST_BINS, _ROWS_PER_BIN = 10, 25
_USEFUL_SHARE = 0.02  # of the errors' variance
_ROWS_FOR_REPEATS = 200_000
_SAME_PROPERTY = 200.0  # metres; the coordinates of one home's sales may differ


@dataclass(frozen=True)
class Unused:
    """What the columns that a model did not get could have told it."""

    useful: list[str]  # safe to learn from, and going with the held-out errors; the best first
    group: str | None  # ids that repeat at one place, as a home's sales do
    leaks: dict[str, str]  # attributes in use that give the target away, each with the unused column that shows it


def suspect_rows(model: RoadRegressor[Any]) -> pd.DataFrame:
    """Find values far out of line with their neighbours', such as one with a slipped digit. The worst comes first.

    Gives the `value` and the median value `nearby`, on the index of X.
    """
    training = model.training_
    values, extremes = training.values, np.arange(len(training))
    if len(values) > 2 * _EXTREME_ROWS:
        parted = np.argpartition(values, [_EXTREME_ROWS, -_EXTREME_ROWS])
        extremes = np.concatenate([parted[:_EXTREME_ROWS], parted[-_EXTREME_ROWS:]])
    sample, by_ratio = sample_rows(len(values), _SAMPLED_ROWS), training.schema.target.is_price
    usual = np.abs(_departures(values[sample], _nearby(training, sample), by_ratio))
    sigma = np.quantile(usual, 0.8, method="lower") / 1.28
    limit = max(_SUSPECT_SIGMAS * sigma, np.log(_SUSPECT_FACTOR) if by_ratio else 3 * np.std(values))
    nearby = _nearby(training, extremes)
    departures = np.abs(_departures(values[extremes], nearby, by_ratio))
    if (departures > limit).any():  # a mansion is out of line too, but a model that knows its size expects that
        held_out = model.held_out_predictions(sampled=True)[training.rows[extremes]]
        departures[np.abs(_departures(values[extremes], held_out, by_ratio)) < limit / 2] = 0
    worst = np.argsort(-departures, kind="stable")[: np.count_nonzero(departures > limit)]
    rows = extremes[worst]
    return pd.DataFrame({"value": values[rows], "nearby": nearby[worst]}, training.places.table.index[rows])


def review_unused(model: RoadRegressor[Any], columns: pd.DataFrame) -> Unused:
    """Judge `columns`, which has a row for each row that the model was fitted on."""
    if not columns.shape[1]:
        return Unused([], None, {})
    training = model.training_
    values, held_out = training.values, model.held_out_predictions(sampled=True)[training.rows]
    parts = columns.iloc[training.rows], training.places.table  # a leak may need one of the used columns
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    screening, used = screen_columns(table, values, xy=training.locations.xy), model.attributes_
    leaks = {name: other for name, other in screening.partners.items() if name in used and other in columns}
    unsafe = screening.left_out | dict.fromkeys(leaks.values(), "")
    repeated = (name for name in columns if unsafe.get(name) == IDS and _repeats_in_place(table[name], training))

    rows = np.flatnonzero(np.isfinite(held_out))
    rows = rows[sample_rows(len(rows), _SAMPLED_ROWS)]
    errors = pd.Series(_departures(values[rows], held_out[rows], training.schema.target.is_price)).rank()
    safe = [name for name in columns if name not in unsafe]
    shares = {name: _share_explained(table[name].iloc[rows], errors, training.by_home[rows]) for name in safe}
    useful = sorted((name for name in safe if shares[name] > _USEFUL_SHARE), key=lambda name: -shares[name])
    return Unused(useful, next(repeated, None), leaks)


def _nearby(training: Training, rows: Ints) -> Floats:
    found = training.others(rows, _NEIGHBOURS).rows
    nearby: Floats = np.median(training.values[np.where(found < 0, rows[:, None], found)], axis=1)
    return nearby


def _departures(values: Floats, expected: Floats, by_ratio: bool) -> Floats:
    if not by_ratio:
        return values - expected
    tiny = np.finfo(float).tiny
    return np.log(np.maximum(values, tiny)) - np.log(np.maximum(expected, tiny))


def _share_explained(column: pd.Series, errors: pd.Series, home: Ints) -> float:
    """Bin the column, and give the share of variance between its bins, less what chance could well give."""
    once = homes.first_rows(homes.numbered(home, homes.hash_rows(column)))  # a site's readings err together
    cells = plain_values(column.iloc[once]).reset_index(drop=True)
    errors = errors.iloc[once].reset_index(drop=True)
    if errors.nunique() < 2:
        return 0.0
    bins = int(np.clip(len(cells) // _ROWS_PER_BIN, 2, _MOST_BINS))
    if cells.dtype.kind in "fM" and cells.nunique() > bins:
        cells = np.ceil(cells.rank(pct=True) * bins)
    by_bin = errors.groupby(cells, dropna=False)
    freedom = by_bin.ngroups - 1
    by_chance = (freedom + 3 * np.sqrt(2 * freedom)) / len(cells)
    return float(by_bin.transform("mean").var() / errors.var() - by_chance)


def _repeats_in_place(ids: pd.Series, training: Training) -> bool:
    rows = slice(_ROWS_FOR_REPEATS)
    codes = pd.factorize(plain_values(ids.iloc[rows]))[0]
    order = np.argsort(codes, kind="stable")
    repeats = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    apart = np.hypot(*np.diff(training.locations.xy[rows][order], axis=0)[repeats].T)
    return bool(repeats.any() and np.quantile(apart, 0.9) < _SAME_PROPERTY)
