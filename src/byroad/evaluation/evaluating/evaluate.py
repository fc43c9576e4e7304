"""Set a fitted model against new known values: its error, bias and coverage, and for prices a ratio study."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from byroad.evaluation.evaluating import strata
from byroad.evaluation.evaluating.chasing import check_chasing, trained_on
from byroad.evaluation.evaluating.evaluation import Evaluation, Findings
from byroad.evaluation.evaluating.verdict import judge
from byroad.evaluation.filters import NOT_SELECTED, Where
from byroad.evaluation.metrics import Tested
from byroad.evaluation.ratio_study import RatioStudy, outliers
from byroad.evaluation.task import Task, prepare
from byroad.models.base import RoadRegressor
from byroad.models.columns.schema import Schema
from byroad.models.columns.suspects import find_suspects
from byroad.models.time.period import Period
from byroad.network.frames import with_geometry
from byroad.support.arrays import Bools, Ints
from byroad.support.columns import find_column, match_name
from byroad.support.dates import parse_dates
from byroad.support.errors import ByroadError
from byroad.support.formatting import tally
from byroad.support.progress import log, step

_LEVEL_TOLERANCE = 0.05  # the IAAO's, for a stratum's level against the overall one
_FEWEST_TO_STAND_OUT = 10


def evaluate(
    model: RoadRegressor[Any],
    points: pd.DataFrame,
    *,
    target: str | None = None,
    by: Sequence[str] | str = (),
    where: Where = None,
    level: float = 0.9,
    trim: bool = False,
    as_of: Any = None,
    groups: ArrayLike | None = None,
    own_history: bool = True,
    keep_suspects: bool = False,
    allow_unlike: bool = False,
) -> Evaluation:
    """Predict rows whose values are known, and measure the errors: overall, by month, by decile of value and `by`.

    Args:
        model: A fitted estimator.
        points: The rows, with the model's columns and the true values.
        target: The column of true values; by default, the one that the model was fitted to.
        by: Columns to break the measures down by, such as a district.
        where: Conditions that a row must meet to be scored, such as "price>=10000".
        level: The share of true values that the intervals should hold.
        trim: Leave ratios over three interquartile ranges outside the quartiles out of the ratio study.
        as_of: Value every row at this date, or over this period, and not at its own.
        groups: Each row's home or site; by default, the column that the model was grouped or named by.
        own_history: False values each home as if it had never sold.
        keep_suspects: Score nominal prices and missing-value codes too.
        allow_unlike: Go on though a whole column is unlike its training column.
    """
    if not isinstance(model, RoadRegressor) or not isinstance(points, pd.DataFrame):
        raise ByroadError("evaluate takes a fitted model, and a table of points such as read_points gives.")
    if points.empty:
        raise ByroadError("The table has no rows to set the model against.")
    schema, training = model.schema_, model.training_
    points = with_geometry(points, training.network.source_crs)
    columns = [find_column(name, list(points)) for name in ([by] if isinstance(by, str) else by)]
    target = _target_column(schema, points, target)
    keep_suspects = keep_suspects or schema.keep_suspects
    task = prepare(points, target, per=schema.target.per, keep_suspects=keep_suspects, where=where)
    rows, left_out = _with_values(task, schema)
    asked, homes = points.iloc[rows], _homes(schema, points, groups, rows)
    with step("Predicting"):
        table = model.predict_table(
            asked, level, as_of=as_of, groups=homes, own_history=own_history, allow_unlike=allow_unlike
        )
    answered = table["prediction"].notna().to_numpy()
    left_out |= table["status"][~answered].astype(str).str.replace("_", " ").value_counts().to_dict()
    rows, asked, table = rows[answered], asked[answered], table[answered]
    _announce(len(rows), len(points), left_out)

    predicted, lower, upper = table[["prediction", "lower", "upper"]].to_numpy().T
    xy, actual = training.network.locate(asked).xy, task.y.to_numpy()[rows]
    tested = Tested(xy, actual, predicted, lower, upper, task.units[rows])
    dates, is_price = _dates(schema, asked), schema.target.is_price
    seen, outlying = trained_on(training, tested, dates), outliers(tested) & is_price
    scorer = _Scorer(tested, ~(outlying & trim) if is_price else None)
    amounts = {each.name for each in schema.columns if each.kind == "number"} | {schema.target.per, schema.target.name}
    chasing = check_chasing(tested, seen, model) if is_price else None
    when = None if as_of is None else str(Period.of(as_of))
    options = {"level": level, "where": task.stated.where, "trim": trim, "as_of": when, "own_history": own_history}
    with step("Measuring"):
        found = Findings(
            model=model,
            overall=scorer.overall,
            by={name: scorer.table(strata.by_column(asked[name], name in amounts)) for name in columns},
            by_month=pd.DataFrame() if dates is None else scorer.table(strata.by_month(dates)),
            by_decile=scorer.table(strata.by_value(tested, is_price)),
            new_rows=scorer.measure(np.flatnonzero(~seen)) if 0 < seen.sum() < len(seen) else None,
            predictions=table.assign(actual=tested.actual, trained_on=seen, outlier=outlying),
            tested=tested,
            n_rows=len(points),
            left_out=left_out,
            trained_on=int(seen.sum()),
            outliers=int(outlying.sum()),
            sales_chasing=chasing,
            options=options,
        )
    return judge(found)


class _Scorer:
    """Measures any set of the rows. `studied` marks those for the ratio study; a measurement has none."""

    def __init__(self, tested: Tested, studied: Bools | None) -> None:
        self._tested, self._studied = tested, studied
        self.overall = self.measure(np.arange(len(tested)))

    def measure(self, rows: Ints) -> pd.Series:
        tested = self._tested[rows]
        measures = {"n": len(rows), **tested.measures()}
        measures |= tested.mean(np.abs(tested.errors)).named("mae") | tested.mean(tested.errors).named("bias")
        measures |= tested.share(tested.covered).named("coverage")
        measures["mae_low"] = float(np.clip(measures["mae_low"], 0, None))
        if self._studied is not None:
            study = RatioStudy.of(tested[self._studied[rows]])
            measures["n_ratios"] = len(study.prices)
            for name, measured in study.with_bounds().items():
                measures |= measured.named(name)
        return pd.Series(measures, dtype=object)

    def table(self, labels: pd.Categorical) -> pd.DataFrame:
        """Measure each stratum, and mark those whose level is clearly over 5% off the overall one."""
        members = pd.Series(labels).groupby(labels.codes).indices
        table = pd.DataFrame([self.measure(members[code]) for code in sorted(members)], labels.categories)
        table = table.infer_objects()
        if self._studied is None:
            name, slack = "bias", _LEVEL_TOLERANCE * np.abs(self._tested.actual).mean()
        else:
            name, slack = "median_ratio", _LEVEL_TOLERANCE * self.overall.median_ratio
        over, under = table[f"{name}_low"] - self.overall[name], self.overall[name] - table[f"{name}_high"]
        return table.assign(stands_out=((over > slack) | (under > slack)) & (table["n"] >= _FEWEST_TO_STAND_OUT))


def _target_column(schema: Schema, points: pd.DataFrame, target: str | None) -> str:
    if name := target or match_name(schema.target.name or "", list(points)):
        return name
    lacking = f"There is no column {schema.target.name!r}" if schema.target.name else "The model's target has no name"
    raise ByroadError(f"{lacking}. Name the column of true values with --target.")


def _with_values(task: Task, schema: Schema) -> tuple[Ints, dict[str, int]]:
    """Choose the rows that have a value to score, and count the others by reason."""
    values = task.y.to_numpy()
    rows = np.flatnonzero(task.selected & np.isfinite(values))
    left_out = {NOT_SELECTED: (~task.selected).sum(), "no target value": task.selected.sum() - len(rows)}
    if not len(rows):
        raise ByroadError(f"None of the {len(values):,} rows has a value of {task.y.name!r} to set the model against.")
    if not task.stated.keep_suspects and (suspects := find_suspects(values[rows], schema.target, task.y.index[rows])):
        left_out |= {reason: marked.sum() for reason, marked in suspects.items()}
        rows = rows[~np.any(list(suspects.values()), axis=0)]
    return rows, {reason: int(count) for reason, count in left_out.items() if count}


def _homes(schema: Schema, points: pd.DataFrame, groups: ArrayLike | None, rows: Ints) -> pd.Series | None:
    if groups is None:
        name = match_name(schema.home or "", list(points))
        return points[name].iloc[rows] if name else None
    if np.shape(groups) != (len(points),):
        raise ByroadError('groups must be one column with a value for each point, such as points["property"].')
    return pd.Series(groups).iloc[rows]


def _dates(schema: Schema, points: pd.DataFrame) -> pd.Series | None:
    """Take the model's date column; for a model with none, the table's only one."""
    dated = list(points.select_dtypes(["datetime", "datetimetz"]))
    names = [match_name(schema.date, list(points))] if schema.date else dated
    return parse_dates(points[names[0]]) if len(names) == 1 and names[0] else None


def _announce(used: int, given: int, left_out: dict[str, int]) -> None:
    if not used:
        raise ByroadError(f"None of the {given:,} rows can be scored ({tally(left_out)}).")
    if left_out.keys() - {NOT_SELECTED}:
        log.warning(f"Left out {given - used:,} of {given:,} rows: {tally(left_out)}.")
