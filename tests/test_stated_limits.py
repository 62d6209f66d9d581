"""Limits that the manual states, just past them. comparison/test_limits.py has the others."""

import asyncio
import io
import sqlite3
import threading
import zipfile
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import balsas
from balsas.archive import announcements
from balsas.audio.fingerprint import Fingerprint
from balsas.case.population import check_returning
from balsas.formats.transcript_lines import without_notes
from balsas.live.call import Call
from balsas.live.results import Alert
from balsas.server import admission
from balsas.server import jobs as queues
from balsas.server.calls import Calls
from balsas.server.errors import RefusalError
from balsas.server.job import time_in
from balsas.server.keys import Key
from balsas.server.limits import Limits, RateLimit
from balsas.server.routes import live
from balsas.store import database
from support import RATE, STRANGER, wav_bytes

ONE, OTHER = Key("one", ("search",)), Key("other", ("search",))
RESULT = SimpleNamespace(to_dict=lambda: {"llr": 0})


def test_files_joined_in_one():
    with pytest.raises(balsas.InputError, match="over 10,000 files"):
        balsas.inspect(wav_bytes(np.zeros(RATE // 100)) * 10_001)


def test_an_unpacked_workbook(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "trials.xlsx", "w") as parts:
        parts.writestr("xl/workbook.xml", "")
        parts.getinfo("xl/workbook.xml").file_size = 2**30 + 1  # as its directory will state
    with pytest.raises(balsas.InputError, match="1 GiB, unpacked"):
        balsas.score(path)


def test_a_note_in_parentheses():
    assert without_notes("so (a b c d e f) yes") == "so yes"
    assert without_notes(speech := "so (a b c d e f g) yes") == speech


@pytest.mark.parametrize(
    ("count", "different", "cause"), [(99, 26, "has 99 words"), (100, 24, "only 24 different")]
)
def test_the_words_of_a_transcript(count, different, cause):
    terms = [f"z{letter}z" for letter in "abcdefghijklmnopqrstuvwxyz"[:different]]
    shuffled = np.random.default_rng(0).permutation
    words = [word for _ in range(5) for word in [terms[0], *shuffled(terms[1:])]]
    text = " ".join(words[:count]).encode()
    with pytest.raises(balsas.InputError, match=cause):
        balsas.compare(io.BytesIO(text), io.BytesIO(text), method="word-frequency")


def test_the_returning_speakers_of_a_case():
    visits = dict.fromkeys("abcdefghijklmnopqrst", 2)
    check_returning("people", visits)
    with pytest.raises(balsas.InputError, match="19 of 20 speakers"):
        check_returning("people", visits | {"a": 1})


def test_the_announcements_of_an_archive(monkeypatch):
    def learnt(known):
        added = []
        stored = SimpleNamespace(
            recent_fingerprints=lambda *_: ({1: Fingerprint({0: np.ones(300, "u4")})}, [1]),
            announcements=lambda _: [None] * known,
            add_announcement=lambda _, own: added.append(own),
        )
        monkeypatch.setattr(announcements, "recordings", stored)
        announcements.learn(None)
        return known + len(added)

    monkeypatch.setattr(announcements, "played_in", lambda *_: False)
    monkeypatch.setattr(announcements, "_recurring", lambda *_: [(0, 0, 2)])
    assert learnt(199) == learnt(200) == 200


def test_the_wait_for_another_writer(tmp_path, monkeypatch):
    assert database._PATIENCE_SECONDS == 5 * 60
    monkeypatch.setattr(database, "_PATIENCE_SECONDS", 0.01)
    (gallery := balsas.Gallery(tmp_path / "g", method="vq")).enroll("Ona", STRANGER)
    with closing(sqlite3.connect(tmp_path / "g")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        with pytest.raises(balsas.UnavailableError) as refused:
            gallery.rename("Ona", "Jonas")
    assert refused.value.code == "gallery_busy"


def test_the_alerts_of_a_call():
    call = SimpleNamespace(_alerts=[])
    for second in range(101):
        Call._note(call, [Alert("speaker_changed")], second)
    assert len(call._alerts) == 100 and call._alerts[-1].seconds == 100


def test_the_name_of_a_key(tmp_path):
    (keys := balsas.Keys(tmp_path / "g")).add("a" * 64, "verify")
    with pytest.raises(balsas.UsageError, match="1 to 64"):
        keys.add("a" * 65, "verify")


def test_a_burst_of_requests(monkeypatch):
    monkeypatch.setattr("balsas.server.limits.time", SimpleNamespace(monotonic=lambda: 0.0))
    limit, answered = RateLimit(Limits().rate), 0
    with pytest.raises(RefusalError, match="500 a second"):
        while answered < 1002:
            limit.check("one")
            answered += 1
    assert answered >= 1000  # rounding may let in one more
    limit.check("other")


def test_uploads_in_hand():
    queue = admission.UploadQueue(Limits().queue)
    for key, places in (("one", 64), ("other", 8)):
        for _ in range(places):
            queue.enter(admission.Arrival(None), key)
        with pytest.raises(RefusalError, match="full"):
            queue.enter(admission.Arrival(None), key)


def test_live_calls():
    calls = Calls(Limits().calls)
    with ExitStack() as held:
        for key, places in (("one", 100), ("other", 13)):  # an eighth, rounded up
            for _ in range(places):
                held.enter_context(calls.holding(key))
            with pytest.raises(RefusalError, match="100 calls"):
                held.enter_context(calls.holding(key))


@pytest.fixture
def waits(monkeypatch):
    """Makes every timeout run out at once, and lists the seconds that were asked for."""
    asked, timeout = [], asyncio.timeout
    monkeypatch.setattr(asyncio, "timeout", lambda seconds: asked.append(seconds) or timeout(0))
    return asked


async def silence():
    await asyncio.Event().wait()


def test_silence_during_an_upload(waits):
    assert asyncio.run(admission.Arrival(silence).receive()) == {"type": "http.disconnect"}
    assert waits == [30]


class SilentSocket:
    app = SimpleNamespace(state=SimpleNamespace(service=None))
    receive = staticmethod(silence)

    async def accept(self):
        pass

    async def send_json(self, message):
        self.told = message

    async def close(self, code):
        self.code = code


def test_silence_before_a_call(waits):
    asyncio.run(live.listen(socket := SilentSocket()))
    assert (waits, socket.told["error"]["code"], socket.code) == ([5], "too_slow", 1008)


def test_silence_during_a_call(waits):
    session = SimpleNamespace(open=lambda: None, close=lambda: None)
    with pytest.raises(RefusalError, match="nothing came for 30 s"):
        asyncio.run(live._follow(SilentSocket(), session))


@pytest.mark.parametrize(("is_case", "at_once"), [(True, 1), (False, 3)])
def test_jobs_waiting_or_running(is_case, at_once, tmp_path):
    def work(_):
        begun.release()
        return release.wait() and RESULT

    begun, release = threading.Semaphore(0), threading.Event()
    with closing(queues.Jobs(tmp_path, Limits(), work)) as jobs, ExitStack() as stack:
        stack.callback(release.set)
        start = partial(jobs.start, ONE, "", "", work, ExitStack())
        start = partial(jobs.start_case, ONE, "", lambda _: None) if is_case else start
        for _ in range(8):
            start()
        with pytest.raises(RefusalError, match="8 jobs"):
            start()
        assert all(begun.acquire(timeout=60) for _ in range(at_once))
        assert sum(job.status.state == "running" for job in jobs.visible_to(ONE)) == at_once


def test_the_results_that_are_kept(tmp_path, monkeypatch):
    def kept(**later):
        monkeypatch.setattr(queues, "time_in", lambda span: time_in(span + timedelta(**later)))
        jobs.sweep()
        return len(jobs.visible_to(ONE)), len(jobs.visible_to(OTHER))

    with closing(queues.Jobs(tmp_path, Limits(), lambda _: RESULT)) as jobs:
        for key in [OTHER, *[ONE] * 101]:
            jobs.get(key, jobs.start(key, "", "", lambda _: RESULT, ExitStack()).id).future.result()
        jobs.get(OTHER, jobs.start_case(OTHER, "", lambda _: None).id).future.result()
        assert kept() == kept(minutes=50) == (100, 2)
        assert kept(minutes=61) == kept(days=29.9) == (0, 1)
        assert kept(days=30, minutes=1) == (0, 0)
