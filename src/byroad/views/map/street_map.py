"""What a street map shows, the same for a picture and a page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from byroad.models.base import RoadRegressor
from byroad.models.training import Training
from byroad.network.classes.roles import Kind
from byroad.network.graph import Network
from byroad.network.shapes import positions
from byroad.predicting.map_options import MapOptions, Show
from byroad.predicting.street_pieces import KnownPlaces, Pieces, box_corners, edges_within, known_places
from byroad.predicting.street_values import StreetValues
from byroad.support.arrays import Bools, Floats, Ints
from byroad.views.credits import Credit, road_credits
from byroad.views.map.colours import NO_VALUE, Scale
from byroad.views.map.text import Words

WIDTHS = (0.55, 1.0, 1.3)  # of thin, usual and wide lines
_THIN, _USUAL, _WIDE = range(3)
_STRAY_SHARE, _FRAME_MARGIN = 0.005, 0.15
_SAMPLED_PIECES = 50_000


class Theme(NamedTuple):
    """One quantity in colour."""

    scale: Scale
    shades: Ints  # for each of the map's pieces
    quantity: Floats  # for each predicted piece
    as_share: bool


@dataclass(frozen=True, eq=False)
class StreetMap:
    """`pieces` has the valued ones first, in the order of `values`, and then the other roads whole."""

    values: StreetValues
    pieces: Pieces
    widths: Ints  # each piece's place in WIDTHS
    street_width: float  # the metres that a usual street is drawn wide
    themes: dict[Show, Theme]
    frame: Floats  # the south-west and north-east corners of what is shown, in metres
    words: Words
    credits: list[Credit]
    points: KnownPlaces | None  # only where asked for

    @property
    def network(self) -> Network:
        return self.values.network

    @property
    def options(self) -> MapOptions:
        return self.values.options


def compose_map(model: RoadRegressor[Any], values: StreetValues) -> StreetMap:
    """Decide the predicted streets' colours and widths, and the words around them."""
    network, options, words = values.network, values.options, Words.about(model, values)
    is_ok = (values.table["status"] == "ok").to_numpy()
    sample = _sample_pieces(model.training_, values.pieces, is_ok)
    pieces = _with_other_roads(network, values.pieces, options)
    others = (0, len(pieces.edge) - len(is_ok))

    def theme(show: Show, quantity: Floats, as_share: bool) -> Theme:
        title = words.legends[show]
        scale = Scale.of_chance(title) if show == "chance" else Scale.spanning(quantity[sample], title, show, as_share)
        shades = np.pad(scale.shades(quantity, ~is_ok), others, constant_values=NO_VALUE)
        return Theme(scale, shades, quantity, as_share)

    themes: dict[Show, Theme] = {
        "value": theme("value", values.table["prediction"].to_numpy(), False),
        "uncertainty": theme("uncertainty", *values.uncertainty()),
    }
    if options.above is not None:
        themes["chance"] = theme("chance", values.table["chance_above"].to_numpy(), True)
    return StreetMap(
        values=values,
        pieces=pieces,
        widths=_widths(network.edge_roles.kind[pieces.edge], np.pad(~is_ok, others, constant_values=True)),
        street_width=_street_width(network, values.pieces.edge[sample]),
        themes=themes,
        frame=_frame(values, sample, options),
        words=words,
        credits=road_credits(network) + ([Credit(options.credit)] if options.credit else []),
        points=known_places(model.training_, pieces.edge) if options.points else None,
    )


def _with_other_roads(network: Network, valued: Pieces, options: MapOptions) -> Pieces:
    unvalued = edges_within(network, options.bbox)
    unvalued[valued.edge] = False
    others = np.flatnonzero(unvalued)
    start, stop = np.pad(valued.start, (0, len(others))), np.append(valued.stop, network.edge_length[others])
    return Pieces(np.append(valued.edge, others), start, stop)


def _widths(kinds: Ints, faded: Bools) -> Ints:
    is_minor = (kinds == Kind.PATH) | (kinds == Kind.SERVICE)
    is_major = (kinds >= Kind.MOTORWAY) & (kinds <= Kind.SECONDARY)
    return np.select([faded | is_minor, is_major], [_THIN, _WIDE], _USUAL)


def _street_width(network: Network, edges: Ints) -> float:
    """A quarter of a usual block leaves the streets distinct and their colour strong."""
    return float(np.median(network.edge_length[edges])) / 4


def _sample_pieces(training: Training, pieces: Pieces, is_ok: Bools) -> Ints:
    """Sample the pieces that set the scales and the frame: half by length of street, half where the data is.

    By length alone, a dense centre would be one flat colour; by data alone, the suburbs would.
    """
    candidates = np.flatnonzero(is_ok) if is_ok.any() else np.arange(len(is_ok))
    edges = pieces.edge[candidates]
    rows_on_edge = np.bincount(training.locations.edge, minlength=training.network.n_edges)
    data = rows_on_edge[edges] / np.bincount(edges)[edges]
    weights = np.cumsum(1 / len(edges) + data / max(data.sum(), 1))
    return candidates[np.searchsorted(weights, np.linspace(0, weights[-1], _SAMPLED_PIECES))]


def _frame(values: StreetValues, sample: Ints, options: MapOptions) -> Floats:
    """Frame the whole network, unless it reaches far beyond the streets that matter."""
    network = values.network
    if options.bbox is not None:
        corners = box_corners(network, options.bbox)
        return np.array([corners.min(axis=0), corners.max(axis=0)])
    xy = positions(network, values.pieces.edge[sample], values.pieces.start[sample])
    low, high = np.quantile(xy, [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0)
    margin = _FRAME_MARGIN * (high - low).max()
    return np.array([low - margin, high + margin]).clip(network.xy.min(axis=0), network.xy.max(axis=0))
