"""Listing, renaming, watch-lists, backups, checking and reorganising."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from balsas.core.branch import Branch
from balsas.core.errors import InputError, UsageError
from balsas.core.names import clean_metadata, clean_name
from balsas.formats.drafts import drafting, publish
from balsas.gallery import speakers, watch_lists
from balsas.gallery.enrolment import check_distinct
from balsas.gallery.results import (
    Check,
    Listing,
    Reorganisation,
    SpeakerEntry,
    TakeEntry,
    WatchLists,
)
from balsas.pipeline.stores import Store
from balsas.store.search import View
from balsas.store.voiceprints import SMALL, VAULT

_NAMED = 5  # speakers in one warning


def listing(
    store: Store, name: str | None, part: str, watch_list: str | None, after: str, limit: int | None
) -> Listing:
    if limit is not None and limit < 1:
        raise UsageError("bad_option", f"--limit takes 1 or more, not {limit}")
    header = store.header()
    with store.database.reading() as transaction:
        if watch_list is not None:
            watch_list = watch_lists.chosen_lists(transaction, watch_list)[0].name
        if name is None:
            found, total = speakers.page(transaction, part, watch_list, after, limit and limit + 1)
        else:
            found, total = [speakers.named(transaction, name)], 1
        entries = [
            SpeakerEntry(
                one.name,
                one.metadata,
                [TakeEntry.of(*take) for take in speakers.origins_of(transaction, one).items()],
                speakers.lists_of(transaction, one),
            )
            for one in found[:limit]
        ]
    following = entries[-1].name if len(entries) < len(found) else None
    return Listing(header["method"], header["fingerprint"], entries, total, following)


def change_list(
    store: Store, name: str, rate: float | None, joining: Iterable[str], leaving: Iterable[str]
) -> WatchLists:
    """Change a watch-list's members and rate, all at once or not at all."""
    with store.database.writing() as transaction:
        for one in leaving:
            watch_lists.chosen_lists(transaction, name)
            watch_lists.leave(transaction, speakers.named(transaction, clean_name(one)).id, name)
        watch_lists.save(transaction, name, rate)
        for one in joining:
            watch_lists.join(transaction, speakers.named(transaction, clean_name(one)).id, [name])
        return WatchLists(watch_lists.all_lists(transaction))


def back_up(store: Store, output: Path) -> int:
    """Copy the file as it is at one moment, and return the number of speakers."""
    if os.path.lexists(output) or not output.absolute().parent.is_dir():
        raise UsageError("unwritable", f"{output}: name a new file in a folder that exists")
    with drafting(output) as draft:
        draft.touch(mode=0o600)
        with store.database.reading() as transaction, closing(sqlite3.connect(draft)) as copy:
            size = store.voiceprints.state(transaction).size
            transaction.backup(copy)
        publish(draft, output)
    return size


def rename(store: Store, old: str, new: str, force: bool) -> None:
    with store.database.writing() as transaction:
        speaker = speakers.named(transaction, old)
        if new != old and speakers.find(transaction, new):
            raise UsageError("name_taken", f"the gallery already has a speaker {new!r}")
        if not force:
            check_distinct(transaction, new, own=old)
        speakers.save(transaction, speaker.id, new, speaker.metadata, speaker.voiceprint)


def set_metadata(store: Store, name: str, changes: Mapping[str, str]) -> None:
    with store.database.writing() as transaction:
        speaker = speakers.named(transaction, name)
        merged = {**speaker.metadata, **changes}
        kept = clean_metadata({key: text for key, text in merged.items() if changes.get(key) != ""})
        speakers.save(transaction, speaker.id, name, kept, speaker.voiceprint)


def check(store: Store) -> Check:
    """Read every record of a gallery, and raise UnavailableError if any is damaged."""
    with store.database.reading() as transaction:
        store.check_systems(transaction)
        people, takes, lacking = 0, 0, []
        for speaker, own in speakers.everyone(transaction):
            people, takes = people + 1, takes + len(own)
            held = [VAULT.get(transaction, row) for _, _, row in own]
            if not all(speakers.ENROLLED in one for one in held):
                lacking.append(speaker.name)
        stale = store.voiceprints.check(transaction, takes)
        joined = "speakers JOIN voiceprints v ON v.id = voiceprint"
        counts = [
            transaction.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("speakers", "voiceprints", joined, "takes")
        ]
        if counts != [people, people, people, takes]:
            raise store.database.damaged("a speaker lacks takes or a voiceprint")
    if lacking:
        stale.append(_from_earlier_release(store, lacking))
    return Check(True, people, takes, stale)


def _from_earlier_release(store: Store, names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return (
        f"{store.path}: takes of {', '.join(map(repr, names[:_NAMED]))}{more} are from an earlier "
        "release, and lack what shows a replay, or a distortion shared with a caller; enrol them "
        f"again with `balsas gallery reenroll {store.path} -o NEW`, or remove and add those takes"
    )


def reorganise(store: Store) -> Reorganisation:
    own, _ = store.voiceprints, store.system
    with store.database.writing() as transaction:
        size = own.state(transaction).size
        before = (
            own.tree.outline(transaction).depth if own.is_fresh(transaction, own.tree) else None
        )
        usual = own.usual_index(size)
        for index in own.indexes:
            is_cheap = index is own.tree and size <= SMALL
            if index is usual or is_cheap or own.is_fresh(transaction, index):
                own.rebuild(transaction, index)
        built = [index.name for index in own.indexes if own.is_fresh(transaction, index)]
        depth = own.tree.outline(transaction).depth if own.tree.name in built else None
    return Reorganisation(size, built, before, depth)


def speaker_tree(store: Store) -> Branch[str]:
    def outline(view: View) -> Branch[str]:
        if not view.state.size:
            raise InputError("too_few_speakers", f"{store.path}: has no speakers")
        tree = store.voiceprints.tree.outline(view.transaction)
        owners = speakers.owners(view.transaction, tree.leaves())
        return tree.map({owner.voiceprint: owner.name for owner in owners}.__getitem__)

    return store.finder.run("tree", outline)[0]
