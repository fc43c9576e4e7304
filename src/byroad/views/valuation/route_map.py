"""Lay out the map of the routes to the comparables. The page draws it as SVG, so its names stay text in any script."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from rich.cells import cell_len

from byroad.network.crs import reproject
from byroad.network.names import street_names
from byroad.network.shapes import cut_shapes
from byroad.predicting.explain import Explanation
from byroad.predicting.street_pieces import edges_near
from byroad.support.arrays import Floats
from byroad.support.formatting import metres, round_length
from byroad.views.credits import credit_line, road_credits

SIZE = np.array([420, 300])  # pixels
_MARGIN = 28
_LEAST_REACH = 90.0  # metres around the subject
_PIN_GAP = 21
_LETTER, _NAME_HEIGHT = 5.0, 11  # of a street's name
_NAME_SPOTS = (0.5, 0.35, 0.65, 0.2, 0.8, 0.05, 0.95)  # along the street, best first
_STRAIGHT = 0.96  # the least ratio of chord to length under a name
_MOST_NAMES = 14


@dataclass(frozen=True)
class Name:
    """A street's name, centred on a point."""

    text: str
    x: float
    y: float
    degrees: float


@dataclass(frozen=True)
class RouteMap:
    """Everything is in pixels, and lines are SVG paths."""

    roads: str
    routes: str
    subject: list[float]
    spots: list[list[float]]
    pins: list[list[float]]  # where each spot's number stands
    names: list[Name]
    scale: tuple[float, str]
    credits: str


def route_map(explanation: Explanation, shown: int) -> RouteMap:
    """Frame the subject, its first `shown` comparables and the route to each."""
    network = explanation.model.training_.network
    subject, spots = explanation.subject.locations.xy, explanation.known.locations.xy[:shown]
    routes = explanation.comparables.geometry[:shown].dropna().to_numpy()
    routes = shapely.transform(routes, lambda xy: reproject(xy, network.source_crs, network.crs))
    everything = np.vstack([subject + _LEAST_REACH, subject - _LEAST_REACH, spots, shapely.get_coordinates(routes)])
    middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
    per_pixel = (np.ptp(everything, axis=0) / (SIZE - 2 * _MARGIN)).max()

    def to_pixels(xy: Floats) -> Floats:
        pixels: Floats = ((xy - middle) * [1, -1] / per_pixel + SIZE / 2).round(1)
        return pixels

    edges = np.flatnonzero(edges_near(network, middle + np.outer([-1, 1], SIZE / 2 * per_pixel)))
    roads = shapely.transform(cut_shapes(network, edges, np.zeros(len(edges)), network.edge_length[edges]), to_pixels)
    subject, spots, routes = to_pixels(subject), to_pixels(spots), shapely.transform(routes, to_pixels)
    pins, bar = _pin_places(subject, spots), round_length(80 * per_pixel)
    return RouteMap(
        roads=_path(shapely.simplify(roads, 0.3)),
        routes=_path(routes),
        subject=subject[0].tolist(),
        spots=spots.tolist(),
        pins=pins.tolist(),
        names=_names(roads, street_names(network, edges), np.vstack([subject, pins, spots])),
        scale=(round(bar / per_pixel, 1), metres(bar)),
        credits=credit_line(road_credits(network)),
    )


def _path(lines: Any) -> str:
    return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in shapely.get_coordinates(line)) for line in lines)


def _pin_places(subject: Floats, spots: Floats) -> Floats:
    """Put each number on its spot or, where that is taken, at the nearest free place on a spiral around it."""
    turns = np.arange(400)
    spiral = _PIN_GAP * 0.5 * np.sqrt(turns)[:, None] * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    taken = subject
    for spot in spots:
        is_free = np.linalg.norm((spot + spiral)[:, None] - taken, axis=2).min(axis=1) >= _PIN_GAP
        taken = np.vstack([taken, spot + spiral[is_free.argmax()]])
    return taken[1:].round(1)


def _names(roads: Any, names: list[str], marks: Floats) -> list[Name]:
    """Name each street once, those nearest the marks first, where its name covers no mark and no other name."""
    frame = shapely.box(4, 4, *(SIZE - [4, 24]))  # clear of the scale and the credits
    streets = {
        name: shapely.line_merge(shapely.multilinestrings(lines.to_numpy()))
        for name, lines in pd.Series(roads).groupby(np.array(names, object))
        if name
    }
    taken, placed = [shapely.multipoints(marks).buffer(_PIN_GAP / 2)], []
    for text in sorted(streets, key=lambda name: streets[name].distance(taken[0]))[: 4 * _MOST_NAMES]:
        in_frame = shapely.clip_by_rect(streets[text], *frame.bounds)
        for start, end in _straight_stretches(in_frame, cell_len(text) * _LETTER):
            box = shapely.linestrings([start, end]).buffer(_NAME_HEIGHT / 2, cap_style="square")
            if not shapely.intersects(box, taken).any():
                degrees = (math.degrees(math.atan2(*(end - start)[::-1])) + 90) % 180 - 90  # never upside down
                x, y = ((start + end) / 2).round(1).tolist()
                placed.append(Name(text, x, y, round(degrees, 1)))
                taken.append(box)
                break
    return placed[:_MOST_NAMES]


def _straight_stretches(street: Any, length: float) -> Iterator[Floats]:
    """Give the two ends of some stretches of this length that are straight enough to write along."""
    for line in sorted(shapely.get_parts(street), key=lambda line: -line.length):
        for share in _NAME_SPOTS if line.length >= length else ():
            start = share * (line.length - length)
            ends = shapely.get_coordinates(shapely.line_interpolate_point(line, [start, start + length]))
            if math.dist(*ends) >= _STRAIGHT * length:
                yield ends
