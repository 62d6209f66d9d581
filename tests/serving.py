"""A real `balsas serve` on the loopback address."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

TOKEN = "a-token-for-tests"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Server(httpx.Client):
    def send_form(self, path, headers=None, /, **fields):
        """Paths are uploaded, and lists are repeated."""
        parts = [
            (key, (one.name, one.read_bytes()) if isinstance(one, Path) else (None, str(one)))
            for key, value in fields.items()
            for one in (value if isinstance(value, list) else [value])
        ]
        return self.post(path, files=parts, headers=headers)

    def audited(self):
        return [*map(json.loads, Path(f"{self.gallery}.audit.jsonl").read_text().splitlines())]

    def finished(self, job):
        while job["state"] in ("waiting", "running"):
            time.sleep(0.05)
            job = self.get(f"/v1/jobs/{job['id']}").json()
        return job


@contextmanager
def serving(gallery, *options, **environment):
    command = [sys.executable, "-m", "balsas", "serve", gallery, "--port", 0, *options]
    (scratch := gallery.with_name("scratch")).mkdir(exist_ok=True)
    environment = {**os.environ, "BALSAS_TOKEN": TOKEN, "TMPDIR": scratch, **environment}
    with (log := gallery.with_name("log")).open("w") as errors:
        process = subprocess.Popen(
            [*map(str, command)],
            env={key: str(value) for key, value in environment.items()},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    try:
        address = process.stdout.readline().removeprefix("Serving ").strip()
        assert address, log.read_text()
        headers = bearer(TOKEN)
        with Server(base_url=address, headers=headers, timeout=120, trust_env=False) as server:
            server.process, server.gallery, server.scratch = process, gallery, scratch
            yield server
    finally:
        process.terminate()
        process.communicate()
    assert "Traceback" not in log.read_text() and TOKEN not in log.read_text(), log.read_text()
