"""Class labels for training speech: from an aligned transcript, or from acoustic rules."""

from typing import Any, Literal, get_args

import numpy as np

from balsas.core.arrays import Array
from balsas.core.errors import UnavailableError
from balsas.core.speech import HOP, RATE
from balsas.dsp.framing import frame
from balsas.dsp.spectrum import filtered_power

SpeechClass = Literal["Voc", "Sh", "Cons", "Son"]
CLASSES: tuple[SpeechClass, ...] = get_args(SpeechClass)
VOC, SH, CONS, SON, NON_SPEECH = range(5)

_PHONES = {
    VOC: "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW",
    SH: "CH F HH K P S SH T TH",  # voiceless consonants
    CONS: "B D DH G JH V Z ZH",  # voiced obstruents
    SON: "L M N NG R W Y",
}
_CLASS_OF = {phone: label for label, phones in _PHONES.items() for phone in phones.split()}
_RULE_FRAME, _RULE_FFT = 640, 1024


class Aligner:
    """A forced aligner with PocketSphinx's English model, to rebuild the shipped classifier."""

    def __init__(self) -> None:
        try:
            from pocketsphinx import Decoder
        except ImportError as error:
            message = "aligning transcripts needs PocketSphinx: pip install 'balsas[align]'"
            raise UnavailableError("aligner_unavailable", message) from error
        self._decoder: Any = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")

    def labels(self, samples: Array, transcript: str) -> Array | None:
        """A class for each 10 ms; None if a word is unknown or the words do not fit the sound."""
        audio = (samples * (30_000 / np.abs(samples).max())).astype("<i2").tobytes()
        try:
            self._decoder.set_align_text(transcript.lower())
            self._decode(audio)
            self._decoder.set_alignment()  # the first pass finds only the words
            self._decode(audio)
        except RuntimeError:
            return None
        labels = np.full(len(samples) // HOP, NON_SPEECH)
        for phone in self._decoder.get_alignment().phones():
            labels[phone.start :][: phone.duration] = _CLASS_OF.get(phone.name, NON_SPEECH)
        return labels

    def _decode(self, audio: bytes) -> None:
        self._decoder.start_utt()
        self._decoder.process_raw(audio, full_utt=True)
        self._decoder.end_utt()


def rule_labels(samples: Array, levels_db: Array) -> Array:
    """Label 20 ms frames with approximate phonetic classes, by acoustic rules.

    `levels_db` holds each frame's level relative to the loud speech.
    """
    frames = frame(np.pad(samples, (HOP, _RULE_FRAME)), length=_RULE_FRAME, hop=HOP)
    hertz = np.fft.rfftfreq(_RULE_FFT, 1 / RATE)
    lags = np.arange(RATE // 400, RATE // 60 + 1)
    filters = np.column_stack(
        [hertz > 0, hertz > 3000, np.cos(2 * np.pi * np.outer(hertz, lags) / RATE)]
    )
    sums = filtered_power(frames[: len(levels_db)], np.ones(1, np.float32), filters)
    shares = sums[:, 1:] / (sums[:, :1] + 1e-30)
    periodicity = (shares[:, 1:] / (1 - lags / _RULE_FRAME)).max(axis=1)
    rules = {
        NON_SPEECH: levels_db <= -30,
        SH: periodicity < 0.5,
        VOC: levels_db >= -10,
        CONS: (levels_db < -22) | (shares[:, 0] > 0.05),
    }
    return np.select(list(rules.values()), list(rules), default=SON)
