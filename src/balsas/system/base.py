"""The interface that every kind of system offers to commands."""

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
    """Extracts features from speech, enrols voiceprints and scores probes. Thread-safe."""

    fingerprint: str = ""  # of a system that has been stored
    shared_words: float | None = None  # its own shift for given words, if not its method's

    @property
    @abstractmethod
    def recipe(self) -> AnyRecipe:
        """The method and settings that the system was built from."""

    @property
    @abstractmethod
    def analysers(self) -> Sequence[Analyser]:
        """The analysers whose features are used to compare speakers."""

    @property
    def detector(self) -> VoiceActivityDetector:
        return self.analysers[0].detector

    @abstractmethod
    def analyse(self, speech: Speech) -> VoiceFeatures:
        """Extract the features of one person's speech."""

    @abstractmethod
    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        """Combine the features of several takes of one voice into those of a single take."""

    @abstractmethod
    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        """Build the voiceprint of a known speaker from their features."""

    @abstractmethod
    def prepare(self, voice: VoiceFeatures) -> Probe:
        """Turn the features of questioned speech into a probe, ready to be scored."""

    @abstractmethod
    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        """Score a probe against each known voiceprint.

        `shift` is added to each log ratio before it is bounded.
        """

    @staticmethod
    def any_of(llrs: Array) -> Array:
        """Combine the llrs of several voices, along the first axis, into one for any of them."""
        return any_of(llrs)

    def details(self, known: Voiceprint, probe: Probe) -> dict[str, Any]:
        """Return further results for one pair, as fields of `Speaker`."""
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
