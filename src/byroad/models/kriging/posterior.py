"""The field given noisy observations. Σ is the covariance of the observed rows: the field's plus the noise."""

from __future__ import annotations

import numpy as np

from byroad.models.kriging.factor import Factor
from byroad.models.kriging.mesh import Mesh
from byroad.models.kriging.surface import Parameters, Surface
from byroad.support.arrays import Floats


class Field:
    """One factorisation, which serves any values observed at the mesh's rows. The field's mean is zero.

    Args:
        mesh: Where the rows were observed.
        parameters: The covariance.
        noisiness: Each row's noise variance, as a multiple of `parameters.noise`.
    """

    def __init__(self, mesh: Mesh, parameters: Parameters, noisiness: Floats) -> None:
        self.mesh, self.parameters = mesh, parameters
        self.weights = 1 / (parameters.noise * noisiness)
        self._prior = mesh.prior(parameters.kappa) / parameters.sill
        self._factor = Factor(mesh.precision(self._prior, self.weights))
        self._inverse: Floats | None = None

    def reweigh(self, noisiness: Floats) -> None:
        """Change the rows' noise, for less than a new field costs."""
        self.weights = 1 / (self.parameters.noise * noisiness)
        self._factor.update(self.mesh.precision(self._prior, self.weights))
        self._inverse = None

    def smooth(self, values: Floats) -> Floats:
        """Give the field's mean at the rows, for a vector of values or for each column."""
        return self._unknowns(values)[self.mesh.row_node]

    def solve(self, values: Floats) -> Floats:
        """Multiply a vector, or each column, by Σ⁻¹."""
        return (self.weights * (values - self.smooth(values)).T).T

    def regress(self, design: Floats, values: Floats) -> Floats:
        """Give the β that minimises (y − Xβ)ᵀΣ⁻¹(y − Xβ): generalised least squares."""
        solved = self.solve(design)
        return np.asarray(np.linalg.lstsq(solved.T @ design, solved.T @ values)[0], float)

    def held_out(self, values: Floats) -> tuple[Floats, Floats]:
        """Give the field's mean and variance at each row, without the noise, as if its group had not been seen."""
        mesh, cell = self.mesh, self.mesh.groups.row_cell
        smoothed = self.smooth(values)
        pull = np.bincount(cell, self.weights * (values - smoothed))
        covariance = mesh.groups.held_out_covariance(mesh.on_pattern(self._covariance()), self.weights)
        mean, variance = smoothed - (covariance @ pull)[cell], covariance.diagonal()[cell]
        for fold in mesh.groups.folds():
            weights = np.where(fold, 0, self.weights)
            factor, nodes = Factor(mesh.precision(self._prior, weights)), mesh.row_node[fold]
            mean[fold] = factor.solve(mesh.gather(weights * values))[nodes]
            variance[fold] = mesh.on_pattern(factor.inverse_on(mesh.pattern)).diagonal()[nodes]
        return mean, np.maximum(variance, 0)

    def surface(self, values: Floats) -> Surface:
        """Give the field everywhere."""
        means = self.mesh.link_states(self._unknowns(values))
        return Surface(self.parameters, self.mesh.split, means, self.mesh.link_covariances(self._covariance()))

    def log_likelihood(self, values: Floats) -> float:
        """Give the log of the density of the values."""
        prior = Factor(self.mesh.on_pattern(self._prior))
        log_determinant = self._factor.log_determinant() - prior.log_determinant() - np.log(self.weights).sum()
        return float(-(log_determinant + values @ self.solve(values) + len(values) * np.log(2 * np.pi)) / 2)

    def _unknowns(self, values: Floats) -> Floats:
        return self._factor.solve(self.mesh.gather((self.weights * values.T).T))

    def _covariance(self) -> Floats:
        if self._inverse is None:
            self._inverse = self._factor.inverse_on(self.mesh.pattern)
        return self._inverse
