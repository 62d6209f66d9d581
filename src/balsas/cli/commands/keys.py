"""The `keys` commands."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import balsas
from balsas.cli import options
from balsas.cli.console import group, present, refusals

if TYPE_CHECKING:
    from balsas.server.keys import KeyListing

app = group()

_Name = Annotated[str, Argument(help="The key's name, as the audit log gives it.")]


@app.command()
def add(
    gallery: options.GalleryFile,
    name: _Name,
    scopes: Annotated[
        list[str],
        Option("--scope", metavar="SCOPE", help="verify, enrol, search or administer; repeatable."),
    ],
    as_json: options.Json = False,
) -> None:
    """Make a key, and print its token this once."""
    with refusals(as_json):
        asked = [one.strip() for scope in scopes for one in scope.split(",")]
        result = balsas.Keys(gallery).add(name, asked)
    present(result, as_json, lambda new: new.token)  # alone, so that a shell can capture it


@app.command("list")
def list_keys(gallery: options.GalleryFile, as_json: options.Json = False) -> None:
    """List the keys and their scopes."""
    with refusals(as_json):
        result = balsas.Keys(gallery).list()
    present(result, as_json, _listing_text)


@app.command()
def revoke(gallery: options.GalleryFile, name: _Name, as_json: options.Json = False) -> None:
    """Stop a key from working, in a running server too."""
    with refusals(as_json):
        result = balsas.Keys(gallery).revoke(name)
    present(result, as_json, lambda key: f"Revoked {key.name}")


def _listing_text(listing: "KeyListing") -> str:
    width = max((len(key.name) for key in listing.keys), default=0)
    lines = (
        f"{key.name:{width}}  made {key.created[:10]}  {', '.join(key.scopes)}"
        + (f"  (revoked {key.revoked[:10]})" if key.revoked else "")
        for key in listing.keys
    )
    return "\n".join(lines) or "No keys"
