"""What is being written survives no kill, and what is published survives a power cut."""

import os
import signal
import subprocess
import sys

import pytest

import balsas
from balsas.formats import drafts
from balsas.server.uploads import scratch_folder
from support import INTERVIEW, run_python

KILLED = """
import os, sys
from pathlib import Path
from balsas.formats import drafts
{}:
    os.kill(os.getpid(), 9)
"""


def kill_within(statement, path):
    assert run_python("-c", KILLED.format(statement), path).returncode == -signal.SIGKILL


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_killed_file_leaves_nothing(tmp_path):
    kill_within("with drafts.replacing(Path(sys.argv[1]))", tmp_path / "export")
    assert not [*tmp_path.iterdir()]


def test_a_killed_draft_goes_with_the_next_change_and_a_live_one_stays(tmp_path):
    balsas.Gallery(tmp_path / "g", method="gmm-ubm").enroll("A", INTERVIEW)
    with drafts.drafting(tmp_path / "case") as live:
        kill_within("with drafts.drafting(Path(sys.argv[1]))", tmp_path / "new")
        assert len([*tmp_path.iterdir()]) == 3
        balsas.Gallery(tmp_path / "g").remove("A")
        assert {*tmp_path.iterdir()} == {tmp_path / "g", live.parent}


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_a_file_is_flushed_before_it_is_published(tmp_path, monkeypatch, has_nameless_files):
    if not has_nameless_files:
        monkeypatch.setattr(drafts, "_nameless", lambda *_: None)
    flushes, path = [], tmp_path / "out"
    monkeypatch.setattr(
        os, "fsync", lambda one: flushes.append((os.fstat(one).st_size, path.exists()))
    )
    with drafts.replacing(path, private=True) as file:
        file.write(b"12345")
    assert flushes[0] == (5, False) and flushes[-1][1]
    assert [*tmp_path.iterdir()] == [path] and path.stat().st_mode & 0o777 == 0o600


def test_servers_that_share_a_temporary_folder_keep_their_uploads(tmp_path, monkeypatch):
    """Whatever their process ids, which mean nothing across containers."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    script = (
        "from balsas.server.uploads import *\nwith scratch_folder() as own: print(own); input()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-uc", script], **options) as other:
        theirs = tmp_path / other.stdout.readline().strip()
        with scratch_folder():
            assert theirs.exists()
        other.kill()
    with scratch_folder():
        assert not theirs.exists()
