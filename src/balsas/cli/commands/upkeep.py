"""The `gallery` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import balsas
from balsas.cli import gallery_texts, options
from balsas.cli.console import (
    group,
    present,
    progress_bars,
    refusals,
    report_refusals,
    show,
    show_json,
)
from balsas.core.settings import parse_pairs

app = group()


@app.command("list")
def list_speakers(
    gallery: options.GalleryFile,
    name: Annotated[str | None, Argument(help="Only this speaker, with each take.")] = None,
    find: Annotated[str, Option("--find", metavar="TEXT", help="Only names that hold this.")] = "",
    watch_list: Annotated[
        str | None, Option("--watch-list", metavar="NAME", help="Only its speakers.")
    ] = None,
    after: Annotated[str, Option("--after", metavar="NAME", help="Only later names.")] = "",
    limit: Annotated[int | None, Option("--limit", min=1, help="At most so many.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the speakers."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).list(
            name, find=find, watch_list=watch_list, after=after, limit=limit
        )
    present(result, as_json, gallery_texts.takes_text if name else gallery_texts.listing_text)


@app.command()
def rename(
    gallery: options.GalleryFile,
    name: options.Name,
    new_name: Annotated[str, Argument(help="The name to give instead.")],
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Rename a speaker."""
    with refusals(as_json):
        balsas.Gallery(gallery).rename(name, new_name, force=force)
    show_json({"speaker": new_name}) if as_json else show(f"Renamed {name} to {new_name}")


@app.command()
def remove(
    gallery: options.GalleryFile,
    name: options.Name,
    take: Annotated[
        str | None, Option("--take", metavar="ID", help="Only this take: its id, hash or path.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Erase a speaker, or one take."""
    with refusals(as_json):
        result = balsas.Gallery(gallery, exact=True).remove(name, take=take)
    present(result, as_json, gallery_texts.removal_text)


@app.command("import")
@options.reading_files
def import_from(
    gallery: options.GalleryFile,
    source: Annotated[Path, Argument(help="An export, a folder of speakers, or a CSV file.")],
    force: options.Force = False,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Add many speakers."""
    with refusals(as_json), progress_bars() as progress:
        opened = options.open_gallery(gallery, method, system, settings, threads, exact=exact)
        result = opened.import_from(source, force=force, progress=progress)
    present(result, as_json, gallery_texts.import_text)
    report_refusals(result.refusals)


@app.command()
def export(
    gallery: options.GalleryFile,
    file: Annotated[Path, Argument(help="The JSON Lines file to write.")],
    as_json: options.Json = False,
) -> None:
    """Write a whole gallery to a file that `gallery import` reads."""
    with refusals(as_json):
        count = balsas.Gallery(gallery).export(file)
    text = f"Wrote {gallery_texts.counted(count, 'speaker')} to {file}"
    show_json({"path": str(file), "speakers": count}) if as_json else show(text)


@app.command()
def backup(
    gallery: options.GalleryFile,
    file: Annotated[Path, Argument(help="The new file to write.")],
    as_json: options.Json = False,
) -> None:
    """Copy a gallery safely, even while it is in use."""
    with refusals(as_json):
        count = balsas.Gallery(gallery).backup(file)
    text = f"Copied {gallery_texts.counted(count, 'speaker')} to {file}"
    show_json({"path": str(file), "speakers": count}) if as_json else show(text)


@app.command()
def reenroll(
    gallery: options.GalleryFile,
    output: Annotated[Path, Option("--output", "-o", metavar="GALLERY", help="The new file.")],
    audio: Annotated[
        Path | None, Option("--audio", metavar="FOLDER", help="Where moved recordings are now.")
    ] = None,
    method: options.Method = None,
    system: options.SystemFile = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    exact: options.Exact = False,
    as_json: options.Json = False,
) -> None:
    """Make a new gallery from the same recordings, with another method or system."""
    with refusals(as_json), progress_bars() as progress:
        result = balsas.Gallery(gallery, exact=exact, threads=threads).reenroll(
            output,
            method=method,
            system=system,
            settings=parse_pairs(settings),
            audio=audio,
            progress=progress,
        )
    present(result, as_json, gallery_texts.import_text)


@app.command()
def reorganize(gallery: options.GalleryFile, as_json: options.Json = False) -> None:
    """Build the speaker tree and the vector index afresh."""
    with refusals(as_json):
        result = balsas.Gallery(gallery, exact=True).reorganize()
    present(result, as_json, gallery_texts.reorganisation_text)


@app.command()
def tree(
    gallery: options.GalleryFile,
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw it: .png, .svg or .pdf.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show the speaker tree."""
    with refusals(as_json):
        found = balsas.Gallery(gallery, exact=True).tree(plot=plot)
    if as_json:
        show_json({"depth": found.depth, "tree": found.nested()})
    else:
        show(f"Wrote {plot}" if plot else gallery_texts.tree_text(found))


@app.command()
def check(gallery: options.GalleryFile, as_json: options.Json = False) -> None:
    """Read every record. Damage exits with 4."""
    with refusals(as_json):
        result = balsas.Gallery(gallery).check()
    present(result, as_json, gallery_texts.check_text)
