"""Turn the caller's rows into training rows: usable, in order, described, and grouped into homes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.models import homes
from byroad.models.columns.schema import Schema, as_numbers
from byroad.models.columns.suspects import find_suspects
from byroad.models.near_repeats import sites
from byroad.models.training import Places, Training, number_groups, one_column
from byroad.network.frames import place_columns
from byroad.network.graph import Network
from byroad.network.locations import Points
from byroad.network.segments import middles_of
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.formatting import tally
from byroad.support.progress import log

_LARGEST_TARGET = 1e30  # sums of squares stay finite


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
    if coordinates := list(map(str, place_columns(points))):
        places = replace(places, table=places.table.drop(columns=coordinates, errors="ignore"))
    column, noted = one_column(target, "target"), getattr(points, "attrs", {})
    header = tuple(map(str, points.columns)) if isinstance(points, pd.DataFrame) else ()
    stated = _with_names(stated or Schema(), column.name, getattr(groups, "name", None), noted)
    stated = replace(stated, header=stated.header or header)
    values = as_numbers(column, "target")
    if len(values) != len(places):
        raise ByroadError(f"There are {len(places):,} points but {len(values):,} targets. Give one for each point.")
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
    counts = tally(left_out)
    if not usable.any():
        raise ByroadError(f"None of the {len(values):,} rows can be learned from ({counts or 'the table is empty'}).")
    if left_out:
        log.warning(f"Left out {sum(left_out.values()):,} of {len(values):,} rows: {counts}.")
    if groups is not None:
        places = replace(places, groups=one_column(groups, "groups").reset_index(drop=True))
    rows, place = _in_order(places, values, usable)
    known = places[rows]
    numbers = np.arange(len(rows), dtype=np.int32) if known.groups is None else number_groups(known.groups)
    training = Training(network, known, values[rows], numbers, place, rows, len(values), left_out, stated)
    training = training.described(stated, noted.get("units"))
    return _with_homes(without_suspects(training))


def _in_order(places: Places, values: Floats, usable: Bools) -> tuple[Ints, Ints]:
    """Order the usable rows by what they hold, so that shuffling them changes no sample, fold or tie."""
    rows, place = homes.order_by_place(places.locations if usable.all() else places.locations[usable])
    rows = rows if usable.all() else np.flatnonzero(usable)[rows]
    if homes.count(place) < len(rows):
        at = np.flatnonzero(np.bincount(place)[place] > 1)
        tied = places[rows[at]]
        labels = [] if tied.groups is None else [homes.hash_rows(tied.groups)]
        contents = homes.hash_rows(tied.locations.xy, values[rows[at]], tied.table)
        rows[at] = rows[at][np.lexsort([*labels, contents, place[at]])]
    return rows, place


def _with_homes(training: Training) -> Training:
    """Find the rows of one home or site, unless the caller's groups do. Dated ones that never repeat name sales."""
    is_labelled, groups = training.places.groups is not None, training.groups
    are_homes = homes.count(groups) < len(training) or (is_labelled and training.schema.date is None)
    has_keys = not are_homes and training.schema.target.is_price and not training.places.table.columns.empty
    keys = training.home_keys(training.places) if has_keys else None
    site = sites(training.locations.xy, training.place, training.values, training.days, keys)
    # Calibration sees to other groups' rows at the very same place, but not to copies beside it.
    if homes.count(site) == (homes.count(training.place) if are_homes else len(training)):
        return training
    if not is_labelled and not has_keys:
        return replace(training, groups=site)
    if not are_homes and not (is_labelled and training.schema.target.is_price and not training.screening.kept):
        groups = homes.numbered(site, *([] if keys is None else [keys]))
    # A register may list one sale on several rows.
    groups = homes.joined(groups, homes.numbered(site, training.values, training.days))
    found = replace(training, groups=groups)
    if "screening" in vars(training):  # it is slow, and the groups play no part in it
        vars(found)["screening"] = training.screening
    return found


def without_suspects(training: Training) -> Training:
    """Set nominal prices and missing-value codes aside, unless the user wants them kept."""
    if training.schema.keep_suspects:
        return training
    suspects = find_suspects(training.values, training.schema.target, training.places.table.index, training.rows)
    return training.without(suspects) if suspects else training


def _with_names(stated: Schema, target: Any, group: Any, noted: dict[str, Any]) -> Schema:
    """Add the names of the caller's columns, and what `read_points` noted."""
    name = stated.target.name or (None if target is None else str(target))
    return replace(
        stated,
        target=replace(stated.target, name=name, unit=stated.target.unit or noted.get("units", {}).get(name)),
        group=stated.group or (None if group is None else str(group)),
        reading=stated.reading or noted.get("reading", {}),
    )
