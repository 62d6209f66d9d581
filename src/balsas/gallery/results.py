"""What a gallery answers. `to_dict` gives the object that `--json` prints."""

from dataclasses import dataclass
from typing import Any, Self

from balsas.core.errors import BalsasError
from balsas.core.findings import AudioFinding
from balsas.core.results import DiarizedSpeaker, Result


@dataclass(frozen=True)
class TakeEntry:
    id: str
    path: str
    sha256: str
    speech_seconds: float
    text: str | None
    added: str
    diarizer: str | None  # unknown for a take of format 1

    @classmethod
    def of(cls, key: str, origin: dict[str, Any]) -> Self:
        first = origin["files"][0]
        text = " ".join(word for file in origin["files"] for word in file["words"]) or None
        facts = origin["seconds"], text, origin["added"], origin.get("diarizer")
        return cls(key, first["path"], first["sha256"], *facts)


@dataclass(frozen=True)
class SpeakerEntry:
    name: str
    metadata: dict[str, str]
    takes: list[TakeEntry]

    @property
    def speech_seconds(self) -> float:
        return sum(take.speech_seconds for take in self.takes)


@dataclass(frozen=True)
class Listing(Result):
    method: str
    system: str
    speakers: list[SpeakerEntry]


@dataclass(frozen=True)
class Enrolment(Result):
    method: str
    speaker: str
    added: list[TakeEntry]
    takes: int  # that the speaker now has
    speech_seconds: float
    warnings: list[str]


@dataclass(frozen=True)
class Import(Result):
    method: str
    speakers: int  # who got a take
    takes: int  # that were added
    refusals: list[BalsasError]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "refusals": [error.to_dict()["error"] for error in self.refusals]}


@dataclass(frozen=True)
class Removal(Result):
    speaker: str
    removed: list[TakeEntry]
    takes: int  # that are left; with none, the speaker is gone


@dataclass(frozen=True)
class Prompt(Result):
    speaker: str
    prompt: str
    digits: str
    seconds: int  # for which it is good


@dataclass(frozen=True)
class Verification(Result):
    method: str
    speaker: str
    accepted: bool
    reason: str | None  # why it is not
    llr: float
    score: float
    false_accept: float
    threshold: float  # for `score`
    extrapolated: bool
    says_text: bool | None
    speech_seconds: float
    warnings: list[str]
    diarizer: str
    findings: list[AudioFinding]


@dataclass(frozen=True)
class Candidate:
    name: str
    llr: float
    score: float
    svm: float | None = None
    wording: str | None = None  # of a closed-set ratio


@dataclass(frozen=True)
class IdentifiedVoice(DiarizedSpeaker):
    speaker: str | None
    reason: str | None  # why it is unknown
    threshold: float | None  # for the best candidate's score
    candidates: list[Candidate]
    models_scored: int


@dataclass(frozen=True)
class Identification(Result):
    """The answer for each voice. `speaker` and `candidates` repeat the strongest of them."""

    method: str
    speaker: str | None
    candidates: list[Candidate]
    false_alarm: float | None  # None for a closed set
    threshold: float | None
    extrapolated: bool
    search: str
    enrolled: int
    voices: list[IdentifiedVoice]
    warnings: list[str]
    diarizer: str
    findings: list[AudioFinding]


@dataclass(frozen=True)
class Reorganisation(Result):
    speakers: int
    indexes: list[str]
    depth_before: int | None  # of the tree, where there is one
    depth: int | None


@dataclass(frozen=True)
class Check(Result):
    ok: bool
    speakers: int
    takes: int
    warnings: list[str]
