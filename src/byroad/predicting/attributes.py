"""Read the columns that a model needs as the kinds that it learned from, whatever a batch's own cells suggest."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa

from byroad.io.tables.notation import Cells, DateOrder, Decimal
from byroad.io.tables.source import Table
from byroad.io.tables.values import Kind, ValueReader, describe_misfits, to_frame
from byroad.models.base import RoadRegressor
from byroad.support.columns import find_column
from byroad.support.errors import ByroadError
from byroad.support.progress import log

_KINDS = {"number": Kind.NUMBER, "flag": Kind.YES_NO, "date": Kind.DATE, "category": Kind.TEXT}


class AttributeReader:
    """Reads a model's attributes and date from the batches of one table."""

    def __init__(
        self, model: RoadRegressor[Any], table: Table, decimal: Decimal | None, date_order: DateOrder | None
    ) -> None:
        self._kinds, date = {name: _KINDS[model.schema_[name].kind] for name in model.attributes_}, model.date_
        present = {name.casefold() for name in table.names}
        if missing := [name for name in self._kinds if str(name).casefold() not in present]:
            raise ByroadError(
                f"The model needs {', '.join(map(repr, missing))}, which {table.path.name} lacks. "
                "Add or rename those columns; cells may be empty where a value is not known."
            )
        if date is not None and date.casefold() in present:
            self._kinds[date] = Kind.DATE
        elif date is not None:
            log.info(f"There is no column {date!r}, so all rows are valued as of --as-of, or the last training date.")
        self._columns = {name: find_column(str(name), table.names) for name in self._kinds}
        self._values = ValueReader(table, decimal, date_order)
        self._misfits: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._check_kinds(table.head)

    def read(self, cells: pa.Table) -> pd.DataFrame:
        """Give a batch's attributes, under the model's names for them."""
        columns = {}
        for name in self._kinds:
            columns[name], misfits = self._read(name, cells)
            if len(misfits):
                self._misfits[name] += len(misfits)
                self._examples.setdefault(name, misfits[0].as_py())
        return to_frame(columns, len(cells))

    def mention_misfits(self) -> None:
        """Say which cells of all the batches could not be read."""
        for name, count in self._misfits.items():
            log.warning(
                f"{describe_misfits(name, self._kinds[name], count, self._examples[name])} They count as empty."
            )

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
