"""Audio that two recordings have in common is no evidence."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile

import balsas
from balsas.simulation.codecs import GSM, TELEPHONE_CODECS, encode
from support import RATE

ANNOUNCER, FIRST, SECOND, THIRD = "1462", "1272", "2428", "251"
OPUS = TELEPHONE_CODECS[9]

pytestmark = pytest.mark.usefixtures("network")


@pytest.fixture
def call(speech):
    def call(who, announced, codec=GSM, session=0, seconds=6):
        parts = speech(ANNOUNCER)[: int(announced * RATE)], speech(who, session)[: seconds * RATE]
        return encode(np.concatenate(parts), codec)

    return call


@pytest.mark.parametrize("announced", [2, 12])
def test_the_callers_are_compared_without_the_announcement(call, announced):
    known, other = call(FIRST, announced), call(SECOND, announced, OPUS)
    same = call(FIRST, announced, OPUS, session=1)
    results = [balsas.compare(known, one) for one in (other, same)]
    assert results[0].llr < 0 < results[1].llr
    assert results[0].known[0].intervals[0][0] >= announced - 0.3
    assert [one.code for one in results[0].findings].count("shared_audio") == 2
    listed = balsas.score([(known, other), (known, same)], exact=True)
    assert listed.values == pytest.approx([one.llr for one in results], abs=0.3)
    assert not listed.refusals


def test_an_announcement_does_not_make_two_known_callers_one(call):
    with pytest.raises(balsas.InputError, match="does not sound like"):
        balsas.compare([call(FIRST, 8), call(SECOND, 8)], call(THIRD, 0))


def test_an_excerpt_is_refused_and_a_copy_is_named(speech):
    whole = speech(FIRST)[: 12 * RATE]
    known, excerpt = (whole, RATE), encode(whole[3 * RATE : 8 * RATE], GSM)
    with pytest.raises(balsas.InputError) as caught:
        balsas.compare(known, excerpt)
    assert caught.value.code == "shared_audio"
    among_others = np.r_[speech(SECOND)[: 8 * RATE], whole[: 6 * RATE]], RATE
    with pytest.raises(balsas.InputError, match="the known speaker's speech at 0:00-0:06"):
        balsas.compare(known, among_others)
    assert np.isnan(balsas.score([(known, among_others)]).values[0])
    copy = encode(whole, OPUS)
    result = balsas.compare(known, copy)
    assert result.llr > 0 and [one.code for one in result.findings] == ["same_recording"]
    listed = balsas.score([(known, excerpt), (known, copy)])
    assert np.isnan(listed.values[0]) and listed.values[1] > 0
    assert [error.code for error in listed.refusals] == ["shared_audio"]


def test_enrolled_audio_is_a_replay_until_its_take_is_erased(speech, tmp_path):
    gallery, enrolled = balsas.Gallery(tmp_path / "g"), speech(FIRST)[: 20 * RATE]
    gallery.enroll("A", (speech(FIRST, 1)[: 20 * RATE], RATE))
    (take,) = gallery.enroll("A", (enrolled, RATE)).added
    excerpt = encode(enrolled[5 * RATE : 12 * RATE], OPUS)
    hidden = np.r_[enrolled[: 6 * RATE], speech(SECOND)[: 2 * RATE]], RATE
    gallery.export(tmp_path / "export")
    (copy := balsas.Gallery(tmp_path / "copy")).import_from(tmp_path / "export")
    for audio in ((enrolled, RATE), excerpt, hidden):
        for found in (gallery.verify("A", audio), copy.verify("A", audio)):
            assert (found.accepted, found.reason, found.llr) == (False, "replayed", 0)

    with closing(sqlite3.connect(gallery.path)) as connection:
        query = "SELECT data FROM arrays JOIN takes ON arrays.id = arrays WHERE takes.id = ?"
        (blob,) = connection.execute(query, (take.id,)).fetchone()
    assert len(blob) < 800 * 20  # bytes a second, with the voice's features
    gallery.remove("A", take=take.id)
    assert blob[-3000:-2900] not in gallery.path.read_bytes()
    assert gallery.verify("A", excerpt).reason != "replayed"


def test_a_gallery_weighs_the_caller_after_an_announcement(call, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g")
    gallery.enroll("A", call(FIRST, 2, seconds=20))
    assert gallery.verify("A", call(FIRST, 2, session=1, seconds=15)).llr > 2
    stranger = gallery.identify(call(SECOND, 2, seconds=2))
    assert stranger.speaker is None and stranger.voices[0].intervals[0][0] > 1.7


def test_takes_are_enrolled_without_the_announcement_that_they_share(call, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g")
    with pytest.raises(balsas.InputError, match="does not sound like"):
        gallery.enroll("A", [call(FIRST, 8), call(SECOND, 8)])
    assert gallery.enroll("A", [call(FIRST, 8), call(FIRST, 8, session=1)]).speech_seconds < 12
    assert gallery.enroll("A", call(FIRST, 8, session=2)).speech_seconds < 18


def test_an_archive_learns_its_announcement(call, speech, tmp_path):
    (folder := tmp_path / "calls").mkdir()
    for who in (FIRST, SECOND, THIRD):
        (folder / f"{who}.wav").write_bytes(call(who, 5))
    archive = balsas.Archive(tmp_path / "a", threads=1)
    done = archive.index(folder)
    assert (done.indexed, done.voices) == (3, 3) and "announcement" in done.warnings[0]
    (folder / "later.ogg").write_bytes(call(FIRST, 5, OPUS, session=1))
    assert archive.index(folder).voices == 1 and archive.check().warnings == []
    assert archive.search((speech(ANNOUNCER)[10 * RATE : 30 * RATE], RATE)).hits == []
    (group,) = archive.recurring().speakers
    assert {hit.path for hit in group.hits} == {str(folder / n) for n in ("later.ogg", "1272.wav")}
    assert archive.search(call(SECOND, 5, session=1)).hits[0].path.endswith("2428.wav")


def test_copies_of_one_call_are_no_announcement(speech, tmp_path):
    (folder := tmp_path / "calls").mkdir()
    for seconds in (4, 6, 8, 10):
        soundfile.write(folder / f"{seconds}.wav", speech(FIRST)[: seconds * RATE], RATE)
    assert balsas.Archive(tmp_path / "a", threads=1).index(folder).voices == 4
