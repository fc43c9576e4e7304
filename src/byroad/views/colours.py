"""Colour scales that colour-blind readers can read and outliers can't wash out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from byroad.support.arrays import Floats, Ints
from byroad.views.formatting import compact
from byroad.views.map_options import Show

# A shade is a row of a palette: the ramp, then the ramp faded, then the grey of a road with no value.
STEPS = 48
NO_VALUE = 2 * STEPS
FADED_SAMPLE = STEPS + STEPS // 2  # the shade that legends show

_RAMPS = {"value": ("plasma_r", 0.12), "uncertainty": ("YlGnBu", 0.3)}  # each starts where it shows on white
_KNOT_QUANTILES = (0.015, 0.1, 0.28, 0.5, 0.72, 0.9, 0.985)
_GREY = np.array([0.81, 0.82, 0.85])
_FADING = 0.74


@dataclass(frozen=True, eq=False)
class Scale:
    """Round values at equal steps of colour. They are quantiles, so no outlier moves them."""

    title: str
    knots: Floats
    labels: list[str]
    palette: NDArray[np.uint8]  # red, green and blue for each shade

    @classmethod
    def spanning(cls, values: Floats, title: str, show: Show, as_share: bool = False) -> Scale:
        """Fit a scale to these values."""
        values = values[np.isfinite(values)]
        knots, digits = _rounded(np.quantile(values, _KNOT_QUANTILES)) if len(values) else (np.zeros(1), 1)
        if as_share:
            labels = [f"{compact(100 * knot, digits)}%" for knot in knots]
        else:
            labels = [compact(knot, digits) for knot in knots]
        return cls(title, knots, labels, _palette(show))

    def shades(self, values: Floats) -> Ints:
        """Give each value's step on the ramp; those beyond the knots take its ends."""
        position = np.interp(values, self.knots, np.linspace(0, 1, len(self.knots)) if len(self.knots) > 1 else [0.5])
        return np.where(np.isnan(values), NO_VALUE, np.rint(np.nan_to_num(position) * (STEPS - 1))).astype(np.uint8)

    @property
    def legend_bar(self) -> NDArray[np.uint8]:
        """The colours along a legend whose labels stand at the middles of equal cells."""
        along = np.linspace(-0.5, len(self.knots) - 0.5, 2 * STEPS)
        return self.palette[self.shades(np.interp(along, np.arange(len(self.knots)), self.knots))]


def _rounded(knots: Floats) -> tuple[Floats, int]:
    """Round to the fewest digits that keep distinct knots distinct."""
    distinct = np.unique(to_digits(knots, 7))
    digits = next(digits for digits in range(2, 8) if len(np.unique(to_digits(distinct, digits))) == len(distinct))
    return to_digits(distinct, digits), digits


def to_digits(values: Floats, digits: int) -> Floats:
    """Round to significant digits."""
    size = np.abs(values)
    unit = 10.0 ** (np.floor(np.log10(np.where((size > 1e-200) & (size < np.inf), size, 1))) + 1 - digits)
    return np.asarray(np.rint(values / unit) * unit)


def _palette(show: Show) -> NDArray[np.uint8]:
    name, start = _RAMPS[show]
    ramp: Any = colormaps[name](np.linspace(start, 1, STEPS))[:, :3]
    faded = ramp + _FADING * (0.9 - ramp)
    return np.rint(255 * np.vstack([ramp, faded, _GREY])).astype(np.uint8)
