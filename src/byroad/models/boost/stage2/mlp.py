"""A small neural network. It errs differently from trees, and is much quicker to fit."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from byroad.models.boost.numerics import Adam, times
from byroad.support.arrays import Floats, Ints, Singles

_HIDDEN = (64, 32)
_BATCH = 128
_RATE, _DROPOUT = 3e-3, 0.25
_DECAY, _ROWS_FOR_FULL_DECAY = 2.0, 6000  # of the weights; like any prior, it counts for less beside more rows
_SMOOTHING = 0.4  # the loss is absolute for errors much over this


@dataclass(frozen=True, eq=False)
class MLP:
    """Rectified linear layers. The last row of each matrix is its bias."""

    layers: tuple[Singles, ...]

    def predict(self, inputs: Singles) -> Floats:
        for layer in self.layers[:-1]:
            inputs = times(inputs, layer[:-1])
            inputs += layer[-1]
            np.maximum(inputs, 0, out=inputs)
        return np.asarray(np.vecdot(inputs, self.layers[-1][:-1, 0]) + self.layers[-1][-1], float)


def fit_mlp(inputs: Singles, target: Floats, importance: Floats, seen: Ints, seed: int, epochs: int) -> MLP:
    """Learn from the `seen` rows. The target is in units of its usual size. The network starts out predicting 0."""
    rng, shapes = np.random.default_rng(seed), [(a + 1, b) for a, b in pairwise([inputs.shape[1], *_HIDDEN, 1])]
    parameters, gradient = np.zeros((2, sum(a * b for a, b in shapes)), np.float32)
    layers, gradients = _views(parameters, shapes), _views(gradient, shapes)
    for layer in layers[:-1]:
        layer[:-1] = rng.normal(0, len(layer) ** -0.5, layer[:-1].shape)
    aims, shares = (np.asarray(column, np.float32)[:, None] for column in (target, importance / _BATCH))
    kept = [((rng.random((16 * _BATCH, width)) > _DROPOUT) / np.float32(1 - _DROPOUT)) for width in _HIDDEN]
    batches = np.concatenate([rng.permutation(seen) for _ in range(epochs)])
    batches = batches[: len(batches) // _BATCH * _BATCH].reshape(-1, _BATCH)
    adam, ones = Adam(parameters, _RATE, len(batches)), np.ones(_BATCH, np.float32)
    decay = _DECAY * min(1, _ROWS_FOR_FULL_DECAY / len(seen))
    for rows, firsts in zip(batches, rng.integers(15 * _BATCH, size=(len(batches), len(_HIDDEN))), strict=True):
        signals, gates = [inputs.take(rows, axis=0)], []
        for layer, masks, first in zip(layers, kept, firsts, strict=False):
            sums = signals[-1] @ layer[:-1]
            sums += layer[-1]
            gates.append((sums > 0) * masks[first : first + _BATCH])
            signals.append(np.multiply(sums, gates[-1], out=sums))
        error = signals[-1] @ layers[-1][:-1] + layers[-1][-1] - aims[rows]
        delta = error / np.hypot(error, _SMOOTHING) * shares[rows]
        for depth in reversed(range(len(layers))):
            np.dot(signals[depth].T, delta, out=gradients[depth][:-1])
            np.dot(ones, delta, out=gradients[depth][-1])
            if depth:
                delta = np.dot(delta, layers[depth][:-1].T)
                delta *= gates[depth - 1]
        parameters -= adam.step(gradient)
        parameters *= 1 - adam.rate * decay
    return MLP(tuple(layer.copy() for layer in layers))


def _views(flat: Singles, shapes: list[tuple[int, int]]) -> list[Singles]:
    parts = np.split(flat, np.cumsum([a * b for a, b in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
