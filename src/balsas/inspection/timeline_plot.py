"""Who spoke when, as a row of bars for each voice."""

from pathlib import Path

from balsas.core.results import Diarization
from balsas.formats.figures import drawing, line_style

_MINUTES_FROM = 600


def plot_timeline(path: Path, diarization: Diarization) -> None:
    unit, name = (60, "min") if diarization.seconds > _MINUTES_FROM else (1, "s")
    several_channels = len({voice.channel for voice in diarization.speakers}) > 1
    with drawing(path, 8.3, 1.3 + 0.32 * len(diarization.speakers)) as figure:
        axes = figure.subplots()
        names = []
        for row, voice in enumerate(diarization.speakers):
            bars = [(start / unit, (end - start) / unit) for start, end in voice.intervals]
            axes.broken_barh(bars, (row - 0.35, 0.7), color=line_style(row)["color"], linewidth=0.2)
            channel = f", channel {voice.channel}" * several_channels
            names.append(f"{voice.name}{channel} ({voice.speech_seconds:.0f} s)")
        for start, end in diarization.overlaps:
            axes.axvspan(start / unit, end / unit, color="black", alpha=0.12, linewidth=0)
        axes.set_yticks(range(len(names)), names)
        axes.set(
            xlim=(0, diarization.seconds / unit),
            ylim=(len(names) - 0.5, -0.5),
            xlabel=f"Time ({name})",
        )
        axes.set_title(diarization.path[-70:], loc="left", fontsize="medium")
        axes.grid(axis="x")
