import resource
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath

import numpy as np
import pytest

import balsas
from balsas.store.database import sqlite_uri
from support import CALL, INTERVIEW, ROOT, STRANGER, run_python
from synthetic import enrol

TESTS = str(ROOT / "tests")


def test_no_acknowledged_change_is_lost_in_200_kills(tmp_path):
    done = run_python(ROOT / "tests/gallery/changes.py", tmp_path / "g", 200, PYTHONPATH=TESTS)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 20  # kills that fell within a write


@pytest.mark.parametrize("room", [0, 5000, 60_000])
def test_a_full_disk_changes_nothing(tmp_path, room):
    gallery = balsas.Gallery(tmp_path / "g", method="gmm-ubm")
    gallery.enroll("Jonas", INTERVIEW)
    before = gallery.path.read_bytes()

    def run(path, limit):
        command = [
            sys.executable,
            "-m",
            "balsas",
            "enroll",
            path,
            "Ona",
            STRANGER,
            "--method",
            "gmm-ubm",
        ]
        cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
        return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)

    for done in run(gallery.path, len(before) + room // 10), run(tmp_path / "new", room):
        assert done.returncode == 4 and "full" in done.stderr, done.stderr
    assert gallery.check().speakers == 1 and gallery.path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [gallery.path]


def test_four_processes_enrol_while_others_identify(tmp_path):
    start = (
        "import sys, balsas; from synthetic import *; n = int(sys.argv[2])\n"
        "g = balsas.Gallery(sys.argv[1], method='gmm-ubm')\n"
    )
    writer = "for i in range(15): enrol(g, 0, 15 * n + i); enrol(g, 1 + 15 * n + i)"
    reader = (
        "import time\nwhile not g.path.exists() or not g.list().speakers: time.sleep(0.01)\n"
        "for way in ['exhaustive', 'tree'] * 30: assert search(g, 0, way)[0] == 's0'"
    )
    with ThreadPoolExecutor(6) as pool:
        jobs = [
            pool.submit(run_python, "-c", start + code, tmp_path / "g", number, PYTHONPATH=TESTS)
            for number, code in enumerate([writer] * 4 + [reader] * 2)
        ]
    assert [job.result().stderr for job in jobs] == [""] * 6
    checked = balsas.Gallery(tmp_path / "g").check()
    assert (checked.speakers, checked.takes, checked.warnings) == (61, 120, [])


def test_threads_share_one_gallery(gallery):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: enrol(gallery, number % 5, number), range(40)))
    assert (gallery.check().speakers, gallery.check().takes) == (5, 40)


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE speakers (name)")


def newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 3")


def scribbled(path):
    content = bytearray(path.read_bytes())
    content[4096:60_000] = np.random.default_rng(0).bytes(60_000 - 4096)
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: shutil.copy(CALL, path), "not a Balsas gallery"),
        (lambda path: path.write_bytes(b""), "empty"),
        (foreign, "not a Balsas gallery"),
        (newer, "newer Balsas"),
        (lambda path: path.write_bytes(path.read_bytes()[:500_000]), "damaged"),
        (scribbled, "damaged"),
    ],
)
def test_a_bad_file_is_named_and_left_untouched(pair, spoil, cause):
    spoil(pair.path)
    before, opened = pair.path.read_bytes(), balsas.Gallery(pair.path)
    calls = [opened.list, opened.check, opened.reorganize, lambda: opened.remove("Jonas")]
    for call in [*calls, lambda: opened.enroll("A", CALL), lambda: opened.identify(CALL)]:
        with pytest.raises(balsas.UnavailableError, match=f"voices.db: .*{cause}"):
            call()
    assert pair.path.read_bytes() == before and list(pair.path.parent.iterdir()) == [pair.path]


def test_one_flipped_bit_in_a_voiceprint_is_an_error_not_an_answer(pair):
    content = bytearray(pair.path.read_bytes())
    content[content.rindex(b'"own/wide/vector"') + 200] ^= 1
    pair.path.write_bytes(content)
    opened = balsas.Gallery(pair.path)
    for call in (opened.check, lambda: opened.identify(CALL)):
        with pytest.raises(balsas.UnavailableError, match="damaged"):
            call()


def test_only_damage_is_called_damage(gallery, monkeypatch):
    gallery.enroll("Jonas", INTERVIEW)
    with (
        pytest.raises(balsas.UnavailableError) as caught,
        gallery.database.reading() as transaction,
    ):
        transaction.execute("SELECT a_function_of_a_newer_sqlite()")
    assert caught.value.code == "gallery_unavailable"
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(balsas.UnavailableError, match=r"needs SQLite 3\.35"):
        gallery.list()


def test_a_windows_network_path_has_no_host_in_its_uri():
    """SQLite refuses any authority but localhost: see "URI Filenames" in its manual."""
    uri = sqlite_uri(PureWindowsPath(r"\\server\share\voices #1.db"))
    assert uri == "file:////server/share/voices%20%231.db"
