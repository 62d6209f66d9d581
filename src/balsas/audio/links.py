"""Finding the "links" of a file: concatenated or chained files, and audio past a stale header.

FFmpeg stops at the end of the first, or where its header says. Each link is given to it alone.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import BinaryIO, Literal

MAX_LINKS = 10_000
# How the formats start that have a signature.
SIGNATURE = re.compile(
    rb"(?s)RI(FF|FX)....WAVE|RF64|riff.\x91|FORM....AIF|\.snd|OggS|fLaC|ID3[\x02-\x04]|#!AMR|NIST_1A"
    rb"|\x1a\x45\xdf\xa3|....ftyp|caff|0&\xb2u\x8e"
)

_SCAN_BYTES, _LONGEST_MARK = 2**22, 64
_TAG_BYTES = 512  # so few bytes after the audio are a tag or padding
# Formats whose starts cannot be mistaken for their content, by their first bytes.
_STARTS = {
    b"OggS": re.compile(rb"(?s)OggS\x00\x02\x00{8}....\x00{4}"),
    b"fLaC": re.compile(rb"fLaC[\x00\x80]\x00\x00\x22"),
    b"#!AM": re.compile(rb"#!AMR(-WB)?\n"),
    b"\x1a\x45\xdf\xa3": re.compile(rb"(?s)\x1a\x45\xdf\xa3.{1,40}\x42\x82.(webm|matroska)"),
    b"FLV\x01": re.compile(rb"FLV\x01[\x01\x04\x05]\0\0\0\x09\0{4}"),
    b"0&\xb2u": re.compile(rb"0&\xb2u\x8ef\xcf\x11\xa6\xd9\0\xaa\0b\xcel"),  # ASF
    b"riff": re.compile(rb"riff\.\x91\xcf\x11\xa5\xd6"),  # Wave64
    b"caff": re.compile(rb"caff\0\x01\0\0desc"),
    b"NIST": re.compile(rb"NIST_1A\n"),
}
_WAV_START = re.compile(rb"(?s)RIFF....WAVE(fmt |JUNK|bext|LIST)")
_OGG_PAGE_HEAD = 27


@dataclass(frozen=True)
class Link:
    """The byte range of one media file within a file that may hold several."""

    start: int
    end: int
    # Where its header gives too small a size, and the bytes that correct that.
    patch: tuple[int, bytes] | None = None


def find_links(file: BinaryIO) -> Iterator[Link]:
    """Yield a file's links in order. Most files have only one."""
    start, size = 0, file.seek(0, 2)
    while start < size or not start:
        head = _read(file, start, 16)
        if mark := _STARTS.get(head[:4]):
            starts = [start, *_later_starts(file, mark, start, size)]
            yield from (Link(*pair) for pair in pairwise([*starts, size]))
            return
        if head[:4] in (b"RIFF", b"RF64", b"FORM") and head[8:11] in (b"WAV", b"AIF"):
            link = _chunked(file, start, size, "big" if head[:4] == b"FORM" else "little")
        elif head[:4] == b".snd" and len(head) == 16:
            link = _sun_audio(file, start, size, start + sum(struct.unpack(">2I", head[4:12])))
        elif head[4:8] == b"ftyp":
            link = Link(start, _end_of_boxes(file, start, size))
        else:
            link = Link(start, size)
        yield link
        if (start := link.end) >= size:
            return


def _chunked(file: BinaryIO, start: int, size: int, order: Literal["big", "little"]) -> Link:
    """Find the extent of a WAV or AIFF file, with a patch if its header's size is too small.

    The audio may be followed by more chunks, another file, or audio that the header omits.
    """
    place, audio, field = start + 12, None, 0
    while size - place > _TAG_BYTES if audio else size - place >= 8:
        head = _read(file, place, 12)
        length = int.from_bytes(head[4:8], order)
        if audio and _is_last_tag(head, size - place):
            break
        if audio and SIGNATURE.match(head):
            return Link(start, place)
        if head[:4] in (b"data", b"SSND") and not audio:
            audio, field = place + 8, place + 4
            if _read(file, start + 12, 4) == b"ds64":  # RF64 keeps its sizes there
                length = int.from_bytes(_read(file, start + 28, 8), order)
        elif audio and not (re.fullmatch(rb"[ -~]{4}", head[:4]) and length <= size - place):
            end = next(_later_starts(file, _WAV_START, audio, size), size)
            if _read(file, start + 12, 4) == b"ds64":
                return Link(start, end, (start + 28, (end - audio).to_bytes(8, order)))
            return Link(start, end, (field, min(end - audio, 2**32 - 1).to_bytes(4, order)))
        place += 8 + length
        place += length % 2 and _read(file, place, 1) == b"\0"  # some writers leave out the padding
        if (
            place > size and audio and 2**31 - 2**12 <= length < 2**32
        ):  # written to a pipe, with no size
            return Link(start, next(_later_starts(file, _WAV_START, audio, size), size))
    return Link(start, size)


def _is_last_tag(head: bytes, left: int) -> bool:
    length = sum(byte << 7 * (3 - place) for place, byte in enumerate(head[6:10]))
    return head.startswith(b"APETAGEX") or (head.startswith(b"ID3") and left - length <= _TAG_BYTES)


def _sun_audio(file: BinaryIO, start: int, size: int, end: int) -> Link:
    if start + 24 < end < size and SIGNATURE.match(_read(file, end, 12)):
        return Link(start, end)
    whole = Link(start, size)
    return replace(whole, patch=(start + 8, b"\xff" * 4)) if size - end > _TAG_BYTES else whole


def _end_of_boxes(file: BinaryIO, start: int, size: int) -> int:
    """Find the end of an MP4 file: where the next one starts, or else `size`."""
    place = start
    while len(head := _read(file, place, 16)) == 16:
        if head[4:8] == b"ftyp" and place > start:
            return place
        length = int.from_bytes(head[:4])
        if (length := int.from_bytes(head[8:]) if length == 1 else length) < 8:
            break
        place = min(place + length, size)
    return size


def _later_starts(file: BinaryIO, mark: re.Pattern[bytes], start: int, size: int) -> Iterator[int]:
    last = start
    for first in range(start, size, _SCAN_BYTES):
        for found in mark.finditer(_read(file, first, _SCAN_BYTES + _LONGEST_MARK)):
            if found.start() < _SCAN_BYTES and (place := first + found.start()) > start:
                if place != _after_ogg_page(
                    file, last
                ):  # each track of an Ogg file has such a start
                    yield place
                last = place


def _after_ogg_page(file: BinaryIO, place: int) -> int | None:
    head = _read(file, place, _OGG_PAGE_HEAD + 255)
    if not head.startswith(b"OggS") or len(head) < _OGG_PAGE_HEAD:
        return None
    lengths = head[_OGG_PAGE_HEAD:][: head[_OGG_PAGE_HEAD - 1]]
    return place + _OGG_PAGE_HEAD + len(lengths) + sum(lengths)


def _read(file: BinaryIO, place: int, count: int) -> bytes:
    file.seek(place)
    return file.read(count)


class LinkFile:
    """A read-only file object over one link's bytes, with its header patch applied."""

    def __init__(self, file: BinaryIO, link: Link) -> None:
        self.name, self._file, self._link, self._place = file.name, file, link, link.start
        file.seek(link.start)

    def read(self, count: int) -> bytes:
        start = self._place
        content = self._file.read(max(min(count, self._link.end - start), 0))
        self._place += len(content)
        if (patch := self._link.patch) and start < patch[0] + len(patch[1]):
            changed = bytearray(content)
            for place, byte in enumerate(patch[1], patch[0] - start):
                if 0 <= place < len(changed):
                    changed[place] = byte
            return bytes(changed)
        return content

    def tell(self) -> int:
        return self._place - self._link.start

    def seek(self, offset: int, whence: int = 0) -> int:
        """Seek, or return -1 if a damaged header asks for an impossible position.

        An exception would be printed by PyAV.
        """
        place = offset + (self._link.start, self._place, self._link.end)[whence]
        try:
            self._place = self._file.seek(place if place >= self._link.start else -1)
        except (OSError, OverflowError, ValueError):
            return -1
        return self.tell()
