"""Tell when two spellings are one unit."""

import re
import unicodedata

_SAME = {"eur": "€", "gbp": "£", "usd": "$", "us$": "$", "sf": "ft2", "acres": "acre", "ug/m3": "μg/m3"}


def plain_unit(unit: str) -> str:
    """Spell "sq. ft", "sqft" and "ft²" alike, and "EUR" and "€"."""
    plain = re.sub(r"^sq(.+)", r"\g<1>2", re.sub(r"[\s.^]", "", unicodedata.normalize("NFKC", unit).casefold()))
    return _SAME.get(plain, plain)
