"""The measurements that `inspect --plot` draws."""

import numpy as np

from balsas.audio.recording import Recording
from balsas.core.arrays import Array
from balsas.core.errors import UsageError
from balsas.core.method import Band, Compute
from balsas.core.portrait import Closeup, Portrait
from balsas.core.refusals import attempt
from balsas.core.speech import FRAME_RATE, HOP, RATE, Block, Speech
from balsas.dsp.framing import regroup
from balsas.dsp.prediction import warp_frequency
from balsas.dsp.runs import mask_of
from balsas.features.filterbank import mel_energies
from balsas.features.frames import windowed_frames
from balsas.features.phase import WIDTH_EDGES, group_delay
from balsas.features.prediction import band_lpc, lpc_spectrum
from balsas.features.scales import bark_warp
from balsas.methods.frames.analysis import FrameAnalysis
from balsas.methods.group_delay.recipe import GroupDelay
from balsas.methods.phonetic.classifier import classifier_input, shipped_classifier
from balsas.methods.phonetic.labels import CLASSES, NON_SPEECH, VOC

_SECONDS = 6.0  # more would blur the phones in print
_COLUMNS = 2000
_FFT = 1024
_PUBLISHED = GroupDelay(**GroupDelay.presets["published"])


def portray(recording: Recording, speech: Speech | None, at: float | None) -> Portrait:
    """Measure the whole waveform, and in detail a few seconds around `at` or the first speech."""
    if at is not None and not 0 <= at <= recording.seconds:
        message = f"{recording.name}: lasts {recording.seconds:.1f} s, so it has no moment {at:g} s"
        raise UsageError("bad_time", message)
    intervals = speech.intervals if speech else ()
    first = intervals[0][0] - 0.2 if intervals else 0
    start = round(
        max(min(first if at is None else at - _SECONDS / 2, recording.seconds - _SECONDS), 0), 2
    )
    channel = speech.channel if speech else 0
    step = max(int(recording.seconds * RATE / _COLUMNS), 1)
    envelope, excerpt, position = [np.zeros((0, 2))], [np.zeros(0, np.float32)], 0
    for part in regroup(recording.samples(channel), size=100 * step):
        edges = np.arange(0, len(part), step)
        envelope.append(
            np.column_stack([f.reduceat(part, edges) for f in (np.minimum, np.maximum)])
        )
        first, last = (max(round(t * RATE) - position, 0) for t in (start, start + _SECONDS))
        excerpt.append(part[first:last].copy())
        position += len(part)
    band = Band.WIDE if not speech or Band.WIDE.suits(speech.condition) else Band.NARROW
    top = RATE // 2 if band is Band.WIDE else RATE // 4
    samples = np.concatenate(excerpt)
    samples = np.pad(
        samples - samples.sum() / max(len(samples), 1), (0, max(_FFT - len(samples), 0))
    )
    runs = np.round((np.reshape(intervals, (-1, 2)) - start) * FRAME_RATE).astype(int)
    is_speech = mask_of(runs, len(samples) // HOP)
    frames = windowed_frames(samples, RATE)

    inputs = classifier_input(Block(samples, mel_energies(samples), is_speech, is_speech), band)
    classes = np.where(
        is_speech[: len(inputs)], shipped_classifier(band).classify(inputs), NON_SPEECH
    )
    analysis = FrameAnalysis(samples, band)
    pitch = np.where(is_speech, analysis.pitch(), np.nan)[: len(frames)]
    formants = np.where(np.isnan(pitch)[:, None], np.nan, analysis.resonances())
    loudness = np.where(classes == VOC, inputs[:, 0], inputs[:, 0] - 100)[: len(frames)]
    chosen = (
        loudness.argmax() if at is None else min(round((at - start) * FRAME_RATE), len(frames) - 1)
    )

    features = speech and attempt(_PUBLISHED.restore({}, band, Compute()).extract, speech)
    shape = _PUBLISHED.bins, len(WIDTH_EDGES) - 1
    even = np.linspace(0, np.pi, shape[0] + 1)
    return Portrait(
        title=recording.name + (f", channel {channel}" if len(recording.channels) > 1 else ""),
        seconds=recording.seconds,
        envelope=np.concatenate(envelope),
        intervals=intervals,
        start=start,
        top_hz=top,
        spectrogram_db=_spectra(frames, top),
        formants_hz=formants,
        pitch_hz=pitch,
        classes=classes[: len(frames)],
        class_names=(*CLASSES, "none"),
        closeup=_closeup(frames[chosen], start + chosen / FRAME_RATE, top),
        peak_counts=features["seconds"].sum(axis=0).reshape(shape) if features else np.zeros(shape),
        peak_edges_hz=warp_frequency(even, -bark_warp(2 * top)) * top / np.pi,
        peak_width_edges=WIDTH_EDGES,
    )


def _spectra(frames: Array, top: int) -> Array:
    power = np.abs(np.fft.rfft(frames, _FFT)[..., : _FFT * top // RATE + 1]) ** 2
    decibels: Array = 10 * np.log10(power + 1e-12)
    return decibels


def _closeup(frame: Array, seconds: float, top: int) -> Closeup:
    order = _PUBLISHED.order if top == RATE // 2 else _PUBLISHED.narrow_order
    (predictor,), (residual,) = band_lpc(frame[None], RATE, order, band=(0, top))
    # The residual covers only the band's share of the whole spectrum.
    envelope = lpc_spectrum(predictor) * residual * RATE / (2 * top)
    delay_ms = 1000 * group_delay(predictor) / (2 * top)
    return Closeup(seconds, _spectra(frame, top), 10 * np.log10(envelope + 1e-12), delay_ms)
