"""Whom a map must credit."""

from typing import NamedTuple

from byroad.network.classes.recognise import OSM_COPYRIGHT, credit
from byroad.network.graph import Network


class Credit(NamedTuple):
    """A source, with the page that gives its terms."""

    text: str
    url: str | None = None


OPENSTREETMAP = Credit("© OpenStreetMap contributors", OSM_COPYRIGHT)


def road_credits(network: Network) -> list[Credit]:
    """Credit the roads' source, where their classes reveal one that asks for it."""
    notice = credit(network.summary.scheme)
    return [Credit(notice, OSM_COPYRIGHT)] if notice else []


def credit_line(credits: list[Credit]) -> str:
    """Write credits for a picture, where no link can be followed."""
    return " · ".join(f"{text} ({url.removeprefix('https://')})" if url else text for text, url in credits)
