"""Turn a tree of dataclasses into JSON and zip members, and back.

The file names no class or module. The annotations of the class that is asked for say what may be
built, and every value must match its annotation.
"""

from __future__ import annotations

import math
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.typing import NDArray
from pyproj import CRS

from byroad.io.model_file.tables import table_from_bytes, write_arrow
from byroad.support.errors import ByroadError

_LONGEST_INLINE_TEXT = 2000


def member(name: str) -> ZipInfo:
    """Describe a member with no date, so that the same model gives the same bytes."""
    info = ZipInfo(name)
    info.external_attr = 0o644 << 16
    return info


def encode(value: Any, archive: ZipFile, name: str) -> Any:
    """Give a value's JSON. Arrays, tables and long texts go into `archive`, under names that start with `name`."""
    match value:
        case np.generic():
            return encode(value.item(), archive, name)
        case float() if not math.isfinite(value):
            return {"number": str(value)}
        case str() if len(value) > _LONGEST_INLINE_TEXT:
            archive.writestr(member(f"{name}.txt"), value, ZIP_DEFLATED, compresslevel=1)
            return {"text": f"{name}.txt"}
        case None | int() | float() | str():
            return value
        case tuple() | list():
            return [encode(item, archive, f"{name}/{at}") for at, item in enumerate(value)]
        case dict():
            return {"items": {key: encode(value[key], archive, f"{name}/{at}") for at, key in enumerate(value)}}
        case CRS():
            return {"crs": value.srs}
        case np.ndarray():
            with archive.open(member(f"{name}.npy"), "w", force_zip64=True) as file:
                np.save(file, value, allow_pickle=False)
            return {"array": f"{name}.npy"}
        case pd.DataFrame():
            with archive.open(member(f"{name}.arrow"), "w", force_zip64=True) as file:
                write_arrow(value, file)
            return {"table": f"{name}.arrow"}
        case pd.Series():
            return {"column": encode(value.to_frame("column"), archive, name)}
        case _ if is_dataclass(value):
            names = [each.name for each in fields(value) if each.init]
            return {"fields": {each: encode(getattr(value, each), archive, f"{name}/{each}") for each in names}}
    raise ByroadError(f"A model file can't hold the {type(value).__name__} at {name}.")


def decode(data: Any, archive: ZipFile, hint: Any) -> Any:
    """Undo `encode`, for a value that is annotated as `hint`."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    match data:
        case {"fields": dict(stored)}:
            for option in options:
                if (hints := _field_hints(option)) and stored.keys() <= hints.keys():
                    return option(**{name: decode(stored[name], archive, hints[name]) for name in stored})
        case {"items": dict(stored)} if arguments := _arguments(options, dict, (str, Any)):
            return {key: decode(item, archive, arguments[1]) for key, item in stored.items()}
        case list() if arguments := _arguments(options, tuple, (Any, ...)):
            each = arguments[:1] * len(data) if arguments[-1] is ... else arguments
            return tuple(decode(item, archive, item_hint) for item, item_hint in zip(data, each, strict=True))
        case _:
            value = _decode_leaf(data, archive)
            if any(_matches(value, option) for option in options):
                return value
    raise ValueError(f"{str(data)[:60]} is not what belongs there")


@cache
def _field_hints(hint: Any) -> dict[str, Any]:
    """Give the annotations of a dataclass's arguments; nothing for any other type."""
    if not is_dataclass(hint):
        return {}
    hints = get_type_hints(hint)
    return {each.name: hints[each.name] for each in fields(hint) if each.init}


def _arguments(options: tuple[Any, ...], container: type, of_any: tuple[Any, ...]) -> tuple[Any, ...]:
    """Give what the annotation says that a container holds; nothing if it allows no such container."""
    if Any in options:
        return of_any
    return next((get_args(option) for option in options if get_origin(option) is container), ())


def _decode_leaf(data: Any, archive: ZipFile) -> Any:
    match data:
        case {"number": str(text)}:
            return float(text)
        case {"text": str(name)}:
            return archive.read(name).decode()
        case {"crs": str(text)}:
            return CRS(text)
        case {"array": str(name)}:
            return _read_array(archive, name)
        case {"column": {"table": str(name)}}:
            return table_from_bytes(archive.read(name))["column"]
        case {"table": str(name)}:
            return table_from_bytes(archive.read(name))
    return data


def _read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    """Give a writable array, as the kernels were compiled for, once its header is known to be truthful."""
    with archive.open(name) as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        size = file.tell() + math.prod(shape) * dtype.itemsize
        if dtype.kind not in "biufM" or not dtype.isnative or size != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not a plain array")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _matches(value: Any, hint: Any) -> bool:
    if hint is Any:
        return True
    if get_origin(hint) is Literal:
        return isinstance(value, str | int | NoneType) and value in get_args(hint)
    if get_origin(hint) in (np.ndarray, NDArray):
        scalar = get_args(hint)[-1]
        scalar = get_args(scalar)[0] if get_origin(scalar) is np.dtype else scalar
        kind = np.generic if scalar is Any else get_origin(scalar) or scalar
        return isinstance(value, np.ndarray) and np.issubdtype(value.dtype, kind)
    return get_origin(hint) is None and isinstance(value, int | float if hint is float else hint)
