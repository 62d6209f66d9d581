"""Paths that users give: their identity, and whether they may be written."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from balsas.core.errors import BalsasError, UsageError

PathLike = str | os.PathLike[str]


def names_of(given: PathLike | Iterable[PathLike]) -> list[str]:
    """Turn one path or several into a list of strings."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def identity_of(name: PathLike) -> object:
    """A value that changes when the file does, for keying a cache."""
    try:
        status = os.stat(name)  # noqa: PTH116  (Path would turn "" into ".")
    except OSError:
        return name
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def check_output(path: Path, read: Callable[[Path], object], kind: str) -> None:
    """Check before long work that `path` is writable, and holds nothing that `read` rejects."""
    if path.is_dir():
        raise UsageError("unwritable", f"{path}: is a folder; name a file")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError("unwritable", f"{path}: cannot be written; is its folder there?")
    if path.is_file() and path.stat().st_size:
        try:
            read(path)
        except BalsasError as error:
            message = f"{path}: exists and is not {kind}; delete it, or name another file"
            raise UsageError("unwritable", message) from error
