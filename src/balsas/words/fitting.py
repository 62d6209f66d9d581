"""Fitting a `word-frequency` system: the user's own, or the one that ships."""

from pathlib import Path

import numpy as np

from balsas.backend.bounds import supported_bounds
from balsas.backend.fitting import Validation
from balsas.backend.trials import MIN_SPEAKERS
from balsas.core.errors import InputError
from balsas.core.parallel import serial_algebra
from balsas.core.progress import Progress, silent, tracked
from balsas.core.refusals import naming
from balsas.methods.registry import WORD_FREQUENCY
from balsas.metrics.detection import cllr, equal_error_rate
from balsas.parameters import parameter_file
from balsas.words.calibration import LengthCalibration, usual_strangeness
from balsas.words.estimation import fit_model
from balsas.words.population import Population, list_transcripts
from balsas.words.system import WordSystem
from balsas.words.trials import Folds, WordTrials, too_few_alike

# Known and questioned words. The score treats its sides alike, so the known one is the longer.
_LENGTHS = [
    *((100, 100), (400, 100), (2000, 100)),
    *((200, 200), (1000, 200), (5000, 200)),
    *((500, 500), (1000, 500), (2000, 500), (5000, 500)),
    *((1000, 1000), (2000, 1000), (5000, 1000), (2000, 2000), (5000, 2000)),
]
_USELESS_CLLR = 0.98


def fit_system(
    population: Population, progress: Progress = silent
) -> tuple[WordSystem, Validation]:
    """Fit the model on everyone, and calibrate it on held-out speakers at many lengths.

    Raises:
        InputError: The population is too small, or its speakers cannot be told apart.
    """
    folds = Folds(population)
    supported = [pair for pair in _LENGTHS if folds.supporters(*pair) >= MIN_SPEAKERS]
    drawn = tracked(
        (folds.trials(*pair) for pair in supported), len(supported), "Scoring", progress
    )
    if not (cells := [cell for cell in drawn if cell is not None]):
        raise too_few_alike()
    trials, speakers = WordTrials.joined(cells), int(folds.speakers.max()) + 1
    # Both classes weigh the same at each length, or length itself would be learnt as evidence.
    importance = np.concatenate(
        [1 / np.bincount(cell.is_target)[cell.is_target.astype(int)] for cell in cells]
    )
    unbounded, is_target = np.zeros(len(importance)), trials.is_target
    for fold in np.unique(trials.fold):
        own = trials.fold == fold
        calibration = LengthCalibration.fit(trials[~own], importance[~own], speakers)
        unbounded[own] = calibration(trials.scores[own], trials.lengths[own])
    bounds = supported_bounds(unbounded, is_target, folds.independent(trials), importance)
    llrs = unbounded.clip(*bounds)
    if (cost := cllr(llrs[is_target], llrs[~is_target])) > _USELESS_CLLR:
        message = "its speakers could not be told apart; check the speaker labels, or add speech"
        raise InputError("bad_population", message)
    system = WordSystem(
        fit_model(population.sessions, population.spelling),
        LengthCalibration.fit(trials, importance, speakers),
        np.sort(trials.lengths).max(0),
        usual_strangeness(trials),
        bounds,
    )
    return system, Validation(
        speakers=len(np.unique(folds.speakers[np.r_[trials.known, trials.probe]])),
        genuine_trials=int(is_target.sum()),
        impostor_trials=int((~is_target).sum()),
        eer=100 * equal_error_rate(unbounded[is_target], unbounded[~is_target]),
        cllr=cost,
        least_llr=float(bounds[0]),
        greatest_llr=float(bounds[1]),
        mislabelled_pairs=0,
    )


def fit_and_save(
    transcripts: Path, file: Path, progress: Progress = silent
) -> tuple[WordSystem, dict[str, Validation], Population]:
    """Fit a system on a folder or a manifest, and save it. Its validation is under "words"."""
    utterances = list_transcripts(transcripts)
    with naming(str(transcripts)), serial_algebra():
        population = Population.read(utterances)
        system, validation = fit_system(population, progress)
    system.save(file)
    return system, {"words": validation}, population


def rebuild_word_frequency(
    transcripts: Path, output: Path, progress: Progress = silent
) -> dict[str, Validation]:
    """Fit the shipped parameters, save them in the folder `output`, and return their validation."""
    return fit_and_save(transcripts, parameter_file(WORD_FREQUENCY, output), progress)[1]
