"""The trials of a list, scored from a file of vectors."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from balsas.audio.detector import shipped_detector
from balsas.core.arrays import Array
from balsas.core.errors import BalsasError, InputError
from balsas.core.method import Band, Compute
from balsas.formats.embeddings import read_embeddings
from balsas.formats.trials import TrialList
from balsas.methods.vectors import Vectors
from balsas.pipeline.embeddings import VectorSource
from balsas.system.analyser import Analyser
from balsas.system.base import System
from balsas.system.raw import Raw
from balsas.system.voiceprint import Voiceprint


def plain_cosine() -> System:
    """Build a system that scores any vectors by their cosine, for `--raw`."""
    method = Vectors().restore({"network": np.array("")}, Band.WIDE, Compute())
    return Raw(Analyser(Vectors(), {Band.WIDE: method}, shipped_detector()))


def score_vectors(system: System, path: Path, listed: TrialList) -> tuple[Array, list[BalsasError]]:
    """Return each trial's value, or NaN where a side has no vector, and the refusals."""
    source = VectorSource.for_system(read_embeddings(path), system)
    values, refusals, rows_of = (
        np.full(len(listed.known), np.nan),
        list[BalsasError](),
        defaultdict(list),
    )

    @cache
    def enrol(name: str) -> Voiceprint | None:
        try:
            return system.enrol(source.only_voice(name, listed.locate(name)))
        except InputError as error:
            refusals.append(error)
            return None

    for row, (known, questioned) in enumerate(zip(listed.known, listed.questioned, strict=True)):
        if voiceprint := enrol(known):
            rows_of[questioned].append((row, voiceprint))
    for name, own in rows_of.items():
        rows, voiceprints = zip(*own, strict=True)
        try:
            probes = map(system.prepare, source.voices(name, listed.locate(name)))
            values[[*rows]] = system.any_of(
                np.array([system.score(voiceprints, one).llr for one in probes])
            )
        except InputError as error:
            refusals.append(error)
    return values, refusals
