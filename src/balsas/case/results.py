"""What a case finds. `result.json` holds it, and the report's template words it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from balsas.core.results import DiarizedSpeaker, Figures, Result
from balsas.core.speech import Condition
from balsas.words.results import WeighedTerm

FORMAT = 2

Outcome = Literal["ratio", "unsuitable", "not_validated"]


@dataclass(frozen=True)
class Flag:
    """A caveat on a finding, which the report's template puts into words."""

    code: str
    subject: str = ""  # an exhibit, or a voice in one
    value: float | None = None


@dataclass(frozen=True)
class VoiceRecord(DiarizedSpeaker):
    used: bool


@dataclass(frozen=True)
class TranscriptRecord:
    path: str  # as the case file has it
    sha256: str
    speaker: str | None  # whose lines the examiner chose


@dataclass(frozen=True)
class ExhibitRecord:
    id: str
    path: str  # as the case file has it
    sha256: str
    container: str
    codec: str
    rate: int
    channels: int
    seconds: float
    clipping: float
    condition: Condition | None  # of the speech that is used
    chosen_by: Literal["program", "examiner"]
    voices: list[VoiceRecord]
    provenance: str = ""
    notes: str = ""  # from listening
    transcript: TranscriptRecord | None = None


@dataclass(frozen=True)
class Simulation:
    """How the population was brought to one exhibit's condition."""

    exhibit: str
    codecs: list[str]
    added_noise: bool
    added_room: bool
    clipped: bool
    reached: Condition  # the median over the population's takes
    processing: list[str] = field(default_factory=list)  # that the examiner named


@dataclass(frozen=True)
class CaseValidation(Figures):
    """A method's performance on the population. Rates are percentages; bounds are natural logs."""

    speakers: int
    returning_speakers: int
    same_speaker_pairs: int
    different_speaker_pairs: int
    independent_pairs: tuple[int, int]  # of one speaker's sessions, and of speakers
    misleading_same_speaker: float
    misleading_different_speaker: float
    intervals: dict[str, tuple[float, float]]  # 95%
    empirical_bounds: tuple[float, float]
    bounds: tuple[float, float]
    voices: int
    joint: tuple[float, float]  # the slope and offset for "any of the voices"
    simulations: list[Simulation]
    bound_ratios: tuple[float, float] | None = None  # as `Finding.ratio`


@dataclass(frozen=True)
class VoiceFinding:
    """One of the questioned voices, validated at its own length."""

    name: str
    speech_seconds: float
    llr: float
    ratio: float
    cllr: float
    system: str = ""  # its file in the finding's folder


@dataclass(frozen=True)
class WordSpeaker:
    """One of the speakers of a questioned transcript, weighed alone."""

    name: str
    words: int
    llr: float
    ratio: float


@dataclass(frozen=True)
class WordEvidence:
    """What a ratio from word frequencies rests on."""

    counts: tuple[int, int]  # of the known and the questioned words
    validated_counts: tuple[int, int]  # fewer, if the population's transcripts are shorter
    terms: list[WeighedTerm]  # those that weighed most
    speakers: list[WordSpeaker] = field(default_factory=list)  # the rest describes the first


@dataclass(frozen=True)
class Measure:
    """One trait of a voice, beside the middle nine tenths of the population's speakers."""

    exhibit: str
    voice: str
    trait: str
    value: float
    low: float
    high: float
    is_outside: bool  # so far that the validation says nothing about the voice


@dataclass(frozen=True)
class Annex:
    """The acoustic-phonetic measurements that go with one questioned exhibit."""

    questioned: str
    picture: str
    measures: list[Measure]


@dataclass(frozen=True)
class Finding:
    """The outcome for one questioned exhibit and one method."""

    questioned: str  # the exhibit's id
    method: str
    settings: dict[str, Any]
    is_second_opinion: bool
    outcome: Outcome
    flags: list[Flag]
    folder: str | None = None  # with its system, scores and plots
    system: str | None = None
    validation: CaseValidation | None = None
    llr: float | None = None
    score: float | None = None
    bounded: bool = False
    ratio: float | None = None  # to two figures; its reciprocal if `llr` is negative
    band: int | None = None  # of the verbal scale
    voices: dict[str, float] = field(default_factory=dict)  # each one's own llr
    by_voice: list[VoiceFinding] = field(default_factory=list)
    # The same-speaker test pairs with a ratio as low, and the different-speaker ones as high.
    reached: tuple[int, int] | None = None
    words: WordEvidence | None = None


@dataclass(frozen=True)
class PopulationRecord:
    path: str
    sha256: str  # over its files' hashes and labels
    description: str
    filter: dict[str, list[str]]
    sexes: list[str]  # with "" if some are not given
    speakers: int
    returning_speakers: int
    sessions: int
    files: int


@dataclass(frozen=True)
class CaseResult(Result):
    """Everything that a case found, as `result.json` holds it.

    `outcome` and `llr` repeat the main finding, if there is just one questioned exhibit.
    """

    format: int
    title: str
    outcome: Outcome | None
    llr: float | None
    method: str
    examiner: str
    question: str
    propositions: dict[str, str] | None
    date: str
    scale: list[tuple[float | None, str]]
    known: list[ExhibitRecord]
    questioned: list[ExhibitRecord]
    population: PopulationRecord
    findings: list[Finding]
    software: dict[str, str]
    network: str | None  # its SHA-256
    noise: str | None  # the folder of noises, if the examiner gave one
    warnings: list[str]
    diarizer: str | None = None  # format 1 names none
    segmentation: str | None = None  # that model's SHA-256
    annexes: list[Annex] = field(default_factory=list)
    reference: str = ""
    qualifications: str = ""
    listening_notes: str = ""
    declaration: str = ""
    signature: str = ""  # what stands under the line


@dataclass(frozen=True)
class Difference:
    part: Literal["exhibit", "population", "system", "number", "output"]
    message: str


@dataclass(frozen=True)
class CaseVerification(Result):
    verified: bool
    differences: list[Difference]
    warnings: list[str]
