import io
import json
import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.live.samples import ByteDecoder, Format
from balsas.methods.neural.embedders import ChunkEmbedder
from support import CALL, INTERVIEW, RATE, mulaw, samples_of, side_by_side, wav_bytes

MAN, OTHER_MAN, WOMAN = "1272", "174", "1462"


@pytest.fixture
def gallery(network, speech, tmp_path):
    found = balsas.Gallery(tmp_path / "voices.db", exact=True)
    found.enroll("man", (speech(MAN)[: 12 * RATE], RATE))
    return found


def follow(gallery, samples, name="man", size=160, **options):
    content = mulaw(samples)
    chunks = (content[start : start + size] for start in range(0, len(content), size))
    return list(gallery.listen(chunks, name, encoding="mulaw", **options))


def test_a_true_caller_is_accepted_as_verify_would(gallery, speech, monkeypatch):
    call, passes, plain = speech(MAN, 1)[: 9 * RATE], [], ChunkEmbedder._moments
    monkeypatch.setattr(ChunkEmbedder, "_moments", lambda *a: passes.extend(a[2]) or plain(*a))
    updates = follow(gallery, call)
    assert len(passes) == np.ceil(updates[-1].speech_seconds / 2)
    assert updates[1].decision == "accepted" and updates[-1].final and not updates[-1].alerts
    whole = gallery.verify("man", mulaw(call), encoding="mulaw")
    assert updates[-1].score == pytest.approx(whole.score, abs=0.6)
    assert follow(gallery, call, size=7) == updates == follow(gallery, call, size=10**6)


def test_an_impostor_a_replay_and_silence_are_not_accepted(gallery, speech):
    assert follow(gallery, speech(OTHER_MAN)[: 7 * RATE])[-1].reason == "somebody_else"
    replay = follow(gallery, speech(MAN)[3 * RATE : 10 * RATE])
    assert [one.kind for one in replay[-1].alerts] == ["replayed"]
    assert "accepted" not in {one.decision for one in replay}
    (silence,) = follow(gallery, np.zeros(3 * RATE))
    assert (silence.decision, silence.llr, silence.seconds) == ("undecided", None, 3)


def test_a_fraudster_who_takes_over_raises_two_alerts(gallery, speech):
    fraudster = speech(OTHER_MAN, 1)[: 12 * RATE], RATE
    gallery.enroll("fraudster", fraudster, watch_lists="fraud", metadata={"ticket": 17})
    last = follow(gallery, np.r_[speech(MAN, 1)[: 6 * RATE], speech(OTHER_MAN)[: 12 * RATE]])[-1]
    change, hit = sorted(last.alerts, key=lambda one: one.kind)
    assert last.decision == "accepted" and 6 < change.seconds < 14
    assert (hit.watch_list, hit.speaker, hit.metadata) == ("fraud", "fraudster", {"ticket": "17"})


def test_a_call_enrols_and_a_later_one_is_identified(gallery, speech):
    assert (
        follow(gallery, speech(WOMAN)[: 10 * RATE], "woman", enroll=True)[-1].enrolment.takes == 1
    )
    assert follow(gallery, speech(WOMAN, 1)[: 9 * RATE], None)[-1].speaker == "woman"
    with pytest.raises(balsas.InputError, match="needs 2 s"):
        follow(gallery, speech(OTHER_MAN)[RATE : 2 * RATE + 5000], "brief", enroll=True)


def test_the_command_reads_one_channel_of_a_wav_from_standard_input(gallery, speech):
    both = wav_bytes(side_by_side(speech(WOMAN)[: 6 * RATE], speech(MAN, 1)[: 6 * RATE]))
    command = [sys.executable, "-m", "balsas", "listen", gallery.path, "--name", "man", "-"]
    done = subprocess.run([*command, "--channel", "1"], input=both, capture_output=True)
    assert (done.returncode, json.loads(done.stdout.splitlines()[-1])["decision"]) == (
        0,
        "accepted",
    )
    with pytest.raises(balsas.UsageError, match="choose one with --channel"):
        list(gallery.listen([both], "man"))


def test_a_method_without_a_network_follows_a_long_call_in_flat_memory(tmp_path):
    gallery = balsas.Gallery(tmp_path / "voices.db", method="gmm-ubm")
    gallery.enroll("Jonas", INTERVIEW)
    call, content, held = gallery.open_call("Jonas", encoding="mulaw"), mulaw(samples_of(CALL)), []
    tracemalloc.start()
    for _ in range(16):
        updates = call.feed(content)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert updates[-1].llr > 0 and max(held[12:]) < 1.1 * max(held[8:12])


@given(
    st.sampled_from(["ULAW", "ALAW", "PCM_16", "FLOAT", "PCM_U8"]),
    st.sampled_from([8000, 16_000, 44_100]),
    st.lists(st.integers(0, 3000), max_size=6),
)
def test_any_chunks_of_a_wav_give_its_samples(subtype, rate, cuts):
    content = wav_bytes(
        np.random.default_rng(0).uniform(-0.5, 0.5, (1500, 2)), rate, subtype=subtype
    )
    decoder, edges = ByteDecoder(None), [0, *sorted(cuts), len(content)]
    parts = [decoder.feed(content[a:b]) for a, b in pairwise(edges)]
    found = np.concatenate([one for one in (*parts, decoder.feed(b"", is_last=True)) if len(one)])
    expected = soxr.resample(soundfile.read(io.BytesIO(content), dtype="float32")[0], rate, RATE)
    assert found == pytest.approx(expected, abs=1e-4)


@given(
    st.binary(max_size=80),
    st.sampled_from([b"", b"RIFF\0\0\0\0WAVE", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0"]),
)
def test_bytes_that_are_no_wav_are_refused(content, start):
    with pytest.raises(balsas.InputError):
        ByteDecoder(None).feed(start + content, is_last=True)


@pytest.mark.parametrize(("rate", "channels"), [(5999, 1), (192_001, 1), (8000, 9)])
def test_the_limits_of_a_format(rate, channels):
    with pytest.raises(balsas.InputError, match="6,000 to 192,000 Hz, and 1 to 8"):
        Format.told("s16le", rate, channels)
