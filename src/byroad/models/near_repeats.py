"""Find repeated rows whose coordinates differ a little, as after a new GPS fix, another geocoder or rounding."""

from __future__ import annotations

from typing import Any

import numpy as np

from byroad.models import homes
from byroad.support.arrays import Floats, Ints, sample_rows

_WINDOW, _ASKED = 2000, 300  # places that are judged, and those of them whose neighbours are counted
_RADII = 2.0 ** np.arange(-1, 6)  # metres
_NEIGHBOURS = 8
_TIGHT = 0.7  # of the neighbours within twice a radius lie within it; half would along a street, a quarter in a plane
_FEWEST, _FEWEST_SHARE = 20, 0.1  # of the places, in such clumps
_ALIKE = 0.6  # a clump's differences in value, over those between clumps
_COPIED = 0.25  # of the places have an equal one next door, beyond chance


def sites(xy: Floats, place: Ints, values: Floats, days: Floats, keys: Ints | None = None) -> Ints:
    """Join the places that the data show to be one; give `place` itself if there are none.

    That shows as tight clumps of like values, or as many rows with a twin next door: in value, or in their `keys`.
    """
    from scipy.spatial import cKDTree

    rows = _window(xy)
    rows = rows[homes.first_rows(place[rows])]
    if len(rows) <= 2 * _NEIGHBOURS:
        return place
    tree, asked = cKDTree(xy[rows], balanced_tree=False), rows[sample_rows(len(rows), _ASKED)]
    distances, found = tree.query(xy[asked], range(2, 2 * _NEIGHBOURS + 2))
    joined = place
    is_near = distances[:, :_NEIGHBOURS] < homes.NEXT_DOOR
    for marks in (values,) if keys is None else (values, keys):
        equal = marks[rows[found]] == marks[asked, None]
        twins, by_chance = ((half & is_near).any(axis=1).mean() for half in np.hsplit(equal, 2))
        if twins - by_chance > _COPIED and twins > 3 * by_chance:
            joined = homes.joined(joined, _linked(xy, place, homes.NEXT_DOOR, marks))
    if radius := _clump_radius(tree, xy[asked], distances[:, 0]):
        clumped = asked[distances[:, 0] <= radius]
        inside = np.abs(values[clumped] - values[rows[found[distances[:, 0] <= radius, 0]]]).mean()
        if inside < _ALIKE * _step_between_clumps(xy[rows], values[rows], radius):
            clumps = _linked(xy, place, radius, np.zeros(len(place)))
            joined = joined if _are_read_side_by_side(clumps, place, days) else homes.joined(joined, clumps)
    return joined


def _are_read_side_by_side(clumps: Ints, place: Ints, days: Floats) -> bool:
    """Places with a series each over the same dates are separate sites, such as a counter for each direction."""
    readings = homes.first_rows(homes.numbered(place, days))
    readings = readings[(np.bincount(clumps[homes.first_rows(place)]) > 1)[clumps[readings]]]
    occasion, place = homes.numbered(clumps[readings], days[readings]), place[readings]
    return bool(((np.bincount(occasion) > 1)[occasion] & (np.bincount(place) > 1)[place]).mean() > 0.5)


def _window(xy: Floats) -> Ints:
    """Give all the rows around one of them, since a sample would part the repeats."""
    if len(xy) <= _WINDOW:
        return np.arange(len(xy))
    x, y = xy[len(xy) // 2]
    some = xy[:: len(xy) // (20 * _WINDOW) + 1]
    reach = np.quantile(np.maximum(np.abs(some[:, 0] - x), np.abs(some[:, 1] - y)), _WINDOW / len(xy))
    strip = np.flatnonzero((xy[:, 0] >= x - reach) & (xy[:, 0] <= x + reach))
    return np.asarray(strip[np.abs(xy[strip, 1] - y) <= reach])


def _clump_radius(tree: Any, xy: Floats, nearest: Floats) -> float:
    """Give the distance at which neighbours most clearly stop coming, or 0 if they never do."""
    if not len(radii := [r for r in _RADII if (nearest <= r).sum() >= max(_FEWEST, _FEWEST_SHARE * len(xy))]):
        return 0.0
    counts = np.array([tree.query_ball_point(xy, r, return_length=True) - 1 for r in [*radii, 2 * radii[-1]]])
    n_near = np.count_nonzero(counts[1:], axis=1)
    shares = (counts[:-1] / np.maximum(counts[1:], 1)).sum(axis=1) / n_near - 0.5 / np.sqrt(n_near)  # less its error
    return 1.5 * float(radii[shares.argmax()]) if shares.max() > _TIGHT else 0.0


def _step_between_clumps(xy: Floats, values: Floats, radius: float) -> float:
    from scipy.spatial import cKDTree

    rows = homes.first_rows(_linked(xy, np.arange(len(xy)), radius, np.zeros(len(xy))))
    nearest = cKDTree(xy[rows]).query(xy[rows], 2)[1][:, 1] % len(rows)
    return float(np.abs(values[rows] - values[rows[nearest]]).mean())


def _linked(xy: Floats, place: Ints, radius: float, marks: Floats | Ints) -> Ints:
    return homes.numbered(homes.link_near(xy, homes.numbered(marks), place, radius)[place])
