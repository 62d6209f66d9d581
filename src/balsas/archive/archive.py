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
    """A searchable index of the voices in folders of recordings.

    It is one file, which the first `index` makes. It holds voiceprints and times, not audio.
    """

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
        """Diarize the new and changed recordings in a folder, and store their voiceprints.

        A run may be stopped at any moment, and the next goes on from there. Files that have
        vanished are marked missing.

        Args:
            folder: The folder to index, with its subfolders.
            scheduler: The address of a Dask scheduler, whose workers then analyse the files.
            retry: Try again the files that were unusable.
            progress: Called with a task's name, the steps done and their total.
            **reading: `rate` and `encoding`, for audio without a header.

        Returns:
            Counts of the files by outcome, and the reasons why files were unusable.

        Raises:
            InputError: The folder cannot be reached, or it held recordings and is now empty.
            UsageError: The archive has another system than the one asked for.
            UnavailableError: The archive is damaged or unwritable, or the network or the cluster
                cannot be had.
        """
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
        """Find the recordings in which a known person speaks.

        The person is given by `known` recordings, or else by `gallery` and `speaker`.

        Args:
            known: One recording of the person, or several.
            gallery: A gallery that has the same system as this archive.
            speaker: The name of a speaker in that gallery.
            top: List this many recordings whatever their llr. By default, all with a positive llr
                are listed.
            export: A new or empty folder, in which to write each hit's speech as a WAV file.
            known_channel: The known speaker's channel, from 0.
            known_speaker: The known voice's number or label; one for all recordings, or a list with
                one each.
            known_labels: An RTTM, TextGrid or Audacity label file; one for all recordings, or one
                each.
            force: Pool the known recordings even if they do not sound like one person.
            **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists
                and label files.

        Returns:
            The hits, best first, and the number of false hits to expect among them.

        Raises:
            InputError: A known recording is unusable, or the known ones hold several voices.
            UsageError: The options conflict, the gallery lacks the speaker or has another system,
                or `export` is not empty.
            UnavailableError: The archive, the gallery or the network is missing or damaged.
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
                analysed = self._analyse_known(roles)
                warnings += warnings_of(finding for one in analysed for finding in one.findings)
                _, name, person = known_person(system, analysed, force=force)
                with naming(name):
                    query = system.prepare(person)
            found = self.find(query, top)
            written, notes = (
                searching.export_hits(system, found.hits, Path(export)) if export else ([], [])
            )
        return replace(found, written=written, warnings=warnings + found.warnings + notes)

    def find(self, query: Probe, top: int | None) -> results.Search:
        """Search for a voice that is already a probe, as `search` does after its analysis.

        Args:
            query: A probe that this archive's system has prepared.
            top: List this many recordings, or with None all that have a positive llr.

        Returns:
            The hits, best first, and the number of false hits to expect among them.

        Raises:
            UnavailableError: The archive or the network is missing or damaged.
        """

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
        """Find which of a gallery's speakers occur in the archive, and where.

        Args:
            gallery: A gallery that has the same system as this archive.
            false_alarm: The greatest chance that an absent speaker is listed, as 0.01 or "1%".
            progress: Called with a task's name, the steps done and their total.

        Returns:
            The speakers who occur, each with their hits; the strongest comes first.

        Raises:
            UsageError: The rate is out of range, or the gallery has another system.
            UnavailableError: The archive, the gallery or the network is missing or damaged.
        """
        rate = parse_rate(false_alarm, "--false-alarm")
        with serial_algebra():
            return self._occurrences(
                *occurrences.enrolled_speakers(self, self._alike(gallery), rate, progress)
            )

    @announcing
    def recurring(
        self, *, gallery: PathLike | Gallery | None = None, progress: Progress = silent
    ) -> results.Occurrences:
        """Find the voices that occur in more than one recording.

        Args:
            gallery: A gallery with the same system, whose speakers are left out.
            progress: Called with a task's name, the steps done and their total.

        Returns:
            A group of hits for each voice, named `unknown-N`; the largest comes first. One person
            may be split over several groups.

        Raises:
            UsageError: The method cannot compare two stored voices, or the gallery has another
                system.
            UnavailableError: The archive, the gallery or the network is missing or damaged.
        """
        known = None if gallery is None else self._alike(gallery)
        with serial_algebra():
            found = self.finder.run(
                "auto", lambda v: occurrences.recurring_voices(v, known, progress)
            )
        return self._occurrences(*found)

    @announcing
    def locate(self, sha256: str) -> Path:
        """Find the file of an indexed recording by its hash.

        Args:
            sha256: The recording's SHA-256, as a hit gives it.

        Returns:
            The path of a file that has not changed since it was indexed.

        Raises:
            UsageError: The recording is missing, changed or not indexed.
            UnavailableError: The archive is missing or damaged.
        """
        with self.database.reading() as transaction:
            files = recordings.files_with(transaction, sha256)
        if found := next((path for path, stamp in files if stamp_of(path) == stamp), None):
            return Path(found)
        raise UsageError("unknown_recording", "the recording is missing, changed or not indexed")

    @announcing
    def prune(self) -> int:
        """Erase the records and voiceprints of the files that are marked missing.

        Returns:
            The number of files that were forgotten.

        Raises:
            InputError: An indexed folder with missing files is unreachable or empty, and so may
                only be unmounted.
            UnavailableError: The archive is missing, damaged or unwritable.
        """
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
        """Read every record, to check that the archive is sound.

        Returns:
            The numbers of recordings and voices, and warnings about what is out of date.

        Raises:
            UnavailableError: The archive is missing or damaged.
        """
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
        """List the indexed files.

        Returns:
            Every file, with its number of voices or the reason why it is unusable.

        Raises:
            UnavailableError: The archive is missing or damaged.
        """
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

    def _analyse_known(self, roles: Sequence[tuple[Source, Role]]) -> Sequence[Analysed]:
        """Analyse the known recordings, less any of the archive's announcements in them."""
        with self.database.reading() as transaction:
            played = recordings.announcements(transaction)
        jobs, threads = known_jobs(self.system, roles), self.compute.threads
        pending = [
            replace(one, shared=played_in(one.opened.fingerprint, played))
            for one in pair_off([*map_in_order(lambda job: job(), jobs, threads)], [])
        ]
        return [*map_in_order(Pending.analyse, pending, threads)]

    def _alike(self, gallery: PathLike | Gallery) -> Gallery:
        """Open a gallery, and check that it has this archive's system."""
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
