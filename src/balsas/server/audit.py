"""Which key changed or asked what, and when: a line of JSON for each event."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from balsas.core.errors import UnavailableError
from balsas.server.access import Caller

# These change nothing, and are too frequent to wait for the disk.
_QUESTIONS = "verify", "identify", "search", "listen"


class Audit:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.check()

    def check(self) -> None:
        """Check that the log is writable, before a change that must not go unrecorded."""
        self._append(b"")

    def record(self, event: str, caller: Caller, **facts: object) -> None:
        """Append an event. It blocks on the disk, so call it from a thread."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = {"time": now, "event": event, "client": caller.address, "key": caller.key.name}
        self._append(f"{json.dumps(line | facts)}\n".encode(), is_change=event not in _QUESTIONS)

    def _append(self, line: bytes, *, is_change: bool = False) -> None:
        """Append to the log. It is opened each time, so that the file can be rotated."""
        try:
            with open(
                self.path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                file.write(line)
                if is_change:
                    os.fsync(file.fileno())
        except OSError as error:
            raise UnavailableError("audit_unwritable", f"{self.path}: {error.strerror}") from error
