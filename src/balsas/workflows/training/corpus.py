"""A population rendered once and analysed by every method that is being trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from balsas.calibration.takes import LabelledTake
from balsas.core.arrays import nest_all
from balsas.core.method import Band, Recipe
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import attempt
from balsas.simulation.oddities import ODDITIES
from balsas.system.analyser import Analyser, Voice
from balsas.workflows.parallel import map_in_order
from balsas.workflows.training.takes import Session, Studio

_TAKES = 12_000  # over the whole population, within the limits for one session
SESSION_TAKES = (4, 36)
_GOOD_SECONDS = 3
_ODD_TAKES = 80  # of each rare distortion


@dataclass(frozen=True)
class Entry:
    labels: LabelledTake  # without features
    # For each method that was given this take; None if it could make nothing of it.
    voices: Mapping[Recipe, Voice | None]

    def fused(self, members: Sequence[Recipe]) -> Voice:
        """As a fusion of these would have analysed it."""
        parts = [self.voices[member] for member in members]
        features = nest_all((index, part.features) for index, part in enumerate(parts) if part)
        return Voice(features, self.labels.condition)


def analyse_population(
    analysers: Sequence[Analyser],
    sessions: Sequence[Session],
    studio: Studio,
    threads: int,
    progress: Progress,
) -> list[Entry]:
    visits = Counter(session.speaker for session in sessions)
    # Speakers with one session give no same-speaker trials, so half as many takes will do.
    halves = sum(1 + (visits[session.speaker] > 1) for session in sessions)
    spoken = any(analyser.recipe.needs.text for analyser in analysers)

    kinds, most_kinds = [*ODDITIES], max(one.recipe.needs.oddities for one in analysers)

    def count(session: Session, share: float) -> int:
        whole = int(np.clip(2 * int(share * _TAKES) // halves, *SESSION_TAKES))
        return whole if visits[session.speaker] > 1 else whole // 2

    def analyse(number: int) -> list[Entry]:
        session, rng = sessions[number], np.random.default_rng(number)
        counts = [count(session, analyser.recipe.needs.take_share) for analyser in analysers]
        oddities = [
            name for name in kinds[:most_kinds] if rng.random() < _ODD_TAKES / len(sessions)
        ]
        if spoken:
            takes = studio.spoken_takes(session, range(max(counts)))
        else:
            numbered = dict(enumerate(oddities, count(session, 1)))
            takes = studio.takes(session, range(count(session, 1)), numbered)
        entries = []
        for made in takes:
            labels = session.speaker, session.name, session.sex, made.simulated, made.oddity
            is_good = not made.simulated and made.speech.condition.speech_seconds >= _GOOD_SECONDS
            voices = {
                analyser.recipe: (voice := attempt(analyser.analyse, made.speech))
                and voice.saying(made.words)
                for analyser, own in zip(analysers, counts, strict=True)
                if (
                    made.oddity in kinds[: analyser.recipe.needs.oddities]
                    if made.oddity
                    else made.number < own or is_good
                )
            }
            if voices:
                entries.append(
                    Entry(LabelledTake({}, made.speech.condition, *labels, made.words), voices)
                )
        return entries

    analysed = map_in_order(analyse, range(len(sessions)), threads)
    found = tracked(analysed, len(sessions), "Analysing sessions", progress)
    return [entry for entries in found for entry in entries]


def takes_of(entries: Sequence[Entry], analyser: Analyser, band: Band) -> list[LabelledTake]:
    return [
        replace(
            entry.labels, features=voice.features[band], condition=analyser.heard(voice.condition)
        )
        for entry in entries
        if (voice := entry.voices.get(analyser.recipe)) and band in voice.features
    ]
