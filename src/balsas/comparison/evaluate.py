"""Error rates and calibration of methods, or of any tool's scores, on labelled trials."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, takes_reading
from balsas.core.results import Evaluation, Performance
from balsas.formats.files import PathLike, names_of
from balsas.formats.scores import read_scores
from balsas.formats.trials import TrialList, read_trials
from balsas.metrics.bootstrap import MIN_SPEAKERS, link_speakers
from balsas.metrics.ranking import cumulative_match, target_ranks
from balsas.metrics.summary import for_ranking, intervals, summarise


@dataclass(frozen=True)
class _Truth:
    is_target: Array
    probes: Array  # each trial's questioned file, by number
    speakers: tuple[Array, Array]  # of each trial's two sides

    @property
    def speaker_count(self) -> int:
        return len(np.unique(self.speakers[0][self.is_target]))


@takes_reading
def evaluate(
    trials: PathLike,
    *,
    scores: PathLike | Iterable[PathLike] = (),
    method: str | Iterable[str] = (),
    system: PathLike | Iterable[PathLike] = (),
    network: PathLike | Iterable[PathLike] = (),
    embeddings: PathLike | None = None,
    plots: PathLike | None = None,
    prior: float = 0.01,
    draws: int = 200,
    exact: bool = False,
    settings: Mapping[str, Any] | None = None,
    text: str | None = None,
    known_text: str | None = None,
    text_method: str | None = None,
    raw: bool = False,
    audio_root: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Measure the error rates and calibration of scores on a list of labelled trials.

    Score files, methods, systems and networks are shown side by side. If none is named, `neural` is
    evaluated.

    Args:
        trials: A trial list that labels every trial as target or nontarget.
        scores: Score files for those trials, from any tool.
        method: Methods to score the trials with.
        system: Trained systems to score the trials with.
        network: ONNX networks, or their TOML descriptions, to score the trials with.
        embeddings: An `.npz` or Kaldi `.ark` file of vectors, in place of audio.
        plots: A folder in which to draw DET, CMC and Tippett plots.
        prior: The share of same-speaker trials that minDCF assumes.
        draws: The size of the bootstrap for confidence intervals; 0 for none.
        exact: Use 32-bit arithmetic throughout.
        settings: Changes to the method's settings, by name.
        text: What the questioned recordings must say, for trials that carry no text.
        known_text: What the known recordings say, if not `text`.
        text_method: The method that checks the words: `dtw` or `hmm`.
        raw: Use the method's own score, not the calibrated llr.
        audio_root: The folder that the list's paths are relative to; the list's own by default.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.
        **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists and
            label files.

    Returns:
        The EER, minDCF, Cllr and CMC of each set of scores. A trial without a score counts as a
        rejection.

    Raises:
        InputError: The list or a score file is unusable, labels are lacking, or no trial could be
            scored.
        UsageError: An option is wrong, or the settings have no calibration.
        UnavailableError: A network or a system cannot be had.
    """
    if not 0 < prior < 1:
        raise UsageError("bad_prior", f"the prior must lie between 0 and 1, not {prior}")
    listed = read_trials(Path(trials), audio_root)
    truth = _truth(Path(trials), listed)
    if plots is not None:
        Path(plots).mkdir(parents=True, exist_ok=True)
    columns = {name: read_scores(Path(name), listed) for name in names_of(scores)}
    runs = [{"method": name} for name in names_of(method)]
    runs += [{"system": name} for name in names_of(system)]
    runs += [{"network": name} for name in names_of(network)]
    warnings = []
    for run in runs or ([] if columns and not embeddings else [{}]):
        from balsas.comparison.score import score

        scored = score(
            listed,
            method=run.get("method"),
            system=run.get("system"),
            network=run.get("network"),
            embeddings=embeddings,
            settings=settings,
            text=text,
            known_text=known_text,
            text_method=text_method,
            raw=raw,
            exact=exact,
            threads=threads,
            progress=progress,
        )
        if not scored.count:
            raise InputError(scored.refusals[0].code, f"no trial was scored; {scored.refusals[0]}")
        columns[next(iter(run.values()), scored.method)] = scored.values
        warnings += [*scored.warnings, *(f"refused {refusal}" for refusal in scored.refusals)]

    draws = draws if truth.speaker_count >= MIN_SPEAKERS else 0
    results = [_performance(name, values, truth, prior, draws) for name, values in columns.items()]
    warnings += [
        f"{result.name}: {result.unscored} trials have no score, and count as rejections"
        for result in results
        if result.unscored
    ]
    written = []
    if plots is not None:
        from balsas.comparison.plots import plot_performance

        curves = {result.name: result.cmc for result in results}
        written = plot_performance(Path(plots), columns, truth.is_target, curves)
    return Evaluation(
        target_trials=int(truth.is_target.sum()),
        nontarget_trials=int((~truth.is_target).sum()),
        speakers=truth.speaker_count,
        prior=prior,
        results=results,
        plots=[str(path) for path in written],
        warnings=list(dict.fromkeys(warnings)),
    )


def _truth(path: Path, listed: TrialList) -> _Truth:
    if set(listed.is_target) != {True, False}:
        needed = "a label on every trial" if None in listed.is_target else "both kinds of trial"
        raise InputError("bad_list", f"{path}: evaluation needs {needed}, target and nontarget")
    numbers = {name: i for i, name in enumerate(sorted({*listed.known, *listed.questioned}))}
    known, probes = (
        np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))
        for names in (listed.known, listed.questioned)
    )
    is_target = np.array(listed.is_target)
    return _Truth(is_target, probes, link_speakers(known, probes, is_target))


def _performance(name: str, values: Array, truth: _Truth, prior: float, draws: int) -> Performance:
    ranks = target_ranks(for_ranking(values), truth.is_target, truth.probes, truth.speakers[0])
    return Performance(
        name=name,
        **asdict(summarise(values, truth.is_target, prior)),
        intervals=intervals(values, truth.is_target, truth.speakers, prior, draws) if draws else {},
        cmc=(100 * cumulative_match(ranks)).tolist(),
        unscored=int(np.isnan(values).sum()),
    )
