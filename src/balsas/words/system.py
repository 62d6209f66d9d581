"""A trained `word-frequency` system, and its file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from balsas.backend.evidence import LogRatios, conclude
from balsas.core.arrays import Array
from balsas.core.errors import UnavailableError, UsageError
from balsas.formats.files import PathLike
from balsas.formats.npz import not_our_npz, read_npz, write_npz
from balsas.methods.registry import WORD_FREQUENCY
from balsas.parameters import parameter_file
from balsas.words.calibration import LengthCalibration, trust_in
from balsas.words.model import Counts, WordModel
from balsas.words.terms import Spelling

# Raise it with any change to how words are split, spelt or scored.
_WORDS_FORMAT = 1
_KIND = "system"


@dataclass(frozen=True)
class WordSystem:
    model: WordModel
    calibration: LengthCalibration
    longest: Array  # the lengths of the shorter and the longer side that calibration reached
    usual_strangeness: float
    bounds: Array

    @classmethod
    def open(cls, system: PathLike | None) -> Self:
        """Load a trained system, or else the shipped one."""
        path = parameter_file(WORD_FREQUENCY) if system is None else Path(system)
        header, arrays = read_npz(path, _KIND)
        try:
            if header["method"] != WORD_FREQUENCY:
                message = f"{path}: is a {header['method']} system, not {WORD_FREQUENCY}"
                raise UsageError("method_mismatch", message)
            if header["words_format"] != _WORDS_FORMAT:
                message = f"{path}: made by another version of Balsas; train it again"
                raise UnavailableError("system_unavailable", message)
            statistics = (arrays[name] for name in ("terms", "rates", "variances", "dispersions"))
            opened = cls(
                WordModel(Spelling(bool(arrays["is_english"])), *statistics),
                LengthCalibration(arrays["slopes"], arrays["offsets"]),
                arrays["longest"],
                float(arrays["usual_strangeness"]),
                arrays["bounds"],
            )
            if opened.fingerprint != header["fingerprint"]:
                raise ValueError(opened.fingerprint)
        except (KeyError, TypeError, ValueError) as error:
            raise not_our_npz(path, _KIND) from error
        return opened

    def save(self, path: Path) -> None:
        header = {"method": WORD_FREQUENCY, "settings": {}, "words_format": _WORDS_FORMAT}
        write_npz(path, _KIND, {**header, "fingerprint": self.fingerprint}, self._arrays())

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, array in sorted(self._arrays().items()):
            digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        return digest.hexdigest()[:16]

    def raw_score(self, known: Counts, questioned: Counts) -> Array:
        return self.model.score(*self._within_reach(known, questioned))

    def score(self, known: Counts, questioned: Counts) -> LogRatios:
        """Return the calibrated ratio of a pair of texts, or of each row of stacked ones."""
        known, questioned = self._within_reach(known, questioned)
        scores = self.model.score(known, questioned)
        unbounded = self.calibration(scores, _lengths(known, questioned))
        return conclude(unbounded, self._trust(known, questioned), self.bounds)

    def weigh(self, known: Counts, questioned: Counts) -> Array:
        """Return what each term adds to the unbounded log ratio of one pair."""
        known, questioned = self._within_reach(known, questioned)
        slope, _ = self.calibration.line(_lengths(known, questioned))
        weights: Array = slope * self.model.weigh(known, questioned)
        return weights * float(self._trust(known, questioned))

    def _trust(self, known: Counts, questioned: Counts) -> Array:
        strangeness = np.maximum(self.model.strangeness(known), self.model.strangeness(questioned))
        return trust_in(strangeness, self.usual_strangeness)

    def _within_reach(self, known: Counts, questioned: Counts) -> tuple[Counts, Counts]:
        """Scale down texts that are longer than any that calibration saw."""
        is_shorter = known.words < questioned.words
        short, long = self.longest
        return (
            known.at_most(np.where(is_shorter, short, long)),
            questioned.at_most(np.where(is_shorter, long, short)),
        )

    def _arrays(self) -> dict[str, Array]:
        model = self.model
        return {
            "is_english": np.array(model.spelling.is_english),
            "terms": model.terms,
            "rates": model.rates,
            "variances": model.variances,
            "dispersions": model.dispersions,
            **vars(self.calibration),
            "longest": self.longest,
            "usual_strangeness": np.array(self.usual_strangeness),
            "bounds": self.bounds,
        }


def _lengths(known: Counts, questioned: Counts) -> Array:
    return np.concatenate(np.broadcast_arrays(known.words, questioned.words), axis=-1)
