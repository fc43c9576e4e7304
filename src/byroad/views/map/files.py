"""Write a street map in the format that its file's extension names."""

from pathlib import Path
from typing import Any

from byroad.io.atomic import check_output, replacing
from byroad.io.writing.table import write_table
from byroad.models.base import RoadRegressor
from byroad.predicting.map_options import MapOptions
from byroad.predicting.street_values import MOST_PAGE_PIECES, MOST_PIECES, StreetValues, value_streets
from byroad.predicting.subject import describe
from byroad.support.errors import ByroadError
from byroad.support.formatting import percent
from byroad.support.progress import log, step
from byroad.views.map.page import map_page
from byroad.views.map.picture import write_picture
from byroad.views.map.street_map import compose_map

_PAGES, _PICTURES, _LAYERS = (".html",), (".png", ".svg", ".pdf"), (".gpkg", ".geojson", ".parquet")


def write_map(model: RoadRegressor[Any], path: str | Path, **options: Any) -> None:
    """Write a model's street values as a page (.html), a picture (.png, .svg, .pdf) or a layer for a GIS.

    Args:
        model: A fitted estimator.
        path: The file to write. Layers are .gpkg, .geojson or .parquet.
        **options: Those of `street_values`, and for pages and pictures `show` ("value" or "uncertainty"),
            `points`, `background` ("terrain" or "streets"), `tile_url`, `title` and `credit`.
    """
    chosen, suffix, suffixes = MapOptions(**options), Path(path).suffix.lower(), _PAGES + _PICTURES + _LAYERS
    if suffix not in suffixes:
        raise ByroadError(f"Can't tell what kind of map {path} is. End its name with one of {', '.join(suffixes)}.")
    if suffix in _LAYERS and (chosen.points or chosen.background != "none"):
        raise ByroadError(f"A {suffix} layer holds the streets alone. --points and --background need .html or .png.")
    check_output(path)
    values = value_streets(model, chosen, MOST_PAGE_PIECES if suffix in _PAGES else MOST_PIECES)
    _summarise(values)
    with step("Writing the map"):
        if suffix in _LAYERS:
            write_table(values.to_frame(), path)
            return
        street_map = compose_map(model, values, chosen)
        with replacing(path) as draft:
            if suffix in _PAGES:
                draft.write_text(map_page(street_map), encoding="utf-8")
            else:
                write_picture(street_map, draft)


def _summarise(values: StreetValues) -> None:
    lengths = values.pieces.stop - values.pieces.start
    flagged = lengths[(values.table["status"] != "ok").to_numpy()].sum() / lengths.sum()
    log.info(
        f"Valued {lengths.sum() / 1000:,.1f} km of streets in {len(lengths):,} pieces; "
        f"{percent(flagged)} of that length is extrapolated or has no route to the data."
    )
    if values.attributes:
        log.info(f"The property valued on every street: {describe(values.attributes)}.")
