"""One diarized speaker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from balsas.audio.parts import part_of
from balsas.audio.recording import Recording
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import Interval, Speech
from balsas.core.turns import spell_times


@dataclass(frozen=True)
class Voice:
    """One voice of a recording."""

    name: str
    speech: Speech  # what is compared
    turns: Sequence[Interval] = ()  # with what it says at the same time as another
    is_clearly_other: bool = False  # than the voice that talks most in its channel

    @property
    def seconds(self) -> float:
        return self.speech.condition.speech_seconds

    def within(self, spans: Sequence[Interval]) -> "Voice | None":
        part = part_of(self.speech, spans)
        if part and part.intervals == self.speech.intervals:
            return self
        return replace(self, speech=part) if part else None

    def finding(self, code: Code, recording: Recording) -> AudioFinding:
        speech = self.speech
        return AudioFinding(
            code, recording.name, [*speech.intervals], speech.channel, self.seconds, self.name
        )

    def __str__(self) -> str:
        times = spell_times(self.speech.intervals)
        return f"{self.name} (channel {self.speech.channel}; {self.seconds:.1f} s; at {times})"
