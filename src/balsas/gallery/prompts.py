"""Random digits for a caller to say, good once and for a short time."""

import secrets
import time
from collections.abc import Sequence

from balsas.core.errors import UsageError
from balsas.gallery.speakers import Speaker
from balsas.store.database import Transaction

LIFETIME_SECONDS = 120
LENGTH = 6  # of the shortest prompt


def issue(transaction: Transaction, speaker: Speaker, digits: Sequence[str]) -> tuple[str, str]:
    """Store a new prompt for a speaker, and return its token and its digits.

    It holds each of `digits` once. Six digits are too little speech for many true callers to reach
    the threshold, and a doubled digit is often said as one long one.
    """
    token, now = secrets.token_hex(8), time.time()
    drawn = " ".join(secrets.SystemRandom().sample(digits, len(digits)))
    # One at a time, so that a caller cannot collect many and answer the one that suits.
    transaction.execute("DELETE FROM prompts WHERE expires < ? OR speaker = ?", (now, speaker.id))
    row = token, speaker.id, drawn, now + LIFETIME_SECONDS
    transaction.execute("INSERT INTO prompts VALUES (?, ?, ?, ?)", row)
    return token, drawn


def redeem(transaction: Transaction, speaker: Speaker, token: str) -> str:
    """Spend a token, and return its digits. An expired or unknown token is refused."""
    delete = "DELETE FROM prompts WHERE token = ? AND speaker = ? AND expires >= ? RETURNING digits"
    if token.isascii():
        row = token.strip().lower(), speaker.id, time.time()
        for (digits,) in transaction.execute(delete, row).fetchall():
            return str(digits)
    cause = "was used, has expired, or was issued for another speaker"
    raise UsageError("bad_prompt", f"the prompt {token!r} {cause}; ask for a new one")
