"""Five mixtures that give each frame a phonetic class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from balsas.core.arrays import Array, Arrays, nest_all, pack, unnest, unpack
from balsas.core.errors import InputError
from balsas.core.method import Band
from balsas.core.speech import HOP, Block
from balsas.dsp.framing import frame
from balsas.formats.npz import read_npz, write_npz
from balsas.learn.mixture import FRAMES_PER_COMPONENT, Mixture
from balsas.methods.frames.analysis import FrameAnalysis
from balsas.methods.phonetic.labels import NON_SPEECH
from balsas.parameters import parameter_file

NAME = "phonetic-classes"
_COMPONENTS = 10
_FRAME_SECONDS = 0.02


def classifier_input(block: Block, band: Band) -> Array:
    """Each 20 ms frame's level in dB below the loud speech, and its 13 MFCCs."""
    cepstra = FrameAnalysis(block.samples, band, 13, _FRAME_SECONDS).mel_cepstra[:, 1:]
    frames = frame(block.samples, length=2 * HOP, hop=HOP)
    levels = 10 * np.log10(np.vecdot(frames, frames) + 1e-12)
    spoken = np.flatnonzero(block.is_speech[: len(levels)])
    if len(spoken):
        levels = np.maximum(levels - np.quantile(levels[spoken], 0.95), -50)
        cepstra = cepstra - cepstra[spoken].mean(axis=0)
    return np.column_stack([levels, cepstra])


@dataclass(frozen=True)
class Classifier:
    mixtures: tuple[Mixture, ...]  # each with its weights scaled by its class's share

    @classmethod
    def fit(cls, examples: Iterable[tuple[Array, Array]]) -> Self:
        """Fit a mixture for each class, from pairs of `classifier_input` and labels."""
        frames, labels = map(np.concatenate, zip(*examples, strict=True))
        mixtures = []
        for label in range(NON_SPEECH + 1):
            own = frames[labels == label]
            if len(own) < FRAMES_PER_COMPONENT * _COMPONENTS:
                raise InputError("bad_population", "too little speech to learn phonetic classes")
            found = Mixture.fit(own, _COMPONENTS, rng=np.random.default_rng(0))
            share = len(own) / len(frames)
            mixtures.append(Mixture(share * found.weights, found.means, found.variances))
        return cls(tuple(mixtures))

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(tuple(Mixture(**stored) for stored in unpack(arrays)))

    def parameters(self) -> Arrays:
        return pack([mixture.parameters() for mixture in self.mixtures])

    def classify(self, frames: Array) -> Array:
        labels: Array = np.argmax([m.log_density(frames) for m in self.mixtures], axis=0)
        return labels


def save_classifiers(path: Path, classifiers: Mapping[Band, Classifier]) -> None:
    arrays = nest_all((band, found.parameters()) for band, found in classifiers.items())
    write_npz(path, NAME, {}, arrays)


@cache
def shipped_classifier(band: Band) -> Classifier:
    return Classifier.restore(unnest(band, read_npz(parameter_file(NAME), NAME)[1]))
