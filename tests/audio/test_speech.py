import numpy as np
import pytest
import soxr
from scipy import signal

import balsas
from balsas.audio import recording
from balsas.audio.source import as_source
from support import INTERVIEW, RATE, STRANGER, samples_of, side_by_side, wav_bytes

TIME = np.arange(6 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(20 * RATE)
PITCH = 220 * 2 ** (np.array([0, 4, 7, 5, 2, 9, 7, 0, 12, 4, 2, 0])[(TIME * 2).astype(int)] / 12)
NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.2,
    "hiss": NOISE[: len(TIME)],
    "ringing": np.sin(2 * np.pi * 425 * TIME) * (TIME % 3 < 1),
    "hum": signal.square(2 * np.pi * 50 * TIME),
    "melody": sum(np.sin(2 * np.pi * k * PITCH * TIME) / k for k in range(1, 7))
    * 0.1 ** (TIME % 0.5),
    "clicks": (TIME % 0.4 < 0.002) * 1.0,
}


def measure(samples, rate=RATE):
    return balsas.inspect((samples, rate))


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_are_not_speech(name):
    assert measure(NOT_SPEECH[name]).speech_seconds == 0


def test_speech_is_found_where_it_was_put():
    speech = samples_of(STRANGER)
    found = measure(np.concatenate([0.2 * NOT_SPEECH["ringing"], speech, np.zeros(70 * RATE)]))
    intervals = found.by_channel[0].intervals
    assert intervals[0][0] == pytest.approx(6, abs=0.3)
    assert intervals[-1][1] == pytest.approx(6 + len(speech) / RATE, abs=0.8)
    assert found.speech_seconds == pytest.approx(measure(speech).speech_seconds, abs=0.3)


def test_digits_read_one_by_one_are_speech(shared):
    for speaker in sorted(path for path in (shared / "speech/digits").iterdir() if path.is_dir()):
        words = [samples_of(speaker / f"{digit}_3.flac") for digit in (4, 0, 7, 1, 9)]
        spaced = np.concatenate([np.pad(word, (0, RATE // 5)) for word in words])
        assert measure(spaced).speech_seconds > 0.5 * sum(map(len, words)) / RATE


@pytest.mark.parametrize("rate", [6000, 8000, 11_025])
def test_bandwidth_comes_from_the_samples(rate):
    narrow = soxr.resample(samples_of(INTERVIEW), RATE, rate)
    found = measure(soxr.resample(narrow, rate, 44_100), 44_100)
    assert found.bandwidth_hz == pytest.approx(rate / 2, rel=0.08)


@pytest.mark.parametrize("snr_db", [5, 15, 25])
def test_snr(snr_db):
    speech = samples_of(INTERVIEW)
    frames = speech[: len(speech) // 640 * 640].reshape(-1, 640).var(axis=1)
    active_level = np.sqrt(frames[frames > frames.max() / 1000].mean())
    noisy = speech + NOISE[: len(speech)] * active_level * 10 ** (-snr_db / 20)
    assert measure(noisy).snr_db == pytest.approx(snr_db, abs=4.5)


@pytest.mark.parametrize("rt60", [0.3, 0.8])
def test_reverberation(rt60):
    response = NOISE[:RATE] * 10 ** (-3 * TIME[:RATE] / rt60)
    response[0] = np.linalg.norm(response)
    found = measure(signal.fftconvolve(samples_of(INTERVIEW), response))
    assert found.reverberation_seconds == pytest.approx(rt60, abs=0.2)


def test_a_rounded_noise_floor_is_not_clipping():
    floor = np.random.default_rng(0).integers(-2, 3, 40 * RATE) / 2**15
    found = balsas.inspect(wav_bytes(np.r_[floor, samples_of(INTERVIEW)], subtype="PCM_16"))
    assert "clipped" not in str(found.warnings)


def test_clipping_is_measured():
    speech = samples_of(INTERVIEW)
    ceiling = np.quantile(np.abs(speech), 0.9)
    assert measure(speech).clipping < 1e-4
    assert measure(speech.clip(-ceiling, ceiling)).clipping == pytest.approx(0.08, abs=0.03)


def test_copies_of_a_channel_are_recognised():
    speech, other = samples_of(INTERVIEW), samples_of(STRANGER)
    found = measure(side_by_side(0.5 * speech, 0 * speech, -speech, other, speech + 0.2))
    assert [report.is_copy for report in found.by_channel] == [True, False, False, False, True]


def test_a_recording_too_long_to_hold_gives_the_same_blocks(monkeypatch):
    source = as_source((np.tile(samples_of(INTERVIEW), 7), RATE))
    held = list(recording.read_recording(source).distinct[0].blocks())
    monkeypatch.setattr(recording, "_HELD_SAMPLES", 40 * RATE)
    again = list(recording.read_recording(source).distinct[0].blocks())
    assert len(held) > 1
    np.testing.assert_equal([vars(block) for block in again], [vars(block) for block in held])
