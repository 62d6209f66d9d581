import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.features.voicing import pitch
from balsas.simulation import spectra
from balsas.simulation.distortions import FAMILIES, distort
from balsas.simulation.rooms import from_direct_path, reverberation_seconds
from balsas.simulation.voices import shift_voice
from support import INTERVIEW, RATE, samples_of


@pytest.fixture(scope="module")
def speech():
    return samples_of(INTERVIEW)[RATE : 3 * RATE]


@given(st.integers(1, 3000), st.sampled_from([256, 512]))
def test_synthesis_undoes_analysis(length, size):
    samples = np.pad(np.random.default_rng(length).standard_normal(length), size)
    rebuilt = spectra.synthesise(spectra.analyse(samples, size), len(samples))
    assert rebuilt == pytest.approx(samples, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_stands_for_one_channel_that_changes_speech_and_bears_silence(family, speech):
    for seed in range(len(FAMILIES[family])):
        heard = distort(speech, family, seed)
        assert np.array_equal(heard, distort(speech, family, seed))
        assert np.abs(heard).max() == pytest.approx(0.7, abs=0.01)
        assert len(heard) != len(speech) or np.corrcoef(heard, speech)[0, 1] < 0.999
        assert np.isfinite(distort(0 * speech, family, seed)).all()


def test_a_whisper_has_no_pitch(speech):
    voiced = [
        np.isfinite(pitch(one, RATE)).mean() for one in (speech, distort(speech, "whisper", 0))
    ]
    assert voiced[1] < voiced[0] / 3


@pytest.mark.parametrize("factor", [0.8, 1.6])
def test_a_shifted_voice_has_that_pitch_and_its_old_length(speech, factor):
    shifted = shift_voice(speech, factor, 1)
    before, after = (np.nanmedian(pitch(one, RATE, low=60)) for one in (speech, shifted))
    assert after / before == pytest.approx(factor, rel=0.06)
    assert len(shifted) == pytest.approx(len(speech), rel=0.05)


@pytest.mark.parametrize("rt60", [0.3, 0.9])
def test_the_reverberation_time_of_an_exponential_decay(rt60):
    time = np.arange(2 * RATE) / RATE
    response = np.random.default_rng(0).standard_normal(len(time)) * 10 ** (-3 * time / rt60)
    delayed = from_direct_path(np.pad(response, (500, 0)))
    assert reverberation_seconds(delayed) == pytest.approx(rt60, rel=0.1)


def test_high_and_unsteady_speech_is_speech(shared):
    """Praat raises the pitch here, in a way that training never did."""
    import parselmouth

    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    heard = []
    for file in sorted((shared / "speech/cohort").glob("*.opus"))[:16]:
        sound = parselmouth.Sound(samples_of(file)[: 4 * RATE].astype(float), RATE)
        raised = parselmouth.praat.call(sound, "Change gender", 75, 600, 1.15, 650, 1.5, 1.2)
        heard += read_recording(as_source((raised.values[0], RATE))).distinct
    assert sum(speech.condition.speech_seconds >= 0.5 for speech in heard) >= 15
