"""The commands. Workflows load on first use, so that help appears at once."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import balsas
from balsas.cli import options, texts
from balsas.cli.console import progress_bars, refusals, show, show_json, tell
from balsas.core.errors import InputError, UsageError
from balsas.formats.files import check_output, read_lines, replacing

app = typer.Typer(
    help="Speaker recognition with calibrated likelihood ratios.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
model = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(model, name="model", help="Download the network, or rebuild the shipped parameters.")


def _show_version(asked: bool) -> None:
    if asked:
        show(f"balsas {balsas.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def compare(
    known: Annotated[list[str], Argument(help="One or more recordings of the known speaker.")],
    questioned: Annotated[str, Argument(help="The recording in question.")],
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    text: options.Text = None,
    known_text: Annotated[
        list[str] | None,
        Option("--known-text", help="What the known speech says: once, or for each recording."),
    ] = None,
    text_method: options.TextMethod = None,
    known_channel: options.KnownChannel = None,
    known_speaker: Annotated[
        list[str] | None,
        Option("--known-speaker", metavar="NAME", help="The known voice's number or label."),
    ] = None,
    known_labels: Annotated[
        list[str] | None,
        Option("--known-labels", metavar="FILE", help="RTTM, TextGrid or Audacity labels."),
    ] = None,
    questioned_channel: options.QuestionedChannel = None,
    questioned_speaker: options.QuestionedSpeaker = None,
    questioned_labels: options.QuestionedLabels = None,
    threads: options.Threads = None,
    exact: Annotated[bool, Option("--exact", help="Always on for this command.")] = True,
    as_json: options.Json = False,
) -> None:
    """Weigh whether the known speaker talks in the questioned recording."""
    with refusals(as_json):
        result = balsas.compare(
            known,
            questioned,
            method=method,
            system=system,
            settings=options.parse_settings(settings),
            text=text,
            known_text=known_text,
            text_method=text_method,
            known_channel=known_channel,
            known_speaker=known_speaker,
            known_labels=known_labels,
            questioned_channel=questioned_channel,
            questioned_speaker=questioned_speaker,
            questioned_labels=questioned_labels,
            threads=threads,
        )
    tell("warning", result.warnings)
    show_json(result.to_dict()) if as_json else show(texts.comparison_text(result))


@app.command()
def score(
    trials: Annotated[Path, Argument(help="A trial list; its paths are relative to it.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the lines here.")
    ] = None,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    text: options.Text = None,
    known_text: options.KnownText = None,
    text_method: options.TextMethod = None,
    raw: options.Raw = False,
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
            check_output(output, read_lines, "a text file")
            if output.exists() and trials.exists() and output.samefile(trials):
                raise UsageError("unwritable", f"{output}: is the trial list; name another file")
        with progress_bars() as progress:
            result = balsas.score(
                trials,
                method=method,
                system=system,
                settings=options.parse_settings(settings),
                text=text,
                known_text=known_text,
                text_method=text_method,
                raw=raw,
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
    tell("refused", (f"{refusal} [{refusal.code}]" for refusal in result.refusals))
    tell("scored", [f"{result.count} of {len(result.values)} trials with {result.method}"])
    if result.refusals:
        raise typer.Exit(InputError.exit_code)


@app.command()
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
    text: options.Text = None,
    known_text: options.KnownText = None,
    text_method: options.TextMethod = None,
    raw: options.Raw = False,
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
            settings=options.parse_settings(settings),
            text=text,
            known_text=known_text,
            text_method=text_method,
            raw=raw,
            plots=plots,
            prior=prior,
            draws=draws,
            exact=exact,
            threads=threads,
            progress=progress,
        )
    tell("warning", result.warnings)
    show_json(result.to_dict()) if as_json else show(texts.evaluation_text(result))


@app.command()
def train(
    population: Annotated[Path, Argument(help="Speakers' folders, a manifest or Kaldi data.")],
    output: Annotated[Path, Option("--output", "-o", metavar="SYSTEM", help="The file to write.")],
    method: options.Method = None,
    settings: options.Settings = None,
    noise: Annotated[
        Path | None, Option("--noise", metavar="FOLDER", help="Recorded noises to simulate with.")
    ] = None,
    simulate: Annotated[
        bool, Option("--simulate/--as-recorded", help="Add rooms, noises and codecs, or not.")
    ] = True,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Fit background, cohort and calibration on your own speakers."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.train(
            population,
            output,
            method=method,
            settings=options.parse_settings(settings),
            noise=noise,
            simulate=simulate,
            exact=exact,
            threads=threads,
            progress=progress,
        )
    tell("warning", result.warnings)
    show_json(result.to_dict()) if as_json else show(texts.training_text(result))


@app.command()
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
    tell("warning", result.warnings)
    show_json(result.to_dict()) if as_json else show(texts.inspection_text(result))


@app.command()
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
    exact: options.Exact = False,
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


@app.command()
def methods(as_json: options.Json = False) -> None:
    """List the methods and their settings."""
    entries = balsas.list_methods()
    if as_json:
        show_json({"methods": [entry.to_dict() for entry in entries]})
    else:
        show(texts.methods_text(entries))


@model.command()
def fetch(as_json: options.Json = False) -> None:
    """Download the network ahead of offline use, and print where it is."""
    with refusals(as_json):
        path = str(balsas.fetch_model())
    show_json({"path": path}) if as_json else show(path)


@model.command()
def rebuild(
    data: Annotated[Path, Argument(help="A folder with speech/ and noise/.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    only: Annotated[
        list[str] | None, Option("--only", metavar="NAME", help="Only this part; repeatable.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Train the shipped speech detector and systems again."""
    from balsas.workflows.training.rebuild import rebuild

    with refusals(False), progress_bars() as progress:
        validations = rebuild(data, output, only=only or (), threads=threads, progress=progress)
    for name, found in validations.items():
        show(f"{name}\n{texts.validations_text(found)}")
