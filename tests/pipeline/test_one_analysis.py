"""Every command finds the same voices, whatever the method, and each of them once."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

import balsas
from balsas.pipeline.voices import odd_ones_out
from balsas.simulation.codecs import GSM, transmit
from balsas.simulation.rooms import room_response
from support import INTERVIEW, RATE, side_by_side

MEN, WOMAN = ("1272", "2428", "251"), "1462"

pytestmark = pytest.mark.usefixtures("network")


@pytest.fixture
def two_men(speech):
    """Turns of 5 s each."""
    turns = [speech(MEN[turn % 2])[5 * turn * RATE :][: 5 * RATE] for turn in range(4)]
    return np.concatenate(turns), RATE


@pytest.fixture
def interrupted(speech):
    """A man talks until 14 s, and a woman from 10 s."""
    tracks = speech(MEN[0])[: 14 * RATE], np.pad(speech(WOMAN)[: 12 * RATE], (10 * RATE, 0))
    return side_by_side(*tracks).sum(axis=1), RATE


def seconds_within(intervals, start, end):
    return sum(max(min(b, end) - max(a, start), 0) for a, b in intervals)


def in_a_room(samples, seed):
    response = room_response(0.4, 3, np.random.default_rng(seed))
    heard = fftconvolve(samples, response)[: len(samples)]
    return heard * samples.std() / heard.std()


def test_a_number_means_one_voice_for_every_method_and_precision(two_men, tmp_path):
    chosen = [
        balsas.compare(two_men, INTERVIEW, known_speaker=2, method=method)
        for method in ("neural", "gmm-ubm", "vq")
    ]
    assert len({str(one.known[0].intervals) for one in chosen}) == 1
    assert {one.diarizer for one in chosen} == {"neural+segmentation"}
    shown = balsas.diarize(two_men, method="gmm-ubm").speakers[1]
    assert shown.speech_seconds == chosen[0].known[0].speech_seconds
    (take,) = balsas.Gallery(tmp_path / "g").enroll("A", two_men, known_speaker=2).added
    assert (take.speech_seconds, take.diarizer) == (shown.speech_seconds, "neural+segmentation")


def test_marks_narrow_a_voice_and_keep_its_name(two_men, tmp_path):
    (marks := tmp_path / "marks.txt").write_text("6\t20\n")
    voices = balsas.compare(INTERVIEW, two_men, questioned_labels=marks).questioned.speakers
    starts = {one.name: one.intervals[0][0] for one in voices}
    assert starts == pytest.approx({"voice-1": 10.5, "voice-2": 6}, abs=1)
    known = balsas.compare(two_men, INTERVIEW, known_labels=marks, known_speaker=1).known[0]
    assert known.intervals == voices[0].intervals


def test_overlap_is_shown_and_kept_out_of_voiceprints(interrupted, tmp_path):
    found = balsas.diarize(interrupted)
    assert seconds_within(found.overlaps, 10, 14) > 2 > 4 * seconds_within(found.overlaps, 0, 10)
    assert [seconds_within(one.intervals, 10, 14) > 2 for one in found.speakers] == [True, True]
    for voice in balsas.compare(INTERVIEW, interrupted).questioned.speakers:
        assert seconds_within(voice.intervals, 10, 14) < 1.5
    (labels := tmp_path / "labels.txt").write_text("0\t14\tman\n")
    known = balsas.compare(interrupted, INTERVIEW, known_labels=labels).known[0]
    assert seconds_within(known.intervals, 10, 14) < 1.5


def test_what_labels_show_to_overlap_is_left_out_however_much_it_is(two_men, tmp_path):
    (labels := tmp_path / "labels.txt").write_text("0\t5\tfirst\n2\t10\tsecond\n")
    known = balsas.compare(two_men, INTERVIEW, known_labels=labels, known_speaker="first").known[0]
    assert known.intervals[-1][1] <= 2


def test_a_missing_model_is_named_and_one_voice_needs_none(interrupted, monkeypatch):
    monkeypatch.delenv("BALSAS_SEGMENTATION")
    found = balsas.diarize(interrupted)
    assert found.diarizer == "neural" and "model fetch" in found.warnings[0]
    monkeypatch.setenv("BALSAS_SEGMENTATION", str(INTERVIEW))
    assert balsas.compare(INTERVIEW, INTERVIEW).diarizer == "neural"
    with pytest.raises(balsas.UnavailableError, match="not a usable segmentation model"):
        balsas.diarize(interrupted)


@pytest.mark.parametrize("method", ["neural", "vq"])
def test_known_files_must_support_one_person_unless_forced(speech, method):
    first, again, second, more = (
        (speech(who, session)[: 8 * RATE], RATE) for who in MEN[:2] for session in (0, 1)
    )
    balsas.compare([first, again], INTERVIEW, method=method)
    with pytest.raises(balsas.InputError, match="--force") as caught:
        balsas.compare([first, again, second, more], INTERVIEW, method=method)
    assert caught.value.code == "several_voices"
    assert len(balsas.compare([first, second], INTERVIEW, method=method, force=True).known) == 2


def test_one_weak_pair_does_not_part_a_group():
    llrs = np.array([[0, 6, -1, -3], [6, 0, 5, -2], [-1, 5, 0, 1], [-3, -2, 1, 0]])
    assert odd_ones_out(llrs, 0) == [3]


def test_a_person_whose_line_changes_stays_one_voice(speech):
    samples = speech(MEN[0])
    parts = in_a_room(samples[: 10 * RATE], 0), transmit(samples[10 * RATE : 20 * RATE], GSM)
    assert len(balsas.diarize((np.concatenate(parts), RATE)).speakers) == 1


def test_busy_tracks_a_mix_and_a_loudspeaker_give_each_person_once(speech):
    first, second = speech(MEN[0])[: 10 * RATE], speech(WOMAN)[: 10 * RATE]
    early, late = np.r_[first, 0 * second], np.r_[0 * first, second]
    layouts = [
        ([first, second], [0, 1]),
        ([early + late, early, late], [1, 2]),
        ([early + 0.7 * in_a_room(late, 0), late], [0, 1]),
    ]
    for channels, expected in layouts:
        found = balsas.diarize((side_by_side(*channels), RATE))
        assert [voice.channel for voice in found.speakers] == expected
    microphones = side_by_side(*(in_a_room(early + late, seed) for seed in (1, 2)))
    assert len(balsas.diarize((microphones, RATE)).speakers) == 2
