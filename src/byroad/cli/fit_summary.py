"""What `byroad fit` says about the model that it has fitted."""

import shlex
from typing import Any

import pandas as pd

from byroad.evaluation.diagnostics import review_unused, suspect_rows
from byroad.evaluation.task import Task
from byroad.models.base import RoadRegressor
from byroad.support.formatting import cell, counted, number
from byroad.support.progress import log

_MOST_SUSPECTS_LISTED = 5
_MOST_COLUMNS_SUGGESTED = 8


def summarise(model: RoadRegressor[Any]) -> None:
    """Give the chosen settings and the held-out error."""
    training = model.training_
    chosen = [f"{name}={number(each) if isinstance(each, float) else each}" for name, each in model.settings_.items()]
    fitted = f"Fitted {type(model).__name__} to {training.target} on {len(training):,} rows"
    log.info(f"{fitted}: {', '.join(chosen)}." if chosen else f"{fitted}.")
    errors = model.calibration_
    if not errors.n_rows:
        log.warning("No row could be held out, so the model's error is unknown and its intervals have no ends.")
        return
    others = {"at known places": errors.known_place, "with their own history": errors.known_home}
    known = [f"MAE {number(each.mae)} on {each.n_rows:,} {name}" for name, each in others.items() if each]
    log.info(
        f"Held-out error on {errors.n_rows:,} rows{' at new places' * bool(known)}: MAE {number(errors.mae)}, "
        f"RMSE {number(errors.rmse)}{''.join(f'; {each}' for each in known)}. "
        f"Always predicting the median has MAE {number(errors.median_mae)}."
    )
    if (tests := model.back_test_) is not None and len(tests):
        log.info(_back_test_in_words(tests, training.schema.target.is_price))
    if errors.mae > errors.median_mae:
        log.warning("The model does no better than the median. It may need more rows, or --features.")


def _back_test_in_words(tests: pd.DataFrame, is_price: bool) -> str:
    """Say why the MAE to expect is not the held-out one plus the index's error."""
    missed, facts = "{:.1%}".format if tests.attrs["is_share"] else number, tests.attrs
    start = (
        f"At the {'prices' if is_price else 'level'} of {facts['last_date']:%Y-%m-%d}, "
        f"the held-out MAE at new places is {number(facts['last_mae'])}. "
        f"Later dates add the forecast's back-tested error{', and lack sales from their own months' * is_price}:"
    )
    lines = [
        f"  {counted(months, 'month')} ahead: index off by {missed(error)}; expect MAE {number(mae)}"
        for months, error, mae in tests.itertuples()
    ]
    return "\n".join([start, *lines])


def list_suspects(model: RoadRegressor[Any]) -> None:
    """Count the suspect rows, and name the worst."""
    suspects = suspect_rows(model)
    if suspects.empty:
        return
    lines = [f"Suspect rows, far out of line with their neighbours: {len(suspects):,}. They were used; check them."]
    for label, value, nearby in suspects.head(_MOST_SUSPECTS_LISTED).itertuples():
        lines.append(f"  {suspects.index.name} {label}: {cell(value)}, where those nearby have about {number(nearby)}")
    log.warning("\n".join(lines))


def suggest_columns(model: RoadRegressor[Any], table: pd.DataFrame, task: Task) -> None:
    """Name the unused columns that would help, with the options that would use them."""
    unused = review_unused(model, table[list(task.unused)])
    if unused.group is not None and task.groups is None:
        log.info(
            f"Some rows share a place and a value of {unused.group!r}. If it names the home or site, "
            f"add --group {shlex.quote(unused.group)}, so that each one's own rows count as they should."
        )
    for leak, other in unused.leaks.items():
        log.warning(
            f"{leak!r} seems to be worked out from the target: with {other!r}, it gives the target away. Unless it "
            f"is known before the target is, the held-out error is too low: use {other!r} in its place."
        )
    dates = [name for name in task.unused if table[name].dtype.kind == "M"]
    named = [name for name in unused.useful if name not in dates][:_MOST_COLUMNS_SUGGESTED]
    options = [] if model.abilities.attributes else ["--model", "boost"]
    if named:
        features = [*(name for name in task.X if name not in (task.date, task.X.geometry.name)), *named]
        options += ["--features", ",".join(f'"{name}"' if "," in name else name for name in features)]
    if task.date is None and len(dates) == 1 and dates[0] in unused.useful:
        named, options = [*named, *dates], [*options, "--date", *dates]
    if named:
        log.info(f"Unused columns that look useful: {', '.join(named)}. Try: {shlex.join(options)}")
