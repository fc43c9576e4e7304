"""A printable one-page valuation, with a map of the routes to its comparables."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes

from byroad.io.atomic import replacing
from byroad.network.crs import reproject
from byroad.predicting.explain import Explanation
from byroad.support.arrays import Floats
from byroad.views import drawing
from byroad.views.credits import credit_line, road_credits
from byroad.views.pages import render
from byroad.views.valuation.text import word

_LABEL_GAP = 0.055  # of the map's width


def write_valuation(explanation: Explanation, path: str | Path, shown: int = 5) -> None:
    """Write a self-contained HTML page that lists the first `shown` comparables."""
    picture = None
    if len(explanation.comparables):
        with drawing.styled_figure(5.2, 4.3) as figure:
            draw_routes(figure.add_axes((0, 0, 1, 1)), explanation, shown)
            picture = drawing.inline_image(figure, "svg")
    model = explanation.model
    page = render(
        "valuation.html",
        valuation=word(explanation, shown),
        picture=picture,
        model=type(model).__name__,
        rows=len(model.training_),
        mae=model.calibration_.mae,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def draw_routes(axes: Axes, explanation: Explanation, shown: int) -> None:
    """Draw the subject, its numbered comparables and the route to each, over the streets."""
    network = explanation.model.training_.network
    subject, spots = explanation.subject.locations.xy[0], explanation.known.locations.xy[:shown]
    routes = [
        reproject(shapely.get_coordinates(route), network.source_crs, network.crs)
        for route in explanation.comparables.geometry[:shown].dropna()
    ]
    drawing.frame_map(axes, np.vstack([subject + 90, subject - 90, spots, *routes]), margin=0.12)
    drawing.draw_roads(axes, network, width=2.6)
    for route in routes:
        axes.plot(*route.T, color=drawing.ACCENT, linewidth=1.7, solid_capstyle="round")
    axes.plot(*spots.T, "o", color=drawing.ACCENT, markersize=4.5, markeredgecolor="white", markeredgewidth=0.6)
    labels = _label_places(subject, spots, _LABEL_GAP * float(np.ptp(axes.get_xlim())))
    for number, (spot, label) in enumerate(zip(spots, labels, strict=True), 1):
        axes.plot(*np.transpose([spot, label]), color=drawing.ACCENT, linewidth=0.6)
        axes.plot(*label, "o", color=drawing.ACCENT, markersize=14, markeredgecolor="white", zorder=5)
        axes.annotate(str(number), label, color="white", weight="bold", ha="center", va="center_baseline", zorder=6)
    axes.plot(*subject, "*", color=drawing.WARM, markersize=19, markeredgecolor="white", zorder=7)
    drawing.draw_scale_bar(axes)
    drawing.draw_credits(axes, credit_line(road_credits(network)))


def _label_places(subject: Floats, spots: Floats, gap: float) -> Floats:
    """Put each label on its spot or, where that is taken, at the nearest free place on a spiral around it."""
    turns = np.arange(400)
    spiral = gap * 0.5 * np.sqrt(turns)[:, None] * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    taken = subject[None]
    for spot in spots:
        is_free = np.linalg.norm((spot + spiral)[:, None] - taken, axis=2).min(axis=1) >= gap
        taken = np.vstack([taken, spot + spiral[is_free.argmax()]])
    return taken[1:]
