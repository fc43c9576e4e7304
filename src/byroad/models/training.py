"""The rows that a model learns from, and the rows that it is asked about."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.models.columns.schema import Schema, as_dates, as_numbers
from byroad.models.columns.suspects import find_suspects
from byroad.models.columns.target_kind import with_kind
from byroad.network.diagnose import check_on_network
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points, other_columns
from byroad.network.search.nearest import Neighbours, RoadIndex
from byroad.network.segments import middles_of
from byroad.support.arrays import Floats, Ints
from byroad.support.dates import require_dates
from byroad.support.errors import ByroadError
from byroad.support.progress import log

if TYPE_CHECKING:
    from byroad.models.straight import StraightIndex

_LARGEST_TARGET = 1e30  # sums of squares stay finite


@dataclass(frozen=True, eq=False)
class Places:
    """Rows with their locations. `table` has the caller's other columns, and keeps the caller's index."""

    locations: Locations
    table: pd.DataFrame
    as_of: pd.Timestamp | None = None  # the date of rows that have none
    groups: pd.Series | None = None  # the caller's name for each row's home or site
    own_history: bool = True  # whether a home's own training rows may count

    @classmethod
    def locate(
        cls,
        network: Network,
        points: Points,
        as_of: Any = None,
        groups: ArrayLike | None = None,
        own_history: bool = True,
    ) -> Places:
        """Attach points to the network; it is an error if most of them miss it."""
        locations = network.locate(points)
        check_on_network(network, points, locations)
        labels = None if groups is None else _one_column(groups, "groups").reset_index(drop=True)
        if labels is not None and len(labels) != len(locations):
            raise ByroadError(
                f"There are {len(locations):,} points but {len(labels):,} groups. Give one for each point."
            )
        date = None if as_of is None else require_dates([as_of], "as_of").iloc[0]
        return cls(locations, other_columns(points, len(locations)), date, labels, own_history)

    def __len__(self) -> int:
        return len(self.locations)

    def __getitem__(self, rows: Ints) -> Places:
        groups = None if self.groups is None else self.groups.iloc[rows]
        return replace(self, locations=self.locations[rows], table=self.table.iloc[rows], groups=groups)


@dataclass(frozen=True, eq=False)
class Training:
    """The usable training rows. Arrays here count those alone; `rows` leads back to the caller's."""

    network: Network
    places: Places
    values: Floats
    groups: Ints  # int32, from 0
    rows: Ints
    n_rows: int  # how many the caller gave
    left_out: dict[str, int]  # by reason
    schema: Schema

    def __len__(self) -> int:
        return len(self.values)

    @property
    def locations(self) -> Locations:
        return self.places.locations

    @property
    def target(self) -> str | None:
        """The name of what is predicted, such as "price per area"."""
        return self.schema.target.label

    def described(self, stated: Schema, units: dict[str, str] | None = None) -> Training:
        """Fill in what `stated` leaves open from these rows, whose dates are parsed once and for all."""
        table, schema = self.places.table, stated.describing(self.places.table, units or {})
        dates = {each.name: as_dates(table[each.name]) for each in schema.columns if each.kind == "date"}
        schema = with_kind(schema, table, self.locations, self.values)
        return replace(self, places=replace(self.places, table=table.assign(**dates)), schema=schema)

    def subset(self, rows: Ints) -> Training:
        """Keep some of the rows, as for a fold."""
        kept = self.places[rows], self.values[rows], _number_groups(self.groups[rows]), self.rows[rows]
        return Training(self.network, *kept, self.n_rows, self.left_out, self.schema)

    def for_caller(self, values: Floats) -> Floats:
        """Spread one value a training row over the caller's rows, with NaN for those left out."""
        spread = np.full(self.n_rows, np.nan)
        spread[self.rows] = values
        return spread

    def came_from(self, places: Places) -> bool:
        """Whether these places are those of the caller's whole table, with any rows that were left out."""
        return len(places) == self.n_rows and np.array_equal(places.locations.xy[self.rows], self.locations.xy)

    @cached_property
    def index(self) -> RoadIndex:
        return RoadIndex(self.network, self.locations)

    @cached_property
    def straight_index(self) -> StraightIndex:
        from byroad.models.straight import StraightIndex

        return StraightIndex(self.locations.xy, self.groups)

    def neighbours(self, queries: Locations, k: int, groups: Ints | None = None) -> Neighbours:
        """Find neighbours by road, or in a straight line for the queries that reach none.

        With `groups` (numbered as `self.groups`), a query passes over its own group.
        """
        found = self.index.nearest(queries, k, groups, self.groups)
        stranded = np.flatnonzero((found.rows[:, 0] < 0) & queries.on_network)
        if len(stranded):
            own = None if groups is None else groups[stranded]
            found.distances[stranded], found.rows[stranded] = self.straight_index.nearest(queries.xy[stranded], k, own)
        return found

    def others(self, rows: Ints, k: int) -> Neighbours:
        """Find the neighbours of training rows, outside each row's own group."""
        return self.neighbours(self.locations[rows], k, self.groups[rows])

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the indexes, which are quicker to rebuild than to send."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


def gather_training(
    network: Network, points: Points | Places, target: ArrayLike, groups: ArrayLike | None, stated: Schema | None = None
) -> Training:
    """Locate the rows, and leave out those that can't be used, counting them by reason.

    The schema keeps what is `stated`, by the user or by an earlier fit, and takes the rest from the rows.
    """
    if not isinstance(network, Network):
        raise ByroadError("The estimator's first argument must be a Network, such as byroad.read_network(path) gives.")
    places = points if isinstance(points, Places) else Places.locate(network, points, groups=groups)
    places = replace(places, locations=middles_of(places.locations))  # a known line informs from its middle
    column, noted = _one_column(target, "target"), getattr(points, "attrs", {})
    header = tuple(map(str, points.columns)) if isinstance(points, pd.DataFrame) else ()
    stated = _with_names(stated or Schema(), column.name, getattr(groups, "name", None), noted)
    stated = replace(stated, header=stated.header or header)
    values = as_numbers(column, "target")
    numbered = np.arange(len(places), dtype=np.int32) if groups is None else _number_groups(groups)
    if len(values) != len(places):
        raise ByroadError(f"There are {len(places):,} points but {len(values):,} targets. Give one for each point.")
    everything = places, values, numbered, np.arange(len(values)), len(values)
    located, has_target = places.locations, np.abs(values) < _LARGEST_TARGET
    usable = located.on_network & has_target
    left_out = {}
    if not usable.all():
        reasons = {
            "no coordinates": ~located.has_coordinates,
            "off the network": located.has_coordinates & ~located.on_network,
            "no target value": located.on_network & ~has_target,
        }
        left_out = {reason: int(rows.sum()) for reason, rows in reasons.items() if rows.any()}
    counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    if not usable.any():
        raise ByroadError(f"None of the {len(values):,} rows can be learned from ({counts or 'the table is empty'}).")
    training = Training(network, *everything, left_out, stated)
    if left_out:
        log.warning(f"Left out {sum(left_out.values()):,} of {len(values):,} rows: {counts}.")
        training = training.subset(np.flatnonzero(usable))
    training = training.described(stated, noted.get("units"))
    return training if stated.keep_suspects else _without_suspects(training)


def _without_suspects(training: Training) -> Training:
    suspects = find_suspects(training.values, training.schema.target, training.places.table.index)
    if not suspects:
        return training
    left_out = training.left_out | {reason: int(rows.sum()) for reason, rows in suspects.items()}
    kept = training.subset(np.flatnonzero(~np.any(list(suspects.values()), axis=0)))
    return replace(kept, left_out=left_out).described(training.schema)


def _with_names(stated: Schema, target: Any, group: Any, noted: dict[str, Any]) -> Schema:
    """Add the names of the caller's columns, and what `read_points` noted."""
    name = stated.target.name or (None if target is None else str(target))
    return replace(
        stated,
        target=replace(stated.target, name=name, unit=stated.target.unit or noted.get("units", {}).get(name)),
        group=stated.group or (None if group is None else str(group)),
        reading=stated.reading or noted.get("reading", {}),
    )


def _one_column(given: Any, role: str) -> pd.Series:
    """Take a table or an array with a single column as that column, as scikit-learn does."""
    if np.ndim(given) == 2 and np.shape(given)[1] == 1:
        return given.iloc[:, 0] if isinstance(given, pd.DataFrame) else pd.Series(np.ravel(given))
    if np.ndim(given) != 1:
        raise ByroadError(f'The {role} must be one column with a value for each point, such as table["name"].')
    return pd.Series(given, copy=False)


def _number_groups(groups: Any) -> Ints:
    """Number the groups from 0. A row with no group is in one of its own."""
    codes, labels = pd.factorize(_one_column(groups, "groups"))
    codes[codes < 0] = len(labels) + np.arange(np.count_nonzero(codes < 0))
    return np.asarray(codes, np.int32)
