"""What commands ask of a system, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from balsas.audio.detector import VoiceActivityDetector
from balsas.backend.evidence import LogRatios, any_of
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.method import Recipe
from balsas.core.speech import Speech
from balsas.methods.registry import AnyRecipe
from balsas.system.analyser import Analyser
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint


class System(ABC):
    """From speech to voices, and from pairs of voices to ratios. Safe for several threads."""

    fingerprint: str = ""  # of a system that has been stored
    shared_words: float | None = None  # its own shift for given words, if not its method's

    @property
    @abstractmethod
    def recipe(self) -> AnyRecipe: ...

    @property
    @abstractmethod
    def analysers(self) -> Sequence[Analyser]:
        """Those that judge the voice."""

    @property
    def detector(self) -> VoiceActivityDetector:
        return self.analysers[0].detector

    @abstractmethod
    def analyse(self, speech: Speech) -> VoiceFeatures: ...

    @abstractmethod
    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        """Several takes of one voice as a single one."""

    @abstractmethod
    def enrol(self, voice: VoiceFeatures) -> Voiceprint: ...

    @abstractmethod
    def prepare(self, voice: VoiceFeatures) -> Probe: ...

    @abstractmethod
    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        """`shift` is added to each log ratio before it is bounded."""

    @staticmethod
    def any_of(llrs: Array) -> Array:
        return any_of(llrs)

    def details(self, known: Voiceprint, probe: Probe) -> dict[str, Any]:
        """What else can be said of one pair, as fields of `Speaker`."""
        return {}

    def agreement(self, first: VoiceFeatures, second: VoiceFeatures) -> float:
        """The unbounded log ratio of one pair; 0 if it cannot be scored."""
        known, probe = self.enrol(first), self.prepare(second)
        try:
            return float(self.score([known], probe).score[0])
        except InputError:
            return 0.0


class Analysing(System):
    """A system that rests on one method."""

    analyser: Analyser

    @property
    def recipe(self) -> Recipe:
        return self.analyser.recipe

    @property
    def analysers(self) -> Sequence[Analyser]:
        return [self.analyser]

    def analyse(self, speech: Speech) -> VoiceFeatures:
        return self.analyser.analyse(speech)

    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        return self.analyser.pool(voices)
