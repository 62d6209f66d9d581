"""From recordings to takes, and from a speaker's takes to a voiceprint."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from balsas.audio.source import MediaSource, Source
from balsas.core.findings import warnings_of
from balsas.core.parallel import map_in_order
from balsas.core.reading import current_reading
from balsas.core.refusals import naming
from balsas.core.words import Words
from balsas.gallery import speakers
from balsas.gallery.replays import compare_audio
from balsas.gallery.speakers import Take
from balsas.pipeline.exhibits import Analysed, Opened, known_jobs
from balsas.pipeline.pairing import Pending, pair_off
from balsas.pipeline.roles import Role
from balsas.pipeline.selection import Choice
from balsas.pipeline.stores import Store
from balsas.pipeline.voices import one_take
from balsas.pipeline.word_check import shared_words_shift, with_word_check
from balsas.system.routed import Routed
from balsas.system.voiceprint import VoiceFeatures, Voiceprint

NewTake = tuple[Take, list[str]]  # with any warnings
Known = Sequence[tuple[Source, Role]]

_FEWEST_DIGITS = 4  # in a take of their own


def take_jobs(system: Routed, known: Known, *, force: bool = True) -> list[Callable[[], NewTake]]:
    """Return a job that makes a take for each recording, or each round of single-digit files.

    A take that does not seem to hold its digits gets a warning with `force`, and is else refused.
    """
    paths = {source.name: _origin_path(source) for source, _ in known}

    def analyse(open_it: Callable[[], Opened]) -> NewTake:
        return _checked_take(paths, open_it().analyse(), [], force)

    return [partial(analyse, job) for job in _opening_jobs(system, known)]


def analyse_together(
    system: Routed, known: Known, held: Sequence[Take], threads: int, *, force: bool = True
) -> list[NewTake]:
    """Make the takes of `take_jobs`, less any announcement shared with each other or `held`.

    Each take's digits are also checked against `held` and the takes before it.
    """
    paths = {source.name: _origin_path(source) for source, _ in known}
    opened = list(map_in_order(lambda job: job(), _opening_jobs(system, known), threads))

    def analyse(pending: Pending) -> Analysed:
        if pending.opened.role.words:  # leaving anything out would lose some
            return pending.opened.analyse()
        repeated = pending.repeated | compare_audio("an enrolled take", held, pending.opened)[0]
        return replace(pending, repeated=repeated).analyse()

    made: list[NewTake] = []
    for analysed in map_in_order(analyse, pair_off(opened, []), threads):
        made.append(_checked_take(paths, analysed, [*held, *(take for take, _ in made)], force))
    return made


def held_takes(store: Store, name: str) -> list[Take]:
    if not store.database.exists():
        return []
    with store.database.reading() as transaction:
        return speakers.takes_of(transaction, speakers.find(transaction, name))


def _opening_jobs(system: Routed, known: Known) -> Iterator[Callable[[], Opened]]:
    for group in [*([one] for one in known if not one[1].is_digit), *_rounds(known)]:
        yield from known_jobs(with_word_check(system, None) if group[0][1].words else system, group)


def held_hashes(store: Store, name: str) -> set[str]:
    """Return the hashes of the recordings that are enrolled whole under this name."""
    if not store.database.exists():
        return set()
    with store.database.reading() as transaction:
        origins = speakers.origins_of(transaction, speakers.find(transaction, name)).values()
    return {file["sha256"] for one in origins if not one["chosen"] for file in one["files"]}


def _rounds(known: Known) -> list[Known]:
    """Group single-digit files into rounds: the first file of each digit, then the second.

    Each round becomes a take, so that it can be checked against the others.
    """
    rounds: dict[int, list[tuple[Source, Role]]] = defaultdict(list)
    said: dict[Words, set[str]] = defaultdict(set)
    for source, role in (one for one in known if one[1].is_digit):
        if (sha256 := source.sha256()) not in said[role.words]:
            rounds[len(said[role.words])].append((source, role))
            said[role.words].add(sha256)
    groups: list[list[tuple[Source, Role]]] = []
    for group in rounds.values():
        groups.append(groups.pop() + group if groups and len(group) < _FEWEST_DIGITS else group)
    return list(groups)


def take_id(content: str, choice: object = None) -> str:
    """Derive a take's id from its recording's hash, and from any choice or joining of audio."""
    whole = content if choice is None else f"{content} {choice}"
    return (whole if len(whole) == 64 else hashlib.sha256(whole.encode()).hexdigest())[:16]


def name_of(take: Take) -> str:
    return str(take.origin["files"][0]["path"])


def pooled(system: Routed, takes: Sequence[Take], *, worded: bool = False) -> VoiceFeatures:
    """Pool the features of the takes with given words if `worded`, else of the free-speech ones.

    The two kinds never mix. If there is none of the wanted kind, the others are used.
    """
    own = [take for take in takes if bool(take.words) == worded] or takes
    return system.pool([take.voice for take in sorted(own, key=lambda take: take.id)])


def voiceprint_of(system: Routed, takes: Sequence[Take]) -> Voiceprint:
    with naming(name_of(takes[-1])):
        voiceprint = system.enrol(pooled(system, takes))
    if not all(take.words for take in takes):
        return voiceprint
    # Whoever is compared with nothing but digits may well be saying digits too.
    return replace(voiceprint, shift=shared_words_shift(system))


def _checked_take(
    paths: Mapping[str, str], analysed: Analysed, earlier: Sequence[Take], force: bool
) -> NewTake:
    take, warnings = _as_take(paths, analysed)
    if take.words and all(one.id != take.id for one in earlier):  # a repeat is not enrolled anyway
        from balsas.gallery.digit_takes import check_digits  # most takes have no text

        warnings += check_digits(analysed, earlier, force=force)
    return take, warnings


def _as_take(paths: Mapping[str, str], analysed: Analysed) -> NewTake:
    system, is_chosen = analysed.opened.selector.system, analysed.opened.role.choice != Choice()
    name = analysed.name
    voice = one_take(name, analysed.voices, analysed.features, system)
    if analysed.files[0].words:
        with naming(name):
            system.enrol(voice)  # while it is still clear which take cannot hold its words
    spans = [[one.speech.channel, [*map(list, one.speech.intervals)]] for one in analysed.voices]
    chosen = spans if is_chosen and len(analysed.files) == 1 else None
    origin = {
        "files": [
            {"path": paths[file.name], "sha256": file.sha256, "words": [*file.words]}
            for file in analysed.files
        ],
        "chosen": chosen,
        "seconds": round(voice.condition.speech_seconds, 2),
        "diarizer": analysed.diarizer,
        "reading": {key: current_reading().get(key) for key in ("rate", "encoding")},
        "added": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    enrolled = np.array([span for one in analysed.voices for span in one.speech.intervals])
    audio = speakers.TakeAudio(analysed.opened.fingerprint, enrolled)
    take = Take(take_id(analysed.opened.content, chosen), origin, voice, audio)
    return take, warnings_of(analysed.findings)


def _origin_path(source: Source) -> str:
    is_file = isinstance(source, MediaSource) and isinstance(source.content, Path)
    return os.path.abspath(source.name) if is_file else source.name  # noqa: PTH100
