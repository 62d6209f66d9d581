"""One SQLite file that several threads and processes share."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from balsas.core.errors import UnavailableError
from balsas.formats.blobs import DamagedBlobError
from balsas.formats.drafts import drafting, flush, sweep

Transaction = sqlite3.Connection
# Brings a file of an earlier format to the current one, and returns what to tell the user.
Upgrade = Callable[["Database", Transaction], str]

_PATIENCE_SECONDS = 300
_CHECKED_BYTES = 32 * 2**20  # a smaller file is checked before it is first written to
_CAUSES = {
    sqlite3.SQLITE_BUSY: ("busy", "another process has held it for five minutes"),
    sqlite3.SQLITE_FULL: ("unwritable", "the disk is full; nothing was changed"),
    sqlite3.SQLITE_READONLY: ("unwritable", "it or its folder cannot be written"),
    sqlite3.SQLITE_IOERR: ("unwritable", "its disk failed or is full; nothing was changed"),
    sqlite3.SQLITE_CANTOPEN: ("unavailable", "cannot be opened; check it and its folder's rights"),
    sqlite3.SQLITE_TOOBIG: ("unwritable", "a voiceprint is limited to 1 GB"),
}
_DAMAGE = 0, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH
_ALTERED = re.compile(
    "no such (table|column|rowid)|has no column|columns but|malformed|"
    "cannot open value|unsupported file"
)
_OLDEST_SQLITE = 3, 35  # which has RETURNING


@dataclass(frozen=True)
class Kind:
    name: str
    application_id: int
    version: int
    schema: str
    has_tree: bool = True  # a tree finds one best match well, and not all of many


def parsed(text: str) -> Any:
    """Parse a JSON column. Raises DamagedBlobError if it is not valid."""
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise DamagedBlobError from error


def sqlite_uri(path: PurePath) -> str:
    """Return a path's URI in the form that SQLite accepts.

    SQLite takes no host in a URI, so a Windows network path keeps its own in the path.
    """
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class Database:
    """A store's SQLite file, with its connections, upgrades and readable errors.

    It keeps a rollback journal, not a write-ahead log, in which erased voices would linger.
    """

    def __init__(self, path: Path, kind: Kind, upgrade: Upgrade) -> None:
        self.path, self.kind, self._upgrade = path, kind, upgrade
        self.notices: list[str] = []  # what the user has yet to be told
        self._location = path.absolute()
        self._copy: TemporaryDirectory[str] | None = None  # of an old file that cannot be written
        self._idle: dict[int, list[Transaction]] = {}  # by process: a fork must not share them
        self._is_checked = False

    def exists(self) -> bool:
        return os.path.lexists(self._location)

    def create(self, fill: Callable[[Transaction], object]) -> None:
        """Create the file atomically. If another process was faster, its file stays."""
        try:
            with self._explained(), drafting(self._location) as draft:
                draft.touch(mode=0o600)
                with closing(sqlite3.connect(draft)) as connection, connection:
                    connection.executescript(
                        f"PRAGMA journal_mode = MEMORY; BEGIN; {self.kind.schema};"
                        f"PRAGMA application_id = {self.kind.application_id};"
                        f"PRAGMA user_version = {self.kind.version};"
                    )
                    fill(connection)
                flush(draft)
                try:
                    os.link(draft, self._location)
                except OSError:  # it exists, or the file system has no links
                    if not self.exists():
                        draft.rename(self._location)
                flush(self._location.parent)
        except OSError as error:
            raise self.error("unwritable", f"cannot be made: {error.strerror}") from error

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Open a write transaction. When the block ends, all of it is on the disk, or none."""
        with self._transaction("BEGIN IMMEDIATE") as transaction:
            if not self._is_checked and self._location.stat().st_size < _CHECKED_BYTES:
                self.check(transaction, "quick_check")
            if not self._is_checked:
                sweep(self._location.parent)  # a killed command's draft may hold voices
            self._is_checked = True
            yield transaction

    def check(self, transaction: Transaction, pragma: str = "integrity_check") -> None:
        if (found := transaction.execute(f"PRAGMA {pragma}(1)").fetchone()[0]) != "ok":
            raise self.damaged(found.splitlines()[-1])

    def take_notices(self) -> list[str]:
        notices, self.notices = self.notices, []
        return notices

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), ()):
            connection.close()

    def __del__(self) -> None:
        self.close()

    def error(self, code: str, cause: str) -> UnavailableError:
        return UnavailableError(f"{self.kind.name}_{code}", f"{self.path}: {cause}")

    def damaged(self, sign: str) -> UnavailableError:
        return self.error("damaged", f"is damaged ({sign}); restore it from a copy")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        idle = self._idle.setdefault(os.getpid(), [])
        with self._explained():
            try:
                connection = idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                connection.execute(begin)
                yield connection
                connection.commit()
            except BaseException:
                connection.close()  # which rolls back, and frees the locks of unfinished queries
                raise
            idle.append(connection)

    def _connect(self) -> Transaction:
        if not self._location.is_file():
            cause = "is not a file" if self._location.exists() else f"no such {self.kind.name}"
            raise self.error("unavailable", cause)
        connection = sqlite3.connect(
            f"{sqlite_uri(self._location)}?mode=rw",
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            (application_id,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if application_id != self.kind.application_id:
                raise self._other_file()
            if version > self.kind.version:
                cause = f"made by a newer Balsas (format {version}); upgrade to open it"
                raise self.error("unavailable", cause)
            connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON")
            if version < self.kind.version and not self._upgraded(connection):
                self._upgrade_a_copy(connection)
                connection.close()
                return self._connect()
            connection.execute(f"PRAGMA query_only = {self._copy is not None}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _upgraded(self, connection: Transaction) -> bool:
        """Upgrade the file, or return False if it is read-only.

        It takes one transaction, so a killed process leaves the old file whole.
        """
        try:
            connection.execute("BEGIN IMMEDIATE")
            # Another process may have been faster.
            if connection.execute("PRAGMA user_version").fetchone()[0] == self.kind.version:
                connection.commit()
                return True
            self.check(connection, "quick_check")
            notice = self._upgrade(self, connection)
            connection.execute(f"PRAGMA user_version = {self.kind.version}")
            connection.commit()
        except sqlite3.OperationalError as error:
            connection.rollback()
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                return False
            raise
        self.notices.append(f"{self.path}: {notice}")
        return True

    def _upgrade_a_copy(self, original: Transaction) -> None:
        """Upgrade a temporary copy, and read that from now on. It is deleted with this object."""
        folder = TemporaryDirectory(prefix="balsas-")
        location = Path(folder.name, self._location.name)
        with closing(sqlite3.connect(location, isolation_level=None)) as copy:
            original.backup(copy)
            self._upgraded(copy)
        self._copy, self._location = folder, location
        self.notices.append(
            f"{self.path}: cannot be written, so only a temporary copy was upgraded"
        )

    def _other_file(self) -> UnavailableError:
        cause = "not" if self._location.stat().st_size else "an empty file, not"
        return self.error("unavailable", f"is {cause} a Balsas {self.kind.name}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            cause = f"needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}"
            raise self.error("unavailable", cause)
        try:
            yield
        except (DamagedBlobError, UnicodeDecodeError) as error:
            raise self.damaged("a record is missing or altered") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._other_file() from error
            if code in _CAUSES:
                raise self.error(*_CAUSES[code]) from error
            # Python's own errors, as about a text that is none, have no code.
            if code in _DAMAGE or _ALTERED.search(str(error)):
                raise self.damaged(str(error)[:100]) from error
            raise self.error("unavailable", f"SQLite failed on it ({error})") from error
