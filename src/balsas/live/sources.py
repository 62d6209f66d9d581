"""Following a file, a pipe or a stream of chunks to its end."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from balsas.audio.decoding import decode_tracks
from balsas.audio.source import Source, is_samples
from balsas.core.errors import unreadable
from balsas.live.call import Call
from balsas.live.results import Update

_READ_BYTES = 65_536


def is_stream(audio: object) -> bool:
    """Whether it must be read as it arrives, and so cannot be opened as a recording."""
    if isinstance(audio, str | os.PathLike):
        with suppress(OSError):
            return stat.S_ISFIFO(Path(audio).stat().st_mode)
        return False
    if hasattr(audio, "read"):
        return not getattr(audio, "seekable", bool)()
    return (
        isinstance(audio, Iterable)
        and not is_samples(audio)
        and not isinstance(audio, bytes | bytearray | memoryview)
    )


def follow_stream(call: Call, audio: Any) -> Iterator[Update]:
    if isinstance(audio, str | os.PathLike):
        try:
            with Path(audio).open("rb") as pipe:
                yield from follow_stream(call, pipe)
        except OSError as error:
            raise unreadable(audio, error) from error
        return
    if hasattr(audio, "read"):  # read1 returns what has come, without waiting for more
        audio = iter(partial(getattr(audio, "read1", audio.read), _READ_BYTES), b"")
    for chunk in audio:
        yield from call.feed(chunk)
    yield call.finish()


def follow_recording(call: Call, source: Source) -> Iterator[Update]:
    """Its first audio track, as quickly as it decodes."""
    for decoding in decode_tracks(source):
        for samples in decoding.samples():
            yield from call.feed_samples(samples)
        break
    yield call._finish_with(np.zeros((0, 1), np.float32))  # no bytes are left to decode
