"""Write files so that an earlier one stays whole until its replacement is complete."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from byroad.support.errors import ByroadError


def check_output(path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that can't be written or that is one of the inputs."""
    path = Path(path)
    if path.is_dir():
        raise ByroadError(f"The output {path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise ByroadError(f"Can't write {path}: there is no folder {path.parent}. Make it first.")
    if path.exists() and any(each and Path(each).exists() and path.samefile(each) for each in inputs):
        raise ByroadError(f"The output {path} is also an input, and would be lost. Choose another name.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path of the same name to write to; it takes the place of `path` if all goes well."""
    check_output(path)
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device such as /dev/null must not be replaced
        yield path
        return
    target = path.resolve()  # a link keeps pointing at the file
    try:
        with TemporaryDirectory(prefix=".byroad-", dir=target.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)  # a private file stays private
            draft.replace(target)
    except OSError as error:
        raise ByroadError(f"Can't write {path}: {error.strerror or error}. Any earlier file is unchanged.") from error
