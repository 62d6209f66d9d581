"""Any system for the voice, with a check that the questioned speech says the given words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from balsas.backend.evidence import Weighed
from balsas.core.arrays import Array, Arrays, nest
from balsas.core.speech import Speech
from balsas.methods.registry import AnyRecipe
from balsas.methods.text.adapter import TextMethod
from balsas.system.analyser import Analyser, Voice
from balsas.system.base import Enrolment, Probe, System

_VOICE, TEXT = "voice", "text"
# The check fails for about one right prompt in a hundred.
_WRONG_WORDS_LLR = -np.log(100)


@dataclass(frozen=True)
class Prompted(System):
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

    def analyse(self, speech: Speech) -> Voice:
        return _joined(self.voice.analyse(speech), self.checker.extract(speech))

    def pool(self, voices: Sequence[Voice]) -> Voice:
        texts = self.checker.pool([voice.features[TEXT] for voice in voices])
        return _joined(self.voice.pool([voice.part(_VOICE) for voice in voices]), texts)

    def enrol(self, voice: Voice) -> tuple[Enrolment, Arrays]:
        return self.voice.enrol(voice.part(_VOICE)), self.checker.enrol(voice.features[TEXT])

    def prepare(self, voice: Voice) -> tuple[Probe, Arrays]:
        return self.voice.prepare(voice.part(_VOICE)), voice.features[TEXT]

    def weigh(
        self,
        known: Sequence[tuple[Enrolment, Arrays]],
        probe: tuple[Probe, Arrays],
        shift: float = 0.0,
    ) -> Weighed:
        right = np.array([self.checker.says_its_words(words, probe[1]) for _, words in known])
        found = self.voice.weigh([one for one, _ in known], probe[0], shift + self.shift)

        def overruled(values: Array) -> Array:
            return np.where(right, values, np.minimum(values, _WRONG_WORDS_LLR))

        return found._replace(
            score=overruled(found.score), llr=overruled(found.llr), at_bound=found.at_bound * right
        )

    def details(
        self, known: tuple[Enrolment, Arrays], probe: tuple[Probe, Arrays]
    ) -> dict[str, Any]:
        says_text = self.checker.says_its_words(known[1], probe[1])
        return {**self.voice.details(known[0], probe[0]), "says_text": says_text}

    def agreement(self, first: Voice, second: Voice) -> float:
        return self.voice.agreement(first.part(_VOICE), second.part(_VOICE))


def _joined(voice: Voice, text: Arrays) -> Voice:
    return Voice({**nest(_VOICE, voice.features), TEXT: text}, voice.condition)


def without_check(voice: Voice) -> Voice:
    """As the system for the voice alone takes it, with the text's features kept beside."""
    return Voice({**voice.part(_VOICE).features, TEXT: voice.features[TEXT]}, voice.condition)


def with_check(voice: Voice) -> Voice:
    return _joined(voice, voice.features[TEXT])
