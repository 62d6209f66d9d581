"""What a speaker network takes as its input, which its ONNX file does not say."""

import json
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import UnavailableError, UsageError
from balsas.core.settings import Between, describe_setting, parse_setting
from balsas.features.filterbank import Filters, Window
from balsas.formats.text import read_lines


@dataclass(frozen=True)
class Description:
    """A network's front end. Filterbank frames are 25 ms long, and come every 10 ms."""

    input: Literal["filterbank", "waveform"] = "filterbank"
    rate: Annotated[int, Between(8000, 48_000)] = 16_000
    scale: Annotated[float, Between(1, 32_768)] = 1.0  # of samples that lie in −1 to 1
    bins: Annotated[int, Between(8, 256)] = 80
    layout: Literal["frames-bins", "bins-frames"] = "frames-bins"
    window: Window = "povey"
    filters: Filters = "kaldi"
    normalise: Literal["mean", "variance", "none"] = "mean"
    output: Annotated[int, Between(0, 99)] = 0  # which of the network's is the embedding

    @classmethod
    def restore(cls, stored: Array) -> Self:
        """The inverse of `stored`."""
        return cls(**json.loads(str(stored)))

    def stored(self) -> Array:
        """Encode the description as a JSON array, to store among a system's parameters."""
        return np.array(json.dumps(asdict(self)))

    @property
    def shape(self) -> str:
        """The shape of the network's input, as text for messages."""
        if self.input == "waveform":
            return "[1, samples]"
        return (
            f"[1, frames, {self.bins}]"
            if self.layout == "frames-bins"
            else f"[1, {self.bins}, frames]"
        )


PUBLISHED = {
    "3d-speaker": Description(),
    "wespeaker": Description(scale=32_768, window="hamming"),
    "nemo": Description(
        layout="bins-frames", window="hann", filters="slaney", normalise="variance", output=1
    ),
}
# Each toolkit's exports have their own inputs and outputs.
_EXPORTS = {("feats", "embs"): "wespeaker", ("audio_signal", "length", "logits", "embs"): "nemo"}


def published_description(names: tuple[str, ...]) -> Description:
    """Guess a network's description from the names of its inputs and then its outputs."""
    return PUBLISHED[_EXPORTS.get(names, "3d-speaker")]


def read_description(path: Path) -> tuple[Path, Description | None]:
    """The ONNX file that `path` names, and its description if `path` is a TOML file."""
    if path.suffix.lower() != ".toml":
        return path, None
    try:
        given = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise UnavailableError("model_unavailable", f"{path}: not TOML: {error}") from None
    kinds = {field.name: field.type for field in fields(Description)}
    model, like = given.pop("model", None), str(given.pop("like", "3d-speaker")).casefold()
    if not isinstance(model, str) or like not in PUBLISHED or given.keys() - kinds.keys():
        optional = f"`like` ({', '.join(PUBLISHED)}), `{'`, `'.join(kinds)}`"
        unknown = "".join(f"`{key}` is unknown; " for key in given.keys() - kinds.keys())
        expected = f"it needs `model`, the ONNX file, and may have {optional}"
        raise UsageError("bad_setting", f"{path}: {unknown}{expected}")
    for key, value in given.items():
        try:
            given[key] = parse_setting(kinds[key], value)
        except ValueError:
            message = f"{path}: `{key}` takes {describe_setting(kinds[key])}; not {value!r}"
            raise UsageError("bad_setting", message) from None
    return path.parent / model, replace(PUBLISHED[like], **given)
