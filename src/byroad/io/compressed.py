"""Files that may be compressed, as their last extension says."""

from pathlib import Path

import pyarrow as pa

_CODECS = {".gz": "gzip", ".bz2": "bz2"}


def compression(path: Path) -> str:
    """Give ".gz", ".bz2" or nothing."""
    return path.suffix.lower() if path.suffix.lower() in _CODECS else ""


def format_suffix(path: Path) -> str:
    """Give the extension that names the format, such as ".csv" for SALES.CSV.GZ."""
    return Path(path.name.lower().removesuffix(compression(path))).suffix


def unpacked(path: Path) -> pa.NativeFile:
    """Open a file, to read what it holds."""
    return pa.input_stream(path, _CODECS.get(compression(path)))
