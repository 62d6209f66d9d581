"""Trained parameters on disk: an NPZ archive with a JSON header and a format version."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import UnavailableError
from balsas.formats.drafts import replacing

FORMAT_VERSION = 2

# zipfile raises RuntimeError at an unknown flag, and NumPy parses an array's header as Python.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(SyntaxError, TokenError, MemoryError, KeyError, TypeError, ValueError),
)


def write_npz(path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays) -> None:
    with replacing(path, private=True) as file:
        file.write(npz_bytes(kind, header, arrays))


def npz_bytes(kind: str, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    text, file = json.dumps({"kind": kind, "format": FORMAT_VERSION, **header}), io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, header=np.array(text), **arrays)
    return file.getvalue()


def read_npz(
    path: Path, kind: str, content: bytes | None = None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Read a parameter file's header and arrays. With `content`, `path` is only for messages."""
    try:
        with (
            path.open("rb") if content is None else io.BytesIO(content) as file,
            np.lib.npyio.NpzFile(file) as archive,
        ):
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
        found, version = header["kind"], int(header["format"])
    except OSError as error:
        raise UnavailableError(f"{kind}_unavailable", f"{path}: {error.strerror}") from error
    except DAMAGE as error:
        raise not_our_npz(path, kind) from error
    if found != kind:
        raise not_our_npz(path, kind)
    if version > FORMAT_VERSION:
        message = f"{path}: made by a newer Balsas (format {version}); upgrade to open it"
        raise UnavailableError(f"{kind}_unavailable", message)
    return header, arrays


def not_our_npz(path: Path, kind: str) -> UnavailableError:
    return UnavailableError(f"{kind}_unavailable", f"{path}: not a Balsas {kind}, or damaged")
