"""Speakers' names and metadata, in any script."""

import re
import unicodedata
from collections.abc import Mapping

from balsas.core.errors import UsageError

MAX_NAME_CHARACTERS = 200
MAX_METADATA_CHARACTERS = 65_536

_STROKED = str.maketrans("łøđħ\u0131", "lodhi")  # letters that Unicode does not take apart


def clean_name(name: object) -> str:
    """Validate a name, and normalise its Unicode and spaces so that lookalikes are equal."""
    cleaned = " ".join(unicodedata.normalize("NFC", str(name)).split())
    if not 0 < len(cleaned) <= MAX_NAME_CHARACTERS:
        raise UsageError("bad_name", f"a name needs 1 to {MAX_NAME_CHARACTERS} characters")
    if cleaned in (".", ".."):  # no web address could hold it
        raise UsageError("bad_name", f"{cleaned!r} cannot be a name")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise UsageError("bad_name", f"{cleaned!r}: holds control characters, or is not UTF-8")
    return cleaned


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def searchable(text: str) -> str:
    """The same whatever the letter case, the accents and the spaces."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", folded(text).translate(_STROKED))
        text = re.sub("[\u0300-\u036f]", "", letters)
    return " ".join(text.lower().split())


def clean_metadata(metadata: Mapping[str, object]) -> dict[str, str]:
    cleaned = {str(key): str(value) for key, value in metadata.items()}
    if sum(len(key) + len(value) for key, value in cleaned.items()) > MAX_METADATA_CHARACTERS:
        raise UsageError(
            "bad_option", f"metadata is limited to {MAX_METADATA_CHARACTERS} characters"
        )
    return cleaned
