"""Commands that enrol speakers and recognise them."""

from typing import Annotated

import typer
from typer import Argument, Option

import balsas
from balsas.cli import gallery_texts, options
from balsas.cli.console import group, present, refusals
from balsas.core.settings import parse_pairs

app = group()

_Audio = Annotated[str, Argument(help="Any audio or video file.")]
# For a recording or two, the faster arithmetic takes longer to start than it saves.
_Exact = options.AlwaysExact


@app.command()
@options.reading_files
def enroll(
    gallery: options.GalleryFile,
    name: options.Name,
    audio: Annotated[list[str], Argument(help="One or more recordings of the speaker.")],
    meta: options.Metadata = None,
    watch_lists: Annotated[
        list[str] | None, Option("--watch-list", metavar="NAME", help="Put the speaker on it.")
    ] = None,
    text: Annotated[
        list[str] | None, Option("--text", help="What is said: once, or for each recording.")
    ] = None,
    force: options.Force = False,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    known_channel: options.KnownChannel = None,
    known_speaker: options.KnownSpeakers = None,
    known_labels: options.KnownLabelFiles = None,
    threads: options.Threads = None,
    exact: _Exact = True,
    as_json: options.Json = False,
) -> None:
    """Add a speaker to a gallery, or takes to a speaker."""
    with refusals(as_json):
        result = options.open_gallery(gallery, method, system, settings, threads).enroll(
            name,
            audio,
            metadata=parse_pairs(meta, "--meta"),
            text=text,
            force=force,
            watch_lists=watch_lists or (),
            known_channel=known_channel,
            known_speaker=known_speaker,
            known_labels=known_labels,
        )
    present(result, as_json, gallery_texts.enrolment_text)


@app.command()
def prompt(gallery: options.GalleryFile, name: options.Name, as_json: options.Json = False) -> None:
    """Issue random digits for a caller to say to `verify --prompt`."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).prompt(name)
    present(result, as_json, gallery_texts.prompt_text)


@app.command()
@options.reading_files
def verify(
    gallery: options.GalleryFile,
    name: options.Name,
    audio: _Audio,
    false_accept: options.FalseAccept = "0.1%",
    token: Annotated[
        str | None, Option("--prompt", metavar="TOKEN", help="From `balsas prompt`.")
    ] = None,
    text: options.Text = None,
    text_method: options.TextMethod = None,
    method: options.Method = None,
    system: options.SystemFile = None,
    questioned_channel: options.QuestionedChannel = None,
    questioned_speaker: options.QuestionedSpeaker = None,
    questioned_labels: options.QuestionedLabels = None,
    threads: options.Threads = None,
    exact: _Exact = True,
    as_json: options.Json = False,
) -> None:
    """Accept or reject a claimed identity. A rejection exits with 1."""
    with refusals(as_json):
        result = options.open_gallery(gallery, method, system, None, threads).verify(
            name,
            audio,
            false_accept=false_accept,
            text=text,
            prompt=token,
            text_method=text_method,
            questioned_channel=questioned_channel,
            questioned_speaker=questioned_speaker,
            questioned_labels=questioned_labels,
        )
    present(result, as_json, gallery_texts.verification_text)
    if not result.accepted:
        raise typer.Exit(1)


@app.command()
@options.reading_files
def identify(
    gallery: options.GalleryFile,
    audio: _Audio,
    top: Annotated[int, Option("--top", metavar="K", help="Candidates to show.")] = 5,
    false_alarm: Annotated[
        str, Option("--false-alarm", metavar="RATE", help="Of searches for strangers: 0.01, or 1%.")
    ] = "1%",
    watch_lists: options.WatchLists = None,
    closed_set: Annotated[
        bool, Option("--closed-set", help="Presume that the speaker is enrolled.")
    ] = False,
    same_text: Annotated[
        bool, Option("--same-text", help="With --closed-set: everyone says the same words.")
    ] = False,
    svm: Annotated[
        str | None, Option("--svm", metavar="KIND", help="one-against-all, pairwise or tree.")
    ] = None,
    search: Annotated[
        str, Option("--search", metavar="WAY", help="auto, exhaustive, index, tree or tree-svm.")
    ] = "auto",
    inner_threshold: Annotated[
        float | None,
        Option("--inner-threshold", metavar="COSINE", help="The least fit to a tree's inner node."),
    ] = None,
    text: options.Text = None,
    text_method: options.TextMethod = None,
    method: options.Method = None,
    system: options.SystemFile = None,
    questioned_channel: options.QuestionedChannel = None,
    questioned_speaker: options.QuestionedSpeaker = None,
    questioned_labels: options.QuestionedLabels = None,
    threads: options.Threads = None,
    exact: _Exact = True,
    as_json: options.Json = False,
) -> None:
    """Name each voice in a recording, or say that it is unknown."""
    from balsas.gallery.watch_lists import parse_choices

    with refusals(as_json):
        result = options.open_gallery(gallery, method, system, None, threads).identify(
            audio,
            top=top,
            false_alarm=false_alarm,
            watch_lists=parse_choices(watch_lists),
            text=text,
            text_method=text_method,
            closed_set=closed_set,
            same_text=same_text,
            svm=svm,
            search=search,
            inner_threshold=inner_threshold,
            questioned_channel=questioned_channel,
            questioned_speaker=questioned_speaker,
            questioned_labels=questioned_labels,
        )
    present(result, as_json, gallery_texts.identification_text)
