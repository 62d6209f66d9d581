"""What a take says: a string of digits, or one phrase."""

import re
import unicodedata

from balsas.core.errors import UsageError

Words = tuple[str, ...]

MAX_CHARACTERS = 400
_DIGITS = {
    name: str(digit)
    for digit, name in enumerate("zero one two three four five six seven eight nine".split())
}


def parse_words(text: str) -> Words:
    """Normalise a text into words: one for each digit, or else the whole phrase as one.

    Digits are kept apart because they may be prompted in any order.
    """
    if len(text) > MAX_CHARACTERS:
        raise UsageError("bad_text", f"a text may have {MAX_CHARACTERS} characters at most")
    plain = unicodedata.normalize("NFKC", text).casefold().strip()
    plain = re.sub(r"^(\d\d+)[.,]0$", r"\1", plain)  # a number that passed through a float
    # Marks are kept, since in many scripts they tell words apart.
    tokens = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()
    if not tokens:
        raise UsageError("bad_text", f"the text {text!r} has neither words nor digits")
    digits = "".join(_DIGITS.get(token, token) for token in tokens)
    if re.fullmatch(r"\d+", digits):
        return tuple(str(int(digit)) for digit in digits)
    return (" ".join(tokens),)


def spell(words: Words) -> str:
    return repr(" ".join(words))


def longest_seconds(words: Words) -> float:
    """Return the longest that these words can take; longer speech holds something else too."""
    return 1 + sum(1.2 if word.isdecimal() else 0.25 * len(word) for word in words)
