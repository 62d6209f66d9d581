"""Linear support vector machines among a gallery's speakers."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from balsas.core.arrays import Array
from balsas.core.branch import Branch
from balsas.learn.grouping import part_into
from balsas.learn.svm import machine_for, separate
from balsas.learn.vectors import sums_by_label, unit
from balsas.store.descent import Descent, descend

Scheme = Literal["one-against-all", "pairwise", "tree"]

_C = 1.0
_SHARPNESS = 4.0  # log odds for each margin's width


@dataclass(frozen=True)
class Machines:
    """Multi-class SVMs over enrolled takes. Each is trained when it is first needed."""

    vectors: Array  # of takes
    labels: Array  # their speakers, from 0 on

    def decide(self, scheme: Scheme, vector: Array) -> Array:
        """Return a decision value for each speaker. The highest wins."""
        kernel = self.vectors @ vector
        if not self.labels.any():
            return np.zeros(1)
        if scheme == "pairwise":  # votes, with ties broken by the margins
            votes = self._pairwise.decision_function(kernel[None])[0]
            return np.asarray(votes if np.ndim(votes) else [-votes, votes])
        if scheme == "tree":
            return self._by_halves(kernel)
        found: Array = self._against_all @ np.append(kernel, 1)
        return found

    @cached_property
    def _gram(self) -> Array:
        gram: Array = (self.vectors @ self.vectors.T).astype(float)
        return gram

    @cached_property
    def _against_all(self) -> Array:
        return np.array(
            [separate(self._gram, self.labels == i, _C) for i in np.unique(self.labels)]
        )

    @cached_property
    def _pairwise(self) -> Any:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of so many classes
            return machine_for(self._gram, self.labels, _C)

    def _by_halves(self, kernel: Array) -> Array:
        """Halve the speakers by one SVM after another; return how many rounds each survived."""
        means = unit(sums_by_label(self.vectors, self.labels))
        speakers, passed = np.arange(len(means)), np.zeros(len(means))
        while len(speakers) > 1:
            left, right = (speakers[rows] for rows in part_into(means[speakers], 2))
            own = np.flatnonzero(np.isin(self.labels, speakers))
            weights = separate(self._gram[np.ix_(own, own)], np.isin(self.labels[own], left), _C)
            speakers = left if weights @ np.append(kernel[own], 1) > 0 else right
            passed[speakers] += 1
        return passed


@dataclass(frozen=True)
class SharpenedTree:
    """The speaker tree with a machine for each inner node, against that node's siblings."""

    root: Branch[int]
    vectors: Mapping[int, Array]
    _planes: dict[Branch[int], Array] = field(default_factory=dict)

    def search(self, vector: Array) -> Descent:
        augmented = np.append(vector, 1)

        def expand(
            node: Branch[int], promise: float
        ) -> tuple[list[int], list[tuple[float, Branch[int]]]]:
            inner = [child for child in node.children if isinstance(child, Branch)]
            margins = [float(self._plane(node, child) @ augmented) for child in inner]
            return [child for child in node.children if not isinstance(child, Branch)], [
                (promise - np.logaddexp(0, -_SHARPNESS * margin), child)
                for margin, child in zip(margins, inner, strict=True)
            ]

        return descend(self.root, expand, len(self.vectors))

    def _plane(self, parent: Branch[int], node: Branch[int]) -> Array:
        if node not in self._planes:
            keys = parent.leaves()
            vectors, is_own = (
                np.array([self.vectors[k] for k in keys]),
                np.isin(keys, node.leaves()),
            )
            weights = np.zeros(len(keys) + 1)
            if not is_own.all():
                weights = separate(vectors @ vectors.T, is_own, _C)
            self._planes[node] = np.append(weights[:-1] @ vectors, weights[-1])
        return self._planes[node]
