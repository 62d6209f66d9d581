"""A system as stores use it: each voiceprint can be stored, and has a vector for the index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from balsas.backend.evidence import LogRatios
from balsas.core.arrays import Array, Arrays, nest, unnest
from balsas.core.method import VECTOR, Band, Compute
from balsas.core.speech import Speech
from balsas.learn.vectors import unit
from balsas.methods.embedding import EmbeddingMethod
from balsas.methods.registry import AnyRecipe
from balsas.system.analyser import Analyser
from balsas.system.base import System
from balsas.system.calibrated import Calibrated
from balsas.system.fused import Fused
from balsas.system.storage import Stored, load_system
from balsas.system.voiceprint import Probe, VoiceFeatures, Voiceprint

_OWN, _ROUTE, _SHIFT = "own", "route", "shift"
_BAND_WEIGHTS = {Band.NARROW: 0.5, Band.WIDE: 1.0}


@dataclass(frozen=True)
class Routed(System):
    """A system that gives each voiceprint and probe a "route": the vector that an index uses.

    A method that models frames has no vector of its own, so it borrows the `router`'s.
    """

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

    def analyse(self, speech: Speech) -> VoiceFeatures:
        route = self.router.analyse(speech) if self.router else None
        return replace(self.own.analyse(speech), route=route)

    def pool(self, voices: Sequence[VoiceFeatures]) -> VoiceFeatures:
        routes = [one.route for one in voices if one.route]
        return replace(
            self.own.pool(voices), route=self.router.pool(routes) if self.router else None
        )

    def enrol(self, voice: VoiceFeatures) -> Voiceprint:
        route = self.route_of_voice(voice).astype(np.float16) if self.router else None
        return replace(self.own.enrol(voice), route=route)

    def prepare(self, voice: VoiceFeatures) -> Probe:
        probe = self.own.prepare(voice)
        if self.router:
            return replace(probe, route=self.route_of_voice(voice))
        guided = probe if self._member is None else probe.members[self._member]
        return replace(probe, route=self._stacked(guided.features))

    def score(self, known: Sequence[Voiceprint], probe: Probe, shift: float = 0.0) -> LogRatios:
        columns = np.empty((len(LogRatios._fields), len(known)))
        for own in {one.shift for one in known}:
            rows = [row for row, one in enumerate(known) if one.shift == own]
            columns[:, rows] = self.own.score([known[row] for row in rows], probe, shift + own)
        return LogRatios(*columns)

    def as_probe(self, known: Voiceprint) -> Probe | None:
        """Turn a voiceprint into a probe, or return None unless it is one embedding per band."""
        methods = (method for one in self.analysers for method in one.methods.values())
        if isinstance(self.own, Fused) or not all(isinstance(m, EmbeddingMethod) for m in methods):
            return None
        return Probe(known.models, known.sides, route=self.route_of(known))

    def pack(self, known: Voiceprint) -> Arrays:
        arrays = nest(_OWN, self.own.pack(known))
        if known.route is not None:
            arrays[_ROUTE] = known.route
        if known.shift:
            arrays[_SHIFT] = np.array(known.shift)
        return arrays

    def unpack(self, arrays: Arrays) -> Voiceprint:
        known = self.own.unpack(unnest(_OWN, arrays))
        return replace(known, route=arrays.get(_ROUTE), shift=float(arrays.get(_SHIFT, 0)))

    @property
    def dimensions(self) -> int:
        return sum(self._widths.values())

    def route_of(self, known: Voiceprint) -> Array:
        """Return a voiceprint's index vector."""
        if known.route is not None:
            return known.route.astype(np.float32)
        return self._stacked(
            (known if self._member is None else known.members[self._member]).models
        )

    def route_of_voice(self, voice: VoiceFeatures) -> Array:
        """Return the index vector of a voice's features."""
        if voice.route:
            voice = VoiceFeatures(voice.route.bands, voice.condition)
        elif self._member is not None:
            voice = voice.member(self._member)
        return self._stacked(self._guide.prepare(voice).features)

    def _stacked(self, by_band: Mapping[str, Arrays]) -> Array:
        """Concatenate the bands' weighted vectors into one of unit length.

        A missing band is zeros, so that a dot product counts only the bands in common.
        """
        parts = [
            _BAND_WEIGHTS[band] * by_band[band][VECTOR] if band in by_band else np.zeros(width)
            for band, width in self._widths.items()
        ]
        return unit(np.concatenate(parts, dtype=np.float32))

    @cached_property
    def _member(self) -> int | None:
        """The index of the first fusion member that has vectors, or None if none is needed."""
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
    """Load the "system", and any "router", from the archives that the file `holder` carries."""
    roles = ["system", *["router"] * ("router" in archives)]
    return Routed.of(*(load_system(holder, compute, archives[role]) for role in roles))


def has_vectors(system: Stored) -> bool:
    if isinstance(system, Fused):
        return any(map(has_vectors, system.members))
    return all(backend.scoring.compensation for backend in system.backends.values())
