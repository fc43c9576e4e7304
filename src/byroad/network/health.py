"""Judge whether a network is fit for use, alone and for a set of points."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byroad.network.build.edges import label_pieces
from byroad.network.classes.roles import Frontage
from byroad.network.diagnose import check_on_network
from byroad.network.graph import Network
from byroad.network.locations import Locations, Points
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.formatting import tally

RISKS = {
    "no_coordinates": "without coordinates",
    "off_network": "too far from every road to be used",
    "cut_off": "on a piece that leads to few other points",
    "far": "over 200 m from their road",
    "no_frontage": "on a motorway, ramp, tunnel or ferry",
}

_FAR = 200.0  # metres; rounded and masked coordinates stay within this
_FEW_POINTS = 10
_NEARLY_TOUCHING = 5.0  # metres
_SHARE_THAT_MATTERS = 0.05
_SHARE_OF_VIADUCTS = 0.2  # of the length; cities have up to 0.02, and motorways alone 0.16
_REMEDIES = {
    "no_coordinates": "Geocode them.",
    "off_network": "Use roads that cover their area.",
    "cut_off": "Unless those are islands, the roads that join them are missing.",
    "far": "The file may lack their streets, such as private or unnamed ones.",
}


@dataclass(frozen=True, eq=False)
class Health:
    """The findings. A network is fit for use if there are no `problems`."""

    piece_shares: Floats  # of the road length, largest first
    locations: Locations | None
    risks: NDArray[Any]  # from `point_risks`
    problems: tuple[str, ...]  # each with its remedy


def check_network(network: Network, points: Points | None = None) -> Health:
    """Look for breaks in the network, and for points that it serves badly."""
    shares = np.sort(network.piece_lengths)[::-1] / network.piece_lengths.sum()
    problems = _breaks(network) or _missing_junctions(network)
    if points is None:
        return Health(shares, None, np.empty(0, object), tuple(problems))
    locations = network.locate(points)
    risks = point_risks(network, locations)
    try:
        check_on_network(network, points, locations)
    except ByroadError as diagnosis:
        return Health(shares, locations, risks, (*problems, str(diagnosis)))
    for risk, remedy in _REMEDIES.items():
        if (count := np.count_nonzero(risks == risk)) > _SHARE_THAT_MATTERS * len(risks):
            problems.append(f"{count:,} of {len(risks):,} points are {RISKS[risk]}. {remedy}")
    return Health(shares, locations, risks, tuple(problems))


def describe(network: Network) -> str:
    """Say in a line what became of the road file."""
    summary, lengths = network.summary, network.piece_lengths
    pieces = "one piece" if len(lengths) == 1 else f"{len(lengths):,} pieces"
    largest = "" if len(lengths) == 1 else f" (the largest has {lengths.max() / lengths.sum():.1%})"
    classes = f" with classes from {summary.scheme}" if summary.scheme else ""
    line = f"Read {summary.rows:,} road lines{classes}: {lengths.sum() / 1000:,.1f} km in {pieces}{largest}."
    return f"{line} Left out: {tally(summary.dropped)}." if summary.dropped else line


def point_risks(network: Network, locations: Locations) -> NDArray[Any]:
    """Give each point the first of RISKS that applies to it, or else an empty string."""
    piece = network.edge_piece[locations.edge]
    company = np.bincount(piece[locations.on_network], minlength=network.n_pieces)
    applies = [
        ~locations.has_coordinates,
        ~locations.on_network,
        company[piece] < min(_FEW_POINTS, company.max()),
        locations.access > _FAR,
        network.edge_roles.frontage[locations.edge] != Frontage.STREET,
    ]
    return np.select(applies, np.array(list(RISKS), object), "")


def _breaks(network: Network) -> list[str]:
    """Tell a faulty drawing from real islands: its pieces cross or nearly touch."""
    lengths = network.piece_lengths
    if lengths.max() >= (1 - _SHARE_THAT_MATTERS) * lengths.sum():
        return []
    pairs, gaps = _near_misses(network)

    def largest_share(joins: Ints) -> float:
        merged = label_pieces(np.ascontiguousarray(joins, np.int32), len(lengths))
        return float(np.bincount(merged, lengths).max() / lengths.sum())

    now, best = largest_share(pairs[:0]), largest_share(pairs)
    if best - now < _SHARE_THAT_MATTERS:
        return []
    # Suggest the least that gives nearly all of the gain.
    width = next(w for w in range(math.ceil(_NEARLY_TOUCHING) + 1) if largest_share(pairs[gaps <= w]) > best - 0.01)
    fault, remedy = ("nearly touch", f"--tolerance {width}") if width else ("cross", "--join-crossings")
    return [
        f"The largest piece has {now:.0%} of the roads, and would have {best:.0%} if lines that {fault} were joined. "
        f"If they do meet on the ground, use {remedy}."
    ]


def _missing_junctions(network: Network) -> list[str]:
    """Find streets that cross others again and again without joining them, even though all are connected."""
    streets = np.flatnonzero(network.edge_roles.frontage == Frontage.STREET)
    shapes, level = network.edge_shapes()[streets], network.edge_roles.level[streets]
    one, other = shapely.STRtree(shapes).query(shapes, predicate="crosses")
    crossings = np.bincount(one[level[one] == level[other]], minlength=len(streets))
    share = network.edge_length[streets[crossings > 1]].sum() / network.edge_length.sum()
    if share < _SHARE_OF_VIADUCTS:
        return []
    return [
        f"{share:.0%} of the roads cross several others without joining them ({crossings.sum() // 2:,} crossings), "
        "which makes routes too long. If they do meet on the ground, use --join-crossings."
    ]


def _near_misses(network: Network) -> tuple[Ints, Floats]:
    """Give the pairs of pieces whose edges come close on one level, and the metres between."""
    shapes, piece, level = network.edge_shapes(), network.edge_piece, network.edge_roles.level
    minor = np.flatnonzero(piece != network.piece_lengths.argmax())
    one, other = shapely.STRtree(shapes).query(shapes[minor], predicate="dwithin", distance=_NEARLY_TOUCHING)
    one = minor[one]
    apart = (piece[one] != piece[other]) & (level[one] == level[other])
    one, other = one[apart], other[apart]
    return np.column_stack([piece[one], piece[other]]), shapely.distance(shapes[one], shapes[other])
