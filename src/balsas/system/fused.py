"""A fusion: several systems whose log ratios are combined in a weighted sum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.backend.evidence import LogRatios
from balsas.backend.fusion import Weighting
from balsas.backend.tail import Tail
from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.errors import InputError
from balsas.core.speech import Condition, Speech
from balsas.methods.fusion import Fusion
from balsas.system.analyser import Analyser
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint


@dataclass(frozen=True)
class Fused(System):
    """A weighted fusion of calibrated systems.

    A member with too little to go on, as pitch has in a whisper, contributes nothing.
    """

    settings: Fusion
    members: Sequence[Calibrated]
    weighting: Weighting
    tail: Tail
    fingerprint: str = ""
    shared_words: float | None = None

    @property
    def recipe(self) -> Fusion:
        return self.settings

    @property
    def analysers(self) -> Sequence[Analyser]:
        return [member.analyser for member in self.members]

    def analyse(self, speech: Speech) -> VoiceFeatures:
        parts, refusals = [], []
        for member in self.members:
            try:
                parts.append(member.analyse(speech))
            except InputError as error:
                parts.append(VoiceFeatures({}, speech.condition))
                refusals.append(error)
        if len(refusals) == len(parts):
            raise refusals[0]
        return VoiceFeatures({}, speech.condition, tuple(parts))

    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        condition = Condition.pooled([voice.condition for voice in voices])
        parts = []
        for index, member in enumerate(self.members):
            own = [voice.member(index) for voice in voices if voice.member(index).bands]
            parts.append(member.pool(own) if own else VoiceFeatures({}, condition))
        return VoiceFeatures({}, condition, tuple(parts))

    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        return Voiceprint(
            members=tuple(m.enrol(voice.member(i)) for i, m in enumerate(self.members))
        )

    def prepare(self, voice: VoiceFeatures) -> Probe:
        return Probe(members=tuple(m.prepare(voice.member(i)) for i, m in enumerate(self.members)))

    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        return self.weighting.score(self.opinions(known, probe), shift)

    def opinions(self, known: Sequence[Voiceprint], probe: Probe) -> LogRatios:
        """Return each member's log ratios, with every field shaped (known, members)."""
        columns = np.zeros((len(LogRatios._fields), len(known), len(self.members)))
        for index, member in enumerate(self.members):
            rows = [row for row, one in enumerate(known) if one.members[index].sides]
            if probe.members[index].sides and rows:
                own = [known[row].members[index] for row in rows]
                columns[:, rows, index] = member.score(own, probe.members[index])
        return LogRatios(*columns)

    def pack(self, known: Voiceprint) -> Arrays:
        return nest_all((i, member.pack(known.members[i])) for i, member in enumerate(self.members))

    def unpack(self, arrays: Arrays) -> Voiceprint:
        return Voiceprint(
            members=tuple(m.unpack(unnest(i, arrays)) for i, m in enumerate(self.members))
        )

    def details(self, known: Voiceprint, probe: Probe) -> dict[str, Any]:
        scores = self.opinions([known], probe).score[0].tolist()
        return {
            "members": dict(
                zip(self.settings.members + self.settings.networks, scores, strict=True)
            )
        }
