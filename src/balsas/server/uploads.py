"""Uploaded files, held only while their request or job lasts."""

import hashlib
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
from pydantic import BaseModel

from balsas.audio.source import MediaSource
from balsas.core.errors import BalsasError
from balsas.formats.drafts import claimed_folder

_PREFIX = "balsas-serve-"
_NAME_CHARACTERS = 60


class Uploads(ExitStack):
    """A request's uploaded files, taken over from it so that a job can outlive the request."""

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
        """Save an upload to disk and return its path, for code that reads a file by its path."""
        if upload is None:
            return None
        place = self.folder / within
        while (place / name_of(upload)).exists():
            place = place.with_name(f"{place.name}+")
        place.mkdir(exist_ok=True)
        with (place / name_of(upload)).open("wb") as file:
            shutil.copyfileobj(self._files[id(upload)], file)
        return place / name_of(upload)

    def digest(self, form: BaseModel) -> str:
        """Hash a form of single fields and files, to know it if it is sent again.

        The options count too, since another channel or voice of one file is another attempt.
        """
        parts = []
        for _, value in form:
            if file := self._files.get(id(value)):
                content = hashlib.sha256()
                while block := file.read(2**20):
                    content.update(block)
                file.seek(0)
                value = Path(name_of(value)).suffix, content.hexdigest()  # it hints at a raw format
            parts.append(value)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    @property
    def folder(self) -> Path:
        if self._folder is None:
            self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
        return self._folder

    def plain(self, error: BalsasError) -> BalsasError:
        """Strip the server's own paths from an error's message."""
        error.message = error.message.replace(f"{self._folder}{os.sep}", "")
        return error


def name_of(upload: UploadFile) -> str:
    """Make a safe name for an upload, never a path: for messages, and to hint at a raw format."""
    last = re.split(r"[/\\]", upload.filename or "")[-1]
    name = re.sub(r"[\x00-\x1f\ud800-\udfff]", "_", last)[-_NAME_CHARACTERS:]
    return name if name.strip(". ") else "upload"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield this server's temporary folder, after removing any that a killed server left."""
    with claimed_folder(Path(tempfile.gettempdir()), _PREFIX) as folder:
        (scratch := folder / "uploads").mkdir()
        yield scratch
