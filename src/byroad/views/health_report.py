"""Write a network's health as text."""

import numpy as np

from byroad.network.graph import Network
from byroad.network.health import RISKS, Health
from byroad.network.locations import Locations
from byroad.support.errors import first_few
from byroad.support.formatting import metres, percent, tally

_MOST_LISTED = 5


def health_report(network: Network, health: Health) -> str:
    """Give the facts, and then the verdict."""
    summary, shares = network.summary, health.piece_shares
    largest = first_few((percent(share, 1) for share in shares), _MOST_LISTED)
    facts = [
        ("Roads", f"{network.edge_length.sum() / 1000:,.1f} km, {network.n_edges:,} edges, {network.n_nodes:,} nodes"),
        ("Classes", summary.scheme or "none known, so every line is a street"),
        ("Lines dropped", tally(summary.dropped) or "none"),
        ("Gaps closed", f"{summary.gaps_closed:,}"),
        ("Pieces", "1" if len(shares) == 1 else f"{len(shares):,}, with {largest} of the length"),
    ]
    if health.locations is not None:
        facts += [("Points", f"{len(health.locations):,}"), ("Access distance", _access(health.locations))]
        facts += [("" if line else "At risk", text) for line, text in enumerate(_at_risk(health) or ["none"])]
    verdict = ["Not fit for use as it is:", *(f"- {problem}" for problem in health.problems)]
    lines = [f"{label:<17}{text}" for label, text in facts]
    return "\n".join([*lines, "", *(verdict if health.problems else ["Fit for use."])])


def _access(locations: Locations) -> str:
    access = locations.access[locations.on_network]
    if not len(access):
        return "no point is near a road"
    median, most, longest = map(metres, np.quantile(access, [0.5, 0.95, 1]))
    return f"median {median}, 95% within {most}, at most {longest}"


def _at_risk(health: Health) -> list[str]:
    found = {meaning: np.flatnonzero(health.risks == risk) + 1 for risk, meaning in RISKS.items()}
    return [
        f"{len(rows):,} {meaning} (row {first_few(rows, _MOST_LISTED)})" for meaning, rows in found.items() if len(rows)
    ]
