"""What an archive answers. `to_dict` gives the object that `--json` prints."""

from dataclasses import dataclass, field
from typing import Any

from balsas.core.errors import BalsasError
from balsas.core.results import Result
from balsas.core.speech import Interval

LEADS = "Hits are leads, not evidence."


@dataclass(frozen=True)
class Indexing(Result):
    """The result of one run of `index`: counts of files by outcome, and the voices added."""

    method: str
    indexed: int = 0
    unchanged: int = 0
    known: int = 0  # new or touched, but with a content that was there already
    moved: int = 0
    missing: int = 0
    passed_over: int = 0
    unusable: int = 0
    voices: int = 0
    seconds: float = 0.0
    refusals: list[BalsasError] = field(default_factory=list)  # the first thousand
    warnings: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "refusals": [error.to_dict()["error"] for error in self.refusals]}


@dataclass(frozen=True)
class Hit:
    path: str
    llr: float  # for any of the recording's voices
    score: float
    intervals: list[Interval]  # of the likeliest voice
    voice: str
    channel: int
    speech_seconds: float
    sha256: str
    missing: bool
    copies: list[str]


@dataclass(frozen=True)
class Search(Result):
    method: str
    hits: list[Hit]
    recordings: int
    expected_false_hits: float
    search: str
    written: list[str]
    warnings: list[str]
    note: str = LEADS


@dataclass(frozen=True)
class Occurrence:
    name: str
    hits: list[Hit]


@dataclass(frozen=True)
class Occurrences(Result):
    method: str
    speakers: list[Occurrence]
    recordings: int
    warnings: list[str]
    note: str = LEADS


@dataclass(frozen=True)
class FileEntry:
    path: str
    sha256: str
    seconds: float
    voices: int
    missing: bool
    error: dict[str, str] | None
    diarizer: str | None


@dataclass(frozen=True)
class Contents(Result):
    method: str
    system: str
    files: list[FileEntry]


@dataclass(frozen=True)
class ArchiveCheck(Result):
    ok: bool
    recordings: int
    voices: int
    warnings: list[str]
