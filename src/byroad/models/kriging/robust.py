"""Keep outliers from bending the field, by a smooth Huber loss: √(1 + r²), with residuals r in noise deviations."""

import numpy as np

from byroad.support.arrays import Floats

STEEPNESS = 1.8  # times the loss, so that on average it curves as much as the squared loss that it replaces
_LONGEST_REACH = 3.0  # of a Newton step, in residuals
_TAIL = 0.01


def tame(values: Floats, fence: float = 2.0) -> Floats:
    """Pull in values that lie `fence` ranges beyond the rest, as one typing error would swamp the likelihood."""
    low, high = np.quantile(values, _TAIL, method="higher"), np.quantile(values, 1 - _TAIL, method="lower")
    return values.clip(low - fence * (high - low), high + fence * (high - low)) if low < high else values


def soften(values: Floats, fitted: Floats, noise: Floats) -> Floats:
    """Give the values that pull on a squared loss as the true ones do on this loss."""
    return fitted + (values - fitted) / np.sqrt(1 + (values - fitted) ** 2 / noise)


def newton_rows(values: Floats, fitted: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Give the values and noise multiples of the Gaussian model that has this loss's slope and curvature.

    Its held-out predictions are honest. Those from softened values are not, since a row's own value
    has moved the fit towards which its neighbours were softened.
    """
    residuals = values - fitted
    bend = 1 + residuals**2 / noise
    # The loss is nearly straight far out, where a full step would overshoot all the data.
    with np.errstate(divide="ignore", invalid="ignore"):
        room = (np.where(residuals > 0, values.max(), values.min()) - fitted) / residuals
    reach = np.fmin(np.minimum(bend, _LONGEST_REACH), np.abs(room))
    return fitted + reach * residuals, reach * np.sqrt(bend)
