"""One call, from its first byte to its last update."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from balsas.audio.fingerprint import Fingerprint, find_matches
from balsas.backend.thresholds import Threshold
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.parallel import serial_algebra
from balsas.core.speech import MIN_SPEECH_SECONDS, RATE
from balsas.gallery import speakers, watch_lists
from balsas.gallery.candidates import candidates_of
from balsas.gallery.results import Alert, Candidate, Enrolment, WatchList
from balsas.gallery.speakers import TakeAudio
from balsas.live.claim import INDEPENDENT_LOOKS, Claim
from balsas.live.extraction import Extract, Extractor
from balsas.live.pieces import Piece, PieceCutter, as_speech
from balsas.live.results import Update
from balsas.live.samples import ByteDecoder, Format
from balsas.methods.registry import needs_text
from balsas.pipeline.stores import Store
from balsas.store.database import Transaction
from balsas.store.search import View

_SEARCHED_PIECES = 4  # the latest, in which watch-lists are searched for
_SPELL_SECONDS = 30  # of speech; each further spell gets a smaller share of a list's rate
_ENROLLED_PIECES = 30  # the first, which an enrolment is made from
_MOST_ALERTS = 100
_SAME_SAMPLES = 0.01  # the most by which channels that are copies differ after a codec


class Call:
    """A running call. Give it audio with `feed`, and end it with `finish`.

    `Gallery.open_call` makes one. It holds at most a minute of speech, and only one thread may
    use it at a time.
    """

    def __init__(
        self,
        gallery: Store,
        name: str | None,
        false_accept: float,
        chosen: watch_lists.Chosen,
        told: Format | None,
        channel: int | None,
        enrol: Callable[[tuple[Array, int]], Enrolment] | None,
    ) -> None:
        system = gallery.system_to_be() if enrol else gallery.system
        if needs_text(system.recipe):
            raise UsageError(
                "bad_option", f"{system.recipe.name} needs given words, and cannot follow a call"
            )
        self._gallery, self._system, self._name, self._channel, self._enrol = (
            gallery,
            system,
            name,
            channel,
            enrol,
        )
        self._decoder, self._cutter = ByteDecoder(told), PieceCutter(system.detector)
        self._extractor = Extractor(system)
        self._claim: Claim | None = None
        self._chosen, self._identified = chosen, list[Candidate]()
        self._recent: deque[tuple[Piece, Extract]] = deque(maxlen=_SEARCHED_PIECES)
        self._kept: list[Piece] = []
        self._alerts: list[Alert] = []
        self._speech_seconds, self._is_finished = 0.0, False
        if told:
            self._check_channel(told.channels)
        if gallery.database.exists():
            with gallery.database.reading() as transaction:
                watch_lists.chosen_lists(transaction, chosen)
                if name is not None and not enrol:
                    speakers.named(transaction, name)
                    enrolled = _audio_of(transaction, name)
                    self._claim = Claim(name, false_accept, system, self._extractor, enrolled)

    def feed(self, chunk: bytes) -> list[Update]:
        """Take the call's next bytes, however few or many.

        Returns:
            An update for each 2 s of speech that they complete.

        Raises:
            InputError: The bytes are not in the call's format.
            UsageError: The call has ended, its channels differ and none was chosen, or the
                claimed speaker has been removed.
        """
        return [*self.feed_samples(self._decoder.feed(bytes(chunk)))]

    def feed_samples(self, samples: Array, *, is_last: bool = False) -> Iterator[Update]:
        """Like `feed`, for samples at the analysis rate that are shaped (samples, channels)."""
        if self._is_finished:
            raise UsageError("bad_option", "the call has ended")
        if len(samples) or is_last:
            for piece in self._cutter.feed(self._one_channel(samples), is_last=is_last):
                with serial_algebra():
                    self._analyse(piece)
                yield self._update(piece.seconds)

    def finish(self) -> Update:
        """End the call, and enrol its speaker if that was asked for.

        Returns:
            The last update. A caller who spoke and was not accepted is rejected.

        Raises:
            InputError: The call holds too little speech to enrol, or more than one voice.
        """
        return self._finish_with(self._decoder.feed(b"", is_last=True))

    def _finish_with(self, rest: Array) -> Update:
        deque(self.feed_samples(rest, is_last=True), maxlen=0)
        self._is_finished = True
        if self._claim:
            self._claim.conclude()
        enrolment = self._enrolled(self._enrol) if self._enrol else None
        return replace(self._update(self._cutter.seconds), final=True, enrolment=enrolment)

    def _check_channel(self, count: int) -> None:
        if not 0 <= (self._channel or 0) < count:
            raise UsageError(
                "bad_channel", f"no channel {self._channel}; the call has 0 to {count - 1}"
            )

    def _one_channel(self, samples: Array) -> Array:
        if not len(samples):
            return np.zeros(0, np.float32)
        self._check_channel(samples.shape[1])
        if self._channel is None and np.abs(samples - samples[:, :1]).max() > _SAME_SAMPLES:
            raise UsageError("bad_channel", "the call's channels differ; choose one with --channel")
        return samples[:, self._channel or 0]

    def _analyse(self, piece: Piece) -> None:
        self._speech_seconds += piece.measures.seconds
        if self._enrol and len(self._kept) < _ENROLLED_PIECES:
            self._kept.append(piece)
        if self._speech_seconds < MIN_SPEECH_SECONDS or not self._gallery.database.exists():
            return
        if (extract := self._extractor.extract(piece)) is None:
            return
        self._recent.append((piece, extract))
        with self._gallery.database.reading() as transaction:
            if self._claim:
                view = self._gallery.finder.view(transaction)
                self._note(self._claim.add(view, piece, extract), piece.seconds)
            lists = watch_lists.chosen_lists(transaction, self._chosen)
        # Without a claim or a choice of lists, the question is who among everyone is calling.
        is_open = self._name is None and self._chosen is None and not self._identified
        if lists or is_open:
            found = self._gallery.finder.run(
                "auto", lambda view: self._search(view, lists, is_open)
            )[0]
            self._note(found, piece.seconds)

    def _search(self, view: View, lists: list[WatchList], is_open: bool) -> list[Alert]:
        pieces, extracts = zip(*self._recent, strict=True)
        probe = self._system.prepare(self._extractor.features(extracts))
        # The shares 1/2, 1/6, 1/12 and so on add up to 1, however long the call.
        spell = int(self._speech_seconds // _SPELL_SECONDS) + 1
        tries = INDEPENDENT_LOOKS * spell * (spell + 1)

        def is_own_evidence(name: str | None) -> bool:
            references = [one.fingerprint for one in _audio_of(view.transaction, name or "")]
            return not any(
                find_matches(references, Fingerprint.of([as_speech(pieces, 1.0)]), thorough=True)
            )

        if is_open and view.state.size and len((ranking := view.rank(probe, 1)).keys):
            (best,), strangers = (
                candidates_of(view, ranking, 1),
                view.strangers(probe, int(ranking.keys[0])),
            )
            least = Threshold.at(
                watch_lists.USUAL_RATE, view.state.size * tries, self._system.own.tail, strangers
            )
            if least.accepts(best.score) and is_own_evidence(best.name):
                self._identified = [best]
        known = {(one.watch_list, one.speaker) for one in self._alerts}
        alerts = (
            one
            for one in watch_lists.watch(view, probe, lists, tries)
            if (one.watch_list, one.speaker) not in known
        )
        return [one for one in alerts if is_own_evidence(one.speaker)]

    def _note(self, alerts: list[Alert], seconds: float) -> None:
        for alert in alerts:
            is_repeated = alert.kind == "replayed" and any(
                one.kind == "replayed" for one in self._alerts
            )
            if not is_repeated:
                self._alerts = [*self._alerts[: _MOST_ALERTS - 1], replace(alert, seconds=seconds)]

    def _enrolled(self, enrol: Callable[[tuple[Array, int]], Enrolment]) -> Enrolment:
        if not self._kept:
            raise InputError("no_speech", "the call holds no speech to enrol")
        enrolment = enrol(
            (np.concatenate([one.steps["samples"].ravel() for one in self._kept]), RATE)
        )
        known = {(one.watch_list, one.speaker) for one in self._alerts}
        new = [one for one in enrolment.alerts if (one.watch_list, one.speaker) not in known]
        self._note(new, self._cutter.seconds)
        return enrolment

    def _update(self, seconds: float) -> Update:
        blank = Update(
            round(seconds, 2),
            round(self._speech_seconds, 2),
            "undecided",
            None,
            [*self._alerts],
            self._name,
            reason=None,
            score=None,
            threshold=None,
            method=self._system.recipe.name,
        )
        if claim := self._claim:
            return replace(
                blank,
                decision=claim.decision,
                reason=claim.reason,
                llr=claim.llr,
                score=claim.score,
                threshold=claim.threshold,
            )
        for best in self._identified:
            return replace(
                blank, decision="accepted", speaker=best.name, llr=best.llr, score=best.score
            )
        return blank


def _audio_of(transaction: Transaction, name: str) -> list[TakeAudio]:
    takes = speakers.takes_of(transaction, speakers.find(transaction, name))
    return [take.audio for take in takes if take.audio]
