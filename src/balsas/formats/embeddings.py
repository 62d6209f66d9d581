"""Files of named vectors: NPZ, and Kaldi's ark.

kaldi-native-io is not used to read, since it would run a name that ends in "|" as a command.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from balsas.core.arrays import Array, Arrays
from balsas.core.errors import InputError, UsageError
from balsas.formats.drafts import replacing
from balsas.formats.npz import DAMAGE
from balsas.formats.text import read_bytes

MAX_BYTES = 2**33
VOICE_MARK = "#voice-"  # between a recording's name and the number of one of its voices

_KEY = re.compile(rb"\s*+(\S++) ")
_BINARY = re.compile(rb"(?s)\0B(?P<kind>[FD])(?:V |M \x04\x01\0\0\0)\x04(?P<size>.{4})")
_TEXT = re.compile(rb"\s*+\[([^\]]*+)\]")


@dataclass(frozen=True)
class Embeddings:
    """Named vectors. Files from `balsas embed` also have `extras`, with a row for each vector."""

    path: Path
    names: list[str]
    vectors: Array
    extras: Arrays = field(default_factory=dict)
    network: str = ""  # a fingerprint of what made them, if that is known

    def rows_of(self, *names: str) -> list[int]:
        """Find the row of a recording, or those of its voices, by the first name that matches.

        Names match even if one lacks the other's extension or leading folders.
        """
        exact, by_ending = self._index
        for name in names:
            recording, mark, number = name.partition(VOICE_MARK)
            parts = _parts(recording)
            found = [recording] if recording in exact else by_ending.get((parts, False))
            shorter = (by_ending.get((parts[start:], True)) for start in range(len(parts)))
            first, *others = found or next(filter(None, shorter), [""])
            if others:
                raise InputError(
                    "bad_list", f"{name}: may be {first} or {others[0]} in {self.path}"
                )
            if rows := [
                row for row in exact.get(first, ()) if self.names[row].endswith(mark + number)
            ]:
                return rows
        raise InputError("not_found", f"{names[0]}: has no vector in {self.path}")

    @cached_property
    def _index(
        self,
    ) -> tuple[Mapping[str, list[int]], Mapping[tuple[tuple[str, ...], bool], list[str]]]:
        """Two lookups: rows by name, and names by (trailing path parts, whether that is all)."""
        exact, by_ending = defaultdict(list), defaultdict(list)
        for row, name in enumerate(self.names):
            exact[name.partition(VOICE_MARK)[0]].append(row)
        for name in exact:
            by_ending[parts := _parts(name), True].append(name)
            for start in range(len(parts)):
                by_ending[parts[start:], False].append(name)
        return dict(exact), dict(by_ending)


def read_embeddings(path: Path) -> Embeddings:
    """Read an NPZ or Kaldi ark file, whose format is detected from its content.

    Raises InputError unless it holds finite, non-zero vectors with distinct names.
    """
    content = read_bytes(path, MAX_BYTES)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            found = (_from_npz if content.startswith(b"PK") else _from_ark)(path, content)
            names, lengths = found.names, np.linalg.norm(found.vectors, axis=-1)
        rows = {len(one) for one in (names, lengths, *found.extras.values())}
        if found.vectors.ndim != 2 or len(rows) > 1:
            raise ValueError(rows)
    except DAMAGE as error:
        expected = (
            "an .npz with `vectors` and `names` (as text: `names.astype(str)`), or a Kaldi ark "
            "of vectors of one length (not its .scp)"
        )
        raise InputError("bad_list", f"{path}: is damaged, or not {expected}") from error
    if len(bad := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))):
        raise InputError("bad_list", f"{path}: the vector of {names[bad[0]]} is zero or not finite")
    if len(set(names)) < len(names):
        raise InputError("bad_list", f"{path}: holds two vectors of one name")
    return found


def check_suffix(path: Path) -> None:
    """Refuse a name for which `write_embeddings` has no format."""
    if path.suffix.lower() not in (".npz", ".ark"):
        raise UsageError("unwritable", f"{path}: the name must end in .npz or .ark")


def write_embeddings(found: Embeddings) -> None:
    """Write to `found.path`. An ark holds only the vectors, with "_" for spaces in names."""
    with replacing(found.path, private=True) as file:
        if found.path.suffix.lower() == ".npz":
            named = {"names": np.array(found.names), "network": np.array(found.network)}
            np.savez(file, allow_pickle=False, vectors=found.vectors, **named, **found.extras)
            return
        keys = [re.sub(r"\s", "_", name).encode(errors="replace") for name in found.names]
        if len(set(keys)) < len(keys):
            raise UsageError(
                "unwritable", f"{found.path}: two names differ only in spaces; use .npz"
            )
        for key, vector in zip(keys, found.vectors.astype("<f4"), strict=True):
            file.write(key + b" \0BFV \x04" + len(vector).to_bytes(4, "little") + vector.tobytes())


def _from_npz(path: Path, content: bytes) -> Embeddings:
    with np.lib.npyio.NpzFile(io.BytesIO(content)) as archive:
        arrays = dict(archive)
    names, vectors = arrays.pop("names").astype(str).tolist(), arrays.pop("vectors")
    network = str(arrays.pop("network", ""))
    vectors = vectors[:, 0] if vectors.shape[1:2] == (1,) and vectors.ndim == 3 else vectors
    return Embeddings(path, names, vectors.astype(np.float32), arrays if network else {}, network)


def _from_ark(path: Path, content: bytes) -> Embeddings:
    names, vectors = zip(*_read_ark(content), strict=True)
    return Embeddings(path, [*names], np.array(vectors, np.float32))


def _read_ark(content: bytes) -> Iterator[tuple[str, Array]]:
    place, end = 0, len(content.rstrip())
    while place < end:
        if not (key := _KEY.match(content, place)):
            raise ValueError(place)
        if head := _BINARY.match(content, key.end()):
            kind = "<f4" if head["kind"] == b"F" else "<f8"
            vector = np.frombuffer(
                content, kind, int.from_bytes(head["size"], "little"), head.end()
            )
            place = head.end() + vector.nbytes
        elif text := _TEXT.match(content, key.end()):
            vector, place = np.array(text[1].split(), float), text.end()
        else:
            raise ValueError(place)
        yield key[1].decode(), vector


def _parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(re.sub(r"\s", "_", name).replace("\\", "/"))
    # A number after a dot is part of an id, not an extension.
    return (*path.parts[:-1], path.stem if path.suffix[1:2].isalpha() else path.name)
