"""What a comparison of transcripts returns."""

from dataclasses import dataclass
from typing import Any

from balsas.core.results import Result
from balsas.core.verbal import describe


@dataclass(frozen=True)
class WeighedTerm:
    """A word or a pair of words, and what it added to the unbounded log ratio."""

    text: str
    weight: float  # positive for the same speaker
    known_count: int
    questioned_count: int
    population_rate: float  # per word


@dataclass(frozen=True)
class KnownTranscript:
    path: str
    sha256: str
    speaker: str
    words: int


@dataclass(frozen=True)
class ComparedSpeaker:
    name: str
    llr: float
    score: float
    words: int
    terms: list[WeighedTerm]  # those that weighed most


@dataclass(frozen=True)
class QuestionedTranscript:
    path: str
    sha256: str
    words: int
    speakers: list[ComparedSpeaker]


@dataclass(frozen=True)
class TranscriptComparison(Result):
    method: str
    settings: dict[str, Any]  # always empty; as in a comparison of recordings
    system: str  # its fingerprint
    llr: float  # natural logarithm, bounded by what the calibration data supports
    score: float  # the same without bounds, for ranking
    bounded: bool
    warnings: list[str]
    known: list[KnownTranscript]
    questioned: QuestionedTranscript

    @property
    def statement(self) -> str:
        return describe(self.llr).replace("questioned recording", "questioned transcript")

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "statement": self.statement}
