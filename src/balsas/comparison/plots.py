"""DET, CMC and Tippett plots, with one line for each set of scores."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from balsas.core.arrays import Array
from balsas.formats.figures import drawing, line_style
from balsas.metrics.detection import Tally
from balsas.metrics.summary import for_ranking

_DET_TICKS = np.array([0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80])
_CMC_RANKS = 20


def plot_performance(
    folder: Path, scores: Mapping[str, Array], is_target: Array, cmc: Mapping[str, Sequence[float]]
) -> list[Path]:
    painters: dict[str, Callable[[Axes], None]] = {
        "det": partial(draw_det, list(scores.values()), is_target),
        "cmc": partial(_cmc, list(cmc.values())),
        "tippett": partial(draw_tippett, list(scores.values()), is_target),
    }
    keys = [Line2D([], [], **line_style(index)) for index in range(len(scores))]
    columns = 3 if max(map(len, scores)) < 22 else 1
    for name, paint in painters.items():
        with drawing(folder / f"{name}.png", 6, 5.6 + 0.22 * len(scores) / columns) as figure:
            axes = figure.subplots()
            paint(axes)
            axes.grid()
            figure.legend(
                keys, list(scores), loc="outside lower center", ncols=columns, handlelength=3
            )
    return [folder / f"{name}.png" for name in painters]


def draw_det(columns: Sequence[Array], is_target: Array, axes: Axes) -> None:
    for index, values in enumerate(map(for_ranking, columns)):
        rates = np.clip(Tally.of(values[is_target], values[~is_target]).rates, 1e-6, 1 - 1e-6)
        axes.plot(*ndtri(rates), **line_style(index))
    ticks, labels = ndtri(_DET_TICKS / 100), [f"{tick:g}" for tick in _DET_TICKS]
    limits = ticks[0], ticks[-1]
    axes.plot(limits, limits, color="grey", linewidth=0.6)
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, title="Detection error trade-off")
    axes.set(xlabel="False accepts (%)", ylabel="False rejects (%)")


def _cmc(curves: Sequence[Sequence[float]], axes: Axes) -> None:
    length = int(np.clip(max(map(len, curves)), 5, _CMC_RANKS))
    for index, curve in enumerate(curves):
        shares = [*curve, *[100.0] * length][:length]
        axes.plot(range(1, length + 1), shares, marker=".", **line_style(index))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Cumulative match", xlabel="Rank (speakers)")
    axes.set(ylabel="Recordings whose speaker is within that rank (%)")


def draw_tippett(columns: Sequence[Array], is_target: Array, axes: Axes) -> None:
    shares = np.linspace(0, 1, 1001)
    for index, values in enumerate(columns):
        log10 = np.nan_to_num(values) / np.log(10)
        axes.plot(np.quantile(log10[is_target], shares), 100 * shares, **line_style(index))
        axes.plot(np.quantile(log10[~is_target], shares), 100 * (1 - shares), **line_style(index))
    axes.axvline(0, color="grey", linewidth=0.6)
    axes.set(title="Tippett plot", xlabel="Likelihood ratio (log₁₀)", ylim=(0, 100))
    axes.set(
        ylabel="Falling: different-speaker trials above (%)\nRising: same-speaker trials below (%)"
    )
