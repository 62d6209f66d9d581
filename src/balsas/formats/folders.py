"""Walking a folder of recordings, one directory at a time."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

_NOT_RECORDINGS = frozenset(
    "7z ass bak bat bmp cfg csv ctm cue db db-journal doc docx eaf eml gif gz htm html ini jpeg "
    "jpg js json jsonl lab lnk log m3u m3u8 md md5 msg npz ods odt onnx pdf pls png ppt pptx py "
    "rar rtf rttm scp sh sha256 sqlite sqlite3 srt stm svg tar textgrid tif tiff toml trs tsv txt "
    "typ url vtt webp xls xlsx xml yaml yml zip".split()
)
_NOTES = frozenset({"readme", "license", "licence", "notice", "notes", "copying"})

Stamp = tuple[int, int]  # a file's size, and its time of change in nanoseconds


class Directory(NamedTuple):
    path: str
    recordings: dict[str, Stamp]
    passed_over: int
    unreachable: dict[str, str]  # names of entries, with the cause; "" is the directory itself

    def files(self) -> list[str]:
        """The recordings' names, including unreachable ones so that opening them reports why."""
        return [
            *self.recordings,
            *(name for name in self.unreachable if name and may_be_recording(name)),
        ]


def may_be_recording(name: str) -> bool:
    _, dot, suffix = name.lower().rpartition(".")
    return name[0] != "." and suffix not in (_NOT_RECORDINGS if dot else _NOTES)


def walk(root: str) -> Iterator[Directory]:
    """Yield each directory under `root` once, following symbolic links."""
    pending, linked, seen = [root], list[str](), set[str]()
    while pending or linked:
        path = (pending or linked).pop()
        recordings, passed_over, unreachable = {}, 0, {}
        try:
            # By its name, as some file systems have no inode numbers.
            if (real := os.path.realpath(path)) in seen:
                continue
            seen.add(real)
            with os.scandir(path) as entries:
                for entry in entries:
                    try:
                        status = entry.stat()
                    except OSError as error:
                        unreachable[entry.name] = error.strerror or str(error)
                        continue
                    if stat.S_ISREG(status.st_mode) and may_be_recording(entry.name):
                        recordings[entry.name] = status.st_size, status.st_mtime_ns
                    elif not stat.S_ISDIR(status.st_mode) or entry.name[0] == ".":
                        passed_over += 1
                    else:
                        (linked if entry.is_symlink() else pending).append(entry.path)
        except OSError as error:
            recordings, unreachable = {}, {"": error.strerror or str(error)}
        yield Directory(path, recordings, passed_over, unreachable)


def is_emptied(folder: str) -> bool:
    """Whether a folder, or its nearest existing parent, is empty, as an unmounted drive is."""
    while not os.path.isdir(folder) and os.path.dirname(folder) != folder:  # noqa: PTH112, PTH120
        folder = os.path.dirname(folder)  # noqa: PTH120
    try:
        with os.scandir(folder) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError:
        return True


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
