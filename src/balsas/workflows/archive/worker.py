"""The work on one file. It runs in another process, here or on a cluster."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from threading import Lock

from threadpoolctl import threadpool_limits

import balsas
from balsas.audio.recording import survey
from balsas.audio.source import as_source
from balsas.core.arrays import Arrays
from balsas.core.errors import InputError, UnavailableError
from balsas.core.method import Compute
from balsas.core.refusals import attempt
from balsas.formats.folders import Stamp, stamp_of
from balsas.methods.registry import BUILT_IN
from balsas.parameters import parameter_file
from balsas.store.recordings import VoiceEntry
from balsas.system import diarizers
from balsas.system.routed import Routed, load_routed
from balsas.workflows.roles import Listening, Role

_PASSING = "not_found", "unreadable"  # these say nothing about the content
_systems: dict[tuple[str, bool], Routed] = {}
_loading = Lock()


@dataclass(frozen=True)
class Setup:
    """All that a worker needs. It brings its own copy of the network, which the system checks."""

    archive: Path
    archives: dict[str, bytes]
    fingerprint: str
    release: str
    exact: bool


@dataclass(frozen=True)
class Analysis:
    """Without a hash it is not stored, and the next run tries again."""

    path: str
    stamp: Stamp
    sha256: str = ""
    seconds: float = 0.0
    voices: list[tuple[VoiceEntry, Arrays]] = field(default_factory=list)
    error: tuple[str, str] | None = None
    warnings: list[str] = field(default_factory=list)


@cache
def release() -> str:
    """What shapes a result besides the archive's own system."""
    hashes = (as_source(parameter_file(name)).sha256()[:8] for name in (diarizers.NAME, BUILT_IN))
    return f"{balsas.__version__} ({'-'.join(hashes)})"


def prepare(setup: Setup, threads: int = 1) -> Routed:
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


def analyse(setup: Setup, path: str, stamp: Stamp, threads: int = 1) -> Analysis:
    system, done = prepare(setup, threads), Analysis(path, stamp)
    try:
        source = as_source(path)
        done = replace(done, sha256=source.sha256())
        recording = survey(source, system.detector)
        found, voices, warnings = Listening(system, recording).voices(Role(False, each_voice=True))
        kept = [
            (VoiceEntry(one.name, one.speech.channel, one.seconds, [*one.speech.intervals]), own)
            for one, voice in zip(found, voices, strict=True)
            if (own := attempt(lambda voice: system.pack(system.enrol(voice)), voice))
        ]
        if not kept:
            raise InputError("too_short", f"{path}: too little speech for {system.recipe.name}")
        warnings = [*recording.warnings, *warnings]
        done = replace(done, seconds=recording.seconds, voices=kept, warnings=warnings)
    except InputError as error:
        sha256 = "" if error.code in _PASSING else done.sha256
        done = replace(done, sha256=sha256, error=(error.code, error.message))
    except Exception as error:  # one file's surprise must not end days of work
        done = replace(done, error=("crashed", f"{path}: its analysis failed: {error!r}"))
    if done.sha256 and stamp_of(path) != stamp:
        return Analysis(path, stamp, error=("unreadable", f"{path}: changed while it was read"))
    return done
