"""Whom a map must credit."""

from typing import NamedTuple

from byroad.network.graph import Network


class Credit(NamedTuple):
    """A source, with the page that gives its terms."""

    text: str
    url: str | None = None


OPENSTREETMAP = Credit("© OpenStreetMap contributors", "https://www.openstreetmap.org/copyright")


def road_credits(network: Network) -> list[Credit]:
    """Credit the roads' source where their classes reveal it. Overture's roads derive from OpenStreetMap."""
    scheme = network.summary.scheme or ""
    return [OPENSTREETMAP] if scheme.startswith(("OpenStreetMap", "Overture")) else []


def credit_line(credits: list[Credit]) -> str:
    """Write credits for a picture, where no link can be followed."""
    return " · ".join(f"{text} ({url.removeprefix('https://')})" if url else text for text, url in credits)
