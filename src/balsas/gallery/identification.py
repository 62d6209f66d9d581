"""Who among the enrolled is speaking, if anyone?"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np

from balsas.audio.source import Source
from balsas.backend.tail import Strangers
from balsas.backend.thresholds import Threshold, reason_for_refusal
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import AudioFinding, warnings_of
from balsas.core.refusals import attempt, naming
from balsas.core.words import Words
from balsas.diarization.voice import Voice
from balsas.gallery import speakers, watch_lists
from balsas.gallery.candidates import candidates_of
from balsas.gallery.replays import compare_audio
from balsas.gallery.results import Alert, Candidate, Identification, IdentifiedVoice, WatchList
from balsas.gallery.verification import worded_enrolment
from balsas.pipeline.exhibits import Analysed, open_file
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.selection import Choice
from balsas.pipeline.sharing import Shared
from balsas.pipeline.stores import Store
from balsas.pipeline.word_check import check_text_method, with_word_check
from balsas.store.search import View, Way
from balsas.system.base import System
from balsas.system.voiceprint import Probe

MOST_CANDIDATES = 10_000

_WORD_CHECKS = _AUDIO_CHECKS = 5
_SCHEMES = "one-against-all", "pairwise", "tree"


@dataclass(frozen=True)
class Question:
    """The options of one identification, checked against each other."""

    top: int
    false_alarm: float
    words: Words
    text_method: str | None
    closed_set: bool
    same_text: bool
    svm: Any
    search: Any
    inner_threshold: float | None
    lists: watch_lists.Chosen = None  # None to search everyone

    def __post_init__(self) -> None:
        check_text_method(self.text_method, bool(self.words))
        whole = self.closed_set or self.svm
        faults = {
            f"--top takes 1 to {MOST_CANDIDATES:,}": not 1 <= self.top <= MOST_CANDIDATES,
            f"--search takes {', '.join(get_args(Way))}": self.search not in get_args(Way),
            f"--svm takes {', '.join(_SCHEMES)}": self.svm not in (None, *_SCHEMES),
            "--watch-list goes with neither --closed-set nor --svm": whole
            and self.lists is not None,
            "--watch-list does not go with --text": self.words and self.lists is not None,
            "--same-text needs --closed-set": self.same_text and not self.closed_set,
            "choose --closed-set or --svm, not both": self.closed_set and self.svm,
            "--closed-set and --svm score everyone; leave out --search": whole
            and self.search not in ("auto", "exhaustive"),
            "--inner-threshold needs --search tree": self.inner_threshold is not None
            and self.search != "tree",
        }
        for message in (message for message, is_fault in faults.items() if is_fault):
            raise UsageError("bad_option", message)


def identify(store: Store, source: Source, choice: Choice, question: Question) -> Identification:
    """Identify each voice, and repeat without any audio that the best candidates enrolled."""
    routed = store.system
    system = with_word_check(routed, question.text_method) if question.words else routed
    caller = open_file(system, source, Role(Part.SEARCHED, question.words, choice))
    shared, copies, checked = Shared(), list[AudioFinding](), set[str]()
    replayed = set[str]()
    while True:
        result = _identify(store, system, caller.analyse(shared), question)
        # Shared audio raises a speaker's score, so only the likeliest need be checked for it.
        before = shared
        names = {one.name for voice in result.voices for one in voice.candidates[:_AUDIO_CHECKS]}
        names |= {one.speaker for one in result.alerts if one.speaker}
        with store.database.reading() as transaction:
            for name in sorted(names - checked):
                takes = speakers.takes_of(transaction, speakers.find(transaction, name))
                more, own_copies, is_replay = compare_audio(
                    f"the enrolment of {name!r}", takes, caller
                )
                replayed |= {name} if is_replay else set()
                shared, copies = shared | more, copies + own_copies
        if shared == before or copies:
            if replayed and not (copies or result.speaker):  # "unknown" would be untrue
                cause = f"the audio at {shared.times} is what {min(replayed)!r} was enrolled on"
                raise InputError("shared_audio", f"{source.name}: {cause}, and is no evidence")
            return replace(
                result,
                warnings=result.warnings + warnings_of(copies),
                findings=result.findings + copies,
            )
        checked |= names


def _identify(
    store: Store, system: System, analysed: Analysed, question: Question
) -> Identification:
    with naming(analysed.name):
        probes = [system.prepare(one) for one in analysed.features]

    def answer(view: View) -> Identification:
        lists = watch_lists.chosen_lists(view.transaction, question.lists)
        # Every voice is one more chance of a false alarm.
        comparisons = view.state.size * len(probes)
        threshold = partial(Threshold.at, question.false_alarm, comparisons, store.system.own.tail)
        voices, alerts = [], list[Alert]()
        for voice, probe in zip(analysed.voices, probes, strict=True):
            hits = watch_lists.watch(view, probe, lists, len(probes))
            alerts += [replace(one, voice=voice.name) for one in hits]
            with naming(analysed.name):
                if question.lists is None:
                    voices.append(_answer(view, system, voice, probe, question, threshold))
                else:
                    voices.append(
                        _on_lists(view, voice, probe, question.top, lists, hits, len(probes))
                    )
        alerted = {one.voice for one in alerts}
        best = max(voices, key=lambda one: (bool(one.speaker), one.name in alerted, _strength(one)))
        is_open = not question.closed_set
        rate = (
            question.false_alarm
            if question.lists is None
            else sum(one.false_alarm for one in lists)
        )
        return Identification(
            method=system.recipe.name,
            speaker=best.speaker,
            alerts=sorted(alerts, key=lambda one: -(one.score or 0)),
            candidates=best.candidates,
            false_alarm=rate if is_open else None,
            threshold=best.threshold,
            extrapolated=is_open and threshold().is_extrapolated,
            search=view.way,
            enrolled=view.state.size,
            voices=voices,
            warnings=warnings_of(analysed.findings),
            diarizer=analysed.diarizer,
            findings=analysed.findings,
        )

    way: Way = "exhaustive" if question.closed_set or question.svm else question.search
    result, warnings = store.finder.run(way, answer)
    return replace(result, warnings=result.warnings + warnings)


def _answer(
    view: View,
    system: System,
    voice: Voice,
    probe: Probe,
    question: Question,
    threshold: Callable[[Strangers | None], Threshold],
) -> IdentifiedVoice:
    """Rank the candidates for one voice, and name the best if it reaches the threshold."""
    count = max(question.top, _WORD_CHECKS) if question.words else question.top
    if question.closed_set or question.svm:
        from balsas.gallery import published

        models = view.state.size
        if question.svm:
            candidates = published.by_machines(view, probe, question.svm, count)
        else:
            candidates = published.in_closed_set(view, probe, question.same_text, count)
    else:
        floor = question.inner_threshold
        ranking = view.rank(probe, count, -np.inf if floor is None else floor)
        candidates, models = candidates_of(view, ranking, count), ranking.models
    if question.words and candidates and not question.closed_set:
        candidates = _with_words(view, system, probe, candidates, question)
    reason, strangers = None, None
    if candidates and not (question.words or question.closed_set):
        best = speakers.named(view.transaction, candidates[0].name)
        strangers = view.strangers(probe, best.voiceprint)
    least = threshold(strangers)
    if not candidates:
        reason = "no_matching_group" if view.state.size else "empty_gallery"
    elif not least.accepts(candidates[0].score) and not question.closed_set:
        reason = reason_for_refusal(max(candidate.score for candidate in candidates))
    return IdentifiedVoice(
        voice.name,
        voice.speech.channel,
        round(voice.seconds, 2),
        [*voice.speech.intervals],
        None if reason else candidates[0].name,
        reason,
        None if question.closed_set else least.score,
        candidates[: question.top],
        models,
    )


def _on_lists(
    view: View,
    voice: Voice,
    probe: Probe,
    top: int,
    lists: list[WatchList],
    hits: list[Alert],
    voices: int,
) -> IdentifiedVoice:
    """Rank the members of the chosen lists for one voice, and name its strongest hit."""
    ranking = watch_lists.rank_within(view, probe, lists)
    candidates, reason, least = candidates_of(view, ranking, top), "empty_gallery", None
    if candidates:
        own = (one for one in lists if one.name in candidates[0].watch_lists)
        least = min(
            watch_lists.threshold_of(view, probe, one, int(ranking.keys[0]), voices).score
            for one in own
        )
        reason = reason_for_refusal(candidates[0].score)
    facts = voice.name, voice.speech.channel, round(voice.seconds, 2), [*voice.speech.intervals]
    return IdentifiedVoice(
        *facts,
        hits[0].speaker if hits else None,
        None if hits else reason,
        least,
        candidates,
        ranking.models,
    )


def _with_words(
    view: View, checked: System, probe: Probe, candidates: list[Candidate], question: Question
) -> list[Candidate]:
    """Rescore the candidates as `verify` would, dropping those who have not enrolled the words."""

    def rescore(candidate: Candidate) -> Candidate:
        takes = speakers.takes_of(view.transaction, speakers.find(view.transaction, candidate.name))
        ratios = checked.score([worded_enrolment(checked, takes, question.words)], probe)
        return replace(candidate, llr=float(ratios.llr[0]), score=float(ratios.score[0]))

    if not (scored := [one for candidate in candidates if (one := attempt(rescore, candidate))]):
        raise InputError("not_enrolled", "none of the likeliest speakers has enrolled this text")
    return scored if question.svm else sorted(scored, key=lambda one: -one.score)


def _strength(voice: IdentifiedVoice) -> float:
    return voice.candidates[0].score if voice.candidates else -math.inf
