"""Commands that give ratios for pairs of recordings, and measure them."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import balsas
from balsas.cli import options, texts
from balsas.cli.console import (
    group,
    present,
    progress_bars,
    refusals,
    report_refusals,
    show_json,
    tell,
)
from balsas.core.errors import UsageError
from balsas.core.reading import reading_as
from balsas.core.settings import parse_pairs
from balsas.formats.drafts import replacing
from balsas.formats.files import check_output
from balsas.formats.text import read_lines

app = group()


@app.command()
@options.reading_files
def compare(
    known: Annotated[list[str], Argument(help="One or more recordings of the known speaker.")],
    questioned: Annotated[str, Argument(help="The recording in question.")],
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    network: options.Network = None,
    text: options.Text = None,
    known_text: Annotated[
        list[str] | None,
        Option("--known-text", help="What the known speech says: once, or for each recording."),
    ] = None,
    text_method: options.TextMethod = None,
    known_channel: options.KnownChannel = None,
    known_speaker: options.KnownSpeakers = None,
    known_labels: options.KnownLabelFiles = None,
    questioned_channel: options.QuestionedChannel = None,
    questioned_speaker: options.QuestionedSpeaker = None,
    questioned_labels: options.QuestionedLabels = None,
    force: options.OnePerson = False,
    threads: options.Threads = None,
    exact: options.AlwaysExact = True,
    as_json: options.Json = False,
) -> None:
    """Weigh whether the known speaker talks in the questioned recording."""
    with refusals(as_json):
        if not (method or system or network):
            options.preload(threads)
        result = balsas.compare(
            known,
            questioned,
            method=method,
            system=system,
            settings=parse_pairs(settings),
            network=network,
            text=text,
            known_text=known_text,
            text_method=text_method,
            known_channel=known_channel,
            known_speaker=known_speaker,
            known_labels=known_labels,
            questioned_channel=questioned_channel,
            questioned_speaker=questioned_speaker,
            questioned_labels=questioned_labels,
            force=force,
            threads=threads,
        )
    present(result, as_json, texts.comparison_text)


def _read_scores(path: Path) -> None:
    """A workbook reads as text too, but is somebody's work."""
    with reading_as({"text_encoding": "utf-8"}):
        if path.suffix.lower() == ".xlsx" or not read_lines(path):
            raise UsageError("unwritable", str(path))


@app.command()
@options.reading_files
def score(
    trials: Annotated[
        Path, Argument(help="A trial list; by default its paths are relative to it.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the lines here.")
    ] = None,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    network: options.Network = None,
    embeddings: options.Embeddings = None,
    text: options.Text = None,
    known_text: options.KnownText = None,
    text_method: options.TextMethod = None,
    raw: options.Raw = False,
    audio_root: options.AudioRoot = None,
    known_channel: options.KnownChannel = None,
    known_speaker: options.KnownSpeaker = None,
    known_labels: options.KnownLabels = None,
    questioned_channel: options.QuestionedChannel = None,
    questioned_speaker: options.QuestionedSpeaker = None,
    questioned_labels: options.QuestionedLabels = None,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Print `known questioned llr` for each trial of a list."""
    with refusals(as_json):
        if output:
            check_output(output, _read_scores, "a text file")
            if output.exists() and trials.exists() and output.samefile(trials):
                raise UsageError("unwritable", f"{output}: is the trial list; name another file")
        if not (method or system or network or embeddings):
            options.preload(threads, exact=exact)
        with progress_bars() as progress:
            result = balsas.score(
                trials,
                method=method,
                system=system,
                settings=parse_pairs(settings),
                network=network,
                embeddings=embeddings,
                text=text,
                known_text=known_text,
                text_method=text_method,
                raw=raw,
                audio_root=audio_root,
                exact=exact,
                known_channel=known_channel,
                known_speaker=known_speaker,
                known_labels=known_labels,
                questioned_channel=questioned_channel,
                questioned_speaker=questioned_speaker,
                questioned_labels=questioned_labels,
                threads=threads,
                progress=progress,
            )
        lines = (line.encode() for line in result.lines())
        if output:
            with replacing(output) as file:
                file.writelines(lines)
        elif not as_json:
            sys.stdout.buffer.writelines(lines)
            sys.stdout.flush()
    if as_json:
        show_json(result.to_dict())
    tell("warning", result.warnings)
    tell("scored", [f"{result.count} of {len(result.values)} trials with {result.method}"])
    report_refusals(result.refusals)


@app.command()
@options.reading_files
def evaluate(
    trials: Annotated[Path, Argument(help="A trial list with labels.")],
    scores: Annotated[
        list[Path] | None, Option("--scores", metavar="FILE", help="Any tool's scores; repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, Option("--method", metavar="NAME", help="A method to run; repeatable.")
    ] = None,
    system: Annotated[
        list[Path] | None, Option("--system", metavar="FILE", help="A system to run; repeatable.")
    ] = None,
    settings: options.Settings = None,
    network: options.Networks = None,
    embeddings: options.Embeddings = None,
    text: options.Text = None,
    known_text: options.KnownText = None,
    text_method: options.TextMethod = None,
    raw: options.Raw = False,
    audio_root: options.AudioRoot = None,
    plots: Annotated[
        Path | None, Option("--plots", metavar="DIR", help="Draw DET, CMC and Tippett plots here.")
    ] = None,
    prior: Annotated[float, Option("--prior", help="minDCF's share of target trials.")] = 0.01,
    draws: Annotated[int, Option("--draws", min=0, help="Bootstrap draws; 0 for none.")] = 200,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Measure error rates and calibration on labelled trials."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.evaluate(
            trials,
            scores=scores or (),
            method=method or (),
            system=system or (),
            settings=parse_pairs(settings),
            network=network or (),
            embeddings=embeddings,
            text=text,
            known_text=known_text,
            text_method=text_method,
            raw=raw,
            audio_root=audio_root,
            plots=plots,
            prior=prior,
            draws=draws,
            exact=exact,
            threads=threads,
            progress=progress,
        )
    present(result, as_json, texts.evaluation_text)
