"""Which encoding a file's text is in, where neither the file nor the user says."""

import codecs
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from byroad.support.errors import ByroadError
from byroad.support.progress import log

_WIDE = ["utf_16", "utf_16_le", "utf_16_be"]
_NARROW = ["cp1252"]  # offered more, the detector makes Liège into Ličge


def parse_encoding(name: str) -> str:
    """Give Python's name for the encoding that a user named."""
    try:
        "".encode(name)  # which refuses codecs that are not for text, too
    except (LookupError, ValueError) as error:
        raise ByroadError(f"{name!r} is no known --encoding. Give one such as utf-8, cp1250, gbk or big5.") from error
    return codecs.lookup(name).name.removesuffix("-sig")


def is_utf8(text: bytes) -> bool:
    return text.decode(errors="ignore").encode() == text


def choose_encoding(path: Path, sample: bytes, remembered: str | None = None) -> str:
    """Text is UTF-8 if it can be. Any other encoding is a guess, and the user is told of it."""
    is_wide = sample.count(0) > len(sample) / 10 or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide and is_utf8(sample):  # UTF-16 of plain letters is valid UTF-8 too
        return "utf-8"
    if is_wide:
        offered, sample = _WIDE, sample + b"\0" * (len(sample) % 2)
    elif remembered and not remembered.startswith("utf"):
        return _assumed(path, remembered)
    else:
        offered = _NARROW
    best = from_bytes(sample, cp_isolation=offered, threshold=inf).best()
    if best is None:
        raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return _assumed(path, best.encoding.replace("_", "-"))


def _assumed(path: Path, encoding: str) -> str:
    name = encoding.replace("cp125", "Windows-125").replace("utf", "UTF")
    log.warning(f"{path.name} is not UTF-8, so {name} was assumed. If letters look wrong, give its --encoding.")
    return encoding
