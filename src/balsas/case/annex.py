"""The acoustic-phonetic annex's picture: each exhibit's distributions over the population's."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from balsas.case.typicality import Profile
from balsas.core.arrays import Array
from balsas.formats.figures import can_draw, drawing
from balsas.methods.frames.long_term import LongTerm

_BINS = 48
_SPREAD = 0.1, 0.9
_SIDES = ("population-known", "#0072b2"), ("population-questioned", "#d55e00")
_DASHES = "-", "--", ":", "-."  # more voices than these are left undrawn
# Each panel's values, and the range that it shows. The last one is the logarithm of a width.
_PANELS: Mapping[str, tuple[Callable[[LongTerm], Array], float, float]] = {
    "pitch": (lambda one: one.pitch, 60, 420),
    "f1": (lambda one: one.formants[:, 0], 150, 1200),
    "f2": (lambda one: one.formants[:, 1], 600, 2900),
    "f3": (lambda one: one.formants[:, 2], 1600, 3800),
    "peak-frequency": (lambda one: one.peaks[:, 0], 0, 5000),
    "peak-width": (lambda one: np.log10(one.peaks[:, 1]), -2.3, 0),
}


def plot_annex(
    path: Path,
    sides: Sequence[tuple[Mapping[str, Profile], Sequence[Profile]]],
    labels: Mapping[str, str],
) -> None:
    """`sides` has the known and the questioned voices by name, each with the population's."""
    with drawing(path, 6.6, 5.6) as figure:
        panels = figure.subplots(3, 2).ravel()
        for axes, (name, (values, least, most)) in zip(panels, _PANELS.items(), strict=True):
            edges = np.linspace(least, most, _BINS + 1)
            centres = (edges[1:] + edges[:-1]) / 2
            for (voices, population), (side, colour) in zip(sides, _SIDES, strict=True):
                curves = [_shares(values(one.long_term), edges) for one in population]
                low, high = np.quantile(curves, _SPREAD, axis=0)
                axes.fill_between(
                    centres,
                    low,
                    high,
                    color=colour,
                    alpha=0.2,
                    linewidth=0,
                    label=labels.get(side, side),
                )
                for (voice, own), dashes in zip(voices.items(), _DASHES, strict=False):
                    label = voice if can_draw(voice) else voice.partition(",")[0]
                    axes.plot(
                        centres,
                        _shares(values(own.long_term), edges),
                        dashes,
                        color=colour,
                        label=label,
                    )
            axes.set(xlabel=labels.get(name, name), xlim=(least, most), ylim=(0, None))
            axes.tick_params(labelsize=9)
        figure.supylabel(labels.get("annex-y", ""), fontsize=10)
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=2,
            frameon=False,
        )


def _shares(values: Array, edges: Array) -> Array:
    """The percentage in each bin, lightly smoothed."""
    shares: Array = gaussian_filter1d(100 * np.histogram(values, edges)[0] / max(len(values), 1), 1)
    return shares
