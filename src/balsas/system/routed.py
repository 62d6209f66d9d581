"""A system as stores use it: each voiceprint can be kept, and has a vector for an index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from balsas.backend.evidence import Weighed
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.method import VECTOR, Band, Compute
from balsas.core.speech import Speech
from balsas.learn.vectors import unit
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.registry import AnyRecipe
from balsas.system.analyser import Analyser, Voice
from balsas.system.base import Enrolment, Probe, System
from balsas.system.calibrated import Calibrated, Sides
from balsas.system.fused import Fused
from balsas.system.storage import Stored, load_system

_OWN, _ROUTE, _SHIFT = "own", "route", "shift"
_BAND_WEIGHTS = {Band.NARROW: 0.5, Band.WIDE: 1.0}


@dataclass(frozen=True)
class Voiceprint:
    enrolment: Enrolment
    route: Array | None = None  # the router's vector
    shift: float = 0.0  # added to each of its log ratios


@dataclass(frozen=True)
class Query:
    probe: Probe
    route: Array


@dataclass(frozen=True)
class Routed(System):
    """A method that models frames has no vector of its own, so it borrows the `router`'s."""

    own: Stored
    router: Calibrated | None
    fingerprint: str = ""
    shared_words: float | None = None

    @classmethod
    def of(cls, own: Stored, router: Stored | None = None) -> "Routed":
        assert not isinstance(router, Fused)
        return cls(own, router, own.fingerprint, own.shared_words)

    @property
    def recipe(self) -> AnyRecipe:
        return self.own.recipe

    @property
    def analysers(self) -> Sequence[Analyser]:
        return self.own.analysers

    def analyse(self, speech: Speech) -> Voice:
        return _joined(
            self.own.analyse(speech), self.router.analyse(speech) if self.router else None
        )

    def pool(self, voices: Sequence[Voice]) -> Voice:
        routes = self.router.pool([one.part(_ROUTE) for one in voices]) if self.router else None
        return _joined(self.own.pool([voice.part(_OWN) for voice in voices]), routes)

    def enrol(self, voice: Voice) -> Voiceprint:
        route = self.route_of_voice(voice).astype(np.float16) if self.router else None
        return Voiceprint(self.own.enrol(voice.part(_OWN)), route)

    def prepare(self, voice: Voice) -> Query:
        probe: Probe = self.own.prepare(voice.part(_OWN))
        if self.router:
            return Query(probe, self.route_of_voice(voice))
        return Query(
            probe, self._from_sides(probe if self._member is None else probe[self._member])
        )

    def weigh(self, known: Sequence[Voiceprint], probe: Query, shift: float = 0.0) -> Weighed:
        columns = np.empty((len(Weighed._fields), len(known)))
        for own in {one.shift for one in known}:
            rows = [row for row, one in enumerate(known) if one.shift == own]
            enrolments = [known[row].enrolment for row in rows]
            columns[:, rows] = self.own.weigh(enrolments, probe.probe, shift + own)
        return Weighed(*columns)

    def as_query(self, known: Voiceprint) -> Query | None:
        """Only where a voiceprint is all that its features were: one vector."""
        methods = (method for one in self.analysers for method in one.methods.values())
        if isinstance(self.own, Fused) or not all(isinstance(m, EmbeddingMethod) for m in methods):
            return None
        own = known.enrolment
        sides = {
            band: replace(own.sides[band], features=own.voiceprints[band]) for band in own.sides
        }
        return Query(sides, self.route_of(known))

    def pack(self, known: Voiceprint) -> Arrays:
        arrays = nest(_OWN, self.own.pack(known.enrolment))
        if known.route is not None:
            arrays[_ROUTE] = known.route
        if known.shift:
            arrays[_SHIFT] = np.array(known.shift)
        return arrays

    def unpack(self, arrays: Arrays) -> Voiceprint:
        enrolment = self.own.unpack(unnest(_OWN, arrays))
        return Voiceprint(enrolment, arrays.get(_ROUTE), float(arrays.get(_SHIFT, 0)))

    @property
    def dimensions(self) -> int:
        return sum(self._widths.values())

    def route_of(self, known: Voiceprint) -> Array:
        if known.route is not None:
            return known.route.astype(np.float32)
        own = known.enrolment if self._member is None else known.enrolment[self._member]
        return self._stacked(own.voiceprints)

    def route_of_voice(self, voice: Voice) -> Array:
        part = voice.part(_ROUTE if self.router else _OWN)
        return self._from_sides(
            self._guide.prepare(part if self._member is None else part.part(self._member))
        )

    def _from_sides(self, sides: Sides) -> Array:
        return self._stacked({band: side.features for band, side in sides.items()})

    def _stacked(self, by_band: Mapping[str, Arrays]) -> Array:
        """With zeros for a band that is not filled, a product counts the bands in common."""
        parts = [
            _BAND_WEIGHTS[band] * by_band[band][VECTOR] if band in by_band else np.zeros(width)
            for band, width in self._widths.items()
        ]
        return unit(np.concatenate(parts, dtype=np.float32))

    @cached_property
    def _member(self) -> int | None:
        """The member of a fusion that has vectors."""
        if self.router or not isinstance(self.own, Fused):
            return None
        return next(i for i, member in enumerate(self.own.members) if has_vectors(member))

    @property
    def _guide(self) -> Calibrated:
        if self.router:
            return self.router
        return self.own.members[self._member or 0] if isinstance(self.own, Fused) else self.own

    @cached_property
    def _widths(self) -> dict[Band, int]:
        found = {band: one.scoring.compensation for band, one in self._guide.backends.items()}
        return {band: own.shifts.shape[1] for band, own in found.items() if own}


def load_routed(holder: Path, compute: Compute, archives: Mapping[str, bytes]) -> Routed:
    """From the "system" and any "router" that the file `holder` carries."""
    roles = ["system", *["router"] * ("router" in archives)]
    return Routed.of(*(load_system(holder, compute, archives[role]) for role in roles))


def has_vectors(system: Stored) -> bool:
    if isinstance(system, Fused):
        return any(map(has_vectors, system.members))
    return all(backend.scoring.compensation for backend in system.backends.values())


def _joined(own: Voice, route: Voice | None) -> Voice:
    routes = nest(_ROUTE, route.features) if route else {}
    return Voice({**nest(_OWN, own.features), **routes}, own.condition)
