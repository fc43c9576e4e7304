"""Let the demo run again in its folder, without ever replacing a file that someone changed or put there."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path

from byroad.io.atomic import replacing
from byroad.support.errors import ByroadError

_RECEIPT = ".byroad-demo"  # the checksum of each file as the demo left it


@contextmanager
def claiming(folder: Path, names: Collection[str]) -> Iterator[None]:
    """Make the folder, refuse if any of these files in it is not the demo's own, and afterwards note them as such."""
    if folder.exists() and not folder.is_dir():
        raise ByroadError(f"{folder} is a file. Give the demo a folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    receipt = folder / _RECEIPT
    own = receipt.read_text(errors="replace").splitlines() if receipt.exists() else []
    if foreign := [name for name, checksum in _checksums(folder, names).items() if checksum not in own]:
        raise ByroadError(
            f"The demo would replace {', '.join(foreign)} in {folder}, which it didn't write or which changed since. "
            "Give it another folder with -o."
        )
    try:
        yield
    finally:
        with replacing(receipt) as draft:
            draft.write_text("\n".join(_checksums(folder, names).values()))


def _checksums(folder: Path, names: Collection[str]) -> dict[str, str]:
    checksums = {}
    for name in names:
        if (folder / name).exists():
            with (folder / name).open("rb") as file:
                checksums[name] = file_digest(file, "sha256").hexdigest()
    return checksums
