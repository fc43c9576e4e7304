"""The paper's neighbour weights.

Each is exp(−sharpness × remoteness), where the nearest neighbour's remoteness is 0. That form can't
overflow, and lets tuning try many sharpnesses on one array of remoteness.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from byroad.network.neighbours import MOST_NEIGHBOURS
from byroad.support.arrays import Floats

Weights: TypeAlias = Literal["uniform", "power", "softmax"]

_EPSILON = 1e-7


@dataclass(frozen=True)
class Weighting:
    """One full choice of kNN settings. Those that the weights don't use are None."""

    n_neighbors: int
    weights: Weights
    decay: float | None = None
    min_distance: float | None = None
    power: float | None = None
    temperature: float | None = None

    def check(self, training: object) -> None:
        """Refuse settings that no fit gives, as from an altered model file."""
        numbers = [number for number in (self.decay, self.min_distance, self.power) if number is not None]
        is_sound = all(0 <= number < np.inf for number in numbers) and (
            self.temperature is None or self.temperature > 0
        )
        if not (is_sound and 1 <= self.n_neighbors <= MOST_NEIGHBOURS):
            raise ValueError("a kNN setting is out of range")

    @property
    def sharpness(self) -> float:
        if self.temperature is not None:
            return min(1 / self.temperature, 1e30)
        # Never quite 0, since a missing neighbour's infinite remoteness must still give no weight.
        return 1.0 if self.power is None else min(max(self.power, 1e-30), 1e30)


def weigh(distances: Floats, weighting: Weighting) -> Floats:
    """Weigh each row's neighbours, which come nearest first. The nearest gets 1, and a missing one (inf) gets 0."""
    return np.exp(-weighting.sharpness * remoteness(distances, weighting))


def remoteness(distances: Floats, weighting: Weighting) -> Floats:
    """Apply the paper's decay, then its minmax for softmax weights or its inverse for power weights."""
    missing = np.isinf(distances) if np.isinf(distances[:, -1]).any() else None
    if missing is not None:
        distances = np.where(missing, np.nan_to_num(distances[:, :1], posinf=0), distances)
    if weighting.min_distance is not None:
        distances = np.maximum(distances, weighting.min_distance)
    if weighting.weights == "uniform":
        remote = np.zeros_like(distances)
    elif weighting.weights == "power":
        decayed = distances if weighting.decay is None else -np.expm1(-weighting.decay * distances)
        remote = np.log((_EPSILON + decayed) / (_EPSILON + decayed[:, :1]))
    else:
        # Minmax cancels the factor exp(−λ × nearest), so leave it out: far away it would round to 0.
        beyond = distances - distances[:, :1]
        decayed = beyond if weighting.decay is None else -np.expm1(-weighting.decay * beyond)
        furthest = decayed[:, -1:] if missing is None else decayed.max(axis=1, keepdims=True)
        remote = decayed / np.where(furthest > 0, furthest, 1)
    return remote if missing is None else np.where(missing, np.inf, remote)


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Give Σwy / Σw for each row; NaN for a row with no neighbours."""
    with np.errstate(invalid="ignore"):
        mean: Floats = np.einsum("ij,ij->i", weights, values) / np.einsum("ij->i", weights)
    return mean
