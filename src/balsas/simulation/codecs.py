"""Real encoders and decoders, run in memory."""

import io
from dataclasses import dataclass

import av
import numpy as np
import soundfile
import soxr

from balsas.audio.decoding import read_mono
from balsas.audio.source import MediaSource
from balsas.core.arrays import Array
from balsas.core.speech import RATE


@dataclass(frozen=True)
class Codec:
    encoder: str
    container: str
    rate: int
    bit_rate: int = 0


GSM = Codec("gsm", "wav", 8000)
TELEPHONE_CODECS = (
    GSM,
    GSM,
    Codec("pcm_alaw", "wav", 8000),
    Codec("pcm_mulaw", "wav", 8000),
    Codec("g726", "wav", 8000, 16_000),
    Codec("g726", "wav", 8000, 32_000),
    Codec("g723_1", "wav", 8000, 6_300),
    Codec("real_144", "rm", 8000, 8_000),
    Codec("libopus", "ogg", 8000, 6_000),
    Codec("libopus", "ogg", 8000, 12_000),
    Codec("libmp3lame", "mp3", 8000, 16_000),
)
WIDEBAND_CODECS = (
    Codec("libopus", "ogg", 16_000, 10_000),
    Codec("libopus", "ogg", 16_000, 16_000),
    Codec("libmp3lame", "mp3", 16_000, 16_000),
    Codec("libmp3lame", "mp3", 16_000, 32_000),
    Codec("aac", "adts", 16_000, 16_000),
    Codec("aac", "adts", 16_000, 32_000),
    Codec("g722", "wav", 16_000),
    Codec("wmav2", "asf", 16_000, 24_000),
    Codec("adpcm_ima_wav", "wav", 16_000),
)
_SHORT_NAMES = {"libmp3lame": "mp3", "libopus": "opus"}
# By the name that users give. Of several settings, the last is kept.
CODECS = {
    _SHORT_NAMES.get(one.encoder, one.encoder): one for one in (*TELEPHONE_CODECS, *WIDEBAND_CODECS)
}
# Far too few bits for speech to come through whole.
STARVED_CODECS = (
    Codec("mp2", "mp2", 16_000, 8_000),
    Codec("mp2", "mp2", 24_000, 16_000),
    Codec("libmp3lame", "mp3", 16_000, 8_000),
    Codec("libmp3lame", "mp3", 8_000, 8_000),
    Codec("aac", "adts", 8_000, 5_000),
    Codec("aac", "adts", 16_000, 7_000),
    Codec("libopus", "ogg", 8_000, 4_000),
    Codec("ac3", "ac3", 48_000, 32_000),
    Codec("dfpwm", "wav", 16_000),
)


def encode(samples: Array, codec: Codec) -> bytes:
    """Encode `samples`, from −1 to 1 at the analysis rate, as a whole media file."""
    samples = soxr.resample(samples.astype(np.float32), RATE, codec.rate).clip(-1, 1)
    file = io.BytesIO()
    if codec == GSM:  # PyAV's FFmpeg only decodes it
        soundfile.write(file, samples, codec.rate, format="WAV", subtype="GSM610")
        return file.getvalue()
    with av.open(file, "w", format=codec.container) as container:
        stream = container.add_stream(codec.encoder, rate=codec.rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        if codec.bit_rate:
            stream.bit_rate = codec.bit_rate
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = codec.rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def transmit(samples: Array, codec: Codec) -> Array:
    """Encode and decode `samples`, keeping their length. Some codecs delay them a little."""
    decoded = read_mono(MediaSource(f"simulated.{codec.container}", encode(samples, codec)))
    return np.pad(decoded, (0, max(0, len(samples) - len(decoded))))[: len(samples)]
