"""Text files in the encodings that Excel and Windows save, and workbooks as text."""

import re
from collections.abc import Sequence
from pathlib import Path

from balsas.core.errors import InputError, UsageError, unreadable
from balsas.core.reading import current_reading
from balsas.formats import workbooks

MAX_TEXT_BYTES = 2**31
CODE_PAGES = "cp1252", "cp1251", "cp1257"  # the first holds Latin-1

_UNICODE: Sequence[str] = "utf_8", "utf_16", "utf_16_le", "utf_16_be"
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,30}+[\x80-\xff][A-Za-z\x80-\xff]*+")
_SAMPLE_BYTES = 2000
_AS_LIKELY = 0.05  # in charset-normalizer's measure of how garbled a text looks


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, or a workbook's rows with tabs between their cells."""
    return decode(path, read_bytes(path, MAX_TEXT_BYTES)).split("\n")


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read() if path.stat().st_size <= most else None
    except OSError as error:
        raise unreadable(path, error) from error
    if content is None:
        raise InputError("too_large", f"{path}: such files are limited to {most >> 20:,} MiB")
    return content


def decode(
    path: Path, content: bytes, *, code: str = "bad_list", code_pages: Sequence[str] = CODE_PAGES
) -> str:
    """Decode a text file or a workbook to text with LF line endings. Errors carry `code`."""
    if workbooks.is_workbook(content):
        return workbooks.as_text(path, content, code)
    encoding = current_reading().get("text_encoding") or _encoding_of(
        path, content, code, code_pages
    )
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError("bad_option", f"--text-encoding: {encoding!r} is no encoding") from None
    except UnicodeError:
        raise InputError(code, f"{path}: is not {encoding} text; see --text-encoding") from None
    if "\0" in text:
        raise InputError(code, f"{path}: is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(path: Path, content: bytes, code: str, code_pages: Sequence[str]) -> str:
    is_wide = b"\0" in content[:_SAMPLE_BYTES] or content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide and content.decode(errors="ignore").encode() == content:
        return "utf-8"
    from charset_normalizer import from_bytes

    sample, candidates = content[: 2 * _SAMPLE_BYTES], _UNICODE
    if not is_wide:
        # Paths and numbers would drown the few words that tell, and it needs enough of those.
        words = b" ".join(dict.fromkeys(_WORD_BEYOND_ASCII.findall(content))) + b" "
        sample, candidates = words * (1 + _SAMPLE_BYTES // 10 // len(words)), code_pages
    matches = list(from_bytes(sample, cp_isolation=list(candidates), threshold=9))
    likely = [one for one in matches if one.chaos <= min(m.chaos for m in matches) + _AS_LIKELY]
    if len(likely) == 1 or (likely and is_wide):
        return likely[0].encoding
    if not likely:
        raise InputError(code, f"{path}: is not a text file, or needs --text-encoding")
    words_by_encoding = zip(*(str(one).split(" ") for one in likely), strict=False)
    telling = next((own for own in words_by_encoding if len(set(own)) > 1), [""] * len(likely))
    readings = " or ".join(
        f"{one.encoding} ({word!r})" for one, word in zip(likely, telling, strict=True)
    )
    remedy = "say which with --text-encoding, or save it as UTF-8"
    raise InputError(code, f"{path}: its encoding is ambiguous: {readings}; {remedy}")
