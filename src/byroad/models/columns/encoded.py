"""A table's columns as numbers, worked out once."""

from __future__ import annotations

import numpy as np
import pandas as pd

from byroad.models.columns.schema import Column, Columns
from byroad.support.arrays import Floats, Ints, read_only

_MOST_ROWS = 5000  # a longer table's numbers aren't kept, as their memory then matters more than pandas' overhead


class EncodedTable:
    """One prediction reads each column several times, and for a few rows that costs more than the model does."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._numbers: dict[Column, Floats] = {}

    def column(self, column: Column) -> Floats:
        """Give what `column.encode` does."""
        if (numbers := self._numbers.get(column)) is None:
            numbers = read_only(column.encode(self.table[column.name]))
            if len(numbers) <= _MOST_ROWS:
                self._numbers[column] = numbers
        return numbers

    def matrix(self, columns: Columns) -> Floats:
        """Give what `columns.encode` does."""
        if all(column in self._numbers for column in columns.each) and columns.each:
            return np.column_stack([self._numbers[column] for column in columns.each])
        matrix = columns.encode(self.table)
        if len(matrix) <= _MOST_ROWS:
            self._numbers.update(zip(columns.each, read_only(matrix.T.copy()), strict=True))
        return matrix

    def take(self, rows: Ints) -> EncodedTable:
        """Keep some rows, with their numbers."""
        taken = EncodedTable(self.table.iloc[rows])
        if len(taken.table) <= _MOST_ROWS:
            taken._numbers = {column: read_only(numbers[rows]) for column, numbers in self._numbers.copy().items()}
        return taken
