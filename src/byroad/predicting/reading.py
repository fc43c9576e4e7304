"""Read a file's rows for a fitted model: as the kinds that it learned from, whatever a batch's own cells suggest."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from byroad.io.tables.coordinates import find_coordinates
from byroad.io.tables.formats import open_table
from byroad.io.tables.notation import Cells, is_text
from byroad.io.tables.options import ReadOptions
from byroad.io.tables.values import Kind, ValueReader, describe_misfits, to_frame
from byroad.models.base import RoadRegressor
from byroad.models.columns.unlike import mention_other_dates
from byroad.models.status import RowChecks
from byroad.models.training import Places
from byroad.network.crs import reproject
from byroad.network.graph import Network
from byroad.network.search.snap import snap
from byroad.support.columns import find_column, match_name
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_KINDS = {"number": Kind.NUMBER, "flag": Kind.YES_NO, "date": Kind.DATE, "category": Kind.TEXT}


@dataclass(frozen=True)
class RowOptions:
    """How to read the points, as `read_points` does, and how to take them, as `predict_table` does."""

    reading: ReadOptions
    as_of: Any = None
    groups: str | None = None  # a column; by default the one that had the groups or ids in training
    own_history: bool = True
    allow_unlike: bool = False
    max_access: float | None = None  # metres, in place of the network's own

    def network_of(self, model: RoadRegressor[Any]) -> Network:
        """Give the network that the points attach to."""
        network = model.training_.network
        return network if self.max_access is None else replace(network, max_access=self.max_access)


class PlaceReader:
    """Turns each of `table.batches()` into places, with the model's attributes, date and groups."""

    def __init__(self, model: RoadRegressor[Any], path: Path, options: RowOptions) -> None:
        self._model, self._options = model, options
        schema, reading = model.schema_, options.reading
        self.table = table = open_table(path, reading.layer, reading.encoding, schema.reading)
        self.coordinates = find_coordinates(table, reading.x, reading.y, reading.crs)
        self.network = options.network_of(model)
        found = {name: match_name(name, table.names) for name in filter(None, [*model.attributes_, model.date_])}
        if missing := [name for name in model.attributes_ if found[name] is None]:
            raise ByroadError(
                f"The model needs {', '.join(map(repr, missing))}, which {path.name} lacks. "
                "Add or rename those columns; cells may be empty where a value is not known."
            )
        self._columns = {name: own for name, own in found.items() if own is not None}
        self._kinds = {name: _KINDS[schema[name].kind] for name in self._columns}
        if options.groups is None:
            self._groups = match_name(schema.home or "", table.names)
        else:
            self._groups = find_column(options.groups, table.names)
        self._values = ValueReader(table, reading.decimal, reading.date_order)
        self._misfits: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._is_checked = options.allow_unlike
        self._check_kinds(table.head)

    def read(self, cells: pa.Table) -> Places:
        """Locate a batch. The first is refused if a whole column of it is unlike the training column."""
        network, place, options = self.network, self.coordinates, self._options
        if place.are_shapes:
            locations = network.locate(place.shapes(cells))
        else:
            locations = snap(network, reproject(place.xy(cells), place.crs, network.crs))
        groups = None if self._groups is None else self._text(self._groups, cells)
        located = Places.locate(network, locations, options.as_of, groups, options.own_history)
        places = replace(located, table=self.attributes(cells))
        if not self._is_checked:
            units = {name: self._values.units.get(own) for name, own in self._columns.items()}
            RowChecks(self._model.training_, self._model.attributes_).refuse_unlike(places, units)
            self._is_checked = True
        return places

    def mention_misfits(self) -> None:
        """Say which cells of all the batches could not be read."""
        for name, count in self._misfits.items():
            log.warning(
                f"{describe_misfits(name, self._kinds[name], count, self._examples[name])} They count as empty."
            )

    def mention_dates(self) -> None:
        """Say so if the file lacks the model's date column. Call it last of all, where it is seen."""
        date = self._model.date_
        if date is not None and date not in self._columns and self._options.as_of is None:
            head = self.table.head
            others = {name: self._text(name, head) for name in head.column_names if _is_plain(head[name])}
            if not mention_other_dates(pd.DataFrame(others), self._model.schema_):
                is_price = self._model.schema_.target.is_price
                when = "are valued at one date" if is_price else "get the mean over the training period"
                log.info(f"There is no column {date!r}, so all rows {when}. Choose another with --as-of.")

    def attributes(self, cells: pa.Table) -> pd.DataFrame:
        """Give a batch's attributes and date, under the model's names for them."""
        columns = {}
        for name in self._kinds:
            columns[name], misfits = self._read(name, cells)
            if len(misfits):
                self._misfits[name] += len(misfits)
                self._examples.setdefault(name, misfits[0].as_py())
        return to_frame(columns, len(cells))

    def _text(self, name: str, cells: pa.Table) -> pd.Series:
        return self._values.read(name, cells[name], Kind.TEXT)[0].to_pandas()

    def _read(self, name: str, cells: pa.Table) -> tuple[Cells, Cells]:
        return self._values.read(self._columns[name], cells[self._columns[name]], self._kinds[name])

    def _check_kinds(self, head: pa.Table) -> None:
        for name, kind in self._kinds.items():
            values, misfits = self._read(name, head)
            if len(misfits) > len(values) - values.null_count:
                raise ByroadError(
                    f"The model needs {kind.value} in {name!r}, but its values are like {misfits[0].as_py()[:40]!r}. "
                    "Write them as in the training file."
                )


def _is_plain(cells: Cells) -> bool:
    return is_text(cells) or pa.types.is_primitive(cells.type)
