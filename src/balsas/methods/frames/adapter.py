"""The adapter that makes a whole method of any model of frames."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from balsas.core.arrays import Array, Arrays, single_precision
from balsas.core.errors import InputError
from balsas.core.method import Band, Compute, Method, Needs, Recipe, Scorer
from balsas.core.speech import Speech
from balsas.learn.mixture import FRAMES_PER_COMPONENT, Mixture
from balsas.learn.vectors import coarsen_columns
from balsas.methods.frames.front_end import FrontEnd

FrameScorer = Callable[[Array], Array]

_MAX_BACKGROUND_FRAMES = 400_000


@dataclass(frozen=True)
class FrameRecipe(FrontEnd, Recipe):
    """The base of frame-based models: front-end settings, and the model's own operations.

    `learnt` is always what `learn` returned.
    """

    @property
    def needs(self) -> Needs:
        return Needs(take_share=1 / 4, cohort=120, steady=False)

    def least_frames(self, dimensions: int) -> int:
        return 1

    def learn(self, background: Iterator[Array]) -> Arrays:
        """Learn shared parameters from background speakers' takes; by default, none."""
        return {}

    @abstractmethod
    def enrol(self, frames: Array, learnt: Arrays) -> Arrays: ...

    @abstractmethod
    def scorer(self, voiceprints: Sequence[Arrays], learnt: Arrays) -> FrameScorer: ...

    def compact(self, voiceprint: Arrays) -> Arrays:
        return compact_tables(voiceprint)

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        return self.restore(self.learn(self.takes(background, band)), band, compute)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        return FrameMethod(self, band, parameters, single_precision(parameters))


@dataclass(frozen=True)
class FrameMethod:
    recipe: FrameRecipe
    band: Band
    stored: Arrays
    learnt: Arrays

    def extract(self, speech: Speech) -> Arrays:
        frames = self.recipe.frames(speech, self.band)
        if len(frames) < (least := self.recipe.least_frames(frames.shape[1])):
            message = f"{self.recipe.name} needs {least} usable frames, and has {len(frames)}"
            raise InputError("too_short", message)
        return {"frames": frames}

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        return concatenated(takes)

    def enrol(self, features: Arrays) -> Arrays:
        return self.recipe.enrol(features["frames"], self.learnt)

    def compact(self, voiceprint: Arrays) -> Arrays:
        return self.recipe.compact(voiceprint)

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        score = self.recipe.scorer([single_precision(one) for one in voiceprints], self.learnt)
        return lambda probe: score(probe["frames"])

    def parameters(self) -> Arrays:
        return self.stored


def concatenated(takes: Sequence[Arrays]) -> dict[str, Array]:
    return {name: np.concatenate([take[name] for take in takes]) for name in takes[0]}


def compact_tables(voiceprint: Arrays, *, steps: float = 4) -> Arrays:
    """Round a voiceprint's arrays coarsely, so that a cohort of them takes little space."""
    return {
        name: coarsen_columns(array, steps=steps)
        if array.ndim == 2 and len(array)
        else array.astype(np.float16)
        for name, array in voiceprint.items()
    }


def fit_background(pieces: Iterable[Array], components: int) -> Mixture:
    return Mixture.fit(
        gather(pieces, FRAMES_PER_COMPONENT * components), components, rng=np.random.default_rng(0)
    )


def gather(pieces: Iterable[Array], least: int, most: int = _MAX_BACKGROUND_FRAMES) -> Array:
    """Concatenate pieces until there are `most` frames. Raises InputError under `least`."""
    held, count = [], 0
    for piece in pieces:
        held.append(piece)
        if (count := count + len(piece)) >= most:
            break
    if count < least:
        message = f"the background model needs {least} frames of speech, and has {count}"
        raise InputError("bad_population", message)
    return np.concatenate(held)
