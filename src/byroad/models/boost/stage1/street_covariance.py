"""A covariance in which two places agree if their streets are alike, near, or one and the same.

It is a sum of three terms, each `variance × exp(−Σ rate × gap)` over four gaps: in street measures,
in position, in stroke and in heading. The terms start as "like streets anywhere", "near by" and
"along this stroke", and the likelihood takes them from there.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from byroad.support.arrays import Floats, Ints, Singles
from byroad.support.kernels import in_chunks

_FIRST_NOISE = 0.2
_FIRST_VARIANCES = (0.4, 0.15, 0.25)
_FIRST_RATES = (  # for each gap: measures, kilometres, another stroke, heading
    (0.35, 0.01, 0.02, 0.02),
    (0.15, 0.3, 0.05, 0.4),
    (0.25, 0.08, 2.0, 0.3),
)
_SPREAD, _WEIGHT_SPREAD = 1.5, 0.8  # of the log-normal priors: on the numbers above, and on the measures' weights
_JITTER = 0.001  # keeps the covariance positive definite in single precision
_MOST_STEPS = 15
_STEPS_PER_UNIT = 256.0


@dataclass(frozen=True, eq=False)
class Sites:
    """Places, as the covariance sees them."""

    measures: Floats  # standardised
    xy: Floats
    stroke: Ints
    heading: Floats  # radians

    def __len__(self) -> int:
        return len(self.stroke)

    def __getitem__(self, rows: Ints | slice) -> Sites:
        return Sites(self.measures[rows], self.xy[rows], self.stroke[rows], self.heading[rows])


@dataclass(frozen=True, eq=False)
class StreetCovariance:
    """For values whose variance is about 1."""

    noise: float
    variances: Floats  # of each term
    rates: Floats  # terms × gaps
    weights: Floats  # of each measure

    def between(self, one: Sites, other: Sites) -> Singles:
        """Give the covariance without the noise. A row of it does not depend on the other rows of `one`."""
        return _total(self._terms([self._measure_gaps(one, other), *_place_gaps(one, other)]))

    def invert(self, matrix: Singles) -> tuple[Singles, float]:
        """Add the noise to a covariance matrix, in place, and give the inverse and the log of the determinant."""
        diagonal = np.diag_indices_from(matrix)
        matrix[diagonal] += self.noise + _JITTER * matrix[diagonal]
        factor, _ = lapack.spotrf(matrix.T, overwrite_a=True)
        log_determinant = 2 * float(np.log(factor.diagonal()).sum())
        half, _ = lapack.spotri(factor, overwrite_c=True)
        half[diagonal] /= 2
        return np.ascontiguousarray(half + half.T), log_determinant

    def _measure_gaps(self, one: Sites, other: Sites) -> Singles:
        # Products of small whole numbers are exact, in whatever order BLAS takes them.
        scale = _STEPS_PER_UNIT * np.sqrt(self.weights / self.weights.sum())
        left, right = (np.rint(sites.measures * scale).astype(np.float32) for sites in (one, other))
        gaps = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T
        return np.asarray(gaps / _STEPS_PER_UNIT**2)

    def _terms(self, gaps: list[Singles]) -> list[Singles]:
        terms = []
        for variance, rates in zip(self.variances.tolist(), self.rates.tolist(), strict=True):
            exponent = np.full(gaps[0].shape, np.log(variance), np.float32)
            for rate, gap in zip(rates, gaps, strict=True):
                exponent -= rate * gap
            terms.append(np.exp(np.maximum(exponent, -20, out=exponent), out=exponent))  # subnormals are slow
        return terms

    def _cost(self, sites: Sites, values: Singles, place_gaps: list[Singles]) -> tuple[float, Floats]:
        """Give the negative log-likelihood, and its slope in the log of each setting: ½ Σ (K⁻¹ − ααᵀ) ∘ ∂K."""
        gaps = [self._measure_gaps(sites, sites), *place_gaps]
        terms = self._terms(gaps)
        inverse, log_determinant = self.invert(_total(terms))
        alpha = inverse @ values
        pull = inverse - np.outer(alpha, alpha)
        pulls = [pull * term for term in terms]
        by_rate = -self.rates * [[np.vdot(each, gap) for gap in gaps] for each in pulls]

        by_gap = np.tensordot(-self.rates[:, 0].astype(np.float32), pulls, 1)
        measures, shares = sites.measures.astype(np.float32), self.weights / self.weights.sum()
        by_share = 2 * shares * (by_gap.sum(axis=1) @ measures**2 - np.sum(measures * (by_gap @ measures), axis=0))
        by_weight = by_share - shares * by_share.sum()
        slopes = [self.noise * np.trace(pull), *(each.sum() for each in pulls), *by_rate.ravel(), *by_weight]
        return (log_determinant + float(alpha @ values)) / 2, np.array(slopes) / 2


def fit_covariance(blocks: list[tuple[Sites, Floats]]) -> StreetCovariance:
    """Find the most probable covariance, given blocks of sites and their values that count as independent."""
    n_measures = blocks[0][0].measures.shape[1]
    first = np.log([_FIRST_NOISE, *_FIRST_VARIANCES, *np.ravel(_FIRST_RATES), *np.ones(n_measures)])
    spread = np.repeat([_SPREAD, _WEIGHT_SPREAD], [len(first) - n_measures, n_measures])
    prepared = [(sites, values.astype(np.float32), _place_gaps(sites, sites)) for sites, values in blocks]

    def cost(shifts: Floats) -> tuple[float, Floats]:
        covariance = _unpack(first + spread * shifts)
        chunks = in_chunks(lambda a, b: [covariance._cost(*block) for block in prepared[a:b]], len(blocks), smallest=1)
        costs, slopes = zip(*chain(*chunks), strict=True)
        return float(sum(costs) + shifts @ shifts / 2), spread * sum(slopes) + shifts

    options = {"maxfun": _MOST_STEPS, "ftol": 1e-4}
    found = minimize(cost, 0 * first, jac=True, method="L-BFGS-B", bounds=[(-3, 3)] * len(first), options=options)
    return _unpack(first + spread * found.x)


def _unpack(logs: Floats) -> StreetCovariance:
    n_terms, n_gaps = np.shape(_FIRST_RATES)
    noise, variances, rates, weights = np.split(np.exp(logs), np.cumsum([1, n_terms, n_terms * n_gaps]))
    return StreetCovariance(float(noise[0]), variances, rates.reshape(n_terms, n_gaps), weights)


def _total(terms: list[Singles]) -> Singles:
    return np.asarray(sum(terms, np.float32(1)))  # the 1 stands for the unknown mean


def _place_gaps(one: Sites, other: Sites) -> list[Singles]:
    """Give the gaps that no setting changes: kilometres, lying on different strokes, and 1 − cos of the angle."""
    left, right = (
        np.array([*((sites.xy - other.xy[0]) / 1000).T, sites.heading], np.float32) for sites in (one, other)
    )
    east, north, angle = left[:, :, None] - right[:, None, :]
    apart = np.not_equal.outer(one.stroke, other.stroke).astype(np.float32)
    return [np.sqrt(east * east + north * north), apart, 1 - np.cos(angle)]
