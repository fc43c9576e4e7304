"""Bring what the user gave in a file of an earlier format to the present keys."""

import json
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from byroad.io.model_file.values import Reader


def from_format_1(archive: ZipFile, reader: Reader, kind: str) -> dict[str, Any]:
    """Format 1 mirrored the classes of release 0.1.0, with each one's fields wrapped in an object."""
    old = json.loads(archive.read("model.json"), object_hook=_unwrapped)
    training, fitted = old["training"], old["fitted"]
    network, places = training["network"], training["places"]
    table = reader.decode(places["table"], pd.DataFrame)
    ids = table.index
    reader.refer(_labels(reader.decode(training["groups"], np.ndarray), ids), "groups")
    rows = {"table": places["table"], "values": training["values"], "groups": {"given": "groups"}}
    if kind != "boost":  # RoadBoost has changed anyway, and does better with the homes that it finds itself
        rows["homes"] = training["groups"]
    counts = {"numbers": training["rows"], "n_given": training["n_rows"], "left_out": training["left_out"]}
    schema = {
        "target": _target(training["target"], table.columns),
        "date": fitted["inputs"]["date"] if kind == "boost" else None,
        "id": ids.name if isinstance(ids.name, str) and ids.name != "row" else None,
    }
    roles = network.pop("roles")
    return {
        "roads": network | roles,
        "rows": rows | places["locations"] | counts,
        "schema": schema,
        "options": old["settings"],
        "chosen": _chosen(kind, fitted),
    }


def _unwrapped(stored: dict[str, Any]) -> Any:
    return stored.get("fields", stored.get("items", stored))


def _labels(numbers: np.ndarray[Any, Any], ids: pd.Index) -> pd.Series | None:
    """The groups had only numbers, which must not pass for the user's labels. A group goes by its first id."""
    _, first, group = np.unique(numbers, return_index=True, return_inverse=True)
    if len(first) == len(numbers):
        return None
    names = ids[first]
    if ids.name in (None, "row") or names.has_duplicates or names.hasnans:
        names = pd.Index([f"unnamed group {number + 1}" for number in range(len(first))])
    return pd.Series(names[group]).rename(None)


def _target(label: str | None, columns: pd.Index) -> dict[str, Any]:
    """`--per` lived in the name. It is told from a name such as "vehicles per day" by being a column."""
    name, _, per = (label or "").rpartition(" per ")
    return {"name": name, "per": per} if name and per in columns else {"name": label}


def _chosen(kind: str, fitted: dict[str, Any]) -> dict[str, Any]:
    if kind == "knn":
        return {name: value for name, value in fitted.items() if value is not None or name == "decay"}
    if kind == "kriging":
        return {"log_target": fitted["scale"]["is_log"]}
    return dict(fitted["settings"]) if kind == "propagation" else {}
