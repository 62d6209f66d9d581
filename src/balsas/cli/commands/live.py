"""The `listen` command, and those for watch-lists."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

import balsas
from balsas.cli import gallery_texts, options
from balsas.cli.console import group, present, refusals, show_json
from balsas.core.settings import parse_pairs

app, lists = group(), group()

_List = Annotated[str, Argument(help="The watch-list's name.")]
_Names = Annotated[list[str] | None, Argument(help="Enrolled speakers.")]


@app.command()
@options.reading_files
def listen(
    gallery: options.GalleryFile,
    audio: Annotated[str, Argument(help="A file or a pipe; - is standard input.")],
    name: Annotated[str | None, Option("--name", help="Whom the caller claims to be.")] = None,
    false_accept: options.FalseAccept = "0.1%",
    watch_lists: options.WatchLists = None,
    channels: Annotated[int, Option("--channels", min=1, help="In a stream without a header.")] = 1,
    channel: Annotated[int | None, Option("--channel", min=0, help="The caller's, from 0.")] = None,
    enroll: Annotated[bool, Option("--enroll", help="Enrol the caller as --name.")] = False,
    meta: options.Metadata = None,
    force: options.Force = False,
    threads: options.Threads = None,
    exact: options.AlwaysExact = True,
    as_json: Annotated[bool, Option("--json", help="Always on for this command.")] = True,
) -> None:
    """Follow a call as it arrives, with a line of JSON for each 2 s of speech."""
    from balsas.gallery.watch_lists import parse_choices

    with refusals(True):
        for update in options.open_gallery(gallery, None, None, None, threads).listen(
            sys.stdin.buffer if audio == "-" else audio,
            name,
            false_accept=false_accept,
            watch_lists=parse_choices(watch_lists),
            channels=channels,
            channel=channel,
            enroll=enroll,
            metadata=parse_pairs(meta, "--meta"),
            force=force,
        ):
            show_json(update.to_dict())
            sys.stdout.flush()
    if name and not enroll and (update.decision != "accepted" or update.alerts):
        raise typer.Exit(1)


@lists.command()
def add(
    gallery: options.GalleryFile,
    watch_list: _List,
    names: _Names = None,
    false_alarm: Annotated[
        str | None, Option("--false-alarm", metavar="RATE", help="The list's own; 1% at first.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Put speakers on a watch-list, which is made if it is new, or set its rate."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).watch(watch_list, names or (), false_alarm=false_alarm)
    present(result, as_json, gallery_texts.watch_lists_text)


@lists.command()
def remove(
    gallery: options.GalleryFile,
    watch_list: _List,
    names: Annotated[list[str], Argument(help="Speakers on it.")],
    as_json: options.Json = False,
) -> None:
    """Take speakers off a watch-list. They stay enrolled."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).watch(watch_list, remove=names)
    present(result, as_json, gallery_texts.watch_lists_text)


@lists.command()
def delete(gallery: options.GalleryFile, watch_list: _List, as_json: options.Json = False) -> None:
    """Delete a watch-list. Its speakers stay enrolled."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).delete_watch_list(watch_list)
    present(result, as_json, gallery_texts.watch_lists_text)


@lists.command("list")
def list_all(gallery: options.GalleryFile, as_json: options.Json = False) -> None:
    """List the watch-lists."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).watch_lists()
    present(result, as_json, gallery_texts.watch_lists_text)
