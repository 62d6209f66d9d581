"""The two sides of a comparison: whose words count, and whether they can support a ratio."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from balsas.audio.source import AudioInput, MediaSource, as_source
from balsas.core.errors import InputError, UsageError
from balsas.formats.transcripts import MAX_TRANSCRIPT_BYTES, Transcript, parse_transcript
from balsas.words.model import Counts, WordModel
from balsas.words.results import KnownTranscript
from balsas.words.tokens import passages_of, split_words, without_passages, without_repeats

LEAST_WORDS = 100

_LEAST_DISTINCT = 25
_LEAST_FAMILIARITY = 0.5
_UNSPACED_LETTERS = 12  # in the average "word" of a script without spaces


@dataclass(frozen=True)
class Side:
    """One person's words, which a model has accepted."""

    file: str
    speaker: str
    words: list[str]  # normalised
    counts: Counts

    @cached_property
    def passages(self) -> set[tuple[str, ...]]:
        return set(passages_of(self.words))


@dataclass(frozen=True)
class Questioned:
    """Each speaker of a questioned transcript who can be scored, and warnings about the rest."""

    path: str
    sha256: str
    sides: list[Side]
    warnings: list[str]


def open_transcript(given: AudioInput) -> tuple[Transcript, str]:
    """Read a transcript from a path, bytes or a binary file object; return its SHA-256 too."""
    if not isinstance(source := as_source(given), MediaSource):
        raise UsageError("bad_audio_argument", "word-frequency takes transcripts, not samples")
    with source.open() as file:
        content = file.read(MAX_TRANSCRIPT_BYTES + 1)
    if len(content) > MAX_TRANSCRIPT_BYTES:
        message = f"is not a transcript, or is over their limit of {MAX_TRANSCRIPT_BYTES >> 20} MiB"
        raise InputError("too_large", f"{source.name}: {message}")
    return parse_transcript(source.name, content), hashlib.sha256(content).hexdigest()


def read_known(
    model: WordModel, given: Sequence[tuple[AudioInput, str | int | None]]
) -> tuple[Side, list[KnownTranscript]]:
    """Pool one person's words from several transcripts, each with an optional speaker choice."""
    if not given:
        raise UsageError("bad_audio_argument", "at least one known transcript is needed")
    pooled, files = [], []
    for file, choice in given:
        transcript, digest = open_transcript(file)
        if choice is None and len(transcript.speakers) > 1:
            message = f"names several speakers ({transcript.listing}); choose with --known-speaker"
            raise InputError("several_voices", f"{transcript.name}: {message}")
        speaker = min(transcript.speakers) if choice is None else transcript.choose(str(choice))
        words = model.spelling.normalise(_spaced(transcript.name, transcript.speakers[speaker]))
        if len(words) >= LEAST_WORDS:  # so that one foreign file cannot hide among the others
            _accept(model, transcript.name, speaker, words)
        pooled += words
        files.append(KnownTranscript(transcript.name, digest, speaker, len(words)))
    name = ", ".join(dict.fromkeys(file.path for file in files))
    return _accept(model, name, files[0].speaker, without_repeats(pooled)), files


def read_questioned(model: WordModel, given: AudioInput, choice: str | int | None) -> Questioned:
    """Read the chosen speaker, or else every one. Raises InputError if none can be scored."""
    transcript, digest = open_transcript(given)
    speakers = [*transcript.speakers] if choice is None else [transcript.choose(str(choice))]
    sides, refusals = [], []
    for speaker in speakers:
        name = transcript.name + f" ({speaker})" * (len(transcript.speakers) > 1)
        try:
            words = model.spelling.normalise(_spaced(name, transcript.speakers[speaker]))
            sides.append(_accept(model, name, speaker, words))
        except InputError as error:
            refusals.append((len(transcript.speakers[speaker]), error))
    if not sides:
        raise max(refusals, key=lambda refusal: refusal[0])[1]
    warnings = [f"{error}; the ratio says nothing about this speaker" for _, error in refusals]
    return Questioned(transcript.name, digest, sides, warnings)


def without_shared(model: WordModel, known: Side, questioned: Side) -> Side:
    """Leave out of the questioned side the passages that the known side has word for word.

    A quotation, a script or a second copy of one transcript shows no habit of the speaker's.
    """
    if known.passages.isdisjoint(questioned.passages):
        return questioned
    if len(words := without_passages(questioned.words, known.passages)) < LEAST_WORDS:
        message = f"has only {len(words)} words that do not repeat {known.file} word for word"
        raise InputError("shared_text", f"{questioned.file}: {message}; {LEAST_WORDS} are needed")
    return _accept(model, questioned.file, questioned.speaker, words)


def _spaced(name: str, text: str) -> list[str]:
    words = split_words(text)
    if sum(map(len, words)) > max(_UNSPACED_LETTERS * len(words), LEAST_WORDS):
        message = "does not separate its words; put spaces between them"
        raise InputError("other_language", f"{name}: {message}")
    return words


def _accept(model: WordModel, name: str, speaker: str, words: list[str]) -> Side:
    if len(words) < LEAST_WORDS:
        message = (
            f"has {len(words)} word{'s' * (len(words) != 1)}, not counting repeats and numbers"
        )
        raise InputError("too_few_words", f"{name}: {message}; {LEAST_WORDS} are needed")
    if (distinct := len(set(words))) < _LEAST_DISTINCT:
        raise InputError("too_few_words", f"{name}: has only {distinct} different words")
    counts = model.count(words)
    if model.familiarity(counts) < _LEAST_FAMILIARITY:
        language = " (English)" * model.spelling.is_english
        raise InputError(
            "other_language",
            f"{name}: its language is unlike the population's{language}; use a population in its "
            "language, as with `balsas train --method word-frequency`",
        )
    return Side(name, speaker, words, counts)
