"""All commands under one name."""

from typing import Annotated

import typer
from typer import Option

import balsas
from balsas.cli.commands import (
    archives,
    casework,
    comparing,
    keys,
    live,
    recognition,
    recordings,
    serving,
    systems,
    upkeep,
)
from balsas.cli.console import show

app = typer.Typer(
    help="Speaker recognition with calibrated likelihood ratios.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (comparing, recognition, live, archives, recordings, serving, systems):
    app.add_typer(module.app)
app.add_typer(upkeep.app, name="gallery", help="List, change, move and check a gallery.")
app.add_typer(live.lists, name="watch", help="Keep a gallery's watch-lists.")
app.add_typer(archives.archive, name="archive", help="Ask more of an archive, and keep it.")
app.add_typer(keys.app, name="keys", help="Add, list and revoke the keys to a server.")
app.add_typer(casework.app, name="case", help="A validated comparison with a report.")
app.add_typer(systems.model, name="model", help="Download the network, or rebuild the parameters.")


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
