"""The words that weighed most in a comparison, and warnings about its ratio."""

import numpy as np

from balsas.core.arrays import Array
from balsas.words.model import WordModel
from balsas.words.results import WeighedTerm
from balsas.words.sides import Side

_LISTED = 12
_NOTABLE_DOUBT = 0.85


def heaviest_terms(
    model: WordModel, weights: Array, known: Side, questioned: Side
) -> list[WeighedTerm]:
    """List the terms with the greatest weights of either sign, the heaviest first."""
    return [
        WeighedTerm(
            str(model.terms[index]),
            float(weights[index]),
            int(known.counts.terms[index]),
            int(questioned.counts.terms[index]),
            float(model.rates[index]),
        )
        for index in np.argsort(-np.abs(weights), kind="stable")[:_LISTED]
        if weights[index]
    ]


def genre_warnings(trust: float) -> list[str]:
    message = (
        "the wording is unlike the population's, as in another genre, so the ratio is drawn "
        "toward 1; use a population of this kind of speech"
    )
    return [message] * (trust < _NOTABLE_DOUBT)


def sharing_warnings(whole: Side, kept: Side) -> list[str]:
    lost = len(whole.words) - len(kept.words)
    return [f"{whole.file}: {lost} words repeat a known transcript, and are left out"] * (lost > 0)
