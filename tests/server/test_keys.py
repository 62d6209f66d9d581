"""Keys, their scopes, and what is recorded of their use."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import Mount, WebSocketRoute
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import balsas
from balsas.cli.app import app
from balsas.server.app import make_app
from balsas.server.keys import SCOPES
from balsas.server.limits import Limits
from serving import TOKEN, bearer
from support import CALL, INTERVIEW, STRANGER

OPEN = {"/", "/page", "/openapi.json", "/v1/health", "/v1/ready"}
ANY = " ".join(SCOPES)
ADMITTED = {
    "POST /v1/verify": "verify",
    "POST /v1/prompt": "verify",
    "POST /v1/speakers/x": "enrol",
    "GET /v1/speakers/x": "enrol administer",
    "POST /v1/identify": "search",
    "POST /v1/search": "search",
    "GET /v1/recordings/x": "search",
    "GET /v1/recordings/x/channels": "search",
    "POST /v1/compare": "search",
    "POST /v1/cases": "search",
    "GET /v1/speakers": "administer",
    "PATCH /v1/speakers/x": "administer",
    "DELETE /v1/speakers/x": "administer",
    "POST /v1/watch-lists/x": "administer",
    "DELETE /v1/watch-lists/x": "administer",
    "GET /v1/metrics": "administer",
    "GET /metrics": "administer",
    "GET /v1/watch-lists": ANY,
    "GET /v1/server": ANY,
    "POST /v1/inspect": ANY,
    "POST /v1/diarize": ANY,
    "POST /v1/preview": ANY,
    "POST /v1/channels": ANY,
    "GET /v1/jobs": ANY,
    "GET /v1/jobs/x": ANY,
    "DELETE /v1/jobs/x": ANY,
    "GET /v1/jobs/x/report.pdf": ANY,
    "GET /v1/jobs/x/case.zip": ANY,
}
# The first messages that each scope admits.
SOCKETS = {
    "/v1/listen": {"verify": {"name": "x"}, "enrol": {"name": "x", "enroll": True}, "search": {}}
}


@pytest.fixture(scope="module")
def tokens(light):
    """A key for each scope, named after it."""
    return {scope: balsas.Keys(light.gallery).add(scope, scope).token for scope in SCOPES}


def keys(*arguments):
    return CliRunner().invoke(app, ["keys", *map(str, arguments)])


def socket_to(server, path="/v1/listen", **options):
    return connect(str(server.base_url.join(path).copy_with(scheme="ws")), proxy=None, **options)


def test_every_route_refuses_a_key_without_its_scope(light, tokens):
    def check_socket(path):
        for needed, start in SOCKETS[path].items():
            for scope, token in [*tokens.items(), (None, "wrong"), (None, "")]:
                with socket_to(light, path) as socket:
                    socket.send(json.dumps({**start, "token": token}))
                    code = json.loads(socket.recv(30)).get("error", {}).get("code")
                assert (code == "bad_token") == (scope is None)
                assert (code == "missing_scope") == (scope not in (None, needed))

    for route in iter_route_contexts(make_app(SimpleNamespace(limits=Limits())).routes):
        if route.path in OPEN:
            continue
        assert not isinstance(route.original_route, Mount)
        if isinstance(route.original_route, WebSocketRoute):
            check_socket(route.path)
            continue
        for method in route.methods:
            path = re.sub("{.*?}", "x", route.path)
            admitted = ADMITTED[f"{method} {path}"].split()  # a new route must be listed above
            assert light.request(method, path, headers=bearer("wrong")).status_code == 401
            for scope, token in [*tokens.items(), (admitted[0], TOKEN)]:
                status = light.request(method, path, headers=bearer(token)).status_code
                assert status not in (401, 500), (method, path, scope)
                assert (status == 403) == (scope not in admitted), (method, path, scope)


def test_a_key_works_from_its_making_to_its_revocation(light):
    token = keys("add", light.gallery, "ivr", "--scope", "enrol,verify").stdout.strip()
    own = light.get("/v1/server", headers=bearer(token)).json()["key"]
    assert own == {"name": "ivr", "scopes": ["verify", "enrol"]}
    assert light.get("/v1/server").json()["key"] == {"name": "token", "scopes": [*SCOPES]}
    file = balsas.Keys(light.gallery).path
    assert token not in file.read_text() and file.stat().st_mode & 0o777 == 0o600
    revoked = json.loads(keys("revoke", light.gallery, "ivr", "--json").stdout)
    assert light.get("/v1/server", headers=bearer(token)).status_code == 401
    assert revoked in json.loads(keys("list", light.gallery, "--json").stdout)["keys"]
    assert re.search("ivr .* verify, enrol .*revoked", keys("list", light.gallery).stdout)


def test_wrong_changes_to_keys_are_refused(tmp_path):
    own = balsas.Keys(gallery := tmp_path / "g")
    assert own.list().keys == [] and own.add("old", "verify").warnings and own.revoke("old").revoked
    for code, arguments in [
        ("name_taken", ["add", gallery, "old", "--scope", "verify"]),
        ("name_taken", ["add", gallery, "token", "--scope", "verify"]),
        ("bad_name", ["add", gallery, "a\nb", "--scope", "verify"]),
        ("bad_scope", ["add", gallery, "a", "--scope", "all"]),
        ("unknown_key", ["revoke", gallery, "a"]),
        ("unwritable", ["add", tmp_path / "absent/g", "a", "--scope", "verify"]),
    ]:
        assert json.loads(keys(*arguments, "--json").stdout)["error"]["code"] == code
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda name: own.add(name, "verify"), "abcd")]
    assert len(own.list().keys) == 5
    own.path.write_text('{"format": 2}')
    with pytest.raises(balsas.UnavailableError, match="has format 2"):
        own.add("e", "verify")


def test_an_unusable_file_makes_the_server_unready_but_not_dead(light, tokens):
    def probes():
        headers = {"Host": "192.0.2.1:8000", "Authorization": ""}
        return [light.get(f"/v1/{one}", headers=headers) for one in ("health", "ready")]

    for ending, code in [
        (".audit.jsonl", "audit_unwritable"),
        (".keys.json", "keys_unreadable"),
        ("", "gallery_unavailable"),
    ]:
        file = Path(f"{light.gallery}{ending}")
        aside = file.rename(file.with_name("aside"))
        file.mkdir()
        try:
            health, ready = probes()
            named = light.get("/v1/jobs/x", headers=bearer(tokens["verify"]))
            assert light.get("/v1/jobs/x").status_code == 404  # the token needs no file
        finally:
            file.rmdir()
            aside.rename(file)
        assert (health.status_code, ready.status_code) == (200, 503) and code in ready.text
        assert named.status_code == (503 if code == "keys_unreadable" else 404)
        assert str(file.parent) not in ready.text + named.text
    assert [one.status_code for one in probes()] == [200, 200]


def test_a_job_is_seen_only_by_its_key_and_by_administer(light, tokens):
    job = light.send_form("/v1/inspect?job=true", bearer(tokens["enrol"]), audio=CALL)
    place, other = job.headers["location"], bearer(tokens["search"])
    for method, ending in [
        ("GET", ""),
        ("DELETE", ""),
        ("GET", "/report.pdf"),
        ("GET", "/case.zip"),
    ]:
        assert "unknown_job" in light.request(method, place + ending, headers=other).text
    for scope in ("enrol", "administer"):
        assert light.get(place, headers=bearer(tokens[scope])).status_code == 200


def test_a_retrying_client_is_slowed_alone_and_all_is_recorded(light, tokens):
    def verify(audio):
        fields = {"name": "Ona", "audio": audio, "false_accept": "5%"}
        return light.send_form("/v1/verify", bearer(tokens["verify"]), **fields)

    light.send_form("/v1/speakers/Ona", bearer(tokens["enrol"]), audio=INTERVIEW)
    assert [verify(STRANGER).status_code for _ in range(6)] == [200] * 5 + [429]
    assert verify(CALL).json()["accepted"]
    light.send_form("/v1/identify", bearer(tokens["search"]), audio=CALL, false_alarm="20%")
    lines = [one for one in light.audited() if one.get("speaker") == "Ona"]
    assert [(one["event"], one["key"]) for one in lines] == [
        ("enroll", "enrol"),
        *[("verify", "verify")] * 7,
        ("identify", "search"),
    ]
    metrics = light.get("/metrics").text
    for outcome, count in {"rejected": 5, "slowed": 1, "accepted": 1}.items():
        assert f'balsas_decisions_total{{kind="verify",outcome="{outcome}"}} {count}.0' in metrics
    assert 'balsas_decision_seconds_count{kind="verify"} 6.0' in metrics and "Ona" not in metrics


def test_a_websocket_is_guarded(light):
    with pytest.raises(InvalidStatus) as refused:
        socket_to(light, origin="https://example.org")
    assert b"bad_origin" in refused.value.response.body
    with pytest.raises(InvalidStatus) as refused:
        socket_to(light, additional_headers={"X-Forwarded-Host": "example.org"})
    assert b"bad_host" in refused.value.response.body
    with socket_to(light) as socket, pytest.raises(ConnectionClosedError):
        assert "Sec-WebSocket-Extensions" not in socket.response.headers
        socket.send(bytes(2**20 + 1))
        socket.recv(30)  # with no message, unlike one that the route refuses
    own = light.base_url.netloc.decode()
    assert f"connect-src 'self' ws://{own} " in light.get("/").headers["content-security-policy"]
