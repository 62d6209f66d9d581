"""What every picture shares: a style that survives printing, and how it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from balsas.core.errors import UsageError
from balsas.formats.drafts import replacing
from balsas.formats.files import check_output

_FORMATS = ("png", "svg", "pdf")
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


def line_style(index: int) -> dict[str, Any]:
    """The colour and dashes of a plot's line. Dashes differ too, for readers without colour."""
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def can_draw(text: str) -> bool:
    """Whether the pictures' font has every character, so that none is drawn as a box."""
    glyphs = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties())
    ).get_charmap()
    return all(ord(character) in glyphs for character in text)


def picture_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise UsageError("unwritable", f"{path}: a picture's name must end in .png, .svg or .pdf")
    return kind


def check_picture(path: Path) -> None:
    """Check that a picture can be written at `path`. Only another picture may be replaced."""

    def read(found: Path) -> None:
        with found.open("rb") as file:
            if not file.read(8).startswith((b"\x89PNG", b"%PDF", b"<?xml", b"<svg")):
                raise UsageError("unwritable", str(found))

    picture_format(path)
    check_output(path, read, "a picture")


@contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure, sized in inches, and save it when the block ends."""
    kind = picture_format(path)
    # Names are users' text: a dollar sign in one is not mathematics.
    with matplotlib.rc_context(
        {"text.parse_math": False, "text.usetex": False, "grid.alpha": 0.35}
    ):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format=kind, dpi=150)
