import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas.audio.fingerprint import Fingerprint, find_matches
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.dsp.framing import moving_mean
from balsas.simulation.codecs import TELEPHONE_CODECS, WIDEBAND_CODECS, transmit
from support import CALL, INTERVIEW, RATE, STRANGER, samples_of


def fingerprint(samples):
    return Fingerprint.of(read_recording(as_source((samples, RATE))).distinct)


def random_codes(seed, count):
    return np.random.default_rng(seed).integers(1, 2**32, count, np.uint32)


@given(st.integers(0, 5000), st.integers(0, 5000), st.integers(150, 900), st.booleans())
def test_a_planted_stretch_is_found_where_it_lies(there, here, length, thorough):
    reference, probe = random_codes(1, 6000), random_codes(2, 6000)
    flips = random_codes(3, length) & random_codes(4, length) & random_codes(5, length)
    probe[here : here + length] = reference[there : there + length] ^ flips
    references = [Fingerprint({3: own}) for own in (random_codes(6, 777), reference)]
    none, matches = find_matches(references, Fingerprint({1: probe}), thorough=thorough)
    assert not none and matches
    assert matches == find_matches(references[1:], Fingerprint({1: probe}), thorough=thorough)[0]
    for found, start in zip(matches[0], (there, here), strict=True):
        assert found[1:] == pytest.approx((start / 100, (start + length) / 100), abs=0.3)
    assert (matches[0].reference.channel, matches[0].probe.channel) == (3, 1)


@pytest.mark.parametrize("codec", TELEPHONE_CODECS[1:] + WIDEBAND_CODECS[::3], ids=str)
def test_an_excerpt_is_found_through_any_line(codec):
    samples = samples_of(INTERVIEW)
    excerpt = transmit(0.1 * samples[4 * RATE + 77 : 7 * RATE], codec)
    ((match, *_),) = find_matches([fingerprint(samples)], fingerprint(excerpt), thorough=True)
    assert match.reference.start - match.probe.start == pytest.approx(4, abs=0.1)


def test_other_words_are_not_the_same_sound():
    prints = [fingerprint(samples_of(path)) for path in (INTERVIEW, CALL, STRANGER)]
    assert find_matches(prints[1:], prints[0], thorough=True) == [[], []]


@given(st.integers(1, 40), st.integers(0, 10))
def test_the_moving_mean_is_scipys(count, reach):
    from scipy.ndimage import uniform_filter1d

    values = np.random.default_rng(count).standard_normal((count, 3))
    expected = uniform_filter1d(values, 2 * reach + 1, axis=0, mode="nearest")
    np.testing.assert_allclose(moving_mean(values, 2 * reach + 1), expected, atol=1e-5)
