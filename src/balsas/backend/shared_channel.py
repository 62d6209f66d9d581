"""Correction for pairs that sound alike because both went through the same distortion."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from balsas.backend.calibration import quality_terms
from balsas.backend.evidence import Evidence
from balsas.core.arrays import Array
from balsas.learn.vectors import row_products

PROBABLY_SHARED = 0.5  # the probability from which a result names the distortion

_PRIOR = 0.1  # that a pair shares a distortion
_USUAL_COSINE = 0.35  # of one person's channel vectors from two occasions
_RIDGE = 1e-6


@dataclass(frozen=True)
class SharedChannel:
    """Corrects a likelihood ratio for the chance that both sides share a distortion.

    With everything measured against two people on ordinary channels, e^llr is the density for
    one person on those, e^same for one person on a distorting channel and e^different for two:

        ratio = (e^llr + e^same) / (1 + e^different)
    """

    same: Array  # the weights of `_terms`
    different: Array
    usual_length: Array

    @classmethod
    def fit(
        cls, llrs: Array, evidence: Evidence, is_target: Array, is_shared: Array, weights: Array
    ) -> Self | None:
        """Multinomial logistic regression over the four kinds of trial; None if one is missing."""
        from scipy.optimize import minimize  # only training needs it

        kinds = is_target + 2 * is_shared
        totals = np.bincount(kinds, weights, 4)
        if not totals.all() or np.isnan(evidence.channel).any():
            return None
        weights = weights / totals[kinds] * np.where(is_shared, _PRIOR, 1 - _PRIOR) / 2
        usual = np.nan_to_num(evidence.length).mean()
        terms = _terms(llrs, evidence, usual)
        # Uncorrelated columns let the search converge in a few dozen steps.
        moments = terms.T @ terms / len(terms) + 1e-6 * np.eye(terms.shape[1])
        basis = np.linalg.inv(np.linalg.cholesky(moments)).T
        design, truth = terms @ basis, np.eye(4)[kinds]

        def loss(flat: Array) -> tuple[float, Array]:
            logits = np.column_stack([np.zeros(len(llrs)), llrs, design @ flat.reshape(2, -1).T])
            logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
            gradient = (weights * (np.exp(logs) - truth)[:, 2:].T) @ design
            value = _RIDGE * flat @ flat / 2 - weights @ (logs * truth).sum(axis=1)
            return float(value), gradient.ravel() + _RIDGE * flat

        found = minimize(loss, np.zeros(2 * len(basis)), jac=True, method="L-BFGS-B").x
        different, same = found.reshape(2, -1) @ basis.T
        return cls(same, different, np.array(usual))

    def __call__(
        self, llrs: Array, evidence: Evidence, *, same_words: bool = False
    ) -> tuple[Array, Array]:
        """Return the corrected llrs, never higher, and the probability of a shared distortion.

        A pair that lacks a channel vector is left as it is.
        """
        if same_words:  # which make channel vectors alike too
            evidence = replace(
                evidence, channel=np.minimum(evidence.channel, [_USUAL_COSINE, np.inf])
            )
        terms = _terms(llrs, evidence, float(self.usual_length))
        lacking = np.where(np.isnan(evidence.channel[:, 0]), -np.inf, 0)
        same, different = (
            row_products(terms, one) + lacking for one in (self.same, self.different)
        )
        numerator, denominator = np.logaddexp(llrs, same), np.logaddexp(0, different)
        shared = np.exp(np.logaddexp(same, different) - np.logaddexp(numerator, denominator))
        return np.minimum(llrs, numerator - denominator), shared


def _terms(llrs: Array, evidence: Evidence, usual_length: float) -> Array:
    quality = quality_terms(evidence.known, evidence.probe)
    columns = quality, llrs, evidence.length - usual_length, evidence.channel
    terms: Array = np.nan_to_num(np.column_stack(columns))
    return terms
