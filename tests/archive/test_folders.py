"""Folders that are unmounted, moved or odd lose nothing, and a killed run leaves nothing."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import balsas
from balsas.formats.folders import walk
from support import CALL


def test_an_emptied_subfolder_is_guarded_until_it_is_deleted(archive, calls, tmp_path):
    (calls / "2026").rename(tmp_path / "share")
    (calls / "2026").mkdir()
    done = archive.index(calls)
    assert done.missing == 0 and "is it mounted?" in str(*done.refusals)
    assert archive.prune() == 0 and archive.check().recordings == 3
    (calls / "2026").rmdir()
    assert archive.index(calls).missing == 2
    (calls / "2026").mkdir()
    assert archive.prune() == 0
    (calls / "2026").rmdir()
    assert archive.prune() == 2


def test_a_moved_folder_takes_its_paths_along(archive, calls, tmp_path):
    done = archive.index(moved := calls.rename(tmp_path / "moved"))
    assert (done.moved, done.indexed, done.refusals) == (3, 0, [])
    assert all(Path(one.path).is_relative_to(moved) for one in archive.list().files)
    assert archive.prune() == 0


def test_export_uses_a_copy_that_is_still_there(archive, calls, tmp_path):
    shutil.copy(CALL, calls / "z.wav")
    archive.index(calls)
    (calls / "2026/jonas.wav").write_bytes(b"changed")
    (calls / "2026/both.flac").unlink()
    found = archive.search(CALL, top=1, export=tmp_path / "out")
    assert len(found.written) == 1 and not found.warnings


def test_the_walk_needs_no_inode_numbers(calls, monkeypatch):
    (calls / "2026/loop").symlink_to(calls)
    stat = os.stat
    monkeypatch.setattr(os, "stat", lambda *a, **k: os.stat_result((stat(*a, **k)[0], *[0] * 9)))
    assert sum(len(one.recordings) for one in walk(str(calls))) == 3


@pytest.mark.skipif(os.name != "posix", reason="idleness ends them on Windows")
def test_workers_end_with_a_killed_index(tmp_path):
    (tmp_path / "calls").mkdir()
    for number in range(200):
        (tmp_path / f"calls/{number}.wav").write_bytes(CALL.read_bytes() + bytes(number))
    arguments = "index", tmp_path / "a", tmp_path / "calls", "--method", "gmm-ubm", "--threads", "1"
    with subprocess.Popen([sys.executable, "-m", "balsas", *arguments]) as run:
        while not (tmp_path / "a").exists() or not balsas.Archive(tmp_path / "a").list().files:
            time.sleep(0.1)
        children = psutil.Process(run.pid).children()
        run.kill()
    _, alive = psutil.wait_procs(children, timeout=0)
    for _ in range(100):
        if not (alive := [one for one in alive if one.is_running() and one.status() != "zombie"]):
            break
        time.sleep(0.1)
    assert children and not alive
