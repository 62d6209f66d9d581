"""A second opinion from the exhibits' transcripts, validated on the population's."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from balsas.backend.any_voice import HeldOut
from balsas.backend.trials import Trials
from balsas.case.case_file import Case, ExhibitEntry
from balsas.case.exhibits import Exhibit, Locate
from balsas.case.figures import figures_of
from balsas.case.findings import Work, with_ratio, with_validation
from balsas.case.population import LEAST_RETURNING, Population
from balsas.case.results import Finding, Flag, WordEvidence, WordSpeaker
from balsas.case.validation import Tested
from balsas.core.errors import InputError, UsageError
from balsas.core.reading import reading_as
from balsas.core.verbal import two_figures
from balsas.methods.registry import WORD_FREQUENCY
from balsas.words.opinion import Opinion, validated_opinion

# Refusals that are an outcome of the case, and not a mistake in it.
_OUTCOMES = "too_few_words", "other_language", "too_few_speakers", "shared_text"


def word_opinion(
    case: Case, exhibit: Exhibit, population: Population, locate: Locate
) -> tuple[list[Work], list[str]]:
    """The finding, if one was asked for and the exhibit has a transcript; and any warnings."""
    if not (case.asks_for_words and exhibit.entry.transcript):
        return [], []

    def transcript(entry: ExhibitEntry) -> tuple[Path, str | None]:
        return locate(entry.transcript or ""), entry.transcript_speaker

    finding = Finding(exhibit.id, WORD_FREQUENCY, {}, True, "not_validated", [])
    known = [transcript(entry) for entry in case.known if entry.transcript]
    try:
        with reading_as({"text_encoding": case.text_encoding}):
            opinion = validated_opinion(known, transcript(exhibit.entry), population.transcripts)
    except (InputError, UsageError) as error:
        if error.code not in _OUTCOMES:
            message = re.sub(r"--\w+-speaker", "`transcript_speaker`", error.message)
            message = message.replace("--text-encoding", "`text_encoding`")
            raise InputError(error.code, message) from None
        return [Work(replace(finding, flags=[Flag(error.code)]))], [str(error)]
    tested = _tested(opinion)
    finding, is_valid = with_validation(finding, figures_of(tested, 1, []))
    if finding.validation and finding.validation.returning_speakers < LEAST_RETURNING:
        finding = replace(finding, flags=[Flag("too_few_speakers")])
    elif is_valid:
        counts = opinion.known_words, opinion.questioned_words
        speakers = [WordSpeaker(*one, two_figures(one[2])) for one in opinion.speakers]
        words = WordEvidence(counts, opinion.validated_words, opinion.terms, speakers)
        finding = with_ratio(case, finding, tested, opinion.llr, opinion.score, opinion.bounded)
        finding = replace(finding, words=words)
    return [Work(finding, tested)], opinion.warnings


def _tested(opinion: Opinion) -> Tested:
    """Each trial has two takes of its own."""
    found = opinion.trials
    rows = np.arange(len(found.llrs))
    return Tested(
        HeldOut(
            Trials(rows, rows + len(rows), found.is_target, 0 * rows), found.llrs, found.unbounded
        ),
        np.concatenate(found.speakers),
        np.concatenate(found.sessions),
        opinion.independent,
        np.array(opinion.empirical_bounds),
        np.array(opinion.bounds),
    )
