"""A gallery's tables: speakers, their takes and watch-lists, and the open prompts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from balsas.audio.fingerprint import Fingerprint
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.errors import UsageError
from balsas.core.names import folded, searchable
from balsas.core.speech import Condition
from balsas.formats.blobs import DamagedBlobError, to_blob
from balsas.store import voiceprints
from balsas.store.database import Kind, Transaction, parsed
from balsas.store.voiceprints import VAULT
from balsas.system.voiceprint import VoiceFeatures

GALLERY = Kind(
    "gallery",
    application_id=0x426C7347,  # "BlsG"
    version=2,
    schema=f"""{voiceprints.SCHEMA}
CREATE TABLE speakers (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, folded TEXT NOT NULL,
    metadata TEXT NOT NULL, voiceprint INTEGER NOT NULL UNIQUE
);
CREATE INDEX speakers_folded ON speakers (folded);
CREATE TABLE takes (
    speaker INTEGER NOT NULL, id TEXT NOT NULL, origin TEXT NOT NULL, arrays INTEGER NOT NULL,
    UNIQUE (speaker, id)
);
CREATE TABLE watch_lists (name TEXT PRIMARY KEY, false_alarm REAL NOT NULL);
CREATE TABLE watched (
    list TEXT NOT NULL, speaker INTEGER NOT NULL,
    PRIMARY KEY (list, speaker), UNIQUE (speaker, list)
) WITHOUT ROWID;
CREATE TABLE prompts (
    token TEXT PRIMARY KEY, speaker INTEGER NOT NULL, digits TEXT NOT NULL, expires REAL NOT NULL
);
""",
)

ENROLLED = "enrolled"
_CONDITION, _FINGERPRINT = "condition", "fingerprint"
_FILE_KEYS = {"path", "sha256", "words"}


class Speaker(NamedTuple):
    id: int
    name: str
    metadata: dict[str, str]
    voiceprint: int


class TakeAudio(NamedTuple):
    """A take's audio fingerprint and speech times, kept to detect a replay."""

    fingerprint: Fingerprint  # of its whole recording
    enrolled: Array  # the starts and ends, in seconds, of the speech that the take is made of


@dataclass(frozen=True)
class Take:
    """One enrolled recording: where it came from, and the features of its voice."""

    id: str
    origin: dict[str, Any]
    voice: VoiceFeatures
    audio: TakeAudio | None = None  # format 1 kept none

    @classmethod
    def restore(cls, key: str, origin: dict[str, Any], arrays: Arrays) -> "Take":
        voice = _restored(arrays)
        if ENROLLED not in arrays:
            return cls(key, origin, voice)
        fingerprint = Fingerprint.restore(unnest(_FINGERPRINT, arrays))
        return cls(key, origin, voice, TakeAudio(fingerprint, arrays[ENROLLED]))

    @property
    def words(self) -> list[str]:
        return [word for file in self.origin["files"] for word in file["words"]]

    def blob(self) -> bytes:
        arrays = {
            f"{part}:{name}": np.asarray(array)
            for part, own in stored_parts(self.voice).items()
            for name, array in own.items()
        }
        if self.audio:
            arrays |= nest(_FINGERPRINT, self.audio.fingerprint.arrays())
            arrays[ENROLLED] = self.audio.enrolled
        return to_blob({**arrays, _CONDITION: np.array(astuple(self.voice.condition), float)})


def stored_parts(voice: VoiceFeatures) -> dict[str, Arrays]:
    """Each group of a take's features, under the name that it has in the file."""
    parts = {"own": voice, **{f"own/{n}": member for n, member in enumerate(voice.members)}}
    parts |= {"route": voice.route} if voice.route else {}
    named = {
        f"{name}/{band}": own for name, part in parts.items() for band, own in part.bands.items()
    }
    return {**named, "text": voice.text}


def _restored(arrays: Arrays) -> VoiceFeatures:
    parts: dict[str, dict[str, dict[str, Array]]] = defaultdict(lambda: defaultdict(dict))
    for key in (key for key in arrays if ":" in key):
        place, name = key.split(":")
        part, _, band = place.rpartition("/")
        parts[part][band][name] = arrays[key]
    condition = Condition(*arrays[_CONDITION].tolist())
    count = max((int(part[4:]) + 1 for part in parts if part.startswith("own/")), default=0)
    members = tuple(
        VoiceFeatures(dict(parts[f"own/{n}"]), condition) for n in range(min(count, len(arrays)))
    )
    route = VoiceFeatures(dict(parts["route"]), condition) if "route" in parts else None
    return VoiceFeatures(dict(parts["own"]), condition, members, route, parts[""]["text"])


def find(transaction: Transaction, name: str) -> Speaker | None:
    return next(_speakers(transaction, "name = ?", name), None)


def named(transaction: Transaction, name: str) -> Speaker:
    if speaker := find(transaction, name):
        return speaker
    hint = "".join(f"; there is {other!r}" for other in _spellings(transaction, name)[:1])
    raise UsageError("unknown_speaker", f"the gallery has no speaker {name!r}{hint}")


def lookalike(transaction: Transaction, name: str) -> str | None:
    """Another name that differs only in letter case."""
    alike = (other for other in _spellings(transaction, name) if folded(other) == folded(name))
    return next(alike, None)


def _spellings(transaction: Transaction, name: str) -> list[str]:
    """The other names that differ only in letter case and accents."""
    alike = _speakers(transaction, "folded = ? AND name != ?", searchable(name), name)
    return [speaker.name for speaker in alike]


def owners(transaction: Transaction, keys: Sequence[int]) -> list[Speaker]:
    """Return the speakers of these voiceprints, in the same order."""
    where = "voiceprint IN (SELECT value FROM json_each(?))"
    found = {one.voiceprint: one for one in _speakers(transaction, where, json.dumps(keys))}
    if len(found) != len(keys):
        raise DamagedBlobError
    return [found[key] for key in keys]


def everyone(transaction: Transaction) -> Iterator[tuple[Speaker, list[tuple[str, Any, int]]]]:
    """Yield the speakers in name order, each with the (id, origin, arrays' row) of every take."""
    rows = transaction.execute(
        "SELECT s.id, name, metadata, voiceprint, t.id, origin, arrays FROM speakers s "
        "JOIN takes t ON speaker = s.id ORDER BY name, t.rowid"
    )
    for (key, name, metadata, voiceprint), own in groupby(rows, lambda row: row[:4]):
        takes = [(take, _origin(origin), arrays) for *_, take, origin, arrays in own]
        yield Speaker(key, name, parsed(metadata), voiceprint), takes


def save(
    transaction: Transaction,
    key: int | None,
    name: str,
    metadata: Mapping[str, str],
    voiceprint: int,
) -> int:
    row = key, name, searchable(name), json.dumps(metadata), voiceprint
    upsert = (
        "INSERT INTO speakers VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE "
        "SET name = ?2, folded = ?3, metadata = ?4, voiceprint = ?5"
    )
    inserted = transaction.execute(upsert, row).lastrowid
    return key or inserted or 0


def delete(transaction: Transaction, speaker: Speaker) -> None:
    transaction.execute("DELETE FROM prompts WHERE speaker = ?", (speaker.id,))
    transaction.execute("DELETE FROM watched WHERE speaker = ?", (speaker.id,))
    transaction.execute("DELETE FROM speakers WHERE id = ?", (speaker.id,))


def lists_of(transaction: Transaction, speaker: Speaker) -> list[str]:
    """The watch-lists that a speaker is on."""
    query = "SELECT list FROM watched WHERE speaker = ? ORDER BY list"
    return [name for (name,) in transaction.execute(query, (speaker.id,))]


def page(
    transaction: Transaction, part: str, watch_list: str | None, after: str, limit: int | None
) -> tuple[list[Speaker], int]:
    """Up to `limit` speakers after a name, of those that match; and how many match in all."""
    where = (
        "(?1 = '' OR instr(folded, ?1)) "
        "AND (?2 IS NULL OR id IN (SELECT speaker FROM watched WHERE list = ?2))"
    )
    values = searchable(part), watch_list
    (total,) = transaction.execute(
        f"SELECT count(*) FROM speakers WHERE {where}", values
    ).fetchone()
    chosen = f"{where} AND name > ?3 ORDER BY name LIMIT ?4"
    return [*_speakers(transaction, chosen, *values, after, -1 if limit is None else limit)], total


def origins_of(transaction: Transaction, speaker: Speaker | None) -> dict[str, dict[str, Any]]:
    return {key: _origin(origin) for key, origin, _ in _takes(transaction, speaker)}


def takes_of(transaction: Transaction, speaker: Speaker | None) -> list[Take]:
    return [
        Take.restore(key, _origin(origin), VAULT.get(transaction, arrays))
        for key, origin, arrays in _takes(transaction, speaker)
    ]


def add_take(transaction: Transaction, speaker: int, take: Take) -> None:
    row = speaker, take.id, json.dumps(take.origin), VAULT.put(transaction, take.blob())
    transaction.execute("INSERT INTO takes VALUES (?, ?, ?, ?)", row)


def erase_take(transaction: Transaction, speaker: Speaker, take: str) -> None:
    erase = "DELETE FROM takes WHERE speaker = ? AND id = ? RETURNING arrays"
    for (arrays,) in transaction.execute(erase, (speaker.id, take)).fetchall():
        VAULT.erase(transaction, arrays)


def _takes(transaction: Transaction, speaker: Speaker | None) -> list[tuple[str, str, int]]:
    query = "SELECT id, origin, arrays FROM takes WHERE speaker = ? ORDER BY rowid"
    return transaction.execute(query, (speaker.id,)).fetchall() if speaker else []


def _speakers(transaction: Transaction, where: str, *values: object) -> Iterator[Speaker]:
    query = f"SELECT id, name, metadata, voiceprint FROM speakers WHERE {where}"
    for key, name, metadata, voiceprint in transaction.execute(query, values).fetchall():
        yield Speaker(key, name, parsed(metadata), voiceprint)


def is_origin(origin: Any) -> bool:
    match origin:
        case {"files": [_, *_] as files, "chosen": _, "seconds": int() | float(), "added": str()}:
            return all(isinstance(one, dict) and one.keys() >= _FILE_KEYS for one in files)
    return False


def _origin(text: str) -> Any:
    if not is_origin(origin := parsed(text)):
        raise DamagedBlobError
    return origin
