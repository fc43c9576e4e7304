"""The outcome of an evaluation, as tables and as JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from byroad.evaluation.answers import Answer, notebook_summary
from byroad.evaluation.evaluating.chasing import Chasing
from byroad.evaluation.evaluating.strata import EMPTY
from byroad.evaluation.metrics import Tested
from byroad.models.base import RoadRegressor
from byroad.support.formatting import jsonable


@dataclass(frozen=True, eq=False)
class Findings:
    """What `evaluate` measured. Each table has a row of measures for each stratum."""

    model: RoadRegressor[Any]
    overall: pd.Series
    by: dict[str, pd.DataFrame]  # by column
    by_month: pd.DataFrame  # empty without dates
    by_decile: pd.DataFrame
    new_rows: pd.Series | None  # the measures without the rows that were trained on, where there are both
    predictions: pd.DataFrame  # a row for each that was scored, on the index of the points
    tested: Tested
    n_rows: int  # how many were given
    left_out: dict[str, int]  # by reason
    trained_on: int
    outliers: int  # among the ratios
    sales_chasing: Chasing | None
    options: dict[str, Any]  # level, where, trim, as_of and own_history

    @property
    def is_price(self) -> bool:
        return self.model.schema_.target.is_price

    @property
    def months(self) -> str:
        """The first and the last, such as "2010-01 to 2010-07"; empty without dates."""
        months = [month for month in self.by_month.index if month != EMPTY]
        return " to ".join(dict.fromkeys(months[:1] + months[-1:]))

    @property
    def strata(self) -> list[tuple[str, pd.DataFrame]]:
        """Every table that has rows, with what it goes by."""
        tables = [*self.by.items(), ("month", self.by_month), ("decile of value", self.by_decile)]
        return [(name, table) for name, table in tables if len(table)]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Findings):
    """What `evaluate` found. Print it for the verdict."""

    verdict: dict[str, Answer]  # by question
    notes: list[str]  # what a reader must know to trust the figures

    def to_json(self) -> dict[str, Any]:
        """Give everything but the predictions, in types that JSON holds. What is undefined is None."""
        model, chasing, target = self.model, self.sales_chasing, self.model.schema_.target
        answer: dict[str, Any] = jsonable(
            {
                "target": target.label,
                "kind": target.kind,
                "unit": target.unit,
                "verdict": {question: str(answer) for question, answer in self.verdict.items()},
                "notes": self.notes,
                "overall": self.overall.to_dict(),
                "by": {name: table.to_dict("index") for name, table in self.by.items()},
                "by_month": self.by_month.to_dict("index"),
                "by_decile": self.by_decile.to_dict("index"),
                "trained_on": self.trained_on,
                "new_rows": None if self.new_rows is None else self.new_rows.to_dict(),
                "sales_chasing": chasing and {"detected": chasing.detected, **asdict(chasing)},
                "data": {
                    "rows": self.n_rows,
                    "used": len(self.tested),
                    "left_out": self.left_out,
                    "outliers": self.outliers,
                    "statuses": self.predictions["status"].astype(str).value_counts().to_dict(),
                },
                "model": {
                    "name": type(model).__name__,
                    "release": model.release_,
                    "fit_date": model.fit_date_,
                    "held_out_mae": model.calibration_.mae,
                },
                **self.options,
            }
        )
        return answer

    def __repr__(self) -> str:
        return "\n".join(map(str, [*self.verdict.values(), *self.notes]))

    def _repr_html_(self) -> str:
        shown = self.overall.filter(["n", "mae", "rmse", "bias", "coverage", "median_ratio", "cod"]).dropna()
        return notebook_summary(shown.to_frame("overall").T, repr(self))
