"""One page that shows what the analysis sees in a recording."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from balsas.core.portrait import Portrait
from balsas.core.speech import FRAME_RATE
from balsas.dsp.runs import find_runs
from balsas.formats.figures import drawing, line_style

_RANGE_DB = 70
_MOSAIC = "WW;SS;PP;CC;FH;DH"


def plot_portrait(path: Path, portrait: Portrait) -> None:
    with drawing(path, 8.3, 11) as figure:
        axes = figure.subplot_mosaic(_MOSAIC, height_ratios=[1.1, 2.6, 0.9, 0.9, 1.5, 1.2])
        figure.suptitle(portrait.title[-90:])
        _waveform(axes["W"], portrait)
        _excerpt(axes["S"], axes["P"], axes["C"], portrait)
        _closeup(axes["F"], axes["D"], portrait)
        _peaks(figure, axes["H"], portrait)


def _waveform(axes: Axes, portrait: Portrait) -> None:
    times = np.linspace(0, portrait.seconds, len(portrait.envelope))
    spans = [(start, end - start) for start, end in portrait.intervals]
    axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color="#b9ddf2")
    axes.fill_between(times, *portrait.envelope.T, color="black", linewidth=0.3)
    found = "speech shaded" if spans else "no speech found"
    axes.set(
        xlim=(0, max(portrait.seconds, 0.01)), xlabel="Time (s)", ylabel="Amplitude\n(full scale)"
    )
    axes.set_title(f"Waveform, {found}", loc="left", fontsize="medium")


def _excerpt(spectrogram: Axes, pitch: Axes, classes: Axes, portrait: Portrait) -> None:
    levels = portrait.spectrogram_db
    times = portrait.start + 0.015 + np.arange(len(levels)) / FRAME_RATE
    span = times[0] - 0.005, times[-1] + 0.005
    spectrogram.imshow(
        levels.T,
        origin="lower",
        aspect="auto",
        extent=(*span, 0, portrait.top_hz),
        cmap="Greys",
        vmin=levels.max() - _RANGE_DB,
    )
    spectrogram.plot(times, portrait.formants_hz, "o", ms=2.4, mfc="#ff7f2a", mec="white", mew=0.3)
    spectrogram.axvline(portrait.closeup.seconds + 0.015, **line_style(1))
    title = (
        f"Spectrogram (white to black: {_RANGE_DB} dB), formants as dots, the frame below dashed"
    )
    spectrogram.set_title(title, loc="left", fontsize="medium")
    spectrogram.set(ylabel="Frequency (Hz)", ylim=(0, portrait.top_hz))
    pitch.plot(times, portrait.pitch_hz, ".", color="black", ms=2)
    pitch.set(ylabel="Pitch (Hz)")
    pitch.grid()
    for row in range(len(portrait.class_names)):
        runs = find_runs(portrait.classes == row) / FRAME_RATE
        bars = [(span[0] + start, end - start) for start, end in runs.tolist()]
        classes.broken_barh(bars, (row - 0.4, 0.8), color="black", linewidth=0)
    rows = len(portrait.class_names)
    classes.set_yticks(range(rows), portrait.class_names, fontsize="small")
    classes.set(ylim=(rows - 0.5, -0.5), xlabel="Time (s)", ylabel="Phonetic\nclass")
    for axes in (spectrogram, pitch, classes):
        axes.set_xlim(span)
        axes.tick_params(labelbottom=axes is classes)


def _closeup(spectra: Axes, delay: Axes, portrait: Portrait) -> None:
    frame = portrait.closeup
    hertz = [np.linspace(0, portrait.top_hz, len(curve)) for curve in (frame.fft_db, frame.lpc_db)]
    spectra.plot(hertz[0], frame.fft_db, color="0.55", linewidth=0.7, label="FFT")
    spectra.plot(hertz[1], frame.lpc_db, color="black", label="LPC")
    spectra.legend(loc="upper right", ncols=2)
    spectra.set(ylabel="Power (dB)", ylim=frame.fft_db.max() + np.array([-_RANGE_DB, 15]))
    spectra.set_title(f"The frame at {frame.seconds:.2f} s", loc="left", fontsize="medium")
    spectra.tick_params(labelbottom=False)
    delay.plot(hertz[1], frame.group_delay_ms, color="black")
    delay.set(xlabel="Frequency (Hz)", ylabel="Group delay (ms)")
    for axes in (spectra, delay):
        axes.set_xlim(0, portrait.top_hz)
        axes.grid()


def _peaks(figure: Figure, axes: Axes, portrait: Portrait) -> None:
    counts = portrait.peak_counts
    cells = axes.pcolormesh(counts.T, cmap="Greys", vmin=0, vmax=max(counts.max(), 1))
    figure.colorbar(cells, ax=axes, label="Peaks (count)")
    marks = [hertz for hertz in (0, 500, 1000, 2000, 4000, 8000) if hertz <= portrait.top_hz]
    places = np.interp(marks, portrait.peak_edges_hz, np.arange(len(counts) + 1))
    axes.set_xticks(places, map(str, marks))
    widths = portrait.peak_width_edges
    axes.set_yticks(range(len(widths)), [f"{width:.3f}" for width in widths])
    axes.set(xlabel="Frequency (Hz, Bark scale)", ylabel="Width δ = 1/(1 + delay in samples)")
    axes.set_title("Group-delay peaks of all the speech", loc="left", fontsize="medium")
