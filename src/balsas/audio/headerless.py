"""Audio without a header, as telephone systems store it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from balsas.audio.source import MediaSource
from balsas.audio.tracks import PART_SAMPLES, Track, TrackPart
from balsas.core.errors import InputError, UsageError

# For each encoding: libsndfile's name and byte order, and FFmpeg's name, which results give.
ENCODINGS = {
    "mulaw": ("ULAW", "FILE", "pcm_mulaw"),
    "alaw": ("ALAW", "FILE", "pcm_alaw"),
    "s16le": ("PCM_16", "LITTLE", "pcm_s16le"),
    "s16be": ("PCM_16", "BIG", "pcm_s16be"),
    "f32le": ("FLOAT", "LITTLE", "pcm_f32le"),
    "s8": ("PCM_S8", "FILE", "pcm_s8"),
    "u8": ("PCM_U8", "FILE", "pcm_u8"),
    "vox": ("VOX_ADPCM", "FILE", "adpcm_ima_oki"),
}
_EXTENSIONS = {
    extension: encoding
    for encoding, extensions in {
        "mulaw": "ul ulaw ulw mu mulaw pcmu g711u",
        "alaw": "al alaw alw pcma g711a",
        "s16le": "sw s16 sln slin",
        "s8": "sb s8",
        "u8": "ub u8",
        "vox": "vox",
    }.items()
    for extension in extensions.split()
}
_UNKNOWN = {"raw", "pcm", "g711", "uw"}  # headerless, with no custom
_TELEPHONE_RATE = 8000
HEADERLESS = "headerless"  # in place of a container's name


@dataclass(frozen=True)
class Headerless:
    encoding: str
    rate: int

    @classmethod
    def by_name(cls, source: MediaSource) -> Self | None:
        """Infer the format from the file's extension, or return None if it is not headerless.

        A rate that was given together with a different encoding is ignored.
        """
        extension, rate = PurePath(source.name).suffix[1:].lower(), _TELEPHONE_RATE
        if found := re.fullmatch(r"sli?n(12|16|24|32|44|48|96|192)", extension):  # Asterisk's
            extension, rate = "sln", 44_100 if found[1] == "44" else 1000 * int(found[1])
        if extension in _UNKNOWN:
            return cls.as_told(source)
        if extension not in _EXTENSIONS:
            return None
        encoding = _EXTENSIONS[extension]
        is_meant = _checked(source.encoding or encoding) == encoding
        return cls(encoding, (source.rate if is_meant else None) or rate)

    @classmethod
    def as_told(cls, source: MediaSource) -> Self:
        encoding = _checked(source.encoding) if source.encoding else None
        # G.711 and Dialogic's ADPCM are made for one rate. Linear samples may have any.
        rate = source.rate or _TELEPHONE_RATE * (encoding in ("mulaw", "alaw", "vox"))
        if not (encoding and rate):
            remedy = "say how to read it with --rate and --encoding"
            raise InputError("not_audio", f"{source.name}: has no header; {remedy}")
        return cls(encoding, rate)

    @property
    def track(self) -> Track:
        return Track(HEADERLESS, ENCODINGS[self.encoding][2], self.rate, 1)

    def parts(self, source: MediaSource) -> Iterator[TrackPart]:
        import soundfile  # most recordings never need it

        subtype, order, _ = ENCODINGS[self.encoding]
        with (
            source.open() as file,
            soundfile.SoundFile(file, "r", self.rate, 1, subtype, order, "RAW") as sound,
        ):
            while len(samples := sound.read(PART_SAMPLES, "float32", always_2d=True)):
                yield TrackPart(samples, self.rate)


def _checked(encoding: str) -> str:
    plain = re.sub(r"^pcm_|[-\s]", "", encoding.lower()).replace("μ", "mu")
    if (plain := _EXTENSIONS.get(plain, plain)) not in ENCODINGS:
        raise UsageError("bad_option", f"--encoding takes {', '.join(ENCODINGS)}; not {encoding}")
    return plain
