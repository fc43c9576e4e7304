"""Which encoding a file's text is in, where neither the file nor the user says."""

from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from byroad.support.progress import log

_OTHERS = ["utf_16", "utf_16_le", "utf_16_be", "cp1252"]  # offered more, the detector makes Liège into Ličge


def choose_encoding(path: Path, sample: bytes, remembered: str | None = None) -> str:
    """Text is UTF-8 if it can be. Any other encoding is a guess, and the user is told of it."""
    is_wide = sample.count(0) > len(sample) / 8  # UTF-16 of plain letters is valid UTF-8 too
    if not is_wide and sample.decode(errors="ignore").encode() == sample:
        return "utf-8"
    if remembered and not is_wide and not remembered.startswith("utf"):
        encoding = remembered
    elif best := from_bytes(sample + b"\0" * (is_wide and len(sample) % 2), cp_isolation=_OTHERS, threshold=inf).best():
        encoding = best.encoding.replace("_", "-")
    else:
        raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
    if not encoding.startswith("utf"):
        name = encoding.replace("cp125", "Windows-125")
        log.warning(f"{path.name} is not UTF-8, so {name} was assumed. If letters look wrong, give its --encoding.")
    return encoding
