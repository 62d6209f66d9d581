"""The download, against a stand-in for the hub on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from balsas.methods.neural.download import NETWORK, SEGMENTATION
from support import CALL, INTERVIEW, run_balsas, run_python

PINNED = b"the network" * 1000
FETCH = f"""
from balsas.methods.neural import download
for model in (download.NETWORK, download.SEGMENTATION):
    object.__setattr__(model, "sha256", "{hashlib.sha256(PINNED).hexdigest()}")
from balsas.cli import main
main()
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, dict(self.headers)))
        content = self.server.content
        self.send_response(200 if content else 403)
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.requests = PINNED, []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_TOKEN", "hf_secret")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield server
        server.shutdown()


def fetch():
    return run_python("-c", FETCH, "model", "fetch")


def test_the_pinned_files_are_fetched_once_and_nothing_else_is_sent(hub, tmp_path):
    path = tmp_path / fetch().stdout.strip()
    assert path.read_bytes() == PINNED
    assert {asked for asked, _ in hub.requests} == {
        f"/{one.repository}/resolve/{one.revision}/{one.file}" for one in (NETWORK, SEGMENTATION)
    }
    assert "hf_secret" not in str(hub.requests)

    hub.requests.clear()
    assert (fetch().returncode, hub.requests) == (0, [])

    path.write_bytes(b"rotten")
    assert (fetch().returncode, path.read_bytes()) == (0, PINNED)


def test_a_wrong_file_is_refused_and_not_kept(hub, tmp_path):
    hub.content = b"something else"
    done = fetch()
    assert done.returncode == 4 and "SHA-256" in done.stderr
    assert not list(tmp_path.rglob("*.onnx"))


def test_without_the_hub_only_compare_falls_back(hub, tmp_path):
    hub.content = b""
    result = json.loads(run_balsas("compare", INTERVIEW, CALL, "--json").stdout)
    assert result["method"] == "gmm-ubm"
    assert "balsas model fetch" in result["warnings"][0]

    (tmp_path / "trials").write_text(f"{INTERVIEW}\t{CALL}\n")
    for command in (
        ["score", tmp_path / "trials"],
        ["compare", INTERVIEW, CALL, "--method", "neural"],
    ):
        done = run_balsas(*command)
        assert (done.returncode, done.stdout) == (4, "")
        assert "balsas model fetch" in done.stderr and "--method gmm-ubm" in done.stderr


def test_a_downloaded_network_that_fails_leads_to_the_fallback(hub):
    done = run_python("-c", FETCH, "compare", INTERVIEW, CALL, "--json")
    result = json.loads(done.stdout)
    assert result["method"] == "gmm-ubm" and "not a usable speaker network" in result["warnings"][0]
