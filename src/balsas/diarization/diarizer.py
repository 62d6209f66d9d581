"""One channel's speech, parted into voices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from balsas.audio.parts import part_of
from balsas.core.method import Band, suitable_bands
from balsas.core.speech import Speech
from balsas.core.trace import Tracer
from balsas.diarization.cells import Cells
from balsas.diarization.clustering import cluster, likeness
from balsas.diarization.scene import Scene
from balsas.diarization.space import Judge

LEAST_SECONDS = 3.0  # less speech cannot show that it holds two voices


@dataclass(frozen=True)
class Talker:
    speech: Speech
    # Whether it is beyond doubt another voice than the one that talks most in its channel.
    is_clearly_other: bool = False


@dataclass(frozen=True)
class Diarizer:
    bands: Mapping[Band, tuple[Tracer, Judge]]

    def split(self, speech: Speech, count: int | None = None) -> list[Talker]:
        """The voices in the order that they first talk. `count` fixes how many there are."""
        if speech.condition.speech_seconds < LEAST_SECONDS:
            if (count or 1) == 1:
                return [Talker(speech)]
            speech = part_of(speech, speech.intervals) or speech  # without its quiet context
        tracer, judge = self.bands[suitable_bands(list(self.bands), speech.condition)[-1]]
        cells = Cells.of(speech.intervals)
        scene = Scene(cells, tracer.trace(speech, cells.edges), speech.condition, judge.space)
        labels = cluster(scene, judge, count)
        voices, origin = scene.gather(labels), scene.trace.origin
        if len(voices) == 1:
            return [Talker(replace(speech, digests={origin: voices.sums[0]}))]
        llrs = likeness(scene, judge, voices)[main := voices.seconds.argmax()]
        clear = (llrs < judge.tuning.clearly_apart) & (np.arange(len(llrs)) != main)
        return [
            Talker(own, bool(clear[label]))
            for label, sums in enumerate(voices.sums)
            if (own := part_of(speech, cells.spans[labels == label].tolist(), {origin: sums}))
        ]
