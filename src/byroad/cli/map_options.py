"""The options that `map` and `serve` share."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

from byroad.cli.options import AsOf, Level, parse_changes
from byroad.predicting.map_options import Background, Method, Show
from byroad.support.errors import ByroadError


def _drawing(description: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, rich_help_panel="Pictures and pages")


@dataclass(frozen=True)
class StreetMapOptions:
    """What a street map values, and how it looks."""

    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="COLUMN=VALUE", help="Hold an attribute at this value. May be repeated."),
    ] = None
    as_of: AsOf = None
    level: Level = 0.9
    above: Annotated[
        float | None, typer.Option(metavar="VALUE", help="Also map the chance of exceeding this limit.")
    ] = None
    spacing: Annotated[
        float | None, typer.Option(metavar="METRES", help="The longest piece of street: 20, or more for a country.")
    ] = None
    method: Annotated[Method, typer.Option(help="Ask the model about every piece, or at junctions only.")] = "exact"
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="Map only this box, in degrees.")] = None
    show: Annotated[Show | None, _drawing("What to colour: the value, or with --above the chance.")] = None
    points: Annotated[bool, _drawing("Draw the training rows, which reveals their values.", "--points")] = False
    background: Annotated[Background, _drawing("Map tiles from the internet, behind the streets.")] = "none"
    tile_url: Annotated[str | None, _drawing("Another server for the background.", metavar="URL")] = None
    title: Annotated[str | None, _drawing("The heading.", metavar="TEXT")] = None
    credit: Annotated[str | None, _drawing("Your sources, for the credits.", metavar="TEXT")] = None

    def keywords(self) -> dict[str, Any]:
        """Give the options as `write_map` takes them."""
        keywords = asdict(self)
        attributes = parse_changes(keywords.pop("changes"))
        try:
            bbox = None if self.bbox is None else [float(side) for side in self.bbox.split(",")]
        except ValueError:
            raise ByroadError(f"--bbox must be four numbers, west,south,east,north, not {self.bbox!r}.") from None
        return keywords | {"attributes": attributes, "bbox": bbox}
