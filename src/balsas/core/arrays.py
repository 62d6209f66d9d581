"""Names for the arrays that pass between layers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]
Value = TypeVar("Value")


def nest(prefix: object, arrays: Mapping[str, Value]) -> dict[str, Value]:
    """Prefix each name with `prefix/`, so that several components can share one NPZ file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def nest_all(parts: Iterable[tuple[object, Mapping[str, Value]]]) -> dict[str, Value]:
    return {name: value for prefix, part in parts for name, value in nest(prefix, part).items()}


def unnest(prefix: object, arrays: Mapping[str, Value]) -> dict[str, Value]:
    """Return the entries that `nest` put under `prefix`, with the prefix removed."""
    start = f"{prefix}/"
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def pack(items: Sequence[Arrays]) -> dict[str, Array]:
    """Concatenate items with the same keys into a few arrays. First axes may vary in length."""
    packed = {}
    for name in items[0] if items else ():
        packed[f"values/{name}"] = np.concatenate([item[name] for item in items])
        packed[f"lengths/{name}"] = np.array([len(item[name]) for item in items], np.int32)
    return packed


def unpack(packed: Arrays) -> list[dict[str, Array]]:
    """Split the result of `pack` back into its items."""
    columns = {}
    for name, values in unnest("values", packed).items():
        edges = [0, *np.cumsum(packed[f"lengths/{name}"]).tolist()]
        columns[name] = [values[start:end] for start, end in pairwise(edges)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def single_precision(arrays: Arrays) -> dict[str, Array]:
    """Convert 16-bit floats to 32 bits, since NumPy multiplies 16-bit ones slowly."""
    return {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in arrays.items()
    }
