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
from balsas.core.settings import one_for_each
from balsas.core.speech import Condition
from balsas.formats.files import PathLike
from balsas.methods.registry import unusual_settings
from balsas.system.base import System
from balsas.workflows.exhibits import Analysed, analyse_digits, analyse_file
from balsas.workflows.parallel import count_threads, map_in_order, serial_algebra
from balsas.workflows.prompts import check_text_method, with_word_check, words_of_both
from balsas.workflows.roles import Role
from balsas.workflows.selection import Choice, choose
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
    known_speaker: str | int | Sequence[str | int | None] | None = None,
    known_labels: PathLike | Sequence[PathLike | None] | None = None,
    questioned_channel: int | None = None,
    questioned_speaker: str | int | None = None,
    questioned_labels: PathLike | None = None,
    threads: int | None = None,
) -> Comparison:
    """Weigh one or more `known` recordings of a person against a `questioned` one.

    Each is a path, bytes, a binary file object or `(samples, rate)`. With `text`, the questioned
    recording must also say that phrase or those digits. The known ones say it too, or else
    `known_text`. That, `known_speaker` and `known_labels` may be lists with an entry for each.
    """
    if not (sources := as_sources(known)):
        raise UsageError("bad_audio_argument", "at least one known recording is needed")
    words, known_words = words_of_both(text, known_text, len(sources))
    check_text_method(text_method, bool(words))
    speakers = one_for_each(known_speaker, len(sources), "--known-speaker")
    files = one_for_each(known_labels, len(sources), "--known-labels")
    roles = [
        Role(
            True,
            said,
            choose(
                known_channel,
                speaker,
                file,
                [one.name for one, own in zip(sources, files, strict=True) if own == file],
            ),
        )
        for said, speaker, file in zip(known_words, speakers, files, strict=True)
    ]
    role = Role(False, words, choose(questioned_channel, questioned_speaker, questioned_labels))
    source, compute = as_source(questioned), Compute(count_threads(threads), exact=True)
    stored, warnings = open_system_or_built_in(method, system, settings, compute)
    opened = with_word_check(stored, text_method) if words else stored

    jobs = _known_jobs(opened, list(zip(sources, roles, strict=True)))
    jobs.append(partial(analyse_file, opened, source, role))
    with serial_algebra():
        *analysed_known, analysed = map_in_order(lambda job: job(), jobs, compute.threads)
        return _conclude(opened, analysed_known, analysed, warnings)


def _known_jobs(system: System, known: list[tuple[Source, Role]]) -> list[Callable[[], Analysed]]:
    def is_digit(role: Role) -> bool:
        return len(role.words) == 1 and role.words[0].isdecimal() and role.choice == Choice()

    digits = [(source, role.words) for source, role in known if is_digit(role)]
    if len(digits) < 2:
        return [partial(analyse_file, system, source, role) for source, role in known]
    rest = [(source, role) for source, role in known if not is_digit(role)]
    return [partial(analyse_digits, system, digits), *_known_jobs(system, rest)]


def _conclude(
    system: System, known: list[Analysed], questioned: Analysed, warnings: list[str]
) -> Comparison:
    takes = [one_take(item.recording.name, item.found, item.voices, system) for item in known]
    # By content, so that neither a repeated file nor the order of the files matters.
    distinct = {
        (item.content, item.found[0].speech.intervals): (item.recording.name, take)
        for item, take in zip(known, takes, strict=True)
    }
    named = [distinct[key] for key in sorted(distinct)]
    for name, take in named if len(named) > 1 else ():
        with naming(name):  # while it is still clear which take cannot be enrolled
            system.enrol(take)
    person = one_person(named, system)
    with naming(named[0][0]):
        enrolment = system.enrol(person)
    with naming(questioned.recording.name):
        probes = [system.prepare(voice) for voice in questioned.voices]
        weighed = [system.weigh([enrolment], probe) for probe in probes]
    scores, llrs, trust, at_bound = np.array(weighed)[..., 0].T

    warnings = warnings + [
        text for item in (*known, questioned) for text in (*item.recording.warnings, *item.warnings)
    ]
    if any(item.content == questioned.content for item in known):
        warnings.append(f"{questioned.recording.name}: is also a known recording")
    if trust.min() < _NOTABLE_DOUBT:
        warnings.append(
            "these recordings are unlike the speech that the system was calibrated on, "
            "so the ratio is drawn toward 1"
        )
    speakers = [
        Speaker(
            found.name,
            found.speech.channel,
            llr,
            score,
            found.seconds,
            [*found.speech.intervals],
            **system.details(enrolment, probe),
        )
        for found, probe, llr, score in zip(
            questioned.found, probes, llrs.tolist(), scores.tolist(), strict=True
        )
    ]
    (file,) = questioned.files
    overall = replace(
        Condition.pooled([voice.condition for voice in questioned.voices]),
        speech_seconds=questioned.spoken_seconds(file.span),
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
            KnownExhibit(
                **item.facts(own, take.condition),
                channels=[found.speech.channel for found in item.found],
                intervals=item.spoken(own.span),
            )
            for item, take in zip(known, takes, strict=True)
            for own in item.files
        ],
        questioned=QuestionedExhibit(**questioned.facts(file, overall), speakers=speakers),
    )
