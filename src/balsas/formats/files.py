"""Reading text, and writing files whole or not at all."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from balsas.core.errors import BalsasError, InputError, UsageError, unreadable

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**31


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, whatever its line endings."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError("too_large", f"{path}: lists are limited to 2 GiB; split it")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        raise _not_text(path) from error
    if "\0" in text:
        raise _not_text(path)
    return text.split("\n")


def _not_text(path: Path) -> InputError:
    return InputError("bad_list", f"{path}: not UTF-8 text; save a list in that encoding")


def identity_of(name: PathLike) -> object:
    """A value that changes when the file does, for keying a cache."""
    try:
        status = os.stat(name)  # noqa: PTH116  (Path would turn "" into ".")
    except OSError:
        return name
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def check_output(path: Path, read: Callable[[Path], object], kind: str) -> None:
    """Fail before long work, not after it. Only a file that `read` accepts may be replaced."""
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


def draft_beside(path: Path) -> Path:
    """A hidden, unused name on the same file system, for what is to become `path`."""
    return path.with_name(f".{secrets.token_hex(8)}.partial")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    partial = draft_beside(path)
    mode = 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
