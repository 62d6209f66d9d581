"""Turning text into words that do not depend on its case, punctuation or layout."""

import re
import unicodedata
from collections.abc import Iterable, Sequence, Set
from functools import cache

_APOSTROPHES = "'`\u2019\u2018\u02bc\u00b4"
_PASSAGE_WORDS = 10  # so many in a row hardly ever recur by chance


def split_words(text: str) -> list[str]:
    """Split text of any script into lower-case words, without apostrophes or numerals."""
    plain = unicodedata.normalize("NFKC", re.sub(f"[{_APOSTROPHES}]", "", text)).casefold()
    plain = plain.translate({ord(character): _kept(character) for character in set(plain)})
    return [word for word in plain.split() if not any(map(str.isnumeric, word))]


def passages_of(words: Sequence[str]) -> list[tuple[str, ...]]:
    """List the run of ten words that starts at each position."""
    return list(zip(*(words[start:] for start in range(_PASSAGE_WORDS)), strict=False))


def without_passages(words: Sequence[str], passages: Set[tuple[str, ...]]) -> list[str]:
    """Remove the words that lie in any of these passages."""
    return _without(words, (at for at, one in enumerate(passages_of(words)) if one in passages))


def without_repeats(words: Sequence[str]) -> list[str]:
    """Keep only the first of each repeated passage, which is no new evidence."""
    first: dict[tuple[str, ...], int] = {}
    again = (at for at, one in enumerate(passages_of(words)) if first.setdefault(one, at) != at)
    return _without(words, again)


def _without(words: Sequence[str], starts: Iterable[int]) -> list[str]:
    kept: list[str] = []
    end = 0
    for start in starts:
        kept += words[end:start]
        end = start + _PASSAGE_WORDS
    return [*kept, *words[end:]]


@cache
def _kept(character: str) -> str:
    """Keep letters, marks and digits; drop invisible characters; make the rest a space."""
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":  # that one parts words
        return ""
    return character if category[0] in "LMN" else " "
