"""`compare` and `score` for transcripts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from balsas.audio.source import AudioInput, Source, as_sources
from balsas.backend.evidence import any_of
from balsas.core.arrays import Array
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.progress import Progress, tracked
from balsas.core.settings import one_for_each
from balsas.formats.files import PathLike
from balsas.formats.trials import TrialList
from balsas.methods.registry import WORD_FREQUENCY
from balsas.words.explanation import genre_warnings, heaviest_terms, sharing_warnings
from balsas.words.results import ComparedSpeaker, QuestionedTranscript, TranscriptComparison
from balsas.words.sides import Side, read_known, read_questioned, without_shared
from balsas.words.system import WordSystem


def compare_transcripts(
    known: AudioInput | Iterable[AudioInput],
    questioned: AudioInput,
    system: PathLike | None,
    known_speaker: object,
    questioned_speaker: str | int | None,
) -> TranscriptComparison:
    """Compute the likelihood ratio that a known person speaks in a questioned transcript."""
    opened, sources = WordSystem.open(system), as_sources(known)
    choices = one_for_each(known_speaker, len(sources), "--known-speaker")
    person, files = read_known(opened.model, [*zip(sources, choices, strict=False)])
    probe = read_questioned(opened.model, questioned, questioned_speaker)
    speakers, at_bound, warnings = [], [], [*probe.warnings]
    for whole in probe.sides:
        side = without_shared(opened.model, person, whole)
        found = opened.score(person.counts, side.counts)
        terms = heaviest_terms(opened.model, opened.weigh(person.counts, side.counts), person, side)
        llr, score = float(found.llr), float(found.score)
        speakers.append(ComparedSpeaker(side.speaker, llr, score, len(side.words), terms))
        at_bound.append(bool(found.at_bound))
        warnings += [*sharing_warnings(whole, side), *genre_warnings(float(found.trust))]
    scores = np.array([speaker.score for speaker in speakers])
    words = sum(speaker.words for speaker in speakers)
    return TranscriptComparison(
        method=WORD_FREQUENCY,
        settings={},
        system=opened.fingerprint,
        llr=float(any_of(np.array([speaker.llr for speaker in speakers]))),
        score=float(any_of(scores)),
        bounded=at_bound[scores.argmax()],
        warnings=list(dict.fromkeys(warnings)),
        known=files,
        questioned=QuestionedTranscript(probe.path, probe.sha256, words, speakers),
    )


def score_transcripts(
    listed: TrialList,
    held: Mapping[str, Source],
    system: PathLike | None,
    choices: tuple[str | int | None, str | int | None],
    *,
    raw: bool,
    progress: Progress,
) -> tuple[Array, list[BalsasError], list[str]]:
    """Return each trial's value, or NaN where it is refused; the refusals; and warnings.

    `held` has the transcripts that are not files. `choices` name the speaker of each side.
    """
    if listed.texts:
        raise UsageError("bad_option", f"a list's texts do not apply to {WORD_FREQUENCY}")
    opened, values = WordSystem.open(system), np.full(len(listed.known), np.nan)
    refusals: dict[str, BalsasError] = {}
    warnings: list[str] = []

    def refuse(error: BalsasError) -> None:
        refusals[str(error)] = type(error)(error.code, error.message)

    @cache
    def enrol(name: str) -> Side | None:
        try:
            return read_known(opened.model, [(held.get(name) or listed.locate(name), choices[0])])[
                0
            ]
        except (InputError, UsageError) as error:
            refuse(error)
            return None

    def value(person: Side, whole: Side) -> float:
        side = without_shared(opened.model, person, whole)
        warnings.extend(sharing_warnings(whole, side))
        if raw:
            return float(opened.raw_score(person.counts, side.counts))
        found = opened.score(person.counts, side.counts)
        warnings.extend(f"in some trials {one}" for one in genre_warnings(float(found.trust)))
        return float(found.llr)

    rows_of = defaultdict(list)
    for row, name in enumerate(listed.questioned):
        rows_of[name].append(row)
    for name, rows in tracked(rows_of.items(), len(rows_of), "Scoring", progress):
        people = {row: person for row in rows if (person := enrol(listed.known[row]))}
        try:
            probe = read_questioned(opened.model, held.get(name) or listed.locate(name), choices[1])
        except (InputError, UsageError) as error:
            refuse(error)
            continue
        warnings += probe.warnings
        for row, person in people.items():
            try:
                each = np.array([value(person, side) for side in probe.sides])
                values[row] = each.max() if raw else any_of(each)
            except InputError as error:
                refuse(error)
    return values, [*refusals.values()], list(dict.fromkeys(warnings))
