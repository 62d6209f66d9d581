"""Live calls and watch-lists through the server."""

import json
import time
from contextlib import ExitStack, contextmanager

import pytest
from websockets.sync.client import connect

import balsas
from serving import TOKEN, serving
from support import CALL, INTERVIEW, STRANGER, mulaw, samples_of


@contextmanager
def dial(server, **start):
    address = server.base_url.join("/v1/listen").copy_with(scheme="ws")
    with connect(str(address), proxy=None) as socket:
        socket.send(json.dumps({"token": TOKEN, "encoding": "mulaw", **start}))
        yield socket


def answer(socket):
    return json.loads(socket.recv(60))


def test_a_call_over_a_socket_gets_the_updates_of_one_in_python(server):
    server.send_form("/v1/speakers/Jonas", audio=INTERVIEW, watch_list="fraud", meta="ticket=7")
    content = mulaw(samples_of(CALL))
    with dial(server, name="Jonas", false_accept="2%") as socket:
        assert answer(socket) == {"ready": True}
        for start in range(0, len(content), 160):
            socket.send(content[start : start + 160])
        socket.send("end")
        updates = [json.loads(message) for message in socket]
    own = balsas.Gallery(server.gallery, exact=True).listen([content], "Jonas", encoding="mulaw")
    assert [one["score"] for one in updates] == pytest.approx([one.score for one in own], abs=1e-3)
    assert updates[-1]["final"] and updates[-1]["decision"] == "accepted"
    assert updates[-1]["alerts"][0]["metadata"] == {"ticket": "7"}
    logged = server.gallery.with_name("voices.db.audit.jsonl").read_text().splitlines()[-1]
    assert json.loads(logged)["alerts"] == ["fraud"]
    server.delete("/v1/watch-lists/fraud")


def test_watch_lists_and_pages(server):
    for name, audio in ("Žydrūnas", INTERVIEW), ("Petras", STRANGER):
        server.send_form(f"/v1/speakers/{name}", audio=audio)
    lists = server.send_form("/v1/watch-lists/a b", add="Žydrūnas", false_alarm="2%").json()
    assert lists["watch_lists"] == [{"name": "a b", "false_alarm": 0.02, "speakers": 1}]
    found = server.send_form("/v1/identify", audio=CALL, watch_list="a b").json()
    assert [one["name"] for one in found["candidates"]] == [found["alerts"][0]["speaker"]]
    page = server.get("/v1/speakers?limit=1").json()
    assert (page["total"], page["next"]) == (2, "Petras")
    for query in "after=Petras", "find=ZYDRU", "watch_list=a b":
        (speaker,) = server.get(f"/v1/speakers?{query}").json()["speakers"]
        assert speaker["name"] == "Žydrūnas"
    assert server.delete("/v1/watch-lists/a b").json()["watch_lists"] == []


def test_a_call_past_the_limit_is_refused_and_a_dropped_one_leaves_nothing(tmp_path):
    with serving(tmp_path / "voices.db", "--method", "gmm-ubm", "--max-calls", 2) as server:
        with ExitStack() as stack:
            for name in "ab":
                socket = stack.enter_context(dial(server, name=name, enroll=True))
                assert answer(socket) == {"ready": True}
            socket.send(mulaw(samples_of(CALL)))
            assert answer(socket)["speech_seconds"] > 0
            assert answer(stack.enter_context(dial(server)))["error"]["code"] == "busy"
        for _ in range(200):
            if "balsas_calls 0.0" in (metrics := server.get("/metrics").text):
                break
            time.sleep(0.05)
        assert "balsas_calls 0.0" in metrics
        assert server.get("/v1/speakers").json()["speakers"] == []
        with dial(server, name="a", enroll=True, encoding="morse") as socket:
            assert "morse" in answer(socket)["error"]["message"]
