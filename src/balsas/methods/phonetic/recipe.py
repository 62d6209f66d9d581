"""The phonetic-class method's settings, and what it learns from background speakers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, Literal

import numpy as np

from balsas.core.arrays import Array, Arrays, nest, pack, unnest, unpack
from balsas.core.errors import InputError, UsageError
from balsas.core.method import Band, Compute, Method, Needs, Recipe
from balsas.core.refusals import naming
from balsas.core.speech import Speech
from balsas.learn.logistic import fit_logistic
from balsas.learn.mixture import Mixture
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.frames.adapter import fit_background
from balsas.methods.frames.front_end import Deltas, FrameMs
from balsas.methods.gmm_ubm import AdaptedFrontEnd, Components, Relevance
from balsas.methods.phonetic.classifier import Classifier, classifier_input, shipped_classifier
from balsas.methods.phonetic.labels import CLASSES, SpeechClass, rule_labels
from balsas.methods.phonetic.models import Adapted, Grown, Score, Sorter

_BACKGROUND_TAKES = 800
_RULE_TAKES = 150  # about twenty minutes
_WEIGHT_FIT_TAKES = 100
_RIVALS = 10
_PUBLISHED = {
    "model": "grown",
    "score": "mean-density",
    "weights": "equal",
    "components": 16,
    "coefficients": 13,
    "energy": False,
    "deltas": 0,
    "normalise": "none",
}


@dataclass(frozen=True)
class PhoneticGmm(AdaptedFrontEnd, Recipe):
    name: ClassVar[str] = "phonetic-gmm"
    summary: ClassVar[str] = "A Gaussian mixture for each of four phonetic classes"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "published": _PUBLISHED,
        "phonemic": {
            **_PUBLISHED,
            "score": "clipped",
            "features": "formants+antiformants",
            "frame_ms": 30,
        },
    }

    deltas: Deltas = 1
    frame_ms: FrameMs = 20
    classes: tuple[SpeechClass, ...] = CLASSES
    labels: Literal["aligned", "rules"] = "aligned"
    components: Components = 32  # of each class's background model
    model: Literal["adapted", "grown"] = "adapted"
    relevance: Relevance = 16.0  # of adapted models
    score: Score = "log-ratio"  # of grown models
    weights: Literal["fitted", "equal"] = "fitted"

    def __post_init__(self) -> None:
        if self.model == "adapted" and self.score != "log-ratio":
            raise UsageError("bad_setting", f"score={self.score} needs model=grown")

    @property
    def needs(self) -> Needs:
        usual = Needs(background_share=1 / 3, background_takes=_BACKGROUND_TAKES, cohort=160)
        if self.model == "adapted":
            return replace(usual, take_share=1 / 2)
        return replace(usual, take_share=1 / 4, cohort=80, steady=False)

    @property
    def scoring_settings(self) -> set[str]:
        equal = {"weights"} if self.weights == "equal" else set()
        return {"classes", "model", "score", "relevance", *equal}

    def fit(self, background: Iterable[Speech], band: Band, compute: Compute) -> Method:
        background = iter(background)
        first = list(islice(background, _RULE_TAKES if self.labels == "rules" else 0))
        classifier = Classifier.fit(_by_rules(first, band)) if first else shipped_classifier(band)
        sorter = Sorter(self, classifier, band, tuple(range(len(CLASSES))))
        takes = list(islice(_sorted(sorter, [first, background]), _BACKGROUND_TAKES))
        mixtures = []
        for label, name in enumerate(CLASSES):
            with naming(f"class {name}"):
                own = (frames[labels == label] for frames, labels in takes)
                mixtures.append(fit_background(own, self.components))
        weights = np.ones(len(CLASSES))
        if self.weights == "fitted":
            weights = _fit_weights(self._model(sorter, mixtures, weights, {}), takes)
        parameters = {
            **nest("classifier", classifier.parameters()),
            **nest("backgrounds", pack([mixture.parameters() for mixture in mixtures])),
            "weights": weights,
        }
        single = {
            name: a.astype(np.float32) if a.dtype == float else a for name, a in parameters.items()
        }
        return self.restore(single, band, compute)

    def restore(self, parameters: Arrays, band: Band, compute: Compute) -> Method:
        classifier = Classifier.restore(unnest("classifier", parameters))
        sorter = Sorter(self, classifier, band, tuple(sorted(map(CLASSES.index, self.classes))))
        mixtures = [Mixture(**stored) for stored in unpack(unnest("backgrounds", parameters))]
        weights = parameters["weights"] if self.weights == "fitted" else np.ones(len(CLASSES), "f")
        model = self._model(sorter, mixtures, weights, parameters)
        return EmbeddingMethod(model) if isinstance(model, Adapted) else model

    def _model(
        self, sorter: Sorter, mixtures: list[Mixture], weights: Array, stored: Arrays
    ) -> Adapted | Grown:
        if self.model == "adapted":
            return Adapted(sorter, mixtures, weights, stored, self.relevance)
        return Grown(sorter, mixtures, weights, stored, self.score)


def _by_rules(takes: Iterable[Speech], band: Band) -> Iterator[tuple[Array, Array]]:
    for block in (block for speech in takes for block in speech.blocks()):
        frames = classifier_input(block, band)
        yield frames, rule_labels(block.samples, frames[:, 0])


def _sorted(sorter: Sorter, groups: Iterable[Iterable[Speech]]) -> Iterator[tuple[Array, Array]]:
    for speech in (speech for group in groups for speech in group):
        with suppress(InputError):
            yield sorter.frames(speech)


def _fit_weights(model: Adapted | Grown, takes: list[tuple[Array, Array]]) -> Array:
    """Weight each class by how well it tells two halves of one take from those of two takes."""
    takes = sorted(takes, key=lambda take: -len(take[0]))[:_WEIGHT_FIT_TAKES]
    if len(takes) <= _RIVALS:
        return model.weights
    if isinstance(model, Grown):
        model = replace(model, score="log-ratio")
    halves = [
        list(zip(*(np.array_split(array, 2) for array in take), strict=True)) for take in takes
    ]
    known: list[Any] = [model.by_class(*first) for first, _ in halves]
    rows = [
        model.class_scores([known[index - step] for step in range(_RIVALS + 1)], *second)
        for index, (_, second) in enumerate(halves)
    ]
    scores = np.concatenate(rows)
    design = np.column_stack([scores / scores.sum(axis=1).std(), np.ones(len(scores))])
    is_target = np.arange(len(scores)) % (_RIVALS + 1) == 0
    weights = fit_logistic(design, is_target, penalty=1e-3)[:-1]
    weights = np.maximum(weights, 0.1 * np.abs(weights).max())
    relative: Array = weights / weights.mean()
    return relative
