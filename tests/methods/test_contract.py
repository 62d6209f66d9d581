"""What every method promises."""

import numpy as np
import pytest
import soxr

from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import WORDS, Compute
from balsas.methods.registry import shipped_labels
from balsas.parameters import FOLDER
from balsas.pipeline.systems import open_system
from support import INTERVIEW, RATE, STRANGER, samples_of


@pytest.fixture(params=[label for label in shipped_labels() if label != "fusion"])
def analyser(request):
    if request.param == "neural":
        request.getfixturevalue("network")
    return open_system(request.param, None, None, Compute()).analyser


def features_of(method, takes):
    """A fixed-text method is told that every take says one long phrase."""
    return [{**method.extract(take), WORDS: np.array(["word " * 20])} for take in takes]


def speech_of(samples):
    return read_recording(as_source((samples, RATE))).distinct[0]


@pytest.fixture
def takes(analyser):
    """Two takes of one voice, and one of another."""
    first, second = np.array_split(samples_of(INTERVIEW), 2)
    # A few frames dominate the published mean density, so it is sure only of like words.
    if analyser.recipe.needs.text or getattr(analyser.recipe, "score", "") == "mean-density":
        second = soxr.resample(first, RATE * 1.02, RATE)
    return [speech_of(part) for part in (first, second, samples_of(STRANGER))]


def test_higher_means_more_alike_and_each_pair_stands_alone(analyser, takes):
    for method in analyser.methods.values():
        first, second, other = features_of(method, takes)
        voiceprints = [method.enrol(first), method.enrol(other)]
        together = method.scorer(voiceprints)(second)
        assert together[0] > together[1]
        assert together.tolist() == [method.scorer([one])(second)[0] for one in voiceprints]


def test_pooled_takes_resemble_each_of_them(analyser, takes):
    for method in analyser.methods.values():
        first, second, other = features_of(method, takes)
        scorer = method.scorer([method.enrol(method.pool([first, second])), method.enrol(other)])
        assert scorer(first).argmax() == scorer(second).argmax() == 0


def test_a_compact_voiceprint_still_prefers_its_own_voice(analyser, takes):
    for method in analyser.methods.values():
        first, _, other = features_of(method, takes)
        scorer = method.scorer([method.compact(method.enrol(take)) for take in (first, other)])
        assert [scorer(take).argmax() for take in (first, other)] == [0, 1]


def test_a_restored_method_extracts_the_same(analyser, takes):
    for band, method in analyser.methods.items():
        restored = analyser.recipe.restore(method.parameters(), band, Compute(threads=2))
        np.testing.assert_equal(restored.extract(takes[0]), method.extract(takes[0]))


def test_the_shipped_parameters_stay_under_sixteen_megabytes():
    assert sum(path.stat().st_size for path in FOLDER.glob("*.npz")) < 16e6
