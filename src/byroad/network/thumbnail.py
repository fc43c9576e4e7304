"""A small picture of a network, for notebooks."""

from base64 import b64encode
from html import escape
from io import BytesIO

import numpy as np

from byroad.network.core import Graph
from byroad.support.arrays import ranges

_PIXELS = 720  # along the longer side; shown at two thirds of that, for sharp screens
_MARGIN = 8
_INK, _CUT_OFF_INK = (40, 70, 110), (225, 90, 20)


def thumbnail_html(network: Graph) -> str:
    """Draw the roads, with those outside the largest connected piece in orange, above a line of facts."""
    from PIL import Image

    segment_edge = network.measures.segment_edge
    segments = np.flatnonzero(segment_edge >= 0)
    xy = (network.xy - network.xy.min(axis=0)) * (1, -1)
    metres_per_pixel = np.abs(xy).max() / _PIXELS
    xy = (xy - xy.min(axis=0)) / metres_per_pixel + _MARGIN
    width, height = xy.max(axis=0).astype(int) + _MARGIN
    is_cut_off = network.edge_piece[segment_edge[segments]] != network.piece_lengths.argmax()

    # Each pixel is as dark as the road in it is long, so that a country shows as well as a village.
    start, span = xy[segments], xy[segments + 1] - xy[segments]
    lengths = np.hypot(*span.T)
    dots = (2 * lengths).astype(int) + 1
    owner, step = np.repeat(np.arange(len(dots)), dots), ranges(np.zeros_like(dots), dots)
    column, row = (start[owner] + span[owner] * ((step + 0.5) / dots[owner])[:, None]).astype(int).T
    pixel, ink = row * width + column, (lengths / dots)[owner]
    road, cut_off = (np.bincount(pixel, each, width * height)[:, None] for each in (ink, ink * is_cut_off[owner]))
    darkness = np.minimum(road / np.quantile(road[road > 0], 0.75), 1)
    colours = 255 + darkness * (np.where(2 * cut_off > road, _CUT_OFF_INK, _INK) - 255)
    Image.fromarray(colours.astype(np.uint8).reshape(height, width, 3)).save(picture := BytesIO(), "PNG")

    lengths, scheme = network.piece_lengths, network.summary.scheme
    cut_off_share = 1 - lengths.max() / lengths.sum()
    pieces = f"{len(lengths):,} connected pieces (orange: the {cut_off_share:.1%} outside the largest)"
    facts = [
        f"{lengths.sum() / 1000:,.1f} km of road, {(width - 2 * _MARGIN) * metres_per_pixel / 1000:,.1f} km across",
        f"{network.n_edges:,} edges, {network.n_nodes:,} nodes",
        pieces if len(lengths) > 1 else "one connected piece",
        f"classes from {scheme}" if scheme else "no road classes",
        network.source_crs.name,
    ]
    return (
        f'<div><img alt="A map of the roads" width="{width * 2 // 3}" '
        f'src="data:image/png;base64,{b64encode(picture.getvalue()).decode()}">'
        f'<p style="max-width: 40em"><b>Network</b>: {escape("; ".join(facts))}</p></div>'
    )
