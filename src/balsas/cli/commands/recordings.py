"""Commands that look at one recording."""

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
    show,
    show_json,
    tell,
)

app = group()


@app.command()
@options.reading_files
def inspect(
    audio: Annotated[str, Argument(help="Any audio or video file.")],
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw the analysis: .png, .svg or .pdf.")
    ] = None,
    at: Annotated[
        float | None, Option("--at", min=0, metavar="SECONDS", help="The moment to draw closely.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show a recording's format, net speech and condition."""
    with refusals(as_json):
        result = balsas.inspect(audio, plot=plot, at=at)
    present(result, as_json, texts.inspection_text)


@app.command()
@options.reading_files
def embed(
    audio: Annotated[list[str], Argument(help="Any audio or video files.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help=".npz, or Kaldi's .ark.")
    ],
    network: options.Network = None,
    system: options.SystemFile = None,
    each_voice: Annotated[bool, Option("--each-voice", help="A vector for each voice.")] = False,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Write a speaker embedding for each recording."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.embed(
            audio,
            output,
            network=network,
            system=system,
            each_voice=each_voice,
            exact=exact,
            threads=threads,
            progress=progress,
        )
    present(result, as_json, lambda found: f"Wrote {len(found.names):,} vectors to {output}")
    report_refusals(result.refusals)


@app.command()
@options.reading_files
def diarize(
    audio: Annotated[str, Argument(help="Any audio or video file.")],
    speakers: Annotated[
        int | None, Option("--speakers", metavar="N", help="How many talk, if you know.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=".rttm, .TextGrid, .txt (Audacity), .json."),
    ] = None,
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw a timeline: .png, .svg or .pdf.")
    ] = None,
    export: Annotated[
        Path | None, Option("--export", metavar="DIR", help="Write each voice's audio here.")
    ] = None,
    channel: Annotated[
        int | None, Option("--channel", min=0, help="Only this one, from 0.")
    ] = None,
    method: options.Method = None,
    threads: options.Threads = None,
    exact: options.AlwaysExact = True,
    as_json: options.Json = False,
) -> None:
    """Find who spoke when, and print it as RTTM."""
    from balsas.formats.labels import as_rttm

    with refusals(as_json):
        result = balsas.diarize(
            audio,
            speakers=speakers,
            channel=channel,
            method=method,
            output=output,
            plot=plot,
            export=export,
            exact=exact,
            threads=threads,
        )
    tell("warning", result.warnings)
    if as_json:
        show_json(result.to_dict())
    elif output is None:
        show(as_rttm(result).rstrip())
    tell("found", [texts.diarization_text(result)])
