"""Running a case. Its output folder appears only when complete, and suffices to repeat it."""

import json
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date
from importlib import import_module
from pathlib import Path

import numpy as np

import balsas
from balsas.audio.source import as_source
from balsas.case import findings, report
from balsas.case.case_file import Case, read_case, toml_text
from balsas.case.population import choose_population
from balsas.case.rendering import Renderer
from balsas.case.results import FORMAT, CaseResult, Finding
from balsas.case.validation import Validated
from balsas.core.arrays import Array, pack, unpack
from balsas.core.errors import InputError, UsageError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.formats.drafts import drafting, publish
from balsas.formats.files import PathLike
from balsas.formats.npz import read_npz, write_npz
from balsas.methods.neural.description import read_description
from balsas.methods.neural.download import find_model
from balsas.methods.neural.runtimes import runtime_version
from balsas.methods.registry import BUILT_IN, DEFAULT
from balsas.pipeline import models
from balsas.pipeline.systems import naming_remedies, open_system
from balsas.system.calibrated import Calibrated
from balsas.system.storage import save_system
from balsas.training.train import read_noises

CASE, RESULT, INPUTS = "case.toml", "result.json", "inputs.json"
NETWORK, SCREEN, SYSTEM, NOISE = "network.onnx", "screening.npz", "system.npz", "noise.npz"
SEGMENTATION = "segmentation.onnx"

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
    recipes, compute = findings.recipes_of(read, path), Compute(count_threads(threads))

    def locate(written: str) -> Path:
        return path.parent / Path(written.replace("\\", "/")).expanduser()

    with _drafting(output) as draft, serial_algebra():
        shutil.copyfile(path, draft / CASE)
        labels = report.install_template(draft, locate(read.template) if read.template else None)
        hashes = {name: as_source(locate(name)).sha256() for name in exhibit_files(read)}
        population = choose_population(read, path, locate(read.population))
        with naming_remedies(f'set method = "{BUILT_IN}" in the case file'):
            compute = _with_models(compute, findings.needs_network(recipes))
            screen = open_system(DEFAULT if compute.network else BUILT_IN, None, None, compute)
        compute = with_networks_in(draft, findings.other_networks(recipes), compute)
        for name, copy in compute.networks:
            _copy_network(locate(name), copy)
        files = {NETWORK: compute.network, SEGMENTATION: compute.segmentation}
        model_hashes = {name: find_model(file).sha256 for name, file in files.items() if file}
        assert isinstance(screen, Calibrated)
        examined = findings.examine_exhibits(read, locate, screen, compute.threads)
        if shared := {one["sha256"] for one in population.files.values()} & {*hashes.values()}:
            name = next(name for name in hashes if hashes[name] in shared)
            raise InputError(
                "bad_population", f"{name}: is in the population; take its speaker out"
            )
        warnings: list[str] = []
        if read.noise:
            clips = read_noises(locate(read.noise), warnings.append)
            write_npz(draft / NOISE, "noise", {}, pack([{"samples": clip} for clip in clips]))
        renderer = Renderer(screen.detector, noises_in(draft), warnings.append, compute.threads)
        found = findings.find(read, recipes, examined, population, renderer, compute, progress)
        kept = [_keep(draft, number, *pair, labels) for number, pair in enumerate(found, 1)]

        main = kept[0] if len(read.questioned) == 1 else None
        noticed = [text for one in (*examined.known, *examined.questioned) for text in one.warnings]
        result = CaseResult(
            format=FORMAT,
            title=read.title,
            outcome=main.outcome if main else None,
            llr=main.llr if main else None,
            method=recipes[0].name,
            examiner=read.examiner,
            question=read.question,
            propositions=read.propositions.model_dump() if read.propositions else None,
            date=date.today().isoformat(),
            scale=[(limit if limit < np.inf else None, words) for limit, words in read.scale],
            known=[one.record() for one in examined.known],
            questioned=[one.record() for one in examined.questioned],
            population=population.record,
            findings=kept,
            software={
                "balsas": balsas.__version__,
                "python": platform.python_version(),
                "onnxruntime": runtime_version(),
                **{name: import_module(name).__version__ for name in _LIBRARIES},
            },
            network=model_hashes.get(NETWORK),
            noise=read.noise,
            warnings=noticed + sorted(set(warnings)),
            diarizer=max(
                (one.diarizer for one in (*examined.known, *examined.questioned)), key=len
            ),
            segmentation=model_hashes.get(SEGMENTATION),
        )
        _write_json(draft / RESULT, result.to_dict())
        progress("Writing the report", 0, 1)
        report.write_report(draft, RESULT)
        save_system(draft / SCREEN, screen)
        for name, file in files.items():
            if file:
                shutil.copyfile(file, draft / name)
        for name in (name for name in hashes if as_source(locate(name)).sha256() != hashes[name]):
            raise InputError("damaged", f"{locate(name)}: changed while the case was running")
        places = {name: _places(locate(name), output) for name in (*hashes, read.population)}
        inputs = {"places": places, "exhibits": hashes, "population": population.files}
        _write_json(draft / INPUTS, {"format": FORMAT, **inputs, "outputs": hash_outputs(draft)})
    return result


def _with_models(compute: Compute, needs_network: bool) -> Compute:
    """Pin `compute` to the model files that are at hand now, which the folder then carries."""
    network = find_model().path if needs_network else None
    if not network and models.default_system(compute):
        network = models.network_file(compute)
    segmentation = models.segmentation_file(compute, may_download=needs_network)
    pinned = replace(compute, network=network, segmentation=segmentation, is_pinned=True)
    models.segmenter(pinned, may_download=False)  # a bad file must not go into the folder
    return pinned


def with_networks_in(folder: Path, names: list[str], compute: Compute) -> Compute:
    """Make `compute` read each network that the case file names from its copy in `folder`."""
    copies = (
        folder / f"network-{number}{Path(name).suffix}" for number, name in enumerate(names, 1)
    )
    return replace(compute, networks=tuple(zip(names, copies, strict=True)))


def _copy_network(source: Path, copy: Path) -> None:
    model, description = read_description(source)
    shutil.copyfile(find_model(model).path, copy.with_suffix(".onnx") if description else copy)
    if description:
        copy.write_text(toml_text({"model": f"{copy.stem}.onnx", **asdict(description)}))


def exhibit_files(case: Case) -> list[str]:
    entries = (*case.known, *case.questioned)
    return [name for entry in entries for name in (entry.path, entry.labels) if name]


def noises_in(folder: Path) -> list[Array]:
    stored = read_npz(folder / NOISE, "noise")[1] if (folder / NOISE).exists() else {}
    return [clip["samples"] for clip in unpack(stored)]


def hash_outputs(folder: Path) -> dict[str, str]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): as_source(file).sha256() for file in files}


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


def _keep(
    draft: Path, number: int, finding: Finding, validated: Validated | None, labels: dict[str, str]
) -> Finding:
    """Write a finding's folder: its system, plots, and trials as `balsas evaluate` reads them."""
    if validated is None:
        return finding
    (folder := draft / f"finding-{number}").mkdir()
    trials, cross_validated = validated.trials, validated.cross_validated
    speakers = np.unique([take.speaker for take in validated.takes], return_inverse=True)[1]
    sessions = np.unique(
        [f"{t.speaker}/{t.session}" for t in validated.takes], return_inverse=True
    )[1]
    names = [
        f"speaker{a}/session{b}/take{i}"
        for i, (a, b) in enumerate(zip(speakers, sessions, strict=True))
    ]
    pairs = [f"{names[a]} {names[b]}" for a, b in zip(trials.known, trials.probe, strict=True)]
    columns = {
        "trials": np.where(trials.is_target, "target", "nontarget"),
        "scores": cross_validated.llrs,
        "unbounded": cross_validated.unbounded,
    }
    for name, values in columns.items():
        lines = (f"{pair} {value}\n" for pair, value in zip(pairs, values.tolist(), strict=True))
        (folder / f"{name}.txt").write_text("".join(lines), encoding="ascii")
    report.plot_validation(folder, cross_validated.llrs, trials.is_target, finding.llr, labels)
    return replace(
        finding, folder=folder.name, system=save_system(folder / SYSTEM, validated.system)
    )


def _places(path: Path, output: Path) -> list[str]:
    """List where to look for an input later: relative to the output folder, then absolute."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    same_drive = whole.drive == output.resolve().drive
    return [Path(os.path.relpath(whole, output.resolve())).as_posix()] * same_drive + [str(whole)]


def _write_json(path: Path, value: object) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text, encoding="utf-8", errors="replace")
