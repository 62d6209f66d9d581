"""Enrolling many speakers from their recordings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from balsas.audio.source import Source, as_source
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.words import Words, parse_words
from balsas.gallery.enrolment import add_takes
from balsas.gallery.results import Alert, Import
from balsas.gallery.rosters import RosterEntry, read_roster
from balsas.gallery.takes import NewTake, held_hashes, take_jobs
from balsas.methods.registry import needs_text
from balsas.pipeline.exhibits import read_digit
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.stores import Store
from balsas.system.routed import Routed

Job = Callable[[], NewTake | None]


def enrol_roster(store: Store, path: Path, force: bool, progress: Progress) -> Import:
    """Enrol every speaker that a folder or a spreadsheet lists.

    Each speaker is committed alone, and what is there already is not analysed again.
    """
    refusals: list[BalsasError] = []
    roster, system = read_roster(path, refusals.append), store.system_to_be()

    def jobs() -> Iterator[tuple[str, Job]]:
        for name, entry in roster.items():
            yield name, lambda: None  # so that a speaker with nothing new still gets metadata
            known = _not_enrolled(store, system, name, entry, refusals)
            for job in take_jobs(system, known, force=force):
                yield name, job

    done = run_by_speaker(jobs(), store.compute.threads, refusals)
    enrolled, added, warnings, alerts = 0, 0, list[str](), list[Alert]()
    for name, analysed in tracked(done, len(roster), "Enrolling", progress):
        takes, metadata = [take for take, _ in analysed], roster[name].metadata
        try:
            outcome = add_takes(store, system, name, takes, metadata, force=force, partly=True)
        except (InputError, UsageError) as error:
            refusals.append(error)
            continue
        enrolled, added = enrolled + bool(outcome.added), added + len(outcome.added)
        refusals += outcome.refusals
        alerts += outcome.alerts
        warnings += [*(text for _, own in analysed for text in own), *outcome.warnings]
    return Import(system.recipe.name, enrolled, added, sorted(refusals, key=str), warnings, alerts)


def run_by_speaker(
    jobs: Iterator[tuple[str, Job]], threads: int, refusals: list[BalsasError]
) -> Iterator[tuple[str, list[NewTake]]]:
    """Run the jobs in parallel, and yield each speaker's new takes. Errors go to `refusals`."""

    def run(named: tuple[str, Job]) -> tuple[str, NewTake | None]:
        try:
            return named[0], named[1]()
        except (InputError, UsageError) as error:
            refusals.append(type(error)(error.code, error.message))  # a traceback holds samples
            return named[0], None

    for name, own in groupby(map_in_order(run, jobs, threads, ahead=8), lambda done: done[0]):
        yield name, [take for _, take in own if take]


def _not_enrolled(
    store: Store, system: Routed, name: str, entry: RosterEntry, refusals: list[BalsasError]
) -> Sequence[tuple[Source, Role]]:
    held, known = held_hashes(store, name), []
    for file, text in entry.files:
        try:
            source, role = as_source(file), Role(Part.KNOWN, _words(system, text))
            if not held or source.sha256() not in held:
                if role.is_digit:  # before it can spoil the take that it shares
                    read_digit(source, role.words)
                known.append((source, role))
        except InputError as error:
            refusals.append(error)
    return known


def _words(system: Routed, text: str) -> Words:
    """Parse a roster's text into words, or return none if the method does not need them.

    To a free-text method, any text but digits is only a transcript.
    """
    with suppress(UsageError):
        if (words := parse_words(text))[0].isdecimal() or needs_text(system.recipe):
            return words
    return ()
