"""Uploaded files, held only while their request or job lasts."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from fastapi import UploadFile

from balsas.audio.source import MediaSource
from balsas.core.errors import BalsasError
from balsas.formats.drafts import claimed_folder

_PREFIX = "balsas-serve-"
_NAME_CHARACTERS = 60


class Uploads(ExitStack):
    """It takes the files over from the request, so that a job can outlive it."""

    def __init__(self, files: Iterable[UploadFile], scratch: Path, most_seconds: float) -> None:
        super().__init__()
        self._scratch, self._most_seconds = scratch, most_seconds
        self._files: dict[int, BinaryIO] = {}
        self._folder: Path | None = None
        for upload in files:
            self._files[id(upload)] = self.enter_context(upload.file)
            upload.file = io.BytesIO()

    def audio(self, upload: UploadFile) -> MediaSource:
        return MediaSource(name_of(upload), self._files[id(upload)].read(), self._most_seconds)

    def saved(self, upload: UploadFile | None, within: str = "labels") -> Path | None:
        """For what a workflow reads by its path."""
        if upload is None:
            return None
        place = self.folder / within
        while (place / name_of(upload)).exists():
            place = place.with_name(f"{place.name}+")
        place.mkdir(exist_ok=True)
        with (place / name_of(upload)).open("wb") as file:
            shutil.copyfileobj(self._files[id(upload)], file)
        return place / name_of(upload)

    @property
    def folder(self) -> Path:
        if self._folder is None:
            self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
        return self._folder

    def plain(self, error: BalsasError) -> BalsasError:
        """Without the server's own paths."""
        error.message = error.message.replace(f"{self._folder}{os.sep}", "")
        return error


def name_of(upload: UploadFile) -> str:
    """A label for messages, and a hint at a headerless format. It is never a path."""
    last = re.split(r"[/\\]", upload.filename or "")[-1]
    name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "_", last)[-_NAME_CHARACTERS:]
    return name if name.strip(". ") else "upload"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """This server's own. What a killed one left behind is removed first."""
    with claimed_folder(Path(tempfile.gettempdir()), _PREFIX) as folder:
        (scratch := folder / "uploads").mkdir()
        yield scratch
