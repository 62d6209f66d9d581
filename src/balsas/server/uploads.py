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
from balsas.server.errors import RefusalError
from balsas.server.marks import parse_marks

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

    def save_in(self, upload: UploadFile, folder: Path) -> Path:
        """Save an upload in `folder`, or in one beside it if its name is taken there."""
        path = _free_path(folder, name_of(upload))
        with path.open("wb") as file:
            shutil.copyfileobj(self._files[id(upload)], file)
        return path

    def labels(self, upload: UploadFile | None, marks: str | None) -> Path | None:
        """Save a label file, or write one for marked stretches, and return its path."""
        if upload and marks:
            raise RefusalError(422, "bad_request", "send labels or marks, but not both")
        if marks:
            path = _free_path(self.folder / "labels", "the marking")
            path.write_text("".join(f"{start}\t{end}\t\n" for start, end in parse_marks(marks)))
            return path
        return self.save_in(upload, self.folder / "labels") if upload else None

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
        error.message = without_folder(error.message, self._folder)
        return error


def without_folder(text: str, folder: Path | None) -> str:
    """Leave only the names of the uploads that were saved under `folder`."""
    slash = re.escape(os.sep)
    inner = rf"((known|questioned|labels|populations)\+*{slash})?"
    return re.sub(re.escape(str(folder)) + slash + inner, "", text)


def _free_path(folder: Path, name: str) -> Path:
    while (folder / name).exists():
        folder = folder.with_name(f"{folder.name}+")
    folder.mkdir(exist_ok=True)
    return folder / name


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
