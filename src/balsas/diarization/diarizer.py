"""Diarization: splitting one channel's speech into voices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from balsas.audio.parts import intervals_of, part_of
from balsas.backend.conditions import measure_quality
from balsas.core.arrays import Array
from balsas.core.method import Band, suitable_bands
from balsas.core.pooling import Pooler
from balsas.core.speech import FRAME_RATE, Interval, PooledSums, Speech
from balsas.diarization.calibration import ClusterCalibration
from balsas.diarization.cell_embeddings import CellEmbeddings
from balsas.diarization.cells import Cells
from balsas.diarization.clustering import cluster, likeness
from balsas.diarization.overlap import overlap_and_silence, tells_apart, who_talks
from balsas.diarization.segmentation import Segmenter, Window
from balsas.diarization.voice import Voice
from balsas.dsp.framing import moving_mean
from balsas.learn.linkage import renumbered

LEAST_SECONDS = 3.0  # less speech cannot show that it holds two voices

_OVERLAPPED_SHARE = 0.4  # of a cell, from which it is left out
_LEAST_UNNAMED_FRAMES = FRAME_RATE
_OTHER_CHANNEL = 1.5  # the distance between two voices' quality measures
_ONE_PERSON = 1.0  # the log ratio from which two voices are joined
_AMPLE_SECONDS = 5.0
_WAVERING = 0.7  # about one in twenty single speakers falls below


@dataclass(frozen=True)
class Parting:
    """The result of diarizing one channel: its voices, and where they overlap."""

    voices: list[Voice]  # in the order that they first talk
    # None where they should have been looked for, and the model is missing.
    overlaps: list[Interval] | None = field(default_factory=list)
    unnamed: list[Interval] = field(default_factory=list)  # of people who never talk alone
    is_segmented: bool = False

    @classmethod
    def whole(cls, speech: Speech) -> "Parting":
        return cls([Voice("", speech, speech.intervals)])


@dataclass(frozen=True)
class Diarizer:
    bands: Mapping[Band, tuple[Pooler, ClusterCalibration]]
    segmenter: Callable[[], Segmenter | None]  # loaded when it is first needed
    # The log ratio that two stretches are one person's, whatever channel each came through.
    one_person: Callable[[Speech, Speech], float] | None = None

    def split(self, speech: Speech, count: int | None = None, *, thorough: bool = False) -> Parting:
        """Find the voices, or exactly `count` of them.

        Overlaps are looked for if there are several voices, if a single one's embedding is
        unsteady, or always with `thorough`. That costs half as much again as finding the voices.
        """
        if speech.condition.speech_seconds < LEAST_SECONDS:
            if (count or 1) == 1 and not thorough:
                return Parting.whole(speech)
            speech = part_of(speech, speech.intervals) or speech  # without its quiet context
            count = count or 1
        embedded, calibrator, labels = self._cluster(speech, count)
        is_clear = not (labels.max() or thorough)
        if is_clear and not _wavers(embedded):
            return Parting(_voices(speech, embedded, calibrator, labels))
        if not (segmenter := self.segmenter()):
            labels = labels if count else self._joined(speech, embedded, labels, [])
            return Parting(
                _voices(speech, embedded, calibrator, labels), None if labels.max() else []
            )

        windows = list(segmenter.windows(speech, with_quiet=True))
        if is_clear and not overlap_and_silence(windows, _length(speech, windows))[0].any():
            return Parting(_voices(speech, embedded, calibrator, labels))
        if _misses_a_voice(speech, embedded, labels, windows):
            windows = list(segmenter.windows(speech, with_quiet=True, levelled=True))
        return self._segmented(speech, embedded, calibrator, labels, windows, count)

    def _segmented(
        self,
        speech: Speech,
        embedded: CellEmbeddings,
        calibrator: ClusterCalibration,
        labels: Array,
        windows: list[Window],
        count: int | None,
    ) -> Parting:
        """Rebuild the voices without the cells of overlap or silence, and find their turns."""
        cells = embedded.cells.by_frame(length := _length(speech, windows))
        is_overlap, is_silent = overlap_and_silence(windows, length)
        overlapped, silent = (
            np.bincount(cells + 1, own)[1:] / np.diff(embedded.cells.edges)
            for own in (is_overlap, is_silent)
        )
        if not (is_kept := (overlapped < _OVERLAPPED_SHARE) & (silent < 1)).any():
            return Parting([], intervals_of(is_overlap), is_segmented=True)
        alone, kept = embedded.without(~is_kept), renumbered(labels[is_kept])
        if kept.max() and not is_kept.all():  # overlaps may have passed for a voice of their own
            kept = cluster(alone, calibrator, count)
        kept = kept if count else self._joined(speech, alone, kept, windows)
        labels = np.full(len(labels), -1)
        labels[is_kept] = kept
        talks = who_talks(
            windows, cells, labels, embedded.vectors @ embedded.place(alone.gather(kept).sums).T
        )
        voices = [
            replace(voice, turns=intervals_of(own) or voice.turns)
            for voice, own in zip(_voices(speech, alone, calibrator, kept), talks[:-1], strict=True)
        ]
        unnamed = intervals_of(talks[-1]) if talks[-1].sum() >= _LEAST_UNNAMED_FRAMES else []
        return Parting(voices, intervals_of(is_overlap), unnamed, is_segmented=True)

    def has_two_voices(self, speech: Speech) -> bool:
        """Whether a second voice is beyond doubt, and talks long enough to matter."""
        if speech.condition.speech_seconds < LEAST_SECONDS:
            return False
        embedded, calibrator, labels = self._cluster(speech, None)
        return any(
            one.is_clearly_other and one.speech.condition.speech_seconds >= LEAST_SECONDS
            for one in _voices(
                speech, embedded, calibrator, self._joined(speech, embedded, labels, [])
            )
        )

    def overlaps(self, speech: Speech) -> list[Interval] | None:
        """Where two people talk at once, in and around the speech; None without the model."""
        if not (segmenter := self.segmenter()):
            return None
        windows = list(segmenter.windows(speech))
        return intervals_of(overlap_and_silence(windows, _length(speech, windows))[0])

    def _cluster(
        self, speech: Speech, count: int | None
    ) -> tuple[CellEmbeddings, ClusterCalibration, Array]:
        pooler, calibrator = self.bands[suitable_bands(list(self.bands), speech.condition)[-1]]
        cells = Cells.of(speech.intervals)
        embedded = CellEmbeddings(
            cells, pooler.cell_statistics(speech, cells.edges), speech.condition, calibrator.wccn
        )
        return embedded, calibrator, cluster(embedded, calibrator, count)

    def _joined(
        self, speech: Speech, embedded: CellEmbeddings, labels: Array, windows: Sequence[Window]
    ) -> Array:
        """Merge clusters that the back end takes for one person.

        Clustering may split a person whose line, room or manner changes.
        """
        while labels.max() and self.one_person:
            voices = _speech_of(speech, embedded, labels)
            pairs = [
                (self.one_person(voices[a], voices[b]), a, b)
                for a, b in combinations(range(len(voices)), 2)
                if _may_be_one(voices[a], voices[b], windows)
            ]
            llr, kept, gone = max(pairs, default=(-np.inf, 0, 0))
            if llr < _ONE_PERSON:
                break
            labels = renumbered(np.where(labels == gone, kept, labels))
        return labels


def _wavers(embedded: CellEmbeddings) -> bool:
    """Whether some 1.5 s are much less like the whole than the rest, as when another talks too."""
    likeness = moving_mean(
        embedded.vectors @ embedded.place(embedded.cell_statistics.sums.sum(axis=0)[None])[0], 7
    )[3:-3]
    return bool(len(likeness) and likeness.min() < _WAVERING * np.quantile(likeness, 0.8))


def _misses_a_voice(
    speech: Speech, embedded: CellEmbeddings, labels: Array, windows: Sequence[Window]
) -> bool:
    """Whether the segmentation takes most of a voice for silence, as beside a much louder one."""
    cells = embedded.cells.by_frame(length := _length(speech, windows))
    owners, is_silent = labels[cells[cells >= 0]], overlap_and_silence(windows, length)[1]
    return bool(labels.max()) and any(
        np.bincount(owners, is_silent[cells >= 0]) > np.bincount(owners) / 2
    )


def _may_be_one(first: Speech, second: Speech, windows: Sequence[Window]) -> bool:
    """Whether the back end can be trusted to decide that two clusters are one person.

    On one channel, and above all on one line, it finds two people alike too.
    """
    conditions = first.condition, second.condition
    if np.linalg.norm(np.subtract(*measure_quality(conditions))[1:]) > _OTHER_CHANNEL:
        return True
    is_clear = all(
        Band.WIDE.suits(one) and one.speech_seconds >= _AMPLE_SECONDS for one in conditions
    )
    return is_clear and not tells_apart(windows, first.intervals, second.intervals)


def _length(speech: Speech, windows: Sequence[Window]) -> int:
    return max([round(speech.intervals[-1][1] * FRAME_RATE), *(one.frames.stop for one in windows)])


def _voices(
    speech: Speech, embedded: CellEmbeddings, calibrator: ClusterCalibration, labels: Array
) -> list[Voice]:
    is_clear = np.zeros(labels.max() + 1, bool)
    if labels.max():
        voices = embedded.gather(labels)
        is_clear = (
            likeness(embedded, calibrator, voices)[main := voices.seconds.argmax()]
            < calibrator.tuning.clearly_apart
        )
        is_clear[main] = False
    return [
        Voice("", own, own.intervals, clear)
        for own, clear in zip(_speech_of(speech, embedded, labels), is_clear.tolist(), strict=True)
    ]


def _speech_of(speech: Speech, embedded: CellEmbeddings, labels: Array) -> list[Speech]:
    """Return each voice's speech, with pooling statistics that spare it a second network pass."""
    pooled = [
        PooledSums(embedded.cell_statistics.network, sums) for sums in embedded.gather(labels).sums
    ]
    if len(pooled) == 1 and np.isclose(
        embedded.cells.seconds.sum(), speech.condition.speech_seconds
    ):
        return [replace(speech, pooled=pooled[0])]
    return [
        part_of(speech, embedded.cells.spans[labels == label].tolist(), own) or speech
        for label, own in enumerate(pooled)
    ]
