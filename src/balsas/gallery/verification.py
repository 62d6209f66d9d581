"""Is this caller who they claim to be?"""

from collections.abc import Sequence

from balsas.audio.source import Source
from balsas.backend.evidence import LogRatios
from balsas.backend.tail import Strangers
from balsas.backend.thresholds import Threshold, reason_for_refusal
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import AudioFinding, warnings_of
from balsas.core.refusals import naming
from balsas.core.words import Words, parse_words
from balsas.gallery import prompts, speakers, watch_lists
from balsas.gallery.replays import compare_audio, is_brief_replay
from balsas.gallery.results import Alert, Prompt, Verification
from balsas.gallery.speakers import Take
from balsas.pipeline.exhibits import open_file
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import Choice
from balsas.pipeline.stores import Store
from balsas.pipeline.voices import is_own_speech, one_take
from balsas.pipeline.word_check import check_text_method, with_word_check
from balsas.store.search import View
from balsas.system.base import System
from balsas.system.routed import Routed
from balsas.system.voiceprint import Probe, Voiceprint


def prompt(store: Store, name: str) -> Prompt:
    with store.database.writing() as transaction:
        speaker = speakers.named(transaction, name)
        origins = speakers.origins_of(transaction, speaker).values()
        said = {word for origin in origins for file in origin["files"] for word in file["words"]}
        if len(digits := sorted(word for word in said if word.isdecimal())) < prompts.LENGTH:
            needed = f"a prompt needs {prompts.LENGTH}; enrol all ten with --text"
            raise InputError(
                "not_enrolled", f"{name!r} has enrolled {len(digits)} digits; {needed}"
            )
        return Prompt(name, *prompts.issue(transaction, speaker, digits), prompts.LIFETIME_SECONDS)


def verify(
    store: Store,
    name: str,
    source: Source,
    choice: Choice,
    false_accept: float,
    text: str | None,
    token: str | None,
    text_method: str | None,
) -> Verification:
    if token is not None and text is not None:
        raise UsageError("bad_text", "a prompt has its own digits; leave out --text")
    check_text_method(text_method, token is not None or text is not None)
    routed = store.system
    system: System = (
        routed if token is None and text is None else with_word_check(routed, text_method)
    )
    if token is not None:  # spent before any audio is decoded, so that no failure gives it back
        with store.database.writing() as transaction:
            text = prompts.redeem(transaction, speakers.named(transaction, name), token)
    words = () if text is None else parse_words(str(text))
    with store.database.reading() as transaction:
        speaker = speakers.named(transaction, name)
        takes = speakers.takes_of(transaction, speaker)
    with naming(repr(name)):
        worded = worded_enrolment(system, takes, words) if words else None

    # A second voice is refused: it could be the one that is accepted.
    caller = open_file(system, source, Role(Part.CALLER, words, choice))
    shared, copies, is_replay = compare_audio(f"the enrolment of {name!r}", takes, caller)
    is_replay = is_replay or (not shared and is_brief_replay(takes, caller))
    try:
        analysed = None if is_replay else caller.analyse(shared)
    except InputError as error:
        if error.code != "shared_audio":
            raise
        analysed = None
    recording = caller.selector.recording
    if analysed is None or is_own_speech(recording, shared, analysed.voices[0], system):
        findings = [*recording.findings, *copies, *shared.findings(source.name)]
        return _replayed(routed, name, false_accept, findings)
    voice = one_take(source.name, analysed.voices, analysed.features, system, caller.role.side)

    def with_strangers(view: View) -> tuple[Voiceprint, Strangers]:
        key = speakers.named(view.transaction, name).voiceprint
        return store.voiceprints.one(view.transaction, key), view.strangers(probe, key)

    with naming(source.name):
        probe = system.prepare(voice)
        # The others spoke freely, so they do not show what a stranger scores with given words.
        known, strangers = (
            (worded, None) if worded else store.finder.run("exhaustive", with_strangers)[0]
        )
        ratios = system.score([known], probe)
        says_text = system.details(known, probe).get("says_text")
    score = float(ratios.score[0])
    threshold = Threshold.at(false_accept, 1, routed.own.tail, strangers)
    reason = "other_text" if says_text is False else reason_for_refusal(score)
    return Verification(
        method=system.recipe.name,
        speaker=name,
        accepted=threshold.accepts(score),
        reason=None if threshold.accepts(score) else reason,
        llr=float(ratios.llr[0]),
        score=score,
        false_accept=false_accept,
        threshold=threshold.score,
        extrapolated=threshold.is_extrapolated,
        says_text=says_text,
        speech_seconds=round(voice.condition.speech_seconds, 2),
        warnings=warnings_of(analysed.findings),
        diarizer=analysed.diarizer,
        findings=analysed.findings,
        alerts=_alerts(store, name, probe, ratios if threshold.accepts(score) else None),
    )


def _alerts(store: Store, name: str, probe: Probe, accepted: LogRatios | None) -> list[Alert]:
    """The watch-lists' hits. A caller who is `accepted` as a listed speaker is one."""
    with store.database.reading() as transaction:
        if not watch_lists.all_lists(transaction):
            return []
        speaker = speakers.named(transaction, name)
        own = speakers.lists_of(transaction, speaker)
    alerts = store.finder.run("auto", lambda view: watch_lists.watch(view, probe))[0]
    if accepted:
        figures = float(accepted.llr[0]), float(accepted.score[0]), speaker.metadata
        missed = sorted({*own} - {one.watch_list or "" for one in alerts if one.speaker == name})
        alerts += [Alert("watch_list", listed, name, *figures) for listed in missed]
    return alerts


def _replayed(
    system: Routed, name: str, false_accept: float, findings: list[AudioFinding]
) -> Verification:
    """Build the rejection of a replay. Enrolled audio is no evidence, so its ratio is 1."""
    threshold = Threshold.at(false_accept, 1, system.own.tail)
    return Verification(
        method=system.recipe.name,
        speaker=name,
        accepted=False,
        reason="replayed",
        llr=0.0,
        score=0.0,
        false_accept=false_accept,
        threshold=threshold.score,
        extrapolated=threshold.is_extrapolated,
        says_text=None,
        speech_seconds=0.0,
        warnings=warnings_of(findings),
        diarizer="none",
        findings=findings,
    )


def worded_enrolment(checked: System, takes: Sequence[Take], words: Words) -> Voiceprint:
    """Make a voiceprint from the takes whose words are known, which must cover `words`.

    `checked` is a system with a check of the words.
    """
    own = sorted((take for take in takes if take.words), key=lambda take: take.id)
    if missing := sorted(set(words) - {word for take in own for word in take.words}):
        cause = f"has no take that says {' '.join(missing)!r}; enrol one with --text"
        raise InputError("not_enrolled", cause)
    return checked.enrol(checked.pool([take.voice for take in own]))
