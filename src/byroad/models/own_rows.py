"""Find the training rows of the home or site that a query is about."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from byroad.models import homes
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats, Ints


class OwnRowFinder:
    """A home is known by the caller's group, or else by its place and, for a model that reads them, its attributes."""

    def __init__(self, training: Training, by_attributes: bool) -> None:
        self._training, self._by_attributes = training, by_attributes

    def find(self, places: Places) -> Ints:
        """Give one row of each place's home, or -1.

        Without own history, an equal home next door counts as the same, so that the two are valued alike.
        """
        if places.own is not None:
            return places.own
        training, xy, own = self._training, places.locations.xy, np.full(len(places), -1)
        if places.groups is not None and (training.places.groups is not None or training.schema.id):
            own = self._by_label.nearest(xy, homes.plain_labels(places.groups), homes.SAME_HOME)
            own[training.in_district[own]] = -1
        if places.own_history and not self._place_tells:
            return own
        has_twins = not places.own_history and self.tells_homes_apart
        found = self._by_key.nearest(xy, self._keys(places), homes.NEXT_DOOR if has_twins else homes.SAME_ADDRESS)
        if places.own_history:
            found[training.in_district[found]] = -1
        return np.where(places.locations.on_network, np.where(own >= 0, own, found), -1)

    @cached_property
    def twins(self) -> Ints:
        """The training rows' homes, joined where equal homes stand next door."""
        training = self._training
        if not self.tells_homes_apart:
            return training.by_home if training.schema.target.is_price else training.by("address").groups
        return homes.with_twins(training.locations.xy, self._keys(training.places), training.by_home)

    @property
    def tells_homes_apart(self) -> bool:
        """Whether attributes say which home a row is, and not its place alone."""
        training = self._training
        return self._by_attributes and training.schema.target.is_price and bool(training.screening.kept)

    def _keys(self, places: Places) -> Ints:
        return self._training.home_keys(places) if self.tells_homes_apart else np.zeros(len(places), int)

    @cached_property
    def _place_tells(self) -> bool:
        """Whether two training rows with the same place and key are mostly of one home. If not, they are neighbours."""
        training = self._training
        alike = homes.numbered(training.place, self._keys(training.places))
        pairs, own_pairs = (
            np.bincount(each)[each].sum() - len(each) for each in (alike, homes.numbered(alike, training.groups))
        )
        return bool(own_pairs >= pairs / 2)

    @cached_property
    def _by_label(self) -> KeyedPoints:
        known = self._training.places  # ids that never repeat made no groups, but they name the homes all the same
        labels = known.table.index.to_series() if known.groups is None else known.groups
        return KeyedPoints(known.locations.xy, homes.plain_labels(labels))

    @cached_property
    def _by_key(self) -> KeyedPoints:
        return KeyedPoints(self._training.locations.xy, self._keys(self._training.places))


class KeyedPoints:
    """Points, for finding the nearest one that has a query's key."""

    def __init__(self, xy: Floats, keys: Ints | pd.Series) -> None:
        from scipy.spatial import cKDTree

        codes, distinct = pd.factorize(keys)
        rows = homes.first_rows(homes.numbered(codes, *xy.T))  # a tree is slow with many equal points
        self._keys, self._rows = pd.Index(distinct), np.append(rows, -1)
        self._tree = cKDTree(np.column_stack([xy[rows], homes.APART * codes[rows]]), balanced_tree=False)

    def nearest(self, xy: Floats, keys: Ints | pd.Series, metres: float) -> Ints:
        codes, found = self._keys.get_indexer(keys), np.full(len(xy), -1)
        asked = np.flatnonzero((codes >= 0) & np.isfinite(xy[:, 0] + xy[:, 1]))
        points = np.column_stack([xy[asked], homes.APART * codes[asked]])
        found[asked] = self._rows[self._tree.query(points, distance_upper_bound=metres)[1]]
        return found
