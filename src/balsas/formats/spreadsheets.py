"""Tables for a spreadsheet to open."""

import csv
import io
from collections.abc import Iterable, Sequence


def as_csv(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """Format rows as CSV. Text is quoted, and gains an apostrophe if it looks like a formula."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([[_as_text(cell) for cell in row] for row in (header, *rows)])
    return file.getvalue()


def _as_text(cell: str | float) -> str | float:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
