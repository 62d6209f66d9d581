"""What a live call reports."""

from dataclasses import dataclass
from typing import Literal

from balsas.core.results import Result
from balsas.gallery.results import Alert, Enrolment

Decision = Literal["undecided", "accepted", "rejected"]


@dataclass(frozen=True)
class Update(Result):
    """The state of a call. A decision, once made, stays."""

    seconds: float  # of audio so far
    speech_seconds: float
    decision: Decision
    llr: float | None  # None until there is speech to judge
    alerts: list[Alert]  # all so far
    speaker: str | None  # who is claimed or, without a claim, identified
    reason: str | None  # for a rejection
    score: float | None
    threshold: float | None
    method: str
    final: bool = False
    enrolment: Enrolment | None = None
