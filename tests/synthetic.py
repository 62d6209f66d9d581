"""Made-up speakers, for galleries larger than the test speech allows."""

from functools import cache

import numpy as np

from balsas.audio.fingerprint import Fingerprint
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.core.method import VECTOR
from balsas.gallery import speakers
from balsas.gallery.enrolment import add_takes
from balsas.learn.vectors import unit
from balsas.system.voiceprint import VoiceFeatures
from support import INTERVIEW

_MODELS = {}


@cache
def _speech():
    return read_recording(as_source(INTERVIEW)).distinct[0]


def voice_of(system, speaker, occasion=0):
    """Random vectors in place of a real take's. One speaker's occasions have a cosine of 0.8."""
    if system.fingerprint not in _MODELS:
        _MODELS[system.fingerprint] = system.analyse(_speech())

    def drawn(model):
        bands = {}
        for band, own in model.bands.items():
            seeds, size = ([speaker], [speaker, 1 + occasion]), len(own[VECTOR])
            person, day = (np.random.default_rng(seed).standard_normal(size) for seed in seeds)
            bands[band] = {"seconds": own["seconds"], VECTOR: unit(2 * person + day).astype("f")}
        return VoiceFeatures(bands, model.condition)

    return drawn(_MODELS[system.fingerprint])


def take_of(system, speaker, occasion=0):
    file = {"path": f"<{speaker}/{occasion}>", "sha256": "", "words": []}
    origin = {"files": [file], "chosen": None, "seconds": 10, "added": ""}
    audio = speakers.TakeAudio(Fingerprint({}), np.zeros((0, 2)))
    return speakers.Take(f"{occasion:016}", origin, voice_of(system, speaker, occasion), audio)


def enrol(gallery, speaker, occasion=0):
    system = gallery.system_to_be()
    add_takes(gallery, system, f"s{speaker}", [take_of(system, speaker, occasion)], {}, force=True)


def fill(gallery, numbers):
    system = gallery.system_to_be()
    gallery.make(system)
    takes = [take_of(system, number) for number in numbers]
    with gallery.database.writing() as transaction:
        keys = gallery.voiceprints.add(transaction, [system.enrol(take.voice) for take in takes])
        for number, key, take in zip(numbers, keys, takes, strict=True):
            speakers.add_take(
                transaction, speakers.save(transaction, None, f"s{number}", {}, key), take
            )
        gallery.voiceprints.tend(transaction)
    return gallery


def search(gallery, speaker, way="auto"):
    """The best candidate's name and score, the way taken, and the warnings."""
    query = gallery.system.prepare(voice_of(gallery.system, speaker, 99))

    def best(view):
        ranking = view.rank(query, 1)
        (owner,) = speakers.owners(view.transaction, ranking.keys[:1].tolist())
        return owner.name, ranking.scores[0], view.way

    found, warnings = gallery.finder.run(way, best)
    return (*found, warnings)
