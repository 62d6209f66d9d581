"""Finding announcements: audio that is played in many recordings, and is no speaker of theirs."""

from collections.abc import Sequence

import numpy as np

from balsas.archive import recordings
from balsas.audio.fingerprint import Fingerprint, Match, Stretch, find_matches
from balsas.audio.parts import frames_of
from balsas.core.speech import FRAME_RATE
from balsas.pipeline.sharing import Shared, speech_outside
from balsas.store.database import Transaction

RECENT = 256  # recordings whose fingerprints are kept, and among which announcements are looked for

_OPENING_SECONDS, _CLOSING_SECONDS = 60, 20
_LEAST_OTHERS = 2
_MOST_PARTS = 2  # that two recordings share; more are copies of a conversation, cut up
_OWN_SECONDS = 1.0  # of speech that each recording must have beside it
_LONG_SECONDS = 16.0
_SAME_EXTENT = 0.7
_MOST_ANNOUNCEMENTS = 200


def played_in(fingerprint: Fingerprint, announcements: Sequence[Fingerprint]) -> Shared:
    """Find the stretches of a recording in which any of the known announcements is played."""
    if not announcements:
        return Shared()
    found = find_matches(announcements, fingerprint, thorough=True)
    stretches = (match.probe for matches in found for match in matches)
    return Shared.of(stretches, "many of the archive's recordings")


def sample_of(fingerprint: Fingerprint, played: Shared) -> Fingerprint:
    """Cut a fingerprint down to the recording's start and end, less the known announcements."""
    opening, closing = _OPENING_SECONDS * FRAME_RATE, _CLOSING_SECONDS * FRAME_RATE
    channels = {}
    for channel, codes in fingerprint.channels.items():
        codes = codes * ~frames_of(played.spans(channel), len(codes))
        channels[channel] = np.r_[codes[:opening], codes[opening:][-closing:]]
    return Fingerprint(channels)


def learn(transaction: Transaction) -> list[int]:
    """Find new announcements among the recent recordings, and store them.

    Returns the ids of the contents that hold an announcement, which are now marked outdated.
    """
    recent, unseen = recordings.recent_fingerprints(transaction, RECENT)
    known, has_news = recordings.announcements(transaction), False
    for content in unseen:
        if not played_in(recent[content], known):
            others = [one for key, one in recent.items() if key != content]
            for channel, start, end in _recurring(recent[content], others):
                codes = recent[content].channels[channel]
                own = Fingerprint({0: codes[round(start * FRAME_RATE) : round(end * FRAME_RATE)]})
                if len(known) < _MOST_ANNOUNCEMENTS and not played_in(own, known):
                    recordings.add_announcement(transaction, own)
                    known, has_news = [*known, own], True
    outdated = [one for one in (recent if has_news else unseen) if played_in(recent[one], known)]
    for content in outdated:
        recordings.mark_outdated(transaction, content)
    return outdated


def _recurring(own: Fingerprint, others: Sequence[Fingerprint]) -> list[Stretch]:
    """The stretches that several other recordings hold from the same start to the same end."""
    stretches = []
    for other, matches in zip(others, find_matches(others, own), strict=True):
        if matches and len(parts := _parts(matches)) <= _MOST_PARTS:
            sides = (other, [m.reference for m in matches]), (own, parts)
            longest = max(part.end - part.start for part in parts)
            # A long stretch that is most of a recording is that recording, in another edit.
            least = longest if longest > _LONG_SECONDS else _OWN_SECONDS
            if all(speech_outside(*side) >= least for side in sides):
                stretches += parts
    found = []
    for one in sorted(stretches, key=lambda one: one.start - one.end):
        if sum(_overlap(one, other) > _SAME_EXTENT for other in stretches) >= _LEAST_OTHERS:
            found.append(one)
    return found


def _parts(matches: Sequence[Match]) -> list[Stretch]:
    """Return the matches' stretches in the probe, joining neighbours that have the same lag."""
    parts: list[tuple[float, Stretch]] = []
    for reference, probe in sorted(matches, key=lambda match: match.probe):
        lag = reference.start - probe.start
        if parts and abs(lag - parts[-1][0]) < 0.1 and probe.start < parts[-1][1].end + 1:
            last = parts.pop()[1]
            probe = last._replace(end=max(last.end, probe.end))
        parts.append((lag, probe))
    return [stretch for _, stretch in parts]


def _overlap(first: Stretch, second: Stretch) -> float:
    common = min(first.end, second.end) - max(first.start, second.start)
    whole = max(first.end, second.end) - min(first.start, second.start)
    return common / whole * (first.channel == second.channel)
