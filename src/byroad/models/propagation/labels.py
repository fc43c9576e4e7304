"""Spread one-hot labels over the paper's graph, and read them anywhere along a road."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from byroad.models.intervals import Estimate
from byroad.models.training import Training
from byroad.network.locations import Locations
from byroad.network.split import SplitGraph, split_edges
from byroad.support.arrays import Floats, Ints

Binning: TypeAlias = Literal["uniform", "quantile", "kmeans"]


@dataclass(frozen=True)
class Spreading:
    """One full choice of settings."""

    n_bins: int
    binning: Binning
    alpha: float
    length_scale: float
    n_layers: int


@dataclass(frozen=True, eq=False)
class Labels:
    """How strongly each road node leans to each bin of the target."""

    settings: Spreading
    graph: SplitGraph
    strength: Floats  # road nodes × bins
    bin_means: Floats
    row_bins: Ints  # each training row's bin

    def read(self, locations: Locations, nearest_rows: Ints) -> Estimate:
        """Give the mean of the strongest bin. A place that no label reached takes its nearest training row's bin."""
        link, shares = self.graph.locate(locations)
        ends, along = self.graph.nodes[link], shares[:, None]
        strength = (1 - along) * self.strength[ends[:, 0]] + along * self.strength[ends[:, 1]]
        strongest = strength == strength.max(axis=1, keepdims=True)  # bins that tie share the answer
        value = (strongest * self.bin_means).sum(axis=1) / strongest.sum(axis=1)
        unreached = ~strength.any(axis=1)
        value[unreached], strength[unreached] = self.bin_means[self.row_bins[nearest_rows[unreached]]], 1
        spread = (strength * np.abs(self.bin_means - value[:, None])).sum(axis=1) / strength.sum(axis=1)
        return Estimate(value, spread)

    def check(self, training: Training) -> None:
        """Refuse a state that was not learned from these rows."""
        graph = split_edges(training.network, training.locations)
        if (
            not all(np.array_equal(getattr(graph, each.name), getattr(self.graph, each.name)) for each in fields(graph))
            or self.strength.shape != (graph.n_nodes, *self.bin_means.shape)
            or not (np.isfinite(self.strength).all() and np.isfinite(self.bin_means).all())
            or self.row_bins.shape != (len(training),)
            or not np.isin(self.row_bins, np.arange(len(self.bin_means))).all()
        ):
            raise ValueError("the labels don't match the training rows")


def spread_labels(training: Training, settings: Spreading) -> Labels:
    """Run all the rounds that the settings ask for."""
    graph = split_edges(training.network, training.locations)
    return next(islice(rounds(training, graph, settings), settings.n_layers - 1, None))


def rounds(training: Training, graph: SplitGraph, settings: Spreading) -> Iterator[Labels]:
    """Give the labels after each round of Y ← clamp(αSY + (1 − α)Y₀, 0, 1), up to `n_layers`."""
    row_bins = cut_into_bins(training.values, settings.n_bins, settings.binning)
    bin_means = np.bincount(row_bins, training.values) / np.bincount(row_bins)
    step = settings.alpha * _normalised_weights(graph, training.locations.access, settings.length_scale)
    known = graph.n_nodes + np.arange(len(training)), row_bins
    strength = np.zeros((graph.n_nodes + len(training), len(bin_means)))
    strength[known] = 1
    for layer in range(1, settings.n_layers + 1):
        strength = step @ strength
        strength[known] += 1 - settings.alpha
        np.minimum(strength, 1, out=strength)  # nothing is ever negative
        yield Labels(replace(settings, n_layers=layer), graph, strength[: graph.n_nodes], bin_means, row_bins)


def cut_into_bins(values: Floats, n_bins: int, binning: Binning) -> Ints:
    """Number each value's bin from 0, passing over bins that are empty.

    KBinsDiscretizer would start k-means from even steps, which spends most bins on the tail of a skewed target.
    """
    if binning == "uniform":
        edges = np.linspace(values.min(), values.max(), n_bins + 1)[1:-1]
    elif binning == "quantile":
        edges = np.quantile(values, np.arange(1, n_bins) / n_bins)
    else:
        from scipy.cluster.vq import kmeans

        guess = np.quantile(values, (np.arange(n_bins) + 0.5) / n_bins)
        centres = np.sort(kmeans(values[:, None], guess[:, None], thresh=1e-4 * values.std())[0].ravel())
        edges = (centres[1:] + centres[:-1]) / 2
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _normalised_weights(graph: SplitGraph, access: Floats, length_scale: float) -> sparse.csr_array:
    """Give S = D^−½ W D^−½ over the road nodes, and after them a target node for each training row."""
    size = graph.n_nodes + len(access)
    connectors = np.column_stack([graph.location_node, np.arange(graph.n_nodes, size)])
    links = np.concatenate([graph.nodes, connectors]).astype(np.int32)
    weights = np.repeat(np.exp(-np.concatenate([graph.length, access]) / length_scale), 2)
    one, other = links.ravel(), links[:, ::-1].ravel()
    scale = np.maximum(np.bincount(one, weights, size), 1e-300) ** -0.5
    return sparse.csr_array((weights * scale[one] * scale[other], (one, other)), shape=(size, size))
