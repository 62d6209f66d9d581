"""A real scheduler and workers on the loopback address, and the deaths of each."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import soundfile

import balsas
from support import INTERVIEW, RATE, ROOT, STRANGER, run_balsas, samples_of

FAULTS = str(Path(__file__).with_name("faults"))
FILES = 60


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("many")
    for number in range(FILES):
        samples = samples_of((INTERVIEW, STRANGER)[number % 2])[100 * number :][: 3 * RATE]
        soundfile.write(made / f"{number:02}.wav", samples, RATE)
    return made


@pytest.fixture
def start():
    started = []

    def start(*arguments, **environment):
        started.append(
            subprocess.Popen(
                [sys.executable, "-m", *map(str, arguments)],
                env={**os.environ, "PYTHONPATH": FAULTS, **environment},
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if arguments[0] == "dask" else subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def cluster(start, protocol="tcp", **environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    scheduler, address = (
        start("dask", "scheduler", "--port", port, "--protocol", protocol, *local),
        f"{protocol}://127.0.0.1:{port}",
    )
    workers = [
        start("dask", "worker", address, "--nthreads", 1, *local, **environment) for _ in range(2)
    ]
    return address, scheduler, workers


def contents(path):
    archive = balsas.Archive(path)
    hits = sorted(archive.search(INTERVIEW, top=FILES).hits, key=lambda hit: hit.path)
    return archive.check(), archive.list(), hits


def committed(path, least):
    """Waits for so many files."""
    for _ in range(2400):
        if path.exists() and len(files := balsas.Archive(path).list().files) >= least:
            return files
        time.sleep(0.025)
    pytest.fail("nothing was committed")


def test_deaths_lose_nothing_and_the_result_is_that_of_a_local_run(
    network, folder, start, tmp_path
):
    assert run_balsas("index", tmp_path / "local", folder, "--exact").returncode == 0
    path, (address, scheduler, workers) = tmp_path / "shared", cluster(start)
    command = "balsas", "index", path, folder, "--exact"

    indexer = start(*command, "--scheduler", address)
    held = committed(path, 1)
    kill(indexer)

    indexer = start(*command, "--scheduler", address)
    held = committed(path, len(balsas.Archive(path).list().files) + 1)
    kill(scheduler)
    errors = indexer.communicate(timeout=90)[1]
    assert indexer.returncode == 4 and "cluster_unavailable" in errors and "Traceback" not in errors
    kept = balsas.Archive(path).list().files
    assert all(file in kept for file in held) and len(kept) < FILES

    address, scheduler, workers = cluster(start)
    indexer = start(*command, "--scheduler", address, "--json")
    committed(path, len(kept) + 1)
    kill(workers[0])
    assert json.loads(indexer.communicate(timeout=90)[0])["indexed"] == FILES - len(kept)
    assert contents(path) == contents(tmp_path / "local")


@pytest.mark.parametrize("is_cluster", [False, True])
def test_a_file_that_crashes_its_decoder_is_recorded_and_skipped(
    calls, start, tmp_path, is_cluster
):
    (calls / "crash.ogg").write_bytes(INTERVIEW.read_bytes())
    limit = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    where = ["--scheduler", cluster(lambda *a: start(*a, **limit))[0]] if is_cluster else []
    results = []
    for _ in range(2):
        indexer = start(
            "balsas", "index", tmp_path / "a", calls, "--method", "gmm-ubm", "--json", *where
        )
        results.append(json.loads(indexer.communicate(timeout=180)[0]))
    assert [error["code"] for error in results[0]["refusals"]] == ["crashed"]
    assert (results[0]["indexed"], results[1]["unchanged"]) == (3, 4)


def test_a_worker_with_another_network_is_refused(network, calls, start, tmp_path):
    address = cluster(start, BALSAS_MODEL=str(INTERVIEW))[0]
    done = run_balsas("index", tmp_path / "a", calls, "--scheduler", address)
    assert done.returncode == 4 and "is refused" in done.stderr
    assert balsas.Archive(tmp_path / "a").list().files == []


def test_tls_as_the_manual_sets_it_up(calls, start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out ca.pem"
    subprocess.run(request.split(), check=True, capture_output=True)
    Path("this-machine.pem").write_text(Path("key").read_text() + Path("ca.pem").read_text())
    for name, value in re.findall(r"export (\w+)=(\S+)", (ROOT / "docs/archive.md").read_text()):
        monkeypatch.setenv(name, value)
    address = cluster(start, "tls")[0]
    done = run_balsas("index", "a", calls, "--method", "gmm-ubm", "--scheduler", address, "--json")
    assert json.loads(done.stdout)["indexed"] == 3
