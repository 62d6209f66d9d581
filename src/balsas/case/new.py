"""Writing a commented case file for given exhibits."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from balsas.case.case_file import toml_string
from balsas.core.errors import InputError, UsageError
from balsas.core.reading import Reading, current_reading, takes_reading
from balsas.core.turns import spell_times
from balsas.formats.drafts import replacing
from balsas.formats.files import PathLike, names_of
from balsas.formats.population import read_population
from balsas.inspection.diarize import diarize
from balsas.inspection.inspect import inspect

_TEMPLATE = """\
# Paths are relative to this file. Run it with `balsas case run FILE -o FOLDER`.
title = {title}
# reference = "The laboratory's number for the case"
# examiner = "Name, laboratory"
# qualifications = "Training and experience"
# listening_notes = "What you heard"
# declaration = "The statement that you sign"
# signature = "Name, role and place, to stand under the line"

# An exhibit may also have: channel = 0, speaker = "voice-1", labels = "turns.rttm",
# intervals = [[1.5, 20], ["0:31", "1:02.5"]], and codec = "gsm" if it is not the file's own;
# provenance = "Where it came from", notes = "What you heard in it", and
# processing = ["afftdn=nr=20"] if it is known to have been enhanced.
known = [
{known}]
questioned = [
{questioned}]

# Speakers who could have made the questioned recording: 20 or more with two sessions each.
{population}
# population_description = "adult men who speak Lithuanian"
# The examiner must state the filter where the sexes are mixed. {{}} takes everyone.
# filter = {{ sex = "m" }}

# method = "neural"
# second_opinions = ["group-delay"]  # reported beside the finding, never combined with it
# scale = "default"  # or "published"
# question = "Does the person interviewed speak in the call?"
# propositions.same = "He speaks in the call."  # same speaker
# propositions.different = "Another man does."  # different speaker
# template = "laboratory.typ"  # an edited copy of the template.typ in any result
"""


@takes_reading
def new_case(
    known: PathLike | Iterable[PathLike],
    questioned: PathLike | Iterable[PathLike],
    output: PathLike = "case.toml",
    *,
    population: PathLike | None = None,
    title: str | None = None,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Path:
    """Write a case file for the examiner to edit, with comments on what each exhibit holds.

    Args:
        known: One recording of the known speaker, or several.
        questioned: One questioned recording, or several.
        output: The case file to write. It must not exist yet.
        population: The folder or manifest of the relevant population. Without it, the examiner
            fills that in.
        title: The case's title; by default the name of the case file's folder.
        threads: The cores to use; all by default.
        **reading: `rate` and `encoding`, for audio without a header, and `text_encoding`. They are
            written into the case file.

    Returns:
        The path of the case file.

    Raises:
        InputError: An exhibit or the population cannot be read.
        UsageError: The output exists already, or its folder does not.
        UnavailableError: A model that diarization uses is unusable.
    """
    path = Path(output)
    if os.path.lexists(path) or not path.parent.is_dir():
        raise UsageError("unwritable", f"{path}: name a new file in a folder that exists")

    def relative(file: PathLike) -> str:
        whole = Path(file).parent.resolve() / Path(file).name
        is_near = whole.parts[:2] == path.resolve().parts[:2]
        name = os.path.relpath(whole, path.resolve().parent) if is_near else whole
        return toml_string(Path(name).as_posix())

    rate, encoding, text_encoding = map(
        current_reading().get, ("rate", "encoding", "text_encoding")
    )
    told = f", rate = {rate}" * bool(rate) + f", encoding = {toml_string(str(encoding))}" * bool(
        encoding
    )

    def entries(files: PathLike | Iterable[PathLike], is_known: bool) -> str:
        return "".join(
            "".join(f"  # {line}\n" for line in _describe(file, is_known, threads))
            + f"  {{ path = {relative(file)}{told} }},\n"
            for file in names_of(files)
        )

    line = '# population = "folder"'
    if population is not None:
        people = {(one.speaker, one.sex or "unknown") for one in read_population(Path(population))}
        counts = Counter(sex for _, sex in sorted(people, key=lambda one: one[1]))
        line = f"population = {relative(population)}  # speakers by sex: {dict(counts)!a}"
    if text_encoding:
        line += f"\ntext_encoding = {toml_string(str(text_encoding))}"
    text = _TEMPLATE.format(
        title=toml_string(title or path.resolve().parent.name or "Case"),
        known=entries(known, True),
        questioned=entries(questioned, False),
        population=line,
    )
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))
    return path


def _describe(file: PathLike, is_known: bool, threads: int | None) -> list[str]:
    found = inspect(file)
    lines = [f"{found.codec} in {found.container}, {found.rate} Hz, {found.seconds:.1f} s"]
    try:
        voices = diarize(file, exact=True, threads=threads).speakers
    except InputError:
        return [*lines, "Too little speech: unsuitable for comparison."]
    lines[0] += f"; bandwidth {found.bandwidth_hz:.0f} Hz, SNR {found.snr_db:.0f} dB"
    lines += [
        f"{one.name}, channel {one.channel}: {one.speech_seconds:.1f} s of speech at "
        + spell_times(one.intervals)
        for one in voices
    ]
    return lines + ["Listen, and name the known one with `speaker`."] * (
        is_known and len(voices) > 1
    )
