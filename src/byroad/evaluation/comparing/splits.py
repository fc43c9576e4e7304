"""Divide the rows into folds, each with rows to learn from, to tune on and to be scored on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from byroad.models.folds import deal_folds
from byroad.models.training import Places, Training
from byroad.support.arrays import Floats, Ints
from byroad.support.errors import ByroadError
from byroad.support.progress import log

Split: TypeAlias = Literal["kfold", "single", "blocks", "time"]

FEWEST_GROUPS = 25
MOST_FOLDS = 20
MOST_REPEATS = 20
MOST_VALIDATION_ROWS = 5000  # more would hardly change a choice

_FIFTHS = 5  # a single split tests on a fifth of the rows, and every fold tunes on a fifth of the rest
_WIDEST_GRID = 10  # blocks a side: enough for a bootstrap; smaller ones would have alike errors
_FEWEST_BLOCKS_PER_FOLD = 5
_GROUPS_PER_BLOCK = 20
_FEWEST_EARLY_ROWS = 5
_REPEATS_UNDER = ((500, 3), (1500, 2))  # (groups, repeats)


@dataclass(frozen=True, eq=False)
class Fold:
    """Models learn from `inner` and are tuned on `validation`; then they learn from `train` and predict `test`."""

    train: Ints
    inner: Ints
    validation: Ints
    test: Ints

    def rows_of(self, training: Training) -> FoldRows:
        """Cut out the rows themselves."""
        # Shuffled, so that the order of the file can't sort equal predictions into the bands of their intervals.
        shuffled = np.random.default_rng(0).permutation(self.validation)[:MOST_VALIDATION_ROWS]
        train, inner, validation = map(training.subset, (self.train, self.inner, shuffled))
        return FoldRows(train, inner, validation, training.places[self.test])


class FoldRows(NamedTuple):
    """A fold as the models get it, without the test rows' values."""

    train: Training
    inner: Training
    validation: Training
    test: Places


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds, and how they were made."""

    split: Split
    folds: list[Fold]
    repeats: int
    seed: int
    block: Ints  # each row's spatial block, within which errors may be alike

    @property
    def tested(self) -> Ints:
        """The test rows of every fold, end to end."""
        return np.concatenate([fold.test for fold in self.folds])

    def __str__(self) -> str:
        count = len(self.folds) // self.repeats
        if self.split == "kfold":
            return f"nested {count}-fold cross-validation" + (f", run {self.repeats} times" if self.repeats > 1 else "")
        if self.split == "blocks":
            return f"{count} folds of spatial blocks" if count > 1 else "one split by spatial blocks"
        if self.split == "time":
            return f"{count} steps forward in time" if count > 1 else "one step forward in time"
        return "one train, validation and test split"


def plan_folds(
    training: Training,
    split: Split = "kfold",
    *,
    folds: int = 5,
    repeats: int | None = None,
    quick: bool = False,
    seed: int = 0,
    days: Floats | None = None,
) -> Plan:
    """Make the folds. No home or site is on both sides of one, but forward in time, by `days`, its past is known."""
    groups = training.groups
    n_groups = int(groups.max()) + 1
    _check(split, folds, repeats, seed, len(training) if split == "time" else n_groups)
    if split == "time":
        made = _forward_in_time(days, 1 if quick else folds)
        return Plan(split, made, 1, seed, _blocks_for_resampling(training, made))
    if split == "blocks":
        block = _blocks_for_folds(training, n_groups, folds)
        return Plan(split, _dealt(block, folds, seed)[: 1 if quick else None], 1, seed, block)
    if split == "single" or quick:
        made = _dealt(groups, _FIFTHS, seed)[:1]
        return Plan("single", made, 1, seed, _blocks_for_resampling(training, made))
    repeats = repeats or next((times for under, times in _REPEATS_UNDER if n_groups < under), 1)
    made = [fold for repeat in range(repeats) for fold in _dealt(groups, folds, seed * MOST_REPEATS + repeat)]
    return Plan(split, made, repeats, seed, groups)


def _spatial_blocks(training: Training, side: int) -> Ints:
    """Cut the map into side × side blocks of about as many rows each. A group goes where its first row is."""
    first_rows = np.unique(training.groups, return_index=True)[1]
    x, y = training.locations.xy[first_rows[training.groups]].T
    strip, block = _equal_shares(x, side), np.empty(len(x), int)
    for number in np.unique(strip):
        block[strip == number] = number * side + _equal_shares(y[strip == number], side)
    return block


def _equal_shares(values: Floats, count: int) -> Ints:
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def _blocks_for_folds(training: Training, n_groups: int, folds: int) -> Ints:
    """Make a few blocks for each fold, and more where there are rows to fill them."""
    fewest = math.ceil(math.sqrt(_FEWEST_BLOCKS_PER_FOLD * folds))
    block = _spatial_blocks(training, max(fewest, min(math.isqrt(n_groups // _GROUPS_PER_BLOCK), _WIDEST_GRID)))
    if len(np.unique(block)) < 2 * max(folds, _FIFTHS):
        raise ByroadError("The points stand at too few places to be split into blocks. Use --split kfold.")
    return block


def _blocks_for_resampling(training: Training, folds: list[Fold]) -> Ints:
    """Make about √n blocks for n test rows, from 25 to 100."""
    tested = sum(len(fold.test) for fold in folds)
    return _spatial_blocks(training, min(max(round(tested**0.25), 5), _WIDEST_GRID))


def _dealt(units: Ints, count: int, seed: int) -> list[Fold]:
    """Deal whole units into folds, and a fifth of each fold's training units into its validation rows."""
    fold_of, folds = deal_folds(units, count, seed), []
    for number in range(count):
        train = np.flatnonzero(fold_of != number)
        held = deal_folds(units[train], _FIFTHS, seed + number + 1) == 0
        folds.append(Fold(train, train[~held], train[held], np.flatnonzero(fold_of == number)))
    return folds


def _forward_in_time(days: Floats | None, count: int) -> list[Fold]:
    """Test each of the latest periods on what came before it. Together they hold up to half of the dated rows."""
    if days is None or np.isnan(days).all():
        raise ByroadError("A split forward in time needs each row's date. Name that column with --date.")
    if undated := np.count_nonzero(np.isnan(days)):
        log.warning(f"{undated:,} rows have no date, so the split forward in time leaves them out.")
    share = min(count / _FIFTHS, 0.5)
    starts = np.unique(np.nanquantile(days, 1 - share * np.arange(count, 0, -1) / count, method="higher"))
    folds = []
    for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
        test = (days >= start) & (days < stop)
        train = days < start
        if train.any():
            validation = train & (days >= np.quantile(days[train], 1 - 1 / _FIFTHS, method="higher"))
            inner = train & ~validation
            if np.count_nonzero(inner) >= _FEWEST_EARLY_ROWS:
                folds.append(Fold(*map(np.flatnonzero, (train, inner, validation, test))))
    if not folds:
        raise ByroadError(
            "There are too few early rows to learn from, tune on and test in turn: most share one or two dates. "
            "Use --split kfold."
        )
    return folds


def _check(split: str, folds: int, repeats: int | None, seed: int, n_groups: int) -> None:
    if split not in get_args(Split):
        raise ByroadError(f"split must be 'kfold', 'single', 'blocks' or 'time', not {split!r}.")
    for name, value, allowed in (
        ("folds", folds, range(2, MOST_FOLDS + 1)),
        ("repeats", 1 if repeats is None else repeats, range(1, MOST_REPEATS + 1)),
        ("seed", seed, range(2**32)),
    ):
        if not isinstance(value, int | np.integer) or int(value) not in allowed:
            raise ByroadError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]:,}, not {value!r}.")
    if repeats is not None and split != "kfold":
        raise ByroadError(f"Only the kfold split can be repeated, not {split!r}. Leave out --repeats.")
    if n_groups < FEWEST_GROUPS:
        raise ByroadError(
            f"A comparison needs at least {FEWEST_GROUPS} usable homes or sites, not {n_groups}. Add data, or check "
            "that --group names a property and not a district. Readings over time can take --split time."
        )
