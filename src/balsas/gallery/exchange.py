"""A whole gallery as JSON Lines: a header with its system, a line for each speaker, and an end."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from balsas.backend.thresholds import parse_rate
from balsas.core.errors import InputError, UsageError, unreadable
from balsas.core.names import clean_metadata, clean_name
from balsas.formats.blobs import DamagedBlobError, from_blob, to_blob
from balsas.formats.drafts import replacing
from balsas.formats.files import check_output
from balsas.formats.npz import read_npz
from balsas.gallery import speakers, watch_lists
from balsas.gallery.enrolment import add_takes, check_distinct
from balsas.gallery.results import Import
from balsas.gallery.speakers import GALLERY, Take
from balsas.migration.stores import StoreUpgrade
from balsas.pipeline.stores import Store
from balsas.store.database import Transaction
from balsas.store.voiceprints import VAULT
from balsas.system.routed import Routed, load_routed
from balsas.system.voiceprint import Voiceprint

_KIND = "Balsas gallery export"
_START = f'{{"kind": "{_KIND}"'.encode()
_BATCH = 500


class _Record(NamedTuple):
    name: str
    metadata: dict[str, str]
    voiceprint: Voiceprint
    takes: list[Take]
    lists: list[str]


def is_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except IsADirectoryError:
        return False
    except OSError as error:
        raise unreadable(path, error) from error


def export(store: Store, path: Path) -> int:
    """Write a gallery to a JSON Lines file, and return the number of speakers."""

    def read(found: Path) -> None:
        if not is_export(found):
            raise UsageError("unwritable", str(found))

    def write(line: dict[str, Any]) -> None:
        file.write(json.dumps(line, default=lambda data: b64encode(data).decode()).encode() + b"\n")

    check_output(path, read, "a gallery's export")
    with store.database.reading() as transaction, replacing(path, private=True) as file:
        archives, count = store.voiceprints.archives(transaction), 0
        rates = {one.name: one.false_alarm for one in watch_lists.all_lists(transaction)}
        write({"kind": _KIND, "format": GALLERY.version, "systems": archives, "watch_lists": rates})
        for speaker, takes in speakers.everyone(transaction):
            own = [
                {"id": key, "origin": origin, "arrays": to_blob(VAULT.get(transaction, row))}
                for key, origin, row in takes
            ]
            voiceprint = to_blob(store.voiceprints.arrays(transaction, speaker.voiceprint))
            write(
                {
                    "name": speaker.name,
                    "metadata": speaker.metadata,
                    "voiceprint": voiceprint,
                    "takes": own,
                    "watch_lists": speakers.lists_of(transaction, speaker),
                }
            )
            count += 1
        write({"speakers": count})
    return count


def import_export(store: Store, path: Path, force: bool) -> Import:
    """Import an exported gallery.

    New speakers are added together or not at all. Then takes are added to names that exist.
    """
    with path.open("rb") as file:
        with _parsing(path):
            header = json.loads(file.readline())
            if header["format"] > GALLERY.version:
                cause = f"made by a newer Balsas (format {header['format']}); upgrade to open it"
                raise InputError("bad_export", f"{path}: {cause}")
            archives = {role: b64decode(text) for role, text in header["systems"].items()}
            upgrade = (
                StoreUpgrade.of(path, archives) if header["format"] < GALLERY.version else None
            )
            rates = {
                watch_lists.list_name(name): parse_rate(rate, "a watch-list")
                for name, rate in header.get("watch_lists", {}).items()
            }
            archives = upgrade.archives if upgrade else archives
            own = read_npz(path, "system", archives["system"])[0]
        system = load_routed(path, store.compute, archives)
        store.check_asked(own, path)
        if store.database.exists():
            store.expect(system.fingerprint, f"that of {path}; re-enrol one of them")
        start = file.tell()
        for _ in _records(
            path, file, system, upgrade
        ):  # a damaged one must not leave a gallery behind
            pass
        store.make(system)
        file.seek(start)
        with store.database.writing() as transaction:
            held = {one.name for one in watch_lists.all_lists(transaction)}
            for name in rates.keys() - held:
                watch_lists.save(transaction, name, rates[name])
            records = _records(path, file, system, upgrade)
            enrolled, added, known = _insert(store, transaction, records, force)
    result = Import(
        system.recipe.name,
        enrolled,
        added,
        [],
        [f"{path}: its content {upgrade.notice}"] if upgrade else [],
    )
    for name, metadata, _, takes, lists in known:
        outcome = add_takes(
            store, system, name, takes, metadata, force=force, partly=True, lists=lists
        )
        enrolled, added = enrolled + bool(outcome.added), added + len(outcome.added)
        result.refusals.extend(outcome.refusals)
        result.warnings.extend(outcome.warnings)
    return Import(result.method, enrolled, added, result.refusals, result.warnings)


def _insert(
    store: Store, transaction: Transaction, records: Iterator[_Record], force: bool
) -> tuple[int, int, list[_Record]]:
    enrolled, added, known = 0, 0, []
    (last,) = transaction.execute("SELECT coalesce(max(id), 0) FROM speakers").fetchone()
    while batch := list(islice(records, _BATCH)):
        new: dict[str, _Record] = {}
        for record in batch:
            speaker = speakers.find(transaction, record.name)
            if not speaker and record.name not in new:
                other = speakers.lookalike(transaction, record.name)
                if other and not force and speakers.named(transaction, other).id <= last:
                    check_distinct(transaction, record.name)
                new[record.name] = record
            elif not speaker or not _holds(transaction, speaker, record):
                known.append(record)
        keys = store.voiceprints.add(transaction, [record.voiceprint for record in new.values()])
        for record, key in zip(new.values(), keys, strict=True):
            row = speakers.save(transaction, None, record.name, record.metadata, key)
            for take in record.takes:
                speakers.add_take(transaction, row, take)
            watch_lists.join(transaction, row, record.lists)
            enrolled, added = enrolled + 1, added + len(record.takes)
    store.voiceprints.tend(transaction)
    return enrolled, added, known


def _holds(transaction: Transaction, speaker: speakers.Speaker, record: _Record) -> bool:
    held = speakers.origins_of(transaction, speaker)
    has_takes = all(take.id in held for take in record.takes)
    is_listed = {*record.lists} <= {*speakers.lists_of(transaction, speaker)}
    return has_takes and is_listed and record.metadata.items() <= speaker.metadata.items()


def _records(
    path: Path, file: BinaryIO, system: Routed, upgrade: StoreUpgrade | None
) -> Iterator[_Record]:
    for count, line in enumerate(file):
        with _parsing(path):
            if (found := json.loads(line)) == {"speakers": count}:
                return
            takes = {
                str(one["id"]): Take.restore(
                    str(one["id"]), one["origin"], from_blob(b64decode(one["arrays"]))
                )
                for one in found["takes"]
            }
            if not takes or not all(speakers.is_origin(take.origin) for take in takes.values()):
                raise ValueError
            arrays = from_blob(b64decode(found["voiceprint"]))
            voiceprint = system.unpack(upgrade.voiceprint(arrays) if upgrade else arrays)
            name, metadata = clean_name(found["name"]), clean_metadata(found["metadata"])
            lists = [*map(watch_lists.list_name, found.get("watch_lists", ()))]
        yield _Record(name, metadata, voiceprint, [*takes.values()], lists)
    raise InputError("bad_export", f"{path}: is cut short; export it again")


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        AttributeError,
        DamagedBlobError,
        LookupError,
        TypeError,
        UsageError,
        ValueError,
    ) as error:
        raise InputError(
            "bad_export", f"{path}: is damaged or cut short; export it again"
        ) from error
