"""What is taken from each shipped method's log ratio when both sides say the same words."""

from functools import cache

from balsas.formats.archive import read_archive
from balsas.parameters import parameter_file

SHARED_WORDS = "shared-words"


@cache
def shipped_shifts() -> dict[str, float]:
    return dict(read_archive(parameter_file(SHARED_WORDS), SHARED_WORDS)[0]["shifts"])
