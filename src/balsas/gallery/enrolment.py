"""Adding takes (enrolled recordings) to a speaker, and removing them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.names import clean_metadata
from balsas.gallery import fit, speakers, watch_lists
from balsas.gallery.results import Alert, Removal, TakeEntry
from balsas.gallery.speakers import Speaker, Take
from balsas.gallery.takes import name_of, voiceprint_of
from balsas.pipeline.stores import Store
from balsas.pipeline.voices import least_support
from balsas.store.database import Transaction
from balsas.store.search import View
from balsas.system.routed import Routed
from balsas.system.voiceprint import Probe

LEAST_SECONDS = 2.0  # of speech, over all of a speaker's takes

_LEAST_ID_CHARACTERS = 6


@dataclass
class Outcome:
    held: list[Take] = field(default_factory=list)  # all that the speaker has afterwards
    added: list[Take] = field(default_factory=list)
    refusals: list[BalsasError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)


def add_takes(
    store: Store,
    system: Routed,
    name: str,
    takes: Sequence[Take],
    metadata: Mapping[str, str],
    *,
    force: bool,
    partly: bool = False,
    lists: Sequence[str] = (),
) -> Outcome:
    """Add takes to a speaker, new or old, and recompute the voiceprint.

    If one take is refused, none is added; with `partly`, the others still are.
    The speaker joins the watch-lists `lists`.
    """
    queries = fit.queries_of(system, takes)

    def sift(transaction: Transaction | None, view: View | None = None) -> Outcome:
        speaker = speakers.find(transaction, name) if transaction else None
        if transaction and not speaker and not force:
            check_distinct(transaction, name)
        old = speakers.takes_of(transaction, speaker) if transaction else []
        outcome = _sift(system, name, old, takes, queries, view, force)
        if outcome.refusals and not partly:
            raise outcome.refusals[0]
        return outcome

    notes: list[str] = []
    if store.database.exists():
        outcome, notes = store.finder.run("auto", lambda view: sift(view.transaction, view))
    else:
        outcome = sift(None)
    if not outcome.held:
        return outcome
    # The slow part comes before the lock, and again only if the speaker has changed meanwhile.
    voiceprint = voiceprint_of(system, outcome.held) if outcome.added else None
    store.make(system)
    with store.database.writing() as transaction:
        speaker = speakers.find(transaction, name)
        before = {take.id for take in outcome.held} - {take.id for take in outcome.added}
        if speakers.origins_of(transaction, speaker).keys() != before:
            if not (outcome := sift(transaction)).held:
                return outcome
            voiceprint = voiceprint_of(system, outcome.held) if outcome.added else None
        current = speaker.voiceprint if speaker else 0
        if voiceprint:
            store.voiceprints.remove(transaction, [current] if speaker else [])
            (current,) = store.voiceprints.add(transaction, [voiceprint])
            store.voiceprints.tend(transaction)
        merged = clean_metadata({**(speaker.metadata if speaker else {}), **metadata})
        merged = {key: value for key, value in merged.items() if value}
        if voiceprint or lists or (speaker and merged != speaker.metadata):
            row = speakers.save(transaction, speaker.id if speaker else None, name, merged, current)
            for take in outcome.added:
                speakers.add_take(transaction, row, take)
            watch_lists.join(transaction, row, lists)
    outcome.warnings += notes
    return outcome


def check_distinct(transaction: Transaction, name: str, own: str | None = None) -> None:
    """Refuse a name that differs only in letter case from another speaker's."""
    if (other := speakers.lookalike(transaction, name)) not in (None, own):
        remedy = "use that spelling, or --force if this is another person"
        raise UsageError("name_taken", f"{name!r} differs only in case from {other!r}; {remedy}")


def remove(store: Store, name: str, take: str | None) -> Removal:
    if take is not None:
        store.system  # noqa: B018  (loading it must not hold up other writers)
    with store.database.writing() as transaction:
        speaker = speakers.named(transaction, name)
        origins = speakers.origins_of(transaction, speaker)
        gone = list(origins) if take is None else _matching(speaker, origins, take)
        for key in gone:
            speakers.erase_take(transaction, speaker, key)
        store.voiceprints.remove(transaction, [speaker.voiceprint])
        if left := speakers.takes_of(transaction, speaker):
            (new,) = store.voiceprints.add(transaction, [voiceprint_of(store.system, left)])
            speakers.save(transaction, speaker.id, name, speaker.metadata, new)
            store.voiceprints.tend(transaction)
        else:
            speakers.delete(transaction, speaker)
    return Removal(name, [TakeEntry.of(key, origins[key]) for key in gone], len(left))


def _sift(
    system: Routed,
    name: str,
    old: list[Take],
    takes: Sequence[Take],
    queries: dict[str, Probe],
    view: View | None,
    force: bool,
) -> Outcome:
    """Sort new takes into added and refused ones, and skip audio that is already enrolled."""
    outcome, new = Outcome(list(old)), list[Take]()
    for take in takes:
        if not (same := next((one for one in old + new if fit.is_same_audio(take, one)), None)):
            new.append(take)
        elif take.words and same.words != take.words:
            cause = "is enrolled without this text; remove that take first"
            outcome.refusals.append(InputError("other_text", f"{name_of(take)}: {cause}"))
    scores = fit.scores_of_takes(system, old, new, queries) if new else {}
    for take in new:
        score = scores.get(take.id)
        other = fit.rival(view, name, queries[take.id], score) if view else None
        if score is not None and score < least_support(system) and not force:
            outcome.refusals.append(fit.misfit(take, name, not old, other))
            continue
        outcome.added.append(take)
        if other:
            how = "also sounds like" if score is None else f"sounds less like {name!r} than like"
            outcome.warnings.append(f"{name_of(take)}: {how} {other!r}")
    seconds = sum(take.origin["seconds"] for take in old + outcome.added)
    if outcome.added and seconds < LEAST_SECONDS and not force:
        cause = (
            f"only {seconds:.2f} s of speech; an enrolment needs {LEAST_SECONDS:g} s, or --force"
        )
        outcome.refusals.append(InputError("too_short", f"{name_of(outcome.added[0])}: {cause}"))
        outcome.added = []
    if view:
        hits = (
            one
            for take in outcome.added
            for one in watch_lists.watch(view, queries[take.id], tries=len(new))
        )
        outcome.alerts = [
            *{(one.watch_list, one.speaker): replace(one, voice=name) for one in hits}.values()
        ]
    outcome.held += outcome.added
    return outcome


def _matching(
    speaker: Speaker, origins: Mapping[str, Mapping[str, list[dict[str, str]]]], wanted: str
) -> list[str]:
    """Find the one take that `wanted` names: by the start of its id or hash, or by its path."""
    path, start = os.path.abspath(wanted), wanted.strip().lower()  # noqa: PTH100
    found = [
        key
        for key, origin in origins.items()
        for file in origin["files"]
        if file["path"] in (wanted, path)
        or (
            len(start) >= _LEAST_ID_CHARACTERS
            and (key.startswith(start) or file["sha256"].startswith(start))
        )
    ]
    if len(found := list(dict.fromkeys(found))) != 1:
        cause = f"has {len(found) or 'no'} such takes; name one of {', '.join(found or origins)}"
        raise UsageError("unknown_take", f"{wanted}: {speaker.name!r} {cause}")
    if (count := len(origins[found[0]]["files"])) > 1 and not found[0].startswith(start):
        cause = f"is one of {count} files in a take, which only --take {found[0]} removes"
        raise UsageError("unknown_take", f"{wanted}: {cause}")
    return found
