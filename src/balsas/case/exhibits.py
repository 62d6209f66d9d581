"""A case's exhibits: their facts, the speech that is used, and the checks before any score."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import product
from pathlib import Path

from balsas.audio.recording import CLIPPED_SHARE, Recording, read_recording
from balsas.audio.source import MediaSource, as_source
from balsas.backend.shared_channel import PROBABLY_SHARED
from balsas.case.case_file import Case, ExhibitEntry
from balsas.case.results import ExhibitRecord, Flag, TranscriptRecord, VoiceRecord
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import warnings_of
from balsas.core.parallel import map_in_order
from balsas.core.reading import reading_as
from balsas.core.speech import Condition, Speech
from balsas.diarization.voice import Voice
from balsas.formats.label import Label
from balsas.pipeline.exhibits import Opened
from balsas.pipeline.labelled import Labels
from balsas.pipeline.pairing import Pending, pair_off
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import Choice
from balsas.pipeline.sharing import Shared
from balsas.pipeline.voices import check_one_person, is_own_speech, one_take, own_speech_error
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.system.voiceprint import VoiceFeatures

Locate = Callable[[str], Path]  # from a path as the case file has it

LEAST_SECONDS = 3.0
_LEAST_PART_SECONDS = 1.5  # for one of several known exhibits to count
_AMPLE_SECONDS = {True: 30.0, False: 10.0}  # known, and questioned
_AMPLE_SNR_DB = 10.0
_UNSUITABLE = ("no_speech", "too_short")


@dataclass(frozen=True)
class Exhibit:
    """An analysed exhibit: its recording, and the voices that are used or left out."""

    id: str
    entry: ExhibitEntry
    recording: Recording
    sha256: str
    used: list[Voice]
    features: list[VoiceFeatures]  # of those, by the shipped system
    left_out: list[Voice]
    warnings: list[str]
    diarizer: str = ""
    shared_seconds: float = 0.0  # that the other side holds too, and that are left out

    @property
    def condition(self) -> Condition:
        pooled = Condition.pooled([voice.speech.condition for voice in self.used])
        return Condition(*(round(value, 2) for value in astuple(pooled)))

    @property
    def speech(self) -> dict[str, Speech]:
        """That of each voice that is used, by its name."""
        names = [one.name or "voice-1" for one in self.used]
        return {
            name + f" (channel {one.speech.channel})" * (names.count(name) > 1): one.speech
            for name, one in zip(names, self.used, strict=True)
        }

    @property
    def is_clipped(self) -> bool:
        return bool(self.recording.clipped_share > CLIPPED_SHARE)

    def record(self, hashes: Mapping[str, str]) -> ExhibitRecord:
        """`hashes` are those of the case's files, by their paths in the case file."""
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
            entry.provenance,
            entry.notes,
            TranscriptRecord(entry.transcript, hashes[entry.transcript], entry.transcript_speaker)
            if entry.transcript
            else None,
        )


@dataclass(frozen=True)
class Submitted:
    """A decoded exhibit, not yet diarized. `opened` is None if it holds too little speech."""

    id: str
    entry: ExhibitEntry
    recording: Recording
    sha256: str
    opened: Opened | None
    unsuitable: str = ""

    @property
    def is_known(self) -> bool:
        return self.id.startswith("K")


@dataclass(frozen=True)
class CaseExhibits:
    """A case's exhibits, and the shipped system that checks them. It gives no number."""

    known: list[Exhibit]
    questioned: list[Exhibit]
    usable: list[Exhibit]  # of the known
    screen: Calibrated

    @property
    def known_speech(self) -> list[Speech]:
        return [one.used[0].speech for one in self.usable]

    @property
    def known_features(self) -> VoiceFeatures:
        return self.screen.pool([one.features[0] for one in self.usable])


def examine_exhibits(case: Case, locate: Locate, screen: Calibrated, threads: int) -> CaseExhibits:
    """Decode, diarize and check all of a case's exhibits.

    `screen` is the shipped system that does so. It gives none of the reported ratios.
    """

    def read(job: tuple[str, ExhibitEntry]) -> Submitted:
        name, entry = job
        labels = locate(entry.labels) if entry.labels else None
        with reading_as(
            {"rate": entry.rate, "encoding": entry.encoding, "text_encoding": case.text_encoding}
        ):
            return submit(name, entry, locate(entry.path), labels, screen)

    sides = ("K", case.known), ("Q", case.questioned)
    jobs = [(f"{side}{n}", entry) for side, entries in sides for n, entry in enumerate(entries, 1)]
    submitted = list(map_in_order(read, jobs, threads))
    pairs = zip(submitted, pair_exhibits(submitted), strict=True)
    found = list(map_in_order(lambda pair: examine(*pair, screen), pairs, threads))
    known, questioned = found[: len(case.known)], found[len(case.known) :]
    return CaseExhibits(known, questioned, distinct_known(known, screen, case.force), screen)


def submit(
    name: str, entry: ExhibitEntry, path: Path, labels: Path | None, system: System
) -> Submitted:
    """Decode an exhibit and detect its speech, with the examiner's choice of voice attached."""
    source = as_source(path)
    if not (isinstance(source, MediaSource) and isinstance(source.content, Path)):
        raise InputError("unreadable", f"{path}: an exhibit must be a file")
    sha256, recording = source.sha256(), read_recording(source, system.detector)
    read = None if labels is None else Labels.read(labels, [source.name])
    if entry.intervals:
        marked = [Label(start, end, "") for start, end in entry.intervals]
        read = Labels(Path(f"`intervals` of {name}"), marked, Counter())
    found = Submitted(name, entry, recording, sha256, None)
    role = Role(
        Part.KNOWN if found.is_known else Part.SEARCHED,
        (),
        Choice(entry.channel, entry.speaker, read),
    )
    try:
        return replace(found, opened=Opened.of(system, recording, role, sha256))
    except (InputError, UsageError) as error:
        return replace(found, unsuitable=_unsuitable(error))


def examine(exhibit: Submitted, pending: Pending | None, system: System) -> Exhibit:
    """Diarize an exhibit, and choose the voices to compare.

    Too little speech is an outcome, not an error: `used` is then empty.
    """
    recording, is_known, analysed = exhibit.recording, exhibit.is_known, None
    warnings = [*warnings_of(recording.findings), exhibit.unsuitable]
    try:
        if analysed := pending.analyse() if pending else None:
            warnings = warnings_of(analysed.findings)
            if is_known:  # its channels must hold one voice, and the clearest will do
                one_take(recording.name, analysed.voices, analysed.features, system)
    except (InputError, UsageError) as error:
        warnings[-1:], analysed = [_unsuitable(error)], None
    voices, features = (analysed.voices, analysed.features) if analysed else ([], [])
    rows = [row for row, one in enumerate(voices) if one.seconds >= LEAST_SECONDS]
    if is_known and voices:
        best = max(range(len(voices)), key=lambda row: voices[row].speech.condition.snr_db)
        rows = [best] * (voices[best].seconds >= _LEAST_PART_SECONDS)
    shared = pending.shared if pending else Shared()
    if is_known and rows and is_own_speech(recording, shared, voices[rows[0]], system):
        raise own_speech_error(recording.name, shared)
    return Exhibit(
        exhibit.id,
        exhibit.entry,
        recording,
        exhibit.sha256,
        [voices[row] for row in rows],
        [features[row] for row in rows],
        [one for row, one in enumerate(voices) if row not in rows],
        warnings,
        analysed.diarizer if analysed else "",
        sum(one.end - one.start for one in shared.stretches),
    )


def _unsuitable(error: InputError | UsageError) -> str:
    if error.code not in _UNSUITABLE:
        raise in_case_terms(error) from None
    return str(error)


def in_case_terms(error: InputError | UsageError) -> InputError:
    """Reword an error to name the case file's keys in place of command-line options."""
    message = error.message
    for key in ("speaker", "labels", "channel"):
        message = message.replace(f"--known-{key}", f"`{key}`")
    return InputError(error.code, message.replace("pass --force", "set `force = true`"))


def distinct_known(known: list[Exhibit], system: System, force: bool) -> list[Exhibit]:
    """Return the known exhibits that have speech, once each.

    They must sound like one person, unless `force` is set.
    """
    usable = [
        *{(one.sha256, one.used[0].speech.intervals): one for one in known if one.used}.values()
    ]
    if not force:
        names = [one.recording.name for one in usable]
        try:
            check_one_person(
                names, [e.used[0] for e in usable], [e.features[0] for e in usable], system
            )
        except InputError as error:
            raise in_case_terms(error) from None
    return usable


def pair_exhibits(exhibits: list[Submitted]) -> list[Pending | None]:
    """Find the audio that the exhibits share, and refuse one recording on both sides.

    The known exhibits must come first. One with too little speech gives None.
    """
    known, questioned = (
        [one for one in exhibits if one.is_known == side] for side in (True, False)
    )
    for first, second in product(known, questioned):
        if first.sha256 == second.sha256:
            pair = f"{first.recording.name} and {second.recording.name}"
            raise InputError("shared_audio", f"{pair}: are the same recording")
    pending = pair_off(
        *([one.opened for one in side if one.opened] for side in (known, questioned))
    )
    for one in (one for one in pending if one.findings):
        raise InputError("shared_audio", f"{one.opened.name}: is a copy of a known recording")
    rest = iter(pending)
    return [next(rest) if one.opened else None for one in exhibits]


def flags_of(exhibits: list[Exhibit], is_known: bool) -> list[Flag]:
    """Flag the weaknesses of one side of a comparison, such as short, noisy or clipped speech."""
    names = ", ".join(one.id for one in exhibits)
    lengths = [voice.seconds for one in exhibits for voice in one.used]
    flags = []
    if (seconds := sum(lengths)) < LEAST_SECONDS:
        longest = max((voice.seconds for one in exhibits for voice in one.left_out), default=0.0)
        flags.append(Flag("too_little_speech", names, max(seconds, longest)))
    elif (seconds := seconds if is_known else min(lengths)) < _AMPLE_SECONDS[is_known]:
        flags.append(Flag("short_known" if is_known else "short_questioned", names, seconds))
    for one in (one for one in exhibits if one.used):
        if one.condition.snr_db < _AMPLE_SNR_DB:
            flags.append(Flag("noisy", one.id, one.condition.snr_db))
        if one.shared_seconds:
            flags.append(Flag("shared_audio", one.id, one.shared_seconds))
        if one.is_clipped:
            flags.append(Flag("clipped", one.id, 100 * one.recording.clipped_share))
        if one.left_out and not is_known:
            flags.append(Flag("brief_voices", one.id, len(one.left_out)))
    return flags


def share_a_distortion(system: Calibrated, known: list[Exhibit], questioned: Exhibit) -> bool:
    """Whether both sides seem to have gone through one rare distortion, such as a changed speed.

    The simulation does not reproduce those.
    """
    enrolled = system.enrol(system.pool([one.features[0] for one in known]))
    probes = map(system.prepare, questioned.features)
    return any(system.score([enrolled], probe).shared[0] > PROBABLY_SHARED for probe in probes)
