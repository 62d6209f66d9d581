"""The `case` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import balsas
from balsas.cli import options, texts
from balsas.cli.console import group, present, progress_bars, refusals, show, show_json

app = group()


@app.command()
@options.reading_files
def new(
    known: Annotated[list[Path], Argument(help="One or more recordings of the known speaker.")],
    questioned: Annotated[Path, Argument(help="The recording in question.")],
    more: Annotated[
        list[Path] | None, Option("--questioned", metavar="FILE", help="Another one; repeatable.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The case file to write.")
    ] = Path("case.toml"),
    population: Annotated[
        Path | None, Option("--population", metavar="FOLDER", help="The relevant speakers.")
    ] = None,
    title: Annotated[str | None, Option("--title", help="The report's title.")] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Look at the exhibits, and write a commented case file."""
    with refusals(as_json):
        others = [questioned, *(more or ())]
        balsas.new_case(known, others, output, population=population, title=title, threads=threads)
    text = f"Wrote {output}. State its population and filter, then run `balsas case run`."
    show_json({"path": str(output)}) if as_json else show(text)


@app.command()
def run(
    case: Annotated[Path, Argument(help="The case file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder.")],
    threads: options.Threads = None,
    exact: options.AlwaysExact = True,
    as_json: options.Json = False,
) -> None:
    """Validate on the population, compare, and write the report."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.run_case(case, output, threads=threads, progress=progress)
    present(result, as_json, lambda found: texts.case_text(found, output))


@app.command()
def verify(
    folder: Annotated[Path, Argument(help="A folder that `case run` wrote.")],
    exhibits: Annotated[
        Path | None, Option("--exhibits", metavar="FOLDER", help="Where the exhibits are now.")
    ] = None,
    population: Annotated[
        Path | None, Option("--population", metavar="FOLDER", help="Where the population is now.")
    ] = None,
    transcripts: Annotated[
        Path | None,
        Option("--transcripts", metavar="FOLDER", help="Where its transcripts are now."),
    ] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Repeat a case offline. Any difference exits with 1."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.verify_case(
            folder,
            exhibits=exhibits,
            population=population,
            transcripts=transcripts,
            threads=threads,
            progress=progress,
        )
    present(result, as_json, texts.case_verification_text)
    if not result.verified:
        raise typer.Exit(1)
