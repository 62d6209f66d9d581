"""A gallery's answers as people read them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from balsas.cli.texts import ratio_text
from balsas.core.branch import Branch
from balsas.core.turns import spell_times

if TYPE_CHECKING:
    from balsas.gallery import results

_EXTRAPOLATED = ", extrapolated beyond the calibration data"
_REASONS = {
    "replayed": "this audio was enrolled, so it is a replay",
    "empty_gallery": "nobody is enrolled",
    "insufficient_evidence": "too little evidence",
    "somebody_else": "it sounds like somebody else",
    "other_text": "it does not say the text",
    "no_matching_group": "no group of speakers is like it",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def enrolment_text(result: results.Enrolment) -> str:
    change = f"Added {counted(len(result.added), 'take')}" if result.added else "No new take"
    now = f"{counted(result.takes, 'take')}, {result.speech_seconds:.1f} s of speech"
    return f"{change}. {result.speaker} has {now} ({result.method})."


def prompt_text(result: results.Prompt) -> str:
    return f"Say:    {result.digits}\nPrompt: {result.prompt} (good once, for {result.seconds} s)"


def verification_text(result: results.Verification) -> str:
    verdict = f"{'Accepted' if result.accepted else 'Rejected'} as {result.speaker}"
    verdict += f": {_REASONS[result.reason]}" if result.reason else ""
    if result.reason == "replayed":
        return verdict
    lines = [
        verdict,
        f"Likelihood ratio: {_ratio(result.llr)}, from {result.speech_seconds:.1f} s of speech",
        f"Score {result.score:.1f} against a threshold of {result.threshold:.1f}, for a "
        f"false-accept rate of at most {_percent(result.false_accept)}"
        + _EXTRAPOLATED
        * result.extrapolated,
    ]
    if result.says_text is not None:
        lines.append(f"Text: {'as given' if result.says_text else 'not what was given'}")
    return "\n".join([*lines, f"Method: {result.method}"])


def identification_text(result: results.Identification) -> str:
    lines = []
    for voice in result.voices:
        where = f"{voice.name}, channel {voice.channel}, at {spell_times(voice.intervals)}"
        answer = f"unknown ({_REASONS[voice.reason]})" if voice.reason else voice.speaker
        lines.append(f"{where if len(result.voices) > 1 else 'Speaker'}: {answer}")
        width = max((len(one.name) for one in voice.candidates), default=0)
        for rank, one in enumerate(voice.candidates, 1):
            note = one.wording or ("" if one.svm is None else f"SVM {one.svm:.2f}")
            figures = f"score {one.score:5.1f}  ratio {_ratio(one.llr)}  {note}"
            lines.append(f"  {rank}. {one.name:{width}}  {figures}".rstrip())
    if result.false_alarm is None:
        lines.append("Closed set: these ratios hold only if the speaker is among the enrolled.")
    else:
        rate = f"{_percent(result.false_alarm)} a search{_EXTRAPOLATED * result.extrapolated}"
        least = "No threshold" if result.threshold is None else f"Threshold {result.threshold:.1f}"
        lines.append(f"{least}, for a false-alarm rate of at most {rate}")
    searched = f"{counted(result.enrolled, 'speaker')}, {result.search} search"
    return "\n".join([*lines, f"Method: {result.method} ({searched})"])


def listing_text(result: results.Listing) -> str:
    heading = f"{counted(result.total, 'speaker')} ({result.method}, system {result.system})"
    return "\n".join([heading, *map(_speaker, result.speakers)])


def watch_lists_text(result: results.WatchLists) -> str:
    lines = [
        f"{one.name}: {counted(one.speakers, 'speaker')}, "
        f"false alarms at {_percent(one.false_alarm)}"
        for one in result.watch_lists
    ]
    return "\n".join(lines) or "No watch-lists"


def takes_text(result: results.Listing) -> str:
    (speaker,) = result.speakers
    rows = (
        f"  {take.id}  {take.added}  {take.speech_seconds:6.1f} s  {take.path}"
        + (f'  "{take.text}"' if take.text else "")
        for take in speaker.takes
    )
    return "\n".join([_speaker(speaker), *rows])


def removal_text(result: results.Removal) -> str:
    gone = counted(len(result.removed), "take")
    if result.takes:
        return f"Erased {gone} of {result.speaker}, who keeps {result.takes}"
    return f"Erased {result.speaker}, with {gone}"


def import_text(result: results.Import) -> str:
    added = f"{counted(result.takes, 'take')} of {counted(result.speakers, 'speaker')}"
    return f"Added {added} ({result.method})"


def reorganisation_text(result: results.Reorganisation) -> str:
    if not result.indexes:
        return "There is nothing to build"
    before = f" (it was {result.depth_before})" if result.depth_before else ""
    depth = f"; the tree's depth is {result.depth}{before}" if result.depth else ""
    return f"Built the {' and the '.join(result.indexes)} for {result.speakers:,} speakers{depth}"


def check_text(result: results.Check) -> str:
    return f"Sound: {counted(result.speakers, 'speaker')}, {counted(result.takes, 'take')}"


def tree_text(tree: Branch[str]) -> str:
    def lines(node: Branch[str] | str, indent: str) -> Iterator[str]:
        if isinstance(node, str):
            yield indent + node
            return
        yield f"{indent}[{counted(len(node.leaves()), 'speaker')}]"
        for child in node.children:
            yield from lines(child, indent + "  ")

    return "\n".join(lines(tree, ""))


def _speaker(speaker: results.SpeakerEntry) -> str:
    notes = "".join(f", {key}={value!r}" for key, value in speaker.metadata.items())
    notes += "".join(f", on {name!r}" for name in speaker.watch_lists)
    takes = counted(len(speaker.takes), "take")
    return f"{speaker.name}: {takes}, {speaker.speech_seconds:.1f} s of speech{notes}"


def _ratio(llr: float) -> str:
    log10 = f"log10 {llr / math.log(10):+.1f}"
    return f"{ratio_text(llr)} ({log10})" if abs(llr) < 20 else log10


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
