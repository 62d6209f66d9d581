"""The running decision on a caller's claimed name, and the watch for another voice after it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from balsas.audio.fingerprint import Fingerprint, find_matches, is_excerpt
from balsas.backend.thresholds import Threshold, reason_for_refusal
from balsas.gallery import speakers
from balsas.gallery.replays import REPLAYED_SECONDS, seconds_within
from balsas.gallery.results import Alert
from balsas.gallery.speakers import TakeAudio
from balsas.live.extraction import Extract, Extractor
from balsas.live.pieces import PIECE_SECONDS, Piece, as_speech
from balsas.live.results import Decision
from balsas.store.search import View
from balsas.system.routed import Routed
from balsas.system.voiceprint import Voiceprint

MOST_PIECES = round(60 / PIECE_SECONDS)  # after which a call that is still undecided is rejected
# An impostor's scores rise and fall together through a call, so all its looks count as few.
INDEPENDENT_LOOKS = 3

_LEAST_TO_REJECT, _CLEARLY_ELSE = 2, -math.log(500)  # pieces, and their score
_EDGE_SECONDS = 0.3  # by which a match may run on into the next piece
_RECENT = 2  # the pieces in which another voice is looked for
_CHANGED, _RETURNED = 0.0, 2.0  # the mean of their scores against the enrolment and the call


@dataclass
class Claim:
    name: str
    false_accept: float
    system: Routed
    extractor: Extractor
    enrolled: Sequence[TakeAudio]
    decision: Decision = "undecided"
    reason: str | None = None
    llr: float | None = None
    score: float | None = None
    threshold: float | None = None
    _evidence: list[Extract] = field(default_factory=list)
    _recent: list[Extract] = field(default_factory=list)
    _last: Piece | None = None
    _replayed_seconds: float = 0.0
    _accepted: Voiceprint = field(default_factory=Voiceprint)  # of the speech that was accepted
    _is_other: bool = False  # whether somebody else has taken over

    def add(self, view: View, piece: Piece, extract: Extract) -> list[Alert]:
        """Take the call's next piece into account."""
        pair, self._last = [*filter(None, [self._last]), piece], piece
        if self._repeats_enrolment(pair):
            return self._replayed() if self._replayed_seconds >= REPLAYED_SECONDS else []
        key = speakers.named(view.transaction, self.name).voiceprint
        voiceprint = view.finder.store.one(view.transaction, key)
        self._evidence = [*self._evidence, extract][-MOST_PIECES:]
        probe = self.system.prepare(self.extractor.features(self._evidence))
        ratios = self.system.score([voiceprint], probe)
        self.llr, self.score = float(ratios.llr[0]), float(ratios.score[0])
        if self.decision != "undecided":
            return (
                self._watch_for_change(voiceprint, extract) if self.decision == "accepted" else []
            )
        threshold = Threshold.at(
            self.false_accept, INDEPENDENT_LOOKS, self.system.own.tail, view.strangers(probe, key)
        )
        self.threshold, count = threshold.score, len(self._evidence)
        if threshold.accepts(self.score):
            heard = Fingerprint.of([as_speech(pair, 1.0)])
            if any(is_excerpt(one.fingerprint, heard, same_words=False) for one in self.enrolled):
                return self._replayed()
            self.decision, self._recent = "accepted", self._evidence[-_RECENT:]
            self._accepted = self.system.enrol(self.extractor.features(self._evidence))
        elif count == MOST_PIECES or (count >= _LEAST_TO_REJECT and self.score <= _CLEARLY_ELSE):
            self.conclude()
        return []

    def conclude(self) -> None:
        """Reject a caller who has spoken, and has not been accepted."""
        if self.decision == "undecided" and self.score is not None:
            self.decision, self.reason = "rejected", reason_for_refusal(self.score)
        elif self.decision == "undecided" and self._replayed_seconds:
            self.decision, self.reason = "rejected", "replayed"

    def _repeats_enrolment(self, pair: Sequence[Piece]) -> bool:
        """Whether the last piece shares audio with a take: an announcement, or a replay."""
        speech = as_speech(pair, 1.0)
        start = sum(one.length_seconds for one in pair[:-1])
        references = [one.fingerprint for one in self.enrolled]
        found = find_matches(references, Fingerprint.of([speech]), thorough=True)
        recent = [
            [match for match in own if match.probe.end > start + _EDGE_SECONDS] for own in found
        ]
        seconds = (
            seconds_within(take.enrolled, own)
            for take, own in zip(self.enrolled, recent, strict=True)
        )
        self._replayed_seconds += min(max(seconds, default=0.0), PIECE_SECONDS)
        return any(recent)

    def _replayed(self) -> list[Alert]:
        self._replayed_seconds = 0.0
        if self.decision == "undecided":
            self.decision, self.reason = "rejected", "replayed"
            self.llr = self.score = 0.0  # as for `verify`: enrolled audio is no evidence
        return [Alert("replayed", speaker=self.name)]

    def _watch_for_change(self, voiceprint: Voiceprint, extract: Extract) -> list[Alert]:
        self._recent = [*self._recent, extract][-_RECENT:]
        probe = self.system.prepare(self.extractor.features(self._recent))
        likeness = float(self.system.score([voiceprint, self._accepted], probe).score.mean())
        was_other = self._is_other
        self._is_other = likeness < (_RETURNED if was_other else _CHANGED)
        return [Alert("speaker_changed", speaker=self.name, score=likeness)] * (
            self._is_other and not was_other
        )
