"""Selecting speech by a user's label file."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from balsas.audio.parts import frames_of, intervals_of, part_of
from balsas.audio.recording import Recording
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.findings import AudioFinding, Code
from balsas.core.speech import FRAME_RATE, Interval, Speech
from balsas.formats.files import PathLike
from balsas.formats.label import Label, recording_id
from balsas.formats.labels import read_labels

_SLACK_SECONDS = 1.0
_EVERY_LABEL = "all"
_LISTED = 25
_TIER_SHARE = 0.5


@dataclass(frozen=True)
class Labels:
    path: Path
    labels: list[Label]
    ids: Counter[str]  # of the recordings that the file is to describe

    @classmethod
    def read(cls, path: PathLike, recordings: Iterable[str]) -> Self:
        return cls(Path(path), read_labels(Path(path)), Counter(map(recording_id, set(recordings))))

    def doubts(self, recording: Recording) -> list[AudioFinding]:
        """Warn if the labels name another recording: renamed files are common, as are mix-ups."""
        meant = self.labels[0].recording
        if self._named(recording) or not meant:
            return []
        subject = f"{self.path}: describes {meant!r}"
        return [AudioFinding(Code.OTHER_LABELS, recording.name, subject=subject)]

    def tell_voices(self, speaker: str | None, is_one_person: bool) -> bool:
        """Whether the labels say whose speech it is, rather than only limit the diarized voices."""
        if speaker is None:
            return is_one_person or any(label.speaker for label in self.labels)
        names = {_plain(name) for label in self.labels for name in (label.speaker, label.text)}
        is_number = voice_name(speaker).removeprefix("voice-").isdecimal()
        return not is_number or bool(names & {_plain(speaker), voice_name(speaker)})

    def spans(self, recording: Recording) -> Callable[[int], list[Interval]]:
        """Return a function that gives every labelled stretch of a channel."""
        labels = self._of(recording)
        return partial(_spans, labels, _by_channel(labels, recording))

    def speech_of(
        self, recording: Recording, channels: list[Speech], speaker: str | None
    ) -> list[tuple[str, Speech]]:
        """Return (name, speech) for each speaker, or the chosen one, in each channel.

        Time that is also labelled as another speaker's is left out.
        """
        labels = self._of(recording)
        groups = defaultdict(list)
        for label in labels:
            groups[_plain(label.speaker)].append(label)
        chosen = list(groups.values()) if speaker is None else [self._choose(groups, speaker)]
        by_channel = _by_channel(labels, recording)
        length, named = round(recording.seconds * FRAME_RATE) + 1, []
        for whole in channels:

            def mask(own: Sequence[Label], channel: int = whole.channel) -> Array:
                return frames_of(_spans(own, by_channel, channel), length)

            spoken = sum((mask(own) for own in groups.values()), np.zeros(length, np.int32))
            for own in chosen:
                frames = mask(own)
                kept = frames & (spoken == 1)
                # A tier that covers nearly all of a speaker holds words, not another voice.
                if own[0].is_tiered and kept.sum() < _TIER_SHARE * frames.sum():
                    kept = frames
                if part := part_of(whole, intervals_of(kept)):
                    named.append((speaker or own[0].speaker, part))
        return named

    def _named(self, recording: Recording) -> list[Label]:
        names = recording_id(recording.name), Path(recording.name).name
        return [label for label in self.labels if label.recording in names]

    def _of(self, recording: Recording) -> list[Label]:
        """Return the labels of one recording, and refuse a label file that does not fit it."""
        name, own = recording_id(recording.name), self._named(recording)
        if self.ids[name] > 1:
            raise self._misfit(f"cannot tell apart the recordings that are all called {name!r}")
        if not own and max(len(self.ids), len({label.recording for label in self.labels})) > 1:
            raise self._misfit(f"has no labels for {name!r}; only RTTM can describe several files")
        own = own or self.labels
        if (end := max(label.end for label in own)) > recording.seconds + _SLACK_SECONDS:
            lasts = f"{recording.name} lasts {recording.seconds:.1f} s"
            raise self._misfit(f"reaches to {end:.1f} s, but {lasts}")
        return own

    def _choose(self, groups: Mapping[str, list[Label]], speaker: str) -> list[Label]:
        wanted, labels = _plain(speaker), [label for own in groups.values() for label in own]
        chosen = (
            groups.get(wanted)
            or groups.get(voice_name(speaker))
            or [label for label in labels if wanted in (_plain(label.text), _EVERY_LABEL)]
        )
        if not chosen:
            names = ", ".join(repr(own[0].speaker) for own in list(groups.values())[:_LISTED])
            raise UsageError(
                "bad_speaker", f"{self.path}: has no speaker {speaker!r}, only {names}"
            )
        return chosen

    def _misfit(self, cause: str) -> InputError:
        return InputError("bad_labels", f"{self.path}: {cause}")


def _by_channel(labels: Sequence[Label], recording: Recording) -> bool:
    """Whether the labels' channel numbers are to be obeyed.

    Most tools write channel 1 whatever the audio had, and a call's two may have been mixed.
    """
    return len(recording.channels) > 1 and any(label.channel for label in labels)


def _spans(labels: Sequence[Label], by_channel: bool, channel: int) -> list[Interval]:
    return [(one.start, one.end) for one in labels if not by_channel or one.channel == channel]


def voice_name(typed: str) -> str:
    """Normalise a voice's name as typed, such as "2" or "Voice 2", to "voice-2"."""
    return f"voice-{_plain(typed).removeprefix('voice').lstrip('-_ ')}"


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
