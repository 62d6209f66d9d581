"""`balsas.Gallery`. Each method is one command; several threads and processes may share a file."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from balsas.audio.source import AudioInput, as_source, as_sources
from balsas.backend.thresholds import parse_rate
from balsas.core.branch import Branch
from balsas.core.errors import UsageError
from balsas.core.names import clean_metadata, clean_name
from balsas.core.parallel import serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, takes_reading
from balsas.core.settings import one_for_each
from balsas.core.words import parse_words
from balsas.formats.files import PathLike
from balsas.gallery import enrolment, identification, results, upkeep, verification
from balsas.gallery.speakers import GALLERY
from balsas.gallery.takes import analyse_together, held_hashes, held_takes
from balsas.pipeline.roles import KnownLabels, KnownSpeakers, known_roles
from balsas.pipeline.selection import choose
from balsas.pipeline.stores import Store, announcing
from balsas.pipeline.systems import Settings


class Gallery(Store):
    """Enrolled speakers in one file, which the first enrolment makes.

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
        known_channel: int | None = None,
        known_speaker: KnownSpeakers = None,
        known_labels: KnownLabels = None,
        **reading: Unpack[Reading],
    ) -> results.Enrolment:
        """Add a speaker, or takes to one: all of the recordings, or none.

        `text` is what they say, once or for each. With `force`, a take need not fit its speaker.
        """
        name, metadata = clean_name(name), clean_metadata(metadata or {})
        if not (sources := as_sources(audio)):
            raise UsageError("bad_audio_argument", "at least one recording is needed")
        texts = one_for_each(text, len(sources), "--text")
        words = [() if one is None else parse_words(str(one)) for one in texts]
        known = known_roles(sources, words, known_channel, known_speaker, known_labels)
        system = self.system_to_be()
        held = held_hashes(self, name)
        known = [(one, role) for one, role in known if not (role.is_digit and one.sha256() in held)]
        with serial_algebra():
            heard = analyse_together(system, known, held_takes(self, name), self.compute.threads)
            takes = [take for take, _ in heard]
            outcome = enrolment.add_takes(self, system, name, takes, metadata, force=force)
        return results.Enrolment(
            system.recipe.name,
            name,
            [results.TakeEntry.of(take.id, take.origin) for take in outcome.added],
            len(outcome.held),
            round(sum(take.origin["seconds"] for take in outcome.held), 2),
            [*(text for _, own in heard for text in own), *outcome.warnings],
        )

    @announcing
    def prompt(self, name: str) -> results.Prompt:
        """Random digits for the caller to say. Pass its `prompt` to `verify`."""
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
        """Accept or reject a claimed identity, admitting at most `false_accept` of impostors."""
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
        """For each voice, ranked candidates and one name or None.

        At most `false_alarm` of the recordings of strangers get a name.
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
        )
        choice = choose(questioned_channel, questioned_speaker, questioned_labels)
        with serial_algebra():
            return identification.identify(self, as_source(audio), choice, question)

    @announcing
    def rename(self, name: str, new_name: str, *, force: bool = False) -> None:
        upkeep.rename(self, clean_name(name), clean_name(new_name), force)

    @announcing
    def remove(self, name: str, *, take: PathLike | None = None) -> results.Removal:
        """Erase a speaker, or one take: by its id, its hash or its file's path."""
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
        """From an export, a folder of speakers' recordings, or a spreadsheet."""
        from balsas.gallery import bulk, exchange

        with serial_algebra():
            if exchange.is_export(Path(source)):
                return exchange.import_export(self, Path(source), force)
            return bulk.enrol_roster(self, Path(source), force, progress)

    @announcing
    def export(self, output: PathLike) -> int:
        """Write everything but the indexes, and return the number of speakers."""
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
        """A new gallery from the same recordings. Moved ones are looked for under `audio`."""
        from balsas.gallery.reenrolment import reenrol

        exact, threads = self.compute.exact, self.compute.threads
        opener = partial(
            Gallery, method=method, system=system, settings=settings, exact=exact, threads=threads
        )
        with serial_algebra():
            return reenrol(self, Path(output), opener, Path(audio) if audio else None, progress)

    @announcing
    def check(self) -> results.Check:
        return upkeep.check(self)

    @announcing
    def reorganize(self) -> results.Reorganisation:
        """Build the speaker tree and the vector index afresh."""
        with serial_algebra():
            return upkeep.reorganise(self)

    @announcing
    def tree(self, *, plot: PathLike | None = None) -> Branch[str]:
        with serial_algebra():
            found = upkeep.speaker_tree(self)
        if plot is not None:
            from balsas.gallery.plots import plot_tree

            plot_tree(Path(plot), found)
        return found

    @announcing
    def list(self, name: str | None = None) -> results.Listing:
        """Every speaker, or one, with their takes."""
        return upkeep.listing(self, None if name is None else clean_name(name))
