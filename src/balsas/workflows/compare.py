"""How strongly a questioned recording suggests that a known person speaks in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from balsas.audio.source import AudioInput, Source, as_source, as_sources
from balsas.core.errors import UsageError
from balsas.core.method import Compute
from balsas.core.refusals import naming
from balsas.core.results import Comparison, KnownExhibit, QuestionedExhibit, Speaker
from balsas.core.speech import Condition
from balsas.core.words import Words
from balsas.formats.files import PathLike
from balsas.methods.registry import unusual_settings
from balsas.system.base import System
from balsas.workflows.exhibits import Analysed, analyse_digits, analyse_file
from balsas.workflows.parallel import count_threads, map_in_order, serial_algebra
from balsas.workflows.prompts import check_text_method, with_word_check, words_of_both
from balsas.workflows.systems import Settings, open_system_or_built_in
from balsas.workflows.voices import one_person, one_take

_NOTABLE_DOUBT = 0.85


def compare(
    known: AudioInput | Iterable[AudioInput],
    questioned: AudioInput,
    *,
    method: str | None = None,
    system: PathLike | None = None,
    settings: Settings | None = None,
    text: str | None = None,
    known_text: str | Sequence[str] | None = None,
    text_method: str | None = None,
    known_channel: int | None = None,
    questioned_channel: int | None = None,
    threads: int | None = None,
) -> Comparison:
    """Weigh one or more `known` recordings of a person against a `questioned` one.

    Each is a path, bytes, a binary file object or `(samples, rate)`. With `text`, the questioned
    recording must also say that phrase or those digits. The known ones say it too, or else
    `known_text`, which may be a list with an entry for each.
    """
    if not (sources := as_sources(known)):
        raise UsageError("bad_audio_argument", "at least one known recording is needed")
    words, known_words = words_of_both(text, known_text, len(sources))
    check_text_method(text_method, bool(words))
    source, compute = as_source(questioned), Compute(count_threads(threads), exact=True)
    stored, warnings = open_system_or_built_in(method, system, settings, compute)
    opened = with_word_check(stored, text_method) if words else stored

    jobs = _known_jobs(opened, list(zip(sources, known_words, strict=True)), known_channel)
    jobs.append(partial(analyse_file, opened, source, questioned_channel, words))
    with serial_algebra():
        *analysed_known, analysed = map_in_order(lambda job: job(), jobs, compute.threads)
        return _conclude(opened, analysed_known, analysed, warnings)


def _known_jobs(
    system: System, known: list[tuple[Source, Words]], channel: int | None
) -> list[Callable[[], Analysed]]:
    def is_digit(words: Words) -> bool:
        return len(words) == 1 and words[0].isdecimal() and channel is None

    digits = [(source, words) for source, words in known if is_digit(words)]
    if len(digits) < 2:
        return [partial(analyse_file, system, source, channel, words) for source, words in known]
    rest = [(source, words) for source, words in known if not is_digit(words)]
    return [partial(analyse_digits, system, digits), *_known_jobs(system, rest, channel)]


def _conclude(
    system: System, known: list[Analysed], questioned: Analysed, warnings: list[str]
) -> Comparison:
    takes = [one_take(item.recording.name, item.voices, system) for item in known]
    # By content, so that neither a repeated file nor the order of the files matters.
    distinct = {k.content: (k.recording.name, take) for k, take in zip(known, takes, strict=True)}
    named = [distinct[key] for key in sorted(distinct)]
    for name, take in named if len(named) > 1 else ():
        with naming(name):  # while it is still clear which take cannot be enrolled
            system.enrol(take)
    person = one_person(named, system)
    with naming(named[0][0]):
        enrolment = system.enrol(person)
    with naming(questioned.recording.name):
        probes = [system.prepare(voice) for voice in questioned.voices.values()]
        weighed = [system.weigh([enrolment], probe) for probe in probes]
    scores, llrs, trust, at_bound = np.array(weighed)[..., 0].T

    warnings = warnings + [
        text for item in (*known, questioned) for text in item.recording.warnings
    ]
    if questioned.content in distinct:
        warnings.append(f"{questioned.recording.name}: is also a known recording")
    if trust.min() < _NOTABLE_DOUBT:
        warnings.append(
            "these recordings are unlike the speech that the system was calibrated on, "
            "so the ratio is drawn toward 1"
        )
    speakers = [
        Speaker(
            speech.channel,
            llr,
            score,
            speech.condition.speech_seconds,
            [*speech.intervals],
            **system.details(enrolment, probe),
        )
        for speech, probe, llr, score in zip(
            questioned.speech, probes, llrs.tolist(), scores.tolist(), strict=True
        )
    ]
    (file,) = questioned.files
    overall = replace(
        Condition.pooled([speech.condition for speech in questioned.speech]),
        speech_seconds=questioned.spoken_seconds((0, np.inf)),
    )
    return Comparison(
        method=system.recipe.name,
        settings=unusual_settings(system.recipe),
        system=system.fingerprint,
        llr=float(system.any_of(llrs)),
        score=float(system.any_of(scores)),
        bounded=bool(at_bound[scores.argmax()]),
        warnings=list(dict.fromkeys(warnings)),
        known=[
            KnownExhibit(**item.facts(own, take.condition), channels=list(item.voices))
            for item, take in zip(known, takes, strict=True)
            for own in item.files
        ],
        questioned=QuestionedExhibit(**questioned.facts(file, overall), speakers=speakers),
    )
