"""Draw a street map as PNG, SVG or PDF."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from byroad.network.shapes import cut_vertices
from byroad.predicting.street_pieces import KnownPlaces, edges_near
from byroad.support.arrays import Ints
from byroad.views import drawing
from byroad.views.credits import Credit, credit_line
from byroad.views.map.backgrounds import fetch_basemap
from byroad.views.map.colours import FADED_SAMPLE, FULL, NO_VALUE, Scale
from byroad.views.map.street_map import WIDTHS, StreetMap, Theme
from byroad.views.map.text import assumptions

DPI = 240

# The layout, in inches.
_WIDTH, _MARGIN, _LEGEND_WIDTH, _LEGEND_HEIGHT = 9.0, 0.4, 3.8, 0.8
_TITLE_LINE, _SUBTITLE_LINE, _NOTE_LINE, _SCALE_BAR_HEIGHT = 0.32, 0.2, 0.135, 0.45
_MAP_HEIGHTS = (4.5, 11.5)
_INNER = _WIDTH - 2 * _MARGIN
_TITLE: dict[str, Any] = {"size": 18, "weight": "bold"}
_LEGEND: dict[str, Any] = {"size": 8.5, "weight": "bold"}
_SUBTITLE: dict[str, Any] = {"size": 10, "color": drawing.MUTED}
_NOTE: dict[str, Any] = {"size": 7, "color": drawing.MUTED}
_STREET_POINTS = (0.5, 2.4)


@contextmanager
def draw_picture(street_map: StreetMap) -> Iterator[Figure]:
    """Lay out the title, the legend, the map and the notes from top to bottom. Save the figure inside the block."""
    options, words = street_map.options, street_map.words
    theme = street_map.themes[options.shown]
    across, up = np.maximum(np.ptp(street_map.frame, axis=0), 1)
    map_height = float(np.clip(_INNER * up / across, *_MAP_HEIGHTS))
    with drawing.styled_figure(_WIDTH, map_height) as figure:
        axes = figure.add_axes((_MARGIN / _WIDTH, 0, _INNER / _WIDTH, 1))
        drawing.frame_map(axes, street_map.frame, margin=0.03 if options.bbox is None else 0)
        credits = [*street_map.credits, *_draw_background(axes, street_map), Credit("Made with byroad")]
        title = drawing.wrap(words.title, _INNER, 3, _TITLE["size"], "bold")
        legend = drawing.wrap(theme.scale.title, _INNER, 1, _LEGEND["size"], "bold")[0]
        subtitle, notes = _subtitle_and_footnotes(street_map)
        notes += drawing.wrap(credit_line(list(dict.fromkeys(credits))), _INNER, 5, _NOTE["size"])
        header = _MARGIN + len(title) * _TITLE_LINE + len(subtitle) * _SUBTITLE_LINE + 0.1
        footer = _SCALE_BAR_HEIGHT + len(notes) * _NOTE_LINE + _MARGIN / 2
        height = header + _LEGEND_HEIGHT + map_height + footer
        figure.set_figheight(height)
        axes.set_position((_MARGIN / _WIDTH, footer / height, _INNER / _WIDTH, map_height / height))

        drawn = _draw_streets(axes, street_map, theme, points_across=72 * _INNER)
        if street_map.points is not None:
            _draw_points(axes, street_map, street_map.points)
        drawing.draw_scale_bar(axes, corner=(0, -0.3 / map_height))
        _write(figure, height - _MARGIN, title, _TITLE_LINE, _TITLE)
        _write(figure, height - _MARGIN - len(title) * _TITLE_LINE - 0.03, subtitle, _SUBTITLE_LINE, _SUBTITLE)
        _write(figure, height - header - 0.1, [legend], _SUBTITLE_LINE, _LEGEND)
        _write(figure, footer - _SCALE_BAR_HEIGHT, notes, _NOTE_LINE, _NOTE)
        _draw_legend(figure, height - header - 0.45, street_map, theme.scale, drawn)
        yield figure


def _write(figure: Figure, top: float, lines: list[str], line_height: float, style: dict[str, Any]) -> None:
    for at, line in enumerate(lines):
        figure.text(_MARGIN / _WIDTH, (top - (at + 0.75) * line_height) / figure.get_figheight(), line, style)


def _subtitle_and_footnotes(street_map: StreetMap) -> tuple[list[str], list[str]]:
    """State the attributes under the title, or at the foot where they are too many for one line."""
    subtitle = drawing.wrap(" · ".join(street_map.words.subtitle), _INNER, 2, _SUBTITLE["size"])
    footnotes = []
    for statement in assumptions(street_map.values):
        if drawing.wrap(statement, _INNER, 1, _SUBTITLE["size"]) == [statement]:
            subtitle.append(statement)
        else:
            subtitle.append(f"{statement.partition(':')[0]}: the attributes listed at the foot")
            footnotes += drawing.wrap(f"{statement}.", _INNER, 20, _NOTE["size"])
    return subtitle, footnotes


def _draw_background(axes: Axes, street_map: StreetMap) -> list[Credit]:
    if street_map.options.background == "none":
        return []
    (west, south), (east, north) = limits = drawing.limits_of(axes)
    behind = fetch_basemap(street_map.network, limits, street_map.options)
    axes.imshow(behind.warped(street_map.network, limits), extent=(west, east, south, north), zorder=0)
    return [behind.credit]


def _draw_streets(axes: Axes, street_map: StreetMap, theme: Theme, points_across: float) -> Ints:
    """Draw one path for each shade and width, in the order of the shades, and give the shades drawn."""
    network, (edge, start, stop) = street_map.network, street_map.pieces
    style = theme.shades.astype(np.int16) * len(WIDTHS) + street_map.widths
    first = np.flatnonzero((np.diff(edge, prepend=-1) != 0) | (np.diff(style, prepend=-1) != 0))
    last = np.append(first[1:], len(edge)) - 1
    in_view = edges_near(network, drawing.limits_of(axes))[edge[first]]
    first, last = first[in_view], last[in_view]
    usual = np.clip(street_map.street_width * points_across / np.ptp(axes.get_xlim()), *_STREET_POINTS)
    run_styles = style[first]
    for each in np.unique(run_styles):
        runs, (shade, width) = run_styles == each, divmod(int(each), len(WIDTHS))
        xy, counts = cut_vertices(network, edge[first[runs]], start[first[runs]], stop[last[runs]])
        colour = tuple(theme.scale.palette[shade] / 255)
        drawing.draw_lines(axes, xy, counts, colour, usual * WIDTHS[width])
    return np.unique(run_styles // len(WIDTHS))


def _draw_points(axes: Axes, street_map: StreetMap, points: KnownPlaces) -> None:
    scale, (x, y) = street_map.themes["value"].scale, points.xy.T
    colours = scale.palette[scale.shades(points.values)] / 255
    diameter = float(np.clip(160 / np.sqrt(len(x) + 1), 1.1, 6))
    axes.scatter(
        x,
        y,
        s=diameter**2,
        facecolors=colours if street_map.options.shown == "value" else "white",
        edgecolors=drawing.INK,
        linewidths=diameter / 9,
        zorder=3,
    )


def _draw_legend(figure: Figure, bottom: float, street_map: StreetMap, scale: Scale, drawn: Ints) -> None:
    height, colours = figure.get_figheight(), scale.palette / 255
    bar = figure.add_axes((_MARGIN / _WIDTH, bottom / height, _LEGEND_WIDTH / _WIDTH, 0.11 / height))
    bar.imshow(scale.legend_bar[None], aspect="auto", extent=(0, len(scale.knots) or 1, 0, 1), interpolation="bilinear")
    bar.set_xticks(np.arange(len(scale.knots)) + 0.5, scale.labels, size=8, color=drawing.INK)
    bar.set(yticks=[], frame_on=False)
    keys = []
    if ((drawn > NO_VALUE) & (drawn < FULL)).any():
        keys.append(Line2D([], [], color=colours[FADED_SAMPLE], label="Faded: extrapolated, unlike the data"))
    if NO_VALUE in drawn:
        keys.append(Line2D([], [], color=colours[NO_VALUE], label="No prediction: no frontage"))
    if street_map.points is not None:
        keys.append(Line2D([], [], ls="", marker="o", ms=4, mfc="white", mec=drawing.INK, label="Known value"))
    corner = (1 - _MARGIN / _WIDTH, (bottom + 0.05) / height)
    figure.legend(handles=keys, loc="center right", bbox_to_anchor=corner, fontsize=8, borderpad=0, borderaxespad=0)
