"""Frames sorted into classes, and the two ways to model a speaker in each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from balsas.core.arrays import Array, Arrays, nest_all, single_precision, unnest
from balsas.core.errors import InputError
from balsas.core.method import Band, Scorer
from balsas.core.speech import Block, Speech
from balsas.learn.mixture import FRAMES_PER_COMPONENT, Mixture, log_densities, log_mean_density
from balsas.learn.vectors import row_products, unit
from balsas.methods.frames.adapter import compact_tables, concatenated
from balsas.methods.frames.front_end import FrontEnd, in_pieces, usable_rows
from balsas.methods.phonetic.classifier import Classifier, classifier_input
from balsas.methods.phonetic.labels import CLASSES

Score = Literal["log-ratio", "clipped", "mean-density"]

_MOST_COMPONENTS = 20
_GROWING_FRAMES = 20_000  # of one class; more would not change twenty components
_CLIP = 3.0
_LEAST_FRAMES = 5


@dataclass(frozen=True)
class Sorter:
    """Extracts feature frames, and labels each with its phonetic class."""

    front_end: FrontEnd
    classifier: Classifier
    band: Band
    classes: tuple[int, ...]  # those that count

    def frames(self, speech: Speech) -> tuple[Array, Array]:
        """Return the features of the frames in the chosen classes, and each frame's class."""
        frames, labels = map(np.concatenate, zip(*self._pieces(speech), strict=True))
        if len(frames) < _LEAST_FRAMES:
            names = " or ".join(CLASSES[label] for label in self.classes)
            raise InputError("too_short", f"only {len(frames)} frames are of the class {names}")
        return frames, labels

    def _pieces(self, speech: Speech) -> Iterator[tuple[Array, Array]]:
        for piece in in_pieces(map(self._labelled, speech.blocks()), self.front_end.features):
            labels = piece[:, 0].astype(np.int8)
            counts = np.isin(labels, self.classes)
            yield self.front_end.normalised(piece[:, 1:])[counts], labels[counts]

    def _labelled(self, block: Block) -> Array:
        table, inputs = self.front_end.table(block, self.band), classifier_input(block, self.band)
        rows = usable_rows(table[: len(inputs)], block)
        if not len(rows):
            return np.zeros((0, 1 + table.shape[1]), np.float32)
        labels = self.classifier.classify(inputs[rows])
        return np.column_stack([labels.astype(np.float32), table[rows]])


@dataclass(frozen=True)
class _Model:
    sorter: Sorter
    backgrounds: Sequence[Mixture]
    weights: Array
    stored: Arrays

    def parameters(self) -> Arrays:
        return self.stored


@dataclass(frozen=True)
class Adapted(_Model):
    """Each class's background is adapted by MAP, and the supervectors are joined."""

    relevance: float

    def embed(self, speech: Speech) -> Array:
        return np.concatenate(self.by_class(*self.sorter.frames(speech)), axis=None)

    def by_class(self, frames: Array, labels: Array) -> list[Array]:
        return [
            np.sqrt(self.weights[label])
            * ubm.supervector(ubm.statistics(frames[labels == label]), relevance=self.relevance)
            for label, ubm in enumerate(self.backgrounds)
            if label in self.sorter.classes
        ]

    def class_scores(self, known: Iterable[list[Array]], frames: Array, labels: Array) -> Array:
        """Each class's part of the cosine, shaped (known, classes)."""
        probe = self.by_class(frames, labels)
        starts = np.cumsum([0, *map(len, probe[:-1])])
        matrix = unit(np.array([np.concatenate(one) for one in known]))
        return np.add.reduceat(matrix * unit(np.concatenate(probe)), starts, axis=1)


@dataclass(frozen=True)
class Grown(_Model):
    """Each class has a mixture of the speaker's own, grown by splitting and sized by ICL-BIC."""

    score: Score

    def extract(self, speech: Speech) -> Arrays:
        return dict(zip(("frames", "labels"), self.sorter.frames(speech), strict=True))

    def pool(self, takes: Sequence[Arrays]) -> Arrays:
        return concatenated(takes)

    def enrol(self, features: Arrays) -> Arrays:
        return self.by_class(features["frames"], features["labels"])

    def by_class(self, frames: Array, labels: Array) -> Arrays:
        parts = {label: frames[labels == label] for label in self.sorter.classes}
        return nest_all((label, _grow(own)) for label, own in parts.items())

    def compact(self, voiceprint: Arrays) -> Arrays:
        return compact_tables(voiceprint)

    def scorer(self, voiceprints: Sequence[Arrays]) -> Scorer:
        mixtures = [self._mixtures(one) for one in voiceprints]
        weights = self.weights[list(self.sorter.classes)].astype(float)

        def score(probe: Arrays) -> Array:
            parts = self._class_scores(mixtures, probe["frames"], probe["labels"])
            if self.score == "mean-density":  # ln F, which ranks as F does and cannot underflow
                found: Array = np.logaddexp.reduce(parts + np.log(weights), axis=1)
                return found
            return row_products(parts, weights)

        return score

    def class_scores(self, known: Iterable[Arrays], frames: Array, labels: Array) -> Array:
        return self._class_scores([self._mixtures(one) for one in known], frames, labels)

    def _mixtures(self, voiceprint: Arrays) -> list[Mixture]:
        parts = {
            label: unnest(label, single_precision(voiceprint)) for label in self.sorter.classes
        }
        return [
            Mixture.from_logs(part) if len(part["means"]) else self.backgrounds[label]
            for label, part in parts.items()
        ]

    def _class_scores(self, known: list[list[Mixture]], frames: Array, labels: Array) -> Array:
        """Each class's part of the mean over all frames, shaped (known, classes)."""
        published = self.score == "mean-density"
        parts = np.full((len(known), len(self.sorter.classes)), -np.inf if published else 0.0)
        for column, label in enumerate(self.sorter.classes):
            if not len(own := frames[labels == label]):
                continue
            usual = self.backgrounds[label].log_density(own)
            for row, found in enumerate(log_densities([one[column] for one in known], own)):
                if published:
                    parts[row, column] = log_mean_density(found) + np.log(len(own) / len(frames))
                else:
                    ratios = found - usual
                    kept = ratios.clip(-_CLIP, _CLIP) if self.score == "clipped" else ratios
                    parts[row, column] = kept.sum() / len(frames)
        return parts


def _grow(frames: Array) -> Arrays:
    """Grow a mixture by splitting. With too few frames it is empty, and the background is used."""
    most = min(_MOST_COMPONENTS, len(frames) // FRAMES_PER_COMPONENT)
    if not most:
        return {"means": frames[:0], "log_variances": frames[:0], "log_weights": frames[:0, 0]}
    return Mixture.grow(frames[:: len(frames) // _GROWING_FRAMES + 1], most).in_logs()
