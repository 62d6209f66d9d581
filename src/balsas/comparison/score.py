"""`score`: a value for each trial of a list, with each file analysed once."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from balsas.audio.recording import read_recording
from balsas.audio.source import AudioInput, Source, as_source
from balsas.comparison.list_scorer import ListScorer
from balsas.comparison.vector_scorer import plain_cosine, score_vectors
from balsas.core.arrays import Array
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.findings import warnings_of
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, takes_reading
from balsas.core.speech import Speech
from balsas.core.words import Words
from balsas.formats.files import PathLike
from balsas.formats.trials import Texts, TrialList, read_trials
from balsas.methods.registry import WORD_FREQUENCY, unusual_settings
from balsas.pipeline.analysis import usable_speech
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import choose
from balsas.pipeline.systems import Settings, naming_remedies, open_raw, open_system
from balsas.pipeline.word_check import check_text_method, with_word_check, words_of_both
from balsas.system.base import System
from balsas.words.dispatch import refuse_options, takes_transcripts

_LEAST_BACKGROUND = 3


@dataclass(frozen=True)
class Scores:
    method: str
    settings: dict[str, Any]  # those that are not the method's defaults
    trials: TrialList
    values: Array  # in the list's order; NaN where a trial was refused
    refusals: list[BalsasError]
    warnings: list[str]

    @property
    def count(self) -> int:
        """The number of trials that got a value."""
        return int(np.isfinite(self.values).sum())

    def lines(self) -> Iterable[str]:
        return self.trials.score_lines(self.values.tolist())

    def to_dict(self) -> dict[str, Any]:
        rows = zip(self.trials.known, self.trials.questioned, self.values.tolist(), strict=True)
        return {
            "method": self.method,
            "settings": self.settings,
            "scores": [
                {"known": known, "questioned": probe, "value": None if math.isnan(value) else value}
                for known, probe, value in rows
            ],
            "refusals": [refusal.to_dict()["error"] for refusal in self.refusals],
            "warnings": self.warnings,
        }


@takes_reading
def score(
    trials: PathLike | TrialList | Iterable[tuple[AudioInput, AudioInput]],
    *,
    method: str | None = None,
    system: PathLike | None = None,
    settings: Settings | None = None,
    network: PathLike | None = None,
    embeddings: PathLike | None = None,
    text: str | None = None,
    known_text: str | None = None,
    text_method: str | None = None,
    raw: bool = False,
    audio_root: PathLike | None = None,
    exact: bool = False,
    known_channel: int | None = None,
    known_speaker: str | int | None = None,
    known_labels: PathLike | None = None,
    questioned_channel: int | None = None,
    questioned_speaker: str | int | None = None,
    questioned_labels: PathLike | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **reading: Unpack[Reading],
) -> Scores:
    """Compute the log likelihood ratio of each trial in a list.

    Args:
        trials: A trial list or its file, or (known, questioned) pairs of recordings.
        method: A name from `list_methods`; `neural` by default.
        system: A system file made by `train`, in place of the shipped one.
        settings: Changes to the method's settings, by name.
        network: An ONNX network or its TOML description, in place of the default one.
        embeddings: An `.npz` or Kaldi `.ark` file of vectors, in place of audio.
        text: What the questioned recordings must say, for trials that carry no text.
        known_text: What the known recordings say, if not `text`.
        text_method: The method that checks the words: `dtw` or `hmm`.
        raw: Use the method's own score, not the calibrated llr.
        audio_root: The folder that the list's paths are relative to; the list's own by default.
        exact: Use 32-bit arithmetic throughout.
        known_channel: The known speaker's channel, from 0.
        known_speaker: The known voice's number or label.
        known_labels: A label file for the known recordings; only RTTM can describe several.
        questioned_channel: Score only this channel, from 0.
        questioned_speaker: Score only the voice with this number or label.
        questioned_labels: A label file for the questioned recordings.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.
        **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists and
            label files.

    Returns:
        The values in the list's order, with NaN for each refused trial, and the reasons. An
        unusable recording refuses only its own trials.

    Raises:
        InputError: The list, a label file or the file of vectors is unusable.
        UsageError: An option is wrong, or the settings have no calibration and `raw` is not set.
        UnavailableError: The network or the system cannot be had.
    """
    held: dict[str, Source] = {}
    if isinstance(trials, TrialList):
        listed = trials
    elif isinstance(trials, str | os.PathLike):
        listed = read_trials(Path(trials), audio_root)
    else:
        listed, held = _name_pairs(list(trials))
        listed = replace(listed, folder=Path(audio_root or ""))
    if takes_transcripts(method, system):
        from balsas.words.comparing import score_transcripts

        refuse_options(settings=settings, network=network, text=text, known_text=known_text)
        refuse_options(known_channel=known_channel, questioned_channel=questioned_channel)
        refuse_options(known_labels=known_labels, questioned_labels=questioned_labels)
        refuse_options(text_method=text_method, embeddings=embeddings)
        speakers = known_speaker, questioned_speaker
        found = score_transcripts(listed, held, system, speakers, raw=raw, progress=progress)
        return Scores(WORD_FREQUENCY, {}, listed, *found)
    compute = Compute(count_threads(threads), exact)
    if embeddings is not None:
        choices = known_channel, known_speaker, known_labels, questioned_channel, questioned_speaker
        if (
            text
            or known_text
            or text_method
            or any(one is not None for one in (*choices, questioned_labels))
        ):
            raise UsageError("bad_option", "--embeddings leaves no words or voices to choose")
        with naming_remedies(), serial_algebra():
            compute = replace(compute, exact=True)  # which starts sooner; no audio is analysed
            asked = method, system, settings, compute, network
            scoring = plain_cosine() if raw else open_system(*asked)
            values, refusals = score_vectors(scoring, Path(embeddings), listed)
        return Scores(scoring.recipe.name, {}, listed, values, refusals, [])
    paths = {
        name: name if name in held else listed.locate(name)
        for name in {*listed.known, *listed.questioned}
    }
    order = sorted(set(paths.values()))
    known_words, words = _words(listed, text, known_text)
    check_text_method(text_method, any(words) and not raw)
    known = list(zip([paths[name] for name in listed.known], known_words, strict=True))
    rows_of: dict[tuple[str, Words], list[int]] = defaultdict(list)
    for row, name in enumerate(listed.questioned):
        rows_of[paths[name], words[row]].append(row)
    roles: dict[str, list[Role]] = defaultdict(list)
    for part, sides, channel, speaker, labels in (
        (Part.KNOWN, dict.fromkeys(known), known_channel, known_speaker, known_labels),
        (Part.QUESTIONED, rows_of, questioned_channel, questioned_speaker, questioned_labels),
    ):
        choice = choose(channel, speaker, labels, (path for path, _ in sides))
        for path, said in sides:
            roles[path].append(Role(part, said, choice))

    warnings: list[str] = []
    with naming_remedies(), serial_algebra():
        opened: System
        if raw:
            background = partial(_background, [held.get(path, path) for path in order], warnings)
            opened = open_raw(method, system, settings, compute, background, network)
        else:
            opened = open_system(method, system, settings, compute, network)
            opened = with_word_check(opened, text_method) if any(words) else opened

        scorer = ListScorer(opened, held, roles, compute.threads, progress)
        values = scorer.score(known, rows_of)
    return Scores(
        opened.recipe.name,
        unusual_settings(opened.recipe),
        listed,
        values,
        refusals=list({str(refusal): refusal for refusal in scorer.refusals}.values()),
        warnings=[*dict.fromkeys(warnings), *warnings_of(scorer.findings)],
    )


def _words(
    listed: TrialList, text: str | None, known_text: str | None
) -> tuple[list[Words], list[Words]]:
    """What the known and the questioned side of each trial say."""
    if not listed.texts:
        said, (known_said,) = words_of_both(text, known_text, 1)
        return [known_said] * len(listed.known), [said] * len(listed.known)
    own = [listed.texts.get(row, Texts(None, "", "")) for row in range(len(listed.known))]
    if bare := [
        row
        for row, texts in enumerate(own)
        if not (text or any(map(str.isalnum, texts.questioned)))
    ]:
        pair = f"{listed.known[bare[0]]} {listed.questioned[bare[0]]}"
        raise InputError("bad_list", f"other trials have a text, but {pair} has none")
    both = [words_of_both(one.questioned or text, one.known or known_text, 1) for one in own]
    return [known_said for _, (known_said,) in both], [said for said, _ in both]


def _background(recordings: list[str | Source], warnings: list[str]) -> Iterator[Speech]:
    """Yield the list's own speech, for settings that need a background model and have none."""
    if len(recordings) < _LEAST_BACKGROUND:
        raise UsageError(
            "not_calibrated",
            f"these settings need a background model: list at least {_LEAST_BACKGROUND} "
            "recordings to fit one on, or use `balsas train`",
        )
    warnings.append("the background model was fitted on this list, so its values depend on it")
    for index in np.random.default_rng(0).permutation(len(recordings)):
        with suppress(InputError):
            yield from usable_speech(read_recording(as_source(recordings[index])), None)


def _name_pairs(pairs: list[tuple[AudioInput, AudioInput]]) -> tuple[TrialList, dict[str, Source]]:
    """Turn pairs of recordings into a trial list, and the in-memory recordings by name.

    Each object in memory gets one name, however often it occurs.
    """
    names: dict[int, str] = {}
    held: dict[str, Source] = {}

    def name(audio: AudioInput) -> str:
        if isinstance(audio, str | os.PathLike):
            return os.fspath(audio)
        if id(audio) not in names:
            label = names[id(audio)] = f"<audio {len(names) + 1}>"
            held[label] = replace(as_source(audio), name=label)
        return names[id(audio)]

    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise UsageError("bad_audio_argument", "each trial must be a (known, questioned) pair")
    named = [(name(known), name(probe)) for known, probe in pairs]
    known, questioned = ([pair[side] for pair in named] for side in (0, 1))
    return TrialList(known, questioned, [None] * len(pairs)), held
