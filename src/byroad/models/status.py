"""Say how far each prediction can be trusted."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.models.columns.unlike import MANY_ROWS, Usual, telling_gaps
from byroad.models.intervals import Estimate
from byroad.models.training import Places, Training
from byroad.network.graph import Network
from byroad.network.locations import Locations
from byroad.support.arrays import Bools, Floats, sample_rows
from byroad.support.errors import ByroadError
from byroad.support.progress import log, quietly

STATUSES = ("ok", "extrapolated", "no_route", "off_network", "no_coordinates")

_USUAL_SHARE = 0.99
_MUCH_FURTHER = 1.5
_NEVER_FAR = 50.0  # metres
_SELDOM = 1 / 8  # of the share of rows that dead ends would get by their length
_DEAD_END_DEPTH = 3  # junctions
_PROBED_ROWS = 300
_MATTERS = 1.03  # the least widening for which a gap is worth a word
# Held-out rows can't show the error on what was never seen. benchmarks/unlike.py measures how these cover.
_UNSEEN_WIDENING = 1.25
_STREET_WIDENING = {True: (1.1, 1.1), False: (1.5, 2.0)}  # for a price or not: an unsampled class, and a dead end
_SEEN_ROWS_WORTH_A_WORD = 20
_SEEN_ROWS = (
    "These rows stand where the training rows do. If they are the training rows, they saw their own "
    "values and look too good: use `byroad fit --held-out FILE` (held_out_predictions) for honest ones, or "
    "--no-own-history (own_history=False) for a roll."
)


class Doubts:
    """Why each row is extrapolated ("" where it is not), and the factor by which its interval widens."""

    def __init__(self, count: int) -> None:
        self.reasons: NDArray[Any] = np.full(count, "", object)
        self.flagged: Bools = np.zeros(count, bool)
        self.widening: Floats = np.ones(count)
        self._odd_street: Bools = np.zeros(count, bool)

    def add(self, rows: Bools, reason: str, widening: float | Floats = 1.0) -> None:
        """Give the marked rows one more reason."""
        if rows.any():
            self.reasons[rows & self.flagged] += f"; {reason}"
            self.reasons[rows & ~self.flagged] = reason
            self.flagged |= rows
            self.widen(rows, widening)

    def add_street(self, rows: Bools, reason: str, widening: float) -> None:
        """A street is unlike the sampled ones in one way only: the first that is found."""
        self.add(rows & ~self._odd_street, f"street: {reason}", widening)
        self._odd_street |= rows

    def widen(self, rows: Bools, widening: float | Floats) -> None:
        """Errors from separate causes add in quadrature."""
        self.widening = np.where(rows, np.sqrt(self.widening**2 + np.square(widening) - 1), self.widening)


@dataclass(frozen=True)
class Familiar:
    """What the training rows are like. A place beyond these limits is extrapolated."""

    nearest: float  # metres by road to the nearest training point
    access: float
    kinds: tuple[int, ...]  # of the streets sampled
    dead_ends: bool = True  # whether they were sampled

    @classmethod
    def from_training(cls, training: Training, nearest: Floats) -> Familiar:
        """`nearest` has the distance from some training rows to the nearest row of another group."""
        kinds = np.unique(training.network.edge_roles.kind[training.locations.edge])
        network, edges = training.network, np.unique(training.locations.edge)
        is_dead_end = network.cached(_dead_ends)
        # Counts on main roads alone pass dead ends by, which shows even where the roads have no classes.
        expected = len(edges) * np.average(is_dead_end, weights=network.edge_length)
        avoided = is_dead_end[edges].sum() + 0.5 < _SELDOM * expected
        return cls(_limit(nearest), _limit(training.locations.access), tuple(kinds.tolist()), not avoided)

    def doubts(self, training: Training, locations: Locations, nearest: Floats) -> Doubts:
        """Judge places by where they are. `nearest` is by road, and infinite where there is no route."""
        doubts, placed = Doubts(len(locations)), locations.on_network
        doubts.add(~locations.has_coordinates, "place: no coordinates")
        doubts.add(locations.has_coordinates & ~placed, "place: too far from every road")
        doubts.add(np.isinf(nearest), "place: no route to any known point")
        doubts.add(np.isfinite(nearest) & (nearest > self.nearest), "place: far from the known points")
        doubts.add(placed & (locations.access > self.access), "place: far from its road")
        unsampled = ~np.isin(training.network.edge_roles.kind[locations.edge], self.kinds)
        for_class, for_dead_end = _STREET_WIDENING[training.schema.target.is_price]
        doubts.add_street(placed & unsampled, "of a class never sampled", for_class)
        if not self.dead_ends:
            is_dead_end = training.network.cached(_dead_ends)[locations.edge]
            doubts.add_street(placed & is_dead_end, "a dead end, of which hardly any were sampled", for_dead_end)
        return doubts


class RowChecks:
    """Checks new rows against a model's training rows."""

    def __init__(self, training: Training, attributes: list[str]) -> None:
        self._training, self._attributes = training, attributes
        self._shifts: dict[str, Floats] = {}

    @cached_property
    def _usual(self) -> dict[str, Usual]:
        training = self._training
        return {name: Usual.of(training.schema[name], training.places.table[name]) for name in self._attributes}

    @cached_property
    def _telling_gaps(self) -> set[str]:
        return telling_gaps(list(self._usual.values()))

    def refuse_unlike(self, places: Places, units: Mapping[str, str | None] | None = None) -> None:
        """Raise if a whole column is unlike its training column. `units` are those that its cells gave."""
        table, found = places.table, []
        for name, usual in self._usual.items():
            mismatch = usual.mismatch(table[name], (units or {}).get(name)) if name in table else None
            if mismatch and not (usual.column.kind == "category" and self._is_elsewhere(places)):
                found.append(f"The column {name!r} {mismatch}.")
        if found:
            raise ByroadError(f"{' '.join(found)} If the rows really are so, add --allow-unlike (allow_unlike=True).")

    def mention_unlike(self, places: Places) -> None:
        """Warn of unlike cells, for a caller that gives values with no status."""
        found = []
        for name, usual in self._usual.items():
            if name not in places.table:  # the estimator names all that are lacking
                return
            cells, encoded = places.table[name], places.encoded.column(usual.column)
            is_gap = np.isnan(encoded) & (name in self._telling_gaps)
            if count := np.count_nonzero(usual.unusable(cells, encoded) | is_gap | (usual.excess(encoded) > 0)):
                found.append(f"{name} ({count:,})")
        if found:
            log.warning(f"Some cells are empty or unlike the training rows': {', '.join(found)}. See predict_table.")

    def mention_seen(self, places: Places, nearest: Floats | None = None, *, is_dated: bool) -> None:
        """Say so when the rows asked about are the training rows. At another date they are a fair question."""
        if not places.own_history or (is_dated and places.as_of is not None):
            return
        seen = 0 if nearest is None or is_dated else np.count_nonzero(nearest == 0)
        usable = np.count_nonzero(places.locations.on_network)
        are_among = seen >= min(_SEEN_ROWS_WORTH_A_WORD, len(self._training)) and seen >= 0.99 * usable
        if are_among or self._training.came_from(places):
            log.warning(_SEEN_ROWS)

    def doubts(
        self, places: Places, nearest: Floats, familiar: Familiar, mae: float, estimate: Callable[[Places], Estimate]
    ) -> Doubts:
        """Judge each row. What an unknown attribute costs is measured with `estimate`, against the usual `mae`."""
        doubts, placed = familiar.doubts(self._training, places.locations, nearest), places.locations.on_network
        if not placed.any():
            return doubts
        unknown, gaps = {}, {}
        for name, usual in self._usual.items():
            cells, encoded = places.table[name], places.encoded.column(usual.column)
            unusable, excess = placed & usual.unusable(cells, encoded), usual.excess(encoded)
            problem = "category never seen" if usual.column.kind == "category" else "impossible value"
            doubts.add(unusable, f"{name}: {problem}", _UNSEEN_WIDENING)
            beyond = placed & (excess > 0)
            doubts.add(beyond, f"{name}: far outside the training range", _UNSEEN_WIDENING + np.log1p(excess))
            is_gap = placed & np.isnan(encoded) & ~unusable
            if len(cells) >= MANY_ROWS and cells.isna().all() and usual.gaps.mean() < 0.5:
                log.warning(f"The column {name!r} is empty throughout, so the predictions do without it.")
            elif name not in self._telling_gaps:
                is_gap[:] = False
            if (rows := unusable | beyond | is_gap).any():
                unknown[name], gaps[name] = rows, is_gap
        if unknown:
            self._add_unknown(doubts, unknown, gaps, self._shifts_without(list(unknown), mae, estimate))
        return doubts

    def _add_unknown(self, doubts: Doubts, unknown: dict[str, Bools], gaps: dict[str, Bools], shifts: Floats) -> None:
        """Widen by what the unknown attributes move predictions together, as areas and rooms go the same way."""
        marks = np.column_stack(list(unknown.values()))
        rows = np.flatnonzero(marks.any(axis=1))
        patterns, pattern = np.unique(marks[rows], axis=0, return_inverse=True)
        widening = np.ones(len(marks))
        widening[rows] = np.array([np.hypot(1, np.abs(each @ shifts).mean()) for each in patterns])[pattern.ravel()]
        for name, is_gap in gaps.items():
            doubts.add(is_gap & (widening >= _MATTERS), f"{name}: missing")
        doubts.widen(doubts.flagged, widening)

    def _shifts_without(self, names: list[str], mae: float, estimate: Callable[[Places], Estimate]) -> Floats:
        """Give attributes × some training rows: how far emptying the one moves the other, in its usual errors."""
        if new := [name for name in names if name not in self._shifts]:
            rows = sample_rows(len(self._training), _PROBED_ROWS)
            known = replace(self._training.places[rows], own=rows, own_history=False)  # or each is its own twin
            with quietly():
                whole = estimate(known)
                usual_error = mae * (whole.spread / whole.spread.mean() if whole.spread.all() else 1)
                for name in new:
                    emptied = estimate(replace(known, table=known.table.assign(**{name: np.nan})))
                    shifts = (emptied.value - whole.value) / usual_error if mae > 0 else np.zeros(len(known))
                    self._shifts[name] = np.nan_to_num(shifts)
        return np.array([self._shifts[name] for name in names])

    def _is_elsewhere(self, places: Places) -> bool:
        """Whether the rows lie apart from the training rows, where new districts and postcodes are to be expected."""
        training, locations = self._training, places.locations[places.locations.on_network]
        if not len(locations):
            return True
        new = training.neighbours(locations[sample_rows(len(locations), _PROBED_ROWS)], 1).distances
        old = training.others(sample_rows(len(training), _PROBED_ROWS), 1).distances
        return bool(np.median(new) > np.quantile(old, 0.9, method="lower"))


def statuses(locations: Locations, nearest: Floats, extrapolated: Bools) -> NDArray[Any]:
    """Give each row the last of STATUSES that applies to it."""
    applies = [~locations.has_coordinates, ~locations.on_network, np.isinf(nearest), extrapolated]
    return np.array(STATUSES, object).take(np.select(applies, [4, 3, 2, 1], 0))


def main_causes(amounts: Mapping[str, float]) -> list[tuple[str, float]]:
    """Sum what is given for whole `reason` cells by each reason in them, and give the four largest."""
    causes: dict[str, float] = {}
    for reasons, amount in amounts.items():
        causes |= {cause: causes.get(cause, 0) + amount for cause in reasons.split("; ")}
    return sorted(causes.items(), key=lambda pair: -pair[1])[:4]


def _dead_ends(network: Network) -> Bools:
    """Mark the edges that lead nowhere but to other such edges."""
    nodes, is_dead_end = network.edge_nodes, np.zeros(network.n_edges, bool)
    for _ in range(_DEAD_END_DEPTH):
        degree = np.bincount(nodes[~is_dead_end].ravel(), minlength=network.n_nodes)
        is_dead_end |= (degree[nodes] == 1).any(axis=1)
    return is_dead_end


def _limit(metres: Floats) -> float:
    finite = metres[np.isfinite(metres)]
    return max(_NEVER_FAR, _MUCH_FURTHER * float(np.quantile(finite, _USUAL_SHARE))) if len(finite) else _NEVER_FAR
