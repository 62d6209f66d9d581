"""Atomic writing of files and folders, and removal of the drafts that a crash leaves."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PREFIX, _SUFFIX = ".", ".partial"
_TOKEN_BYTES = 8
_DESCRIPTORS = Path("/proc/self/fd")
_LOCK, _CLAIMED = "lock", "claimed"
_UNCLAIMED_SECONDS = 3600  # after which a draft that nobody has locked counts as abandoned


@contextmanager
def claimed_folder(parent: Path, prefix: str, suffix: str = "") -> Iterator[Path]:
    """A new private folder, erased at the end. If the process is killed, `sweep` erases it.

    Its owner holds a lock, which unlike a process id means the same in every container.
    """
    from filelock import FileLock  # most commands write nothing

    sweep(parent, prefix, suffix)
    folder = parent / _unused_name(prefix, suffix)
    folder.mkdir(mode=0o700)
    try:
        with FileLock(folder / _LOCK):
            (folder / _CLAIMED).touch()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(parent: Path, prefix: str = _PREFIX, suffix: str = _SUFFIX) -> None:
    """Erase what killed processes left in `parent`; by default, their drafts."""
    for path in parent.glob(prefix + "[0-9a-f]" * 2 * _TOKEN_BYTES + suffix):
        from filelock import FileLock

        with suppress(OSError):  # it is in use, or somebody else's
            if (path / _CLAIMED).exists() and not path.is_symlink():
                FileLock(path / _LOCK).acquire(blocking=False).lock.release()
            elif time.time() - path.lstat().st_mtime < _UNCLAIMED_SECONDS:
                continue
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a temporary path on the same file system as `path`, for `publish` to rename."""
    with claimed_folder(path.absolute().parent, _PREFIX, _SUFFIX) as folder:
        yield folder / "draft"


def publish(draft: Path, path: Path) -> None:
    """Rename a file or a folder once all of it is on the disk."""
    for part in [*draft.rglob("*"), draft] if draft.is_dir() else [draft]:
        flush(part)
    draft.replace(path)
    flush(path.absolute().parent)


def flush(path: Path) -> None:
    """Sync a file's content or a folder's entries to disk. Not every system can sync a folder."""
    is_folder = path.is_dir()
    with suppress(*[OSError] * is_folder):
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file for writing that replaces `path` only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    path, mode = path.resolve(), 0o600 if private else 0o666
    if nameless := _nameless(path.parent, mode):
        with nameless:
            yield nameless
            nameless.flush()
            os.fsync(nameless.fileno())
            _name(nameless, path)
        return
    with drafting(path) as draft:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        publish(draft, path)


def _nameless(folder: Path, mode: int) -> BinaryIO | None:
    """Open an unnamed file, which vanishes if the process is killed; None except on Linux."""
    if sys.platform == "linux" and _DESCRIPTORS.is_dir():
        with suppress(OSError):  # not on every file system
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode), "wb")
    return None


def _name(nameless: BinaryIO, path: Path) -> None:
    sweep(path.parent)
    draft = path.with_name(_unused_name(_PREFIX, _SUFFIX))
    folder = os.open(_DESCRIPTORS, os.O_RDONLY)  # only thus does Python follow the link
    try:
        os.link(str(nameless.fileno()), draft, src_dir_fd=folder)
        draft.replace(path)
        flush(path.parent)
    finally:
        os.close(folder)
        draft.unlink(missing_ok=True)


def _unused_name(prefix: str, suffix: str) -> str:
    return f"{prefix}{secrets.token_hex(_TOKEN_BYTES)}{suffix}"
