import os
import shutil

import pytest
from hypothesis import settings

from balsas.methods.registry import make_recipe, needs_text, shipped_labels
from support import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def skip(reason):
    (pytest.fail if os.environ.get("BALSAS_NO_SKIPS") else pytest.skip)(reason)


def need(path):
    if not path.exists():
        skip(f"needs {path}: real speech and a copy of the network, which are not distributed")
    return path


@pytest.fixture
def strace():
    return shutil.which("strace") or skip("needs strace")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test reads the user's caches or reaches the hub."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALSAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        patch.delenv("HF_HUB_CACHE", raising=False)
        patch.delenv("BALSAS_MODEL", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    return need(SHARED)


@pytest.fixture
def network(monkeypatch):
    path = need(SHARED / "models" / "campplus.onnx")
    monkeypatch.setenv("BALSAS_MODEL", str(path))
    return path


def ready(request):
    if request.param in ("neural", "fusion"):
        request.getfixturevalue("network")
    return request.param


@pytest.fixture(params=[label for label in shipped_labels() if not needs_text(make_recipe(label))])
def method(request):
    """Every free-text method and preset."""
    return ready(request)


@pytest.fixture(params=["neural", "gmm-ubm", "fusion"])
def accurate(request):
    """Those that can be held to the right answer on a few seconds of a telephone call."""
    return ready(request)
