"""Commands for methods, trained systems and the network."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import balsas
from balsas.cli import options, texts
from balsas.cli.console import group, present, progress_bars, refusals, show, show_json
from balsas.core.settings import parse_pairs

app, model = group(), group()


@app.command()
@options.reading_files
def train(
    population: Annotated[Path, Argument(help="Speakers' folders, a manifest or Kaldi data.")],
    output: Annotated[Path, Option("--output", "-o", metavar="SYSTEM", help="The file to write.")],
    method: options.Method = None,
    settings: options.Settings = None,
    network: options.Networks = None,
    embeddings: options.Embeddings = None,
    noise: Annotated[
        Path | None, Option("--noise", metavar="FOLDER", help="Recorded noises to simulate with.")
    ] = None,
    rooms: Annotated[
        Path | None, Option("--rooms", metavar="FOLDER", help="Impulse responses to simulate with.")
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
            settings=parse_pairs(settings),
            network=network or (),
            embeddings=embeddings,
            noise=noise,
            rooms=rooms,
            simulate=simulate,
            exact=exact,
            threads=threads,
            progress=progress,
        )
    present(result, as_json, texts.training_text)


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
    """Download the models ahead of offline use, and print where the network is."""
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
    from balsas.training.rebuild import rebuild

    with refusals(False), progress_bars() as progress:
        validations = rebuild(data, output, only=only or (), threads=threads, progress=progress)
    for name, found in validations.items():
        show(f"{name}\n{texts.validations_text(found)}")
