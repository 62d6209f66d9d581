"""Several voices in one channel: finding them, scoring them, and keeping them apart."""

import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from pyannote.core import Annotation, Segment
from pyannote.metrics.diarization import DiarizationErrorRate

import balsas
from support import INTERVIEW, RATE, run_balsas, side_by_side

MEN, WOMAN = ("1272", "2428", "251"), "1462"


@pytest.fixture
def talk(speech, tmp_path):
    def talk(*turns):
        """A file of (speaker, seconds) in order, and its true turns."""
        edges = np.cumsum([0, *(seconds for _, seconds in turns)])
        truth = [(a, b, who) for (a, b), (who, _) in zip(pairwise(edges), turns, strict=True)]
        parts = [speech(who)[int(a * RATE) : int(b * RATE)] for a, b, who in truth]
        soundfile.write(tmp_path / "the talk.wav", np.concatenate(parts), RATE)
        return tmp_path / "the talk.wav", truth

    return talk


def error_rate(truth, result):
    sides = Annotation(), Annotation()
    found = [(turn.start, turn.end, turn.speaker) for turn in result.turns]
    for side, turns in zip(sides, (truth, found), strict=True):
        for start, end, who in turns:
            side[Segment(start, end)] = who
    return DiarizationErrorRate(collar=0.5)(*sides, uem=Segment(0, result.seconds))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_voices_of_one_sex_are_counted_and_placed(network, talk, count):
    path, truth = talk(*[(who, 4) for who in MEN[:count]] * 3)
    result = balsas.diarize(path)
    assert [voice.name for voice in result.speakers] == [f"voice-{n + 1}" for n in range(count)]
    assert error_rate(truth, result) < 0.15


def test_without_the_network_the_built_in_method_stands_in(talk):
    path, truth = talk(*[(MEN[0], 6), (WOMAN, 6)] * 3)
    result = balsas.diarize(path)
    assert (result.method, len(result.speakers)) == ("gmm-ubm", 2)
    assert "less accurate" in result.warnings[0] and error_rate(truth, result) < 0.15


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_given_count_is_kept(network, talk, count):
    path, _ = talk(*[(who, 4) for who in MEN] * 2)
    assert len(balsas.diarize(path, speakers=count).speakers) == count


def test_a_much_quieter_person_is_not_dropped(network, material):
    assert [
        len(balsas.diarize(material / name).speakers) for name in ("talk.flac", "call.wav")
    ] == [2, 1]


def test_a_voice_keeps_its_label_over_many_stretches(network, speech):
    order = [MEN[0], MEN[1], MEN[2], MEN[1], MEN[2], MEN[0]]
    result = balsas.diarize((np.concatenate([speech(who)[: 50 * RATE] for who in order]), RATE))
    at = [next(t.speaker for t in result.turns if t.end > 50 * i + 20) for i in range(6)]
    assert at == [f"voice-{n}" for n in (1, 2, 3, 2, 3, 1)] and len(result.speakers) == 3


def test_two_microphones_give_each_turn_once_and_two_legs_give_both(network, speech):
    first, second = (speech(who)[: 10 * RATE] for who in MEN[:2])
    both = np.concatenate([first, second])
    assert len(balsas.diarize((side_by_side(both, np.roll(both, 37)), RATE)).speakers) == 2
    legs = balsas.diarize((side_by_side(first, np.r_[0 * first, second]), RATE))
    assert [voice.channel for voice in legs.speakers] == [0, 1]


@pytest.mark.parametrize("method", ["neural", "gmm-ubm", "vq"])
def test_the_known_voice_is_found_among_others(network, speech, talk, method):
    path, _ = talk(*[(WOMAN, 8), (MEN[0], 5)] * 3)
    result = balsas.compare((speech(MEN[0], 1)[: 30 * RATE], RATE), path, method=method)
    other, own = result.questioned.speakers
    assert other.llr < 0 < result.llr < own.llr
    assert own.intervals[0][0] == pytest.approx(8, abs=1)


def test_the_published_top_half_rule_takes_the_conversation_whole(talk):
    path, _ = talk(*[(WOMAN, 8), (MEN[0], 5)] * 3)
    result = balsas.compare(INTERVIEW, path, method="group-delay:published")
    assert len(result.questioned.speakers) == 1


def test_an_interview_needs_a_choice_of_voice(network, speech, talk, tmp_path):
    path, truth = talk(*[(MEN[1], 4), (MEN[0], 8)] * 3)
    probe = speech(MEN[0], 1)[: 10 * RATE], RATE
    with pytest.raises(
        balsas.InputError, match=r"--known-speaker.*voice-1 .* 0:00-.*voice-2"
    ) as caught:
        balsas.compare(path, probe)
    assert caught.value.code == "several_voices"
    assert balsas.compare(path, probe, known_speaker=1).llr < 0
    assert balsas.compare(path, probe, known_speaker="Voice 2").llr > 0
    with pytest.raises(balsas.UsageError, match="has no voice '3'"):
        balsas.compare(path, probe, known_speaker=3)

    labels = tmp_path / "labels.txt"
    labels.write_text("".join(f"{a}\t{b}\tMan {who}\n" for a, b, who in truth))
    with pytest.raises(balsas.InputError, match="names several speakers"):
        balsas.compare(path, probe, known_labels=labels)
    result = balsas.compare(path, probe, known_labels=labels, known_speaker=f"man {MEN[0]}")
    assert result.llr > 0 and all(4 <= a % 12 < 12 for a, _ in result.known[0].intervals)
    voices = balsas.compare(probe, path, questioned_labels=labels).questioned.speakers
    assert {voice.name: voice.llr > 0 for voice in voices} == {"Man 2428": False, "Man 1272": True}
    with pytest.raises(balsas.InputError, match="reaches to 36"):
        balsas.compare(probe, path, known_labels=labels)


def test_a_brief_other_voice_is_left_out_of_the_voiceprint(network, talk):
    path, _ = talk((MEN[0], 14), (WOMAN, 2.4), (MEN[0], 14))
    result = balsas.compare(path, INTERVIEW)
    assert not any(start < 15.2 < end for start, end in result.known[0].intervals)
    assert "left out of the voiceprint" in result.warnings[0]


def test_two_brief_voices_of_one_length_are_no_known_speaker(network, talk):
    path, _ = talk((MEN[0], 3), (WOMAN, 3))
    with pytest.raises(balsas.InputError, match="more than one voice"):
        balsas.compare(path, INTERVIEW)


def test_labels_that_span_two_people_are_refused_and_never_overwritten(network, talk, tmp_path):
    path, _ = talk(*[(MEN[0], 6), (WOMAN, 6)] * 2)
    (tmp_path / "mine.txt").write_text("0\t24\tsuspect\n")
    with pytest.raises(balsas.InputError, match="narrower labels"):
        balsas.compare(path, INTERVIEW, known_labels=tmp_path / "mine.txt")
    with pytest.raises(balsas.UsageError, match="exists"):
        balsas.diarize(path, output=tmp_path / "mine.txt")


def test_one_rttm_serves_a_whole_list(network, speech, talk, tmp_path):
    path, truth = talk(*[(MEN[1], 4), (MEN[0], 8)] * 2)
    rows = (f"SPEAKER the_talk 1 {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for a, b, who in truth)
    (tmp_path / "all.rttm").write_text("".join(rows))
    probe = speech(MEN[0], 1)[: 10 * RATE], RATE
    options = {"known_labels": tmp_path / "all.rttm", "known_speaker": MEN[0]}
    result = balsas.score([(path, probe), (INTERVIEW, probe)], **options)
    assert result.values[0] > 0 and [error.code for error in result.refusals] == ["bad_labels"]


def test_the_command_writes_labels_a_picture_and_each_voice(network, speech, talk, tmp_path):
    path, _ = talk(*[(MEN[0], 5), (MEN[1], 5)] * 2)
    fields = run_balsas("diarize", path).stdout.splitlines()[0].split()
    assert (fields[:3], fields[7], len(fields)) == (["SPEAKER", "the_talk", "1"], "voice-1", 10)
    outputs = (
        "-o",
        tmp_path / "a.TextGrid",
        "--plot",
        tmp_path / "a.svg",
        "--export",
        tmp_path / "voices",
    )
    result = json.loads(run_balsas("diarize", path, *outputs, "--json").stdout)
    grid, picture, *voices = result["written"]
    assert "voice-2" in (tmp_path / "a.svg").read_text() and picture.endswith("a.svg")
    known = speech(MEN[1], 1)[: 20 * RATE], RATE
    assert [balsas.compare(known, voice).llr > 0 for voice in voices] == [False, True]
    assert balsas.compare(path, known, known_labels=grid, known_speaker="voice-2").llr > 0
    assert run_balsas("diarize", path, "-o", path).returncode == 2
