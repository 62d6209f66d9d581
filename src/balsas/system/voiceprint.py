"""What a system makes of speech: its features, and from those a voiceprint or a probe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from balsas.backend.scoring import Side
from balsas.core.arrays import Array, Arrays
from balsas.core.method import WORDS
from balsas.core.speech import Condition
from balsas.core.words import Words


@dataclass(frozen=True)
class VoiceFeatures:
    """The features of one person's speech. Each kind of system fills in its own fields."""

    bands: Mapping[str, Arrays]  # a method's, in each band that the speech fills
    condition: Condition
    members: tuple["VoiceFeatures", ...] = ()  # a fusion's
    route: "VoiceFeatures | None" = (
        None  # those that a store's index goes by, if the method has no vector
    )
    text: Arrays = field(default_factory=dict)  # those that check given words

    def member(self, index: int) -> "VoiceFeatures":
        """The features of one member of a fusion, which are empty if it could make none."""
        bands = self.members[index].bands if index < len(self.members) else {}
        return VoiceFeatures(bands, self.condition)

    def saying(self, words: Words) -> "VoiceFeatures":
        """The same features, marked with the words that were spoken."""
        if not words:
            return self
        said = {WORDS: np.array(words)}
        return replace(
            self,
            bands={band: {**found, **said} for band, found in self.bands.items()},
            members=tuple(member.saying(words) for member in self.members),
            text={**self.text, **said} if self.text else {},
        )


@dataclass(frozen=True)
class Voiceprint:
    """The model of a known speaker."""

    models: Mapping[str, Arrays] = field(default_factory=dict)  # the method's, by band
    sides: Mapping[str, Side] = field(default_factory=dict)  # what the back end needs, by band
    members: tuple["Voiceprint", ...] = ()
    route: Array | None = None
    text: Arrays = field(default_factory=dict)
    shift: float = 0.0  # added to each of its log ratios in a store


@dataclass(frozen=True)
class Probe:
    """Questioned speech, ready to be scored against any number of voiceprints."""

    features: Mapping[str, Arrays] = field(default_factory=dict)  # by band
    sides: Mapping[str, Side] = field(default_factory=dict)
    members: tuple["Probe", ...] = ()
    route: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    text: Arrays = field(default_factory=dict)
