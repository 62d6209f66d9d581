"""The files in deploy/: the unit's command line, behind a real nginx with that site."""

import json
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack

import httpx
import pytest
from websockets.sync.client import connect

import balsas
from serving import TOKEN, Server, bearer
from support import CALL, ROOT

CLIENT = "127.0.0.2"  # a loopback address that is not the proxy's
FORGED = {"X-Forwarded-For": "192.0.2.9", "X-Forwarded-Host": "example.org"}


def client(address, trust=True):
    transport = httpx.HTTPTransport(verify=trust, local_address=CLIENT)
    return Server(base_url=address, headers=bearer(TOKEN), transport=transport, timeout=60)


@pytest.fixture(scope="module")
def proxied(light, nginx, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out chain.pem"
    )
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = (ROOT / "deploy/nginx.conf").read_text()
    for usual, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000": light.base_url.netloc.decode(),
        "/etc/ssl/balsas": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert usual in site
        site = site.replace(usual, here)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    places = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ {places}\n{site} }}"
    )
    process = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (folder / "pid").exists():  # written once it listens
            assert process.poll() is None
            time.sleep(0.02)
        trust = ssl.create_default_context(cafile=folder / "chain.pem")
        with client(f"https://127.0.0.1:{port}", trust) as server:
            server.trust = trust
            yield server
    finally:
        process.terminate()
        process.wait()


def test_a_browser_works_through_the_proxy_and_is_known_by_its_own_address(light, proxied):
    site = f"voices.example.org:{proxied.base_url.port}"
    headers = {"Host": site, "Origin": f"https://{site}", **FORGED}
    answer = proxied.send_form("/v1/speakers/a%2F%2Fb", headers, audio=CALL)
    assert answer.json()["speaker"] == "a//b" and light.audited()[-1]["client"] == CLIENT
    assert f"wss://{site}" in answer.headers["content-security-policy"]
    for origin in (f"http://{site}", "https://voices.example.org", "https://example.org"):
        assert "bad_origin" in proxied.get("/", headers={**headers, "Origin": origin}).text
    assert "bad_host" in proxied.get("/", headers={"Host": "example.org"}).text
    large = proxied.post("/v1/inspect", files={"audio": ("a.txt", b"text " * 2**19)})
    assert large.json()["error"]["code"] == "not_audio"  # past nginx's usual limit of 1 MB
    proxied.delete("/v1/speakers/a%2F%2Fb").raise_for_status()


def test_a_websocket_passes_through_the_proxy(proxied):
    site = proxied.base_url.netloc.decode()
    options = {"ssl": proxied.trust, "origin": f"https://{site}", "proxy": None}
    with connect(f"wss://{site}/v1/listen", **options) as call:
        call.send(json.dumps({"token": "wrong"}))
        assert json.loads(call.recv(30))["error"]["code"] == "bad_token"


def test_only_a_named_proxy_is_believed(light, tmp_path):
    with client(light.base_url) as direct:
        assert direct.send_form("/v1/verify", FORGED, name="x", audio=CALL).status_code == 404
    assert light.audited()[-1]["client"] == CLIENT
    with pytest.raises(balsas.UsageError, match="--proxy"):
        balsas.serve(tmp_path / "g", proxies=["*"])


def test_a_queue_full_of_trickles_lets_a_caller_in(light, proxied):
    head = (
        f"POST /v1/inspect HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 9999\r\n\r\n--x\r\n"
    )
    with ExitStack() as stack:
        address = light.base_url.host, light.base_url.port
        slow = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(64)]
        for one in slow:
            one.sendall(head.encode())
        while "balsas_queue 64.0" not in light.get("/metrics").text:
            time.sleep(0.02)
        while proxied.get("/v1/ready").status_code != 200:  # for their second of grace
            time.sleep(0.05)
        assert proxied.send_form("/v1/preview", audio=CALL).status_code == 200
        assert "balsas_queue 63.0" in light.get("/metrics").text
