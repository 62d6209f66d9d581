import shutil

import pytest

import balsas
from serving import serving
from support import CALL, SHARED, STRANGER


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
        f"men={material / 'people'}",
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
