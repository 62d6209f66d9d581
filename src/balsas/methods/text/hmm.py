"""A left-to-right hidden Markov model for each word, over the speaker's own codebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays, pack, unpack
from balsas.core.method import WORDS
from balsas.core.settings import Between
from balsas.core.words import Words
from balsas.learn.hmm import Hmm
from balsas.learn.kmeans import kmeans, squared_distances
from balsas.methods.text.adapter import Lexicon, TextRecipe
from balsas.methods.text.digits import Examples

Decoding = Literal["viterbi", "forward"]

_FRAMES_A_STATE = 3
_ITERATIONS = 2
_LEAVING = 0.25  # the probability of passing from a word's last state to the next word
_FLOOR = 1e-3  # of the emissions' weight, spread over all codewords


@dataclass(frozen=True)
class HiddenMarkov(TextRecipe):
    name: ClassVar[str] = "hmm"
    summary: ClassVar[str] = "Hidden Markov models of words; for a fixed phrase or prompted digits"
    most_regret: ClassVar[float] = 5.5

    codewords: Annotated[int, Between(2, 2048)] = 64
    decoding: Decoding = "viterbi"

    def learn_words(self, examples: Examples) -> Arrays:
        frames = np.concatenate([take for takes in examples.values() for take in takes])
        count = min(self.codewords, max(len(frames) // _FRAMES_A_STATE, 1))
        codebook = kmeans(frames, count, rng=np.random.default_rng(0), iterations=10)
        variance = np.array(frames.var(axis=0).mean() + 1e-12)
        models = [
            _train([_observe(take, codebook, variance)[0] for take in takes])
            for takes in examples.values()
        ]
        states = [
            {"emissions": model.emissions.astype(np.float32), "staying": np.diag(model.transitions)}
            for model in models
        ]
        shared = {"codebook": codebook, "variance": variance}
        return {WORDS: np.array(list(examples)), **shared, **pack(states)}

    def lexicon(self, voiceprint: Arrays) -> Lexicon:
        words = dict(zip(voiceprint[WORDS].tolist(), unpack(voiceprint), strict=True))
        return WordModels(words, voiceprint["codebook"], voiceprint["variance"], self.decoding)


@dataclass(frozen=True)
class WordModels:
    states: Mapping[str, Arrays]
    codebook: Array
    variance: Array
    decoding: Decoding

    def cost(self, frames: Array, words: Words) -> float:
        observations, distortion = _observe(frames, self.codebook, self.variance)
        chain = _join([self.states[word] for word in words])
        decode = chain.viterbi if self.decoding == "viterbi" else chain.forward
        return distortion - decode(observations) / len(frames)

    def regret(self, frames: Array, words: Words) -> float:
        observations, _ = _observe(frames, self.codebook, self.variance)
        asked = _join([self.states[word] for word in words]).viterbi(observations)
        free = _join(list(self.states.values()), loop=True).viterbi(observations)
        return (free - asked) * len(words) / len(frames)


def _observe(frames: Array, codebook: Array, variance: Array) -> tuple[Array, float]:
    """Return codeword likelihoods relative to the nearest codeword's, and its mean cost.

    One take cannot show every symbol that a word may give, so near misses count too.
    """
    costs = squared_distances(frames, codebook) / (2 * variance.astype(float))
    least = costs.min(axis=1, keepdims=True)
    return np.exp(least - costs), float(least.mean())


def _train(takes: Sequence[Array]) -> Hmm:
    """Baum–Welch, from an even division of each take among the states."""
    count = max(min(map(len, takes)) // _FRAMES_A_STATE, 1)
    hits = sum(
        np.array([part.sum(axis=0) for part in np.array_split(take / take.sum(1)[:, None], count)])
        for take in takes
    )
    states = {"emissions": hits / np.sum(hits, axis=1)[:, None], "staying": np.full(count, 0.75)}
    model = _join([states])
    for _ in range(_ITERATIONS):
        model = model.refine(takes, prior=_FRAMES_A_STATE)
    return model


def _join(words: Sequence[Arrays], *, loop: bool = False) -> Hmm:
    """Chain word models into one HMM: in turn, or with `loop` in any order and number."""
    emissions, staying = (
        np.concatenate([w[name] for w in words]) for name in ("emissions", "staying")
    )
    edges = np.cumsum([0, *(len(word["staying"]) for word in words)])
    firsts, lasts = edges[:-1], edges[1:] - 1
    staying[lasts] = 1 - _LEAVING
    transitions = np.diag(staying) + np.diag(1 - staying[:-1], k=1)
    if loop:
        transitions[np.ix_(lasts, firsts)] = _LEAVING
    start, finish = np.zeros((2, len(staying)))
    start[firsts if loop else 0] = finish[lasts if loop else -1] = 1
    return Hmm(start, transitions, emissions * (1 - _FLOOR) + _FLOOR / emissions.shape[1], finish)
