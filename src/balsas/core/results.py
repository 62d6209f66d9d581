"""What commands return. `to_dict` gives the object that `--json` prints."""

from dataclasses import asdict, dataclass, field
from typing import Any

from balsas.core.findings import AudioFinding, is_read_in_part
from balsas.core.speech import Interval
from balsas.core.verbal import describe


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class ComparedRecording:
    """A recording as it went into a comparison."""

    path: str
    sha256: str
    seconds: float
    speech_seconds: float
    bandwidth_hz: float
    snr_db: float
    reverberation_seconds: float
    clarity_db: float


@dataclass(frozen=True)
class KnownRecording(ComparedRecording):
    channels: list[int]
    intervals: list[Interval]  # the speech that went into the voiceprint


@dataclass(frozen=True)
class ComparedVoice:
    name: str
    channel: int
    llr: float
    score: float
    speech_seconds: float
    intervals: list[Interval]
    says_text: bool | None = None  # where a text was given
    timeline: list[tuple[float, float]] | None = None  # (start, similarity), if the method has one
    members: dict[str, float] | None = None  # each one's own score, in a fusion


@dataclass(frozen=True)
class QuestionedRecording(ComparedRecording):
    speakers: list[ComparedVoice]


@dataclass(frozen=True)
class Comparison(Result):
    method: str
    settings: dict[str, Any]  # those that are not the method's defaults
    system: str  # its fingerprint
    llr: float  # natural logarithm, bounded by what the calibration data supports
    score: float  # the same without bounds, for ranking
    bounded: bool
    warnings: list[str]
    known: list[KnownRecording]
    questioned: QuestionedRecording
    diarizer: str
    findings: list[AudioFinding]

    @property
    def statement(self) -> str:
        if all(speaker.says_text is False for speaker in self.questioned.speakers):
            return "The questioned recording does not say the given text as the known speech does."
        return describe(
            self.llr, is_read_in_part=is_read_in_part(self.findings, self.questioned.path)
        )

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "statement": self.statement}


@dataclass(frozen=True)
class Turn:
    start: float
    end: float
    speaker: str
    channel: int


@dataclass(frozen=True)
class DiarizedSpeaker:
    name: str
    channel: int
    speech_seconds: float
    intervals: list[Interval]  # its turns


@dataclass(frozen=True)
class Diarization(Result):
    method: str
    path: str
    sha256: str
    seconds: float
    speakers: list[DiarizedSpeaker]
    turns: list[Turn]  # in order of time, with a speaker's short pauses bridged
    written: list[str]
    warnings: list[str]
    diarizer: str = ""
    overlaps: list[Interval] = field(default_factory=list)  # where two people talk in one channel
    findings: list[AudioFinding] = field(default_factory=list)


@dataclass(frozen=True)
class Figures:
    """Rates are in percent."""

    eer: float
    min_dcf: float
    cllr: float
    min_cllr: float
    frr_at_zero_far: float
    far_at_zero_frr: float


@dataclass(frozen=True)
class Performance(Figures):
    name: str
    intervals: dict[str, tuple[float, float]]  # 95%, for each of the figures; empty if unknown
    cmc: list[float]  # probes whose speaker is within the top 1, 2, …
    unscored: int


@dataclass(frozen=True)
class Evaluation(Result):
    target_trials: int
    nontarget_trials: int
    speakers: int
    prior: float
    results: list[Performance]
    plots: list[str]
    warnings: list[str]
