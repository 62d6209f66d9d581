"""A case's PDF. All wording comes from the template, and users' text only as data."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typst

from balsas.core.errors import InputError, unreadable
from balsas.formats.figures import can_draw

TEMPLATE = "template.typ"

_SHIPPED = Path(__file__).with_name(TEMPLATE)
_MISSING_GLYPH = re.compile(r"the text `(.*)` could not be displayed")


def install_template(folder: Path, own: Path | None) -> dict[str, str]:
    """Copy the template into `folder`, and return its words for the plots."""
    try:
        shutil.copyfile(own or _SHIPPED, folder / TEMPLATE)
    except OSError as error:
        raise unreadable(own, error) from error
    source = f'#import "{TEMPLATE}": plot-labels, report\n#metadata(plot-labels) <words>'.encode()
    with _explained():
        labels = dict(
            json.loads(typst.query(source, "<words>", field="value", one=True, root=str(folder)))
        )
    for label in (label for label in map(str, labels.values()) if not can_draw(label)):
        raise InputError("bad_template", f"{own}: the plots' font cannot show {label!r}")
    return labels


def check_printable(text: str, folder: Path, fonts: Path | None) -> None:
    """Refuse text for which there is no font, before the work that it would spoil."""
    if not text.isascii():
        _compile("#sys.inputs.text", folder, fonts, "".join(filter(str.isprintable, text)))


def write_report(folder: Path, result: str, fonts: Path | None) -> None:
    source = f'#import "{TEMPLATE}": report\n#report(json("{result}"))'
    (folder / "report.pdf").write_bytes(_compile(source, folder, fonts))


def _compile(source: str, folder: Path, fonts: Path | None, text: str = "") -> bytes:
    """As PDF/A, which suits an archive, and for which Typst refuses to print a missing glyph."""
    with _explained():
        pdf: bytes = typst.compile(
            source.encode(),
            root=str(folder),
            font_paths=[str(fonts)] if fonts else [],
            sys_inputs={"text": text},
            format="pdf",
            pdf_standards="a-2b",
        )
    return pdf


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (typst.TypstError, RuntimeError) as error:
        if glyph := _MISSING_GLYPH.search(str(error)):
            remedy = "install one, or name a folder of fonts as `fonts` in the case file"
            raise InputError(
                "no_font", f"no font can print {glyph[1]} in the report; {remedy}"
            ) from error
        raise InputError("bad_template", f"the report's template fails: {error}") from error
