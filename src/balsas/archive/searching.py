"""Which recordings hold a voice."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from balsas.archive import recordings
from balsas.archive.results import Hit
from balsas.audio.export import export_voices
from balsas.audio.recording import read_recording
from balsas.audio.source import as_source, hash_of
from balsas.backend.evidence import any_of
from balsas.backend.tail import Strangers
from balsas.core.errors import InputError, UsageError
from balsas.formats.label import recording_id
from balsas.store.search import Ranking, View
from balsas.system.routed import Routed
from balsas.system.voiceprint import Probe

_FEWEST = 12
_PLAINLY_RATE = 0.001
_STRONG = math.log(1000)  # among a million strangers, weaker ratios abound


def find_hits(view: View, query: Probe, top: int | None, least: float = 0.0) -> list[Hit]:
    """Return the best `top` recordings, or else all whose score is above `least`."""
    ranking = _shortlist(view, query, top, least)
    wanted = ranking.keys[: 4 * top] if top else ranking.keys[ranking.scores > least]
    if top and view.way == "exhaustive":
        wanted = ranking.keys
    contents = recordings.contents_of(view.transaction, wanted.tolist())
    unscored = [*contents.keys() - set(ranking.keys.tolist())]
    voices = defaultdict(list)
    for part in [ranking, view.score(unscored, query)] if unscored else [ranking]:
        for key, score, llr in zip(*(column.tolist() for column in part[:3]), strict=True):
            if key in contents:
                voices[contents[key]].append((score, llr, key))
    rows = [
        (*(any_of(np.array(own)[:, :2]).tolist() if len(own) > 1 else own[0][:2]), max(own)[2])
        for own in voices.values()
    ]
    rows.sort(reverse=True)
    kept = rows[:top] if top else [row for row in rows if row[0] > least and row[1] > 0]
    return [hit for score, llr, key in kept if (hit := hit_of(view, key, score, llr))]


def hit_of(view: View, key: int, score: float, llr: float) -> Hit | None:
    """Build the hit for a stored voice, or return None if no file holds it any more.

    That happens to a changed file's old content while `index` is still running.
    """
    voice, sha256, places = recordings.voice(view.transaction, key)
    if not places:
        return None
    (path, is_missing), *copies = places
    return Hit(
        path,
        llr,
        score,
        voice.intervals,
        voice.name,
        voice.channel,
        voice.speech_seconds,
        sha256,
        is_missing,
        [copy.path for copy in copies if not copy.is_missing],
    )


def strangers_to(view: View, query: Probe) -> Strangers:
    """Sample impostor scores for a probe from the archive's own voices.

    An archive may hold the wanted voice many times, so plainly same-speaker scores are dropped.
    """
    scores = view.strangers(query).against_probe
    return Strangers(scores[scores < view.finder.store.system.own.tail.threshold(_PLAINLY_RATE)])


def expected_false_hits(view: View, query: Probe, hits: Sequence[Hit], top: int | None) -> float:
    """Estimate how many impostors' recordings score high enough to be listed."""
    if not hits:
        return 0.0
    tail, least = view.finder.store.system.own.tail, hits[-1].score if top else 0.0
    rate = tail.rate(least, strangers_to(view, query))
    return round(min(rate * recordings.count_recordings(view.transaction), len(hits)), 1)


def export_hits(system: Routed, hits: Sequence[Hit], folder: Path) -> tuple[list[str], list[str]]:
    """Write each hit's speech to a WAV file. Returns the files, and warnings."""
    written, warnings = [], []
    for rank, hit in enumerate(hits, 1):
        path = folder / f"{rank:04}-{recording_id(hit.path)[:50]}.wav"
        try:
            places = (one for one in (hit.path, *hit.copies) if hash_of(one) == hit.sha256)
            if (place := next(places, None)) is None:
                raise InputError(
                    "not_found", f"{hit.path}: is missing, or has changed since it was indexed"
                )
            source = as_source(place)
            if speech := read_recording(source, system.detector).channels[hit.channel]:
                export_voices(speech, {path: hit.intervals})
                written.append(str(path))
        except InputError as error:
            warnings.append(f"{error}, so it is not exported")
    return written, warnings


def check_export(folder: Path) -> None:
    """Make the export folder. It must be empty, or an old search's files would pass for new."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError("unwritable", f"{folder}: is not empty; name a new folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _shortlist(view: View, query: Probe, top: int | None, least: float) -> Ranking:
    if view.way == "exhaustive":
        return view.score(None, query)
    if not top:
        return view.deepened(query, _FEWEST, lambda _: least)
    return view.deepened(
        query, max(2 * top, _FEWEST), lambda found: found.scores[:top][-1], _STRONG
    )
