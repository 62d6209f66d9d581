"""The work on one file. It runs in another process, here or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from threading import Lock

from threadpoolctl import threadpool_limits

import balsas
from balsas.archive.announcements import played_in, sample_of
from balsas.audio.fingerprint import Fingerprint
from balsas.audio.headerless import HEADERLESS
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.arrays import Arrays
from balsas.core.errors import InputError, UnavailableError
from balsas.core.findings import Code, warnings_of
from balsas.core.method import Compute
from balsas.core.reading import Reading, reading_as
from balsas.core.refusals import attempt
from balsas.core.results import DiarizedSpeaker
from balsas.formats.folders import Stamp, stamp_of
from balsas.methods.registry import BUILT_IN
from balsas.parameters import parameter_file
from balsas.pipeline import diarizers
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selector import VoiceSelector
from balsas.system.routed import Routed, load_routed

_PASSING = "not_found", "unreadable"  # these say nothing about the content
_systems: dict[tuple[str, bool], Routed] = {}
_loading = Lock()


@dataclass(frozen=True)
class Setup:
    """All that a worker needs but the network: it has its own copy, which the system checks."""

    archive: Path
    archives: dict[str, bytes]
    fingerprint: str
    release: str
    exact: bool
    reading: Reading


@dataclass(frozen=True)
class FileJob:
    path: str
    stamp: Stamp
    announcements: Sequence[Fingerprint] = ()


@dataclass(frozen=True)
class FileAnalysis:
    """One file's voices, or its error. Without a hash it is not stored, and is tried next run."""

    path: str
    stamp: Stamp
    sha256: str = ""
    seconds: float = 0.0
    voices: list[tuple[DiarizedSpeaker, Arrays]] = field(default_factory=list)
    error: tuple[str, str] | None = None
    warnings: list[str] = field(default_factory=list)
    diarizer: str | None = None
    is_headerless: bool = False
    sample: Fingerprint | None = None  # in which to look for announcements


@cache
def release() -> str:
    """Name this release by its version and the hashes of the shipped parameters that it uses.

    Those shape a result besides the archive's own system, so all workers must have the same.
    """
    hashes = (as_source(parameter_file(name)).sha256()[:8] for name in (diarizers.NAME, BUILT_IN))
    return f"{balsas.__version__} ({'-'.join(hashes)})"


def prepare(setup: Setup, threads: int = 1) -> Routed:
    """Load the archive's system once in this process. A worker of another release is refused."""
    if release() != setup.release:
        raise UnavailableError(
            "system_mismatch", f"it runs Balsas {release()}, not {setup.release}"
        )
    with _loading:
        if (key := (setup.fingerprint, setup.exact)) not in _systems:
            threadpool_limits(1, user_api="blas")
            _systems[key] = load_routed(
                setup.archive, Compute(threads, setup.exact), setup.archives
            )
        return _systems[key]


def analyse(setup: Setup, job: FileJob, threads: int = 1) -> FileAnalysis:
    """Decode and diarize one file, and make a voiceprint of each voice; or return its error."""
    path, stamp = job.path, job.stamp
    system, done = prepare(setup, threads), FileAnalysis(path, stamp)
    try:
        with reading_as(setup.reading):
            source = as_source(path)
        done = replace(done, sha256=source.sha256())
        selector = VoiceSelector(system, read_recording(source, system.detector))
        done = replace(done, is_headerless=selector.recording.tracks[0].container == HEADERLESS)
        role = Role(Part.SEARCHED)
        fingerprint = selector.fingerprint(role)
        played = played_in(fingerprint, job.announcements)
        selection = selector.select(role, played)
        kept = [
            (
                DiarizedSpeaker(one.name, one.speech.channel, one.seconds, [*one.speech.intervals]),
                own,
            )
            for one, voice in zip(selection.voices, selection.features, strict=True)
            if (own := attempt(lambda voice: system.pack(system.enrol(voice)), voice))
        ]
        if not kept:
            raise InputError("too_short", f"{path}: too little speech for {system.recipe.name}")
        done = replace(
            done,
            seconds=selector.recording.seconds,
            voices=kept,
            warnings=warnings_of(
                one for one in selection.findings if one.code != Code.SHARED_AUDIO
            ),
            diarizer=selection.diarizer,
            sample=sample_of(fingerprint, played),
        )
    except InputError as error:
        sha256 = "" if error.code in _PASSING else done.sha256
        done = replace(done, sha256=sha256, error=(error.code, error.message))
    except Exception as error:  # one file's surprise must not end days of work
        done = replace(done, error=("crashed", f"{path}: its analysis failed: {error!r}"))
    if done.sha256 and stamp_of(path) != stamp:
        return FileAnalysis(path, stamp, error=("unreadable", f"{path}: changed while it was read"))
    return done
