"""A covariance in which two places agree if their streets are alike, near, or one and the same.

It is a sum of terms, each `variance × exp(−Σ rate × gap)` over five gaps: in features, in position and its
square, in stroke and in heading. The likelihood takes the terms from where `_FIRST_RATES` puts them.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from byroad.models.boost.stage1.street_sites import Sites
from byroad.support.arrays import Floats, Ints, Singles
from byroad.support.kernels import in_chunks

_FIRST_NOISE = 0.2
_FIRST_VARIANCES = (0.4, 0.15, 0.15, 0.1)
_FIRST_RATES = np.array(  # features, kilometres, their square, another stroke, heading; a 0 stays 0
    [
        (0.35, 0.01, 0, 0.02, 0.02),  # similar streets anywhere
        (0.15, 0.3, 0.05, 0.05, 0.4),  # the district
        (0.25, 0.08, 0, 2.0, 0.3),  # along the stroke
        (1.0, 5.0, 0, 0.3, 0.05),  # the block
    ]
)
_SPREAD, _WEIGHT_SPREAD = 1.0, 0.8  # of the log-normal priors: on the numbers above, and on the features' weights
_JITTER = 0.001  # keeps the covariance positive definite in single precision
_MOST_STEPS = 20
_STEPS_PER_UNIT = 256.0
_CELLS = 50_000


@dataclass(frozen=True, eq=False)
class StreetCovariance:
    """For values whose variance is about 1."""

    noise: float
    variances: Floats  # of each term
    rates: Floats  # terms × gaps
    weights: Floats  # of each feature

    @classmethod
    def first_guess(cls, weights: Floats) -> StreetCovariance:
        return cls(_FIRST_NOISE, np.array(_FIRST_VARIANCES), _FIRST_RATES, weights)

    def between(self, one: Sites, other: Sites) -> Singles:
        """Give the covariance without the noise. A row of it does not depend on the other rows of `one`."""
        return _total(self._terms([self._feature_gaps(one, other), *_place_gaps(one, other)]))

    def within(self, sites: Sites) -> Singles:
        """Give the covariance among sites, without the noise."""
        return np.vstack([self.between(sites[rows], sites) for rows in batches(np.arange(len(sites)), sites)])

    def invert(self, matrix: Singles) -> tuple[Singles, float]:
        """Add the noise to a covariance matrix, in place, and give the inverse and the log of the determinant."""
        diagonal = np.diag_indices_from(matrix)
        matrix[diagonal] += self.noise + _JITTER * matrix[diagonal]
        factor, _ = lapack.spotrf(matrix.T, overwrite_a=True)
        log_determinant = 2 * float(np.log(factor.diagonal()).sum())
        half, _ = lapack.spotri(factor, overwrite_c=True)
        half[diagonal] /= 2
        return np.ascontiguousarray(half + half.T), log_determinant

    def _feature_gaps(self, one: Sites, other: Sites) -> Singles:
        # Products of small whole numbers are exact, in whatever order BLAS takes them.
        scale = _STEPS_PER_UNIT * np.sqrt(self.weights / self.weights.sum())
        left, right = (np.rint(sites.features * scale).astype(np.float32) for sites in (one, other))
        gaps = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * left @ right.T
        return np.asarray(gaps / _STEPS_PER_UNIT**2)

    def _terms(self, gaps: list[Singles]) -> list[Singles]:
        terms = []
        for variance, rates in zip(self.variances.tolist(), self.rates.tolist(), strict=True):
            exponent = np.full(gaps[0].shape, np.log(variance), np.float32)
            for rate, gap in zip(rates, gaps, strict=True):
                if rate:
                    exponent -= rate * gap
            terms.append(np.exp(np.maximum(exponent, -20, out=exponent), out=exponent))  # subnormals are slow
        return terms

    def _cost(self, sites: Sites, values: Singles, place_gaps: list[Singles]) -> tuple[float, Floats]:
        """Give the negative log-likelihood, and its slope in the log of each setting: ½ Σ (K⁻¹ − ααᵀ) ∘ ∂K."""
        gaps = [self._feature_gaps(sites, sites), *place_gaps]
        terms = self._terms(gaps)
        inverse, log_determinant = self.invert(_total(terms))
        alpha = inverse @ values
        by_entry = inverse - np.outer(alpha, alpha)
        by_term = [by_entry * term for term in terms]
        by_rate = -self.rates * [[np.vdot(each, gap) for gap in gaps] for each in by_term]

        by_gap = np.tensordot(-self.rates[:, 0].astype(np.float32), by_term, 1)
        features, shares = sites.features.astype(np.float32), self.weights / self.weights.sum()
        by_share = 2 * shares * (by_gap.sum(axis=1) @ features**2 - np.sum(features * (by_gap @ features), axis=0))
        by_weight = by_share - shares * by_share.sum()
        slopes = [self.noise * np.trace(by_entry), *(each.sum() for each in by_term), *by_rate.ravel(), *by_weight]
        return (log_determinant + float(alpha @ values)) / 2, np.array(slopes) / 2


def batches(rows: Ints, known: Sites) -> list[Ints]:
    """Split rows so that each part's covariances with the `known` sites fit in the processor's cache."""
    return np.array_split(rows, len(rows) * len(known) // _CELLS + 1)


def fit_covariance(blocks: list[tuple[Sites, Floats]], first: StreetCovariance) -> StreetCovariance:
    """Find the most probable covariance, given blocks of sites and their values that count as independent."""
    start = np.concatenate([[first.noise], first.variances, first.rates.ravel(), first.weights])
    spread = np.repeat([_SPREAD, _WEIGHT_SPREAD], [len(start) - len(first.weights), len(first.weights)])
    prepared = [(sites, values.astype(np.float32), _place_gaps(sites, sites)) for sites, values in blocks]

    def cost(shifts: Floats) -> tuple[float, Floats]:
        covariance = _unpack(start * np.exp(spread * shifts))
        chunks = in_chunks(lambda a, b: [covariance._cost(*block) for block in prepared[a:b]], len(blocks), smallest=1)
        costs, slopes = zip(*chain(*chunks), strict=True)
        return float(sum(costs) + shifts @ shifts / 2), spread * sum(slopes) + shifts

    options = {"maxfun": _MOST_STEPS, "ftol": 1e-4}
    found = minimize(cost, 0 * start, jac=True, method="L-BFGS-B", bounds=[(-3, 3)] * len(start), options=options)
    return _unpack(start * np.exp(spread * found.x))


def _unpack(settings: Floats) -> StreetCovariance:
    n_terms, n_gaps = np.shape(_FIRST_RATES)
    noise, variances, rates, weights = np.split(settings, np.cumsum([1, n_terms, n_terms * n_gaps]))
    return StreetCovariance(float(noise[0]), variances, rates.reshape(n_terms, n_gaps), weights)


def _total(terms: list[Singles]) -> Singles:
    return np.asarray(sum(terms, np.float32(1)))  # the 1 stands for the unknown mean


def _place_gaps(one: Sites, other: Sites) -> list[Singles]:
    """Give the gaps that no setting changes: kilometres and their square, another stroke, and 1 − cos of the angle."""
    left, right = (
        np.array([*((sites.xy - other.xy[0]) / 1000).T, sites.heading], np.float32) for sites in (one, other)
    )
    east, north, angle = left[:, :, None] - right[:, None, :]
    apart = np.not_equal.outer(one.stroke, other.stroke).astype(np.float32)
    squared = east * east + north * north
    return [np.sqrt(squared), squared, apart, 1 - np.cos(angle)]
