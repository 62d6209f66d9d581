"""Rewritten and compiled graphs, kept between runs. Anything here can be made again."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from balsas.formats.drafts import replacing

_REWRITE_VERSION = 3  # raise it when a rewrite in `graph` or a runtime's option changes


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    folder = Path(os.environ.get("BALSAS_CACHE") or user_cache_path("balsas"))
    path = folder / f"graphs-{_REWRITE_VERSION}" / name
    with suppress(OSError), path.open("rb", buffering=0) as file:
        checksum, content = file.read(4), file.readall()
        if checksum == _checksum(content):
            return content
    content = build()
    with suppress(OSError):  # a read-only home costs time, not the result
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as output:
            output.writelines([_checksum(content), content])
    return content


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
