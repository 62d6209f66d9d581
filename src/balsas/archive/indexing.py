"""Indexing the voices in a folder. One writer commits, and a run may stop at any moment."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from balsas.archive import announcements, recordings
from balsas.archive.results import Indexing
from balsas.archive.scanning import Changes, check_reachable, scan, unmounted
from balsas.audio.fingerprint import Fingerprint
from balsas.core.errors import BalsasError, InputError, UnavailableError
from balsas.core.progress import Progress
from balsas.core.reading import current_reading
from balsas.formats.folders import Stamp
from balsas.pipeline.stores import Store
from balsas.store.database import Transaction

if TYPE_CHECKING:  # a run that finds nothing new needs none of these
    from balsas.archive.pools import Pool
    from balsas.archive.worker import FileAnalysis, FileJob

_COMMIT_SECONDS = 1.0
_MOST_MESSAGES = 1000
_MOST_PASSES = 3


class _Writer:
    """Commits the workers' results to the archive in batches, and counts them."""

    def __init__(self, store: Store) -> None:
        self.store, self.counts = store, Counter[str]()
        self.seconds = 0.0
        self.refusals: list[BalsasError] = []
        self.warnings: list[str] = []
        self.announcements: list[Fingerprint] = []
        self.outdated: list[int] = []  # contents in which an announcement was found

    def commit(self, batch: "Sequence[FileAnalysis]", *, is_last: bool = False) -> None:
        system, own = self.store.system, self.store.voiceprints
        with self.store.database.writing() as transaction:
            voices, renewed = [], list[int]()
            for done in batch:
                if (content := self._file(transaction, done, renewed)) is not None:
                    voices += [(content, *voice) for voice in done.voices]
                    self.seconds += done.seconds
                    if done.is_headerless or (done.error and done.error[0] == "not_audio"):
                        recordings.note_reading(transaction, content, _audio_options())
                    if done.sample:
                        recordings.add_fingerprint(transaction, content, done.sample)
                self.warnings += done.warnings
            unpacked = [system.unpack(arrays) for *_, arrays in voices]
            keys = own.add(transaction, unpacked) if voices else []
            for key, (content, entry, _) in zip(keys, voices, strict=True):
                recordings.add_voice(transaction, key, content, entry)
            if renewed:  # now, or a run that stops here would count them twice
                own.remove(transaction, recordings.drop_contents(transaction, renewed))
            own.tend(transaction)
            if recordings.count_unseen(transaction) >= (1 if is_last else announcements.RECENT):
                self.outdated += announcements.learn(transaction)
                self.announcements = recordings.announcements(transaction)
        self.counts["voices"] += len(keys)
        del self.refusals[_MOST_MESSAGES:], self.warnings[_MOST_MESSAGES:]

    def _file(
        self, transaction: Transaction, done: "FileAnalysis", renewed: list[int]
    ) -> int | None:
        """Record which content a file holds.

        Returns the content's id if it is new, so that the caller adds its voices; otherwise None.
        """
        content, new = recordings.content_with(transaction, done.sha256), None
        if content is not None and recordings.is_outdated(transaction, content):
            if done.voices or (done.error and done.error[0] == "shared_audio"):
                renewed.append(content)
                content = new = recordings.renew_content(
                    transaction, content, done.seconds, _stored_error(done), done.diarizer
                )
            else:
                recordings.keep_as_it_is(transaction, content)  # better than no voices
        error = done.error
        if content is not None:
            recordings.note_arrival(transaction, content)
            if error := recordings.error_of(transaction, content):
                error = error[0], f"{done.path}: {error[1]}"
        elif done.voices or (done.error and done.sha256):
            content = new = recordings.add_content(
                transaction,
                done.sha256,
                done.stamp[0],
                done.seconds,
                _stored_error(done),
                done.diarizer,
            )
        self.counts["unusable" if error else "known" if new is None else "indexed"] += 1
        self.refusals += [InputError(*error)] if error else []
        if content is not None:
            recordings.put_file(transaction, done.path, done.stamp, content)
        else:  # what it held before is not there any more
            folder, name = os.path.split(done.path)
            recordings.mark_missing(transaction, folder, [name])
        return new


def index(
    store: Store, folder: str, scheduler: str | None, retry: bool, progress: Progress
) -> Indexing:
    root, writer = os.path.abspath(folder), _Writer(store)  # noqa: PTH100
    if store.database.exists():
        store.check_asked(store.header(), store.path)
        if _audio_options():
            with store.database.writing() as transaction:
                recordings.outdate_other_readings(transaction, root, _audio_options())
        if retry:
            _forget_unusable(store, root)
    with closing(Changes()) as changes:
        scan(store.database, root, changes)
        if not store.database.exists():
            store.make(store.system_to_be())
        if changes.count:
            with closing(_open_pool(store, scheduler, changes.count)) as pool:
                _work(writer, pool, changes.files(), changes.count, progress)
                _leave_out_announcements(writer, pool, progress)
    missing, moved = sum(map(len, changes.vanished.values())), list[bool]()
    with store.database.reading() as transaction:
        has_work = missing or recordings.has_loose_ends(transaction)
        has_work = has_work or root not in recordings.roots(transaction)
    if has_work:
        with store.database.writing() as transaction:
            for place, names in changes.vanished.items():
                recordings.mark_missing(transaction, place, names)
            recordings.add_root(transaction, root)
            moved = recordings.drop_moved(transaction)
            erase_unused(store, transaction)
    with store.database.reading() as transaction:  # unless their files have turned up elsewhere
        emptied = [
            one for one in changes.emptied if any(recordings.stamps_in(transaction, one).values())
        ]
    return Indexing(
        store.header()["method"],
        indexed=writer.counts["indexed"],
        unchanged=changes.unchanged,
        known=writer.counts["known"],
        moved=min(len(moved), writer.counts["known"]),
        missing=max(missing - sum(moved), 0),
        passed_over=changes.passed_over,
        unusable=writer.counts["unusable"],
        voices=writer.counts["voices"],
        seconds=round(writer.seconds, 2),
        refusals=[
            *changes.unreachable,
            *map(unmounted, emptied[:_MOST_MESSAGES]),
            *sorted(writer.refusals, key=str),
        ],
        warnings=sorted(set(writer.warnings)),
    )


def erase_unused(store: Store, transaction: Transaction) -> None:
    if keys := recordings.drop_unused(transaction):
        store.voiceprints.remove(transaction, keys)


def _leave_out_announcements(writer: _Writer, pool: "Pool", progress: Progress) -> None:
    """Analyse again the recordings that were indexed before an announcement in them was known."""
    for _ in range(_MOST_PASSES):
        with writer.store.database.reading() as transaction:
            held = [recordings.file_and_voices(transaction, one) for one in set(writer.outdated)]
        if not (files := [(path, stamp) for path, stamp, _ in filter(None, held)]):
            return
        again = _Writer(writer.store)
        _work(again, pool, files, len(files), progress)
        writer.outdated = again.outdated
        writer.refusals += again.refusals
        writer.counts["voices"] += again.counts["voices"] - sum(one[2] for one in held if one)
        writer.counts["voices"] = max(writer.counts["voices"], 0)
        writer.warnings.append(
            f"{writer.store.path}: an announcement recurs in {len(files):,} recordings, such as "
            f"{min(files)[0]}, and is left out of their voices"
        )


def _work(
    writer: _Writer,
    pool: "Pool",
    files: Iterable[tuple[str, Stamp]],
    count: int,
    progress: Progress,
) -> None:
    """Analyse files in the pool, and commit the results about once a second."""
    with writer.store.database.reading() as transaction:
        writer.announcements = recordings.announcements(transaction)
    batch, finished, due = list["FileAnalysis"](), 0, time.monotonic() + _COMMIT_SECONDS
    progress("Indexing", 0, count)
    try:
        for done in pool.analyse(_jobs(writer, files), count):
            if done:
                batch.append(done)
                progress("Indexing", finished := finished + 1, count)
            if batch and time.monotonic() > due:
                full, batch, due = batch, [], time.monotonic() + _COMMIT_SECONDS
                writer.commit(full)
    finally:  # also after Ctrl-C, or the loss of the cluster
        writer.commit(batch, is_last=True)


def _jobs(
    writer: _Writer, files: Iterable[tuple[str, Stamp]]
) -> "Iterator[FileJob | FileAnalysis]":
    """Yield a job for each file, or a finished result if it is a copy of a known recording.

    Only a file of a size that the archive knows can be a copy, so only those are hashed here.
    """
    from balsas.archive.worker import FileAnalysis, FileJob
    from balsas.audio.source import hash_of

    store = writer.store
    for path, stamp in files:
        with store.database.reading() as transaction:
            may_be_copy = recordings.has_size(transaction, stamp[0])
        if may_be_copy and (sha256 := hash_of(path)):
            with store.database.reading() as transaction:
                content = recordings.content_with(transaction, sha256)
                is_copy = content is not None and not recordings.is_outdated(transaction, content)
            if is_copy:
                yield FileAnalysis(path, stamp, sha256)
                continue
        yield FileJob(path, stamp, writer.announcements)


def _open_pool(store: Store, scheduler: str | None, files: int) -> "Pool":
    from balsas.archive.pools import LocalPool
    from balsas.archive.worker import Setup, release

    with store.database.reading() as transaction:
        archives = store.voiceprints.archives(transaction)
    setup = Setup(
        store.path, archives, store.system.fingerprint, release(), store.is_exact, current_reading()
    )
    if scheduler is None:
        return LocalPool(setup, min(store.compute.threads, files))
    try:
        from balsas.archive.cluster import ClusterPool
    except ImportError as error:
        message = '--scheduler needs Dask; install Balsas with its extra, as ".[cluster]"'
        raise UnavailableError("cluster_unavailable", message) from error
    return ClusterPool(setup, scheduler)


def _forget_unusable(store: Store, root: str) -> None:
    check_reachable(root)
    unusable = (
        "folder = ? AND NOT missing AND content IN (SELECT id FROM contents WHERE error NOT NULL)"
    )
    with store.database.writing() as transaction:
        for folder in [*recordings.folders_under(transaction, root)]:
            recordings.forget_files(transaction, unusable, os.fsencode(folder))
        erase_unused(store, transaction)


def _audio_options() -> str:
    return " ".join(
        str(value) for key in ("rate", "encoding") if (value := current_reading().get(key))
    )


def _stored_error(done: "FileAnalysis") -> tuple[str, str] | None:
    """Return a file's error code and message as they are stored, or None.

    The message loses the path and any stray bytes: it must also suit a copy, and a name that is not
    UTF-8.
    """
    if not done.error:
        return None
    cause = done.error[1].removeprefix(done.path).lstrip(":, ")
    return done.error[0], cause.encode(errors="backslashreplace").decode()
