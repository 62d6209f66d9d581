"""How strongly a questioned recording suggests that a known person speaks in it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

import numpy as np

from balsas.audio.source import AudioInput, as_source, as_sources
from balsas.backend.shared_channel import PROBABLY_SHARED
from balsas.core.errors import UsageError
from balsas.core.findings import warnings_of
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, map_in_order, serial_algebra
from balsas.core.reading import Reading, takes_reading
from balsas.core.refusals import naming
from balsas.core.results import ComparedVoice, Comparison, KnownRecording, QuestionedRecording
from balsas.core.speech import Condition
from balsas.formats.files import PathLike
from balsas.methods.registry import unusual_settings
from balsas.pipeline.exhibits import Analysed, known_jobs, known_person, open_file
from balsas.pipeline.pairing import Pending, pair_off
from balsas.pipeline.roles import KnownLabels, KnownSpeakers, Part, Role, known_roles
from balsas.pipeline.selection import choose
from balsas.pipeline.systems import Settings, open_system_or_built_in
from balsas.pipeline.voices import is_own_speech, own_speech_error
from balsas.pipeline.word_check import check_text_method, with_word_check, words_of_both
from balsas.system.base import System
from balsas.words.dispatch import refuse_options, takes_transcripts

if TYPE_CHECKING:
    from balsas.words.results import TranscriptComparison

_NOTABLE_DOUBT = 0.85


@takes_reading
def compare(
    known: AudioInput | Iterable[AudioInput],
    questioned: AudioInput,
    *,
    method: str | None = None,
    system: PathLike | None = None,
    settings: Settings | None = None,
    network: PathLike | None = None,
    text: str | None = None,
    known_text: str | Sequence[str] | None = None,
    text_method: str | None = None,
    known_channel: int | None = None,
    known_speaker: KnownSpeakers = None,
    known_labels: KnownLabels = None,
    questioned_channel: int | None = None,
    questioned_speaker: str | int | None = None,
    questioned_labels: PathLike | None = None,
    force: bool = False,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> "Comparison | TranscriptComparison":
    """Compute the likelihood ratio that a known person speaks in a questioned recording.

    Each recording is a path, bytes, a binary file object or `(samples, rate)`. The method
    `word-frequency` takes transcripts in their place, and returns a `TranscriptComparison`.

    Args:
        known: One recording of the person, or several.
        questioned: The recording in question, which may hold several voices.
        method: A name from `list_methods`. The default is `neural`, or `gmm-ubm` with a warning if
            the network cannot be had.
        system: A system file made by `train`, in place of the shipped one.
        settings: Changes to the method's settings, by name.
        network: An ONNX network or its TOML description, in place of the default one.
        text: A phrase or digits that the questioned recording must also say.
        known_text: What the known recordings say, if not `text`; one for all, or a list with one
            each.
        text_method: The method that checks the words: `dtw` or `hmm`.
        known_channel: The known speaker's channel, from 0.
        known_speaker: The known voice's number or label; one for all recordings, or a list with one
            each.
        known_labels: An RTTM, TextGrid or Audacity label file; one for all recordings, or one each.
        questioned_channel: Score only this channel, from 0.
        questioned_speaker: Score only the voice with this number or label.
        questioned_labels: An RTTM, TextGrid or Audacity label file that says who talks when.
        force: Pool the known recordings even if they do not sound like one person.
        threads: The cores to use; all by default.
        **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists and
            label files.

    Returns:
        The natural-log likelihood ratio `llr`, that of each questioned voice, the recordings'
        quality measures, and warnings.

    Raises:
        InputError: A recording is unreadable or has too little speech, the known ones hold several
            voices, or too much audio is on both sides.
        UsageError: An option is wrong, or the settings have no calibration.
        UnavailableError: The network or the system that was asked for cannot be had.
    """
    if takes_transcripts(method, system):
        from balsas.words.comparing import compare_transcripts

        refuse_options(settings=settings, network=network, text=text, known_text=known_text)
        refuse_options(known_channel=known_channel, questioned_channel=questioned_channel)
        refuse_options(known_labels=known_labels, questioned_labels=questioned_labels)
        refuse_options(text_method=text_method)
        return compare_transcripts(known, questioned, system, known_speaker, questioned_speaker)
    if not (sources := as_sources(known)):
        raise UsageError("bad_audio_argument", "at least one known recording is needed")
    words, known_words = words_of_both(text, known_text, len(sources))
    check_text_method(text_method, bool(words))
    known_side = known_roles(sources, known_words, known_channel, known_speaker, known_labels)
    role = Role(
        Part.QUESTIONED, words, choose(questioned_channel, questioned_speaker, questioned_labels)
    )
    source, compute = as_source(questioned), Compute(count_threads(threads), exact=True)
    stored, warnings = open_system_or_built_in(method, system, settings, compute, network)
    opened = with_word_check(stored, text_method) if words else stored

    jobs = known_jobs(opened, known_side)
    jobs.append(partial(open_file, opened, source, role))
    with serial_algebra():
        *references, probe = map_in_order(lambda job: job(), jobs, compute.threads)
        pending = pair_off(references, [probe])
        *analysed_known, analysed = map_in_order(Pending.analyse, pending, compute.threads)
        result = _conclude(opened, analysed_known, analysed, warnings, force)
        # Other voices cannot show that the known speaker is absent, if their words were left out.
        for one, item in zip(pending, analysed_known, strict=False) if result.llr < 0 else ():
            if is_own_speech(one.opened.selector.recording, one.shared, item.voices[0], opened):
                raise own_speech_error(item.name, one.shared)
    return result


def _conclude(
    system: System, known: list[Analysed], questioned: Analysed, warnings: list[str], force: bool
) -> Comparison:
    takes, name, person = known_person(system, known, force=force)
    with naming(name):
        enrolment = system.enrol(person)
    with naming(questioned.name):
        probes = [system.prepare(features) for features in questioned.features]
        ratios = [system.score([enrolment], probe) for probe in probes]
    scores, llrs, trust, at_bound, shared = np.array(ratios)[..., 0].T

    findings = [finding for item in (*known, questioned) for finding in item.findings]
    warnings = warnings + warnings_of(findings)
    if trust.min() < _NOTABLE_DOUBT:
        warnings.append(
            "these recordings are unlike the speech that the system was calibrated on, "
            "so the ratio is drawn toward 1"
        )
    if shared.max() > PROBABLY_SHARED:
        warnings.append(
            "both recordings seem to have gone through one strong distortion, which makes any "
            "two voices alike, so their likeness counts for little"
        )
    speakers = [
        ComparedVoice(
            voice.name,
            voice.speech.channel,
            llr,
            score,
            voice.seconds,
            [*voice.speech.intervals],
            **system.details(enrolment, probe),
        )
        for voice, probe, llr, score in zip(
            questioned.voices, probes, llrs.tolist(), scores.tolist(), strict=True
        )
    ]
    (file,) = questioned.files
    overall = replace(
        Condition.pooled([features.condition for features in questioned.features]),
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
            KnownRecording(
                **item.facts(own, take.condition),
                channels=[voice.speech.channel for voice in item.voices],
                intervals=item.spoken(own.span),
            )
            for item, take in zip(known, takes, strict=True)
            for own in item.files
        ],
        questioned=QuestionedRecording(**questioned.facts(file, overall), speakers=speakers),
        diarizer=max((item.diarizer for item in (*known, questioned)), key=len),
        findings=findings,
    )
