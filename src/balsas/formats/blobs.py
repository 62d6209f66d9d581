"""Named arrays as bytes with a checksum. NPZ takes fifty times as long to read one voiceprint."""

import json
import math
import struct
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from balsas.core.arrays import Array, Arrays

# The CRC-32 of what follows it, up to the end; the end; the length of the JSON layout.
_HEAD = struct.Struct("<III")
_ALIGNMENT = 8


class DamagedBlobError(Exception):
    pass


def to_blob(arrays: Arrays) -> bytes:
    entries = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    layout = json.dumps(entries, separators=(",", ":")).encode()
    parts = [bytes(_HEAD.size) + layout, *(array.tobytes() for array in arrays.values())]
    blob = bytearray().join(part.ljust(_aligned(len(part)), b"\0") for part in parts)
    _HEAD.pack_into(blob, 0, 0, len(blob), len(layout))
    _HEAD.pack_into(blob, 0, zlib.crc32(blob[4:]), len(blob), len(layout))
    return bytes(blob)


def from_blob(blob: bytes) -> dict[str, Array]:
    """Parse a blob, which may be padded, into read-only arrays; or raise DamagedBlobError."""
    try:
        checksum, end, length = _HEAD.unpack_from(blob)
        if end < _HEAD.size or zlib.crc32(memoryview(blob)[4:end]) != checksum:
            raise DamagedBlobError
        return {
            name: np.ndarray(shape, dtype, blob, offset)
            for name, shape, dtype, offset in _places(blob[_HEAD.size : _HEAD.size + length])
        }
    except (struct.error, TypeError, ValueError) as error:
        raise DamagedBlobError from error


@lru_cache(maxsize=64)
def _places(layout: bytes) -> list[tuple[str, list[int], np.dtype[Any], int]]:
    places, offset = [], _aligned(_HEAD.size + len(layout))
    for name, code, shape in json.loads(layout):
        if (dtype := np.dtype(code)).kind not in "biufU":
            raise TypeError(code)
        places.append((name, shape, dtype, offset))
        offset += _aligned(math.prod(shape) * dtype.itemsize)
    return places


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
