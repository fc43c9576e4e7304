"""What everything that goes online shares: byroad's name, and the folder where downloads are kept."""

import os
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from byroad.support.errors import ByroadError

USER_AGENT = f"byroad/{version('byroad')} (spatial prediction along road networks)"


def cache_folder(name: str) -> Path:
    """Give the folder for one kind of download, and make it. The BYROAD_CACHE variable moves them all."""
    folder = Path(os.environ.get("BYROAD_CACHE") or user_cache_path("byroad"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ByroadError(
            f"Can't keep downloads in {folder}: {error.strerror}. Set BYROAD_CACHE to a folder."
        ) from error
    return folder
