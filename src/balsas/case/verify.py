"""Repeating a case offline, and saying what differs."""

import json
import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, TypeAdapter

import balsas
from balsas.audio.detector import VoiceActivityDetector
from balsas.audio.parts import part_of
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source, hash_of
from balsas.case.case_file import Case, read_case
from balsas.case.exhibits import examine_exhibits
from balsas.case.findings import Examiner, compare_speech
from balsas.case.folder import (
    CASE,
    INPUTS,
    NETWORK,
    RESULT,
    SCREEN,
    SEGMENTATION,
    SYSTEM,
    hash_outputs,
    noises_in,
    with_networks_in,
)
from balsas.case.population import Population, choose_population
from balsas.case.recipes import other_networks, recipes_of
from balsas.case.rendering import Renderer
from balsas.case.results import (
    FORMAT,
    CaseResult,
    CaseVerification,
    Difference,
    ExhibitRecord,
    Finding,
)
from balsas.case.word_opinion import word_opinion
from balsas.core.errors import InputError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.refusals import attempt
from balsas.core.speech import Speech
from balsas.core.verbal import band_of, two_figures
from balsas.formats.files import PathLike
from balsas.migration import cases as old_cases
from balsas.migration.systems import current_system
from balsas.migration.times import as_played
from balsas.system.calibrated import Calibrated
from balsas.system.storage import load_system

_TOLERANCE = 0.01
# A codec turns another processor's last digits into other noise, so fitting again differs more.
_REFIT_LLR = 0.5
_REFIT = {"cllr": 0.03, "min_cllr": 0.03, "eer": 1.5, "speakers": 1, "returning_speakers": 1}
_LISTED = 20


class _Inputs(BaseModel):
    format: int
    places: dict[str, list[str]]
    exhibits: dict[str, str]
    population: dict[str, dict[str, str]]
    outputs: dict[str, str]


def verify_case(
    folder: PathLike,
    *,
    exhibits: PathLike | None = None,
    population: PathLike | None = None,
    transcripts: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> CaseVerification:
    """Check a case's hashes, compare again with its stored system, and validate it afresh.

    Args:
        folder: A folder that `run_case` wrote.
        exhibits: The folder where the exhibits are now, if they did not move with the case.
        population: Where the population is now, if it did not move with the case.
        transcripts: Likewise, for the population's transcripts.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.

    Returns:
        Whether the case is verified, and each difference. A changed or missing input is a
        difference, not an error.

    Raises:
        InputError: The folder is not a case's, or a newer Balsas made it.
        UnavailableError: A stored system or model cannot be loaded.
    """
    with TemporaryDirectory(prefix="balsas-") as scratch:
        return _verify(
            Path(folder),
            exhibits,
            population,
            transcripts,
            Path(scratch),
            count_threads(threads),
            progress,
        )


def _verify(
    folder: Path,
    exhibits: PathLike | None,
    population: PathLike | None,
    transcripts: PathLike | None,
    scratch: Path,
    threads: int,
    progress: Progress,
) -> CaseVerification:
    inputs = _read(folder / INPUTS, _Inputs)
    changed = [*_changed_outputs(folder, inputs.outputs)]
    if (case := attempt(read_case, folder / CASE)) is None or hash_of(
        folder / CASE
    ) != inputs.outputs.get(CASE):
        return CaseVerification(False, changed, [])
    places = {name: _locate(folder, own) for name, own in inputs.places.items()}
    if population is not None:
        places[case.population] = Path(population)
    if case.transcripts and transcripts is not None:
        places[case.transcripts] = Path(transcripts)
    warnings = []
    for number, (name, sha256) in enumerate(inputs.exhibits.items()):
        own = name.replace("\\", "/").rpartition("/")[2]
        places[name] = _find_exhibit(own, sha256, places[name], exhibits)
        if places[name].name != own:
            warnings.append(f"{name}: was found by its hash, as {places[name]}")
            # Its name may say how to read it, or which labels are its own.
            (scratch / str(number)).mkdir()
            places[name] = Path(shutil.copyfile(places[name], scratch / str(number) / own))
    differences = [
        Difference("exhibit", f"{name}: {_how(hash_of(places[name]), sha256)} ({places[name]})")
        for name, sha256 in inputs.exhibits.items()
        if hash_of(places[name]) != sha256
    ]
    try:
        chosen = choose_population(case, folder / CASE, places.__getitem__)
        differences += _changed_population(inputs.population, chosen.files)
    except InputError as error:
        differences.append(Difference("population", str(error)))
    if not differences and not any(one.part == "system" for one in changed):
        recorded = attempt(lambda path: _read(path, CaseResult), folder / RESULT)
        if is_old := inputs.format < FORMAT:
            warnings.append(old_cases.notice_for(inputs.format))
        elif recorded and recorded.software.get("balsas") != balsas.__version__:
            warnings.append(f"the case was run with Balsas {recorded.software.get('balsas')}")
        network, segmentation = (
            folder / name if name in inputs.outputs else None for name in (NETWORK, SEGMENTATION)
        )
        compute = Compute(threads, True, network, segmentation, is_pinned=True)
        with serial_algebra():
            if recorded and is_old:
                differences += _compare_recorded(folder, recorded, places, compute)
            elif recorded:
                differences += _repeat(folder, case, recorded, places, chosen, compute, progress)
    return CaseVerification(not differences + changed, differences + changed, warnings)


def _repeat(
    folder: Path,
    case: Case,
    recorded: CaseResult,
    places: Mapping[str, Path],
    population: Population,
    compute: Compute,
    progress: Progress,
) -> Iterator[Difference]:
    """Run the case again, and yield each way in which it differs from the recorded result."""
    screen = load_system(folder / SCREEN, compute)
    assert isinstance(screen, Calibrated)
    examined = examine_exhibits(case, places.__getitem__, screen, compute.threads)
    renderer = Renderer(screen.detector, noises_in(folder), lambda _: None, compute.threads)
    recipes = recipes_of(case, folder / CASE)
    compute = with_networks_in(folder, other_networks(recipes), compute)
    examiner = Examiner(case, recipes, examined, population, renderer, compute, progress)
    again = []
    for one in examined.questioned:
        words = word_opinion(case, one, population, places.__getitem__)[0]
        again += [work.finding for work in (*examiner.examine(one).work, *words)]
    if len(again) != len(recorded.findings):
        yield Difference(
            "number", f"{len(recorded.findings)} findings are recorded, not {len(again)}"
        )
        return
    if len(case.questioned) == 1 and recorded.llr != recorded.findings[0].llr:
        yield Difference("number", f"the llr {recorded.llr} is not that of the main finding")
    for old, new in zip(recorded.findings, again, strict=True):
        name = f"{new.questioned}, {new.method}"
        if old.outcome != new.outcome:
            yield Difference(
                "number", f"{name}: the outcome was {old.outcome}, and is {new.outcome}"
            )
        elif old.llr is not None and old.validation and old.folder and old.by_voice:
            systems = {
                one.name: load_system(folder / old.folder / one.system, compute)
                for one in old.by_voice
            }
            exhibit = next(one for one in examined.questioned if one.id == new.questioned)
            llr = compare_speech(systems, old.validation, examined.known_speech, exhibit.speech).llr
            if abs(llr - old.llr) > _TOLERANCE:
                yield Difference("number", f"{name}: the llr was {old.llr:.3f}, and is {llr:.3f}")
                continue
        worded = (
            (None, None)
            if old.llr is None
            else (two_figures(old.llr), band_of(old.llr, case.scale))
        )
        if (old.ratio, old.band) != worded:
            yield Difference("number", f"{name}: its ratio or its words are not those of its llr")
        yield from _changed_fit(name, old, new)


def _compare_recorded(
    folder: Path, recorded: CaseResult, places: Mapping[str, Path], compute: Compute
) -> Iterator[Difference]:
    """Check an old-format case: recompute each ratio from its stored system and listed speech."""
    for finding in recorded.findings:
        if finding.llr is None or not finding.validation or not finding.folder:
            continue
        path = folder / finding.folder / SYSTEM
        system = load_system(path, compute, current_system(path))
        used = partial(_used_speech, places, system.detector)
        known = {(one.sha256, s.intervals): s for one in recorded.known for s in used(one).values()}
        voices = used(next(one for one in recorded.questioned if one.id == finding.questioned))
        llr = compare_speech(
            dict.fromkeys(voices, system), finding.validation, [*known.values()], voices
        ).llr
        # Format 1 let "any of the voices" exceed the best of them.
        if abs(llr - min(finding.llr, max(finding.voices.values()))) > old_cases.TOLERANCE:
            name = f"{finding.questioned}, {finding.method}"
            yield Difference("number", f"{name}: the llr was {finding.llr:.3f}, and is {llr:.3f}")


def _used_speech(
    places: Mapping[str, Path], detector: VoiceActivityDetector, exhibit: ExhibitRecord
) -> dict[str, Speech]:
    recording, used = read_recording(as_source(places[exhibit.path]), detector), {}
    for voice in exhibit.voices:
        if voice.used and (speech := recording.channels[voice.channel]):
            spans = as_played(recording, voice.channel, voice.intervals)
            # A whole channel keeps its last few frames, which its intervals round away.
            is_whole = tuple(spans) == speech.intervals
            used[voice.name] = speech if is_whole else part_of(speech, spans) or speech
    return used


def _changed_fit(name: str, old: Finding, new: Finding) -> Iterator[Difference]:
    figures = [("llr", old.llr, new.llr, _REFIT_LLR)]
    if old.validation and new.validation:
        both = vars(old.validation), vars(new.validation)
        figures += [(key, both[0][key], both[1][key], most) for key, most in _REFIT.items()]
    flags = [sorted(flag.code for flag in one.flags) for one in (old, new)]
    if flags[0] != flags[1] or (old.llr == new.llr and old.bounded != new.bounded):
        yield Difference("number", f"{name}: its flags or its bound are not as recorded")
    for figure, before, now, tolerance in figures:
        if before is not None and now is not None and abs(before - now) > tolerance:
            message = f"{name}: fitted again, it gives the {figure} {now:.3f}, not {before:.3f}"
            yield Difference("system", message)


def _changed_outputs(folder: Path, recorded: Mapping[str, str]) -> Iterator[Difference]:
    found = hash_outputs(folder)
    for name in (name for name in recorded if found.get(name) != recorded[name]):
        message = f"{name}: {_how(found.get(name), recorded[name])}"
        yield Difference("system" if name.endswith((".npz", ".onnx")) else "output", message)


def _changed_population(
    old: Mapping[str, Mapping[str, str]], new: Mapping[str, Mapping[str, str]]
) -> list[Difference]:
    def change(name: str) -> str:
        if name not in old or name not in new or new[name]["sha256"] == "missing":
            return "was added" if name not in old else "is missing"
        keys = [key for key in new[name] if new[name][key] != old[name].get(key)]
        return f"its {' and '.join(keys).replace('sha256', 'content')} changed"

    names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    messages = [f"{name}: {change(name)}" for name in names[:_LISTED]]
    messages += [f"and {len(names) - _LISTED} more files"] * (len(names) > _LISTED)
    return [Difference("population", message) for message in messages]


def _locate(folder: Path, places: list[str]) -> Path:
    paths = [folder / place for place in places]
    return next((path for path in paths if path.exists()), paths[0])


def _find_exhibit(name: str, sha256: str, recorded: Path, exhibits: PathLike | None) -> Path:
    """The file with this hash: under `exhibits`, or else beside its recorded place.

    If there is none, the file of this name is returned, whether or not it exists.
    """
    found = Path(exhibits).rglob("*") if exhibits else recorded.parent.glob("*")
    files = sorted((file for file in found if file.is_file()), key=lambda file: file.name != name)
    named = next(
        (file for file in files[:1] if file.name == name), Path(exhibits or recorded.parent, name)
    )
    return next((file for file in files if hash_of(file) == sha256), named)


def _how(found: str | None, recorded: str) -> str:
    return f"its SHA-256 is {found}, not {recorded}" if found else "is missing"


def _read(path: Path, kind: Any) -> Any:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] < 1:
            raise ValueError(content["format"])
        if content["format"] > FORMAT:
            raise InputError("bad_case", f"{path}: made by a newer Balsas; upgrade to verify it")
        return TypeAdapter(kind).validate_python(content)
    except (OSError, ValueError, LookupError, TypeError) as error:
        message = f"{path}: missing or damaged; name a folder that `balsas case run` wrote"
        raise InputError("bad_case", message) from error
