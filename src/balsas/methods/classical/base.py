"""The front end on which the classical models make the fewest errors."""

from dataclasses import dataclass

from balsas.methods.frames.adapter import FrameRecipe
from balsas.methods.frames.front_end import Features, Normalisation


@dataclass(frozen=True)
class Classical(FrameRecipe):
    features: Features = ("lpcc",)
    normalise: Normalisation = "variance"
