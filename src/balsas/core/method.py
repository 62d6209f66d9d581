"""The protocol that every recognition method follows, and the base of its settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from balsas.core.arrays import Array, Arrays
from balsas.core.speech import Condition, Speech

# Features may hold one array under this name: a vector in a space where the effects of a
# channel add to those of a voice. The back end then removes what it can of the channel.
VECTOR = "vector"
# The length of a network's embedding before it became the vector: a measure of its quality.
LENGTH = "length"
# Summary statistics of a whole take, from which a distortion can be detected.
STATISTICS = "statistics"
# Where it is known what a take says, its features hold the words under this name.
WORDS = "words"

_WIDE_FROM_HZ = 5000

# Scores a probe's features against prepared voiceprints. Higher means more alike, and each
# score depends on its own pair alone. It raises InputError if a pair cannot be scored.
Scorer = Callable[[Arrays], Array]


class Band(StrEnum):
    """The part of the spectrum that a method analyses."""

    NARROW = "narrow"  # what a telephone passes
    WIDE = "wide"

    def suits(self, condition: Condition) -> bool:
        return self is Band.NARROW or condition.bandwidth_hz >= _WIDE_FROM_HZ


def suitable_bands(bands: Sequence[Band], condition: Condition) -> list[Band]:
    """Return the first band, and those of the others that the recording's bandwidth covers."""
    return [bands[0], *(band for band in bands[1:] if band.suits(condition))]


@dataclass(frozen=True)
class Compute:
    """Run-time options: threads, precision and model files. They are not part of a system."""

    threads: int = 1
    exact: bool = True  # 32-bit arithmetic throughout
    network: Path | None = None  # in place of the one that would be found
    segmentation: Path | None = None
    is_pinned: bool = False  # whether those two are all the models that may be used
    networks: tuple[tuple[str, Path], ...] = ()  # where others are, by their names in the settings


@dataclass(frozen=True)
class Needs:
    """What a method requires of the training data and the back end."""

    # The least share of a population's speakers that `fit` needs. They never calibrate.
    background_share: float = 0.0
    keeps_background: bool = False  # whether single speakers' voiceprints are among its parameters
    background_takes: int = 1_500  # about as many are offered, from as many speakers as can be
    # Of the short or simulated takes. A slow method, or one that fails on those, needs fewer.
    take_share: float = 1.0
    cohort: int | None = None  # voiceprints; by default as many as their size allows
    channels: int = 36  # strongly distorting ones, each of which a dozen speakers share
    # Whether scores keep their scale as either take shortens, as cosines do.
    steady: bool = True
    text: bool = False  # whether both sides must say given words
    one_voice: bool = True  # whether a questioned conversation must be diarized first


class Method(Protocol):
    """A fitted method. It is safe to call from several threads."""

    def extract(self, speech: Speech) -> Arrays:
        """Compute one take's features. Raises InputError if it holds too little speech."""

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        """Merge the features of several takes of one speaker, as if they were one take."""

    def enrol(self, features: Arrays) -> Arrays:
        """Build a voiceprint (a speaker model) from features."""

    def compact(self, voiceprint: Arrays) -> Arrays:
        """Return a smaller approximation of a voiceprint, good enough for a cohort."""

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer: ...

    def parameters(self) -> Arrays:
        """Return the trained arrays from which `Recipe.restore` rebuilds this method."""


@runtime_checkable
class Timed(Protocol):
    """A method that can also say which parts of a probe resemble the voiceprint."""

    def timeline(self, voiceprint: Arrays, probe: Arrays) -> Array:
        """Score a probe over time, as rows of (start in seconds, similarity)."""


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass whose fields are what `--set` may change."""

    name: ClassVar[str]
    summary: ClassVar[str]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # each ships calibrated

    @property
    def scoring_settings(self) -> set[str]:
        """The names of the settings that can be changed without fitting again."""
        return set()


@dataclass(frozen=True)
class Recipe(Settings, ABC):
    """A method's settings, from which `fit` or `restore` builds the `Method`."""

    # A pair is compared in the last band that suits both sides, or else in the first.
    bands: ClassVar[tuple[Band, ...]] = (Band.NARROW, Band.WIDE)

    @property
    def needs(self) -> Needs:
        return Needs()

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        """Train the method on background speech. By default there is nothing to learn."""
        return self.restore({}, band, compute)

    @abstractmethod
    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method: ...
