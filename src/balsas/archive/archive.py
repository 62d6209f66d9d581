"""`balsas.Archive`. Each method is one command."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from balsas.archive import indexing, occurrences, recordings, results, scanning, searching
from balsas.archive.announcements import played_in
from balsas.audio.source import AudioInput, Source, as_sources
from balsas.backend.thresholds import parse_rate
from balsas.core.errors import UsageError
from balsas.core.findings import warnings_of
from balsas.core.names import clean_name
from balsas.core.parallel import map_in_order, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, takes_reading
from balsas.core.refusals import naming
from balsas.formats.files import PathLike
from balsas.formats.folders import stamp_of
from balsas.gallery.gallery import Gallery
from balsas.pipeline.exhibits import Analysed, known_jobs, known_person
from balsas.pipeline.pairing import Pending, pair_off
from balsas.pipeline.roles import KnownLabels, KnownSpeakers, Role, known_roles
from balsas.pipeline.stores import Store, announcing
from balsas.store.search import View
from balsas.system.voiceprint import Probe


class Archive(Store):
    """The voices in folders of recordings, in one file that the first indexing makes."""

    kind = recordings.ARCHIVE
    starts_quickly = True

    @announcing
    @takes_reading
    def index(
        self,
        folder: PathLike,
        *,
        scheduler: str | None = None,
        retry: bool = False,
        progress: Progress = silent,
        **reading: Unpack[Reading],
    ) -> results.Indexing:
        """Handle what is new or changed. `retry` tries the unusable files again."""
        return indexing.index(self, os.fspath(folder), scheduler, retry, progress)

    @announcing
    @takes_reading
    def search(
        self,
        known: AudioInput | Iterable[AudioInput] = (),
        *,
        gallery: PathLike | Gallery | None = None,
        speaker: str | None = None,
        top: int | None = None,
        export: PathLike | None = None,
        known_channel: int | None = None,
        known_speaker: KnownSpeakers = None,
        known_labels: KnownLabels = None,
        force: bool = False,
        **reading: Unpack[Reading],
    ) -> results.Search:
        """For the voice in the `known` recordings, or for a `gallery`'s `speaker`.

        Best first: the recordings with a positive llr, or the `top` ones whatever their sign.
        """
        sources = as_sources(known)
        if (gallery is None) != (speaker is None) or bool(sources) == (gallery is not None):
            raise UsageError("bad_option", "name recordings, or else --gallery and --speaker")
        if top is not None and top < 1:
            raise UsageError("bad_option", "--top takes 1 or more")
        system, warnings = self.system, list[str]()
        if export is not None:
            searching.check_export(Path(export))
        with serial_algebra():
            if gallery is not None:
                query = occurrences.query_for(self, self._alike(gallery), clean_name(speaker))
            else:
                roles = known_roles(
                    sources, [()] * len(sources), known_channel, known_speaker, known_labels
                )
                heard = self._hear_known(roles)
                warnings += warnings_of(finding for one in heard for finding in one.findings)
                _, name, person = known_person(system, heard, force=force)
                with naming(name):
                    query = system.prepare(person)
            found = self.find(query, top)
            written, notes = (
                searching.export_hits(system, found.hits, Path(export)) if export else ([], [])
            )
        return replace(found, written=written, warnings=warnings + found.warnings + notes)

    def find(self, query: Probe, top: int | None) -> results.Search:
        """The search itself, for a voice that this archive's system has prepared."""

        def search(view: View) -> results.Search:
            hits = searching.find_hits(view, query, top)
            count = recordings.count_recordings(view.transaction)
            false_hits = searching.expected_false_hits(view, query, hits, top)
            note = results.LEADS
            if played := recordings.count_announcements(view.transaction):
                note += f" Audio that recurs as an announcement ({played} found) is not searched."
            return results.Search(
                self.system.recipe.name, hits, count, false_hits, view.way, [], [], note
            )

        found, warnings = self.finder.run("auto", search)
        return replace(found, warnings=warnings)

    @announcing
    def speakers(
        self,
        gallery: PathLike | Gallery,
        *,
        false_alarm: float | str = 0.01,
        progress: Progress = silent,
    ) -> results.Occurrences:
        """Which of a gallery's speakers occur anywhere, and where."""
        rate = parse_rate(false_alarm, "--false-alarm")
        with serial_algebra():
            return self._occurrences(
                *occurrences.enrolled_speakers(self, self._alike(gallery), rate, progress)
            )

    @announcing
    def recurring(
        self, *, gallery: PathLike | Gallery | None = None, progress: Progress = silent
    ) -> results.Occurrences:
        """The voices that are in more than one recording, less those enrolled in `gallery`."""
        known = None if gallery is None else self._alike(gallery)
        with serial_algebra():
            found = self.finder.run(
                "auto", lambda v: occurrences.recurring_voices(v, known, progress)
            )
        return self._occurrences(*found)

    @announcing
    def locate(self, sha256: str) -> Path:
        """A file that holds the recording with this hash, as it was indexed."""
        with self.database.reading() as transaction:
            files = recordings.files_with(transaction, sha256)
        if found := next((path for path, stamp in files if stamp_of(path) == stamp), None):
            return Path(found)
        raise UsageError("unknown_recording", "the recording is missing, changed or not indexed")

    @announcing
    def prune(self) -> int:
        """Erase what is known of the files that are marked missing, and return their number."""
        with self.database.writing() as transaction:
            for root in recordings.roots(transaction):
                if recordings.has_missing(transaction, root):
                    scanning.check_reachable(root)
            transaction.create_function("is_gone", 2, recordings.is_gone)
            count = recordings.forget_files(transaction, "missing AND is_gone(folder, name)")
            indexing.erase_unused(self, transaction)
        return count

    @announcing
    def check(self) -> results.ArchiveCheck:
        """Reads every record. Damage is an error."""
        with self.database.reading() as transaction:
            self.check_systems(transaction)
            stale, size = (
                self.voiceprints.check(transaction, 0),
                self.voiceprints.state(transaction).size,
            )
            if not recordings.is_whole(transaction, size):
                raise self.database.damaged("its records do not add up")
            if outdated := recordings.count_outdated(transaction):
                stale.append(
                    f"{self.path}: {outdated:,} of its recordings were analysed by an earlier "
                    "release, or before an announcement in them was known; `balsas index` "
                    "analyses those that it can reach again"
                )
            return results.ArchiveCheck(True, recordings.count_recordings(transaction), size, stale)

    @announcing
    def list(self) -> results.Contents:
        """Every file, with its number of voices or the reason why it is unusable."""
        header = self.header()
        with self.database.reading() as transaction:
            rows = recordings.everything(transaction)
            files = [
                results.FileEntry(
                    path,
                    sha256,
                    seconds,
                    voices,
                    bool(missing),
                    code and {"code": code, "message": cause},
                    diarizer,
                )
                for path, sha256, seconds, voices, missing, code, cause, diarizer in rows
            ]
        return results.Contents(header["method"], header["fingerprint"], files)

    def _hear_known(self, roles: Sequence[tuple[Source, Role]]) -> Sequence[Analysed]:
        """Without the archive's announcements, which a known call may hold too."""
        with self.database.reading() as transaction:
            played = recordings.announcements(transaction)
        jobs, threads = known_jobs(self.system, roles), self.compute.threads
        pending = [
            replace(one, shared=played_in(one.opened.fingerprint, played))
            for one in pair_off([*map_in_order(lambda job: job(), jobs, threads)], [])
        ]
        return [*map_in_order(Pending.analyse, pending, threads)]

    def _alike(self, gallery: PathLike | Gallery) -> Gallery:
        opened = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
        try:
            occurrences.check_same_system(self, opened)
        finally:
            self.database.notices += opened.database.take_notices()
        if not opened.voiceprints.is_loaded:
            opened.voiceprints.adopt(self.system)
        return opened

    def _occurrences(
        self, found: Iterable[results.Occurrence], warnings: Iterable[str]
    ) -> results.Occurrences:
        with self.database.reading() as transaction:
            count = recordings.count_recordings(transaction)
        return results.Occurrences(self.system.recipe.name, [*found], count, [*warnings])
