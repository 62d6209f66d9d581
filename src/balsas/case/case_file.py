"""Reading and checking the TOML file that describes a case."""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from balsas.core.errors import InputError
from balsas.core.settings import plain
from balsas.core.verbal import PUBLISHED_SCALE, SCALE
from balsas.formats.text import read_lines
from balsas.methods.registry import WORD_FREQUENCY

MOST_EXHIBITS = 50  # on each side

_SCALES = {"default": SCALE, "published": PUBLISHED_SCALE}
_SYNTAX_HINT = "text needs straight quotes, and a Windows path single ones, as in 'C:\\case\\a.wav'"


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _seconds(time: object) -> object:
    """Convert a time such as "1:05.2" or "0:01:05,2" to seconds. A number passes through."""
    if not isinstance(time, str):
        return time
    if not re.fullmatch(r"(\d+:){0,2}\d+([.,]\d+)?", time.strip()):
        raise ValueError('a time in seconds, or like "1:05.2"')
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))


_Text = Annotated[str, Field(max_length=2000)]
_Prose = Annotated[str, Field(max_length=20_000)]
_Path = Annotated[str, Field(min_length=1, max_length=4096)]
_Time = Annotated[float, BeforeValidator(_seconds), Field(ge=0, allow_inf_nan=False)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return {"path": table} if "path" in cls.model_fields else table
        plain = {re.sub(r"[\s-]", "_", key.casefold()): value for key, value in table.items()}
        if len(plain) < len(table):
            raise ValueError("each key once")
        return plain


class ExhibitEntry(_Table):
    path: _Path
    channel: Annotated[int, Field(ge=0, strict=True)] | None = None
    speaker: _Text | None = None
    labels: _Path | None = None
    intervals: Annotated[list[tuple[_Time, _Time]], Field(min_length=1)] | None = None
    codec: _Text | None = None
    rate: Annotated[int, Field(gt=0, strict=True)] | None = None
    encoding: _Text | None = None
    processing: Annotated[list[_Text], BeforeValidator(_listed), Field(max_length=20)] = []
    transcript: _Path | None = None
    transcript_speaker: _Text | None = None
    provenance: _Prose = ""
    notes: _Prose = ""

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if self.intervals and self.labels:
            raise ValueError("`intervals` or `labels`, but not both")
        if any(start >= end for start, end in self.intervals or ()):
            raise ValueError("each of `intervals` to end after it starts")
        return self


_Exhibits = Annotated[
    list[ExhibitEntry], BeforeValidator(_listed), Field(min_length=1, max_length=MOST_EXHIBITS)
]


class Propositions(_Table):
    same: Annotated[_Text, Field(min_length=1)]
    different: Annotated[_Text, Field(min_length=1)]


class Case(_Table):
    title: Annotated[str, Field(min_length=1, max_length=300)]
    known: _Exhibits
    questioned: _Exhibits
    population: _Path
    transcripts: _Path | None = None
    filter: dict[str, Annotated[list[_Text], BeforeValidator(_listed)]] | None = None
    population_description: _Text = ""
    reference: Annotated[str, Field(max_length=100)] = ""
    examiner: _Text = ""
    qualifications: _Prose = ""
    listening_notes: _Prose = ""
    declaration: _Prose = ""
    signature: _Text = ""
    question: _Text = ""
    propositions: Propositions | None = None
    method: _Text = "neural"
    settings: dict[str, Any] = {}
    network: Annotated[list[_Path], BeforeValidator(_listed)] = []
    second_opinions: Annotated[list[_Text], BeforeValidator(_listed)] = []
    scale: list[tuple[float, _Text]] = list(SCALE)
    template: _Path | None = None
    fonts: _Path | None = None
    noise: _Path | None = None
    text_encoding: _Text | None = None
    force: Annotated[bool, Field(strict=True)] = False

    @property
    def asks_for_words(self) -> bool:
        return WORD_FREQUENCY in map(plain, self.second_opinions)

    @field_validator("scale", mode="before")
    @classmethod
    def _named_scale(cls, scale: object) -> object:
        if isinstance(scale, str) and scale.casefold() not in _SCALES:
            raise ValueError('"default", "published", or a list of [greatest ratio, "words"]')
        return _SCALES[scale.casefold()] if isinstance(scale, str) else scale

    @field_validator("scale")
    @classmethod
    def _rising_scale(cls, scale: list[tuple[float, str]]) -> list[tuple[float, str]]:
        limits = [1, *(limit for limit, _ in scale)]
        if len(scale) < 2 or limits[-1] != math.inf or limits != sorted(set(limits)):
            raise ValueError("two or more greatest ratios that rise from above 1 to inf")
        return scale


def read_case(path: Path) -> Case:
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError("bad_case", f"{path}: not TOML: {error}; {_SYNTAX_HINT}") from None
    try:
        return Case.model_validate(table)
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError("bad_case", f"{path}: {'; '.join(map(_explain, faults[:5]))}") from None


def bad_key(path: Path, key: str, cause: object) -> InputError:
    return InputError("bad_case", f"{path}: `{key}`: {cause}")


def toml_string(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text)
    return f'"{escaped}"'


def toml_text(table: Mapping[str, object]) -> str:
    """Write texts, lists and tables as TOML, skipping None. No library that we install does."""

    def spelt(value: object) -> str:
        if isinstance(value, dict):
            pairs = (f"{toml_string(k)} = {spelt(v)}" for k, v in value.items() if v is not None)
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(spelt, value))}]"
        return str(value).lower() if isinstance(value, bool) else toml_string(str(value))

    return "".join(f"{key} = {spelt(value)}\n" for key, value in table.items() if value is not None)


def _explain(fault: Any) -> str:
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in fault["loc"]).lstrip(".")
    if fault["type"] == "extra_forbidden":
        inner = Propositions if fault["loc"][0] == "propositions" else ExhibitEntry
        keys = [*(inner.model_fields if len(fault["loc"]) > 1 else Case.model_fields)]
        expected = difflib.get_close_matches(fault["loc"][-1], keys, 1) or keys
        return f"`{key}`: unknown key; expected {' or '.join(f'`{one}`' for one in expected)}"
    if fault["type"] == "missing":
        return f"`{key}`: expected a value, and there is none"
    message = re.sub(r"^(Value error,|Input should be)", "expected", fault["msg"])
    return f"`{key or 'keys'}`: {message.removesuffix(' or instance of Propositions')}"
