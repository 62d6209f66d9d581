"""Results on standard output; progress, warnings and errors on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.progress import Progress, silent

# A file's name may hold control characters, which a terminal would obey.
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}


def group() -> typer.Typer:
    return typer.Typer(no_args_is_help=True, rich_markup_mode=None)


def present(result: Any, as_json: bool, text: Callable[[Any], str]) -> None:
    tell("warning", getattr(result, "warnings", ()))
    tell("alert", getattr(result, "alerts", ()))
    show_json(result.to_dict()) if as_json else show(text(result))


def report_refusals(errors: Sequence[BalsasError]) -> None:
    """For a command that has done the rest of its work."""
    tell("refused", (f"{error} [{error.code}]" for error in errors))
    if errors:
        raise typer.Exit(InputError.exit_code)


def show(text: str) -> None:
    print(text.translate(_ESCAPES))


def show_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def tell(kind: str, messages: Iterable[object]) -> None:
    for message in messages:
        print(f"{kind}: {message}".translate(_ESCAPES), file=sys.stderr)


@contextmanager
def refusals(as_json: bool) -> Iterator[None]:
    """Turn an error into its message and exit code."""
    try:
        try:
            yield
        except BrokenPipeError:
            raise  # Typer ends quietly
        except OSError as error:  # such as a full disk under the output
            raise UsageError(
                "unwritable", f"{error.filename or 'output'}: {error.strerror}"
            ) from error
    except BalsasError as error:
        if as_json:
            show_json(error.to_dict())
        tell("error", [f"{error} [{error.code}]"])
        raise typer.Exit(error.exit_code) from None


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each task, if a person is watching."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = *bars.Progress.get_default_columns(), bars.MofNCompleteColumn()
    with bars.Progress(*columns, console=console, transient=True, refresh_per_second=4) as display:
        tasks: dict[str, bars.TaskID] = {}

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(task)
            display.update(tasks[task], completed=done, total=total)

        yield report
