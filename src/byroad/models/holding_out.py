"""Estimate training rows as if they had not been seen: by the estimator's own shortcut, or by refitting in folds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from byroad.models.folds import deal_folds
from byroad.models.intervals import Estimate
from byroad.models.training import HoldOut, Places, Training
from byroad.support.arrays import Ints
from byroad.support.progress import quietly, step

_REFITTED_GROUPS = 1200, 4000  # each fold costs a fit, so half the groups are held out, within these limits


@dataclass(frozen=True, eq=False)
class HoldingOut:
    """It keeps each fold that it has fitted."""

    training: Training
    n_folds: int
    shortcut: Callable[[Ints, HoldOut], Estimate | None]
    refit: Callable[[Training, Places], Estimate]  # learns from the rows, and estimates the places
    _done: dict[tuple[HoldOut, int], Estimate] = field(default_factory=dict)

    def some_of(self, rows: Ints, held: HoldOut) -> tuple[Ints, Estimate]:
        """Hold out all these rows where that is cheap, and otherwise those of a few folds."""
        if (estimate := self.shortcut(rows, held)) is not None:
            return rows, estimate
        groups = self.training.by(held).groups
        count = len(np.unique(groups[rows]))
        n_folds = np.ceil(self.n_folds * np.clip(count / 2, *_REFITTED_GROUPS) / count)
        rows = rows[deal_folds(groups, self.n_folds)[rows] < n_folds]
        return rows, self._in_folds(rows, held)

    def all_of(self, rows: Ints, held: HoldOut) -> Estimate:
        return self.shortcut(rows, held) or self._in_folds(rows, held)

    def _in_folds(self, rows: Ints, held: HoldOut) -> Estimate:
        training = self.training
        alike: tuple[HoldOut, ...] = "home", "place", held
        held = next(each for each in alike if training.by(each) is training.by(held))  # to share their folds
        fold = deal_folds(training.by(held).groups, self.n_folds)
        value, spread = np.full((2, len(training)), np.nan)
        needed = np.unique(fold[rows]).tolist() if fold.any() else []
        with step("Fitting without each fold", len(needed)) as advance:
            for each in needed:
                seen, unseen = np.flatnonzero(fold != each), np.flatnonzero(fold == each)
                if (held, each) not in self._done:
                    with quietly():
                        self._done[held, each] = self.refit(training.subset(seen), training.places[unseen])
                value[unseen], spread[unseen] = self._done[held, each]
                advance(1)
        return Estimate(value[rows], spread[rows])
