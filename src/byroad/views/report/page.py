"""A comparison as one HTML page that needs no other file and no connection."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from byroad.evaluation.comparing.comparison import Comparison
from byroad.evaluation.comparing.verdict import excess_in_words, p_in_words
from byroad.evaluation.metrics import IAAO_RANGES
from byroad.io.atomic import replacing
from byroad.models.training import Training
from byroad.network.health import list_dropped
from byroad.support.arrays import sample_rows
from byroad.support.formatting import metres, number, percent
from byroad.views.pages import render
from byroad.views.report.figures import error_map, predicted_against_actual
from byroad.views.report.table import settings_in_words

_MOST_DOTS = 20_000
_WIDEST_SPAN = 2  # a model with over this many times the middle one's MAE doesn't stretch the chart


@dataclass(frozen=True)
class _Ruler:
    """The scale of a column of error bars."""

    low: float
    high: float

    @classmethod
    def around(cls, values: list[float]) -> _Ruler:
        low, high = np.nanmin(values), np.nanmax(values)
        margin = 0.05 * (high - low) or 1
        return cls(low - margin, high + margin)

    @property
    def ticks(self) -> list[float]:
        return [
            tick
            for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(self.low, self.high)
            if self.low <= tick <= self.high
        ]

    def at(self, value: float) -> str:
        """Give a value's place across the column."""
        return f"{np.clip(np.nan_to_num((value - self.low) / (self.high - self.low)), 0, 1):.2%}"


def write_report(comparison: Comparison, path: str | PathLike[str]) -> None:
    """Write the verdict, the ranking, the best model's errors and how the data was read, as one HTML file."""
    training, best = comparison.experiment.training, comparison.best
    tested = comparison.tested(best)
    drawn, relative = tested[sample_rows(len(tested.actual), _MOST_DOTS)], best.ratios is not None
    widest = _WIDEST_SPAN * np.median([score.mae.value for score in comparison.scores])
    charted = [score.mae for score in comparison.scores if score.mae.value <= widest]
    changes = [test.change for test in comparison.road_tests]
    page = render(
        "report.html",
        comparison=comparison,
        training=training,
        plan=comparison.experiment.plan,
        mae_ruler=_Ruler.around([end for mae in charted for end in (mae.low, mae.value, mae.high)]),
        road_ruler=_Ruler.around([0, *(end for change in changes for end in (change.low, change.high))]),
        scatter=predicted_against_actual(drawn.actual, drawn.predicted, str(training.target)),
        error_map=error_map(training.network, drawn.xy, drawn.errors(relative), relative),
        n_tested=len(tested.actual),
        n_drawn=len(drawn.actual),
        facts=_how_it_was_read(training),
        iaao_ranges=IAAO_RANGES,
        excess_in_words=excess_in_words,
        settings_in_words=settings_in_words,
        p_in_words=p_in_words,
    )
    with replacing(Path(path)) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _how_it_was_read(training: Training) -> dict[str, str]:
    network, n_groups = training.network, int(training.groups.max()) + 1
    lowest, middle, highest = map(number, np.quantile(training.values, [0, 0.5, 1]))
    near, far = map(metres, np.quantile(training.locations.access, [0.5, 1]))
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in training.left_out.items())
    largest = percent(network.piece_lengths.max() / network.piece_lengths.sum(), 1)
    return {
        "Target": f"{training.target}, from {lowest} to {highest}, with a median of {middle}",
        "Rows": f"{len(training):,} used of {training.n_rows:,}",
        "Rows left out": left_out or "None",
        "Groups": f"{n_groups:,}, each kept on one side of every split" if n_groups < len(training) else "None",
        "Attributes": ", ".join(map(str, training.places.table)) or "None: location alone",
        "From the road": f"{near} for the median row, and {far} at most",
        "Roads": f"{number(network.edge_length.sum() / 1000)} km in {network.n_edges:,} edges",
        "Connected": "All of it"
        if network.n_pieces == 1
        else f"{largest} of it, in the largest of {network.n_pieces:,} pieces",
        "Road classes": network.summary.scheme or "Not recognised, so every line counts as a street",
        "Road lines left out": list_dropped(network) or "None",
        "Distances": f"Metres in {network.crs.name}",
    }
