"""The terms that are counted in a person's words: single words, and pairs of neighbours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from balsas.words import english
from balsas.words.tokens import without_repeats


@dataclass(frozen=True)
class Spelling:
    """How a population's language is normalised. Only English has rules of its own."""

    is_english: bool

    @property
    def hesitations(self) -> frozenset[str]:
        return english.HESITATIONS if self.is_english else frozenset()

    def normalise(self, words: Sequence[str]) -> list[str]:
        """Respell words, and drop repeated passages and stutters ("the the")."""
        words = english.standardise(words) if self.is_english else words
        return without_repeats([word for word, _ in groupby(words)])

    def count(self, words: Sequence[str]) -> tuple[Counter[str], int]:
        """Count the terms of normalised words, and return the number of fluent words too.

        A term without a hesitation has the same count whether or not hesitations were written.
        """
        hesitations = self.hesitations
        fluent = [word for word, _ in groupby(one for one in words if one not in hesitations)]
        counts = Counter(fluent)
        counts.update(map(" ".join, pairwise(fluent)))
        counts.update(word for word in words if word in hesitations)
        counts.update(
            f"{first} {second}"
            for first, second in pairwise(words)
            if first in hesitations or second in hesitations
        )
        return counts, len(fluent)
