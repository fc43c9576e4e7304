"""Colour scales that colour-blind readers can read and outliers can't wash out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byroad.predicting.map_options import Show
from byroad.support.arrays import Bools, Floats, Ints
from byroad.support.formatting import compact, percent

# A shade is a row of a palette: the grey of a road with no value, the ramp faded, then the ramp.
# Streets are painted in that order, so where they overlap, the higher value shows.
STEPS = 48
NO_VALUE, FADED, FULL = 0, 1, 1 + STEPS
FADED_SAMPLE = FADED + STEPS // 2  # the shade that legends show

# Matplotlib's plasma, and ColorBrewer's YlGnBu and YlOrRd, each from where it shows on white. They are written out
# because importing Matplotlib would take a tenth of a page's time.
_RAMPS = {
    "value": "fdc627 fba139 f07f4f de6164 c9447a ae2892 8e0ca4 6900a8 41049d 0d0887",
    "uncertainty": "abdeb7 7ecdbb 57bec1 37acc3 2195c0 2076b3 2258a5 243d98 192b7c 081d58",
    "chance": "fedb7a fec15d fea848 fd8f3d fc6631 f43e26 e31a1c ca0923 a80026 800026",
}
_KNOT_QUANTILES = (0.015, 0.1, 0.28, 0.5, 0.72, 0.9, 0.985)
_GREY = np.array([0.81, 0.82, 0.85])
_FADING = 0.74
_MOST_DIGITS = 7
_LEGEND_LETTERS = 42  # that fit side by side under a legend


@dataclass(frozen=True, eq=False)
class Scale:
    """Knots at equal steps of colour. They are rounded quantiles, which no outlier moves."""

    title: str
    knots: Floats
    labels: list[str]
    is_stepped: bool  # the knots are all the values that occur, as with label propagation's bins
    palette: NDArray[np.uint8]  # red, green and blue for each shade

    @classmethod
    def spanning(cls, values: Floats, title: str, show: Show, as_share: bool = False) -> Scale:
        """Fit a scale to these values."""
        values = to_digits(values[np.isfinite(values)], _MOST_DIGITS)
        knots = np.unique(values)
        is_stepped = len(knots) <= len(_KNOT_QUANTILES)
        if not is_stepped:
            knots = np.unique(np.quantile(values, _KNOT_QUANTILES, method="nearest"))
        digits = _digits_to_tell_apart(knots, fewest=3 if is_stepped else 2)
        sign = "±" if show == "uncertainty" else ""
        factor, unit = (100, "%") if as_share else (1, "")
        labels = [f"{sign}{compact(factor * knot, digits)}{unit}" for knot in knots]
        stride = math.ceil((max(map(len, labels), default=0) + 1) * len(labels) / _LEGEND_LETTERS)
        labels = [label if at % stride == stride // 2 else "" for at, label in enumerate(labels)]
        return cls(title, knots if is_stepped else to_digits(knots, digits), labels, is_stepped, _palette(show))

    @classmethod
    def of_chance(cls, title: str) -> Scale:
        """Run evenly from never to always, so that all maps of a chance read alike."""
        knots = np.linspace(0, 1, 5)
        return cls(title, knots, [percent(knot) for knot in knots], False, _palette("chance"))

    def shades(self, values: Floats, faded: Bools | bool = False) -> Ints:
        """Give each value's shade; those beyond the knots take the ramp's ends."""
        steps: Any = np.full(len(values), STEPS // 2)
        if len(self.knots) > 1:
            steps = np.rint(np.interp(values, self.knots, np.linspace(0, STEPS - 1, len(self.knots))))
        return np.where(np.isnan(values), NO_VALUE, np.where(faded, FADED, FULL) + steps).astype(np.uint8)

    @property
    def legend_bar(self) -> NDArray[np.uint8]:
        """The colours along a legend whose labels stand at the middles of equal cells."""
        cells = len(self.knots)
        if cells < 2:
            return self.palette[[FULL + STEPS // 2] * 2]
        along = np.linspace(-0.5, cells - 0.5, 4 * STEPS)
        knot = (along.round() if self.is_stepped else along).clip(0, cells - 1)
        shades: Ints = np.rint(knot / (cells - 1) * (STEPS - 1)).astype(int)
        return self.palette[FULL + shades]


def _digits_to_tell_apart(knots: Floats, fewest: int) -> int:
    enough = (each for each in range(fewest, _MOST_DIGITS) if len(np.unique(to_digits(knots, each))) == len(knots))
    return next(enough, _MOST_DIGITS)


def to_digits(values: Floats, digits: int) -> Floats:
    """Round to significant digits."""
    size = np.abs(values)
    unit = 10.0 ** (np.floor(np.log10(np.where((size > 1e-200) & (size < np.inf), size, 1))) + 1 - digits)
    return np.asarray(np.rint(values / unit) * unit)


def _palette(show: Show) -> NDArray[np.uint8]:
    anchors = np.frombuffer(bytes.fromhex(_RAMPS[show]), np.uint8).reshape(-1, 3) / 255
    along = np.linspace(0, len(anchors) - 1, STEPS)
    ramp = np.column_stack([np.interp(along, np.arange(len(anchors)), channel) for channel in anchors.T])
    faded = ramp + _FADING * (0.9 - ramp)
    return np.asarray(np.rint(255 * np.vstack([_GREY, faded, ramp])), np.uint8)
