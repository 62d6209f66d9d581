"""Which takes each session of a population gives to training."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from balsas.backend.takes import Distortion
from balsas.simulation.distortions import FAMILIES
from balsas.training.takes import Session

MOST_SESSION_TAKES = 36

_TAKES = 10_000  # over the whole population
_AMPLE_UTTERANCES = 6
_SPEAKERS_A_CHANNEL = 12
_TAKES_A_CHANNEL = 44  # of the others, for each distorting channel


@dataclass(frozen=True)
class Plan:
    """How many takes each session gives, and which distorting channels they go through.

    A method that takes a share of the work gets the first takes and the first channels.
    """

    counts: list[float]  # of each session's takes, for the whole share, before any limit
    channels: list[Distortion]
    sent: list[list[int]]  # for each session, the channels that a take of it goes through

    @classmethod
    def of(cls, sessions: Sequence[Session]) -> Self:
        visits = Counter(session.speaker for session in sessions)
        # Speakers with one session give no same-speaker trials, so half as many takes will do.
        weights = np.array(
            [
                min(len(one.utterances), _AMPLE_UTTERANCES) * min(visits[one.speaker], 2)
                for one in sessions
            ]
        )
        counts = _TAKES * weights / weights.sum()
        channels = _channels(int(counts.clip(max=MOST_SESSION_TAKES).sum() / _TAKES_A_CHANNEL))
        return cls(counts.tolist(), channels, _send(sessions, len(channels)))

    def numbers(self, session: int, share: float) -> range:
        """Return the numbers of a session's takes. A fractional count is rounded at random."""
        dither = np.random.default_rng(session).random()
        return range(min(int(share * self.counts[session] + dither), MOST_SESSION_TAKES))

    def distortions(self, session: int, most_channels: int) -> list[Distortion]:
        return [self.channels[channel] for channel in self.sent[session] if channel < most_channels]


def _channels(count: int) -> list[Distortion]:
    """List about `count` distortions, in whole rounds of every member of every family.

    Each round starts with one of each family.
    """
    sizes = {family: len(members) for family, members in FAMILIES.items()}
    members = sorted((index, family) for family in sizes for index in range(sizes[family]))
    return [
        Distortion(family, turn * sizes[family] + index)
        for turn in range(max(count // len(members), 1))
        for index, family in members
    ]


def _send(sessions: Sequence[Session], channels: int) -> list[list[int]]:
    """Assign sessions to distorting channels, and return each session's channels.

    Each channel gets people who could be mistaken for each other, two takes of each.
    """
    rivals: dict[object, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    has_sexes = any(session.sex for session in sessions)
    for number, session in enumerate(sessions):
        if session.sex or not has_sexes:
            rivals[session.group, session.sex][session.speaker].append(number)
    pools = [list(speakers.values()) for speakers in rivals.values()]
    # Those with much speech count for more: it is long recordings that earn large ratios.
    speech = [sum(len(sessions[n].utterances) for own in pool for n in own) for pool in pools]
    odds = np.array(speech) * [min(len(pool) / _SPEAKERS_A_CHANNEL, 1) ** 2 for pool in pools]
    sent: list[list[int]] = [[] for _ in sessions]
    for channel in range(channels):
        rng = np.random.default_rng(channel)
        pool = pools[rng.choice(len(pools), p=odds / odds.sum())]
        turns = rng.random(len(pool)) / [min(len(own), 2) ** 3 for own in pool]
        for speaker in np.argsort(turns)[:_SPEAKERS_A_CHANNEL]:
            for number in rng.permutation(pool[speaker])[:2]:
                sent[number].append(channel)
    return sent
