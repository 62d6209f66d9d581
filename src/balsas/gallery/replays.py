"""Audio that a caller shares with what is enrolled: an announcement, or a replay."""

from collections.abc import Sequence

import numpy as np

from balsas.audio.fingerprint import Match, find_matches, is_excerpt
from balsas.audio.parts import frames_of
from balsas.core.arrays import Array
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import FRAME_RATE
from balsas.gallery.speakers import Take
from balsas.pipeline.exhibits import Opened
from balsas.pipeline.pairing import Common
from balsas.pipeline.sharing import Shared

# Less of the voiceprint's own speech may be an announcement that the diarizer could not part.
REPLAYED_SECONDS = 2.5


def compare_audio(
    where: str, takes: Sequence[Take], caller: Opened
) -> tuple[Shared, list[AudioFinding], bool]:
    """Look for enrolled audio in a call, by its fingerprint.

    Returns the stretches to leave out of the call, a finding if it is a copy of a whole take, and
    whether it replays one. `where` names the takes in messages. Takes from before fingerprints were
    kept are passed over.
    """
    held = [take.audio for take in takes if take.audio]
    references = [audio.fingerprint for audio in held]
    found = find_matches(references, caller.fingerprint, thorough=True)
    shared, is_copy, replayed = Shared(), False, 0.0
    for audio, matches in zip(held, found, strict=True):
        common = Common.of((where, caller.name), audio.fingerprint, caller.fingerprint, matches)
        shared, is_copy = shared | common.in_probe, is_copy or common.is_one_recording
        replayed += seconds_within(audio.enrolled, matches)
    is_copy |= any(
        [file["sha256"] for file in take.origin["files"]] == [caller.content] for take in takes
    )
    if is_copy:
        return Shared(), [AudioFinding(Code.SAME_RECORDING, caller.name, subject=where)], True
    is_replay = replayed >= REPLAYED_SECONDS
    # A steady speaker can repeat a digit or two closely enough to match.
    return shared if is_replay or not caller.role.words else Shared(), [], is_replay


def is_brief_replay(takes: Sequence[Take], caller: Opened) -> bool:
    """Whether a call replays a few seconds through a poor line, which `compare_audio` can miss."""
    held, said = (take.audio.fingerprint for take in takes if take.audio), bool(caller.role.words)
    return any(is_excerpt(one, caller.fingerprint, same_words=said) for one in held)


def seconds_within(enrolled: Array, matches: Sequence[Match]) -> float:
    if not matches:
        return 0.0
    length = round(enrolled.max() * FRAME_RATE)
    repeated = frames_of([match.reference[1:] for match in matches], length)
    return np.count_nonzero(repeated & frames_of(enrolled.tolist(), length)) / FRAME_RATE
