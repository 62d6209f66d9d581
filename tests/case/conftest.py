import shutil

import pytest

import balsas
from support import KNOWN, SHARED, SIGNED

TITLE = 'Byla Nr. 17 — Справа «Ґанок» / Дело: #let *x* $y$ _z_ @a <b> \\ `c` // [d] "e" -- ~'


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
        case = write_case(
            folder, examiner="'Олена Žukauskaitė'", **{k: repr(v) for k, v in SIGNED.items()}
        )
        return folder, balsas.run_case(case, folder / "out"), TITLE, KNOWN


@pytest.fixture
def finished(_finished, tmp_path):
    """A case that has been run, and then copied elsewhere. No network is set."""
    folder, result, title, known = _finished
    return shutil.copytree(folder, tmp_path / "moved"), result, (title, known)
