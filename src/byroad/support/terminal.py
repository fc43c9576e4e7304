"""Keep text from a user's file from steering a terminal."""

import re

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Replace every control character but tabs and line ends."""
    return _CONTROL_CHARACTERS.sub("?", text)
