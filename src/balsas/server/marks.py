"""Marked stretches, as a form's field gives them: "8-41, 50.5-60", in seconds."""

import re

from balsas.core.speech import Interval
from balsas.server.errors import RefusalError

_TIME = r"\s*([0-9]{1,6}(?:\.[0-9]+)?)\s*"


def parse_marks(text: str) -> list[Interval]:
    marks = []
    for part in text.split(","):
        found = re.fullmatch(f"{_TIME}-{_TIME}", part)
        if not found or float(found[1]) >= float(found[2]):
            message = f"marks are START-END in seconds, joined by commas, not {part[:40]!r}"
            raise RefusalError(422, "bad_request", message)
        marks.append((float(found[1]), float(found[2])))
    return marks
