"""Moving a gallery to another system, from the recordings that it was enrolled from."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from balsas.audio.recording import read_recording
from balsas.audio.source import Source, as_source, hash_of
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.reading import reading_as
from balsas.formats.drafts import drafting, publish
from balsas.formats.label import Label
from balsas.formats.population import recordings_under
from balsas.gallery import speakers, watch_lists
from balsas.gallery.bulk import Job, run_by_speaker
from balsas.gallery.enrolment import add_takes
from balsas.gallery.results import Import
from balsas.gallery.takes import NewTake, take_jobs
from balsas.migration.times import as_played
from balsas.pipeline.labelled import Labels
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import Choice
from balsas.pipeline.stores import Store
from balsas.system.routed import Routed

Origin = Mapping[str, Any]


def reenrol(
    old: Store,
    output: Path,
    open_new: Callable[[Path], Store],
    audio: Path | None,
    progress: Progress,
) -> Import:
    """Enrol all of a gallery's takes in a new one, which appears only if every take succeeds."""
    if output.exists() or not output.parent.is_dir():
        raise UsageError("unwritable", f"{output}: name a new file in a folder that exists")
    with old.database.reading() as transaction:
        people = {one.name: (one, takes) for one, takes in speakers.everyone(transaction)}
        lists = watch_lists.all_lists(transaction)
        listed = {name: speakers.lists_of(transaction, one) for name, (one, _) in people.items()}
    refusals: list[BalsasError] = []

    @cache
    def by_hash() -> dict[str, Path]:
        files = recordings_under(audio) if audio else []
        hashes = map_in_order(hash_of, files, old.compute.threads)
        return {sha256: file for sha256, file in zip(hashes, files, strict=True) if sha256}

    def jobs() -> Iterator[tuple[str, Job]]:
        for name, (_, takes) in people.items():
            for key, origin, _ in takes:
                yield name, partial(_again, system, key, origin, by_hash)

    with drafting(output) as draft:
        with open_new(draft) as new:
            system, added, warnings = new.system_to_be(), 0, list[str]()
            new.make(system)
            with new.database.writing() as transaction:
                for one in lists:
                    watch_lists.save(transaction, one.name, one.false_alarm)
            done = run_by_speaker(jobs(), new.compute.threads, refusals)
            for name, analysed in tracked(done, len(people), "Enrolling", progress):
                if refusals:
                    raise InputError(refusals[0].code, f"{refusals[0]}; nothing was written")
                takes, metadata = [take for take, _ in analysed], people[name][0].metadata
                added += len(
                    add_takes(
                        new, system, name, takes, metadata, force=True, lists=listed[name]
                    ).added
                )
                warnings += [text for _, own in analysed for text in own]
        publish(draft, output)
    return Import(system.recipe.name, len(people), added, [], warnings)


def _again(
    system: Routed, key: str, origin: Origin, by_hash: Callable[[], dict[str, Path]]
) -> NewTake:
    """Make a take again from its original recording, with the same choice of speech."""
    with reading_as(origin.get("reading", {})):
        sources = [_locate(file, by_hash) for file in origin["files"]]
    choice, chosen = Choice(), origin["chosen"]
    if chosen and "diarizer" not in origin:  # of format 1
        recording = read_recording(sources[0], system.detector)
        chosen = [[channel, as_played(recording, channel, spans)] for channel, spans in chosen]
    if chosen:
        # Voices' numbers belong to the old diarizer; their times do not.
        labels = [
            Label(start, end, "", channel=channel)
            for channel, spans in chosen
            for start, end in spans
        ]
        channel = chosen[0][0] if len(chosen) == 1 else None
        choice = Choice(channel, None, Labels(Path("the gallery"), labels, Counter()))
    known = [
        (source, Role(Part.KNOWN, tuple(file["words"]), choice))
        for source, file in zip(sources, origin["files"], strict=True)
    ]
    ((take, warnings),) = (job() for job in take_jobs(system, known))
    kept = {"added": origin["added"], "chosen": chosen, "reading": origin.get("reading", {})}
    return replace(take, id=key, origin=take.origin | kept), warnings


def _locate(file: Origin, by_hash: Callable[[], dict[str, Path]]) -> Source:
    if hash_of(file["path"]) == file["sha256"]:
        return as_source(file["path"])
    if moved := by_hash().get(file["sha256"]):
        return as_source(moved)
    remedy = "name a folder that holds it with --audio, or remove the take"
    raise InputError("not_found", f"{file['path']}: is missing or has changed; {remedy}")
