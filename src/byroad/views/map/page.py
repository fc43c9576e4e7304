"""A street map as one HTML file that holds its data and its JavaScript."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from byroad.network.crs import WGS84, reproject
from byroad.network.shapes import cut_vertices
from byroad.predicting.explain import STATUS_MEANINGS
from byroad.support.arrays import Floats, Ints, starts_of
from byroad.support.formatting import cell, plain
from byroad.support.kernels import in_parallel
from byroad.views import pages
from byroad.views.credits import Credit
from byroad.views.map.colours import FADED_SAMPLE, NO_VALUE, to_digits
from byroad.views.map.street_map import WIDTHS, StreetMap
from byroad.views.map.text import FIXED, LOCAL

_STEPS_PER_DEGREE = 1e6  # a tenth of a metre
_MOST_ATTRIBUTES_IN_TIPS = 4


def map_page(street_map: StreetMap, template: str = "map.html", **context: Any) -> str:
    """Give the page. It asks for nothing from elsewhere, unless its background is "streets"."""
    themes = street_map.themes
    background, credits = _background(street_map)
    table, digits = street_map.values.table, _digits(themes["value"].scale.knots)
    values, words = street_map.values, street_map.words
    tipped = values.local.columns[:_MOST_ATTRIBUTES_IN_TIPS]
    palettes = {name: [f"#{rgb.tobytes().hex()}" for rgb in each.scale.palette] for name, each in themes.items()}
    jobs: list[Callable[[], Any]] = [partial(_lines, street_map), _library]
    lines, library = in_parallel(jobs)
    content = {
        "library": library,
        "frame": reproject(street_map.frame, street_map.network.crs, WGS84).tolist(),
        "level": street_map.options.level,
        "digits": digits,
        "style": {"streetWidth": street_map.street_width, "widths": WIDTHS, "palettes": palettes},
        "words": {"subject": words.subject, "unit": words.unit, "limit": words.limit},
        "uncertaintyIsShare": themes["uncertainty"].as_share,
        "statusMeanings": STATUS_MEANINGS,
        "streets": lines
        | {name: _pack(theme.shades) for name, theme in themes.items()}
        | {name: _numbers(table[name].to_numpy(), digits) for name in ("prediction", "lower", "upper")}
        | {"halfWidth": _numbers(themes["uncertainty"].quantity, 3)}
        | ({"chanceAbove": _numbers(table["chance_above"].to_numpy().round(2), 2)} if "chance" in themes else {})
        | {"width": _pack(street_map.widths), "reason": _labels(table["reason"])},
        "local": {name: _labels(values.local[name]) for name in tipped},
        "points": _points(street_map),
    }
    return pages.render(
        template,
        street_map=street_map,
        credits=dict.fromkeys(street_map.credits + credits),
        headings={"fixed": FIXED, "local": LOCAL},
        has_faded=(table["status"] != "ok").any(),
        faded_shade=FADED_SAMPLE,
        has_unvalued=NO_VALUE in themes["value"].shades,
        content=content | background,
        **context,
    )


@cache
def _library() -> str:
    """Give the deck.gl bundle that pydeck ships, without importing pydeck."""
    bundle = distribution("pydeck").locate_file("pydeck/nbextension/static/index.js")
    return _deflated(Path(str(bundle)).read_bytes())


def _lines(street_map: StreetMap) -> dict[str, Any]:
    """Give one line for each edge: its vertices, and for each of them the piece that leads on from it."""
    edge = street_map.pieces.edge
    xy, counts = cut_vertices(street_map.network, *street_map.pieces)
    ends_edge, kept = np.diff(edge, append=-1) != 0, np.ones(len(xy), bool)
    kept[starts_of(counts)[1:] - 1] = ends_edge  # elsewhere, the next piece's first vertex repeats it
    counts = counts - ~ends_edge
    return _places(street_map, xy[kept]) | {
        "piece": _pack(np.repeat(np.arange(len(edge)), counts)),
        "starts": _pack(starts_of(counts)[np.append(True, ends_edge)]),
    }


def _points(street_map: StreetMap) -> dict[str, Any] | None:
    if street_map.points is None:
        return None
    xy, values, counts = street_map.points
    shades = street_map.themes["value"].scale.shades(values)
    return _places(street_map, xy) | {"value": _numbers(values, 7), "count": _pack(counts), "shade": _pack(shades)}


def _places(street_map: StreetMap, xy: Floats) -> dict[str, Any]:
    lon, lat = np.rint(reproject(xy, street_map.network.crs, WGS84) * _STEPS_PER_DEGREE).astype(np.int32).T
    return {"lon": _pack(lon) | {"per": _STEPS_PER_DEGREE}, "lat": _pack(lat) | {"per": _STEPS_PER_DEGREE}}


def _background(street_map: StreetMap) -> tuple[dict[str, Any], list[Credit]]:
    options = street_map.options
    if options.background == "none":
        return {}, []
    from byroad.views.map.backgrounds import page_background  # whose libraries are slow to load

    return page_background(street_map.network, street_map.frame, options)


def _digits(knots: Floats) -> int:
    """Three significant digits, or more where the values differ little beside their size."""
    return 3 + int(np.log10(max(np.abs(knots).max() / np.ptp(knots) / 2, 1)) + 0.9) if len(knots) > 1 else 3


def _numbers(values: Floats, digits: int) -> dict[str, Any]:
    """Pack numbers as places in a table of the distinct ones, which rounding keeps short."""
    codes, distinct = pd.factorize(to_digits(values, digits), sort=True, use_na_sentinel=False)
    return _pack(codes) | {"table": [plain(float(f"{number:.{digits}g}")) for number in distinct]}


def _labels(cells: pd.Series) -> dict[str, Any]:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return _pack(codes) | {"labels": [cell(each) for each in distinct]}


def _pack(whole_numbers: Ints) -> dict[str, Any]:
    """Neighbours along a street differ little, so their differences compress well; map_data.js undoes this."""
    steps = np.diff(whole_numbers, prepend=0).astype(np.int32)
    unsigned = ((steps << 1) ^ (steps >> 31)).astype("<i4")
    return {"packed": _deflated(unsigned.view(np.uint8).reshape(-1, 4).T.tobytes(), zlib.Z_RLE)}


def _deflated(content: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    compressor = zlib.compressobj(level=2, strategy=strategy)
    return base64.b64encode(compressor.compress(content) + compressor.flush()).decode()
