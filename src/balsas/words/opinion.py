"""A case's second opinion from transcripts, fitted and validated on the case's own population."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from balsas.backend.evidence import any_of, conclude
from balsas.backend.matched import CrossValidated, ScoredTrials
from balsas.backend.trials import MIN_SPEAKERS
from balsas.core.arrays import Array
from balsas.core.parallel import serial_algebra
from balsas.formats.population import Utterance
from balsas.words.calibration import trust_in, usual_strangeness
from balsas.words.estimation import fit_model
from balsas.words.explanation import genre_warnings, heaviest_terms, sharing_warnings
from balsas.words.model import WordModel
from balsas.words.population import Population
from balsas.words.results import WeighedTerm
from balsas.words.sides import LEAST_WORDS, Side, read_known, read_questioned, without_shared
from balsas.words.tokens import passages_of
from balsas.words.trials import Folds, WordTrials, too_few_alike

_WANTED_SPEAKERS = 20  # with two sessions, as a case needs
_SHORTER = 0.85  # each step by which lengths are cut until the population can supply them
_COPIED_PASSAGES = 50  # that a population's session shares with an exhibit, if it is that exhibit


@dataclass(frozen=True)
class HeldOutTrials:
    """Trials scored and calibrated without their own speakers, with a row for each."""

    llrs: Array
    unbounded: Array
    is_target: Array
    speakers: tuple[Array, Array]  # the numbers of the known and of the questioned side's speaker
    sessions: tuple[Array, Array]  # likewise; the first session, where a known side has several


@dataclass(frozen=True)
class Opinion:
    """With several questioned speakers, the likeliest gives the bounds, trials and terms."""

    llr: float
    score: float  # the same without bounds
    bounded: bool
    bounds: tuple[float, float]
    empirical_bounds: tuple[float, float]
    trials: HeldOutTrials
    independent: tuple[int, int]  # pairs of one speaker's sessions, and of different speakers
    known_words: int
    questioned_words: int
    validated_words: tuple[int, int]  # the same, or fewer if the population's texts are shorter
    speakers: list[tuple[str, int, float]]  # each one's name, words and llr, the likeliest first
    terms: list[WeighedTerm]
    warnings: list[str]


def validated_opinion(
    known: list[tuple[Path, str | None]],
    questioned: tuple[Path, str | None],
    population: list[Utterance],
) -> Opinion:
    """Weigh transcripts with a model and a calibration fitted on this population alone.

    Args:
        known: The known person's transcripts, each with the speaker's name if it has several.
        questioned: The transcript in question. Without a name, every speaker in it is scored.
        population: Transcripts of other people. Anyone who has an exhibit's text is left out.

    Raises:
        InputError: With the code `too_few_words`, `other_language`, `too_few_speakers`,
            `bad_population`, `several_voices`, `shared_text` or `bad_transcript`.
        UsageError: A transcript has no speaker of the chosen name.
    """
    with serial_algebra():
        people = Population.read(population)
        while True:
            model = fit_model(people.sessions, people.spelling)
            person, probe = read_known(model, known)[0], read_questioned(model, *questioned)
            if not (owners := _owners(people, [person, *probe.sides])):
                break
            note = f"left out of the population for having an exhibit's text: {', '.join(owners)}"
            people = replace(people, warnings=[*people.warnings, note]).without({*owners})
        folds = Folds(people)
        each = [_opinion(model, folds, person, side) for side in probe.sides]
    ranked = sorted(each, key=lambda one: -one.score)
    best = ranked[0]
    llr = float(np.clip(any_of(np.array([one.llr for one in each])), *best.bounds))
    warnings = [*people.warnings, *probe.warnings, *(w for one in each for w in one.warnings)]
    return replace(
        best,
        llr=llr,
        bounded=best.bounded and bool(np.isclose(llr, best.llr)),
        speakers=[speaker for one in ranked for speaker in one.speakers],
        score=float(any_of(np.array([one.score for one in each]))),
        warnings=list(dict.fromkeys(warnings)),
    )


def _owners(people: Population, exhibits: list[Side]) -> list[str]:
    """List the population's speakers who have an exhibit among their sessions."""
    passages = set().union(*(side.passages for side in exhibits))
    return sorted(
        {
            session.speaker
            for session in people.sessions
            if len(passages.intersection(passages_of(session.words))) >= _COPIED_PASSAGES
        }
    )


def _opinion(model: WordModel, folds: Folds, known: Side, whole: Side) -> Opinion:
    side = without_shared(model, known, whole)
    lengths, trials = _matched_trials(folds, len(known.words), len(side.words))
    independent, speakers = folds.independent(trials), folds.speakers
    columns = trials.scores[:, None], np.ones((len(trials.scores), 1))
    scored = ScoredTrials(trials.known, trials.probe, trials.is_target, trials.fold, *columns)
    validated = CrossValidated.fit(scored, int(speakers.max()) + 1, independent)
    (slope, offset), bounds = validated.calibrator.lines[0], validated.calibrator.bounds

    counts = [
        one.counts.at_most(one.counts.words * length / len(one.words))
        for one, length in zip((known, side), lengths, strict=True)
    ]
    weights = slope * model.weigh(*counts)
    trust = trust_in(np.maximum(*map(model.strangeness, counts)), usual_strangeness(trials))
    found = conclude(weights.sum() + offset, trust, bounds)
    return Opinion(
        llr=float(found.llr),
        score=float(found.score),
        bounded=bool(found.at_bound),
        bounds=_pair(bounds),
        empirical_bounds=_pair(validated.empirical_bounds),
        trials=HeldOutTrials(
            validated.llrs,
            validated.unbounded,
            trials.is_target,
            (speakers[trials.known], speakers[trials.probe]),
            (trials.known, trials.probe),
        ),
        independent=independent,
        known_words=len(known.words),
        questioned_words=len(side.words),
        validated_words=lengths,
        speakers=[(side.speaker, len(side.words), float(found.llr))],
        terms=heaviest_terms(model, trust * weights, known, side),
        warnings=[*sharing_warnings(whole, side), *genre_warnings(float(trust))],
    )


def _matched_trials(
    folds: Folds, known: int, questioned: int
) -> tuple[tuple[int, int], WordTrials]:
    """Draw trials at these lengths, cutting the longer until enough speakers can take part."""
    able = folds.supporters(LEAST_WORDS, LEAST_WORDS)
    needed = max(MIN_SPEAKERS, able // 2, min(able, _WANTED_SPEAKERS))
    while True:
        if folds.supporters(known, questioned) >= needed and (
            trials := folds.trials(known, questioned)
        ):
            return (known, questioned), trials
        if (longest := max(known, questioned)) <= LEAST_WORDS:
            raise too_few_alike()
        most = max(int(_SHORTER * longest), LEAST_WORDS)
        known, questioned = min(known, most), min(questioned, most)


def _pair(bounds: Array) -> tuple[float, float]:
    return float(bounds[0]), float(bounds[1])
