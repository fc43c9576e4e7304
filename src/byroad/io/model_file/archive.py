"""Save and load fitted models: a zip of JSON, arrays and text, whose opening runs no code."""

from __future__ import annotations

import json
import shlex
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, get_args
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from byroad.io.atomic import replacing
from byroad.io.model_file.checks import check_roads, check_rows
from byroad.io.model_file.given import Given, Rows
from byroad.io.model_file.upgrade import from_format_1
from byroad.io.model_file.values import OtherFieldsError, Reader, Writer, member
from byroad.models.base import RoadRegressor
from byroad.models.calibration import Calibration
from byroad.models.registry import estimator_class, name_of
from byroad.models.training import Training
from byroad.network.graph import Network
from byroad.support.arrays import Floats, sample_rows
from byroad.support.errors import ByroadError, gist
from byroad.support.progress import log, quietly, step

FORMAT = 2
MOST_UNPACKED_BYTES = 16 * 10**9
_MOST_PACKING = 200  # a real file unpacks to about its own size, and to a few times that if it is zipped again
_HEADER, _GIVEN, _LEARNED = "byroad.json", "given.json", "learned.json"
_TRIAL_ROWS = 16
_ROUNDING = 1e-4  # of a prediction; processors differ by far less

# What zipfile, json, NumPy, Arrow and PROJ raise on bytes that they can't make sense of.
_UNREADABLE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    ArithmeticError,
)


@dataclass(frozen=True)
class _Header:
    format: int
    kind: str
    checksums: dict[str, int]  # each member's CRC-32, which a zip tool would renew after an edit
    revision: int = 0  # the defaults are those of format 1
    release: str = "0.1.0"
    fit_date: str = ""


@dataclass(frozen=True, eq=False)
class Opened:
    """A model file's contents. `model` is None if this release can't use what was learned."""

    estimator: type[RoadRegressor[Any]]
    network: Network
    given: Given
    release: str
    model: RoadRegressor[Any] | None


def save(model: RoadRegressor[Any], path: str | Path) -> None:
    """Write a fitted model to one file. It holds the roads and the training rows, so sharing it shares them."""
    if not isinstance(model, RoadRegressor):
        raise ByroadError(f"A model file can't hold a {type(model).__name__}. Give save a fitted model, then the path.")
    learned = {"calibration": model.calibration_, "training": model.training_, "fitted": model.fitted_}
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        writer = Writer(archive)
        archive.writestr(member(_GIVEN), json.dumps(writer.encode(Given.of(model), "given")), ZIP_DEFLATED)
        writer.refer(model.training_.network, "roads")
        parts = {name: writer.encode(part, f"learned/{name}") for name, part in learned.items()}
        parts["trial"] = writer.encode(_trial(model), "learned/trial")
        archive.writestr(member(_LEARNED), json.dumps(parts), ZIP_DEFLATED)
        header = _Header(
            format=FORMAT,
            kind=name_of(type(model)),
            checksums=_checksums(archive),
            revision=model.revision,
            release=model.release_,
            fit_date=model.fit_date_.isoformat(),
        )
        archive.writestr(member(_HEADER), json.dumps(vars(header)))
        if draft.is_file():  # a pipe can't be read back
            _read_back(archive, header, model)


def load(path: str | Path) -> RoadRegressor[Any]:
    """Open a model file. One that is cut off, altered or from a newer byroad raises ByroadError.

    If the estimator has changed since the file was saved, it is fitted again from the file's rows, with a warning.
    """
    opened = open_model_file(path)
    if opened.model is not None:
        return opened.model
    name = opened.estimator.__name__
    log.warning(
        f"{path} holds a {name} of another revision, from byroad {opened.release}, so it is being fitted again from "
        f"its own roads, rows and settings. The file is unchanged. To do this once and for all: "
        f"byroad refit {shlex.quote(str(path))} -o NEW.byroad"
    )
    with step(f"Fitting {name}"):
        return opened.given.fit(opened.estimator, opened.network)


def open_model_file(path: str | Path) -> Opened:
    """Read and check a model file, and fit nothing."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise ByroadError(f"There is no model file {path}. `byroad fit` writes one.")
    with path.open("rb") as file, _as_damage(path), ZipFile(file) as archive:
        header, reader = _read_header(archive, path), Reader(archive)
        stored = from_format_1(archive, reader, header.kind) if header.format == 1 else json.loads(archive.read(_GIVEN))
        given: Given = reader.decode(stored, Given)
        check_roads(given.roads)
        network, estimator, model = given.roads.network(), _estimator(header, given, path), None
        check_rows(given.rows, network)
        if header.revision == estimator.revision:
            with suppress(OtherFieldsError):
                model, trial = _restore(archive, reader, header, estimator(network, **given.options))
                model = model if _predicts_as_before(model, trial) else None
    return Opened(estimator, network, given, header.release, model)


class _Refusal(ByroadError):
    """A file that may well be whole, but that this byroad won't open."""


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _Refusal:
        raise
    except _UNREADABLE as error:
        raise ByroadError(
            f"{path} is damaged, or is not a byroad model file ({gist(error)}). "
            "It may have been cut off or edited: copy it again, or fit the model again."
        ) from error


def _checksums(archive: ZipFile) -> dict[str, int]:
    return {each.filename: each.CRC for each in archive.infolist() if each.filename != _HEADER and not each.is_dir()}


def _read_header(archive: ZipFile, path: Path) -> _Header:
    unpacked = sum(each.file_size for each in archive.infolist())
    if unpacked > min(MOST_UNPACKED_BYTES, _MOST_PACKING * path.stat().st_size):
        raise _Refusal(
            f"{path} would unpack to {unpacked / 1e6:,.0f} MB. A model file may unpack to {_MOST_PACKING} times "
            f"its size, and to {MOST_UNPACKED_BYTES / 1e9:g} GB at most."
        )
    stated = json.loads(archive.read(_HEADER))
    if stated["format"] > FORMAT:
        raise _Refusal(
            f"{path} was written by a newer byroad: it has format {stated['format']}, and this one reads up to "
            f"{FORMAT}. Upgrade byroad, or fit the model again."
        )
    header = _Header(**stated)
    if header.format not in (1, FORMAT) or header.checksums != _checksums(archive):
        raise ValueError("it does not match its own header")
    return header


def _estimator(header: _Header, given: Given, path: Path) -> type[RoadRegressor[Any]]:
    try:
        estimator = estimator_class(header.kind)
    except ByroadError as error:
        raise _Refusal(f"Can't open {path}. {error}") from error
    if unknown := (given.options | given.chosen).keys() - set(estimator._get_param_names()):
        if header.revision > estimator.revision:
            raise _Refusal(f"{path} was written by a newer byroad, {header.release}. Upgrade byroad.")
        raise ValueError(f"{estimator.__name__} has no option {min(unknown)!r}")
    return estimator


def _restore(
    archive: ZipFile, reader: Reader, header: _Header, model: RoadRegressor[Any]
) -> tuple[RoadRegressor[Any], Floats]:
    """Give an unfitted model what the file learned, once that is checked. Also give the trial's numbers."""
    (fitted_class,) = get_args(model.__orig_bases__[0])
    reader.refer(model.network, "roads")
    stored = json.loads(archive.read(_LEARNED))
    classes = {"training": Training, "fitted": fitted_class, "calibration": Calibration, "trial": Floats}
    training, fitted, calibration, trial = (reader.decode(stored[name], hint) for name, hint in classes.items())
    check_rows(Rows.of(training), training.network)
    if hasattr(fitted, "check"):  # only what kernels read needs one
        fitted.check(training)
    model.release_, model.fit_date_ = header.release, date.fromisoformat(header.fit_date)
    return model.restore(training, fitted, calibration), trial


def _read_back(archive: ZipFile, header: _Header, model: RoadRegressor[Any]) -> None:
    """Refuse to save what could not be opened."""
    try:
        reader = Reader(archive)
        given = reader.decode(json.loads(archive.read(_GIVEN)), Given)
        check_roads(given.roads)
        _restore(archive, reader, header, type(model)(model.training_.network, **given.options))
    except (ValueError, LookupError, TypeError, NameError) as error:
        raise ByroadError(
            f"This {type(model).__name__} is not saved, since it could not be opened: {error}."
        ) from error


def _trial(model: RoadRegressor[Any]) -> Floats:
    """Predict a few training rows, with their intervals."""
    with quietly():
        table = model.predict_table(model.training_.places[sample_rows(len(model.training_), _TRIAL_ROWS)])
    return np.ascontiguousarray(table[["prediction", "lower", "upper"]], float)


def _predicts_as_before(model: RoadRegressor[Any], before: Floats) -> bool:
    """Catch a change that no revision marks, as to the street measures, which are worked out anew.

    On another processor, rounding may take the odd row down another branch of a tree.
    """
    try:
        return bool(np.isclose(_trial(model), before, _ROUNDING, 0, equal_nan=True).all(axis=1).mean() >= 0.75)
    except (ValueError, IndexError):
        return False
