"""A case's exhibits: their facts, the speech that is used, and the checks before any score."""

from collections import Counter
from dataclasses import astuple, dataclass
from itertools import product
from pathlib import Path

from balsas.audio.recording import CLIPPED_SHARE, Recording, survey
from balsas.audio.sharing import SAME_SOUND, likeness, texture
from balsas.audio.source import MediaSource, as_source
from balsas.backend.shared_channel import PROBABLY_SHARED
from balsas.core.errors import InputError, UsageError
from balsas.core.speech import Condition
from balsas.core.turns import spell_times
from balsas.formats.case import ExhibitEntry
from balsas.formats.labels import Label
from balsas.system.analyser import Voice
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.workflows.case.results import ExhibitRecord, Flag, VoiceRecord
from balsas.workflows.labelled import Labels
from balsas.workflows.roles import Listening, Role
from balsas.workflows.selection import Choice, Found
from balsas.workflows.voices import one_person, one_take

LEAST_SECONDS = 3.0
_LEAST_PART_SECONDS = 1.5  # for one of several known exhibits to count
_AMPLE_SECONDS = {True: 30.0, False: 10.0}  # known, and questioned
_AMPLE_SNR_DB = 10.0
_UNSUITABLE = ("no_speech", "too_short")


@dataclass(frozen=True)
class Exhibit:
    id: str
    entry: ExhibitEntry
    recording: Recording
    sha256: str
    used: list[Found]
    voices: list[Voice]  # those, as the shipped system hears them
    left_out: list[Found]
    warnings: list[str]

    @property
    def condition(self) -> Condition:
        pooled = Condition.pooled([found.speech.condition for found in self.used])
        return Condition(*(round(value, 2) for value in astuple(pooled)))

    @property
    def is_clipped(self) -> bool:
        return bool(self.recording.clipped_share > CLIPPED_SHARE)

    def record(self) -> ExhibitRecord:
        track, entry = self.recording.tracks[0], self.entry
        is_chosen = entry.intervals or entry.labels or entry.speaker or entry.channel is not None
        return ExhibitRecord(
            self.id,
            entry.path,
            self.sha256,
            track.container,
            track.codec,
            track.rate,
            len(self.recording.channels),
            round(self.recording.seconds, 3),
            round(self.recording.clipped_share, 5),
            self.condition if self.used else None,
            "examiner" if is_chosen else "program",
            [
                VoiceRecord(
                    one.name or "voice-1",
                    one.speech.channel,
                    one.seconds,
                    [*one.speech.intervals],
                    used,
                )
                for used, voices in ((True, self.used), (False, self.left_out))
                for one in voices
            ],
        )


def examine(
    name: str, entry: ExhibitEntry, path: Path, labels: Path | None, system: System, is_known: bool
) -> Exhibit:
    """Too little speech is an outcome, not an error: `used` is then empty."""
    source = as_source(path)
    if not (isinstance(source, MediaSource) and isinstance(source.content, Path)):
        raise InputError("unreadable", f"{path}: an exhibit must be a file")
    sha256, recording = source.sha256(), survey(source, system.detector)
    read = None if labels is None else Labels.read(labels, [source.name])
    if entry.intervals:
        marked = [Label(start, end, "") for start, end in entry.intervals]
        read = Labels(Path(f"`intervals` of {name}"), marked, Counter())
    role = Role(is_known, (), Choice(entry.channel, entry.speaker, read), each_voice=True)
    try:
        found, voices, warnings = Listening(system, recording).voices(role)
        if is_known:  # its channels must hold one voice, and the clearest will do
            one_take(recording.name, found, voices, system)
    except (InputError, UsageError) as error:
        if error.code not in _UNSUITABLE:
            raise in_case_terms(error) from None
        found, voices, warnings = [], [], [str(error)]
    rows = [row for row, one in enumerate(found) if one.seconds >= LEAST_SECONDS]
    if is_known and found:
        best = max(range(len(found)), key=lambda row: found[row].speech.condition.snr_db)
        rows = [best] * (found[best].seconds >= _LEAST_PART_SECONDS)
    return Exhibit(
        name,
        entry,
        recording,
        sha256,
        [found[row] for row in rows],
        [voices[row] for row in rows],
        [one for row, one in enumerate(found) if row not in rows],
        [*recording.warnings, *warnings],
    )


def in_case_terms(error: InputError | UsageError) -> InputError:
    message = error.message
    for key in ("speaker", "labels", "channel"):
        message = message.replace(f"--known-{key}", f"`{key}`")
    return InputError(error.code, message)


def distinct_known(known: list[Exhibit], system: System) -> list[Exhibit]:
    """Those with speech, once each, provided that they hold one person."""
    usable = {(one.sha256, one.used[0].speech.intervals): one for one in known if one.used}
    if usable:
        one_person([(one.recording.name, one.voices[0]) for one in usable.values()], system)
    return list(usable.values())


def refuse_shared_audio(known: list[Exhibit], questioned: list[Exhibit]) -> None:
    """The questioned speech is looked for in all of a known recording, chosen or not."""
    heard = {one.id: [texture(f.speech) for f in one.used + one.left_out] for one in questioned}
    for first in known:
        wholes = [texture(speech) for speech in first.recording.distinct]
        for second in questioned:
            pair = f"{first.recording.name} and {second.recording.name}"
            if first.sha256 == second.sha256:
                raise InputError("shared_audio", f"{pair}: are the same recording")
            best = max((likeness(*two) for two in product(wholes, heard[second.id])), default=None)
            if best and best.correlation > SAME_SOUND:
                here, there = (spell_times([(at, at + 5)]) for at in best[1:])
                cause = f"share audio (at {here} and {there}), so comparing them shows nothing"
                raise InputError("shared_audio", f"{pair}: {cause}")


def flags_of(exhibits: list[Exhibit], is_known: bool) -> list[Flag]:
    """For one side of a comparison."""
    names = ", ".join(one.id for one in exhibits)
    lengths = [found.seconds for one in exhibits for found in one.used]
    flags = []
    if (seconds := sum(lengths)) < LEAST_SECONDS:
        heard = max((found.seconds for one in exhibits for found in one.left_out), default=0.0)
        flags.append(Flag("too_little_speech", names, max(seconds, heard)))
    elif (seconds := seconds if is_known else min(lengths)) < _AMPLE_SECONDS[is_known]:
        flags.append(Flag("short_known" if is_known else "short_questioned", names, seconds))
    for one in (one for one in exhibits if one.used):
        if one.condition.snr_db < _AMPLE_SNR_DB:
            flags.append(Flag("noisy", one.id, one.condition.snr_db))
        if one.is_clipped:
            flags.append(Flag("clipped", one.id, 100 * one.recording.clipped_share))
        if one.left_out and not is_known:
            flags.append(Flag("brief_voices", one.id, len(one.left_out)))
    return flags


def share_a_distortion(system: Calibrated, known: list[Exhibit], questioned: Exhibit) -> bool:
    """A rare one, such as a changed speed, which the simulation does not reproduce."""
    enrolled = system.enrol(system.pool([one.voices[0] for one in known]))
    probes = map(system.prepare, questioned.voices)
    return any(system.weigh([enrolled], probe).shared[0] > PROBABLY_SHARED for probe in probes)
