"""Each piece through the method once, and the features of any run of pieces from those passes."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from balsas.core.arrays import Array
from balsas.core.refusals import attempt
from balsas.core.speech import PooledSums, Speech
from balsas.features.filterbank import log_energies
from balsas.live.pieces import Measures, Piece, as_speech
from balsas.pipeline.diarizers import network_pooler
from balsas.system.routed import Routed
from balsas.system.voiceprint import VoiceFeatures

_MEAN_PIECES = 15  # over which the level and the network's mean are taken, as they are in a file


@dataclass(frozen=True)
class Extract:
    """What is kept of a piece: the network's pooling sums, or another method's features."""

    measures: Measures
    content: Array | VoiceFeatures


class Extractor:
    def __init__(self, system: Routed) -> None:
        self._system = system
        self._network = network_pooler(system) if len(system.analysers) == 1 else None
        self._recent: deque[tuple[Measures, Array]] = deque(maxlen=_MEAN_PIECES)

    def extract(self, piece: Piece) -> Extract | None:
        """None if the method can make nothing of the piece."""
        energies = np.concatenate(piece.steps["energies"][piece.steps["is_speech"]])
        self._recent.append((piece.measures, energies))
        gain = Measures.total([measures for measures, _ in self._recent]).gain
        if self._network is None:
            features = attempt(self._system.analyse, as_speech([piece], gain))
            return Extract(piece.measures, features) if features else None
        logs = log_energies(np.float32(gain**2) * np.concatenate([own for _, own in self._recent]))
        return Extract(
            piece.measures, self._network.sums_of(logs[-len(energies) :] - logs.mean(axis=0))
        )

    def features(self, extracts: Sequence[Extract]) -> VoiceFeatures:
        """The features of these pieces together."""
        condition = Measures.total([one.measures for one in extracts]).condition
        contents = [one.content for one in extracts]
        if self._network is None:
            each = [one for one in contents if isinstance(one, VoiceFeatures)]
            return replace(self._system.pool(each), condition=condition)
        sums = PooledSums(
            self._network.network,
            np.sum([one for one in contents if isinstance(one, np.ndarray)], axis=0),
        )
        return self._system.analyse(
            Speech(0, (), condition, ().__iter__, lambda _: condition, sums)
        )
