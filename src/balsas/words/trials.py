"""Trials of given lengths among a population's speakers, scored by models that never saw them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from balsas.backend.takes import LabelledTake, numbered
from balsas.backend.trials import FOLDS, Trials, count_independent, deal_folds
from balsas.core.arrays import Array
from balsas.core.errors import InputError
from balsas.core.speech import Condition
from balsas.words.estimation import fit_model
from balsas.words.model import Counts, WordModel
from balsas.words.population import Population

_KNOWN_EACH, _PROBES_EACH = 4, 8  # texts of one speaker
_IMPOSTORS_EACH = 12  # for one probe
_NO_CONDITION = Condition(0, 0, 0, 0, 0)  # folds and pairs are counted as for recordings

_Text = tuple[list[int], Counts]  # the sessions that it was taken from, and its counts


@dataclass(frozen=True)
class WordTrials(Trials):
    """Scored trials. `known` and `probe` number sessions; a known side may go on into others."""

    scores: Array
    lengths: Array  # fluent words, shaped (trials, 2)
    strangeness: Array  # of the stranger side

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(one, name) for one in parts]) for name in names))


class Folds:
    """A population dealt into folds by speaker, with a model fitted without each."""

    def __init__(self, population: Population) -> None:
        self.sessions = sessions = population.sessions
        self._takes = [LabelledTake({}, _NO_CONDITION, s.speaker, s.name, s.sex) for s in sessions]
        self.speakers = numbered(session.speaker for session in sessions)
        dealt = deal_folds(self._takes)
        self._folds = np.array([dealt[session.speaker] for session in sessions])
        self._models = [
            fit_model([one for one in sessions if dealt[one.speaker] != fold], population.spelling)
            for fold in range(FOLDS)
        ]
        self._rows: dict[int, list[int]] = defaultdict(list)
        for row, speaker in enumerate(self.speakers.tolist()):
            self._rows[speaker].append(row)

    def supporters(self, known_words: int, questioned_words: int) -> int:
        """Count the speakers who have these many words in different sessions."""
        lengths = ([len(self.sessions[row].words) for row in own] for own in self._rows.values())
        return sum(
            any(one >= questioned_words and sum(own) - one >= known_words for one in own)
            for own in lengths
        )

    def independent(self, trials: Trials) -> tuple[int, int]:
        return count_independent(self._takes, trials)

    def trials(self, known_words: int, questioned_words: int) -> WordTrials | None:
        """Draw and score trials within one sex, with sides from different sessions.

        Returns None unless each fold's complement has trials of both kinds to calibrate on.
        """
        rng = np.random.default_rng(0)
        parts = [self._fold(fold, known_words, questioned_words, rng) for fold in range(FOLDS)]
        if not (found := [part for part in parts if part is not None]):
            return None
        trials = WordTrials.joined(found)
        kinds = (trials.fold[trials.is_target == kind] for kind in (False, True))
        return trials if all(len(np.unique(folds)) > 1 for folds in kinds) else None

    def _fold(
        self, fold: int, known_words: int, questioned_words: int, rng: np.random.Generator
    ) -> WordTrials | None:
        model, known, probes = self._models[fold], list[_Text](), list[_Text]()
        for rows in (own for own in self._rows.values() if self._folds[own[0]] == fold):
            rows = rng.permutation(rows).tolist()
            long = [row for row in rows if len(self.sessions[row].words) >= questioned_words]
            for row in long[:_PROBES_EACH]:
                probes += self._text(model, [row], questioned_words, rng)
            # Each known text leaves out one session, so that some probe is always apart from it.
            for row in [*long, *(row for row in rows if row not in long)][:_KNOWN_EACH]:
                others = rows[rows.index(row) + 1 :] + rows[: rows.index(row)]
                known += self._text(model, others or rows, known_words, rng)
        if not (pairs := self._pairs(known, probes, rng)):
            return None
        first, second = np.array(pairs).T
        sides = [Counts.stacked([counts for _, counts in texts]) for texts in (known, probes)]
        left, right = sides[0].rows(first), sides[1].rows(second)
        own = np.array([(known[i][0][0], probes[j][0][0]) for i, j in pairs]).T
        return WordTrials(
            own[0],
            own[1],
            self.speakers[own[0]] == self.speakers[own[1]],
            np.full(len(pairs), fold),
            model.score(left, right),
            np.hstack([left.words, right.words]),
            np.maximum(model.strangeness(sides[0])[first], model.strangeness(sides[1])[second]),
        )

    def _text(
        self, model: WordModel, rows: list[int], length: int, rng: np.random.Generator
    ) -> list[_Text]:
        """Take `length` words from as few of these sessions as have them, or else nothing."""
        words: list[str] = []
        for used, row in enumerate(rows, 1):
            own, needed = self.sessions[row].words, length - len(words)
            start = int(rng.integers(max(len(own) - needed, 0) + 1))
            words += own[start : start + needed]
            if len(words) == length:
                return [(rows[:used], model.count(words))]
        return []

    def _pairs(
        self, known: list[_Text], probes: list[_Text], rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        owners = [self.sessions[rows[0]] for rows, _ in known]
        pairs = []
        for probe, ((row,), _) in enumerate(probes):
            own, genuine, impostors = self.sessions[row], [], []
            for index in rng.permutation(len(known)).tolist():
                if owners[index].speaker == own.speaker:
                    genuine += [index] * (row not in known[index][0])
                elif owners[index].sex == own.sex:
                    impostors.append(index)
            pairs += [(index, probe) for index in genuine + impostors[:_IMPOSTORS_EACH]]
        return pairs


def too_few_alike() -> InputError:
    message = "the population has too few speakers of one sex to compare with each other"
    return InputError("too_few_speakers", message)
