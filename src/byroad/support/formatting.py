"""Write values for people, and for JSON."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

MISSING = "–"
_MOST_NAMES = 4
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def number(value: float, digits: int = 3) -> str:
    """Keep every whole digit, and decimals up to `digits` significant ones: 451,873 or 45.2 or 0.00452."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        text = "∞"
    elif value and not 1e-6 <= abs(value) < 1e15:
        text = f"{abs(value):.{digits}g}"
    else:
        whole_digits = math.floor(math.log10(abs(value))) + 1 if value else digits
        text = f"{abs(value):,.{max(digits - whole_digits, 0)}f}"
    return f"−{text}" if value < 0 else text


def compact(value: float, digits: int = 3) -> str:
    """Write a tick label: 450k, 1.25M, 80 or 0.5."""
    rounded = float(f"{value:.{digits}g}")
    size, suffix = next((each for each in _SUFFIXES if abs(rounded) >= max(each[0], 1e4)), (1, ""))
    return f"{rounded / size:,.{max(digits, 4)}g}{suffix}".replace("-", "−")


def metres(distance: float) -> str:
    """Write a distance: 85 m or 1.2 km."""
    if not math.isfinite(distance):
        return MISSING
    return f"{distance:.0f} m" if distance < 999.5 else f"{round(distance / 1000, 1):,g} km"


def round_length(most: float) -> float:
    """Choose a scale bar's length: 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step * power <= most)


def percent(share: float, decimals: int = 0, signed: bool = False) -> str:
    """Write a share: 0.123 is 12%, or +12% where `signed`."""
    return f"{share:{'+' if signed else ''}z,.{decimals}%}".replace("-", "−") if math.isfinite(share) else MISSING


def exact_percent(share: float) -> str:
    """Write a share that the user chose, such as an interval's level: 90% or 99.5%."""
    return f"{share * 100:g}%"


def listed(names: Sequence[str]) -> str:
    """Write "a, b and c", and count the rest of a long list."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: 1 row or 1,200 rows."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tally(counts: Mapping[Any, int]) -> str:
    """Write the counts that aren't zero, as in "1,200 ok, 3 extrapolated"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def with_unit(text: str, unit: str | None) -> str:
    return f"{text} {unit}" if unit else text


def cell(value: Any) -> str:
    """Write a value of any column. Whole numbers under 100,000 get no comma, as they are often years or postcodes."""
    value = plain(value)
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return (f"{value:.0f}" if abs(value) < 1e5 else number(value)) if value % 1 == 0 else f"{value:,.6g}"
    return str(value)


def plain(value: Any) -> bool | int | float | str | None:
    """Give a value of any column as JSON holds it: gaps and infinities are None, and dates ISO text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if value is None or pd.isna(value) is True:
        return None
    if isinstance(value, date | np.datetime64):
        return f"{pd.Timestamp(value):%Y-%m-%d}"
    return str(value)


def jsonable(value: Any) -> Any:
    """Make every value in nested dicts and lists `plain`."""
    if isinstance(value, dict):
        return {str(key): jsonable(each) for key, each in value.items()}
    return [jsonable(each) for each in value] if isinstance(value, list | tuple) else plain(value)
