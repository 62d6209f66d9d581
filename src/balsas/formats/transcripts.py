"""Reading who said what from plain text, SRT, WebVTT or a TextGrid."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from balsas.core.errors import InputError, UsageError
from balsas.formats.text import decode
from balsas.formats.textgrid import Tier, read_tiers
from balsas.formats.transcript_layouts import in_plain_layout
from balsas.formats.transcript_lines import Line, attribute, without_notes

MAX_TRANSCRIPT_BYTES = 2**25
UNNAMED = "unnamed"

_SUFFIXES = frozenset({".txt", ".srt", ".vtt", ".textgrid"})
_NOT_TEXT = re.compile(
    rb"RIFF....WAVE|RF64|OggS|fLaC|ID3[\x02-\x04]|#!AMR|....ftyp|\x1aE\xdf\xa3"
    rb"|%PDF|PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf",
    re.DOTALL,
)
_OTHER_MARKUP = re.compile(r'\s*(<\?xml|<!doctype|<html|\[?\s*\{\s*"|\[script info\])', re.I)
_TIMING = re.compile(r"\s*+[\d:.,]++\s*+--?>\s*+\d")
_NOT_A_CUE = re.compile(r"WEBVTT|(NOTE|STYLE|REGION)(\s|$)")
_SPEAKER_TIERS = frozenset({"speaker", "speakers", "spk", "talker"})
_NOT_WORDS = re.compile(r"(?<![^\W_])(phones?|phonemes?|syllables?|comments?|notes|noises?)$", re.I)
_PAUSES = frozenset({"sil", "sp", "spn", "silent", "sounding"})  # as aligners and Praat mark them
_TITLE_WORDS = 30
_LISTED = 10


@dataclass(frozen=True)
class Transcript:
    name: str
    speakers: Mapping[str, str]  # all that each one says, in order of first appearance

    def named(self, speaker: str) -> str | None:
        """Return this speaker's name as the file has it, whatever its case, or None."""
        return next((name for name in self.speakers if _key(name) == _key(speaker)), None)

    def choose(self, speaker: str) -> str:
        """Return the name of the speaker with this name or, failing that, this number from 1."""
        numbers = {str(number): name for number, name in enumerate(self.speakers, 1)}
        if name := self.named(speaker) or numbers.get(speaker.strip()):
            return name
        has = "names none" if [*self.speakers] == [UNNAMED] else f"has only {self.listing}"
        raise UsageError("bad_speaker", f"{self.name}: has no speaker {speaker!r}; it {has}")

    @property
    def listing(self) -> str:
        names = [*map(repr, self.speakers)]
        return ", ".join(names[:_LISTED] + ["…"] * (len(names) > _LISTED))


def parse_transcript(name: str, content: bytes) -> Transcript:
    """Parse a transcript, whose format is told from its content. `name` is for messages.

    Times, cue ids, styling and notes such as `[laughter]` are left out.

    Raises:
        InputError: It is not a transcript, or is damaged or empty.
    """
    expected = "not a transcript; expected plain text, SRT, WebVTT or a TextGrid"
    if _NOT_TEXT.match(content):
        raise InputError("bad_transcript", f"{name}: is a recording or a document, {expected}")
    text = decode(Path(name), content, code="bad_transcript").replace("\ufeff", "")
    if _OTHER_MARKUP.match(text[:200]):
        raise InputError("bad_transcript", f"{name}: is markup or JSON, {expected}")
    try:
        if "ooTextFile" in text[:200]:
            lines = [*_from_tiers(read_tiers(text))]
        else:
            lines = [*attribute(in_plain_layout(_spoken_lines(text)))]
    except (ValueError, OverflowError) as error:
        raise InputError("bad_transcript", f"{name}: is a damaged TextGrid") from error
    if not (speakers := _by_speaker(lines)):
        raise InputError("too_few_words", f"{name}: holds no words")
    return Transcript(name, speakers)


def transcripts_under(folder: Path) -> list[Path]:
    """List the transcripts at any depth of a folder, less hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _spoken_lines(text: str) -> Iterator[str]:
    """Yield the lines, less the headers, comments, cue ids and timings of subtitles."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    for block in re.split(r"\n\s*\n", html.unescape(text)):
        lines = block.strip().split("\n")
        timings = {row for row, line in enumerate(lines) if _TIMING.match(line)}
        if is_vtt and _NOT_A_CUE.match(lines[0]):
            start = min(timings, default=len(lines))
        else:
            start = int(1 in timings and 0 not in timings and (is_vtt or " " not in lines[0]))
        for row, line in enumerate(lines[start:], start):
            # Some tools put the words on the timing's own line. WebVTT puts settings there.
            if row not in timings:
                yield line
            elif not is_vtt:
                yield re.sub(r"^[\d\s:.,>-]++|\b(?:[XY][12]|align|line|position):\S+", "", line)


def _from_tiers(tiers: list[Tier]) -> Iterator[Line]:
    """Yield a TextGrid's lines. Each tier is a speaker, unless one called "speaker" names them."""
    turns = sorted(
        turn for tier in tiers if _key(tier.name) in _SPEAKER_TIERS for turn in tier.intervals
    )
    spoken = [tier for tier in tiers if not _NOT_WORDS.search(tier.name)]
    if others := [tier for tier in spoken if _key(tier.name) not in _SPEAKER_TIERS]:
        # A lone speaker tier beside one of text says whose the text is.
        turns, spoken = (turns, others) if len(others) == 1 else ([], spoken)
    else:
        turns = []
    starts = [start for start, _, _ in turns]
    for tier in spoken:
        said = [one for one in tier.intervals if one[2].strip() not in _PAUSES]
        if turns:
            for start, end, text in said:
                yield turns[max(bisect_right(starts, (start + end) / 2) - 1, 0)][2], text
        else:
            name = tier.name.removesuffix(" - words")
            for speaker, text in attribute(text.replace("\n", " ") for _, _, text in said):
                yield speaker or name, text


def _by_speaker(lines: Iterable[Line]) -> dict[str, str]:
    names: dict[str, str] = {}
    said = defaultdict(list)
    for speaker, text in lines:
        said[names.setdefault(_key(speaker), " ".join(speaker.split()))].append(text)
    texts = {name: without_notes(" ".join(own)) for name, own in said.items()}
    texts = {name: text for name, text in texts.items() if any(map(str.isalpha, text))}
    if len(texts) > 1 and len(texts.get("", "").split()) < _TITLE_WORDS:
        texts.pop("", None)  # a heading before the first name
    return {name or UNNAMED: text for name, text in texts.items()}


def _key(name: str) -> str:
    return " ".join(name.casefold().split())
