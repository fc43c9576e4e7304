"""Write a street map in the format that its file's extension names, and show it in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from byroad.io.atomic import check_output, replacing
from byroad.models.base import RoadRegressor
from byroad.predicting.map_options import Background, MapOptions, Method, Show
from byroad.predicting.street_values import MOST_PAGE_PIECES, MOST_PIECES, StreetValues, value_streets
from byroad.support.errors import ByroadError
from byroad.support.progress import log, step
from byroad.views.map.page import map_page
from byroad.views.map.street_map import compose_map
from byroad.views.map.text import summary

_PAGE, _PICTURES, _LAYERS = ".html", (".png", ".svg", ".pdf"), (".gpkg", ".geojson", ".parquet", ".csv")
_FRAME = 'sandbox="allow-scripts allow-popups" style="width: 100%; height: 640px; border: 1px solid #e1e4e8"'


@dataclass(frozen=True, repr=False)
class MapDisplay:
    """What `write_map` gives. A notebook shows a page as one to pan and zoom, and anything else as a picture."""

    model: RoadRegressor[Any]
    values: StreetValues
    is_page: bool

    def __repr__(self) -> str:
        return f"<Street map: {self.values.lengths.sum() / 1000:,.1f} km in {len(self.values.table):,} pieces>"

    def _repr_html_(self) -> str:
        street_map = compose_map(self.model, self.values)
        title = escape(street_map.words.title)
        if self.is_page:
            return f'<iframe title="{title}" srcdoc="{escape(map_page(street_map))}" {_FRAME}></iframe>'
        from byroad.views.drawing import inline_image
        from byroad.views.map.picture import draw_picture

        with draw_picture(street_map) as figure:
            return f'<img alt="{title}" src="{inline_image(figure)}" style="max-width: min(100%, 860px)">'


def write_map(
    model: RoadRegressor[Any],
    path: str | Path | None = None,
    *,
    spacing: float | None = None,
    method: Method = "exact",
    attributes: Mapping[str, Any] | None = None,
    as_of: Any = None,
    level: float = 0.9,
    bbox: Sequence[float] | None = None,
    above: float | None = None,
    per_line: bool = False,
    show: Show | None = None,
    points: bool = False,
    background: Background = "none",
    tile_url: str | None = None,
    title: str | None = None,
    credit: str | None = None,
) -> MapDisplay:
    """Write a model's street values as a page (.html), a picture (.png, .svg, .pdf) or a layer for a GIS.

    The arguments from `spacing` to `per_line` are those of `street_values`. The result displays in a notebook.

    Args:
        model: A fitted estimator.
        path: The file to write; None writes nothing. Layers are .gpkg, .geojson, .parquet or .csv.
        show: What the colours stand for: "value", "uncertainty" or "chance". By default the value, or with
            `above` the chance of exceeding it.
        points: Draw the training rows, which puts their places and values in the file.
        background: "terrain" or "streets" fetches map tiles from the internet.
        tile_url: Another server for the background.
        title: The heading.
        credit: Sources that byroad can't know, such as the sales'.
    """
    options = MapOptions(
        spacing=spacing,
        method=method,
        attributes=attributes,
        as_of=as_of,
        level=level,
        bbox=bbox,
        above=above,
        per_line=per_line,
        show=show,
        points=points,
        background=background,
        tile_url=tile_url,
        title=title,
        credit=credit,
    )
    suffix = _PAGE if path is None else _checked_suffix(path, options)
    values = value_streets(model, options, MOST_PAGE_PIECES if suffix == _PAGE else MOST_PIECES)
    for sentence in summary(values):
        log.info(sentence)
    if path is not None:
        with step("Writing the map"):
            _write(model, values, path, suffix)
    return MapDisplay(model, values, suffix == _PAGE)


def _checked_suffix(path: str | Path, options: MapOptions) -> str:
    suffix, suffixes = Path(path).suffix.lower(), (_PAGE, *_PICTURES, *_LAYERS)
    if suffix not in suffixes:
        raise ByroadError(f"Can't tell what kind of map {path} is. End its name with one of {', '.join(suffixes)}.")
    if suffix in _LAYERS and (options.points or options.background != "none"):
        raise ByroadError(f"A {suffix} layer holds the streets alone. --points and --background need .html or .png.")
    if options.per_line and suffix not in _LAYERS:
        raise ByroadError(f"--per-line (per_line) shapes the rows of a layer. Write one of {', '.join(_LAYERS)}.")
    check_output(path)
    return suffix


def _write(model: RoadRegressor[Any], values: StreetValues, path: str | Path, suffix: str) -> None:
    """Each format imports its own libraries, which take longer to load than a town takes to map."""
    if suffix in _LAYERS:
        from byroad.io.writing.table import write_table

        write_table(values.to_frame(), path)
        return
    with replacing(path) as draft:
        if suffix == _PAGE:
            draft.write_text(map_page(compose_map(model, values)), encoding="utf-8")
        else:
            from byroad.views.drawing import save_figure
            from byroad.views.map.picture import DPI, draw_picture

            with draw_picture(compose_map(model, values)) as figure:
                save_figure(figure, draft, DPI)
