import numpy as np
import pytest
from scipy import signal

from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import Band, Compute
from balsas.formats.population import read_population
from balsas.learn.mixture import Mixture, log_mean_density
from balsas.methods.phonetic.classifier import classifier_input, shipped_classifier
from balsas.methods.phonetic.labels import NON_SPEECH, SH, SON, VOC, Aligner, rule_labels
from balsas.pipeline.systems import open_raw
from support import INTERVIEW, RATE, samples_of


def normal(means, deviation):
    means = np.array(means, float)[:, None]
    return Mixture(np.full(len(means), 1 / len(means)), means, np.full(means.shape, deviation**2))


def test_icl_bic():
    data, mixture = np.array([[-1.0], [0], [1], [2]]), normal([-1, 1], 1)
    assert mixture.log_density(data).sum() == pytest.approx(-6.483190, abs=1e-5)
    assert mixture.icl_bic(data) == pytest.approx(22.925671, abs=1e-5)


def test_the_mean_density_prefers_the_wrong_model():
    data = np.array([[0.0], [3], [3], [3]])
    right, wrong = (m.log_density(data) for m in (normal([3], 1), normal([0], 0.1)))
    densities = np.exp([log_mean_density(right), log_mean_density(wrong)])
    assert densities == pytest.approx([0.300315, 0.997356], abs=1e-5)
    assert [right.mean(), wrong.mean()] == pytest.approx([-2.043939, -336.116353], abs=1e-5)


@pytest.mark.parametrize("clusters", [1, 3, 6])
def test_growing_finds_the_number_of_planted_clusters(clusters):
    rng = np.random.default_rng(clusters)
    frames = np.repeat(8 * np.eye(6)[:clusters], 100, axis=0) + rng.standard_normal(
        (100 * clusters, 6)
    )
    assert len(Mixture.grow(frames, 12).weights) == clusters


def test_the_rules_label_textbook_sounds():
    pulses = np.tile(np.eye(128)[0], 40)
    voiced = signal.lfilter([1], np.poly([0.97, 0.97]), pulses - pulses.mean())
    hiss = np.random.default_rng(0).standard_normal(len(pulses))
    for samples, level, label in (
        (voiced, 0, VOC),
        (voiced, -15, SON),
        (hiss, -5, SH),
        (voiced, -35, NON_SPEECH),
    ):
        assert set(rule_labels(samples.astype(np.float32), np.full(25, level))[3:]) == {label}


def test_the_classifier_mostly_agrees_with_an_alignment(shared):
    aligner, agreed = Aligner(), []
    for utterance in read_population(shared / "speech/train")[5::400]:
        samples = samples_of(utterance.path)
        if (labels := aligner.labels(samples, utterance.text)) is not None:
            block = next(read_recording(as_source((samples, RATE))).distinct[0].blocks())
            guessed = shipped_classifier(Band.WIDE).classify(classifier_input(block, Band.WIDE))
            agreed += list(guessed == labels[: len(guessed)])
    assert len(agreed) > 1000 and np.mean(agreed) > 0.55  # the commonest class has a third
    assert aligner.labels(samples, "qwxzzy") is None


def test_single_classes_add_up_to_the_four_class_score():
    halves = [
        read_recording(as_source((x, RATE))).distinct[0]
        for x in np.array_split(samples_of(INTERVIEW), 2)
    ]

    def total(classes):
        settings = {"classes": classes, "score": "log-ratio"}
        system = open_raw("phonetic-gmm:published", None, settings, Compute(), None)
        method = system.analyser.methods[Band.WIDE]
        known, probe = map(method.extract, halves)
        return method.scorer([method.enrol(known)])(probe)[0] * len(probe["frames"])

    singles = sum(map(total, ["Voc", "sh", "CONS", "Son"]))
    assert singles == pytest.approx(total("Voc+Sh+Cons+Son"), rel=1e-4)
