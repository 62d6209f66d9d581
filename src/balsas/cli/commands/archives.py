"""Commands that index folders of recordings and search them."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import balsas
from balsas.cli import archive_texts, options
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
from balsas.cli.gallery_texts import counted
from balsas.core.errors import UsageError
from balsas.core.settings import parse_pairs

app, archive = group(), group()

_Gallery = Annotated[
    Path | None, Option("--gallery", metavar="FILE", help="One made with the archive's system.")
]


@app.command()
@options.reading_files
def index(
    archive: options.ArchiveFile,
    folder: Annotated[Path, Argument(help="Recordings, at any depth.")],
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Of a Dask cluster.")
    ] = None,
    retry: Annotated[bool, Option("--retry", help="Try the unusable files again.")] = False,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Find every voice in a folder of recordings; run it again for what is new."""
    with refusals(as_json), progress_bars() as progress:
        chosen = parse_pairs(settings)
        opened = balsas.Archive(
            archive, method=method, system=system, settings=chosen, exact=exact, threads=threads
        )
        result = opened.index(folder, scheduler=scheduler, retry=retry, progress=progress)
    present(result, as_json, archive_texts.indexing_text)
    report_refusals(result.refusals)


@app.command()
@options.reading_files
def search(
    archive: options.ArchiveFile,
    known: Annotated[list[str] | None, Argument(help="Recordings of the voice.")] = None,
    gallery: _Gallery = None,
    speaker: Annotated[
        str | None, Option("--speaker", metavar="NAME", help="With --gallery: whom to look for.")
    ] = None,
    top: Annotated[
        int | None, Option("--top", metavar="K", help="The best K, whatever their ratios.")
    ] = None,
    export: Annotated[
        Path | None, Option("--export", metavar="DIR", help="Write the matching stretches here.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    method: options.Method = None,
    known_channel: options.KnownChannel = None,
    known_speaker: options.KnownSpeakers = None,
    known_labels: options.KnownLabelFiles = None,
    force: options.OnePerson = False,
    threads: options.Threads = None,
    exact: options.AlwaysExact = True,
    as_json: options.Json = False,
) -> None:
    """List the recordings in which a voice speaks, and when."""
    with refusals(as_json):
        if as_csv and as_json:
            raise UsageError("bad_option", "choose --csv or --json, not both")
        options.preload(threads)
        result = balsas.Archive(archive, method=method, threads=threads).search(
            known or (),
            gallery=gallery,
            speaker=speaker,
            top=top,
            force=force,
            export=export,
            known_channel=known_channel,
            known_speaker=known_speaker,
            known_labels=known_labels,
        )
    if not as_csv:
        return present(result, as_json, archive_texts.search_text)
    sys.stdout.buffer.write(archive_texts.search_csv(result).encode(errors="backslashreplace"))
    tell("warning", result.warnings)
    return tell("note", [archive_texts.caution(result)])


@archive.command()
def speakers(
    archive: options.ArchiveFile,
    gallery: options.GalleryFile,
    false_alarm: Annotated[
        str, Option("--false-alarm", metavar="RATE", help="Of absent speakers: 0.01, or 1%.")
    ] = "1%",
    as_json: options.Json = False,
) -> None:
    """List which of a gallery's speakers occur anywhere."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.Archive(archive).speakers(
            gallery, false_alarm=false_alarm, progress=progress
        )
    present(result, as_json, archive_texts.occurrences_text)


@archive.command()
def recurring(
    archive: options.ArchiveFile, gallery: _Gallery = None, as_json: options.Json = False
) -> None:
    """List the voices that recur across recordings, less a gallery's speakers."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.Archive(archive).recurring(gallery=gallery, progress=progress)
    present(result, as_json, archive_texts.occurrences_text)


@archive.command("list")
def list_files(archive: options.ArchiveFile, as_json: options.Json = False) -> None:
    """List the files, with those that are missing or unusable."""
    with refusals(as_json):
        result = balsas.Archive(archive).list()
    present(result, as_json, archive_texts.contents_text)


@archive.command()
def prune(archive: options.ArchiveFile, as_json: options.Json = False) -> None:
    """Erase the voices of files that are marked missing."""
    with refusals(as_json):
        count = balsas.Archive(archive).prune()
    show_json({"pruned": count}) if as_json else show(f"Forgot {counted(count, 'file')}")


@archive.command()
def check(archive: options.ArchiveFile, as_json: options.Json = False) -> None:
    """Read every record. Damage exits with 4."""
    with refusals(as_json):
        result = balsas.Archive(archive).check()
    present(result, as_json, archive_texts.check_text)
