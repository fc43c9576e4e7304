"""Save and load fitted models: a zip of JSON, arrays and text, whose opening runs no code."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from byroad.io.atomic import replacing
from byroad.io.model_file.checks import check_calibration, check_training
from byroad.io.model_file.values import decode, encode, member
from byroad.models.base import Calibration, RoadRegressor
from byroad.models.registry import KINDS, estimator_class
from byroad.models.training import Training
from byroad.support.errors import ByroadError

FORMAT = 1
MOST_UNPACKED_BYTES = 16 * 10**9
_MOST_PACKING = 200  # a real file unpacks to about its own size, and to a few times that if it is zipped again
_HEADER, _CONTENTS = "byroad.json", "model.json"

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


def save(model: RoadRegressor[Any], path: str | Path) -> None:
    """Write a fitted model to one file. It holds the roads and the training rows, so sharing it shares them."""
    kind = next((kind for kind, (_, name) in KINDS.items() if name == type(model).__name__), None)
    if kind is None:
        names = ", ".join(name for _, name in KINDS.values())
        raise ByroadError(f"A model file can't hold a {type(model).__name__}. Give save one of {names}, then the path.")
    parts = {
        "calibration": model.calibration_,
        "settings": {name: value for name, value in model.get_params(deep=False).items() if name != "network"},
        "training": model.training_,
        "fitted": model.fitted_,
    }
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        contents = {name: encode(part, archive, name) for name, part in parts.items()}
        archive.writestr(member(_CONTENTS), json.dumps(contents), ZIP_DEFLATED)
        archive.writestr(member(_HEADER), json.dumps(vars(_Header(FORMAT, kind, _checksums(archive)))))


def load(path: str | Path) -> RoadRegressor[Any]:
    """Open a model file. One that is cut off, altered or from a newer byroad raises ByroadError."""
    if not Path(path).is_file():
        raise ByroadError(f"There is no model file {path}. `byroad fit` writes one.")
    with Path(path).open("rb") as file, _as_damage(path, _UNREADABLE), ZipFile(file) as archive:
        model = _restore(archive, _read_header(archive, Path(path)))
    # NumPy checks its own shapes and indexes, so one trial covers whatever no kernel reads.
    with _as_damage(path, (ValueError, IndexError)):
        model.predict(model.training_.places[np.arange(1)])
    return model


class _Refusal(ByroadError):
    """A file that may well be whole, but that this byroad won't open."""


@contextmanager
def _as_damage(path: str | Path, errors: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except _Refusal:
        raise
    except errors as error:
        raise ByroadError(
            f"{path} is damaged, or is not a byroad model file ({str(error)[:200].rstrip('.')}). "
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
    if header.format != FORMAT or header.kind not in KINDS or header.checksums != _checksums(archive):
        raise ValueError("it does not match its own header")
    return header


def _restore(archive: ZipFile, header: _Header) -> RoadRegressor[Any]:
    estimator = estimator_class(header.kind)
    (fitted_class,) = get_args(estimator.__orig_bases__[0])
    contents = json.loads(archive.read(_CONTENTS))
    classes = {"training": Training, "fitted": fitted_class, "calibration": Calibration, "settings": dict[str, Any]}
    training, fitted, calibration, settings = (decode(contents[name], archive, hint) for name, hint in classes.items())
    check_training(training)
    check_calibration(calibration)
    fitted.check(training)
    return estimator(training.network, **settings).restore(training, fitted, calibration)
