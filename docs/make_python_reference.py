"""Write docs/python.md from the docstrings: `python docs/make_python_reference.py`."""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import balsas

PAGE = Path(__file__).with_name("python.md")
INTRODUCTION = """\
# Python reference

<!-- Made by docs/make_python_reference.py. Change the docstrings, then run it again. -->

Everything under [functions](#functions), [classes](#classes) and [errors](#errors) comes from \
`import balsas`. A result's `to_dict()` gives the object that the command prints with `--json`. \
[Commands](commands.md) pairs each function with its command, and [features](features.md) lists \
the array functions.

In the signatures, an `AudioInput` is a path, bytes, a binary file object or `(samples, rate)`. \
A `PathLike` is a string or a path, `Settings` is a mapping from names to values, an `Array` is a \
NumPy array, and an `Interval` is `(start, end)` in seconds. A `Progress` is a function that is \
called with a task's name, the amount done and the total."""

# These have no underscore because other modules call them, but they are not for users.
INTERNAL = {"Archive.find", "Call.feed_samples", "Embedded.to_dict", "TrialList.locate"}
SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n", re.MULTILINE)


@cache
def tree_of(thing: Any) -> tuple[Any, list[str]]:
    """Parse a definition or a module, so that its types read as they were written."""
    source = textwrap.dedent(inspect.getsource(thing))
    tree = ast.parse(source)
    return tree if inspect.ismodule(thing) else tree.body[0], source.splitlines()


def written(node: ast.expr) -> str:
    text = node.value if isinstance(node, ast.Constant) and node.value else ast.unparse(node)
    return text.replace("results.", "").replace("'", '"')


def signature(name: str, function: Any) -> str:
    node, _ = tree_of(function)
    parameters = []
    annotations = {
        one.arg: f": {written(one.annotation)}"
        for one in ast.walk(node.args)
        if isinstance(one, ast.arg) and one.annotation
    }
    for one in inspect.signature(function).parameters.values():
        if one.kind is one.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
        value = getattr(one.default, "__name__", repr(one.default)).replace("'", '"')
        default = "" if one.default is one.empty else f" = {value}"
        if one.name != "self":
            parameters.append(f"{stars}{one.name}{annotations.get(one.name, '')}{default}")
    result = "" if node.name == "__init__" else f" -> {written(node.returns)}"
    line = f"{name}({', '.join(parameters)}){result}"
    if len(line) > 88:
        line = "".join([f"{name}(\n", *(f"    {one},\n" for one in parameters), f"){result}"])
    return f"```py\n{line}\n```"


def prose(thing: Any) -> Iterator[str]:
    """Turn a docstring's paragraphs and its Google-style sections into Markdown."""
    text, *sections = SECTION.split(inspect.cleandoc(thing.__doc__ or ""))
    yield from (" ".join(part.split()) for part in text.split("\n\n") if part.strip())
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Returns", "Yields"):
            yield f"**{title}:** {' '.join(body.split())}"
            continue
        yield f"**{title.replace('Args', 'Arguments')}:**"
        items = re.split(r"\n(?=\S)", textwrap.dedent(body).strip())
        yield "\n".join(re.sub(r"^([^:]+):", r"- `\1`:", " ".join(one.split())) for one in items)


def methods(kind: type) -> dict[str, Any]:
    """List the documented public methods that a class itself defines."""
    return {
        f"{kind.__name__}.{name}": one
        for name, one in vars(kind).items()
        if inspect.isfunction(one) and one.__doc__ and not name.startswith("_")
        if f"{kind.__name__}.{name}" not in INTERNAL
    }


def fields(kind: type) -> Iterator[tuple[str, str, str]]:
    """Yield the name, type and comment of each field and property, inherited ones first."""
    for base in reversed(kind.__mro__[:-1]):
        node, lines = tree_of(base)
        for one in node.body:
            if isinstance(one, ast.AnnAssign):
                comment = lines[one.end_lineno - 1].partition("  # ")[2]
                yield one.target.id, written(one.annotation), comment
            elif isinstance(vars(base).get(getattr(one, "name", "")), property):
                yield one.name, written(one.returns), (ast.get_docstring(one) or "").split("\n")[0]


def describe_function(name: str, function: Any, level: str = "###") -> Iterator[str]:
    yield from (f"{level} {name}", signature(name, function), *prose(function))


def describe_class(kind: type) -> Iterator[str]:
    yield f"### {kind.__name__}"
    if ast.get_docstring(tree_of(kind)[0]):  # a dataclass makes one up otherwise
        yield from prose(kind)
    if dataclasses.is_dataclass(kind):
        lines = (
            f"{name}: {type_}" + (f"  # {comment}" if comment else "")
            for name, type_, comment in fields(kind)
            if not name.startswith("_")
        )
        yield "\n".join(["```py", *lines, "```"])
    elif kind.__name__ in balsas.__all__ and not issubclass(kind, Exception):
        yield from (signature(kind.__name__, kind.__init__), *prose(kind.__init__))
    for name, method in methods(kind).items():
        yield from describe_function(name, method, "####")


def result_types(public: list[Any]) -> list[type]:
    """Find the classes that `public` returns, and those of their fields in turn."""
    found, pending = set(), list(public)
    for thing in pending:
        if inspect.isclass(thing):
            pending += methods(thing).values()
            types = [one[1] for one in fields(thing)] if dataclasses.is_dataclass(thing) else []
        else:
            types = [written(tree_of(thing)[0].returns)]
        for name in re.findall(r"\b[A-Z]\w+", " ".join(types)):
            if (kind := resolve(name, thing)) and kind not in found and kind not in public:
                found.add(kind)
                pending.append(kind)
    return sorted(found, key=lambda kind: (kind.__name__, kind.__module__))


def resolve(name: str, user: Any) -> type | None:
    """Find the class of Balsas that `user` means by `name`, if it is one."""
    for owner in getattr(user, "__mro__", [user, object])[:-1]:
        module = import_module(owner.__module__)
        # Read the imports, since only a type checker runs some of them.
        for node in ast.walk(tree_of(module)[0]):
            if isinstance(node, ast.ImportFrom) and name in (one.name for one in node.names):
                module = import_module(node.module)
        if kind := getattr(module, name, None) or getattr(vars(module).get("results"), name, None):
            is_ours = inspect.isclass(kind) and kind.__module__.startswith("balsas")
            return kind if is_ours and not issubclass(kind, str | Exception) else None
    return None


def page() -> str:
    public = [getattr(balsas, name) for name in balsas.__all__]
    classes = [one for one in public if inspect.isclass(one)]
    parts = [INTRODUCTION, "## Functions"]
    for function in filter(inspect.isfunction, public):
        parts += describe_function(function.__name__, function)
    for title, kinds in {
        "Classes": [one for one in classes if not issubclass(one, Exception)],
        "Errors": [one for one in classes if issubclass(one, Exception)],
        "Result types": result_types(public),
    }.items():
        parts += [f"## {title}", *(part for kind in kinds for part in describe_class(kind))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
