"""An archive's tables: files, their distinct contents, and the voices in each.

A content is one recording, identified by its hash; several files may be copies of it.
"""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from balsas.audio.fingerprint import Fingerprint
from balsas.core.results import DiarizedSpeaker
from balsas.formats.blobs import to_blob
from balsas.formats.folders import Stamp, is_emptied, stamp_of
from balsas.store import voiceprints
from balsas.store.database import Kind, Transaction, parsed
from balsas.store.vault import Vault

_FINGERPRINTS = Vault("fingerprints")
ARCHIVE = Kind(
    "archive",
    application_id=0x426C7341,  # "BlsA"
    version=2,
    has_tree=False,
    schema=f"""{voiceprints.SCHEMA}
CREATE TABLE contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, sha256 TEXT NOT NULL UNIQUE, size INTEGER NOT NULL,
    seconds REAL NOT NULL, error_code TEXT, error TEXT, diarizer TEXT, reading TEXT
);
CREATE INDEX contents_size ON contents (size);
CREATE TABLE files (
    folder BLOB NOT NULL, name BLOB NOT NULL, size INTEGER NOT NULL, changed INTEGER NOT NULL,
    content INTEGER NOT NULL, missing INTEGER NOT NULL, PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX files_content ON files (content);
CREATE TABLE voices (
    voiceprint INTEGER PRIMARY KEY, content INTEGER NOT NULL, name TEXT NOT NULL,
    channel INTEGER NOT NULL, seconds REAL NOT NULL, intervals TEXT NOT NULL
);
CREATE INDEX voices_content ON voices (content);
CREATE TABLE replaced (content INTEGER PRIMARY KEY);
CREATE TABLE arrived (content INTEGER PRIMARY KEY);
CREATE TABLE outdated (content INTEGER PRIMARY KEY);
CREATE TABLE recent (
    content INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, is_seen INTEGER NOT NULL
);
CREATE TABLE announcements (fingerprint INTEGER NOT NULL);
{_FINGERPRINTS.schema}
CREATE TABLE roots (folder BLOB PRIMARY KEY);
CREATE TABLE totals (recordings INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
""",
)
_VOICES = "(SELECT count(*) FROM voices v WHERE v.content = c.id)"


class Place(NamedTuple):
    path: str
    is_missing: bool


def stamps_in(transaction: Transaction, folder: str) -> dict[str, Stamp | None]:
    """Return the stored size and time of each file in a folder, by name.

    A file that is marked missing has None. An outdated one gets a size that no file has.
    """
    size = "iif(content IN outdated, -1, size)"
    query = f"SELECT name, {size}, changed, missing FROM files WHERE folder = ?"
    return {
        os.fsdecode(name): None if missing else (size, changed)
        for name, size, changed, missing in transaction.execute(query, (os.fsencode(folder),))
    }


def folders_under(transaction: Transaction, root: str) -> Iterator[str]:
    """Yield `root` and the indexed folders below it, without reading the rows of their files."""
    last, prefix = os.fsencode(root), os.fsencode(os.path.join(root, ""))  # noqa: PTH118
    yield root
    query = "SELECT min(folder) FROM files WHERE folder > ?"
    last = max(last, prefix)
    while (last := transaction.execute(query, (last,)).fetchone()[0]) and last.startswith(prefix):
        yield os.fsdecode(last)


def mark_missing(transaction: Transaction, folder: str, names: Sequence[str]) -> None:
    rows = ((os.fsencode(folder), os.fsencode(name)) for name in names)
    transaction.executemany("UPDATE files SET missing = 1 WHERE folder = ? AND name = ?", rows)


def has_missing(transaction: Transaction, root: str) -> bool:
    return any(
        None in stamps_in(transaction, own).values() for own in folders_under(transaction, root)
    )


def has_size(transaction: Transaction, size: int) -> bool:
    return bool(transaction.execute("SELECT 1 FROM contents WHERE size = ?", (size,)).fetchone())


def content_with(transaction: Transaction, sha256: str) -> int | None:
    row = transaction.execute("SELECT id FROM contents WHERE sha256 = ?", (sha256,)).fetchone()
    return row[0] if row else None


def files_with(transaction: Transaction, sha256: str) -> list[tuple[str, Stamp]]:
    query = "SELECT folder, name, size, changed FROM files WHERE content = ?"
    rows = transaction.execute(query, (content_with(transaction, sha256),))
    return [(joined(folder, name), (size, changed)) for folder, name, size, changed in rows]


def file_and_voices(transaction: Transaction, content: int) -> tuple[str, Stamp, int] | None:
    """Return the path and stamp of an unchanged file of a content, and its number of voices."""
    query = f"SELECT sha256, {_VOICES} FROM contents c WHERE id = ?"
    sha256, voices = transaction.execute(query, (content,)).fetchone() or ("", 0)
    files = files_with(transaction, sha256)
    return next(((path, stamp, voices) for path, stamp in files if stamp_of(path) == stamp), None)


def add_content(
    transaction: Transaction,
    sha256: str,
    size: int,
    seconds: float,
    error: tuple[str, str] | None,
    diarizer: str | None,
) -> int:
    transaction.execute("UPDATE totals SET recordings = recordings + ?", (not error,))
    row = sha256, size, seconds, *(error or (None, None)), diarizer
    return (
        transaction.execute(
            "INSERT INTO contents VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row
        ).lastrowid
        or 0
    )


def is_outdated(transaction: Transaction, content: int) -> bool:
    """Whether a content needs analysing again.

    It does if an earlier release analysed it, or it holds an announcement that was unknown then.
    """
    return bool(transaction.execute("SELECT ? IN outdated", (content,)).fetchone()[0])


def count_outdated(transaction: Transaction) -> int:
    """Count the usable contents that need analysing again."""
    query = "SELECT count(*) FROM contents WHERE id IN outdated AND error IS NULL"
    return int(transaction.execute(query).fetchone()[0])


def keep_as_it_is(transaction: Transaction, content: int) -> None:
    """Clear a content's outdated mark, and keep its old analysis."""
    transaction.execute("DELETE FROM outdated WHERE content = ?", (content,))


def renew_content(
    transaction: Transaction,
    old: int,
    seconds: float,
    error: tuple[str, str] | None,
    diarizer: str | None,
) -> int:
    """Add a content without voices that takes over the old one's hash and files; return its id.

    The caller drops the old one.
    """
    sha256, size = transaction.execute(
        "SELECT sha256, size FROM contents WHERE id = ?", (old,)
    ).fetchone()
    transaction.execute("UPDATE contents SET sha256 = id WHERE id = ?", (old,))
    new = add_content(transaction, sha256, size, seconds, error, diarizer)
    transaction.execute("UPDATE files SET content = ? WHERE content = ?", (new, old))
    return new


def add_voice(
    transaction: Transaction, voiceprint: int, content: int, voice: DiarizedSpeaker
) -> None:
    intervals = json.dumps(voice.intervals, separators=(",", ":"))
    row = voiceprint, content, voice.name, voice.channel, voice.speech_seconds, intervals
    transaction.execute("INSERT INTO voices VALUES (?, ?, ?, ?, ?, ?)", row)


def put_file(transaction: Transaction, path: str, stamp: Stamp, content: int) -> None:
    """Record that the file at `path` holds `content`.

    What it held before is kept until the run ends, since that may turn up under another name.
    """
    key = os.path.split(os.fsencode(path))
    old = "SELECT content FROM files WHERE folder = ? AND name = ?"
    transaction.execute(f"INSERT OR IGNORE INTO replaced {old}", key)
    transaction.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, 0)", (*key, *stamp, content))


def error_of(transaction: Transaction, content: int) -> tuple[str, str] | None:
    query = "SELECT error_code, error FROM contents WHERE id = ? AND error NOT NULL"
    found: tuple[str, str] | None = transaction.execute(query, (content,)).fetchone()
    return found


def note_arrival(transaction: Transaction, content: int) -> None:
    transaction.execute("INSERT OR IGNORE INTO arrived VALUES (?)", (content,))


def roots(transaction: Transaction) -> list[str]:
    return [os.fsdecode(root) for (root,) in transaction.execute("SELECT folder FROM roots")]


def add_root(transaction: Transaction, root: str) -> None:
    transaction.execute("INSERT OR IGNORE INTO roots VALUES (?)", (os.fsencode(root),))


def has_loose_ends(transaction: Transaction) -> bool:
    """Whether a run has left replaced or newly arrived contents to be tidied up."""
    query = "SELECT 1 FROM replaced UNION ALL SELECT 1 FROM arrived LIMIT 1"
    return bool(transaction.execute(query).fetchone())


def drop_moved(transaction: Transaction) -> list[bool]:
    """Delete the old paths of contents that have turned up under new ones.

    Returns, for each deleted path, whether it was marked missing.
    """
    transaction.create_function("is_there", 2, lambda *key: os.path.lexists(joined(*key)))
    where = "content IN (SELECT content FROM arrived) AND (missing OR NOT is_there(folder, name))"
    transaction.execute(f"INSERT OR IGNORE INTO replaced SELECT content FROM files WHERE {where}")
    gone = transaction.execute(f"DELETE FROM files WHERE {where} RETURNING missing").fetchall()
    transaction.execute("DELETE FROM arrived")
    return [bool(missing) for (missing,) in gone]


def is_gone(folder: bytes, name: bytes) -> bool:
    """Whether a file is gone for good, and not only because its share is unmounted."""
    return not os.path.lexists(joined(folder, name)) and not is_emptied(os.fsdecode(folder))


def forget_files(transaction: Transaction, where: str, *values: object) -> int:
    keep = f"INSERT OR IGNORE INTO replaced SELECT content FROM files WHERE {where}"
    transaction.execute(keep, values)
    return transaction.execute(f"DELETE FROM files WHERE {where}", values).rowcount


def drop_unused(transaction: Transaction) -> list[int]:
    """Delete the contents that no file holds any more; return their voiceprints' ids to erase."""
    transaction.execute(
        "DELETE FROM replaced AS r WHERE EXISTS (SELECT 1 FROM files WHERE content = r.content)"
    )
    unused = transaction.execute("DELETE FROM replaced RETURNING content").fetchall()
    return drop_contents(transaction, [content for (content,) in unused])


def drop_contents(transaction: Transaction, contents: Sequence[int]) -> list[int]:
    """Delete contents and their voices; return their voiceprints' ids, for the caller to erase."""
    among, own = "IN (SELECT value FROM json_each(?))", (json.dumps(contents),)
    delete = f"DELETE FROM voices WHERE content {among} RETURNING voiceprint"
    keys = transaction.execute(delete, own).fetchall()
    gone = transaction.execute(
        f"DELETE FROM contents WHERE id {among} RETURNING error", own
    ).fetchall()
    transaction.execute("UPDATE totals SET recordings = recordings - ?", (gone.count((None,)),))
    transaction.execute(f"DELETE FROM outdated WHERE content {among}", own)
    _forget_fingerprints(transaction, f"content {among}", *own)
    if not count_recordings(transaction):
        transaction.execute("DELETE FROM announcements")
        _FINGERPRINTS.clear(transaction)
    return [key for (key,) in keys]


def mark_outdated(transaction: Transaction, content: int) -> None:
    transaction.execute("INSERT OR IGNORE INTO outdated VALUES (?)", (content,))
    _forget_fingerprints(transaction, "content = ?", content)


def note_reading(transaction: Transaction, content: int, reading: str) -> None:
    """Store the rate and encoding options, if any, that a maybe headerless file was read with."""
    transaction.execute("UPDATE contents SET reading = ? WHERE id = ?", (reading, content))


def outdate_other_readings(transaction: Transaction, root: str, reading: str) -> None:
    """Mark as outdated the headerless contents that were read with other options."""
    query = (
        "SELECT content FROM files JOIN contents ON id = content WHERE folder = ? AND reading != ?"
    )
    for folder in [*folders_under(transaction, root)]:
        for (content,) in transaction.execute(query, (os.fsencode(folder), reading)).fetchall():
            mark_outdated(transaction, content)


def add_fingerprint(transaction: Transaction, content: int, fingerprint: Fingerprint) -> None:
    row = content, _FINGERPRINTS.put(transaction, to_blob(fingerprint.arrays()))
    transaction.execute("INSERT INTO recent VALUES (?, ?, 0)", row)


def count_unseen(transaction: Transaction) -> int:
    """Count the recent recordings that have not yet been searched for announcements."""
    return int(transaction.execute("SELECT count(*) FROM recent WHERE NOT is_seen").fetchone()[0])


def recent_fingerprints(
    transaction: Transaction, most: int
) -> tuple[dict[int, Fingerprint], list[int]]:
    """Return the recent fingerprints by content id, and the ids that no earlier call returned.

    Older ones beyond `most` are erased.
    """
    newest = "SELECT content FROM recent ORDER BY content DESC LIMIT ?"
    _forget_fingerprints(transaction, f"is_seen AND content NOT IN ({newest})", most)
    rows = transaction.execute("SELECT * FROM recent ORDER BY content").fetchall()
    transaction.execute("UPDATE recent SET is_seen = 1")
    held = {row[0]: Fingerprint.restore(_FINGERPRINTS.get(transaction, row[1])) for row in rows}
    return held, [content for content, _, is_seen in rows if not is_seen]


def announcements(transaction: Transaction) -> list[Fingerprint]:
    rows = transaction.execute("SELECT fingerprint FROM announcements").fetchall()
    return [Fingerprint.restore(_FINGERPRINTS.get(transaction, key)) for (key,) in rows]


def count_announcements(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT count(*) FROM announcements").fetchone()[0])


def add_announcement(transaction: Transaction, fingerprint: Fingerprint) -> None:
    key = _FINGERPRINTS.put(transaction, to_blob(fingerprint.arrays()))
    transaction.execute("INSERT INTO announcements VALUES (?)", (key,))


def _forget_fingerprints(transaction: Transaction, where: str, *values: object) -> None:
    delete = f"DELETE FROM recent WHERE {where} RETURNING fingerprint"
    for (key,) in transaction.execute(delete, values).fetchall():
        _FINGERPRINTS.erase(transaction, key)


def count_recordings(transaction: Transaction) -> int:
    """Count the distinct, usable recordings."""
    return int(transaction.execute("SELECT recordings FROM totals").fetchone()[0])


def contents_of(transaction: Transaction, keys: Sequence[int]) -> dict[int, int]:
    """Map these voiceprints, and the others of the same recordings, to their content ids."""
    own = "SELECT content FROM voices WHERE voiceprint IN (SELECT value FROM json_each(?))"
    query = f"SELECT voiceprint, content FROM voices WHERE content IN ({own})"
    return dict(transaction.execute(query, (json.dumps(keys),)))


def voice(transaction: Transaction, key: int) -> tuple[DiarizedSpeaker, str, list[Place]]:
    """Return a voiceprint's speaker, its recording's hash, and its files, existing ones first."""
    query = "SELECT name, channel, v.seconds, intervals, sha256, content FROM voices v "
    query += "JOIN contents c ON c.id = content WHERE voiceprint = ?"
    *facts, intervals, sha256, content = transaction.execute(query, (key,)).fetchone()
    query = "SELECT folder, name, missing FROM files WHERE content = ? ORDER BY 3, 1, 2"
    places = [
        Place(joined(*row[:2]), bool(row[2])) for row in transaction.execute(query, (content,))
    ]
    if len(places) > 1:
        places.sort(key=lambda place: not os.path.lexists(place.path))
    name, channel, seconds = facts
    return DiarizedSpeaker(name, channel, seconds, [*map(tuple, parsed(intervals))]), sha256, places


def everything(transaction: Transaction) -> Iterator[tuple[Any, ...]]:
    """Each file's path, hash, seconds, voices, missing mark, error code, error and diarizer."""
    columns = f"folder, name, sha256, seconds, {_VOICES}, missing, error_code, error, diarizer"
    query = f"SELECT {columns} FROM files JOIN contents c ON c.id = content ORDER BY 1, 2"
    for folder, name, *rest in transaction.execute(query):
        yield joined(folder, name), *rest


def is_whole(transaction: Transaction, voiceprints: int) -> bool:
    """Whether the tables agree with each other and with the number of voiceprints."""

    def count(rows: str) -> int:
        return int(transaction.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    linked = "voices JOIN voiceprints v ON v.id = voiceprint JOIN contents c ON c.id = content"
    return (
        count("voices") == count(f"{linked} WHERE json_valid(intervals)") == voiceprints
        and count("files") == count("files JOIN contents c ON c.id = content")
        and count("contents WHERE error IS NULL") == count_recordings(transaction)
    )


def joined(folder: bytes, name: bytes) -> str:
    return os.fsdecode(os.path.join(folder, name))  # noqa: PTH118
