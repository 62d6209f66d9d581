"""A population's transcripts, as the words of each speaker in each session."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from balsas.backend.trials import MIN_SPEAKERS
from balsas.core.errors import InputError
from balsas.formats.population import Utterance, manifest_in, read_population
from balsas.formats.transcripts import Transcript, transcripts_under
from balsas.words.english import is_english
from balsas.words.sides import LEAST_WORDS, open_transcript
from balsas.words.terms import Spelling
from balsas.words.tokens import split_words

# These limit the time that training takes, and the influence of the talkative.
_MOST_SESSIONS, _MOST_WORDS = 12, 10_000
_PIECE_WORDS, _MOST_PIECES = 500, 4


@dataclass(frozen=True)
class Session:
    speaker: str
    name: str
    sex: str
    words: list[str]  # normalised
    spelling: Spelling

    @cached_property
    def pieces(self) -> list[tuple[Counter[str], int]]:
        """The term counts and the length of a few stretches, spread over the session."""
        count = max(round(len(self.words) / _PIECE_WORDS), 1)
        edges = np.linspace(0, len(self.words), count + 1).astype(int)
        chosen = np.unique(np.linspace(0, count - 1, _MOST_PIECES).round().astype(int))
        found = (self.spelling.count(self.words[edges[at] : edges[at + 1]]) for at in chosen)
        return [(counts, max(length, 1)) for counts, length in found]


@dataclass(frozen=True)
class Population:
    sessions: list[Session]
    spelling: Spelling
    utterances: list[Utterance]  # as they were listed
    warnings: list[str]

    @classmethod
    def read(cls, utterances: Sequence[Utterance]) -> Self:
        """Read the transcripts. One that is unusable is left out with a warning."""
        said: dict[tuple[str, str], list[str]] = defaultdict(list)
        sexes: dict[str, str] = {}
        seen: dict[int, Path] = {}
        warnings = []
        opened = lru_cache(maxsize=64)(lambda path: open_transcript(path)[0])
        for one in utterances:
            try:
                words = _own_words(opened(one.path), one)
            except InputError as error:
                warnings.append(str(error))
                continue
            # A copy would make two sessions, or two people, seem the same.
            if len(words) >= LEAST_WORDS and (key := hash(tuple(words))) in seen:
                warnings.append(f"{one.path}: is left out as a copy of {seen[key]}")
                continue
            seen[hash(tuple(words))] = one.path
            said[one.speaker, one.session or str(one.path)] += words
            sexes[one.speaker] = sexes.get(one.speaker) or one.sex
        spelling = Spelling(is_english([word for own in said.values() for word in own[:500]]))
        sessions: dict[str, list[Session]] = defaultdict(list)
        # The longest go first, in steps so coarse that length does not choose among long ones.
        for speaker, name in sorted(said, key=lambda key: (-min(len(said[key]) // 500, 2), key)):
            if len(sessions[speaker]) < _MOST_SESSIONS:
                words = spelling.normalise(said[speaker, name][:_MOST_WORDS])
                if len(words) >= LEAST_WORDS:
                    sessions[speaker].append(
                        Session(speaker, name, sexes[speaker], words, spelling)
                    )
        kept = [one for speaker in sorted(sessions) for one in sessions[speaker]]
        return cls(kept, spelling, [*utterances], warnings).checked()

    def without(self, speakers: set[str]) -> Self:
        kept = [one for one in self.sessions if one.speaker not in speakers]
        return replace(self, sessions=kept).checked()

    def checked(self) -> Self:
        """Return the population, or raise InputError if too few speakers have two sessions."""
        counts = Counter(session.speaker for session in self.sessions)
        if (returning := sum(count > 1 for count in counts.values())) < MIN_SPEAKERS:
            unusable = (
                f" ({len(self.warnings)} files unusable, e.g. {min(self.warnings, default=0)})"
            )
            raise InputError(
                "too_few_speakers",
                f"the population needs {MIN_SPEAKERS} speakers with {LEAST_WORDS} words in each of "
                f"two sessions, and has {returning}{unusable * bool(self.warnings)}",
            )
        return self


def list_transcripts(path: Path) -> list[Utterance]:
    """List a population's transcripts, given its manifest or its speaker/session folders.

    `read_population` alone would pass over text files in folders, as being no recordings.
    """
    if not path.is_dir() or manifest_in(path):
        return read_population(path)
    found = [
        Utterance(file, parts[0], parts[1] if len(parts) > 2 else "")
        for file in transcripts_under(path)
        if len(parts := file.relative_to(path).parts) > 1
    ]
    if not found:
        expected = "expected speaker/session/files (.txt, .srt, .vtt, .TextGrid), or a manifest.tsv"
        raise InputError("bad_population", f"{path}: no transcripts; {expected}")
    return found


def _own_words(transcript: Transcript, utterance: Utterance) -> list[str]:
    """Return the words of the listed speaker, who must be named if the file has several."""
    if utterance.start or np.isfinite(utterance.end):
        raise InputError("bad_population", f"{transcript.name}: a transcript is not cut by time")
    name = transcript.named(utterance.speaker)
    if name is None and len(transcript.speakers) > 1:
        message = f"names {transcript.listing}, but not {utterance.speaker!r}"
        raise InputError("bad_population", f"{transcript.name}: {message}")
    return split_words(transcript.speakers[name or next(iter(transcript.speakers))])
