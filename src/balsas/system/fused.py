"""Several systems whose ratios are weighed together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.backend.evidence import Weighed
from balsas.backend.fusion import Weighting
from balsas.backend.tail import Tail
from balsas.core.arrays import Arrays, nest_all, unnest
from balsas.core.errors import InputError
from balsas.core.speech import Condition, Speech
from balsas.methods.fusion import Fusion
from balsas.system.analyser import Analyser, Voice
from balsas.system.base import System
from balsas.system.calibrated import Calibrated, Enrolled, Sides


@dataclass(frozen=True)
class Fused(System):
    """A member that has too little to go on, as pitch has in a whisper, gives no opinion."""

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

    def analyse(self, speech: Speech) -> Voice:
        parts, refusals = {}, []
        for index, member in enumerate(self.members):
            try:
                parts[index] = member.analyse(speech).features
            except InputError as error:
                refusals.append(error)
        if not parts:
            raise refusals[0]
        return Voice(nest_all(parts.items()), speech.condition)

    def pool(self, voices: Sequence[Voice]) -> Voice:
        parts = {
            index: member.pool(own).features
            for index, member in enumerate(self.members)
            if (own := [part for voice in voices if (part := voice.part(index)).features])
        }
        return Voice(nest_all(parts.items()), Condition.pooled([v.condition for v in voices]))

    def enrol(self, voice: Voice) -> list[Enrolled]:
        return [member.enrol(voice.part(index)) for index, member in enumerate(self.members)]

    def prepare(self, voice: Voice) -> list[Sides]:
        return [member.prepare(voice.part(index)) for index, member in enumerate(self.members)]

    def weigh(
        self, known: Sequence[list[Enrolled]], probe: list[Sides], shift: float = 0.0
    ) -> Weighed:
        return self.weighting.weigh(self.opinions(known, probe), shift)

    def opinions(self, known: Sequence[list[Enrolled]], probe: list[Sides]) -> Weighed:
        """With each field shaped (known, members)."""
        columns = np.zeros((len(Weighed._fields), len(known), len(self.members)))
        for index, member in enumerate(self.members):
            if probe[index] and (rows := [i for i, one in enumerate(known) if one[index].sides]):
                own = [known[row][index] for row in rows]
                columns[:, rows, index] = member.weigh(own, probe[index])
        return Weighed(*columns)

    def pack(self, known: list[Enrolled]) -> Arrays:
        return nest_all((i, member.pack(known[i])) for i, member in enumerate(self.members))

    def unpack(self, arrays: Arrays) -> list[Enrolled]:
        return [member.unpack(unnest(i, arrays)) for i, member in enumerate(self.members)]

    def details(self, known: list[Enrolled], probe: list[Sides]) -> dict[str, Any]:
        scores = self.opinions([known], probe).score[0].tolist()
        return {"members": dict(zip(self.settings.members, scores, strict=True))}
