"""`balsas.Gallery`. Each method is one command; several threads and processes may share a file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from balsas.audio.source import AudioInput, as_source, as_sources
from balsas.backend.thresholds import parse_rate
from balsas.core.branch import Branch
from balsas.core.errors import UsageError
from balsas.core.names import clean_metadata, clean_name
from balsas.core.parallel import serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, current_reading, takes_reading
from balsas.core.settings import one_for_each
from balsas.core.words import parse_words
from balsas.formats.files import PathLike, names_of
from balsas.gallery import enrolment, identification, results, upkeep, verification
from balsas.gallery.speakers import GALLERY
from balsas.gallery.takes import analyse_together, held_hashes, held_takes
from balsas.gallery.watch_lists import Chosen, all_lists, delete, list_name
from balsas.pipeline.roles import KnownLabels, KnownSpeakers, known_roles
from balsas.pipeline.selection import choose
from balsas.pipeline.stores import Store, announcing
from balsas.pipeline.systems import Settings

if TYPE_CHECKING:
    from balsas.live.call import Call
    from balsas.live.results import Update


class Gallery(Store):
    """Enrolled speakers in one file, which the first enrolment makes.

    A speaker has takes, one for each enrolled recording, and a voiceprint made from them all.
    `method`, `system` and `settings` choose a new gallery's system, which it then carries.
    """

    kind = GALLERY

    @announcing
    @takes_reading
    def enroll(
        self,
        name: str,
        audio: AudioInput | Iterable[AudioInput],
        *,
        metadata: Mapping[str, object] | None = None,
        text: str | Sequence[str] | None = None,
        force: bool = False,
        watch_lists: str | Iterable[str] = (),
        known_channel: int | None = None,
        known_speaker: KnownSpeakers = None,
        known_labels: KnownLabels = None,
        **reading: Unpack[Reading],
    ) -> results.Enrolment:
        """Add a speaker, or more takes to one. Either all recordings are added, or none.

        Args:
            name: The speaker's name.
            audio: One recording of the speaker, or several.
            metadata: Keys and values to store with the speaker. An empty value deletes its key.
            text: What the recordings say; one for all, or a list with one each.
            force: Accept under 2 s of speech, a take that does not sound like its speaker or
                hold its digits, and a name that differs from another only in letter case.
            watch_lists: Watch-lists to put the speaker on. A new one is made.
            known_channel: The known speaker's channel, from 0.
            known_speaker: The known voice's number or label; one for all recordings, or a list with
                one each.
            known_labels: An RTTM, TextGrid or Audacity label file; one for all recordings, or one
                each.
            **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists
                and label files.

        Returns:
            The takes that were added, and the speaker's totals. Audio that is already enrolled is
            skipped.

        Raises:
            InputError: A recording is unusable, holds several voices, or does not sound like the
                speaker.
            UsageError: The name or an option is wrong, or the gallery has another system than the
                one asked for.
            UnavailableError: The gallery is damaged or unwritable, or the network cannot be had.
        """
        name, metadata = clean_name(name), clean_metadata(metadata or {})
        if not (sources := as_sources(audio)):
            raise UsageError("bad_audio_argument", "at least one recording is needed")
        lists = [*map(list_name, names_of(watch_lists))]
        texts = one_for_each(text, len(sources), "--text")
        words = [() if one is None else parse_words(str(one)) for one in texts]
        known = known_roles(sources, words, known_channel, known_speaker, known_labels)
        system = self.system_to_be()
        held = held_hashes(self, name)
        known = [(one, role) for one, role in known if not (role.is_digit and one.sha256() in held)]
        with serial_algebra():
            earlier = held_takes(self, name)
            analysed = analyse_together(system, known, earlier, self.compute.threads, force=force)
            takes = [take for take, _ in analysed]
            outcome = enrolment.add_takes(
                self, system, name, takes, metadata, force=force, lists=lists
            )
        return results.Enrolment(
            system.recipe.name,
            name,
            [results.TakeEntry.of(take.id, take.origin) for take in outcome.added],
            len(outcome.held),
            round(sum(take.origin["seconds"] for take in outcome.held), 2),
            [*(text for _, own in analysed for text in own), *outcome.warnings],
            outcome.alerts,
        )

    @announcing
    def prompt(self, name: str) -> results.Prompt:
        """Draw random digits for a caller to say. This ends the speaker's earlier prompt.

        Args:
            name: The speaker whom the caller claims to be.

        Returns:
            The digits, and a token `prompt` to pass to `verify`, good once within 120 s.

        Raises:
            InputError: The speaker has enrolled fewer than six different digits.
            UsageError: The gallery has no such speaker.
            UnavailableError: The gallery is missing, damaged or unwritable.
        """
        return verification.prompt(self, clean_name(name))

    @announcing
    @takes_reading
    def verify(
        self,
        name: str,
        audio: AudioInput,
        *,
        false_accept: float | str = 0.001,
        text: str | None = None,
        prompt: str | None = None,
        text_method: str | None = None,
        questioned_channel: int | None = None,
        questioned_speaker: str | int | None = None,
        questioned_labels: PathLike | None = None,
        **reading: Unpack[Reading],
    ) -> results.Verification:
        """Accept or reject a caller's claim to be an enrolled speaker.

        Args:
            name: The speaker whom the caller claims to be.
            audio: The caller's recording.
            false_accept: The greatest share of impostors to accept, as 0.001 or "0.1%".
            text: A phrase or digits that the caller must say.
            prompt: A token from `prompt`, in place of `text`. Any attempt spends it.
            text_method: The method that checks the words: `dtw` or `hmm`.
            questioned_channel: Score only this channel, from 0.
            questioned_speaker: Score only the voice with this number or label.
            questioned_labels: An RTTM, TextGrid or Audacity label file that says who talks when.
            **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists
                and label files.

        Returns:
            The decision, with its llr, score and threshold, and the reason for a rejection.

        Raises:
            InputError: The recording is unusable or holds several voices, or the speaker has not
                enrolled the words.
            UsageError: The gallery has no such speaker, the prompt is spent or expired, or an
                option is wrong.
            UnavailableError: The gallery or the network is missing or damaged.
        """
        rate = parse_rate(false_accept, "--false-accept")
        choice = choose(questioned_channel, questioned_speaker, questioned_labels)
        with serial_algebra():
            return verification.verify(
                self, clean_name(name), as_source(audio), choice, rate, text, prompt, text_method
            )

    @announcing
    @takes_reading
    def identify(
        self,
        audio: AudioInput,
        *,
        top: int = 5,
        false_alarm: float | str = 0.01,
        watch_lists: Chosen = None,
        text: str | None = None,
        text_method: str | None = None,
        closed_set: bool = False,
        same_text: bool = False,
        svm: str | None = None,
        search: str = "auto",
        inner_threshold: float | None = None,
        questioned_channel: int | None = None,
        questioned_speaker: str | int | None = None,
        questioned_labels: PathLike | None = None,
        **reading: Unpack[Reading],
    ) -> results.Identification:
        """Name each voice in a recording as an enrolled speaker, or as unknown.

        Args:
            audio: The recording, which may hold several voices.
            top: The number of candidates to list for each voice.
            false_alarm: The greatest share of strangers' recordings that get a name, as 0.01 or
                "1%".
            watch_lists: Search only these, each at its own rate or at one that a mapping gives.
            text: A phrase or digits that the recording must say.
            text_method: The method that checks the words: `dtw` or `hmm`.
            closed_set: Presume that the speaker is enrolled, and give the closed-set ratio.
            same_text: With `closed_set`, use the formula for recordings that all say one text.
            svm: Rank by SVMs: `one-against-all`, `pairwise` or `tree`.
            search: How to find candidates: `auto`, `exhaustive`, `index`, `tree` or `tree-svm`.
            inner_threshold: With the `tree` search, rule out nodes whose cosine is below this.
            questioned_channel: Score only this channel, from 0.
            questioned_speaker: Score only the voice with this number or label.
            questioned_labels: An RTTM, TextGrid or Audacity label file that says who talks when.
            **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists
                and label files.

        Returns:
            For each voice, ranked candidates and one name or None. The result's own `speaker` and
            `candidates` repeat the strongest answer.

        Raises:
            InputError: The recording is unusable or only replays enrolled audio, no likely speaker
                has enrolled the text, or there are too few speakers for `closed_set`.
            UsageError: The options conflict, or do not suit the gallery's size or method.
            UnavailableError: The gallery or the network is missing or damaged.
        """
        question = identification.Question(
            top,
            parse_rate(false_alarm, "--false-alarm"),
            () if text is None else parse_words(str(text)),
            text_method,
            closed_set,
            same_text,
            svm,
            search,
            inner_threshold,
            watch_lists,
        )
        choice = choose(questioned_channel, questioned_speaker, questioned_labels)
        with serial_algebra():
            return identification.identify(self, as_source(audio), choice, question)

    @announcing
    @takes_reading
    def listen(
        self,
        audio: AudioInput | Iterable[bytes],
        name: str | None = None,
        *,
        false_accept: float | str = 0.001,
        watch_lists: Chosen = None,
        channels: int = 1,
        channel: int | None = None,
        enroll: bool = False,
        metadata: Mapping[str, object] | None = None,
        force: bool = False,
        **reading: Unpack[Reading],
    ) -> "Iterator[Update]":
        """Follow a call to its end. The other arguments and the errors are those of `open_call`.

        Args:
            audio: A recording; or a pipe or chunks of bytes, which are read as they arrive.

        Returns:
            An update for each 2 s of speech, and a last one whose `final` is true.
        """
        from balsas.live import sources

        source = None if sources.is_stream(audio) else as_source(cast("AudioInput", audio))
        told: dict[str, Any] = (
            {} if source else {key: current_reading().get(key) for key in ("rate", "encoding")}
        )
        call = self.open_call(
            name,
            false_accept=false_accept,
            watch_lists=watch_lists,
            channels=channels,
            channel=channel,
            enroll=enroll,
            metadata=metadata,
            force=force,
            **told,
        )
        return (
            sources.follow_recording(call, source) if source else sources.follow_stream(call, audio)
        )

    @announcing
    def open_call(
        self,
        name: str | None = None,
        *,
        encoding: str | None = None,
        rate: int | None = None,
        false_accept: float | str = 0.001,
        watch_lists: Chosen = None,
        channels: int = 1,
        channel: int | None = None,
        enroll: bool = False,
        metadata: Mapping[str, object] | None = None,
        force: bool = False,
    ) -> "Call":
        """Start a call whose audio you will pass on as it comes.

        Args:
            name: Whom the caller claims to be. Without it, everyone is searched for.
            encoding: `mulaw`, `alaw` or `s16le`. Without it, the bytes start with a WAV header.
            rate: In Hz. μ-law and A-law have 8,000 unless it is given.
            false_accept: The greatest share of impostors' whole calls to accept.
            watch_lists: Search only these, each at its own rate or at one that a mapping gives.
            channels: How many are interleaved in audio without a header.
            channel: The caller's, from 0.
            enroll: Enrol the caller as `name` when the call ends, and decide nothing.
            metadata: For that enrolment.
            force: Likewise, as for `enroll`.

        Returns:
            The call, with its methods `feed` and `finish`.

        Raises:
            InputError: The format is unusable.
            UsageError: The gallery has no such speaker or watch-list, or an option is wrong.
            UnavailableError: The gallery or the network is missing or damaged.
        """
        from balsas.live.call import Call
        from balsas.live.samples import Format

        name = None if name is None else clean_name(name)
        if enroll and name is None:
            raise UsageError("bad_option", "--enroll needs --name")
        told = Format.told(encoding, rate, channels) if encoding else None
        enrol = (
            partial(self.enroll, name, metadata=metadata, force=force) if enroll and name else None
        )
        return Call(
            self,
            name,
            parse_rate(false_accept, "--false-accept"),
            watch_lists,
            told,
            channel,
            enrol,
        )

    @announcing
    def watch(
        self,
        watch_list: str,
        names: str | Iterable[str] = (),
        *,
        remove: str | Iterable[str] = (),
        false_alarm: float | str | None = None,
    ) -> results.WatchLists:
        """Put speakers on a watch-list, which is made if it is new.

        Args:
            watch_list: The list's name.
            names: Enrolled speakers.
            remove: Speakers to take off it. They stay enrolled.
            false_alarm: The share of strangers' recordings that may raise its alert; 1% at first.

        Returns:
            Every list, with its rate and size.

        Raises:
            UsageError: The gallery has no such speaker, or the name or the rate is wrong.
            UnavailableError: The gallery is missing, damaged or unwritable.
        """
        rate = None if false_alarm is None else parse_rate(false_alarm, "--false-alarm")
        return upkeep.change_list(
            self, list_name(watch_list), rate, names_of(names), names_of(remove)
        )

    @announcing
    def delete_watch_list(self, watch_list: str) -> results.WatchLists:
        """Delete a watch-list, whose speakers stay enrolled. Returns the lists that are left."""
        with self.database.writing() as transaction:
            delete(transaction, list_name(watch_list))
        return self.watch_lists()

    @announcing
    def watch_lists(self) -> results.WatchLists:
        """Return every watch-list, with its false-alarm rate and its number of speakers."""
        with self.database.reading() as transaction:
            return results.WatchLists(all_lists(transaction))

    @announcing
    def backup(self, output: PathLike) -> int:
        """Copy the gallery as it is at one moment, even while others use it.

        Args:
            output: A new file, which is a gallery like this one.

        Returns:
            The number of speakers.

        Raises:
            UsageError: The output exists, or its folder does not.
            UnavailableError: The gallery is missing or damaged.
        """
        return upkeep.back_up(self, Path(output))

    @announcing
    def rename(self, name: str, new_name: str, *, force: bool = False) -> None:
        """Give a speaker another name.

        Args:
            name: The speaker's present name.
            new_name: The name to give.
            force: Accept a name that differs from another only in letter case.

        Raises:
            UsageError: The gallery has no such speaker, or the new name is taken or invalid.
            UnavailableError: The gallery is missing, damaged or unwritable.
        """
        upkeep.rename(self, clean_name(name), clean_name(new_name), force)

    @announcing
    def set_metadata(self, name: str, metadata: Mapping[str, object]) -> None:
        """Add to a speaker's metadata, or change it.

        Args:
            name: The speaker's name.
            metadata: The keys to set. An empty value erases its key.

        Raises:
            UsageError: The gallery has no such speaker, or the metadata is too long.
            UnavailableError: The gallery is missing, damaged or unwritable.
        """
        upkeep.set_metadata(self, clean_name(name), clean_metadata(metadata))

    @announcing
    def remove(self, name: str, *, take: PathLike | None = None) -> results.Removal:
        """Erase a speaker, or one take. A speaker who loses the last take is erased too.

        Args:
            name: The speaker's name.
            take: The take to erase: its id, its hash or its file's path.

        Returns:
            The takes that were erased, and the number left.

        Raises:
            UsageError: The gallery has no such speaker, or `take` does not name exactly one.
            UnavailableError: The gallery is missing, damaged or unwritable, or the network cannot
                be had.
        """
        with serial_algebra():
            return enrolment.remove(self, clean_name(name), None if take is None else str(take))

    @announcing
    @takes_reading
    def import_from(
        self,
        source: PathLike,
        *,
        force: bool = False,
        progress: Progress = silent,
        **reading: Unpack[Reading],
    ) -> results.Import:
        """Enrol many speakers at once. What is already enrolled is skipped.

        Args:
            source: A gallery's export, a folder with a subfolder or a file for each speaker, or a
                spreadsheet of names and paths.
            force: As for `enroll`.
            progress: Called with a task's name, the steps done and their total.
            **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists
                and label files.

        Returns:
            The numbers of speakers and takes added, and the reason for each refused row or
            recording.

        Raises:
            InputError: The source is unreadable or damaged, or names no recordings.
            UsageError: The export has another system than this gallery, or a name that differs from
                an enrolled one only in letter case.
            UnavailableError: The gallery is damaged or unwritable, or the network cannot be had.
        """
        from balsas.gallery import bulk, exchange

        with serial_algebra():
            if exchange.is_export(Path(source)):
                return exchange.import_export(self, Path(source), force)
            return bulk.enrol_roster(self, Path(source), force, progress)

    @announcing
    def export(self, output: PathLike) -> int:
        """Write everything but the indexes and open prompts to a file for `import_from`.

        Args:
            output: The JSON Lines file to write. Only an earlier export is overwritten.

        Returns:
            The number of speakers.

        Raises:
            UsageError: The output cannot be written.
            UnavailableError: The gallery is missing or damaged.
        """
        from balsas.gallery import exchange

        return exchange.export(self, Path(output))

    @announcing
    def reenroll(
        self,
        output: PathLike,
        *,
        method: str | None = None,
        system: PathLike | None = None,
        settings: Settings | None = None,
        audio: PathLike | None = None,
        progress: Progress = silent,
    ) -> results.Import:
        """Make a new gallery, with another system if wanted, from the original recordings.

        Args:
            output: The new gallery's file. It appears only if every take could be made again.
            method: A name from `list_methods`; `neural` by default.
            system: A system file made by `train`, in place of the shipped one.
            settings: Changes to the method's settings, by name.
            audio: A folder in which to find moved recordings by their hashes.
            progress: Called with a task's name, the steps done and their total.

        Returns:
            The numbers of speakers and takes in the new gallery.

        Raises:
            InputError: A recording is missing, has changed, or is unusable with the new system.
            UsageError: The output exists or its folder does not, or the method or settings are
                wrong.
            UnavailableError: This gallery is missing or damaged, or the network cannot be had.
        """
        from balsas.gallery.reenrolment import reenrol

        exact, threads = self.compute.exact, self.compute.threads
        opener = partial(
            Gallery, method=method, system=system, settings=settings, exact=exact, threads=threads
        )
        with serial_algebra():
            return reenrol(self, Path(output), opener, Path(audio) if audio else None, progress)

    @announcing
    def check(self) -> results.Check:
        """Read every record, to check that the gallery is sound.

        Returns:
            The numbers of speakers and takes, and warnings about what is out of date.

        Raises:
            UnavailableError: The gallery is missing or damaged.
        """
        return upkeep.check(self)

    @announcing
    def reorganize(self) -> results.Reorganisation:
        """Build the speaker tree and the vector index afresh.

        Returns:
            The indexes that the gallery now has, and the tree's depth before and after.

        Raises:
            UnavailableError: The gallery is missing, damaged or unwritable, or the network cannot
                be had.
        """
        with serial_algebra():
            return upkeep.reorganise(self)

    @announcing
    def tree(self, *, plot: PathLike | None = None) -> Branch[str]:
        """Return the speaker tree, which groups similar voices for the `tree` search.

        Args:
            plot: A `.png`, `.svg` or `.pdf` file in which to draw it.

        Returns:
            The root, whose leaves are the speakers' names.

        Raises:
            InputError: The gallery has no speakers.
            UsageError: The plot cannot be written, or the gallery is too large for a tree.
            UnavailableError: The gallery or the network is missing or damaged.
        """
        with serial_algebra():
            found = upkeep.speaker_tree(self)
        if plot is not None:
            from balsas.gallery.plots import plot_tree

            plot_tree(Path(plot), found)
        return found

    @announcing
    def list(
        self,
        name: str | None = None,
        *,
        find: str = "",
        watch_list: str | None = None,
        after: str = "",
        limit: int | None = None,
    ) -> results.Listing:
        """List the speakers, with their metadata and takes.

        Args:
            name: List only this speaker.
            find: Only names that hold this, whatever the case, accents and spaces.
            watch_list: Only the speakers on this list.
            after: Only names after this one, as a result's `next` gives it.
            limit: The most speakers to return; all by default.

        Returns:
            The speakers in the order of their names, and the gallery's method and system.

        Raises:
            UsageError: The gallery has no such speaker.
            UnavailableError: The gallery is missing or damaged.
        """
        return upkeep.listing(
            self, None if name is None else clean_name(name), find, watch_list, after, limit
        )
