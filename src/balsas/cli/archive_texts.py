"""An archive's answers as people read them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from balsas.cli.gallery_texts import counted
from balsas.cli.texts import ratio_text
from balsas.core.turns import bridged, spell_times
from balsas.formats.spreadsheets import as_csv

if TYPE_CHECKING:
    from balsas.archive import results


def indexing_text(result: results.Indexing) -> str:
    others = {
        "unchanged": result.unchanged,
        "moved": result.moved,
        "copies of known recordings": result.known - result.moved,
        "missing": result.missing,
        "unusable": result.unusable,
        "passed over": result.passed_over,
    }
    found = f"{counted(result.voices, 'voice')} in {result.seconds / 3600:.2f} h, {result.method}"
    rest = "".join(f"; {count:,} {name}" for name, count in others.items() if count)
    return f"Indexed {counted(result.indexed, 'recording')} ({found}){rest}"


def search_text(result: results.Search) -> str:
    heading = [f"{'Ratio':>8} {'LLR':>5}  Recording, and when"] * bool(result.hits)
    written = [f"Wrote {counted(len(result.written), 'file')}"] * bool(result.written)
    return "\n".join([*heading, *map(_row, result.hits), caution(result), *written])


def caution(result: results.Search) -> str:
    found = f"{counted(len(result.hits), 'hit')} in {counted(result.recordings, 'recording')}"
    false = f"; in an archive of this size, expect about {result.expected_false_hits:g} to be false"
    return f"{found} ({result.method}){false * bool(result.hits)}. {result.note}"


def search_csv(result: results.Search) -> str:
    rows = (
        (
            path,
            round(hit.llr, 3),
            round(hit.llr / math.log(10), 3),
            round(hit.score, 3),
            hit.channel,
            "from " + ", ".join(f"{a:g} to {b:g}" for a, b in bridged(hit.intervals)),
            int(hit.missing),
        )
        for hit in result.hits
        for path in (hit.path, *hit.copies)
    )
    return as_csv(("path", "llr", "log10", "score", "channel", "seconds", "missing"), rows)


def occurrences_text(result: results.Occurrences) -> str:
    lines = []
    for one in result.speakers:
        lines += [f"{one.name}: {counted(len(one.hits), 'recording')}", *map(_row, one.hits)]
    found = (
        f"{counted(len(result.speakers), 'speaker')} in {counted(result.recordings, 'recording')}"
    )
    return "\n".join([*lines, f"{found} ({result.method}). {result.note}"])


def contents_text(result: results.Contents) -> str:
    def state(file: results.FileEntry) -> str:
        held = f"{counted(file.voices, 'voice')}, {file.seconds:.0f} s"
        return (
            f"unusable, {file.error['message']}" if file.error else held
        ) + " (missing)" * file.missing

    heading = f"{counted(len(result.files), 'file')} ({result.method}, system {result.system})"
    return "\n".join([heading, *(f"{file.path}: {state(file)}" for file in result.files)])


def check_text(result: results.ArchiveCheck) -> str:
    return f"Sound: {counted(result.recordings, 'recording')}, {counted(result.voices, 'voice')}"


def _row(hit: results.Hit) -> str:
    notes = " (missing)" * hit.missing + f" (copies: {', '.join(hit.copies[:3])})" * bool(
        hit.copies
    )
    where = f"{hit.path}{notes}, at {spell_times(hit.intervals)}"
    return f"{ratio_text(hit.llr):>8} {hit.llr:5.1f}  {where}"
