"""The part that a recording plays in a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from balsas.audio.source import Source
from balsas.core.settings import one_for_each
from balsas.core.words import Words
from balsas.formats.files import PathLike
from balsas.pipeline.selection import Choice, choose

# Once for all known recordings, or once for each.
KnownSpeakers = str | int | Sequence[str | int | None] | None
KnownLabels = PathLike | Sequence[PathLike | None] | None


@dataclass(frozen=True)
class Role:
    is_known: bool
    words: Words = ()
    choice: Choice = field(default_factory=Choice)
    each_voice: bool = False  # part a conversation even for a method that could take it whole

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
        (source, Role(True, said, choose(channel, name, file, described_by(file))))
        for source, said, name, file in zip(sources, words, speakers, files, strict=True)
    ]
