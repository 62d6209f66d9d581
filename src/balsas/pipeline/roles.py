"""The part that a recording plays in a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from balsas.audio.source import Source
from balsas.core.settings import one_for_each
from balsas.core.words import Words
from balsas.formats.files import PathLike
from balsas.pipeline.selection import Choice, choose

# Once for all known recordings, or once for each.
KnownSpeakers = str | int | Sequence[str | int | None] | None
KnownLabels = PathLike | Sequence[PathLike | None] | None


class Part(Enum):
    """What a command needs of a recording."""

    KNOWN = auto()  # one person, who is known
    CALLER = auto()  # one person, who claims a name
    QUESTIONED = auto()  # anyone in it; a method may take a conversation whole
    SEARCHED = auto()  # every voice by itself


@dataclass(frozen=True)
class Role:
    """How a recording is to be analysed: its part, its given words, and the user's choice."""

    part: Part
    words: Words = ()
    choice: Choice = field(default_factory=Choice)

    @property
    def is_known(self) -> bool:
        return self.part is Part.KNOWN

    @property
    def is_one_person(self) -> bool:
        return self.part in (Part.KNOWN, Part.CALLER)

    @property
    def side(self) -> str:
        """The prefix of the options that choose its speech: "known" or "questioned"."""
        return "known" if self.is_known else "questioned"

    @property
    def is_digit(self) -> bool:
        return len(self.words) == 1 and self.words[0].isdecimal() and self.choice == Choice()


def known_roles(
    sources: Sequence[Source],
    words: Sequence[Words],
    channel: int | None,
    speaker: KnownSpeakers,
    labels: KnownLabels,
) -> list[tuple[Source, Role]]:
    speakers = one_for_each(speaker, len(sources), "--known-speaker")
    files = one_for_each(labels, len(sources), "--known-labels")

    def described_by(file: PathLike | None) -> Iterator[str]:
        return (one.name for one, own in zip(sources, files, strict=True) if own == file)

    return [
        (source, Role(Part.KNOWN, said, choose(channel, name, file, described_by(file))))
        for source, said, name, file in zip(sources, words, speakers, files, strict=True)
    ]
