"""`/v1/verify` beside a minimal server around sherpa-onnx, and then under a long load."""

import http.client
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from common import BALSAS, parse_arguments, run

TOKEN = "for-the-benchmark"


@contextmanager
def started(*command):
    """The command's last argument is to be the port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [*map(str, command), str(port)], env={**os.environ, "BALSAS_TOKEN": TOKEN}
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield port, process
    finally:
        process.terminate()
        process.wait()


def form(path, files, **data):
    """Encoded once, so that the clients take little of the servers' cores."""
    uploads = {key: file.read_bytes() for key, file in files.items()}
    request = httpx.Request("POST", "http://localhost", data=data, files=uploads)
    return (
        "POST",
        path,
        request.read(),
        {"Content-Type": request.headers["content-type"], "Authorization": f"Bearer {TOKEN}"},
    )


def load(port, requests, clients, seconds):
    """The count of each status, and the slowest answer."""
    end = time.monotonic() + seconds

    def client(_):
        statuses, slowest = Counter(), 0
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for request in itertools.cycle(requests):
                start = time.monotonic()
                connection.request(*request)
                (answer := connection.getresponse()).read()
                if time.monotonic() > end:
                    break
                statuses[answer.status] += 1
                slowest = max(slowest, time.monotonic() - start)
        return statuses, slowest

    with ThreadPoolExecutor(clients) as pool:
        statuses, slowest = zip(*pool.map(client, range(clients)), strict=True)
    return sum(statuses, Counter()), max(slowest)


def resident_mb(process):
    return (
        int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024
    )


def main():
    arguments = parse_arguments(__doc__, seconds=10, minutes=10)
    task = arguments.work / "clean"
    known = min((task / "known").iterdir())
    clips = sorted((task / "questioned").glob(f"{known.name.split('-')[0]}-*"))
    requests = [form("/v1/verify", {"audio": clip}, name="caller") for clip in clips]
    peer = (
        sys.executable,
        Path(__file__).with_name("peer_server.py"),
        os.environ["BALSAS_MODEL"],
        known,
    )
    with tempfile.TemporaryDirectory() as folder:
        run([BALSAS, "enroll", gallery := Path(folder, "g"), "caller", known])
        population = f"people={arguments.shared / 'speech/train'}"
        with (
            started(BALSAS, "serve", gallery, "--population", population, "--port") as (port, ours),
            started(*peer, 1) as (single, _),
            started(*peer, len(os.sched_getaffinity(0))) as (several, _),
        ):
            for clients in (1, 4, 16) if arguments.seconds else ():
                *theirs, own = (
                    load(one, requests, clients, arguments.seconds)[0][200] / arguments.seconds
                    for one in (single, several, port)
                )
                print(
                    f"{clients} clients: the peer at its best {max(theirs):.1f} a second, "
                    f"Balsas {own:.1f}; {own / max(theirs):.2f}x",
                    flush=True,
                )
            case = form(
                "/v1/cases",
                {"known": known, "questioned": clips[-1]},
                title="Load",
                population="people",
                filter="sex=f",
            )
            for minute in range(arguments.minutes):
                with ThreadPoolExecutor(2) as pool:
                    if minute == 1:
                        httpx.post(
                            f"http://127.0.0.1:{port}{case[1]}", content=case[2], headers=case[3]
                        ).raise_for_status()
                    health = pool.submit(watch_health, port)
                    statuses, slowest = load(port, requests, 16, 60)
                print(
                    f"{dict(statuses)}, slowest {slowest:.2f} s, "
                    f"health {health.result():.3f} s, {resident_mb(ours)} MB",
                    flush=True,
                )


def watch_health(port):
    """Its slowest answer in a minute."""
    with httpx.Client(base_url=f"http://127.0.0.1:{port}") as client:
        answers = [time.sleep(1) or client.get("/v1/health").raise_for_status() for _ in range(55)]
    return max(answer.elapsed.total_seconds() for answer in answers)


if __name__ == "__main__":
    main()
