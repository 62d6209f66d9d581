import itertools

import numpy as np
import pytest
import soxr

import balsas
from support import CALL, INTERVIEW, RATE, STRANGER, run_python, samples_of, side_by_side, wav_bytes


@pytest.fixture
def halves():
    return np.array_split(samples_of(INTERVIEW), 2)


def test_the_examples(accurate):
    same, other = (balsas.compare(INTERVIEW, path, method=accurate) for path in (CALL, STRANGER))
    assert other.llr < 0 < same.llr
    assert (same.method, same.warnings) == (accurate, [])


@pytest.mark.parametrize(
    "change",
    [
        lambda x: (x / 100, RATE),
        lambda x: (x * 32768, RATE),
        lambda x: ((x * 32767).astype(np.int16), RATE),
        lambda x: (x + 0.2, RATE),
        lambda x: (side_by_side(x, -x), RATE),
        lambda x: (side_by_side(0 * x, x), RATE),
        lambda x: (np.pad(x, 30 * RATE), RATE),
        lambda x: (soxr.resample(x, RATE, 44_100), 44_100),
    ],
)
def test_level_offset_layout_padding_and_rate_hardly_matter(accurate, halves, change):
    known, probe = halves
    expected = balsas.compare((known, RATE), (probe, RATE), method=accurate).score
    found = balsas.compare((known, RATE), change(probe), method=accurate)
    assert found.score == pytest.approx(expected, rel=0.15)
    assert len(found.questioned.speakers) == 1


def test_every_method_gives_a_ratio_that_prefers_the_right_voice(method, halves):
    known, probe = ((half, RATE) for half in halves)
    same, other = (balsas.compare(known, audio, method=method) for audio in (probe, STRANGER))
    # Pitch alone is too weak to speak for anybody, but it can speak against.
    assert other.llr < same.llr and (same.llr > 0 if method != "gmm:pitch" else other.llr < -2)
    assert same.method == method.partition(":")[0] and bool(same.settings) == (":" in method)


@pytest.mark.parametrize("method", ["group-delay", "group-delay:published"])
def test_the_timeline_shows_when_the_known_voice_speaks(method, halves):
    other = samples_of(STRANGER)
    call = np.concatenate([other, np.zeros(40 * RATE), halves[1]]), RATE
    speakers = balsas.compare((halves[0], RATE), call, method=method).questioned.speakers
    starts, values = np.concatenate([speaker.timeline for speaker in speakers]).T
    theirs, own = starts < len(other) / RATE - 1, starts > len(other) / RATE + 39
    assert (theirs | own).sum() >= len(starts) - 1
    assert values[own].mean() > values[theirs].mean()


def test_less_speech_gives_a_weaker_ratio(network):
    call = samples_of(CALL)
    scores = [balsas.compare(INTERVIEW, (call[:n], RATE)).score for n in (RATE, len(call))]
    assert scores[0] < scores[1]


def test_questioned_channels_are_scored_apart(accurate, halves):
    legs = side_by_side(samples_of(STRANGER), halves[1]), RATE
    result = balsas.compare((halves[0], RATE), legs, method=accurate)
    left, right = result.questioned.speakers
    assert (left.channel, right.channel) == (0, 1)
    assert left.llr < 0 < result.llr < right.llr
    assert (
        balsas.compare((halves[0], RATE), legs, method=accurate, questioned_channel=0).llr
        == left.llr
    )


def test_known_channels_with_two_voices_need_a_choice(accurate):
    legs = side_by_side(samples_of(STRANGER), samples_of(INTERVIEW)), RATE
    with pytest.raises(balsas.InputError, match="--known-channel") as caught:
        balsas.compare(legs, CALL, method=accurate)
    assert caught.value.code == "several_voices"
    chosen = balsas.compare(legs, CALL, method=accurate, known_channel=1)
    alone = balsas.compare(INTERVIEW, CALL, method=accurate)
    assert chosen.score == pytest.approx(alone.score, abs=0.5)  # a faint step may pass for a leak
    with pytest.raises(balsas.UsageError, match="no channel 2"):
        balsas.compare(legs, CALL, method=accurate, known_channel=2)


def test_two_microphones_on_one_voice_are_one_take(accurate):
    speech = samples_of(INTERVIEW)
    result = balsas.compare(
        (side_by_side(speech, np.roll(speech, 37)), RATE), CALL, method=accurate
    )
    assert result.known[0].channels == [0]
    assert result.known[0].speech_seconds < len(speech) / RATE


def test_the_order_and_repetition_of_known_takes_do_not_matter(method, halves):
    first, second = map(wav_bytes, halves)
    orders = [first, second], [second, first, second]
    assert len({balsas.compare(known, CALL, method=method).score for known in orders}) == 1


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda x: 0 * x, "no_speech"),
        (lambda x: x[:0], "too_short"),
        (lambda x: x[8000:8100], "too_short"),
        (lambda x: x[8000:12_800], "too_short"),
    ],
)
def test_no_number_without_enough_speech(method, make, code):
    bad = wav_bytes(make(samples_of(INTERVIEW)))
    for pair in ((INTERVIEW, bad), (bad, INTERVIEW), (bad, bad)):
        with pytest.raises(balsas.InputError) as caught:
            balsas.compare(*pair, method=method)
        assert caught.value.code == code


def test_a_band_far_narrower_than_any_in_training_gives_no_evidence(network):
    muffled = soxr.resample(samples_of(STRANGER), RATE, 4000), 4000
    result = balsas.compare(INTERVIEW, muffled)
    assert abs(result.llr) < 0.5
    assert "drawn toward 1" in result.warnings[0]


def test_known_recordings_of_two_people_are_not_blended(network, halves):
    with pytest.raises(balsas.InputError, match=r"stranger\.ogg: does not sound like"):
        balsas.compare([*((half, RATE) for half in halves), STRANGER], CALL)


@pytest.mark.parametrize("leak_db", [15, 30])
def test_crosstalk_does_not_put_one_caller_in_the_others_voiceprint(network, leak_db):
    first, second = samples_of(INTERVIEW), samples_of(STRANGER)
    left, right = np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))
    leak = 10 ** (-leak_db / 20)
    call = side_by_side(left + leak * np.roll(right, 800), right + leak * left), RATE
    with pytest.raises(balsas.InputError, match="--known-channel"):
        balsas.compare(call, CALL)
    speakers = balsas.compare(CALL, call).questioned.speakers
    assert speakers[0].intervals[-1][1] < len(first) / RATE + 0.4
    assert speakers[1].intervals[0][0] > len(first) / RATE - 0.4
    assert speakers[1].llr < 0 < speakers[0].llr


@pytest.mark.parametrize(
    "distort",
    [
        lambda x: (x, RATE * 0.8),
        lambda x: (x, RATE * 1.3),
        lambda x: (np.clip(50 * x / np.abs(x).max(), -1, 1), RATE),
    ],
)
def test_a_distortion_on_both_sides_does_not_make_two_people_one(network, shared, distort):
    speakers = sorted((shared / "speech/train").glob("*/"))
    clips = [
        max(folder.rglob("*.opus"), key=lambda file: file.stat().st_size) for folder in speakers
    ]
    distorted = [distort(samples_of(clip)[: 8 * RATE]) for clip in clips[:14]]
    llrs = balsas.score(list(itertools.combinations(distorted, 2))).values
    assert np.nanmax(llrs) < np.log(100) and np.nanmean(llrs) < -1


def test_a_forked_worker_can_compare_after_its_parent(network):
    script = f"""
import balsas, multiprocessing
pair = {str(INTERVIEW)!r}, {str(CALL)!r}
expected = balsas.compare(*pair)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(balsas.compare, pair).get(60) == expected)
"""
    assert run_python("-c", script).stdout == "True\n"
