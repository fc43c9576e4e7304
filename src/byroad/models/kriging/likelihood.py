"""Choose the field's parameters by maximum likelihood.

The trend and the noise have closed forms, which leaves a search over two numbers: log κ, and the log of how
much the field changes over a short way, in noises. The data pin the second down whatever the first is.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from byroad.models.kriging.factor import Factor
from byroad.models.kriging.matern import SHORTEST_SPAN
from byroad.models.kriging.mesh import Mesh
from byroad.models.kriging.surface import Parameters
from byroad.support.arrays import Floats

_KILOMETRE = 1000.0  # the search's unit of length
_START = {1: (-3.0, 1.0), 2: (0.0, 2.0)}  # by smoothness; usual for a city
_LOG_CHANGES = (-20.0, 14.0)
_SHORTEST_REACH = 20.0  # 1/κ, in metres
_LONGEST_REACH = 5.0  # 1/κ, in diameters of the data: beyond that the field is the same
_LEAST_NOISE = 1e-100  # for values that are all equal

_PROBE, _SHORT_STEP, _LONGEST_STEP = 0.1, 0.5, 2.0
_MOST_STEPS = 12
_GOOD_ENOUGH = 0.2  # of deviance, which is −2 log-likelihood


def estimate_parameters(mesh: Mesh, values: Floats, design: Floats, noisiness: Floats) -> Parameters:
    """Fit `values = design @ β + field + noise`, where a row's noise variance is in proportion to its noisiness."""
    profile = _Profile(mesh, np.column_stack([design, values - values.mean()]), 1 / noisiness)
    diameter = np.hypot(*np.ptp(mesh.locations.xy, axis=0))
    computable = mesh.split.length.mean() / (5 * SHORTEST_SPAN[mesh.smoothness])  # few links may count as longer
    reaches = np.array([max(min(_LONGEST_REACH * diameter, computable), _SHORTEST_REACH), _SHORTEST_REACH])
    bounds = np.column_stack([np.log(_KILOMETRE / reaches), _LOG_CHANGES])
    best = _minimise(lambda point: profile.at(point)[0], np.array(_START[mesh.smoothness]), *bounds)
    return profile.at(best)[1]


class _Profile:
    """The likelihood at the best trend and noise. `columns` are the design and then the values."""

    def __init__(self, mesh: Mesh, columns: Floats, weights: Floats) -> None:
        self._mesh, self._columns, self._weights = mesh, columns, weights
        self._factor = Factor(mesh.precision(mesh.prior(1 / _SHORTEST_REACH), weights))
        self._priors: dict[float, tuple[Floats, float]] = {}

    def at(self, point: Floats) -> tuple[float, Parameters]:
        """Give the deviance, up to a constant, and the parameters."""
        mesh, count = self._mesh, len(self._weights)
        kappa = float(np.exp(point[0]) / _KILOMETRE)
        log_ratio = point[1] - (2 * mesh.smoothness - 1) * point[0]  # of the sill to the noise
        prior, of_prior = self._prior(kappa)
        self._factor.update(mesh.precision(prior * np.exp(-log_ratio), self._weights))
        weighted = self._weights[:, None] * self._columns
        gram = weighted.T @ (self._columns - self._factor.solve(mesh.gather(weighted))[mesh.row_node])
        explained = gram[-1, :-1] @ np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1])[0]
        noise = max(float(gram[-1, -1] - explained) / count, _LEAST_NOISE)
        deviance = count * np.log(noise) + self._factor.log_determinant() - of_prior + mesh.n_unknowns * log_ratio
        return deviance, Parameters(kappa, float(noise * np.exp(log_ratio)), noise)

    def _prior(self, kappa: float) -> tuple[Floats, float]:
        """Give the prior precision and its log-determinant, which points of one κ share."""
        if kappa not in self._priors:
            entries = self._mesh.prior(kappa)
            self._factor.update(self._mesh.on_pattern(entries))
            self._priors[kappa] = entries, self._factor.log_determinant()
        return self._priors[kappa]


def _minimise(cost: Callable[[Floats], float], start: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Take Newton steps on differences, within bounds. SciPy's searches need about twice the factorisations."""
    point = start.clip(lowest, highest)
    here = cost(point)
    for _ in range(_MOST_STEPS):
        slope, curvature = _differences(cost, point, here)
        free = np.where(slope > 0, point > lowest, point < highest)
        sizes, axes = np.linalg.eigh(curvature * np.outer(free, free))
        along = axes.T @ (slope * free)
        step = -axes @ (along / np.maximum(sizes, np.abs(along) / _LONGEST_STEP + 1e-9))
        promised = -slope @ step - step @ curvature @ step / 2
        while (there := cost(trial := (point + step).clip(lowest, highest))) > here:
            step /= 3
            if np.abs(step).max() < _PROBE / 10:
                return point
        gain = here - there
        if gain < _GOOD_ENOUGH or (abs(gain - promised) < _GOOD_ENOUGH and np.abs(step).max() < _SHORT_STEP):
            return np.asarray(trial)
        # The deviance flattens as κ nears 0, and Newton's steps then fall short.
        while gain > promised and (beyond := cost(further := (trial + step * [1, 0]).clip(lowest, highest))) < there:
            trial, there = further, beyond
        point, here = trial, there
    return point


def _differences(cost: Callable[[Floats], float], point: Floats, here: float) -> tuple[Floats, Floats]:
    """Give the gradient and the Hessian, from probes that are wide enough to rise above rounding."""
    up, down = (np.array([cost(point + probe) for probe in sign * _PROBE * np.eye(2)]) for sign in (1, -1))
    twist = cost(point + _PROBE) - up.sum() + here
    return (up - down) / (2 * _PROBE), (np.diag(up + down - 2 * here) + twist * (1 - np.eye(2))) / _PROBE**2
