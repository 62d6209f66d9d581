"""From recordings to takes, and from a speaker's takes to a voiceprint."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from balsas.audio.source import MediaSource, Source
from balsas.core.refusals import naming
from balsas.store.speakers import Take
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.system.routed import Routed, Voiceprint
from balsas.workflows.exhibits import Analysed, known_jobs
from balsas.workflows.prompts import shared_words_shift, with_word_check
from balsas.workflows.roles import Role
from balsas.workflows.selection import Choice
from balsas.workflows.voices import one_take

Heard = tuple[Take, list[str]]  # with any warnings


def take_jobs(system: Routed, known: Sequence[tuple[Source, Role]]) -> list[Callable[[], Heard]]:
    paths = {source.name: _origin_path(source) for source, _ in known}
    worded = [(source, role) for source, role in known if role.words]
    jobs = [
        partial(_hear, system, job, paths, role.choice != Choice())
        for source, role in known
        if not role.words
        for job in known_jobs(system, [(source, role)])
    ]
    if worded:
        checked, is_chosen = (
            with_word_check(system, None),
            any(r.choice != Choice() for _, r in worded),
        )
        jobs += [partial(_hear, checked, j, paths, is_chosen) for j in known_jobs(checked, worded)]
    return list(jobs)


def take_id(content: str, choice: object = None) -> str:
    """A recording's own hash, unless a part of it was chosen or several were joined."""
    whole = content if choice is None else f"{content} {choice}"
    return (whole if len(whole) == 64 else hashlib.sha256(whole.encode()).hexdigest())[:16]


def name_of(take: Take) -> str:
    return str(take.origin["files"][0]["path"])


def pooled(system: Routed, takes: Sequence[Take], *, worded: bool = False) -> Voice:
    """Free speech and given words do not mix: those of one kind, or else the others."""
    own = [take for take in takes if bool(take.words) == worded] or takes
    return system.pool([take.voice for take in sorted(own, key=lambda take: take.id)])


def voiceprint_of(system: Routed, takes: Sequence[Take]) -> Voiceprint:
    with naming(name_of(takes[-1])):
        voiceprint = system.enrol(pooled(system, takes))
    if not all(take.words for take in takes):
        return voiceprint
    # Whoever is compared with nothing but digits may well be saying digits too.
    return replace(voiceprint, shift=shared_words_shift(system.recipe))


def _hear(
    system: System, job: Callable[[], Analysed], paths: Mapping[str, str], is_chosen: bool
) -> Heard:
    found = job()
    name = found.recording.name
    voice = one_take(name, found.found, found.voices, system)
    if found.files[0].words:
        from balsas.system.prompted import without_check  # most takes have no text

        with naming(name):
            system.enrol(voice)  # while it is still clear which take cannot hold its words
        voice = without_check(voice)
    spans = [[one.speech.channel, [*map(list, one.speech.intervals)]] for one in found.found]
    chosen = spans if is_chosen and len(found.files) == 1 else None
    origin = {
        "files": [
            {"path": paths[file.name], "sha256": file.sha256, "words": [*file.words]}
            for file in found.files
        ],
        "chosen": chosen,
        "seconds": round(voice.condition.speech_seconds, 2),
        "added": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    warnings = [*found.recording.warnings, *found.warnings]
    return Take(take_id(found.content, chosen), origin, voice), warnings


def _origin_path(source: Source) -> str:
    is_file = isinstance(source, MediaSource) and isinstance(source.content, Path)
    return os.path.abspath(source.name) if is_file else source.name  # noqa: PTH100
