"""Import a library that needs something from the system."""

from typing import Any

from byroad.support.errors import ByroadError, gist


def import_lightgbm() -> Any:
    """Its wheels lack the OpenMP runtime that they link to."""
    try:
        import lightgbm
    except OSError as error:
        raise ByroadError(
            "LightGBM, which fits the trees, can't load its OpenMP library. On macOS, run `brew install libomp`; "
            f"on Debian or Ubuntu, `apt install libgomp1`. The system said: {gist(error)}."
        ) from error
    return lightgbm
