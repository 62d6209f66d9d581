"""One background job, and the folder in which a case outlasts the server."""

import json
import shutil
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import Any, Literal, Self

from balsas.core.cancellation import checkpoint
from balsas.formats.drafts import replacing

State = Literal["waiting", "running", "done", "failed", "cancelled"]

_FORMAT, _RECORD = 1, "job.json"


def time_in(delay: timedelta) -> str:
    """The time after a delay, in ISO 8601. Such texts sort as their times do."""
    return (datetime.now(UTC) + delay).isoformat(timespec="milliseconds")


@dataclass
class Status:
    id: str
    state: State = "waiting"
    task: str = ""
    done: int = 0
    total: int = 0  # 0 where it is not known
    result: dict[str, Any] | None = None
    error: dict[str, str] | None = None
    kind: str = ""  # such as "case" or "compare"
    title: str = ""
    started: str = field(default_factory=lambda: time_in(timedelta()))
    expires: str | None = None  # once it has ended


@dataclass
class Job:
    status: Status
    owner: str  # the name of the key that started it
    folder: Path | None = None  # only a case has one
    attempts: int = 0
    cancelled: Event = field(default_factory=Event)
    future: Future[None] | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        record = json.loads((folder / _RECORD).read_bytes())
        if record["format"] != _FORMAT:
            raise ValueError("it is from a later release")
        return cls(Status(**record["status"]), record["owner"], folder, record["attempts"])

    @property
    def has_ended(self) -> bool:
        return self.status.expires is not None

    @property
    def inputs(self) -> Path:
        """The case file and its exhibits, until the case ends."""
        assert self.folder
        return self.folder / "inputs"

    @property
    def output(self) -> Path:
        assert self.folder
        return self.folder / "output"

    def progress(self, task: str, done: int, total: int) -> None:
        checkpoint()
        self.status.task, self.status.done, self.status.total = task, done, total

    def save(self, status: Status) -> None:
        if self.folder:
            record = {"format": _FORMAT, "owner": self.owner, "attempts": self.attempts}
            with replacing(self.folder / _RECORD, private=True) as file:
                file.write(json.dumps({**record, "status": asdict(status)}).encode())

    def erase(self) -> None:
        self.status.result, self.status.title = None, ""
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
