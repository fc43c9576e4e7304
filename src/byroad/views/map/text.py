"""The words on a map, and those that the command prints about it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from byroad.models.base import RoadRegressor
from byroad.models.status import main_causes
from byroad.models.time.period import Period
from byroad.predicting.map_options import Show
from byroad.predicting.street_values import StreetValues
from byroad.support.formatting import cell, exact_percent, percent

FIXED, LOCAL = "The same on every street", "Following the place"
_WORTH_A_REASON = 0.1  # of the length


@dataclass(frozen=True)
class Words:
    """What a picture and a page both say."""

    title: str
    subtitle: list[str]  # in parts
    legends: dict[Show, str]
    subject: str  # whose value a street shows
    unit: str
    limit: str  # the value of `above`, with its unit

    @classmethod
    def about(cls, model: RoadRegressor[Any], values: StreetValues) -> Words:
        target, options = model.schema_.target, values.options
        name, unit = target.label or "value", target.unit or ""
        in_units = f" ({unit})" if unit else ""
        limit = f"{options.above or 0:,.10g}\N{NO-BREAK SPACE}{unit}".strip()
        subtitle = [type(model).__name__, f"{len(model.training_):,} known values"]
        if values.period is not None:
            subtitle.append(_when(values.period))
        if options.method != "exact":
            subtitle.append("interpolated between junctions")
        is_property = target.is_price and values.attributes.fixed
        heading = name[:1].upper() + name[1:] if name.isalpha() or target.is_price else name  # but never "No2"
        return cls(
            title=options.title or f"{heading}, street by street",
            subtitle=subtitle,
            legends={
                "value": f"Predicted {name}{in_units}",
                "uncertainty": f"Uncertainty ({exact_percent(options.level)} interval)",
                "chance": f"Chance of over {limit} ({name})",
            },
            subject=f"{'The mapped' if options.attributes else 'A typical'} property here" if is_property else "",
            unit=unit,
            limit=limit,
        )


def _when(period: Period) -> str:
    return f"as of {period}" if period.start == period.end else f"mean over {period}"


def assumptions(values: StreetValues) -> list[str]:
    """State the attributes that follow the place, and the others' values."""
    attributes = values.attributes
    parts = {LOCAL: attributes.local, FIXED: [f"{name} {cell(value)}" for name, value in attributes.fixed.items()]}
    return [f"{label}: {', '.join(listed)}" for label, listed in parts.items() if listed]


def summary(values: StreetValues) -> list[str]:
    """Say how much was mapped, and on what terms."""
    lengths, table = values.lengths, values.table
    flagged = lengths[(table["status"] != "ok").to_numpy()].sum() / lengths.sum()
    when = "" if values.period is None else f", {_when(values.period)}"
    sentences = [
        f"Mapped {lengths.sum() / 1000:,.1f} km of streets in {len(lengths):,} pieces{when}; "
        f"{percent(flagged)} of that length is extrapolated or has no route to the data."
    ]
    if flagged >= _WORTH_A_REASON:
        shares = pd.Series(lengths / lengths.sum()).groupby(table["reason"]).sum().drop("", errors="ignore")
        causes = [f"{cause} ({percent(share)})" for cause, share in main_causes(shares.to_dict()) if share > 0.005]
        sentences.append(f"Why: {'; '.join(causes)}.")
    if values.options.above is not None:
        likely = lengths[table["chance_above"].to_numpy() > 0.5].sum()
        sentences.append(
            f"{likely / 1000:,.1f} km ({percent(likely / lengths.sum())}) is more likely than not "
            f"to be over {values.options.above:,.10g}."
        )
    return sentences + [f"{each}." for each in assumptions(values)]
