"""What a case's folder holds, beside its report."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from balsas.audio.source import as_source
from balsas.case.case_file import toml_text
from balsas.case.findings import Work
from balsas.case.plots import plot_distributions, plot_validation
from balsas.case.results import Finding
from balsas.core.arrays import Array, unpack
from balsas.core.method import Compute
from balsas.formats.npz import read_npz
from balsas.methods.neural.description import read_description
from balsas.methods.neural.download import find_model
from balsas.system.storage import save_system

CASE, RESULT, INPUTS = "case.toml", "result.json", "inputs.json"
NETWORK, SCREEN, SYSTEM, NOISE = "network.onnx", "screening.npz", "system.npz", "noise.npz"
SEGMENTATION, LICENCES = "segmentation.onnx", "licences.txt"


def keep_work(draft: Path, number: int, work: Work, labels: Mapping[str, str]) -> Finding:
    """Write a finding's folder: its systems, plots, and trials as `balsas evaluate` reads them."""
    finding, tested, systems = work
    if tested is None:
        return finding
    (folder := draft / f"finding-{number}").mkdir()
    trials, llrs, unbounded = tested.held_out
    names = [
        f"speaker{speaker}/session{session}/take{take}"
        for take, (speaker, session) in enumerate(
            zip(tested.speakers, tested.sessions, strict=True)
        )
    ]
    pairs = [f"{names[a]} {names[b]}" for a, b in zip(trials.known, trials.probe, strict=True)]
    truth = np.where(trials.is_target, "target", "nontarget")
    for name, values in {"trials": truth, "scores": llrs, "unbounded": unbounded}.items():
        lines = (f"{pair} {value}\n" for pair, value in zip(pairs, values.tolist(), strict=True))
        (folder / f"{name}.txt").write_text("".join(lines), encoding="ascii")
    plot_distributions(
        folder / "distributions.svg", unbounded, trials.is_target, finding.llr, labels
    )
    plot_validation(folder, tested.held_out, finding.llr, labels)
    distinct = {id(system): system for system in systems.values()}
    files = {key: f"system-{n}.npz" if n > 1 else SYSTEM for n, key in enumerate(distinct, 1)}
    fingerprints = [save_system(folder / files[key], system) for key, system in distinct.items()]
    by_voice = [replace(one, system=files[id(systems[one.name])]) for one in finding.by_voice]
    return replace(
        finding, folder=folder.name, system=", ".join(fingerprints) or None, by_voice=by_voice
    )


def with_networks_in(folder: Path, names: list[str], compute: Compute) -> Compute:
    """Make `compute` read each network that the case file names from its copy in `folder`."""
    copies = (
        folder / f"network-{number}{Path(name).suffix}" for number, name in enumerate(names, 1)
    )
    return replace(compute, networks=tuple(zip(names, copies, strict=True)))


def copy_network(source: Path, copy: Path) -> None:
    model, description = read_description(source)
    shutil.copyfile(find_model(model).path, copy.with_suffix(".onnx") if description else copy)
    if description:
        copy.write_text(toml_text({"model": f"{copy.stem}.onnx", **asdict(description)}))


def write_licences(folder: Path) -> None:
    """The terms of the models that the folder passes on. Ours is the network's licence too."""
    notices = Path(__file__).with_name(LICENCES).read_text(encoding="utf-8")
    apache = distribution("balsas").read_text("licenses/LICENSE")
    (folder / LICENCES).write_text(f"{notices}\n{apache}", encoding="utf-8")


def noises_in(folder: Path) -> list[Array]:
    stored = read_npz(folder / NOISE, "noise")[1] if (folder / NOISE).exists() else {}
    return [clip["samples"] for clip in unpack(stored)]


def hash_outputs(folder: Path) -> dict[str, str]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): as_source(file).sha256() for file in files}


def write_json(path: Path, value: object) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text, encoding="utf-8", errors="replace")
