"""A call's bytes, in chunks of any size, as one channel's samples at the analysis rate."""

import io
import struct
from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr

from balsas.audio.headerless import ENCODINGS, Headerless
from balsas.audio.source import MediaSource
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.speech import RATE

MOST_CHANNELS = 8

_RATES = range(6000, 192_001)
_LINEAR = {"s16le": "<i2", "s16be": ">i2", "f32le": "<f4"}
_WAV_ENCODINGS = {(1, 8): "u8", (1, 16): "s16le", (3, 32): "f32le", (6, 8): "alaw", (7, 8): "mulaw"}
_EXTENSIBLE, _MOST_HEADER_BYTES = 0xFFFE, 65_536
_BLOCKS_A_SECOND = 25  # the resampler always gets these, so that chunk sizes change nothing


@dataclass(frozen=True)
class Format:
    encoding: str
    rate: int
    channels: int

    @classmethod
    def told(cls, encoding: str, rate: int | None, channels: int) -> "Format":
        found = Headerless.as_told(MediaSource("the call", b"", rate=rate, encoding=encoding))
        if found.encoding == "vox":
            raise UsageError("bad_option", "a live call must be μ-law, A-law or PCM")
        return cls(found.encoding, found.rate, channels)

    def __post_init__(self) -> None:
        if self.rate not in _RATES or not 1 <= self.channels <= MOST_CHANNELS:
            limits = f"{_RATES[0]:,} to {_RATES[-1]:,} Hz, and 1 to {MOST_CHANNELS} channels"
            raise InputError("unsupported_rate", f"a live call may have {limits}")

    @property
    def frame_bytes(self) -> int:
        return np.dtype(_LINEAR.get(self.encoding, "u1")).itemsize * self.channels

    def decode(self, content: bytes) -> Array:
        """Whole frames of bytes, as samples shaped (frames, channels)."""
        values = np.frombuffer(content, _LINEAR.get(self.encoding, "u1"))
        if self.encoding not in _LINEAR:
            values = _byte_values(self.encoding)[values]
        scale = 32_768 if self.encoding.startswith("s16") else 1
        with np.errstate(invalid="ignore"):  # what is not a number is refused by the caller
            return values.astype(np.float32).reshape(-1, self.channels) / np.float32(scale)


class ByteDecoder:
    """Without a format, the stream must start with a WAV header."""

    def __init__(self, told: Format | None) -> None:
        self._format, self._held = told, b""
        self._resampler: soxr.ResampleStream | None = None

    def feed(self, chunk: bytes, *, is_last: bool = False) -> Array:
        """The samples that `chunk` completes, shaped (samples, channels)."""
        self._held += chunk
        if not (own := self._format or self._read_header(is_last)):
            return np.zeros((0, 1), np.float32)
        self._resampler = self._resampler or soxr.ResampleStream(own.rate, RATE, own.channels)
        size = own.frame_bytes * (own.rate // _BLOCKS_A_SECOND)
        usable = len(self._held) - len(self._held) % (own.frame_bytes if is_last else size)
        content, self._held = self._held[:usable], self._held[usable:]
        parts = [np.zeros((0, own.channels), np.float32)]
        for start in range(0, usable, size):
            if not np.abs(block := own.decode(content[start : start + size])).max() < 1e6:
                raise InputError("damaged", "the call holds non-finite or absurdly large samples")
            parts.append(self._resampler.resample_chunk(block))
        if is_last:
            parts.append(self._resampler.resample_chunk(parts[0], last=True))
        return np.concatenate(parts)

    def _read_header(self, is_last: bool) -> Format | None:
        held, place, found = self._held, 12, None
        is_wav = b"RIFF".startswith(held[:4]) and b"WAVE".startswith(held[8:12])
        while is_wav and len(held) >= place + 8:
            name, size = struct.unpack_from("<4sI", held, place)
            if name == b"data" and found:
                self._format, self._held = found, held[place + 8 :]
                return found
            if name == b"fmt " and 16 <= size <= len(held) - place - 8:
                found = _wav_format(held[place + 8 : place + 8 + size])
            place += 8 + size + size % 2
        if not is_wav or place > _MOST_HEADER_BYTES or is_last:
            remedy = "say how to read it with --encoding and --rate"
            raise InputError("not_audio", f"the call does not start with a WAV header; {remedy}")
        return None


def _wav_format(chunk: bytes) -> Format:
    tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunk)
    tag = int.from_bytes(chunk[24:26], "little") if tag == _EXTENSIBLE else tag
    if (tag, bits) not in _WAV_ENCODINGS:
        raise InputError(
            "not_audio", "a live WAV must be μ-law, A-law, or 8-bit, 16-bit or float PCM"
        )
    return Format(_WAV_ENCODINGS[tag, bits], rate, channels)


@cache
def _byte_values(encoding: str) -> Array:
    """The sample that each byte stands for."""
    import soundfile

    layout = {"samplerate": RATE, "channels": 1, "subtype": ENCODINGS[encoding][0], "format": "RAW"}
    values: Array = soundfile.read(io.BytesIO(bytes(range(256))), dtype="float32", **layout)[0]
    return values
