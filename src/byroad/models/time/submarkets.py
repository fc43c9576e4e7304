"""How each district and kind of home has moved against the index.

A row's departure is Σₖ φₖ(row) uₖ(t): φ says where it is and what it is, and each u is a smooth curve.
That is a linear model, fitted by ridge regression with a penalty for each family of φ.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from byroad.support.arrays import Bools, Floats, Ints, sample_rows

FEWEST_ROWS = 200
_ROWS_PER_DISTRICT, _MOST_DISTRICTS = 50, 60
_DISTRICTS_PER_REGION = 5
_WIDTHS = (0.8, 3.0)  # of districts and of regions, in usual gaps between districts' centres
_MOST_KINDS = 14
_COMMONEST = 3  # levels of a category
_RANKS = np.linspace(0, 1, 21)
_TIMES, _CURVES = 60, 6
_HUBER = 1.5  # standard deviations
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Features:
    """φ: nearness to each district and region, and then the rank or the category of some attributes."""

    centres: Floats
    gap: float  # metres
    attribute: Ints
    knots: Floats  # for each of those: its quantiles, or one category throughout

    def of(self, xy: Floats, attributes: Floats) -> list[Floats]:
        squares, families = cdist(xy, self.centres, "sqeuclidean") / self.gap**2, []
        for width, some in zip(_WIDTHS, (squares, squares[:, ::_DISTRICTS_PER_REGION]), strict=True):
            nearness = np.exp(-some / (2 * width**2))
            families.append(nearness / np.sqrt((nearness**2).sum(axis=1, keepdims=True) + 1e-9))
        kinds = np.empty((len(xy), len(self.attribute)))
        for at, (cells, knots) in enumerate(zip(attributes.T[self.attribute], self.knots, strict=True)):
            ranks = (np.searchsorted(knots, cells) + np.searchsorted(knots, cells, "right")) / len(knots)
            kinds[:, at] = cells == knots[0] if knots[0] == knots[-1] else np.where(np.isnan(cells), 1, ranks)
        return [*families, kinds]


@dataclass(frozen=True, eq=False)
class Submarkets:
    """Departures stay as they were on the last training date: carrying them on forecasts no better."""

    features: Features
    mean: Floats  # of φ
    days: Floats
    curves: Floats  # days × φ

    def at(self, xy: Floats, attributes: Floats, days: Floats) -> Floats:
        """Give each row's departure on its day."""
        departures: Floats = (self._centred(xy, attributes) * self._on(days)).sum(axis=1)
        return departures

    def over(self, xy: Floats, attributes: Floats, days: Floats) -> Floats:
        """Give days × rows."""
        return self._on(days) @ self._centred(xy, attributes).T

    def _centred(self, xy: Floats, attributes: Floats) -> Floats:
        return np.asarray(np.hstack(self.features.of(xy, attributes)) - self.mean)

    def _on(self, days: Floats) -> Floats:
        position = np.interp(days, self.days, np.arange(len(self.days)))
        before = np.minimum(position.astype(int), len(self.days) - 2)
        step = self.curves[before + 1] - self.curves[before]
        return np.asarray(self.curves[before] + (position - before)[:, None] * step)


def fit_submarkets(
    xy: Floats, attributes: Floats, is_category: Bools, effects: Floats, days: Floats, residuals: Floats, level: Floats
) -> Submarkets:
    """`effects` has each attribute's part in each row's value, and `level` has its location's."""
    features = _choose_features(xy, attributes, is_category, effects)
    families = features.of(xy, attributes)
    table = np.hstack(families)
    mean, count = table.mean(axis=0), table.shape[1]
    table -= mean
    # Cheap and dear places and homes often move apart, so those two directions get a family of their own.
    worths = np.column_stack([level, effects.sum(axis=1)])
    towards = np.linalg.solve(table.T @ table + np.eye(count), table.T @ worths)
    spelling = np.hstack([np.eye(count), towards / np.maximum((table @ towards).std(axis=0), 1e-6)])
    family = np.repeat(np.arange(len(families) + 1), [*(each.shape[1] for each in families), worths.shape[1]])

    times = np.linspace(days.min(), days.max(), _TIMES)
    basis = _smooth_curves()
    in_time = np.column_stack([np.interp(days, times, curve) for curve in basis.T])
    basis, in_time = basis - in_time.mean(axis=0), (in_time - in_time.mean(axis=0)).astype(np.float32)
    design = ((table @ spelling).astype(np.float32)[:, :, None] * in_time[:, None]).reshape(len(days), -1)
    weights = _ridge(design, residuals, np.repeat(family, _CURVES)).reshape(-1, _CURVES)
    return Submarkets(features, mean, times, basis @ (spelling @ weights).T)


def _choose_features(xy: Floats, attributes: Floats, is_category: Bools, effects: Floats) -> Features:
    some, count = xy[sample_rows(len(xy), 5000)], min(len(xy) // _ROWS_PER_DISTRICT, _MOST_DISTRICTS)
    centres = kmeans(some, some[sample_rows(len(some), count)], thresh=1.0)[0]
    gap = float(np.median(cKDTree(centres).query(centres, 2)[0][:, 1]).clip(10, 1e6))
    kinds: list[tuple[int, Floats]] = []
    for at in np.argsort(-effects.std(axis=0), kind="stable")[:_MOST_KINDS].tolist():
        if is_category[at]:
            kinds += [(at, np.full(len(_RANKS), float(level))) for level in range(_COMMONEST)]
        elif len(known := attributes[~np.isnan(attributes[:, at]), at]):
            kinds.append((at, np.quantile(known, _RANKS)))
    kinds = kinds[:_MOST_KINDS]
    knots = np.reshape([knots for _, knots in kinds], (-1, len(_RANKS)))
    return Features(centres, gap, np.array([at for at, _ in kinds], np.int64), knots)


def _smooth_curves() -> Floats:
    """Give the main ways in which a Matérn process moves around its own mean, each at its usual size."""
    apart = np.abs(np.subtract.outer(*2 * [np.linspace(0, 1.5, _TIMES)]))
    centring = np.eye(_TIMES) - 1 / _TIMES
    sizes, curves = np.linalg.eigh(centring @ ((1 + apart) * np.exp(-apart) + 0.3 * np.exp(-apart / 2)) @ centring)
    return np.asarray(curves[:, -_CURVES:] * np.sqrt(sizes[-_CURVES:]))


def _ridge(design: Floats, residuals: Floats, family: Ints) -> Floats:
    """Let MacKay's update set each family's variance, so that one that tells nothing fades out."""
    deviation = 1.48 * float(np.median(np.abs(residuals))) or 1.0
    scaled = residuals / deviation
    tamed = scaled.clip(-_HUBER, _HUBER) / max(np.mean(np.abs(scaled) < _HUBER), 0.5)
    noise = max(tamed.var(), 1e-6)
    gram, moment = (design.T @ design).astype(float) / noise, design.T @ tamed.astype(np.float32) / noise
    variance = np.full(family.max() + 1, 0.04)
    for _ in range(_ROUNDS):
        inverse = np.linalg.inv(gram + np.diag(1 / variance[family]))
        weights = inverse @ moment
        freedom = 1 - inverse.diagonal() / variance[family]
        variance = (np.bincount(family, weights**2) + 1e-9) / (np.bincount(family, freedom).clip(0) + 1e-3)
    return np.asarray(deviation * weights)
