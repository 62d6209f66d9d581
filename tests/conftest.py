import hashlib
import os
import shutil
from collections import defaultdict
from functools import cache, partial

import numpy as np
import pytest
import soundfile
from hypothesis import settings

from balsas.formats.population import read_population
from balsas.methods.neural.network import Network
from balsas.methods.registry import make_recipe, needs_text, shipped_labels
from balsas.simulation.codecs import GSM, encode
from balsas.training import plan, takes
from support import KNOWN, RATE, SHARED, samples_of

MOST_REMEMBERED = 800

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The server's tests wait a good deal, which costs nothing while others still have work."""
    items.sort(key=lambda item: item.path.parent.name not in ("workbench", "server", "case"))


def skip(reason):
    (pytest.fail if os.environ.get("BALSAS_NO_SKIPS") else pytest.skip)(reason)


def need(path):
    if not path.exists():
        skip(f"needs {path}: real speech and a copy of the network, which are not distributed")
    return path


@pytest.fixture
def strace():
    return shutil.which("strace") or skip("needs strace")


@pytest.fixture(scope="session")
def ffmpeg():
    return (shutil.which("ffprobe") and shutil.which("ffmpeg")) or skip("needs ffmpeg and ffprobe")


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or skip("needs chromium")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test reads the user's caches or reaches the hub."""
    with pytest.MonkeyPatch.context() as patch:
        run = tmp_path_factory.getbasetemp()  # the workers of one run share their compiled graphs
        run = run.parent if "PYTEST_XDIST_WORKER" in os.environ else run
        patch.setenv("BALSAS_CACHE", str(run / "cache"))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        patch.delenv("HF_HUB_CACHE", raising=False)
        patch.delenv("BALSAS_MODEL", raising=False)
        patch.delenv("BALSAS_SEGMENTATION", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def remembered_chunks():
    """Many tests hear the same few clips, so the exact network runs once on each chunk."""
    load, outputs = cache(Network.exact_trunk), {}

    def run(network, chunks):
        key = network.file.sha256, hashlib.sha256(chunks.tobytes()).digest()
        if (found := outputs.pop(key, None)) is None:
            found = load(network)(chunks)
        outputs[key] = found  # as the newest
        for old in [*outputs][:-MOST_REMEMBERED]:
            outputs.pop(old, None)
        return found.copy()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "exact_trunk", lambda network: partial(run, network))
        yield


@pytest.fixture(scope="session")
def shared():
    return need(SHARED)


@pytest.fixture
def network(monkeypatch):
    path = need(SHARED / "models" / "campplus.onnx")
    monkeypatch.setenv("BALSAS_MODEL", str(path))
    monkeypatch.setenv("BALSAS_SEGMENTATION", str(need(path.with_name("segmentation.onnx"))))
    return path


@pytest.fixture
def few_takes(monkeypatch):
    """So that training is quick."""
    monkeypatch.setattr(plan, "MOST_SESSION_TAKES", 3)
    monkeypatch.setattr(plan, "_SPEAKERS_A_CHANNEL", 6)
    monkeypatch.setattr(takes, "_TAKE_SECONDS", (0.8, 2.2, 5.0, 9.0))
    monkeypatch.setattr(plan, "FAMILIES", {"speed": plan.FAMILIES["speed"]})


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


def sessions_of(part):
    found = defaultdict(lambda: defaultdict(list))
    for one in read_population(SHARED / "speech" / part):
        if one.sex == "m":
            found[one.speaker][one.session].append(one.path)
    return {name: [*own.values()] for name, own in sorted(found.items()) if len(own) > 1}


def write_population(folder, men):
    """One file from each of two sessions."""
    folder.mkdir()
    rows = ["path,speaker,session,sex,group"]
    for name, sessions in men:
        for number, files in enumerate(sessions[:2]):
            file = min(files, key=lambda one: abs(one.stat().st_size - 25_000))
            shutil.copy(file, folder)
            rows.append(f"{file.name},{name},{number},m,{'ab'[len(rows) > 10]}")
    (folder / "manifest.csv").write_text("\n".join(rows))


@pytest.fixture(scope="session")
def material(shared, tmp_path_factory):
    """Exhibits, and two populations of 21 men: `people`, and `others` without 1272 and 174."""
    folder, men = tmp_path_factory.mktemp("material"), sessions_of("train")
    write_population(folder / "people", [*men.items()][:21])
    write_population(
        folder / "others", [one for one in men.items() if one[0] not in ("1272", "174")][:21]
    )
    (first, later, *_), (other, *_), *_ = sessions_of("eval").values()
    known, same, stranger = (
        np.concatenate([*map(samples_of, own)]) for own in (first, later, other)
    )
    soundfile.write(folder / KNOWN, known[: 12 * RATE], RATE)
    (folder / "call.wav").write_bytes(encode(same[: 7 * RATE], GSM))
    soundfile.write(folder / "stranger.flac", stranger[: 7 * RATE], RATE)
    soundfile.write(folder / "talk.flac", np.r_[stranger[: 7 * RATE], same[: 7 * RATE]], RATE)
    return folder


@pytest.fixture(scope="session")
def few_people(material, tmp_path_factory):
    """Eight of those men, which is enough to calibrate a network."""
    folder = shutil.copytree(material / "people", tmp_path_factory.mktemp("few") / "people")
    rows = (folder / "manifest.csv").read_text().splitlines()
    (folder / "manifest.csv").write_text("\n".join(rows[:17]))
    return folder


@pytest.fixture(scope="session")
def speech(shared):
    """All of a training speaker's session, at one level."""

    @cache
    def speech(speaker, session=0):
        folder = sorted((shared / "speech/train" / speaker).iterdir())[session]
        samples = np.concatenate([samples_of(file) for file in sorted(folder.glob("*.opus"))])
        return 0.05 * samples / samples.std()

    return speech
