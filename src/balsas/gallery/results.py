"""What a gallery answers. `to_dict` gives the object that `--json` prints."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from balsas.core.errors import BalsasError
from balsas.core.findings import AudioFinding
from balsas.core.results import DiarizedSpeaker, Result


@dataclass(frozen=True)
class Alert:
    """Something about a voice that a program should act on."""

    kind: Literal["watch_list", "speaker_changed", "replayed"]
    watch_list: str | None = None
    speaker: str | None = None  # who is on the list, or who was claimed
    llr: float | None = None
    score: float | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    voice: str | None = None  # of a recording, or the name under which it was enrolled
    seconds: float | None = None  # into a live call

    def __str__(self) -> str:
        subject = f"{self.voice}: sounds" if self.voice else "the voice sounds"
        return f"{subject} like {self.speaker!r}, who is on the watch-list {self.watch_list!r}"


@dataclass(frozen=True)
class WatchList:
    name: str
    false_alarm: float
    speakers: int


@dataclass(frozen=True)
class WatchLists(Result):
    watch_lists: list[WatchList]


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
    watch_lists: list[str]

    @property
    def speech_seconds(self) -> float:
        return sum(take.speech_seconds for take in self.takes)


@dataclass(frozen=True)
class Listing(Result):
    method: str
    system: str
    speakers: list[SpeakerEntry]
    total: int  # that match, on all pages
    next: str | None  # the `after` of the next page, if there is one


@dataclass(frozen=True)
class Enrolment(Result):
    method: str
    speaker: str
    added: list[TakeEntry]
    takes: int  # that the speaker now has
    speech_seconds: float
    warnings: list[str]
    alerts: list[Alert]


@dataclass(frozen=True)
class Import(Result):
    method: str
    speakers: int  # who got a take
    takes: int  # that were added
    refusals: list[BalsasError]
    warnings: list[str]
    alerts: list[Alert] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        refusals = [error.to_dict()["error"] for error in self.refusals]
        return {**vars(self), "refusals": refusals, "alerts": [*map(vars, self.alerts)]}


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
    alerts: list[Alert] = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    name: str
    llr: float
    score: float
    svm: float | None = None
    wording: str | None = None  # of a closed-set ratio
    metadata: dict[str, str] = field(default_factory=dict)
    watch_lists: list[str] = field(default_factory=list)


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
    alerts: list[Alert]  # for any of the voices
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
