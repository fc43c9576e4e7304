"""The arguments and options that several commands share, and the reading that they ask for."""

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from byroad.support.errors import ByroadError
from byroad.support.progress import log, step

if TYPE_CHECKING:
    import geopandas as gpd

    from byroad.evaluation.task import Task
    from byroad.network.graph import Network


def _option(panel: str, metavar: str | None, description: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, rich_help_panel=panel)


_COLUMNS, _POINTS, _ROADS = "Columns", "Reading the points", "Reading the roads"

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from `byroad fit`.")]
PointsFile = Annotated[
    Path, typer.Argument(metavar="POINTS", help="A table with coordinates: CSV, Excel, Parquet or a GIS layer.")
]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Roads = Annotated[str, typer.Option("--roads", metavar="ROADS", help="A road file, or 'osm' to download the roads.")]
Where = Annotated[
    list[str] | None,
    _option(_COLUMNS, "CONDITION", "Keep only the rows that meet this: kind=flat,house or 'price>=10000'. Repeatable."),
]
Level = Annotated[float, typer.Option(metavar="SHARE", help="The chance that an interval holds the true value.")]
Trend = Annotated[
    str | None,
    typer.Option(
        metavar="flat|INDEX.csv",
        help="After the last date, stay flat or follow your own table of dates and index levels. By default, forecast.",
    ),
]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="DATE|START/END", help="Value every row at this date, or 'today', or give its mean over a period."
    ),
]
OwnHistory = Annotated[
    bool,
    typer.Option(" /--no-own-history", show_default=False, help="Value each home as if it had never sold."),
]
AllowUnlike = Annotated[
    bool,
    typer.Option("--allow-unlike", help="Go on though a whole column is unlike training, as in other units."),
]


@dataclass(frozen=True)
class PointOptions:
    """How to read a table of points."""

    x: Annotated[str | None, _option(_POINTS, "COLUMN", "The longitude or easting, if not found by name.")] = None
    y: Annotated[str | None, _option(_POINTS, "COLUMN", "The latitude or northing, if not found by name.")] = None
    crs: Annotated[str | None, _option(_POINTS, "CRS", "The points' CRS, such as EPSG:31370.", "--crs")] = None
    points_layer: Annotated[str | None, _option(_POINTS, "NAME", "The layer or Excel sheet of the points.")] = None
    decimal: Annotated[Literal["point", "comma"] | None, _option(_POINTS, None, "The decimal mark.")] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, _option(_POINTS, None, "How to read 01/02/2024.")] = None
    encoding: Annotated[str | None, _option(_POINTS, "NAME", "That of the text, such as cp1250 or big5.")] = None

    def keywords(self) -> dict[str, Any]:
        """Give the options as `read_points` names them."""
        return {name.removeprefix("points_"): value for name, value in asdict(self).items() if value is not None}

    def read(self, path: Path, needed: Sequence[str] | None = None, remembered: Any = None) -> "gpd.GeoDataFrame":
        """Read the points. Only the `needed` columns must be free of doubt; None means all."""
        from byroad.io.points import read_points

        with step(f"Reading {path.name}"):
            points = read_points(path, needed=needed, remembered=remembered, **self.keywords())
        log.info(f"Read {len(points):,} rows and {points.shape[1] - 1:,} columns from {path.name}.")
        return points


@dataclass(frozen=True)
class RoadOptions:
    """How to read roads and build their graph."""

    layer: Annotated[str | None, _option(_ROADS, "NAME", "The layer of the roads, in a file with several.")] = None
    roads_crs: Annotated[str | None, _option(_ROADS, "CRS", "The roads' CRS, where the file has none.")] = None
    mode: Annotated[Literal["all", "walk", "drive"], _option(_ROADS, None, "Which roads to keep.")] = "all"
    tolerance: Annotated[float, _option(_ROADS, "METRES", "Close gaps of up to this width.")] = 0.5
    simplify: Annotated[float, _option(_ROADS, "METRES", "Straighten lines by up to this much.")] = 0.0
    join_crossings: Annotated[
        bool | None, _option(_ROADS, None, "Join lines that cross without a shared vertex, or take them for bridges.")
    ] = None
    class_column: Annotated[str | None, _option(_ROADS, "COLUMN", "The roads' classes, if not found.")] = None
    classes: Annotated[
        str | None, _option(_ROADS, "VALUE=CLASS,...", "What its values mean, such as 1=motorway,2=primary,9=ignore.")
    ] = None
    max_access: Annotated[float, _option(_ROADS, "METRES", "Points further from a road are off the network.")] = 1000.0
    margin: Annotated[float, _option(_ROADS, "METRES", "Keep OSM roads this far around the points.")] = 2000.0
    overpass_url: Annotated[str | None, _option(_ROADS, "URL", "The Overpass server that 'osm' asks.")] = None

    def read(self, source: str, around: "gpd.GeoDataFrame | None") -> "Network":
        """Read the roads that serve the points `around`."""
        from byroad.io.roads.read import read_network

        keywords = {name.removeprefix("roads_"): value for name, value in asdict(self).items()}
        pairs = (pair.rpartition("=") for row in csv.reader([self.classes or ""]) for pair in row if pair.strip())
        keywords["classes"] = {value or meaning: meaning for value, _, meaning in pairs}
        with step("Reading the roads"):
            return read_network(source, around=around, **keywords)


@dataclass(frozen=True)
class TaskOptions:
    """What to predict, and from which columns."""

    target: Annotated[str, _option(_COLUMNS, "COLUMN", "The value to predict.")]
    features: Annotated[
        str | None, _option(_COLUMNS, "A,B|all", "Attributes to learn from. Without them, location alone counts.")
    ] = None
    date: Annotated[str | None, _option(_COLUMNS, "COLUMN", "The date of each sale.")] = None
    group: Annotated[
        str | None, _option(_COLUMNS, "COLUMN", "Rows that share this, such as a home's sales, are held out together.")
    ] = None
    id: Annotated[str | None, _option(_COLUMNS, "COLUMN", "The name that each row goes by, as a comparable.")] = None
    per: Annotated[str | None, _option(_COLUMNS, "COLUMN", "Model the target per unit of this, such as area.")] = None
    where: Where = None
    kind: Annotated[
        Literal["price", "measurement"] | None, _option(_COLUMNS, None, "What the target is. Guessed if not given.")
    ] = None
    unit: Annotated[str | None, _option(_COLUMNS, "TEXT", "The target's unit, such as € or µg/m³, to show.")] = None
    keep_suspects: Annotated[
        bool, _option(_COLUMNS, None, "Learn from nominal prices and missing-value codes too.", "--keep-suspects")
    ] = False

    def read(self, path: Path, reading: PointOptions) -> "tuple[gpd.GeoDataFrame, Task]":
        """Read the points, and pick the task's columns from them."""
        import pandas as pd

        from byroad.evaluation.filters import columns_of
        from byroad.evaluation.task import prepare

        named = [name.strip() for row in csv.reader((self.features or "").splitlines()) for name in row if name.strip()]
        needed = self.target, self.date, self.per, *named, *columns_of(self.where)
        points = reading.read(path, needed=[name for name in needed if name])
        points.index = pd.RangeIndex(1, len(points) + 1, name="row")  # the rows' names, unless --id gives others
        features = "all" if [name.casefold() for name in named] == ["all"] else named
        keywords: dict[str, Any] = asdict(self) | {"features": features}
        return points, prepare(points, **keywords)


def parse_changes(pairs: Sequence[str] | None) -> dict[str, str]:
    """Read the values of `--set`, such as "rooms=3"."""
    changes = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise ByroadError(f"--set {pair!r} has no '='. Write it as COLUMN=VALUE, such as --set rooms=3.")
        changes[name.strip()] = value.strip()
    return changes


def read_trend(trend: str, reading: PointOptions) -> Any:
    """Give RoadBoost's `trend`: a word, or the index in a file."""
    from byroad.io.price_index import read_index

    if trend.casefold() in ("forecast", "flat"):
        return trend.casefold()
    return read_index(trend, reading.decimal, reading.date_order, reading.encoding)


def read_inputs(
    points: Path, roads: str, columns: TaskOptions, point_options: PointOptions, road_options: RoadOptions
) -> "tuple[gpd.GeoDataFrame, Task, Network]":
    """Read the points, their task and the roads."""
    from byroad.io.roads.read import is_clipped_to_points

    # With the roads first, the memory of their shapes is free again for the points' shapes.
    network = None if is_clipped_to_points(roads) else road_options.read(roads, None)
    table, task = columns.read(points, point_options)
    return table, task, network or road_options.read(roads, table[task.selected])
