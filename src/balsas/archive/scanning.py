"""What has changed in a folder since the archive last saw it."""

import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field

from balsas.archive import recordings
from balsas.core.errors import InputError
from balsas.formats.folders import Stamp, is_emptied, may_be_recording, walk
from balsas.store.database import Database


@dataclass
class Changes:
    """The differences between a folder and the archive's record of it.

    The new and changed files wait in a temporary database: there may be millions.
    """

    count: int = 0
    unchanged: int = 0
    passed_over: int = 0
    vanished: dict[str, list[str]] = field(default_factory=dict)  # names, by folder
    emptied: list[str] = field(default_factory=list)  # folders that may only be unmounted
    unreachable: list[InputError] = field(default_factory=list)
    queue: sqlite3.Connection = field(default_factory=lambda: sqlite3.connect(""))

    def files(self) -> Iterator[tuple[str, Stamp]]:
        for path, size, changed in self.queue.execute("SELECT * FROM files ORDER BY path"):
            yield os.fsdecode(path), (size, changed)

    def close(self) -> None:
        self.queue.close()


def scan(database: Database, root: str, changes: Changes) -> None:
    """Walk `root`, and fill `changes` with its new, changed and vanished files.

    Nothing counts as vanished where the walk could not look.
    """
    changes.queue.execute("CREATE TABLE files (path, size, changed)")
    is_new, seen, closed = not database.exists(), set[str](), list[str]()
    own_folder, own_name = os.path.split(os.path.abspath(database.path))  # noqa: PTH100

    def stamps(folder: str) -> dict[str, Stamp | None]:
        if is_new:
            return {}
        with database.reading() as transaction:
            return recordings.stamps_in(transaction, folder)

    for folder, present, passed_over, unreachable in walk(root):
        if folder == root and "" in unreachable:
            raise InputError("not_found", f"{root}: cannot be reached: {unreachable['']}")
        for name in (own_name, f"{own_name}-journal") if folder == own_folder else ():
            present.pop(name, None)
        seen.add(folder)
        changes.passed_over += passed_over
        if (known := stamps(folder)) == present and not unreachable:
            changes.unchanged += len(present)
            continue
        prefix = os.path.join(folder, "")  # noqa: PTH118
        new = [(os.fsencode(prefix + n), *own) for n, own in present.items() if known.get(n) != own]
        changes.queue.executemany("INSERT INTO files VALUES (?, ?, ?)", new)
        changes.count += len(new)
        changes.unchanged += len(present) - len(new)
        for name, cause in unreachable.items():
            closed.append(os.path.join(prefix + name, ""))  # noqa: PTH118
            if not name or may_be_recording(name):
                message = f"{prefix}{name}: cannot be reached: {cause}"
                changes.unreachable.append(InputError("unreadable", message))
        gone = [n for n in known if known[n] and n not in present and n not in unreachable]
        if gone and "" not in unreachable:
            changes.vanished[folder] = gone
    if is_new:
        return
    with database.reading() as transaction:
        for folder in recordings.folders_under(transaction, root):
            is_closed = folder in seen or (folder + os.sep).startswith(tuple(closed))
            if not is_closed and not os.path.isdir(folder):  # noqa: PTH112
                known = recordings.stamps_in(transaction, folder)
                changes.vanished[folder] = [name for name in known if known[name]]
    if any(changes.vanished.values()):
        check_reachable(root)
    changes.emptied = sorted(f for f, names in changes.vanished.items() if names and is_emptied(f))
    for folder in changes.emptied:
        del changes.vanished[folder]


def unmounted(folder: str) -> InputError:
    remedy = "is it mounted? If its recordings are gone for good, delete the empty folder"
    return InputError("not_found", f"{folder}: is empty or gone, but held recordings; {remedy}")


def check_reachable(root: str) -> None:
    """Refuse a folder that held recordings and is now unreadable, or empty as if unmounted."""
    try:
        names = os.listdir(root)  # noqa: PTH208
    except OSError as error:
        raise InputError("not_found", f"{root}: cannot be reached: {error.strerror}") from error
    if all(name.startswith(".") for name in names):
        raise InputError("not_found", f"{root}: is empty, but held recordings; is it mounted?")
