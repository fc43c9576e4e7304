"""Turn a tree of dataclasses into JSON and zip members, and back.

The file names no class or module. The annotations of the class that is asked for say what may be
built, and every value must match its annotation.
"""

from __future__ import annotations

import math
from dataclasses import fields, is_dataclass
from functools import cache
from inspect import signature
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.typing import NDArray
from pyproj import CRS

from byroad.io.model_file.tables import table_from_bytes, write_arrow
from byroad.support.errors import ByroadError


class OtherFieldsError(ValueError):
    """What was stored has other fields than its class has now."""


def member(name: str) -> ZipInfo:
    """Describe a member with no date, so that the same model gives the same bytes."""
    info = ZipInfo(name)
    info.external_attr = 0o644 << 16
    return info


class Writer:
    """Gives values' JSON. Arrays and tables go into the archive, once each however often they are met."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._written: dict[int, tuple[Any, Any]] = {}  # by id: the value, which keeps its id in use, and its JSON

    def refer(self, value: Any, name: str) -> None:
        """Write this very object as `name` from now on."""
        self._written[id(value)] = value, {"given": name}

    def encode(self, value: Any, name: str) -> Any:
        """The names of new members start with `name`."""
        if id(value) in self._written:
            return self._written[id(value)][1]
        match value:
            case np.generic():
                return self.encode(value.item(), name)
            case float() if not math.isfinite(value):
                return {"number": str(value)}
            case None | int() | float() | str():
                return value
            case CRS():
                return {"crs": value.srs}
            case pd.Timestamp():
                return {"date": value.isoformat()}
            case np.ndarray() | pd.DataFrame() | pd.Series():
                self._written[id(value)] = value, self._write(value, name)
                return self._written[id(value)][1]
            case dict():
                return {key: self.encode(value[key], f"{name}/{at}") for at, key in enumerate(value)}
            case _ if names := _field_names(type(value)):
                return {each: self.encode(getattr(value, each), f"{name}/{each}") for each in names}
            case tuple() | list():
                return [self.encode(item, f"{name}/{at}") for at, item in enumerate(value)]
        raise ByroadError(f"A model file can't hold the {type(value).__name__} at {name}.")

    def _write(self, value: NDArray[Any] | pd.DataFrame | pd.Series, name: str) -> dict[str, str]:
        name += ".npy" if isinstance(value, np.ndarray) else ".arrow"
        with self._archive.open(member(name), "w", force_zip64=True) as file:
            if isinstance(value, np.ndarray):
                np.save(file, value, allow_pickle=False)
                return {"array": name}
            write_arrow(value.to_frame(value.name) if isinstance(value, pd.Series) else value, file)
            return {"column" if isinstance(value, pd.Series) else "table": name}


class Reader:
    """Undoes `Writer`."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._read: dict[str, Any] = {}

    def refer(self, value: Any, name: str) -> None:
        """Give this object wherever the writer referred to `name`."""
        self._read[name] = value

    def decode(self, data: Any, hint: Any) -> Any:
        """Build a value that is annotated as `hint`."""
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        containers = {get_origin(option): get_args(option) for option in options}
        records = [option for option in options if _field_names(option)]
        if isinstance(data, dict) and dict in containers:
            return {key: self.decode(item, containers[dict][1]) for key, item in data.items()}
        if isinstance(data, list) and list in containers:
            return [self.decode(item, containers[list][0]) for item in data]
        if isinstance(data, list) and (items := (Any, ...) if hint is Any else containers.get(tuple)):
            items = items[:1] * len(data) if items[-1] is ... else items
            return tuple(self.decode(*pair) for pair in zip(data, items, strict=True))
        for record in records:
            if isinstance(data, dict) and _required(record) <= data.keys() <= set(_field_names(record)):
                return record(**{name: self.decode(data[name], _hints(record)[name]) for name in data})
        value = self._leaf(data)
        if any(_matches(value, option) for option in options):
            return value
        error = OtherFieldsError if records and isinstance(value, dict) else ValueError
        raise error(f"{str(data)[:60]} is not what belongs there")

    def _leaf(self, data: Any) -> Any:
        match data:
            case {"number": str(text), **rest} if not rest:
                return float(text)
            case {"crs": str(text), **rest} if not rest:
                return CRS(text)
            case {"date": str(text), **rest} if not rest:
                return pd.Timestamp(text)
            case {"given": str(name)}:
                return self._read[name]
            case {"array": str(name)} if name not in self._read:
                self._read[name] = _read_array(self._archive, name)
            case {"table": str(name)} | {"column": str(name)} if name not in self._read:
                table = table_from_bytes(self._archive.read(name))
                self._read[name] = table if "table" in data else table.iloc[:, 0]
            case {"array": str(name)} | {"table": str(name)} | {"column": str(name)}:
                pass
            case _:
                return data
        return self._read[name]


def _field_names(record: Any) -> tuple[str, ...]:
    """Give the arguments of a dataclass or a named tuple, but those that it derives; none for any other type."""
    if is_dataclass(record):
        return tuple(each.name for each in fields(record) if each.init and not each.metadata.get("derived"))
    return getattr(record, "_fields", ())


@cache
def _required(record: Any) -> set[str]:
    return {name for name, each in signature(record).parameters.items() if each.default is each.empty}


_hints = cache(get_type_hints)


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
