"""What a decoder yields: track descriptions, runs of samples, and holes between them."""

from dataclasses import dataclass
from enum import Enum, auto

from balsas.core.arrays import Array

PART_SAMPLES = 2**18


@dataclass(frozen=True)
class Track:
    """What a file's header says about one audio stream."""

    container: str
    codec: str
    rate: int
    channels: int
    bit_rate: int = 0  # where it is known


@dataclass(frozen=True)
class TrackPart:
    """Consecutive samples, shaped (samples, channels)."""

    samples: Array
    rate: int


class Cause(Enum):
    LATE_START = auto()
    PAUSE = auto()  # that the encoder left out on purpose
    GAP = auto()  # in the timestamps
    DAMAGE = auto()
    CUT_OFF = auto()  # the header promises more
    UNREADABLE = auto()  # the rest of the file, or one of the files that were joined in it


@dataclass(frozen=True)
class Hole:
    """A stretch without samples. Unless it is at an end, it is filled with silence."""

    cause: Cause
    seconds: float = 0.0
