"""The training takes as the default network hears them, kept so that back ends can be refitted."""

import pickle
from dataclasses import replace
from functools import cache

from balsas.audio.recording import read_recording
from balsas.audio.source import as_source
from balsas.backend.fitting import fit_backend
from balsas.core.method import Band, Compute
from balsas.core.progress import silent
from balsas.pipeline.systems import open_system
from balsas.training.corpus import analyse_population, takes_of
from balsas.training.rebuild import read_training_data
from balsas.training.takes import Augmenter


@cache
def shipped():
    return open_system(None, None, None, Compute(2, exact=False))


def kept(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def training_takes(arguments):
    def analyse():
        data, analyser = read_training_data(arguments.shared), shipped().analyser
        augmenter = Augmenter(analyser.detector, data.surroundings, True, print)
        entries = analyse_population([analyser], data.sessions, augmenter, 2, silent)
        return [take for take in takes_of(entries, analyser, Band.WIDE) if take]

    return kept(arguments.work / "training.pickle", analyse)


def refitted(takes, cohort=0):
    """The shipped system with a back end from these takes."""
    system = shipped()
    method, needs = system.analyser.methods[Band.WIDE], replace(system.recipe.needs, cohort=cohort)
    return replace(system, backends={Band.WIDE: fit_backend(method, needs, takes, frozenset())[0]})


def voice_in(audio):
    """All of its speech as one voice; None if there is too little."""
    found = read_recording(as_source(audio)).distinct
    return (
        shipped().analyse(found[0]) if found and found[0].condition.speech_seconds >= 0.5 else None
    )
