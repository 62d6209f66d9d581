"""A back end for vectors that were made elsewhere."""

from collections.abc import Callable, Sequence
from pathlib import Path

from balsas.audio.detector import shipped_detector
from balsas.backend.fitting import fit_backend
from balsas.backend.takes import LabelledTake
from balsas.core.errors import InputError
from balsas.core.method import Band, Compute
from balsas.formats.embeddings import read_embeddings
from balsas.methods.vectors import Vectors
from balsas.pipeline.embeddings import VectorSource
from balsas.system.analyser import Analyser
from balsas.system.calibrated import Calibrated
from balsas.training.systems import Fitted, choose_background
from balsas.training.takes import Session


def fit_on_vectors(path: Path, sessions: Sequence[Session], warn: Callable[[str], None]) -> Fitted:
    """Fit a back end on a file of vectors. Each is one take, and nothing can be simulated."""
    embeddings, recipe, takes = read_embeddings(path), Vectors(), []
    source, missing = VectorSource(embeddings, bool(embeddings.network)), []
    for session in sessions:
        for number, utterance in enumerate(session.utterances):
            try:
                voice = source.only_voice(*filter(None, [utterance.name, str(utterance.path)]))
            except InputError as error:
                missing.append(error)
                continue
            who = session.speaker, session.name, session.sex, *session.group
            takes.append(
                LabelledTake(voice.bands[Band.WIDE], voice.condition, *who, excerpt=number)
            )
    if missing:
        speakers = len({take.speaker for take in takes})
        warn(f"{len(missing):,} utterances are left out, leaving {speakers} speakers; {missing[0]}")
    background = choose_background(sessions, recipe.needs)
    method = recipe.restore(source.parameters, Band.WIDE, Compute())
    backend, validation = fit_backend(method, recipe.needs, takes, background)
    analyser = Analyser(recipe, {Band.WIDE: method}, shipped_detector())
    return Fitted(Calibrated(analyser, {Band.WIDE: backend}), {str(Band.WIDE): validation})
