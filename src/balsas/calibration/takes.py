"""What the back end works on: a method's features, and the condition they were taken in."""

from dataclasses import dataclass

from balsas.core.arrays import Arrays
from balsas.core.speech import Condition


@dataclass(frozen=True)
class Take:
    features: Arrays
    condition: Condition


@dataclass(frozen=True)
class LabelledTake(Take):
    speaker: str
    session: str
    sex: str
    simulated: bool = False
    oddity: str = ""  # the rare distortion it went through; such takes serve in the cohort alone
    words: tuple[str, ...] = ()  # what it says, for a method that needs to know
