"""Write files so that an earlier one stays whole until its replacement is complete."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from shutil import rmtree

from byroad.support.errors import ByroadError, gist

_drafts: set[Path] = set()  # the temporary folders in use


def check_output(path: str | Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that can't be written or that is one of the inputs."""
    if path is None:
        return
    path = Path(path).expanduser()
    if path.is_dir():
        raise ByroadError(f"The output {path} is a folder. Give the name of a file.")
    if not _is_stream(path):
        _check_parent(path)
    given = (Path(each).expanduser() for each in inputs if each)
    if path.exists() and any(each.exists() and path.samefile(each) for each in given):
        raise ByroadError(f"The output {path} is also an input, and would be lost. Choose another name.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path of the same name to write to; it takes the place of `path` if all goes well."""
    path = Path(path).expanduser()
    check_output(path)
    if _is_stream(path):
        yield path
        return
    with _draft_of(path) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)  # a private file stays private
        draft.replace(path.resolve())  # a link keeps pointing at the file


@contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder to fill; it becomes `path`, which must be new or empty, if all goes well."""
    _check_parent(path)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ByroadError(f"{path} already exists. Give the name of a new or empty folder, or remove it first.")
    target = path.resolve()
    with _draft_of(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            target.rmdir()
        draft.rename(target)


def discard_drafts() -> None:
    """Remove unfinished outputs, for a process that is about to end without unwinding."""
    for folder in list(_drafts):
        rmtree(folder, ignore_errors=True)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Drafts lie beside their target, since a rename is atomic only within one file system.

    On Windows, `mkdtemp` retries for hours in a folder that it may not write to, and mode 0o700 keeps what is made
    inside private even after the rename (CPython issues 66305 and 118486).
    """
    folder = path.resolve().parent / f".byroad-{token_hex(8)}"
    _drafts.add(folder)
    try:
        folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
        yield folder / path.name
    except OSError as error:
        reason = gist(error.strerror or error)
        raise ByroadError(f"Can't write {path}: {reason}. Any earlier file is unchanged.") from error
    finally:
        rmtree(folder, ignore_errors=True)
        _drafts.discard(folder)


def _is_stream(path: Path) -> bool:
    """A pipe or a device such as /dev/null is written to, never replaced."""
    return path.exists() and not path.is_file()


def _check_parent(path: Path) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ByroadError(f"Can't write {path}: there is no folder {path.parent}. Make it first.")
    if not os.access(folder, os.W_OK):
        raise ByroadError(f"Can't write {path}: the folder {folder} is read-only. Choose another.")
