"""What the back end works on: a method's features, and the condition they were taken in."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.speech import Condition


class Distortion(NamedTuple):
    """One strongly distorting channel. Takes with equal values went through the same one."""

    family: str
    seed: int


@dataclass(frozen=True)
class TakeFeatures:
    features: Arrays
    condition: Condition


@dataclass(frozen=True)
class LabelledTake(TakeFeatures):
    speaker: str
    session: str
    sex: str
    population: str = ""
    language: str = ""
    is_private: bool = False  # so it must stay out of any cohort
    excerpt: int = 0  # a session's takes with one number are renderings of the same speech
    simulated: bool = False
    distortion: Distortion | None = None
    words: tuple[str, ...] = ()  # what it says, for a method that needs to know

    @property
    def peers(self) -> tuple[str, str, str]:
        """Population, language and sex: what a speaker shares with a plausible impostor."""
        return self.population, self.language, self.sex


def numbered(labels: Iterable[Hashable]) -> Array:
    """Each label as a number, from 0 on in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], int)
