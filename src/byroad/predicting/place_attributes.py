"""The attributes that a map assumes: those that belong to the place follow it, and the rest are the same everywhere.

An attribute belongs to the place if the place predicts it at sites that were held out: by the nearest
other site, as for a postcode, or by a random forest on the street's measures, as for lanes.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Column
from byroad.models.training import Training
from byroad.network.features.measures import measure_streets
from byroad.network.features.strokes import find_strokes
from byroad.network.locations import Locations
from byroad.predicting.street_pieces import on_street
from byroad.predicting.subject import subject_attributes
from byroad.support.arrays import Bools, Floats, Ints, sample_rows
from byroad.support.columns import find_column

# Skill is the share of a constant's error that the place removes. Neighbouring homes are alike in age and size too
# (up to 0.8), so a price's attribute must be all but decided by the place. A measurement has no home to hold fixed.
_SKILL_NEEDED = {"price": 0.85, "measurement": 0.15}
_MOST_CHANGE = 0.3  # between the rows of one site, as a share of a constant's error
_FEWEST_REPEATS = 0.05  # of the rows; fewer are neighbours that happen to share a point
_WORTH_A_FOREST = 0.75  # of the skill needed, in a correlation with a street measure
_NEAREST_WILL_DO = 0.95
_STANDARD_ERRORS = 2.5  # so that chance, or a few rare cells, can't make an attribute follow
_FEWEST_SITES, _JUDGED_SITES = 20, 2000
_NEIGHBOURS, _MOST_CLASSES, _TREES = 3, 20, 30
_LABELS = ("category", "flag")
_CORNER, _FAR = 60.0, 1e5  # metres
_RARE = 0.25  # of the sites


@dataclass(frozen=True, eq=False)
class MapAttributes:
    """Build it with `of`, once, and ask `at` for any locations."""

    names: list[str]  # all of them, in the model's order
    fixed: dict[str, Any]  # the typical values, with the user's changes
    _sites: Training
    _imputers: dict[str, _Imputer]

    @classmethod
    def of(cls, model: RoadRegressor[Any], changes: Mapping[str, Any] | None = None) -> MapAttributes:
        """Find the attributes that follow the place. One that is in `changes` stays fixed."""
        typical, sites, imputers = subject_attributes(model, changes), model.training_, {}
        changed = {find_column(name, typical) for name in changes or {}}
        columns = [model.schema_[name] for name in typical if name not in changed]
        if free := [column for column in columns if _stays_at_a_site(model.training_, column)]:
            sites = _one_row_per_site(sites)
            imputers = _learn_imputers(sites, free)
        fixed = {name: value for name, value in typical.items() if name not in imputers}
        return cls(list(typical), fixed, sites, imputers)

    @property
    def local(self) -> list[str]:
        """The attributes that follow the place."""
        return list(self._imputers)

    def at(self, locations: Locations) -> pd.DataFrame:
        """Give every attribute for each location: those of the street that it fronts on, or gaps off the network."""
        index, columns = pd.RangeIndex(len(locations)), dict(self.fixed)
        if self._imputers:
            rows = np.flatnonzero(locations.on_network)
            around = _Surroundings(self._sites, on_street(self._sites, locations.edge[rows], locations.offset[rows]))
            for name, imputer in self._imputers.items():
                donors = imputer.donors(around) if len(rows) else rows
                if not self._sites.schema.target.is_price and len(rows):
                    donors = imputer.within_reach(donors, around)
                columns[name] = imputer.cells.iloc[donors].set_axis(rows).reindex(index)
        return pd.DataFrame({name: columns[name] for name in self.names}, index)


class _Surroundings:
    """What some locations have around them: the nearest sites, and their streets."""

    def __init__(self, sites: Training, locations: Locations, own_groups: Ints | None = None) -> None:
        self._network, self._locations = sites.network, locations
        found = sites.neighbours(locations, _NEIGHBOURS, own_groups)
        self.nearest = np.where(found.rows < 0, found.rows[:, :1], found.rows)
        self._distances = found.distances.clip(0, _FAR)
        self._site_edges = sites.locations.edge[self.nearest]

    @cached_property
    def on_same_street(self) -> Bools:
        """Mark the nearest sites that stand on the location's own stroke, or just round the corner."""
        strokes = self._network.cached(find_strokes)
        return np.asarray(
            (strokes[self._site_edges] == strokes[self._locations.edge, None]) | (self._distances < _CORNER)
        )

    @cached_property
    def streets(self) -> Floats:
        measures = measure_streets(self._network, self._locations)
        columns = [cells.cat.codes if cells.dtype == "category" else cells for _, cells in measures.items()]
        streets: Floats = np.column_stack([self._locations.xy - self._network.xy[0], *columns])
        return np.nan_to_num(streets, nan=-1)

    def features(self, values: Floats) -> Floats:
        """`values` has an attribute's number for each site."""
        return np.column_stack([self.streets, values[self.nearest], self._distances])


@dataclass(frozen=True, eq=False)
class _Imputer:
    """Names a site whose cell a place takes (hot-deck imputation), so that only real values occur."""

    cells: pd.Series  # for each site
    values: Floats  # the same, as numbers
    forest: Any  # None takes the nearest site's

    def donors(self, around: _Surroundings) -> Ints:
        if self.forest is None:
            return around.nearest[:, 0]
        distinct, sites = np.unique(self.values, return_index=True)
        predicted: NDArray[Any] = self.forest.predict(around.features(self.values))
        is_ranked = hasattr(self.forest, "classes_")
        return sites[predicted if is_ranked else np.searchsorted((distinct[1:] + distinct[:-1]) / 2, predicted)]

    def within_reach(self, donors: Ints, around: _Surroundings) -> Ints:
        """Keep the rarer of two values, such as "on the ring road", to the streets that it was seen on.

        Counters stand on few streets, so nothing in them says that the lanes behind the ring road are not on it.
        """
        distinct, sites, counts = np.unique(self.values, return_index=True, return_counts=True)
        if len(distinct) != 2 or counts.min() > _RARE * len(self.values):
            return donors
        is_seen = ((self.values[around.nearest] == distinct[counts.argmin()]) & around.on_same_street).any(axis=1)
        return np.where(is_seen, donors, sites[counts.argmax()])


def _one_row_per_site(training: Training) -> Training:
    """A site's repeated rows would predict each other. An arbitrary one stands for it, whatever the rows' order."""
    rows = np.argsort(pd.util.hash_array(training.values), kind="stable")
    rows = rows[np.sort(np.unique(training.groups[rows], return_index=True)[1])]
    return training.subset(rows[np.unique(training.locations.xy[rows].round(), axis=0, return_index=True)[1]])


def _stays_at_a_site(training: Training, column: Column) -> bool:
    """The weather doesn't belong to the place, even if each district was surveyed in a season of its own."""
    order = np.argsort(training.groups, kind="stable")
    values, usual = _as_numbers(column, training.places.table[column.name].iloc[order])
    changes = _errors(column, values[1:], values[:-1])[np.diff(training.groups[order]) == 0]
    if len(changes) < _FEWEST_REPEATS * len(values):
        return True
    return bool(changes.mean() <= _MOST_CHANGE * _errors(column, values, usual).mean())


def _learn_imputers(sites: Training, columns: list[Column]) -> dict[str, _Imputer]:
    if len(sites) < _FEWEST_SITES:
        return {}
    rows = sample_rows(len(sites), _JUDGED_SITES)
    around = _Surroundings(sites, sites.locations[rows], sites.groups[rows])
    needed = _SKILL_NEEDED["price" if sites.schema.target.is_price else "measurement"]
    learned = {each.name: _learn(each, sites.places.table[each.name], rows, around, needed) for each in columns}
    return {name: imputer for name, imputer in learned.items() if imputer}


def _learn(column: Column, cells: pd.Series, rows: Ints, around: _Surroundings, needed: float) -> _Imputer | None:
    """Give the better imputer, if its skill on the sites `rows` is what is `needed`."""
    values, usual = _as_numbers(column, cells)
    truth, is_label = values[rows], column.kind in _LABELS
    constant = _errors(column, truth, usual)

    def skill(guess: Floats) -> float:
        gain = constant - _errors(column, truth, guess)
        is_sure = gain.mean() > _STANDARD_ERRORS * gain.std() / np.sqrt(len(gain))
        return float(gain.mean() / constant.mean()) if is_sure else 0.0

    best, chosen, distinct = skill(values[around.nearest[:, 0]]), None, np.unique(values)
    is_few = len(distinct) <= _MOST_CLASSES
    if best < _NEAREST_WILL_DO and (is_few or not is_label):
        correlation = _best_correlation(around.streets, constant if is_label else rankdata(truth))
        if best >= needed or correlation >= _WORTH_A_FOREST * needed:
            forest, out_of_bag = _grow_forest(around.features(values), truth, distinct if is_few else None)
            if skill(out_of_bag) > best:
                best, chosen = skill(out_of_bag), forest
    if best < needed:
        return None
    return _Imputer(cells if is_label else cells.fillna(column.decode(usual)), values, chosen)


def _as_numbers(column: Column, cells: pd.Series) -> tuple[Floats, float]:
    """Give the cells, and the best constant for them. A gap is a label of its own, or else the middle number."""
    values = column.encode(cells)
    if column.kind in _LABELS or np.isnan(values).all():
        values = np.nan_to_num(values, nan=-1)
        return values, float(pd.Series(values).mode()[0])
    usual = float(np.nanquantile(values, 0.5, method="lower"))
    return np.nan_to_num(values, nan=usual), usual


def _errors(column: Column, truth: Floats, guess: Floats | float) -> Floats:
    return np.asarray(truth != guess if column.kind in _LABELS else np.abs(truth - guess), float)


def _best_correlation(features: Floats, values: Floats) -> float:
    features, values = features - features.mean(axis=0), values - values.mean()
    sizes = np.linalg.norm(features, axis=0) * np.linalg.norm(values)
    return float((np.abs(values @ features) / np.maximum(sizes, 1e-12)).max())


def _grow_forest(features: Floats, values: Floats, classes: Floats | None) -> tuple[Any, Floats]:
    """Give a forest and its out-of-bag estimates. With `classes`, it predicts a value's rank among them."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesRegressor if classes is None else ExtraTreesClassifier
    forest = kind(_TREES, min_samples_leaf=2, max_features=0.5, bootstrap=True, oob_score=True, random_state=0)
    if classes is None:
        return forest.fit(features, values), forest.oob_prediction_
    forest.fit(features, np.searchsorted(classes, values))
    return forest, classes[forest.classes_[forest.oob_decision_function_.argmax(axis=1)]]
