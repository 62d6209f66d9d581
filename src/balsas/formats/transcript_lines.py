"""Parting a transcript's lines into speakers' names, speech and the transcriber's notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

Line = tuple[str, str]  # a speaker's name, or "" where none is given, and what they say

_TIME = r"\d{1,3}(?::\d\d){1,3}(?:[.,]\d{1,3})?(?:\s?[AP]M\b)?"
_STAMP = re.compile(rf"[\[(]?(?<!\w){_TIME}(?:\s?(?:-{{1,2}}>?|–)\s?{_TIME})?[\])]?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,80}+)?\s([^<>]{1,80})>")
# Styling may fall within a word, so it leaves no space.
_STYLE = re.compile(r"</?(?:[biucv]|font|lang|ruby|span)\b[^<>]{0,200}>|\{\\[^{}]{0,200}\}", re.I)
_NOTE = re.compile(
    r"\[[^\[\]]{0,300}\]|\{[^{}]{0,300}\}|<[^<>]{0,200}>|\*\w[\w ]{0,30}\*|♪[^♪]{0,200}♪"
    r"|\({1,2}(?:\s*+[^\s()]++){0,6}\s*+\){1,2}"  # a longer parenthesis is speech
)
_PREFIX = re.compile(
    r"(?:[\s>–—*-]|\[[^\[\]]{0,80}\](?!\s*:)|\([^()]{0,80}\)(?!\s*:))*+"
    r"[\[(]?(?P<name>[^\W_][^:\uff1a\[\]()<>?!;\"*]{0,39}+)[\])]?"
    r"(?:\s*+[\[(][^\[\]()]{0,60}[\])])?[\s*]*+[:\uff1a](?![/\d])\**"
)
_HEADING = re.compile(rf"\s*+(?P<name>[^\W\d_][\w .'-]{{0,39}}?)\s+[\[(]?{_TIME}[\])]?\s*$")
_NAME_WORDS = 4
_PARTICLES = frozenset("al bin da de del den der di du la le of van von".split())


def attribute(lines: Iterable[str]) -> Iterator[Line]:
    """Yield each line with its speaker, who is named by `<v Name>` or `Name:`, or carries on."""
    lines = [line for line in lines if any(map(str.isalpha, line))]
    speaker = ""
    if any(map(_VOICE.search, lines)):
        for line in lines:
            first, *rest = _VOICE.split(line)
            yield speaker, _plain(first)
            for speaker, text in zip(rest[::2], rest[1::2], strict=True):
                yield speaker, _plain(text)
        return
    parted = [_parted(_STYLE.sub("", line)) for line in lines]
    names = _speakers([name for name, _, _ in parted])
    for name, said, whole in parted:
        speaker = name if name in names else speaker
        yield speaker, said if name in names else whole


def without_notes(text: str) -> str:
    """Remove what a transcriber added in brackets, and even out the spaces."""
    return " ".join(_NOTE.sub(" ", text).split())


def _plain(line: str) -> str:
    return _STAMP.sub(" ", _STYLE.sub("", line))


def _parted(line: str) -> tuple[str, str, str]:
    """Return what may be a name, the rest of the line, and the whole of it."""
    whole = _STAMP.sub(" ", line)
    if (found := _HEADING.match(line)) and _looks_like_name(found["name"]):
        return found["name"].strip(), "", whole
    if (found := _PREFIX.match(whole)) and len(found["name"].split()) <= _NAME_WORDS:
        return found["name"].strip(), whole[found.end() :], whole
    return "", whole, whole


def _speakers(prefixes: list[str]) -> set[str]:
    """Pick the lines' prefixes that are names, since speech has colons too ("Look: it works")."""
    counts = Counter(filter(None, prefixes))
    if not counts:
        return set()
    is_dense, first = 2 * counts.total() > len(prefixes), prefixes[0]
    names = {
        name
        for name, count in counts.items()
        if _looks_like_name(name)
        or (len(name.split()) <= 2 and (is_dense or (count > 1 and counts[first] > 1)))
    }
    sure = {name for name in names if counts[name] > 1 or _is_label(name)}
    if not (is_dense or first in names or any(map(_is_label, sure)) or len(sure) > 1):
        return set()
    # Among names in capitals or with numbers, one stray "Look:" is speech.
    if sure and all(map(_is_label, sure)) and counts.total() < len(prefixes):
        return sure | (names & {first})
    return names


def _is_label(name: str) -> bool:
    return name.isupper() or (name[-1].isdigit() and len(name.split()) <= 2)


def _looks_like_name(name: str) -> bool:
    words = [word for word in name.split() if word not in _PARTICLES]
    return _is_label(name) or (bool(words) and not any(word[0].islower() for word in words))
