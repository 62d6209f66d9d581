import shutil
from collections import defaultdict

import numpy as np
import pytest
import soundfile

import balsas
from balsas.formats.population import read_population
from balsas.simulation.codecs import GSM, encode
from support import RATE, SHARED, samples_of

TITLE = 'Byla Nr. 17 — Справа «Ґанок» / Дело: #let *x* $y$ _z_ @a <b> \\ `c` // [d] "e" -- ~'
KNOWN = "#[known] *a*_$b$ <ž>.wav"


def sessions_of(part):
    found = defaultdict(lambda: defaultdict(list))
    for one in read_population(SHARED / "speech" / part):
        if one.sex == "m":
            found[one.speaker][one.session].append(one.path)
    return {name: [*own.values()] for name, own in sorted(found.items()) if len(own) > 1}


@pytest.fixture(scope="session")
def material(shared, tmp_path_factory):
    """Exhibits, and 21 men with one file from each of two sessions."""
    folder, rows = tmp_path_factory.mktemp("material"), ["path,speaker,session,sex,group"]
    (folder / "people").mkdir()
    for name, sessions in [*sessions_of("train").items()][:21]:
        for number, files in enumerate(sessions[:2]):
            file = min(files, key=lambda one: abs(one.stat().st_size - 25_000))
            shutil.copy(file, folder / "people")
            rows.append(f"{file.name},{name},{number},m,{'ab'[len(rows) > 10]}")
    (folder / "people/manifest.csv").write_text("\n".join(rows))
    (first, later, *_), (other, *_), *_ = sessions_of("eval").values()
    known, same, stranger = (
        np.concatenate([*map(samples_of, own)]) for own in (first, later, other)
    )
    soundfile.write(folder / KNOWN, known[: 12 * RATE], RATE)
    (folder / "call.wav").write_bytes(encode(same[: 7 * RATE], GSM))
    soundfile.write(folder / "stranger.flac", stranger[: 7 * RATE], RATE)
    soundfile.write(folder / "talk.flac", np.r_[stranger[: 7 * RATE], same[: 7 * RATE]], RATE)
    return folder


def write_case(folder, **keys):
    keys = {
        "title": f"'''{TITLE}'''",
        "known": f"'{KNOWN}'",
        "questioned": "'call.wav'",
        "population": "'people'",
        **keys,
    }
    text = "\n".join(f"{key} = {value}" for key, value in keys.items() if value is not None)
    (folder / "case.toml").write_text(text, encoding="utf-8")
    return folder / "case.toml"


@pytest.fixture
def folder(material, network, tmp_path):
    return shutil.copytree(material, tmp_path / "case")


@pytest.fixture
def run(folder):
    def run(**keys):
        return balsas.run_case(write_case(folder, **keys), folder / "out")

    return run


@pytest.fixture(scope="session")
def _finished(material, tmp_path_factory):
    folder = shutil.copytree(material, tmp_path_factory.mktemp("finished") / "case")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALSAS_MODEL", str(SHARED / "models/campplus.onnx"))
        case = write_case(folder, examiner="'Олена Žukauskaitė'")
        return folder, balsas.run_case(case, folder / "out"), TITLE, KNOWN


@pytest.fixture
def finished(_finished, tmp_path):
    """A case that has been run, and then copied elsewhere. No network is set."""
    folder, result, title, known = _finished
    return shutil.copytree(folder, tmp_path / "moved"), result, (title, known)
