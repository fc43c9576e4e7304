"""The choices that shape a street map. The command's help loads this, so it imports nothing heavy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from byroad.support.errors import ByroadError, check_above

Method: TypeAlias = Literal["exact", "approximate"]
Show: TypeAlias = Literal["value", "uncertainty", "chance"]
Background: TypeAlias = Literal["none", "terrain", "streets"]


@dataclass(frozen=True)
class MapOptions:
    """The first eight are those of `street_values`; the rest concern pictures and pages."""

    spacing: float | None = None
    method: Method = "exact"
    attributes: Mapping[str, Any] | None = None
    as_of: Any = None
    level: float = 0.9
    bbox: Sequence[float] | None = None
    above: float | None = None
    per_line: bool = False
    show: Show | None = None  # what a picture colours, and a page at first
    points: bool = False  # draw the training rows, which puts their places and values in the file
    background: Background = "none"
    tile_url: str | None = None  # another server for the background
    title: str | None = None
    credit: str | None = None  # sources that byroad can't know, such as the sales'

    def __post_init__(self) -> None:
        for name, choices in (("method", Method), ("show", Show), ("background", Background)):
            if getattr(self, name) not in get_args(choices) and (name != "show" or self.show):
                listed = " or ".join(map(repr, get_args(choices)))
                raise ByroadError(f"{name} must be {listed}, not {getattr(self, name)!r}.")
        check_above(self.above)
        if self.show == "chance" and self.above is None:
            raise ByroadError("A map of the chance needs the limit to exceed. Give it with --above (above=).")
        if self.tile_url and self.background == "none":
            raise ByroadError("--tile-url needs --background terrain or --background streets, to say what it serves.")
        if self.tile_url and not self.tile_url.startswith(("http://", "https://")):
            raise ByroadError("--tile-url must start with https:// or http://.")

    @property
    def shown(self) -> Show:
        """Whoever gives a limit wants to see where it is exceeded."""
        return self.show or ("value" if self.above is None else "chance")
