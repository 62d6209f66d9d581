"""The settings of a fusion. Its members are whole systems, so `system` builds it."""

from dataclasses import dataclass
from typing import ClassVar

from balsas.core.method import Settings
from balsas.core.settings import FileName


@dataclass(frozen=True)
class Fusion(Settings):
    name: ClassVar[str] = "fusion"
    summary: ClassVar[str] = "Several methods' ratios, weighed by one logistic regression"

    # Methods by name, or NAME:PRESET.
    members: tuple[str, ...] = ("neural", "gmm-ubm", "group-delay", "gmm:formants", "gmm:pitch")
    networks: tuple[FileName, ...] = ()  # each is one more member, as `neural` with that network
