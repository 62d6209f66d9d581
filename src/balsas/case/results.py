"""What a case finds. `result.json` holds it, and the report's template words it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from balsas.core.results import DiarizedSpeaker, Figures, Result
from balsas.core.speech import Condition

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


@dataclass(frozen=True)
class Simulation:
    """How the population was brought to one exhibit's condition."""

    exhibit: str
    codecs: list[str]
    added_noise: bool
    added_room: bool
    clipped: bool
    reached: Condition  # the median over the population's takes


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


@dataclass(frozen=True)
class Difference:
    part: Literal["exhibit", "population", "system", "number", "output"]
    message: str


@dataclass(frozen=True)
class CaseVerification(Result):
    verified: bool
    differences: list[Difference]
    warnings: list[str]
