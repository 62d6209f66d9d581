"""Listing, renaming, checking and reorganising."""

from balsas.core.branch import Branch
from balsas.core.errors import InputError, UsageError
from balsas.gallery import speakers
from balsas.gallery.enrolment import check_distinct
from balsas.gallery.results import (
    Check,
    Listing,
    Reorganisation,
    SpeakerEntry,
    TakeEntry,
)
from balsas.pipeline.stores import Store
from balsas.store.search import View
from balsas.store.voiceprints import SMALL, VAULT

_NAMED = 5  # speakers in one warning


def listing(store: Store, name: str | None) -> Listing:
    header = store.header()
    with store.database.reading() as transaction:
        if name is None:
            rows = (
                (one, [(key, origin) for key, origin, _ in takes])
                for one, takes in speakers.everyone(transaction)
            )
        else:
            only = speakers.named(transaction, name)
            rows = ((one, [*speakers.origins_of(transaction, one).items()]) for one in [only])
        entries = [
            SpeakerEntry(one.name, one.metadata, [TakeEntry.of(*take) for take in takes])
            for one, takes in rows
        ]
    return Listing(header["method"], header["fingerprint"], entries)


def rename(store: Store, old: str, new: str, force: bool) -> None:
    with store.database.writing() as transaction:
        speaker = speakers.named(transaction, old)
        if new != old and speakers.find(transaction, new):
            raise UsageError("name_taken", f"the gallery already has a speaker {new!r}")
        if not force:
            check_distinct(transaction, new, own=old)
        speakers.save(transaction, speaker.id, new, speaker.metadata, speaker.voiceprint)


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
