"""The `serve` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import balsas
from balsas.cli import options
from balsas.cli.console import group, refusals
from balsas.core.settings import parse_pairs
from balsas.server.limits import Limits

app = group()

_USUAL = Limits()


@app.command()
def serve(
    gallery: options.GalleryFile,
    host: Annotated[str, Option("--host", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65_535, help="0 for any free one.")] = 8000,
    archive: Annotated[
        Path | None, Option("--archive", metavar="FILE", help="An archive to search.")
    ] = None,
    populations: Annotated[
        list[str] | None,
        Option("--population", metavar="NAME=FOLDER", help="For cases; repeatable."),
    ] = None,
    allow_hosts: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", help="A host name to answer to.")
    ] = None,
    proxies: Annotated[
        list[str] | None,
        Option("--proxy", metavar="ADDRESS", help="A proxy whose X-Forwarded headers to believe."),
    ] = None,
    certificate: Annotated[
        Path | None, Option("--certificate", metavar="PEM", help="Serve HTTPS with this chain.")
    ] = None,
    key: Annotated[Path | None, Option("--key", metavar="PEM", help="Its private key.")] = None,
    audit: Annotated[
        Path | None, Option("--audit", metavar="FILE", help="By default GALLERY.audit.jsonl.")
    ] = None,
    upload_mb: Annotated[
        int, Option("--max-upload-mb", min=1, help="A request's size.")
    ] = _USUAL.upload_mb,
    minutes: Annotated[
        float, Option("--max-minutes", min=0.01, help="A file's audio.")
    ] = _USUAL.minutes,
    rate: Annotated[float, Option("--max-rate", min=0.01, help="Requests a second.")] = _USUAL.rate,
    queue: Annotated[int, Option("--max-queue", min=1, help="Uploads at once.")] = _USUAL.queue,
    calls: Annotated[int, Option("--max-calls", min=1, help="Live calls at once.")] = _USUAL.calls,
    case_days: Annotated[
        float, Option("--keep-days", min=0, max=36_500, help="For which a case is kept.")
    ] = _USUAL.case_days,
    method: options.Method = None,
    system: options.SystemFile = None,
    threads: options.Threads = None,
    exact: options.Exact = False,
) -> None:
    """Serve the HTTP API and the workbench."""
    with refusals(False):
        balsas.serve(
            gallery,
            host=host,
            port=port,
            archive=archive,
            populations=parse_pairs(populations, "--population"),
            method=method,
            system=system,
            allow_hosts=allow_hosts or (),
            proxies=proxies or (),
            certificate=certificate,
            key=key,
            audit=audit,
            limits=Limits(upload_mb, minutes, rate, queue, calls=calls, case_days=case_days),
            exact=exact,
            threads=threads,
        )
