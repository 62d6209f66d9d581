"""The shift of each shipped method's log ratio for pairs that say the same words."""

from functools import cache

from balsas.formats.npz import read_npz
from balsas.parameters import parameter_file

SHARED_WORDS = "shared-words"


@cache
def shipped_shifts() -> dict[str, float]:
    return dict(read_npz(parameter_file(SHARED_WORDS), SHARED_WORDS)[0]["shifts"])
