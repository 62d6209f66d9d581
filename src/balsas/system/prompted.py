"""A system that also checks whether the questioned speech says the given words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from balsas.backend.evidence import LogRatios
from balsas.core.arrays import Array
from balsas.core.speech import Speech
from balsas.methods.registry import AnyRecipe
from balsas.methods.text.adapter import TextMethod
from balsas.system.analyser import Analyser
from balsas.system.base import System
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint

# The check fails for about one right prompt in a hundred.
_WRONG_WORDS_LLR = -np.log(100)


@dataclass(frozen=True)
class Prompted(System):
    """A system in which `voice` scores the speaker and `checker` verifies the words.

    Wrong words cap the ratio at 1/100.
    """

    voice: System
    checker: TextMethod
    # People sound more alike when they say the same words than in the speech that a free-text
    # system was calibrated on. This takes the difference back.
    shift: float
    fingerprint: str = ""

    @property
    def recipe(self) -> AnyRecipe:
        return self.voice.recipe

    @property
    def analysers(self) -> Sequence[Analyser]:
        return self.voice.analysers

    def analyse(self, speech: Speech) -> VoiceFeatures:
        return replace(self.voice.analyse(speech), text=self.checker.extract(speech))

    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        return replace(self.voice.pool(voices), text=self.checker.pool([v.text for v in voices]))

    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        return replace(self.voice.enrol(voice), text=self.checker.enrol(voice.text))

    def prepare(self, voice: VoiceFeatures) -> Probe:
        return replace(self.voice.prepare(voice), text=voice.text)

    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        right = np.array([self.checker.says_its_words(one.text, probe.text) for one in known])
        found = self.voice.score(known, probe, shift + self.shift)

        def overruled(values: Array) -> Array:
            return np.where(right, values, np.minimum(values, _WRONG_WORDS_LLR))

        return found._replace(
            score=overruled(found.score), llr=overruled(found.llr), at_bound=found.at_bound * right
        )

    def details(self, known: Voiceprint, probe: Probe) -> dict[str, Any]:
        says_text = self.checker.says_its_words(known.text, probe.text)
        return {**self.voice.details(known, probe), "says_text": says_text}

    def agreement(self, first: VoiceFeatures, second: VoiceFeatures) -> float:
        return self.voice.agreement(first, second)
