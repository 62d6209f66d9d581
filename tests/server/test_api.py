import itertools
import json
import re
import shlex
import shutil
import subprocess
import threading
import time
import zipfile
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import httpx
import numpy as np
import pytest
import schemathesis
import soundfile
from hypothesis import HealthCheck, given, settings
from typer.testing import CliRunner

import balsas
from balsas.cli.app import app
from serving import TOKEN, serving
from support import CALL, INTERVIEW, KNOWN, RATE, ROOT, STRANGER, samples_of


def command(*arguments):
    """In this process, which spares each one the start-up."""
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def plain(value):
    """Uploads are known by their names alone."""
    return json.loads(json.dumps(value).replace(f"{CALL.parent}/", ""))


def test_every_route_gives_what_its_command_prints(server):
    gallery, archive = server.gallery, server.gallery.with_name("calls.db")
    server.send_form("/v1/speakers/Jonas", audio=INTERVIEW, meta="a=b")
    command("enroll", gallery, "Ona/Ž", STRANGER)
    pairs = [
        (["compare", INTERVIEW, CALL], {"known": INTERVIEW, "questioned": CALL}),
        (
            ["compare", INTERVIEW, CALL, "--method", "vq"],
            {"known": INTERVIEW, "questioned": CALL, "method": "vq"},
        ),
        (["inspect", CALL], {"audio": CALL}),
        (["diarize", CALL], {"audio": CALL}),
        (["verify", gallery, "Ona/Ž", CALL], {"name": "Ona/Ž", "audio": CALL}),
        (["identify", gallery, CALL, "--top", 1], {"audio": CALL, "top": 1}),
        (["search", archive, INTERVIEW], {"known": INTERVIEW}),
        (["search", archive, "--gallery", gallery, "--speaker", "Jonas"], {"speaker": "Jonas"}),
        (
            ["compare", INTERVIEW, ROOT / "examples/make.py"],
            {"known": INTERVIEW, "questioned": ROOT / "examples/make.py"},
        ),
    ]
    for arguments, fields in pairs:
        printed = json.loads(command(*arguments, "--json").stdout)
        assert server.send_form(f"/v1/{arguments[0]}", **fields).json() == plain(printed)
    searches = [(one["speaker"], one["hits"]) for one in server.audited() if "hits" in one]
    assert searches[-2:] == [(None, 1), ("Jonas", 1)]
    listed = json.loads(command("gallery", "list", gallery, "--json").stdout)
    assert server.get("/v1/speakers").json() == listed and len(listed["speakers"]) == 2
    assert server.get("/v1/speakers/Ona%2FŽ").json()["speakers"] == listed["speakers"][1:]


def operations(server):
    for path, methods in server.get("/openapi.json").json()["paths"].items():
        yield from ((method.upper(), re.sub("{.*?}", "x", path)) for method in methods)


@pytest.mark.parametrize("header", ["", "Bearer wrong", f"Basic {TOKEN}", b"Bearer \xff"])
def test_without_the_token_every_route_with_data_refuses(server, header):
    for method, path in [*operations(server), ("GET", "/metrics"), ("GET", "/page/../v1/speakers")]:
        answer = server.request(method, path, headers={"Authorization": header})
        assert answer.status_code == (200 if path in ("/v1/health", "/v1/ready") else 401)


def test_other_hosts_and_origins_are_refused(server):
    own = str(server.base_url).rstrip("/")
    cases = (
        {"Host": "example.org"},
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": own},
    )
    answers = [server.get("/v1/speakers", headers=one) for one in cases]
    assert [one.status_code for one in answers] == [400, 403, 403, 200]
    assert "default-src 'self'" in server.get("/").headers["content-security-policy"]


def test_requests_generated_from_the_schema_never_fail_the_server(server):
    schema = schemathesis.openapi.from_dict(server.get("/openapi.json").json())
    for operation in (found.ok() for found in schema.get_all_operations()):

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def check(case):
            answer = case.call(
                base_url=str(server.base_url), headers={"Authorization": f"Bearer {TOKEN}"}
            )
            assert answer.status_code != 500, answer.text

        check()


def test_refusals_have_fitting_codes(server):
    answers = [
        server.send_form("/v1/verify", name="Nobody", audio=CALL),
        server.send_form("/v1/verify", name="A", audio=CALL, false_acept=0.1),
        server.send_form("/v1/identify?top=1", audio=CALL),
        server.send_form("/v1/inspect", audio=str(CALL)),
        server.send_form("/v1/inspect", audio=ROOT / "LICENSE"),
        server.send_form("/v1/compare", known=CALL, questioned=CALL, method="../x"),
        server.send_form("/v1/compare", known=CALL, questioned=CALL, known_labels=ROOT / "LICENSE"),
        server.delete("/v1/speakers/A?takes=1"),
        server.request("DELETE", "/v1/speakers/A", data={"take": "1"}),
        server.send_form("/v1/verify", name="A", audio=CALL, prompt=""),
    ]
    assert [one.status_code for one in answers] == [
        404,
        422,
        422,
        422,
        415,
        400,
        422,
        422,
        422,
        422,
    ]
    assert not any(str(server.scratch) in one.json()["error"]["message"] for one in answers)


def test_failed_verifications_are_slowed_and_audited(server):
    server.send_form("/v1/speakers/Target", audio=INTERVIEW)
    answers = [server.send_form("/v1/verify", name="Target", audio=STRANGER) for _ in range(6)]
    assert [one.status_code for one in answers] == [200] * 5 + [429]
    assert answers[-1].headers["retry-after"] == "1"
    assert server.send_form("/v1/verify", name="Target", audio=CALL).json()["accepted"]
    server.delete("/v1/speakers/Target", headers={"X-Forwarded-For": "192.0.2.9"})
    assert server.audited()[-1]["client"] == "127.0.0.1"  # no proxy is named
    log = Path(f"{server.gallery}.audit.jsonl")
    events = [one["event"] for one in server.audited() if one.get("speaker") == "Target"]
    assert events == ["enroll", *["verify"] * 7, "remove"] and log.stat().st_mode & 0o777 == 0o600
    assert "Target" not in server.get("/metrics").text


def test_a_job_reports_progress_can_be_cancelled_and_leaves_no_audio(server, material):
    fields = {
        "title": 'a "b"',
        "population": "men",
        "known": material / KNOWN,
        "questioned": material / "call.wav",
    }
    first = server.send_form("/v1/cases", **fields).json()
    second = server.send_form("/v1/inspect?job=true", audio=CALL).json()
    for _ in range(10):  # more than may wait
        waiting = server.send_form("/v1/cases", **fields).json()
        assert server.delete(f"/v1/jobs/{waiting['id']}").json()["state"] == "cancelled"
    while (status := server.get(f"/v1/jobs/{first['id']}").json())["total"] < 2:
        assert server.get("/v1/health").status_code == 200 and status["state"] != "failed"
        time.sleep(0.02)
    assert server.delete(f"/v1/jobs/{first['id']}").json()["state"] == "cancelled"
    assert server.finished(second)["state"] == "done"
    assert server.get(f"/v1/jobs/{first['id']}/report.pdf").status_code == 404
    assert not [*server.scratch.rglob("*.wav"), *server.gallery.parent.glob("*.jobs/**/*.wav")]


def days_of_audio(path):
    """Opus leaves out silence, so a small file can span three days."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", rate=48_000, layout="mono", bit_rate=6000)
        frame = av.AudioFrame.from_ndarray(
            np.zeros((1, 960), np.float32), format="flt", layout="mono"
        )
        frame.sample_rate = 48_000
        content = bytes([*stream.encode(frame), *stream.encode(None)][0])
        for number in range(10_000):
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 48_000), 960
            packet.pts = packet.dts = number * 27 * 48_000
            container.mux(packet)
    return path


def test_limits(tmp_path):
    limits = "--max-upload-mb", 1, "--max-rate", 10, "--max-queue", 1, "--method", "gmm-ubm"
    with serving(tmp_path / "g", *limits) as server:
        days = days_of_audio(tmp_path / "days.webm")
        for route in ("inspect", "preview", "channels", "identify"):
            assert "limit of 10 hours" in server.send_form(f"/v1/{route}", audio=days).text
        assert command("inspect", days).exit_code == 3
        head = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'
        multipart = {"Content-Type": "multipart/form-data; boundary=x"}
        for content in (head + bytes(2**20), iter([head, bytes(2**20)])):
            assert (
                server.post("/v1/inspect", content=content, headers=multipart).json()["error"][
                    "code"
                ]
                == "too_large"
            )

        def stalled():
            yield head
            yield bytes(2**19)  # no trickle, which would give way
            time.sleep(0.3)
            full.append(server.send_form("/v1/inspect", audio=ROOT / "NOTICE").status_code)

        full = []
        server.post("/v1/inspect", content=stalled(), headers=multipart)
        assert full == [503] and 429 in (server.get("/v1/jobs/x").status_code for _ in range(200))
        peak = Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        assert int(peak) < 500_000


def test_a_kill_loses_no_acknowledged_enrolment(tmp_path):
    acknowledged, numbers = [], itertools.count()

    def enrol(server):
        with suppress(httpx.HTTPError):
            for number in numbers:
                assert server.send_form(f"/v1/speakers/s{number}", audio=CALL).status_code == 200
                acknowledged.append(f"s{number}")

    for wanted in (5, 12, 20):
        with serving(tmp_path / "g", "--method", "gmm-ubm") as server:
            threads = [threading.Thread(target=enrol, args=[server]) for _ in range(3)]
            for thread in threads:
                thread.start()
            while len(acknowledged) < wanted and threads[0].is_alive():
                time.sleep(0.003)
            server.process.kill()
            for thread in threads:
                thread.join()
    gallery = balsas.Gallery(tmp_path / "g")
    assert {one.name for one in gallery.list().speakers} >= {
        *acknowledged
    } and gallery.check().speakers >= 20
    assert len(list(server.scratch.iterdir())) == 1  # each start clears up after the last kill


def test_the_curl_examples_run(server, shared, material, tmp_path):
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)
    # A case is slow, so this one also serves to check a finished job, on real speech.
    erasing = 'curl -s -H "$AUTH" -X DELETE $URL/jobs/$JOB'
    saving = f"""
        curl -s -H "$AUTH" $URL/jobs/$JOB -o job.json
        curl -s -H "$AUTH" $URL/jobs/$JOB/case.zip -o case.zip
        find {shlex.quote(str(server.scratch))} -name '*.wav' > left.txt
    """
    exhibits = "-F known=@examples/interview.ogg -F questioned=@examples/call.wav |"
    sides = f"known=@{material / KNOWN}", f"questioned=@{material / 'call.wav'}"
    real = "".join(f"-F {shlex.quote(side)} " for side in sides) + "|"
    assert erasing in script and exhibits in script
    script = script.replace(erasing, saving + erasing).replace(exhibits, real)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for take, (name, digits) in enumerate([("digits", range(10)), ("reply", range(6))]):
        clips = [samples_of(shared / f"speech/digits/theo/{digit}_{take}.flac") for digit in digits]
        soundfile.write(
            tmp_path / f"{name}.wav", np.concatenate([np.pad(c, RATE // 10) for c in clips]), RATE
        )
    environment = {
        "URL": f"{server.base_url.join('v1')}",
        "BALSAS_TOKEN": TOKEN,
        "PATH": "/usr/bin:/bin",
    }
    bash = ["bash", "-e", "-c", script]
    done = subprocess.run(
        bash, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert '"error": {' not in done.stdout and '"accepted": true' in done.stdout
    assert re.search('"says_text": (true|false), "speech', done.stdout)
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert "balsas_requests_total" in (tmp_path / "metrics.txt").read_text()
    assert json.loads((tmp_path / "job.json").read_text())["result"]["llr"] > 0
    assert "case/result.json" in zipfile.ZipFile(tmp_path / "case.zip").namelist()
    assert not (tmp_path / "left.txt").read_text() and not list(server.scratch.rglob("*.npz"))
