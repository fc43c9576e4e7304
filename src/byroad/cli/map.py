"""`byroad map`."""

from pathlib import Path
from typing import Annotated

import typer

from byroad.cli.map_options import StreetMapOptions
from byroad.cli.options import ModelFile
from byroad.support.progress import log

_OUTPUT_HELP = "A page (.html), a picture (.png, .svg, .pdf) or a layer (.gpkg, .geojson, .parquet, .csv)."
_PER_LINE_HELP = "In a layer, give one row for each line of the road file, in place of short pieces."


def map_(
    model: ModelFile,
    options: StreetMapOptions,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)] = Path("map.html"),
    per_line: Annotated[bool, typer.Option("--per-line", help=_PER_LINE_HELP)] = False,
) -> None:
    """Colour every street by its predicted value."""
    from byroad.io.atomic import check_output
    from byroad.io.model_file.archive import load
    from byroad.views.map.files import write_map

    check_output(output, [model])
    write_map(load(model), output, per_line=per_line, **options.keywords())
    log.info(f"Wrote {output}.")
