"""Who was enrolled, removed and verified, and when: a line of JSON for each."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from balsas.core.errors import UnavailableError


class Audit:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.check()

    def check(self) -> None:
        """Check that the log is writable, before a change that must not go unrecorded."""
        self._append(b"")

    def record(self, event: str, client: str, **facts: object) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"time": now, "event": event, "client": client, **facts}) + "\n"
        self._append(line.encode(), is_change=event != "verify")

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
