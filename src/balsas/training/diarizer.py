"""Teaching the diarizer, on simulated conversations, when two clusters are one voice."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from balsas.audio.recording import read_recording
from balsas.audio.source import SampleSource
from balsas.backend.calibration import Calibration, quality_terms
from balsas.core.arrays import Array
from balsas.core.method import VECTOR, Band, suitable_bands
from balsas.core.parallel import map_in_order
from balsas.core.pooling import CellStatistics, Pooler
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import attempt
from balsas.core.speech import RATE, Condition
from balsas.diarization.calibration import (
    BUILT_IN_TUNING,
    NETWORK_TUNING,
    ClusterCalibration,
    Tuning,
    Wccn,
)
from balsas.diarization.cell_embeddings import CellEmbeddings
from balsas.diarization.cells import Cells
from balsas.diarization.clustering import WINDOW_CELLS, pieces
from balsas.diarization.diarizer import LEAST_SECONDS
from balsas.learn.linkage import renumbered
from balsas.learn.vectors import coarsen, principal_axes
from balsas.pipeline.diarizers import NETWORK
from balsas.simulation.conversations import draw_conversation
from balsas.system.calibrated import Calibrated
from balsas.system.voiceprint import Probe
from balsas.training.takes import Augmenter, Session, read_session

_CONVERSATIONS = 1000
_SPEAKER_COUNTS = (1, 1, 1, 2, 2, 2, 3, 4, 5, 6)
_AMPLE = 5  # utterances in a session
_AXES, _AXIS_TAKES = 128, 2
_CLOSEST_PAIRS = 3  # at each step, the pairs that a decision is really about


@dataclass(frozen=True)
class Example:
    cells: Cells
    cell_statistics: CellStatistics
    condition: Condition
    speakers: Array  # who talks most in each cell


def fit_voice_axes(
    system: Calibrated, sessions: Sequence[Session], augmenter: Augmenter, threads: int
) -> dict[str, Array]:
    """For each band of a gmm-ubm system, the principal axes of its compensated vectors."""

    def sides(session: Session) -> list[Probe]:
        takes = (made.speech for made in augmenter.takes(session, range(_AXIS_TAKES)))
        long = (speech for speech in takes if speech.condition.speech_seconds >= LEAST_SECONDS)
        return [system.prepare(voice) for one in long if (voice := attempt(system.analyse, one))]

    found = [one for own in map_in_order(sides, sessions, threads) for one in own]
    vectors = {
        band: np.array([one.features[band][VECTOR] for one in found if band in one.features])
        for band in system.backends
    }
    return {band: coarsen(principal_axes(own, _AXES), steps=16) for band, own in vectors.items()}


def fit_calibrators(
    poolers: Mapping[str, Pooler],
    sessions: Sequence[Session],
    augmenter: Augmenter,
    threads: int,
    progress: Progress,
) -> dict[str, ClusterCalibration]:
    """Fit a cluster calibration for each pooler, on simulated conversations.

    `poolers` holds the network's, and the built-in one for each band.
    """

    def simulate(number: int) -> dict[str, Example]:
        rng = np.random.default_rng(number)
        chosen = _choose_speakers(sessions, number % 3 == 0, rng)
        voices = [np.concatenate(read_session(session, augmenter.warn)) for session in chosen]
        made = draw_conversation(
            voices, rng.uniform(8, 30) * len(voices) ** 0.8, augmenter.surroundings, rng
        )
        found = read_recording(
            SampleSource("talk", made.samples[:, None], RATE), augmenter.detector
        ).distinct
        if not found or (speech := found[0]).condition.speech_seconds < LEAST_SECONDS:
            return {}
        cells = Cells.of(speech.intervals)
        speakers = np.array([one.speaker for one in chosen])[_main_speakers(cells, made.turns)]
        band = suitable_bands(list(Band), speech.condition)[-1]
        return {
            name: Example(
                cells,
                poolers[name].cell_statistics(speech, cells.edges),
                speech.condition,
                speakers,
            )
            for name in (NETWORK, band)
        }

    examples = defaultdict(list)
    simulated = map_in_order(simulate, range(_CONVERSATIONS), threads)
    for found in tracked(simulated, _CONVERSATIONS, "Conversations", progress):
        for name, example in found.items():
            examples[name].append(example)
    return {
        name: fit_cluster_calibration(own, NETWORK_TUNING if name == NETWORK else BUILT_IN_TUNING)
        for name, own in examples.items()
    }


def fit_cluster_calibration(examples: Sequence[Example], tuning: Tuning) -> ClusterCalibration:
    wccn = Wccn.fit(*map(np.concatenate, zip(*map(_pure_windows, examples), strict=True)))
    rows = [row for example in examples for row in _decisions(example, wccn, tuning)]
    cosines, first, second, is_same = map(np.concatenate, zip(*rows, strict=True))
    speakers = len(np.unique(np.concatenate([example.speakers for example in examples])))
    calibration = Calibration.fit(cosines, quality_terms(first, second), is_same, speakers // 3)
    return ClusterCalibration(wccn, calibration, tuning)


def _choose_speakers(
    sessions: Sequence[Session], brief: bool, rng: np.random.Generator
) -> list[Session]:
    """Draw a conversation's speakers: of one population, and mostly of one sex, the hard case.

    With `brief`, they come from short sessions, which bring many more speakers.
    """
    count, sex = rng.choice(_SPEAKER_COUNTS), rng.choice(["m", "f", "m", "f", ""])
    pool = [s for s in sessions if (len(s.utterances) < _AMPLE) == brief and sex in ("", s.sex)]
    drawn = [pool[index] for index in rng.permutation(len(pool))]
    alike = [session for session in drawn if session.group[0] == drawn[0].group[0]][:20]
    return list({session.speaker: session for session in alike}.values())[:count]


def _main_speakers(cells: Cells, turns: Sequence[tuple[float, float, int]]) -> Array:
    starts, ends, voices = np.array(turns).T
    overlaps = np.minimum(cells.spans[:, 1:], ends) - np.maximum(cells.spans[:, :1], starts)
    main: Array = voices[overlaps.argmax(axis=1)].astype(int)
    return main


def _pure_windows(example: Example) -> tuple[Array, Array]:
    """The embeddings of windows that hold one speaker, and who that is."""
    count = len(example.speakers) // WINDOW_CELLS
    sums, speakers = (
        array[: count * WINDOW_CELLS].reshape(count, WINDOW_CELLS, -1)
        for array in (example.cell_statistics.sums, example.speakers)
    )
    pure = (speakers == speakers[:, :1]).all(axis=(1, 2))
    return example.cell_statistics.embed(sums.sum(axis=1))[pure], speakers[pure, 0, 0]


def _decisions(example: Example, wccn: Wccn, tuning: Tuning) -> Iterator[tuple[Array, ...]]:
    """Yield training pairs: the closest clusters at each step of merging by the true speakers."""
    embedded = CellEmbeddings(example.cells, example.cell_statistics, example.condition, wccn)
    own = embedded.stretches[0]
    labels, truth = pieces(embedded, own, tuning.switch), renumbered(example.speakers[own])
    while labels.max():
        clusters = embedded.gather(labels, own)
        vectors, quality = embedded.place(clusters.sums), embedded.quality(clusters)
        who = np.array([np.bincount(truth[labels == i]).argmax() for i in range(len(clusters))])
        first, second = np.triu_indices(len(clusters), 1)
        cosines, same = np.vecdot(vectors[first], vectors[second]), who[first] == who[second]
        top = np.argsort(-cosines)[:_CLOSEST_PAIRS]
        yield cosines[top, None].astype(float), quality[first[top]], quality[second[top]], same[top]
        if not same.any():
            return
        best = np.where(same, cosines, -1).argmax()
        labels = renumbered(np.where(labels == second[best], first[best], labels))
