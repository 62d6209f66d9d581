"""Simulated recording chains that degrade other recordings to match a given one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import av
import numpy as np

from balsas.core.arrays import Array
from balsas.core.speech import RATE, Condition
from balsas.simulation.chain import Chain, render, vary
from balsas.simulation.codecs import CODECS, GSM, Codec, encode
from balsas.simulation.processing import Step, process
from balsas.simulation.sounds import steady_noise

LOSSLESS = "none"
_ALIASES = {"gsm_ms": "gsm", "mp3float": "mp3", "libmp3lame": "mp3", "libopus": "opus"}
_ADJUSTABLE = ("libopus", "libmp3lame", "aac", "wmav2", "g726")
CODEC_NAMES = (LOSSLESS, *sorted(CODECS))
# For a codec that cannot be encoded here, or a call that was saved without its own.
_ANY_LINE = GSM, GSM, CODECS["pcm_alaw"], Codec("g726", "wav", 8000, 32_000)
_ANY_WIDE = Codec("libopus", "ogg", RATE, 24_000), Codec("libmp3lame", "mp3", RATE, 32_000)
_PLAIN = ("pcm_s", "pcm_f", "pcm_u", "flac", "alac", "wavpack", "float", "int")

_NARROW_HZ, _FULL_HZ = 4200, 7400
_QUIET_DB, _DRY_DB = 45.0, 18.0  # past these the added noise and room are left out
_ROUNDS = 2


@dataclass(frozen=True)
class MatchedChain:
    """A chain that imitates an exhibit's condition, varied at random since that is an estimate."""

    codecs: tuple[Codec, ...]
    is_codec_assumed: bool
    band_hz: tuple[float, float] | None
    snr_db: float
    rt60: float
    direct_db: float
    overdriven: bool
    processing: tuple[Step, ...] = ()  # that follows all the rest

    @classmethod
    def guess(
        cls, condition: Condition, codec: str, rate: int, bit_rate: int, *, is_clipped: bool
    ) -> Self:
        top, is_narrow = condition.bandwidth_hz, condition.bandwidth_hz < _NARROW_HZ
        codecs, is_assumed = _codecs_like(codec, rate, bit_rate, is_narrow)
        return cls(
            codecs,
            is_assumed,
            None if top > _FULL_HZ else (280.0 if is_narrow else 60.0, top),
            _QUIET_DB,
            float(np.clip(condition.reverberation_seconds, 0.2, 1.5)),
            _DRY_DB,
            is_clipped,
        )

    def tuned(self, wanted: Condition, measure: Callable[[Self], Condition | None]) -> Self:
        """Adjust noise and reverberation until the output that `measure` rates matches `wanted`."""
        match = self
        for _ in range(_ROUNDS + 1):
            if (found := measure(match)) is None:
                break
            match = replace(
                match,
                snr_db=_stepped(match.snr_db, found.snr_db, wanted.snr_db, 0, _QUIET_DB),
                direct_db=_stepped(
                    match.direct_db,
                    found.clarity_db,
                    wanted.clarity_db,
                    -10,
                    _DRY_DB,
                    # C50 of the reflections alone, which the direct path adds to.
                    offset=3 / match.rt60,
                ),
            )
        return match

    def apply(self, samples: Array, noises: Sequence[Array], rng: np.random.Generator) -> Array:
        band = self.band_hz
        chain = Chain(
            rt60=self.rt60 * rng.uniform(0.8, 1.25) if self.direct_db < _DRY_DB else 0.0,
            direct_db=self.direct_db + rng.uniform(-2, 2),
            snr_db=self.snr_db + rng.uniform(-3, 3) if self.snr_db < _QUIET_DB else np.inf,
            band_hz=band and (band[0] * rng.uniform(0.7, 1.2), band[1] * rng.uniform(0.93, 1)),
            overdriven=self.overdriven,
            codec=self.codecs[rng.integers(len(self.codecs))] if self.codecs else None,
        )
        if noises:
            noise = vary(noises[int(rng.integers(len(noises)))], len(samples), rng, octaves=0.05)
        else:
            noise = steady_noise(len(samples), rng) if chain.snr_db < np.inf else samples
        return process(render(samples, noise, chain, rng).samples, self.processing, rng)

    @property
    def is_noisy(self) -> bool:
        return bool(self.snr_db < _QUIET_DB)

    @property
    def is_reverberant(self) -> bool:
        return bool(self.direct_db < _DRY_DB)


def _stepped(
    setting: float, found: float, wanted: float, least: float, off: float, offset: float = 0.0
) -> float:
    """Update a speech-to-disturbance setting, in dB, to bring `found` toward `wanted`.

    The existing and the added disturbance sum as powers. A setting of `off` adds none.
    """
    if setting < off:
        return float(np.clip(setting + wanted - found, least, off))
    if (lacking := 10 ** (-wanted / 10) - 10 ** ((2 - found) / 10)) <= 0:
        return off
    return float(np.clip(-10 * np.log10(lacking) - offset, least, off))


def _codecs_like(
    name: str, rate: int, bit_rate: int, is_narrow: bool
) -> tuple[tuple[Codec, ...], bool]:
    if name == LOSSLESS or (name.startswith(_PLAIN) and not is_narrow):
        return (), False
    own = CODECS.get(_ALIASES.get(name, name))
    if own is None:
        return _ANY_LINE if is_narrow else _ANY_WIDE, True
    if own.encoder in _ADJUSTABLE and bit_rate:
        # Bits that the file spends above the analysis band do not help the analysed audio.
        share = 1 if own.encoder == "libopus" else min(1, (RATE / rate) ** 0.5)
        adjusted = replace(own, bit_rate=int(np.clip(round(bit_rate * share, -3), 6000, 64_000)))
        try:
            encode(np.zeros(RATE // 10), adjusted)
        except (av.FFmpegError, ValueError):
            return (own,), True
        own = adjusted
    return (own,), False
