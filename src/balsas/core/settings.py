"""Parsing settings from text. A field's annotation says what it may hold.

Pydantic could do this, but adds 0.1 s to every start.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Literal, NewType, Union, get_args, get_origin

from balsas.core.errors import UsageError

_TRUTH = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)

FileName = NewType("FileName", str)  # unlike other names, it keeps its letter case


@dataclass(frozen=True)
class Between:
    least: float
    most: float


def parse_setting(kind: Any, value: object) -> Any:
    """Convert `value` to the annotated type `kind`, or raise ValueError."""
    origin, arguments = get_origin(kind), get_args(kind)
    text = str(value).strip()
    if kind is FileName:
        return text
    if arguments[:1] == (FileName,):
        return tuple(map(str, value if isinstance(value, list | tuple) else filter(None, [text])))
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else re.split(r"[+,;\s]+", text)
        if parsed := [parse_setting(arguments[0], item) for item in items if item != ""]:
            return tuple(dict.fromkeys(parsed))
    elif origin in (Union, UnionType):
        for choice in arguments:
            try:
                return parse_setting(choice, value)
            except ValueError:
                continue
    elif origin is Literal:
        for choice in arguments:
            if plain(choice) == plain(text):
                return choice
    elif origin is Annotated:
        number = arguments[0](text.replace(",", "."))
        if arguments[1].least <= number <= arguments[1].most:
            return number
    elif kind is bool and text.casefold() in _TRUTH:
        return _TRUTH[text.casefold()]
    elif kind is str and text:
        return plain(text)
    raise ValueError(text)


def describe_setting(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is tuple:
        return f"one or more of these, joined by +: {describe_setting(arguments[0])}"
    if origin in (Union, UnionType):
        return ", or ".join(map(describe_setting, arguments))
    if origin is Literal:
        return ", ".join(arguments)
    if origin is Annotated:
        number = "a whole number" if arguments[0] is int else "a number"
        return f"{number} from {arguments[1].least:g} to {arguments[1].most:g}"
    return "true or false" if kind is bool else "a name"


def spell_setting(value: object) -> str:
    """Format a setting's value as a user would type it."""
    if isinstance(value, list | tuple):
        return "+".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain(name: str) -> str:
    return name.strip().casefold().replace("_", "-")


def one_for_each(given: object, count: int, option: str) -> list[Any]:
    """Expand an option to one value for each of `count` recordings.

    It may be given once for all of them, or once for each; "" stands for no value.
    """
    values = list(given) if isinstance(given, list | tuple) else [given]
    if len(values) not in (0, 1, count):
        message = f"{option} is given {len(values)} times for {count} recordings"
        raise UsageError("bad_option", message)
    return [None if value == "" else value for value in values or [None]] * (
        count // max(len(values), 1)
    )


def parse_pairs(pairs: Iterable[str] | None, option: str = "--set") -> dict[str, str]:
    found = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError("bad_setting", f"{option} takes KEY=VALUE, not {pair!r}")
        found[key] = value
    return found
