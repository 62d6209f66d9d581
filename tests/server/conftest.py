import os
import re
import shutil

import pytest

import balsas
from serving import serving
from support import CALL, ROOT, SHARED, STRANGER


@pytest.fixture(scope="session")
def light(tmp_path_factory):
    """With no network, so that it starts quickly, and with the options of the service unit."""
    unit = (ROOT / "deploy/balsas.service").read_text().replace("\\\n", "")
    (options,) = re.findall(r"ExecStart=\S+ serve \S+(.*)", unit)
    gallery = tmp_path_factory.mktemp("light") / "voices.db"
    with serving(gallery, "--method", "gmm-ubm", *options.split()) as server:
        yield server


@pytest.fixture(scope="session")
def nginx():
    found = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (found and shutil.which("openssl")):
        (pytest.fail if os.environ.get("BALSAS_NO_SKIPS") else pytest.skip)("needs nginx, openssl")
    return found


@pytest.fixture(scope="session")
def _full(material, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "calls").mkdir()
    for file in (CALL, STRANGER):
        shutil.copy(file, folder / "calls")
    model = str(SHARED / "models/campplus.onnx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALSAS_MODEL", model)
        balsas.Archive(folder / "calls.db", exact=True).index(folder / "calls")
    options = (
        "--archive",
        folder / "calls.db",
        "--population",
        f"men={material / 'others'}",
        "--exact",
    )
    with serving(
        folder / "voices.db",
        *options,
        BALSAS_MODEL=model,
        BALSAS_SEGMENTATION=str(SHARED / "models/segmentation.onnx"),
    ) as server:
        yield server


@pytest.fixture
def server(_full, network):
    """With an archive, a population and an empty gallery."""
    gallery = balsas.Gallery(_full.gallery)
    for speaker in gallery.list().speakers:
        gallery.remove(speaker.name)
    return _full
