"""The rows that a model learns from, and the rows that it is asked about."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.models import homes
from byroad.models.columns.encoded import EncodedTable
from byroad.models.columns.schema import Schema, as_dates, days
from byroad.models.columns.screening import IDS, Screening, screen_columns
from byroad.models.columns.target_kind import with_kind
from byroad.models.time.period import Period
from byroad.network.diagnose import locate_checked
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points, other_columns
from byroad.network.search.nearest import Neighbours, RoadIndex
from byroad.support.arrays import Bools, Floats, Ints, sample_rows
from byroad.support.columns import match_name
from byroad.support.dates import parse_dates, to_days
from byroad.support.errors import ByroadError

if TYPE_CHECKING:
    from byroad.models.straight import StraightIndex

_NO_TABLE = EncodedTable(pd.DataFrame())
_ROWS_PER_PLACE = 4  # in a sample, or as many as most places have
_BOUNDS = (1, 100)  # a target that reaches one of these and never passes it is a share

# What is held out with a row: its group and all at its place; the same but for a group that is a district;
# its group; or just its copies.
HoldOut: TypeAlias = Literal["place", "address", "home", "row"]


@dataclass(frozen=True, eq=False)
class Places:
    """Rows with their locations. `table` has the caller's other columns, and keeps the caller's index."""

    locations: Locations
    table: pd.DataFrame
    as_of: Period | None = None  # what every row is valued at, whatever its own date
    groups: pd.Series | None = None  # the caller's name for each row's home or site
    own_history: bool = True  # whether a home's own training rows may count
    own: Ints | None = None  # a training row of each row's own home, or -1; None until a model has looked
    encoded: EncodedTable = field(default=_NO_TABLE, repr=False, metadata={"derived": True})  # always of `table`

    def __post_init__(self) -> None:
        if self.encoded.table is not self.table:
            object.__setattr__(self, "encoded", EncodedTable(self.table))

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
        locations = locate_checked(network, points)
        labels = None if groups is None else one_column(groups, "groups").reset_index(drop=True)
        if labels is not None and len(labels) != len(locations):
            raise ByroadError(
                f"There are {len(locations):,} points but {len(labels):,} groups. Give one for each point."
            )
        period = None if as_of is None else Period.of(as_of)
        return cls(locations, other_columns(points, len(locations)), period, labels, own_history)

    def spelt_as(self, names: Iterable[str]) -> Places:
        """Rename the columns that differ from these names only in letter case."""
        renamed = {found: name for name in names if (found := match_name(name, self.table.columns)) not in (None, name)}
        return replace(self, table=self.table.rename(columns=renamed)) if renamed else self

    def __len__(self) -> int:
        return len(self.locations)

    def __getitem__(self, rows: Ints) -> Places:
        groups = None if self.groups is None else self.groups.iloc[rows]
        own = None if self.own is None else self.own[rows]
        kept = self.encoded.take(rows)
        return replace(self, locations=self.locations[rows], table=kept.table, groups=groups, own=own, encoded=kept)


@dataclass(frozen=True, eq=False)
class Training:
    """The usable training rows. `rows` leads back to the caller's, whose order plays no part."""

    network: Network
    places: Places
    values: Floats
    groups: Ints  # int32, from 0: the homes or sites, by the caller's groups or else by the rows themselves
    place: Ints  # the same for rows at one place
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
        schema = with_kind(schema, self.locations, self.values).reaching_zero()
        return replace(self, places=replace(self.places, table=table.assign(**dates)), schema=schema)

    def subset(self, rows: Ints) -> Training:
        """Keep some of the rows, as for a fold."""
        groups, place = homes.numbered(self.groups[rows]), homes.numbered(self.place[rows])
        return replace(
            self, places=self.places[rows], values=self.values[rows], groups=groups, place=place, rows=self.rows[rows]
        )

    def without(self, marked: dict[str, Bools]) -> Training:
        """Set the marked rows aside, count them by reason, and describe the rest anew."""
        left_out = self.left_out | {reason: int(rows.sum()) for reason, rows in marked.items()}
        kept = self.subset(np.flatnonzero(~np.any(list(marked.values()), axis=0)))
        return replace(kept, left_out=left_out).described(self.schema)

    def grouped(self, groups: Ints) -> Training:
        """Give the same rows in other groups."""
        if groups is self.groups:
            return self
        regrouped = replace(self, groups=groups)
        vars(regrouped)["index"] = self.index
        return regrouped

    def by(self, held: HoldOut) -> Training:
        """Give the same rows, grouped by what is held out together."""
        if held == "place":
            return self._by_place
        if held == "address":
            return self._by_address
        return self._by_row if held == "row" else self

    @cached_property
    def _by_place(self) -> Training:
        groups = homes.joined(self.groups, self.place)
        return self if homes.count(groups) == homes.count(self.groups) else self.grouped(groups)

    @cached_property
    def _by_address(self) -> Training:
        return self.grouped(homes.joined(self.by_home, self.place)) if self.in_district.any() else self._by_place

    @cached_property
    def by_home(self) -> Ints:
        """The groups, with each district split into its homes or sites."""
        if not self.in_district.any():
            return self.groups
        own = homes.numbered(self.place, self.home_keys(self.places))
        return homes.numbered(np.where(self.in_district, -1 - own, self.groups))

    @cached_property
    def _by_row(self) -> Training:
        is_plain = homes.count(self.groups) == len(self)
        return self if is_plain else self.grouped(homes.numbered(self.groups, self.values, self.days))

    @cached_property
    def days(self) -> Floats:
        """Each row's date, as days since 1970; NaN for none."""
        return np.full(len(self), np.nan) if self.schema.date is None else days(self.places.table[self.schema.date])

    @cached_property
    def in_district(self) -> Bools:
        """Mark the rows whose group is too large to be one home or site."""
        return homes.is_district(self.locations.xy, self.groups, self.place, not self.schema.target.is_price)

    @cached_property
    def screening(self) -> Screening:
        """Which columns are attributes, and why the others are not."""
        table = self.places.table
        screening = screen_columns(table, self.values, self.schema.date, self.locations.xy)
        labels = {name: "the groups" for name in screening.kept if _are_labels(table[name], self.places.groups)}
        if 2 * homes.count(self.place) < len(self):  # a site's number looks like an id only once among its readings
            once = homes.first_rows(self.place)
            by_site = screen_columns(table[list(screening.kept)].iloc[once], self.values[once]).left_out
            labels |= {name: IDS for name, reason in by_site.items() if reason == IDS}
        kept = tuple(name for name in screening.kept if name not in labels)
        return replace(screening, kept=kept, left_out=screening.left_out | labels)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that the target can be, as far as its values show."""
        low, high = float(self.values.min()), float(self.values.max())
        is_share = low >= 0 and high in _BOUNDS and (high == 1 or np.mean(self.values == high) > 0.02)
        return 0.0 if low >= 0 else -np.inf, high if is_share else np.inf

    @cached_property
    def is_yes_no(self) -> bool:
        return self.bounds == (0, 1) and not (self.values % 1).any()

    def home_keys(self, places: Places) -> Ints:
        """Give what tells the homes at one place apart: their attributes. A site is all that stands at its place."""
        names = self.screening.kept if self.schema.target.is_price else ()
        return homes.hash_rows(
            places.encoded.matrix(self.schema.select(list(names))) if names else np.zeros(len(places))
        )

    def sample(self, most: int) -> Ints:
        """Pick rows to tune or calibrate on. No crowded place may outweigh the rest."""
        groups = self.by("place").groups
        if homes.count(groups) == len(self):
            return sample_rows(len(self), most)
        sizes = np.bincount(groups)
        share = max(_ROWS_PER_PLACE, np.quantile(sizes, 0.95, method="lower")) / sizes
        rows = np.flatnonzero(np.random.default_rng(0).random(len(self)) < share[groups])
        return rows[sample_rows(len(rows), most)]

    def for_caller(self, values: Floats) -> Floats:
        """Spread one value a training row over the caller's rows, with NaN for those left out."""
        spread = np.full(self.n_rows, np.nan)
        spread[self.rows] = values
        return spread

    @cached_property
    def positions(self) -> Ints:
        """Where each of the caller's rows is here; -1 for those left out."""
        positions = np.full(self.n_rows, -1)
        positions[self.rows] = np.arange(len(self))
        return positions

    def came_from(self, places: Places) -> bool:
        """Whether these places are those of the caller's whole table, with any rows that were left out."""
        if len(places) != self.n_rows or not np.array_equal(places.locations.xy[self.rows], self.locations.xy):
            return False
        dates = places.table.get(self.schema.date or "")
        return dates is None or np.array_equal(to_days(parse_dates(dates))[self.rows], self.days, equal_nan=True)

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
        if homes.count(self.place) == len(self):
            return self.neighbours(self.locations[rows], k, self.groups[rows])
        search = homes.numbered(self.place[rows], self.groups[rows])  # a site's readings share one
        asked = rows[homes.first_rows(search)]
        return self.neighbours(self.locations[asked], k, self.groups[asked]).take(search)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the indexes, which are quicker to rebuild than to send."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


def _are_labels(cells: pd.Series, groups: pd.Series | None) -> bool:
    """Only text counts: a measure such as the area may well differ between all homes too."""
    if groups is None or cells.dtype.kind not in "OU":
        return False
    ours, theirs = homes.numbered(homes.hash_rows(cells)), number_groups(groups)
    return homes.count(ours) == homes.count(theirs) == homes.count(homes.numbered(ours, theirs))


def one_column(given: Any, role: str) -> pd.Series:
    """Take a table or an array with a single column as that column, as scikit-learn does."""
    if np.ndim(given) == 2 and np.shape(given)[1] == 1:
        return given.iloc[:, 0] if isinstance(given, pd.DataFrame) else pd.Series(np.ravel(given))
    if np.ndim(given) != 1:
        raise ByroadError(f'The {role} must be one column with a value for each point, such as table["name"].')
    return pd.Series(given, copy=False)


def number_groups(groups: Any) -> Ints:
    """Number the groups from 0. A row with no group is in one of its own."""
    codes, labels = pd.factorize(one_column(groups, "groups"))
    codes[codes < 0] = len(labels) + np.arange(np.count_nonzero(codes < 0))
    return np.asarray(codes, np.int32)
