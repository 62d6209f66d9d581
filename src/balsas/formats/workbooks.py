"""Reading Excel workbooks as text."""

import csv
import datetime
import io
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from balsas.core.errors import InputError

MAX_UNPACKED_BYTES = 2**30

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_ROWS = 2**20  # Excel's own limit
_FIRST_ROWS = 100


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def as_text(path: Path, content: bytes, code: str) -> str:
    """Convert the first visible sheet that holds a table to tab-separated text."""
    import zipfile

    import openpyxl  # it takes a quarter of a second

    text = io.StringIO()
    try:
        with zipfile.ZipFile(file := io.BytesIO(content)) as parts:
            if sum(part.file_size for part in parts.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("too_large", f"{path}: workbooks are limited to 1 GiB, unpacked")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
            tables = (
                one for one in shown if any(len(row) > 1 for row in islice(_rows(one), _FIRST_ROWS))
            )
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
                _rows(next(tables, shown[0]))
            )
    except InputError:
        raise
    except Exception as error:  # those of zipfile, of the XML parser and of openpyxl
        cause = "is damaged, encrypted or not an .xlsx workbook; save it as .xlsx or CSV"
        raise InputError(code, f"{path}: {cause}") from error
    return text.getvalue()


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # which other programs often state wrongly
    for row in islice(sheet.iter_rows(values_only=True), _MOST_ROWS):
        filled = [place for place, value in enumerate(row) if value is not None]
        yield [_spelt(value) for value in row[: filled[-1] + 1]] if filled else []


def _spelt(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
    return str(value)
