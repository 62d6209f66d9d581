"""Selecting a recording's voices for a role, and extracting their features."""

from dataclasses import dataclass, field, replace
from functools import partial

from balsas.audio.fingerprint import Fingerprint
from balsas.audio.parts import outside
from balsas.audio.recording import Recording
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.core.refusals import naming
from balsas.core.speech import Interval, Speech
from balsas.diarization.diarizer import Parting
from balsas.diarization.voice import Voice
from balsas.pipeline.analysis import Analysis, analyse, overlap_findings, usable_speech
from balsas.pipeline.diarizers import diarizer_for, diarizer_name
from balsas.pipeline.labelled import Labels
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import by_number, long_enough, main_voices, several
from balsas.pipeline.sharing import Shared
from balsas.system.base import System
from balsas.system.voiceprint import VoiceFeatures

_NOTHING = Shared()


@dataclass(frozen=True)
class Selection:
    """The voices that were selected for one role, with their features."""

    voices: list[Voice]
    features: list[VoiceFeatures]  # of each
    findings: list[AudioFinding]
    diarizer: str


@dataclass(frozen=True)
class VoiceSelector:
    """Selects one recording's voices for any role, and caches diarizations and features."""

    system: System
    recording: Recording
    _analyses: dict[object, Analysis] = field(default_factory=dict)
    _voices: dict[tuple[int, tuple[Interval, ...], bool], VoiceFeatures] = field(
        default_factory=dict
    )

    def fingerprint(self, role: Role) -> Fingerprint:
        """Fingerprint all the speech in the role's channels, whether or not it is chosen."""
        return Fingerprint.of(usable_speech(self.recording, role.choice.channel))

    def select(self, role: Role, shared: Shared = _NOTHING) -> Selection:
        """Select the voices for a role, and extract their features.

        Voices are numbered in the whole recording; labels and `shared` then narrow them.
        """
        recording, choice = self.recording, role.choice
        labels = choice.labels
        is_labelled = labels is not None and labels.tell_voices(choice.speaker, role.is_one_person)
        analysis = self._labelled(role, labels) if labels and is_labelled else self._diarized(role)
        voices = shared.left_of(recording.name, analysis.voices)
        findings = [*recording.findings, *analysis.findings, *shared.findings(recording.name)]
        findings += labels.doubts(recording) if labels else []
        if role.is_one_person and labels and is_labelled:
            self._check_one_voice(role, labels, voices)
        elif role.is_one_person:
            voices, others = main_voices(recording, voices, role.side)
            findings += others
        analysed, refusals = [], []
        for one in voices:
            try:
                analysed.append((one, self._features(one.speech).saying(role.words)))
            except InputError as error:
                refusals.append(error)
                findings.append(one.finding(Code.UNUSABLE_VOICE, recording))
        if not analysed:
            raise refusals[0]
        is_whole = role.words and not choice.speaker
        name = "none" if is_whole else diarizer_name(self.system, analysis.is_segmented)
        return Selection([one for one, _ in analysed], [own for _, own in analysed], findings, name)

    def _diarized(self, role: Role) -> Analysis:
        """The diarizer's voices, or the chosen one, within any labelled stretches."""
        recording, choice = self.recording, role.choice
        channels = usable_speech(recording, choice.channel)
        one_voice = all(analyser.recipe.needs.one_voice for analyser in self.system.analysers)
        # A given text is one person's, and cutting it up would lose words.
        is_parted = bool(choice.speaker) or (
            not role.words and (role.part is not Part.QUESTIONED or one_voice)
        )
        # A user who chooses a voice or a stretch has seen what `diarize` shows.
        as_shown = bool(choice.speaker or choice.labels)
        if (key := (choice.channel, is_parted, as_shown)) not in self._analyses:
            split = partial(self._split, is_parted, as_shown)
            with naming(recording.name):
                self._analyses[key] = analyse(recording, channels, split)
        analysis, where = self._analyses[key], "from one voice alone"
        voices = analysis.voices
        if choice.speaker:
            voices = [by_number(recording, voices, choice.speaker)]
        if choice.labels:
            spans, where = choice.labels.spans(recording), f"where {choice.labels.path} says"
            voices = [part for one in voices if (part := one.within(spans(one.speech.channel)))]
        return replace(analysis, voices=long_enough(recording, voices, where))

    def _split(self, is_parted: bool, as_shown: bool, speech: Speech, count: int | None) -> Parting:
        if not is_parted:
            return Parting.whole(speech)
        return diarizer_for(self.system, exact=as_shown).split(speech, count, thorough=as_shown)

    def _labelled(self, role: Role, labels: Labels) -> Analysis:
        """The label file's speakers, less the overlaps that it does not mark."""
        recording, where = self.recording, f"where {labels.path} says"
        channels = usable_speech(recording, role.choice.channel)
        named = labels.speech_of(recording, channels, role.choice.speaker)
        voices = long_enough(recording, [Voice(*pair) for pair in named], where)
        if role.words:
            return Analysis(voices, [])
        diarizer, findings, alone, is_segmented = diarizer_for(self.system), [], [], False
        for whole in channels:
            own = [one for one in voices if one.speech.channel == whole.channel]
            spans = [span for one in own for span in one.speech.intervals]
            if marked := Voice("", whole).within(spans):
                overlaps = diarizer.overlaps(marked.speech)
                is_segmented |= overlaps is not None
                findings += overlap_findings(recording, whole.channel, overlaps)
                alone += [part for one in own if (part := one.within(outside(overlaps or [])))]
        usable = long_enough(recording, alone, f"from one voice alone {where}")
        return Analysis(usable, findings, is_segmented)

    def _check_one_voice(self, role: Role, labels: Labels, voices: list[Voice]) -> None:
        if len({one.name for one in voices}) > 1:
            cause = f"{labels.path}: names several speakers"
            raise several(cause, f"--{role.side}-speaker", voices)
        if not role.words and any(
            diarizer_for(self.system).has_two_voices(voice.speech) for voice in voices
        ):
            cause = f"{self.recording.name}: what {labels.path} labels holds more than one voice"
            diarized = self._diarized(
                replace(role, choice=replace(role.choice, speaker=None))
            ).voices
            raise several(cause, f"narrower labels or --{role.side}-speaker", diarized)

    def _features(self, speech: Speech) -> VoiceFeatures:
        if (key := (speech.channel, speech.intervals, bool(speech.pooled))) not in self._voices:
            with naming(self.recording.name):
                self._voices[key] = self.system.analyse(speech)
        return self._voices[key]
