"""Recordings put together from the shared speech, in memory."""

from collections import defaultdict
from functools import cache

import numpy as np

from balsas.audio.decoding import read_mono
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.speech import RATE
from balsas.formats.population import read_population
from balsas.metrics.detection import equal_error_rate

ENROLMENT_TAKES, TEST_TAKES = range(5), range(5, 20)


@cache
def samples_of(path):
    return read_mono(as_source(path))


class Digits:
    """Strings of digits, spliced from single takes at the levels they were recorded at."""

    def __init__(self, shared, seed):
        self.rng = np.random.default_rng(seed)
        self.files = defaultdict(dict)
        for found in read_population(shared / "speech/digits"):
            self.files[found.speaker][found.text, int(found.session)] = found.path
        self.speakers = sorted(self.files)

    def draw_text(self, length=5):
        return "".join(map(str, self.rng.integers(10, size=length)))

    def say(self, speaker, text, takes, pauses=(0.02, 0.2)):
        parts = [np.zeros(RATE // 10, np.float32)]
        for digit in text:
            parts.append(samples_of(self.files[speaker][digit, self.rng.choice(takes)]))
            parts.append(np.zeros(int(RATE * self.rng.uniform(*pauses)), np.float32))
        return np.concatenate(parts), RATE


def eer(values, is_target):
    """In percent. A refused trial counts as a rejection."""
    values = np.nan_to_num(np.asarray(values), nan=-1e9)
    return 100 * equal_error_rate(values[is_target], values[~is_target])


def crowd_speech(shared):
    """Up to 30 s of each speaker to enrol, and probes as (speaker, speech, from another session).

    A speaker who has only one clip is probed with its last two fifths.
    """
    sessions = defaultdict(lambda: defaultdict(list))
    for part in ("speech/train", "speech/cohort"):
        for one in read_population(shared / part):
            sessions[one.speaker][one.session].append(samples_of(one.path))
    known, probes = {}, []
    for speaker, own in sessions.items():
        first, *others = map(np.concatenate, own.values())
        share = 1 if others or len(first) < 5 * RATE else 0.6
        cut = min(30 * RATE, int(share * len(first)))
        known[speaker] = first[:cut], RATE
        for samples in (x[: 10 * RATE] for x in others or [first[cut:]] if len(x) > RATE):
            probes.append(
                (speaker, read_recording(as_source((samples, RATE))).distinct[0], bool(others))
            )
    return known, probes
