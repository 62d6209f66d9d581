"""Where audio comes from: a path, bytes, a file object, or samples with their rate."""

import hashlib
import io
import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError, unreadable
from balsas.core.reading import current_reading

MAX_FILE_BYTES = 64 * 2**30
MAX_MEMORY_BYTES = 4 * 2**30


@dataclass(frozen=True)
class MediaSource:
    """An encoded file, on disk or in memory, that can be read any number of times."""

    name: str
    content: Path | bytes
    most_seconds: float | None = None  # over all channels, in place of the usual limit
    # For a file without a header.
    rate: int | None = field(default_factory=lambda: current_reading().get("rate"))
    encoding: str | None = field(default_factory=lambda: current_reading().get("encoding"))
    widths: Mapping[int, int] = field(default_factory=dict)  # of tracks that gain channels midway

    def open(self) -> io.BufferedReader | io.BytesIO:
        if isinstance(self.content, bytes):
            file = io.BytesIO(self.content)
            file.name = self.name  # headerless formats are known by their extension
            return file
        try:
            return self.content.open("rb")
        except OSError as error:
            raise unreadable(self.name, error) from error

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class SampleSource:
    """Decoded samples, shaped (samples, channels)."""

    name: str
    samples: Array
    rate: int

    def sha256(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.samples).data).hexdigest()


Source = MediaSource | SampleSource
AudioInput = str | os.PathLike[str] | bytes | BinaryIO | tuple[Array, int] | Source


def as_source(audio: AudioInput) -> Source:
    if isinstance(audio, MediaSource | SampleSource):
        return audio
    if isinstance(audio, str | os.PathLike):
        return _from_path(os.fspath(audio))
    if isinstance(audio, bytes | bytearray | memoryview):
        return MediaSource("<bytes>", bytes(audio))
    if is_samples(audio) and isinstance(audio, tuple):
        return _from_samples(*audio)
    if hasattr(audio, "read") and not isinstance(audio, io.TextIOBase | tuple):
        return _from_stream(str(getattr(audio, "name", "<file>")), audio)
    raise UsageError(
        "bad_audio_argument",
        "audio must be a path, bytes, a binary file object or (samples, rate), "
        f"not {type(audio).__name__}",
    )


def as_sources(audio: AudioInput | Iterable[AudioInput]) -> list[Source]:
    """Turn one recording, or any collection of them, into a list of sources."""
    return [*map(as_source, each_recording(audio))]


def each_recording(audio: AudioInput | Iterable[AudioInput]) -> list[AudioInput]:
    """One recording, or any collection of them, as a list. Nothing is opened."""
    is_single = isinstance(audio, str | bytes | bytearray | memoryview | np.ndarray)
    if is_single or hasattr(audio, "read") or is_samples(audio) or not isinstance(audio, Iterable):
        return [cast("AudioInput", audio)]
    return [cast("AudioInput", item) for item in audio]


def hash_of(path: str | Path) -> str | None:
    """The SHA-256 of a file, or None if it cannot be read as a file."""
    try:
        return as_source(path).sha256() if Path(path).is_file() else None
    except InputError:
        return None


def is_samples(audio: object) -> bool:
    return (
        isinstance(audio, tuple)
        and len(audio) == 2
        and isinstance(audio[1], int | float | np.number)
    )


def _from_path(name: str) -> MediaSource:
    path = Path(name)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # a pipe can be read only once
            with path.open("rb") as stream:
                return _from_stream(name, stream)
    except OSError as error:
        raise unreadable(name, error) from error
    except ValueError as error:
        raise InputError("not_found", f"{name!r}: no file can have this name") from error
    if status.st_size > MAX_FILE_BYTES:
        raise InputError("too_large", f"{name}: files are limited to {MAX_FILE_BYTES >> 30} GiB")
    return MediaSource(name, path)


def _from_stream(name: str, stream: BinaryIO) -> MediaSource:
    content = io.BytesIO()
    while chunk := stream.read(2**20):
        content.write(chunk)
        if content.tell() > MAX_MEMORY_BYTES:
            limit = f"streams are limited to {MAX_MEMORY_BYTES >> 30} GiB; pass a file's path"
            raise InputError("too_large", f"{name}: {limit}")
    return MediaSource(name, content.getvalue())


def _from_samples(samples: Array, rate: float) -> SampleSource:
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu" or not np.isfinite(rate):
        message = "samples must be real numbers along one or two axes, with a finite rate"
        raise UsageError("bad_audio_argument", message)
    if samples.ndim == 1:
        samples = samples[:, None]
    elif 0 < samples.shape[0] < samples.shape[1]:  # channels first, as librosa has them
        samples = samples.T
    return SampleSource("<samples>", samples, round(rate))
