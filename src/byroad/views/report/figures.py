"""The pictures of a report: predicted against actual, and a map of the errors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from byroad.evaluation.metrics import Tested
from byroad.models.training import Training
from byroad.network.graph import Network
from byroad.support.arrays import Floats, sample_rows
from byroad.support.formatting import compact
from byroad.views import drawing
from byroad.views.credits import credit_line, road_credits

_MOST_DOTS = 20_000
_SIDE = 4.6  # inches
_LOG_FROM_SPAN = 8  # the ratio of the highest values to the lowest
_ERROR_COLOURS = LinearSegmentedColormap.from_list("errors", [drawing.ACCENT, "#e6e2d8", drawing.WARM])
_AS_NUMBER = FuncFormatter(lambda value, _: compact(value))


class Figures(NamedTuple):
    """Two images, each as the `src` of an <img>."""

    scatter: str
    error_map: str
    n_drawn: int


def draw_errors(tested: Tested, training: Training) -> Figures:
    """Draw the rows, or a sample of them. The map has ratios for prices, and else errors in the target's units."""
    drawn, relative = tested[sample_rows(len(tested), _MOST_DOTS)], training.schema.target.is_price
    scatter = _predicted_against_actual(drawn.actual, drawn.predicted)
    return Figures(scatter, _error_map(training.network, *drawn.errors_by_place(relative), relative), len(drawn))


def _predicted_against_actual(actual: Floats, predicted: Floats) -> str:
    """Draw the rows around the line of perfect predictions. Stray values stand at the edge, and set no scale."""
    low, high = np.quantile(np.concatenate([actual, predicted]), [0.001, 0.999])
    is_log = low > 0 and high > _LOG_FROM_SPAN * low
    margin = 0.04 * (high - low) or 1
    limits = (low / 1.1, high * 1.1) if is_log else (low - margin, high + margin)
    with drawing.styled_figure(_SIDE, _SIDE, layout="constrained") as figure:
        axes, scale = figure.subplots(), "log" if is_log else "linear"
        axes.set(xscale=scale, yscale=scale, xlim=limits, ylim=limits, xlabel="Actual", ylabel="Predicted")
        axes.plot(limits, limits, color=drawing.INK, linewidth=0.8)
        opacity = np.clip(16 / len(actual) ** 0.5, 0.12, 0.7)
        axes.scatter(
            actual.clip(*limits), predicted.clip(*limits), _dot_area(actual), drawing.ACCENT, alpha=opacity, lw=0
        )
        for axis in (axes.xaxis, axes.yaxis):
            steps = (1, 2, 5) if is_log and high < 300 * low else (1,)
            axis.set_major_locator(LogLocator(subs=steps) if is_log else MaxNLocator(8, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(_AS_NUMBER)
            axis.set_minor_formatter(NullFormatter())
        axes.tick_params(which="minor", length=0)
        axes.grid()
        return drawing.inline_image(figure)


def _error_map(network: Network, xy: Floats, errors: Floats, relative: bool) -> str:
    """Colour each place by how far its prediction is too high or too low: as a ratio if `relative`."""
    reach = float(f"{np.quantile(np.abs(errors), 0.9):.1g}") or 1.0
    reach = min(reach, 1.0) if relative else reach
    with drawing.styled_figure(_SIDE, _SIDE) as figure:
        axes = figure.add_axes((0, 0.13, 1, 0.87))
        drawing.frame_map(axes, xy, margin=0.04)
        drawing.draw_roads(axes, network, width=0.6 if network.n_edges < 5000 else 0.3)
        dots = axes.scatter(
            xy[:, 0], xy[:, 1], _dot_area(errors), errors, cmap=_ERROR_COLOURS, vmin=-reach, vmax=reach, lw=0
        )
        drawing.draw_scale_bar(axes)
        drawing.draw_credits(axes, credit_line(road_credits(network)))
        legend = figure.colorbar(dots, figure.add_axes((0.2, 0.075, 0.6, 0.022)), location="bottom")
        perfect = 1 if relative else 0
        low, right, high = (compact(perfect + end) for end in (-reach, 0, reach))
        legend.set_ticks([-reach, 0, reach], labels=[f"{low}: too low", right, f"{high}: too high"])
        legend.ax.spines[:].set_visible(False)
        return drawing.inline_image(figure)


def _dot_area(rows: Floats) -> float:
    return float(np.clip(450 / len(rows) ** 0.5, 3, 28))
