"""The wrapper that makes a method of any model of words: it groups a speaker's frames by word."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError
from balsas.core.method import WORDS, Band, Compute, Needs, Recipe, Scorer
from balsas.core.speech import FRAME_RATE, Speech
from balsas.core.words import Words, longest_seconds, spell
from balsas.methods.frames.adapter import concatenated
from balsas.methods.frames.front_end import Coefficients, Deltas, FrontEnd, Normalisation, in_pieces
from balsas.methods.text.digits import MOST_DIGIT_REGRET, Examples, digit_regrets, has_rivals
from balsas.methods.text.segmenting import cut_words, word_breaks, word_frames

_LEAST_FRAMES_A_WORD = 8
# The cost of a probe over that of its reverse. Digits have their regret to guard them too.
_MOST_ORDER_RATIO = {"digits": 0.92, "phrase": 0.85}
_DIGIT_LETTERS = 5
_CERTAIN_BREAK = 1000
_NEW_TAKE_FRAMES = 10 * FRAME_RATE  # the pause that a recording's start counts as


class Lexicon(Protocol):
    """One speaker's word models. A cost is a mean over frames, infinite if no path exists."""

    def cost(self, frames: Array, words: Words) -> float:
        """Return the cost of aligning the frames with this speaker's models of `words`."""

    def regret(self, frames: Array, words: Words) -> float:
        """How much worse `words` fit than the best sequence of the speaker's words."""


@dataclass(frozen=True)
class TextRecipe(FrontEnd, Recipe):
    bands: ClassVar[tuple[Band, ...]] = (Band.NARROW,)
    most_regret: ClassVar[float]  # past this, other words were said

    coefficients: Coefficients = 12
    energy: bool = True
    deltas: Deltas = 1
    normalise: Normalisation = "variance"

    @property
    def needs(self) -> Needs:
        # A cohort would have to say the user's words.
        return Needs(take_share=1 / 8, cohort=0, steady=False, text=True)

    @abstractmethod
    def learn_words(self, examples: Examples) -> Arrays:
        """Build a voiceprint from examples of words. Its `WORDS` entry lists those words."""

    @abstractmethod
    def lexicon(self, voiceprint: Arrays) -> Lexicon: ...

    def kept_examples(self, voiceprint: Arrays) -> Examples:
        """Return the takes of words that a voiceprint holds; a model of them holds none."""
        return {}

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> "TextMethod":
        return TextMethod(self, band)


@dataclass(frozen=True)
class TextMethod:
    recipe: TextRecipe
    band: Band

    def extract(self, speech: Speech) -> Arrays:
        rows = np.concatenate(list(in_pieces(self._rows(speech), self.recipe.features)))
        return {"frames": self.recipe.normalised(rows[:, 1:]), "breaks": rows[:, 0]}

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        """Concatenate takes, cutting each into words by itself so that a mistake cannot spread."""
        marked = [{**take, "breaks": take["breaks"].copy()} for take in takes]
        for take in (take for take in marked if WORDS in take):
            take["breaks"][[0, *self._cuts(take)]] = _CERTAIN_BREAK
        return concatenated(marked)

    def enrol(self, features: Arrays) -> Arrays:
        return self.recipe.learn_words(self.examples(features))

    def examples(self, features: Arrays) -> Examples:
        """Cut known speech into the takes of each of its words."""
        parts, words = np.split(features["frames"], self._cuts(features)), self._words(features)
        examples = defaultdict(list)
        for word, frames in zip(words, parts, strict=True):
            examples[word].append(frames)
        return examples

    def compact(self, voiceprint: Arrays) -> Arrays:
        return voiceprint

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        return lambda probe: -np.array([self._cost(one, probe) for one in voiceprints])

    def regrets(self, voiceprint: Arrays, probe: Arrays) -> tuple[float, float]:
        """Measure how badly the probe fits its words, in two ways.

        The first is the regret against other enrolled words. The second is the probe's cost over
        that of its frames in reverse order; it needs no other words, so it also guards a fixed
        phrase.
        """
        words, frames = self._enrolled_words(voiceprint, probe), probe["frames"]
        lexicon = self.recipe.lexicon(voiceprint)
        if not np.isfinite(cost := lexicon.cost(frames, words)):
            return np.inf, np.inf
        return lexicon.regret(frames, words), cost / lexicon.cost(frames[::-1], words)

    def says_its_words(self, voiceprint: Arrays, probe: Arrays) -> bool:
        """Whether the probe says the words that it is meant to."""
        words, kept = self._enrolled_words(voiceprint, probe), self.recipe.kept_examples(voiceprint)
        if has_rivals(kept, words):
            return bool(digit_regrets(kept, probe["frames"], words).max() < MOST_DIGIT_REGRET)
        regret, order = self.regrets(voiceprint, probe)
        limit = _MOST_ORDER_RATIO["digits" if words[0].isdecimal() else "phrase"]
        return regret < self.recipe.most_regret and order < limit

    def parameters(self) -> Arrays:
        return {}

    def _cuts(self, features: Arrays) -> Array:
        words = self._words(features, "; is that all that the known speech says?")
        sizes = [_DIGIT_LETTERS if word.isdecimal() else len(word) for word in words]
        return cut_words(features["breaks"], np.array(sizes))

    def _cost(self, voiceprint: Arrays, probe: Arrays) -> float:
        words = self._enrolled_words(voiceprint, probe)
        cost = self.recipe.lexicon(voiceprint).cost(probe["frames"], words)
        if not np.isfinite(cost):
            message = f"too short for {spell(words)} as the known speaker says it: no warping path"
            raise InputError("no_path", message)
        return cost

    def _enrolled_words(self, voiceprint: Arrays, probe: Arrays) -> Words:
        words = self._words(probe)
        if missing := tuple(sorted(set(words) - set(voiceprint[WORDS].tolist()))):
            raise InputError("not_enrolled", f"the known speech does not say {spell(missing)}")
        return words

    def _words(self, features: Arrays, advice: str = "") -> Words:
        name, frames = self.recipe.name, len(features["frames"])
        if WORDS not in features:
            message = f"{name} compares given words, not free speech; name them with --text"
            raise InputError("free_text", message)
        words: Words = tuple(features[WORDS].tolist())
        speech = f"{frames / FRAME_RATE:.1f} s of speech"
        if frames > FRAME_RATE * longest_seconds(words):
            raise InputError("free_text", f"{speech} is more than {spell(words)} can take{advice}")
        if frames < _LEAST_FRAMES_A_WORD * len(words):
            raise InputError("too_short", f"{speech} is too little for {spell(words)}")
        return words

    def _rows(self, speech: Speech) -> Iterator[Array]:
        """Yield a row for each loud frame: its word-boundary score, then its features."""
        for block in speech.blocks():
            table = self.recipe.table(block, self.band)
            levels = 10 * np.log10(block.filterbank.sum(axis=1) + 1e-12)
            is_speech = block.is_speech[: len(levels)]
            levels -= np.quantile(levels[is_speech], 0.95)
            rows = np.flatnonzero(word_frames(levels, is_speech)[: len(table)])
            if len(rows := rows[np.isfinite(table[rows]).all(axis=1)]):
                gaps = np.diff(rows, prepend=rows[0] - _NEW_TAKE_FRAMES) - 1
                breaks = word_breaks(levels[rows], gaps)
                yield np.column_stack([breaks.astype(np.float32), table[rows]])
