"""Augmenting a population once, and extracting features for every method being trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from balsas.backend.takes import LabelledTake
from balsas.core.method import Band, Recipe
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.core.refusals import attempt
from balsas.system.analyser import Analyser
from balsas.system.voiceprint import VoiceFeatures
from balsas.training.plan import Plan
from balsas.training.takes import Augmenter, Session


@dataclass(frozen=True)
class AnalysedTake:
    labels: LabelledTake  # without features
    # For each method that was given this take; None if it could make nothing of it.
    voices: Mapping[Recipe, VoiceFeatures | None]


def analyse_population(
    analysers: Sequence[Analyser],
    sessions: Sequence[Session],
    augmenter: Augmenter,
    threads: int,
    progress: Progress,
) -> list[AnalysedTake]:
    plan = Plan.of(sessions)
    needs = [analyser.recipe.needs for analyser in analysers]
    share, channels = max(one.take_share for one in needs), max(one.channels for one in needs)

    def analyse(index: int) -> list[AnalysedTake]:
        session, numbers = sessions[index], plan.numbers(index, share)
        if any(one.text for one in needs):
            takes = augmenter.spoken_takes(session, numbers)
        else:
            takes = augmenter.takes(session, numbers, plan.distortions(index, channels))
        wanted = [
            range(
                -len(plan.distortions(index, one.channels)),
                len(plan.numbers(index, one.take_share)),
            )
            for one in needs
        ]
        return [
            AnalysedTake(
                made.labels,
                {
                    analyser.recipe: (voice := attempt(analyser.analyse, made.speech))
                    and voice.saying(made.labels.words)
                    for analyser, own in zip(analysers, wanted, strict=True)
                    if made.number in own
                },
            )
            for made in takes
        ]

    analysed = map_in_order(analyse, range(len(sessions)), threads)
    found = tracked(analysed, len(sessions), "Analysing sessions", progress)
    return [entry for entries in found for entry in entries]


def takes_of(
    entries: Sequence[AnalysedTake], analyser: Analyser, band: Band
) -> list[LabelledTake | None]:
    """Return each entry as a labelled take of one method and band, or None if it has none."""
    return [
        replace(
            entry.labels,
            features=voice.bands[band],
            condition=analyser.within_band(voice.condition),
        )
        if (voice := entry.voices.get(analyser.recipe)) and band in voice.bands
        else None
        for entry in entries
    ]
