"""Running a case. Its output folder appears only when complete, and suffices to repeat it."""

import os
import platform
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from importlib import import_module
from pathlib import Path

import numpy as np

import balsas
from balsas.audio.source import as_source
from balsas.case import folder, report
from balsas.case.annex import plot_annex
from balsas.case.case_file import Case, bad_key, read_case
from balsas.case.exhibits import CaseExhibits, Locate, examine_exhibits
from balsas.case.findings import Examiner
from balsas.case.population import choose_population
from balsas.case.recipes import needs_network, other_networks, recipes_of
from balsas.case.rendering import Renderer
from balsas.case.results import FORMAT, Annex, CaseResult, Finding
from balsas.case.word_opinion import word_opinion
from balsas.core.arrays import pack
from balsas.core.errors import InputError, UsageError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.formats.drafts import drafting, publish
from balsas.formats.files import PathLike
from balsas.formats.npz import write_npz
from balsas.methods.neural.download import find_model
from balsas.methods.neural.runtimes import runtime_version
from balsas.methods.registry import BUILT_IN, DEFAULT
from balsas.pipeline import models
from balsas.pipeline.systems import naming_remedies, open_system
from balsas.system.calibrated import Calibrated
from balsas.system.storage import save_system
from balsas.training.train import read_noises

_TEXTS = {
    *("title", "reference", "examiner", "qualifications", "question", "propositions"),
    *("listening_notes", "declaration", "signature"),
}
_LIBRARIES = "numpy", "scipy", "av", "soxr", "soundfile"


def run_case(
    case: PathLike, output: PathLike, *, threads: int | None = None, progress: Progress = silent
) -> CaseResult:
    """Validate the method on the case's population, compare the exhibits, and write a report.

    Args:
        case: The case file, as `new_case` writes it.
        output: A new or empty folder for the report and all that `verify_case` needs.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.

    Returns:
        A finding for each questioned exhibit and method. An unsuitable exhibit or a poor validation
        is an outcome without a ratio, not an error.

    Raises:
        InputError: The case file, an exhibit, the population or the template is unusable.
        UsageError: The output exists and is not an empty folder.
        UnavailableError: The method's network cannot be had.
    """
    path, output = Path(case), Path(output)
    read = read_case(path)
    recipes, compute = recipes_of(read, path), Compute(count_threads(threads))

    def locate(written: str) -> Path:
        return path.parent / Path(written.replace("\\", "/")).expanduser()

    fonts = locate(read.fonts) if read.fonts else None
    if fonts and not fonts.is_dir():
        raise bad_key(path, "fonts", f"{fonts} is not a folder")
    with _drafting(output) as draft, serial_algebra():
        shutil.copyfile(path, draft / folder.CASE)
        labels = report.install_template(draft, locate(read.template) if read.template else None)
        report.check_printable(_printed_text(read), draft, fonts)
        hashes = {name: as_source(locate(name)).sha256() for name in exhibit_files(read)}
        population = choose_population(read, path, locate)
        with naming_remedies(f'set method = "{BUILT_IN}" in the case file'):
            compute = _with_models(compute, needs_network(recipes))
            screen = open_system(DEFAULT if compute.network else BUILT_IN, None, None, compute)
        compute = folder.with_networks_in(draft, other_networks(recipes), compute)
        for name, copy in compute.networks:
            folder.copy_network(locate(name), copy)
        files = {folder.NETWORK: compute.network, folder.SEGMENTATION: compute.segmentation}
        model_hashes = {name: find_model(file).sha256 for name, file in files.items() if file}
        assert isinstance(screen, Calibrated)
        examined = examine_exhibits(read, locate, screen, compute.threads)
        if shared := {one["sha256"] for one in population.files.values()} & {*hashes.values()}:
            name = next(name for name in hashes if hashes[name] in shared)
            raise InputError(
                "bad_population", f"{name}: is in the population; take its speaker out"
            )
        warnings: list[str] = []
        if read.noise:
            clips = read_noises(locate(read.noise), warnings.append)
            write_npz(draft / folder.NOISE, "noise", {}, pack([{"samples": one} for one in clips]))
        renderer = Renderer(
            screen.detector, folder.noises_in(draft), warnings.append, compute.threads
        )
        examiner = Examiner(read, recipes, examined, population, renderer, compute, progress)
        findings, annexes = _examine(examiner, locate, draft, labels)

        main = findings[0] if len(read.questioned) == 1 else None
        inputs = map(locate, filter(None, [*hashes, read.population, read.transcripts, read.noise]))
        result = CaseResult(
            format=FORMAT,
            **read.model_dump(include=_TEXTS),
            outcome=main.outcome if main else None,
            llr=main.llr if main else None,
            method=recipes[0].name,
            date=date.today().isoformat(),
            scale=[(limit if limit < np.inf else None, words) for limit, words in read.scale],
            known=[one.record(hashes) for one in examined.known],
            questioned=[one.record(hashes) for one in examined.questioned],
            population=population.record,
            findings=findings,
            software={
                "balsas": balsas.__version__,
                "python": platform.python_version(),
                "onnxruntime": runtime_version(),
                **{name: import_module(name).__version__ for name in _LIBRARIES},
            },
            network=model_hashes.get(folder.NETWORK),
            noise=read.noise,
            warnings=_notes(examined, warnings, inputs),
            diarizer=max(
                (one.diarizer for one in (*examined.known, *examined.questioned)), key=len
            ),
            segmentation=model_hashes.get(folder.SEGMENTATION),
            annexes=annexes,
        )
        folder.write_json(draft / folder.RESULT, result.to_dict())
        progress("Writing the report", 0, 1)
        report.write_report(draft, folder.RESULT, fonts)
        save_system(draft / folder.SCREEN, screen)
        folder.write_licences(draft)
        for name, file in files.items():
            if file:
                shutil.copyfile(file, draft / name)
        for name in (name for name in hashes if as_source(locate(name)).sha256() != hashes[name]):
            raise InputError("damaged", f"{locate(name)}: changed while the case was running")
        names = filter(None, [*hashes, read.population, read.transcripts])
        places = {name: _places(locate(name), output) for name in names}
        listed = {"places": places, "exhibits": hashes, "population": population.files}
        folder.write_json(
            draft / folder.INPUTS,
            {"format": FORMAT, **listed, "outputs": folder.hash_outputs(draft)},
        )
    return result


def _examine(
    examiner: Examiner, locate: Locate, draft: Path, labels: dict[str, str]
) -> tuple[list[Finding], list[Annex]]:
    """Examine each questioned exhibit, and keep its work and its pictures in `draft`."""
    findings, annexes = list[Finding](), []
    for exhibit in examiner.examined.questioned:
        found = examiner.examine(exhibit)
        words, warnings = word_opinion(examiner.case, exhibit, examiner.population, locate)
        for warning in warnings:
            examiner.renderer.warn(warning)
        for work in (*found.work, *words):
            findings.append(folder.keep_work(draft, len(findings) + 1, work, labels))
        if found.profiles:
            annexes.append(Annex(exhibit.id, f"annex-{exhibit.id}.svg", found.measures))
            plot_annex(draft / annexes[-1].picture, found.profiles, labels)
    return findings, annexes


def _printed_text(case: Case) -> str:
    """All of the case file that the report prints."""
    entries = (*case.known, *case.questioned)
    own = (
        f"{Path(one.path).name} {one.provenance} {one.notes} {one.speaker} "
        f"{Path(one.transcript or '').name} {one.transcript_speaker}"
        for one in entries
    )
    return " ".join(
        [str(case.model_dump(include={*_TEXTS, "population_description", "filter"})), *own]
    )


def _notes(examined: CaseExhibits, warnings: list[str], inputs: Iterable[Path]) -> list[str]:
    """Every warning, without the folders of the examiner's machine."""
    notes = [text for one in (*examined.known, *examined.questioned) for text in one.warnings]
    notes += sorted(set(warnings))
    folders = {str(path if path.is_dir() else path.parent) for path in inputs} - {".", os.sep}
    for name in sorted(folders, key=len, reverse=True):
        notes = [note.replace(name + os.sep, "") for note in notes]
    return [note for note in notes if note]


def _with_models(compute: Compute, is_needed: bool) -> Compute:
    """Pin `compute` to the model files that are at hand now, which the folder then carries."""
    network = find_model().path if is_needed else None
    if not network and models.default_system(compute):
        network = models.network_file(compute)
    segmentation = models.segmentation_file(compute, may_download=is_needed)
    pinned = replace(compute, network=network, segmentation=segmentation, is_pinned=True)
    models.segmenter(pinned, may_download=False)  # a bad file must not go into the folder
    return pinned


def exhibit_files(case: Case) -> list[str]:
    entries = (*case.known, *case.questioned)
    return [
        name for entry in entries for name in (entry.path, entry.labels, entry.transcript) if name
    ]


@contextmanager
def _drafting(output: Path) -> Iterator[Path]:
    """Yield a temporary folder that becomes `output` if the block succeeds."""

    def check() -> None:
        if os.path.lexists(output) and not (output.is_dir() and not any(output.iterdir())):
            raise UsageError(
                "unwritable", f"{output}: exists, and is never overwritten; name another"
            )

    check()
    place = output.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    with drafting(place) as draft:
        draft.mkdir(mode=0o700)
        yield draft
        check()
        if place.exists():
            place.rmdir()
        publish(draft, place)


def _places(path: Path, output: Path) -> list[str]:
    """List where to look for an input later: relative to the output folder, then absolute."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    same_drive = whole.drive == output.resolve().drive
    return [Path(os.path.relpath(whole, output.resolve())).as_posix()] * same_drive + [str(whole)]
