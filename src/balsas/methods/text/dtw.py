"""Dynamic time warping against the known speaker's own takes of the words."""

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from balsas.core.arrays import Array, Arrays, pack, unpack
from balsas.core.method import WORDS
from balsas.core.words import Words
from balsas.dsp.warping import sequence_distance, warp_distance
from balsas.learn.kmeans import nearest_distances
from balsas.methods.text.adapter import Lexicon, TextRecipe
from balsas.methods.text.digits import Examples

_SWITCH = 2.0  # in mean distances of a frame


@dataclass(frozen=True)
class Dtw(TextRecipe):
    name: ClassVar[str] = "dtw"
    summary: ClassVar[str] = "Dynamic time warping; for a fixed phrase or prompted digits"
    most_regret: ClassVar[float] = 0.4

    def learn_words(self, examples: Examples) -> Arrays:
        takes = [(word, frames) for word, found in examples.items() for frames in found]
        words = np.array([word for word, _ in takes])
        return {WORDS: words, **pack([{"frames": frames} for _, frames in takes])}

    def lexicon(self, voiceprint: Arrays) -> Lexicon:
        return Templates(self.kept_examples(voiceprint))

    def kept_examples(self, voiceprint: Arrays) -> Examples:
        templates = defaultdict(list)
        for word, take in zip(voiceprint[WORDS].tolist(), unpack(voiceprint), strict=True):
            templates[word].append(take["frames"])
        return templates


@dataclass(frozen=True)
class Templates:
    examples: Examples

    def cost(self, frames: Array, words: Words) -> float:
        """Return the mean DTW distance over repeated takes; the least would favour any voice."""
        costs = [warp_distance(frames, chain) for chain in self._chains(words)]
        possible = [cost for cost in costs if np.isfinite(cost)]
        return float(np.mean(possible)) if possible else np.inf

    def regret(self, frames: Array, words: Words) -> float:
        everything = [take for takes in self.examples.values() for take in takes]
        usual = float(nearest_distances(frames, np.concatenate(everything))[0].mean())
        switch = _SWITCH * usual
        asked = sequence_distance(frames, [self.examples[word] for word in words], switch)
        free = sequence_distance(frames, [everything], switch, loop=True)
        return (asked - free) * len(words) / (usual + 1e-9)

    def _chains(self, words: Words) -> list[Array]:
        takes = [self.examples[word] for word in words]
        rounds = range(max(map(len, takes)))
        return [np.concatenate([own[turn % len(own)] for own in takes]) for turn in rounds]
