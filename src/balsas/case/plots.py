"""The pictures of a case's validation. Their words come from the report's template."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.special import logit, ndtri

from balsas.backend.any_voice import HeldOut
from balsas.comparison.plots import draw_det
from balsas.core.arrays import Array
from balsas.formats.figures import drawing, line_style
from balsas.metrics.detection import Tally, cross_entropy

_MARK: dict[str, Any] = {"color": "#d55e00", "linewidth": 2.0}
_STYLES: dict[str, dict[str, Any]] = {
    "different-pairs": {"color": "#bbbbbb", "fill": True},
    "same-pairs": {"color": "#0072b2", "linewidth": 1.8},
}
_PRIOR_LOG10 = np.linspace(-3, 3, 61)


def plot_distributions(
    path: Path, unbounded: Array, is_target: Array, case: float | None, labels: Mapping[str, str]
) -> None:
    """Draw how the test pairs of each kind scored, with the case's ratio marked."""
    logs, mark = unbounded / math.log(10), [] if case is None else [case / math.log(10)]
    ends = [*np.quantile(logs[~is_target], [0.005, 1]), *np.quantile(logs[is_target], [0, 0.995])]
    edges = np.linspace(min(*ends, *mark) - 0.1, max(*ends, *mark) + 0.1, 41)
    with drawing(path, 6.6, 2.6) as figure:
        axes = figure.subplots()
        for name, own in ("different-pairs", ~is_target), ("same-pairs", is_target):
            counts = np.histogram(logs[own].clip(edges[0], edges[-1]), edges)[0]
            axes.stairs(
                100 * counts / own.sum(), edges, label=labels.get(name, name), **_STYLES[name]
            )
        for place in mark:
            axes.axvline(place, label=labels.get("case"), **_MARK)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        axes.xaxis.set_major_formatter(_power_of_ten)
        axes.set(xlabel=labels.get("distributions-x"), ylabel=labels.get("tippett-y"))
        figure.legend(loc="outside upper center", ncols=3, frameon=False)


def _power_of_ten(exponent: float, _: float) -> str:
    times = 10 ** abs(exponent)
    if times < 1e5:
        return f"{'1/' * int(exponent < 0)}{float(f'{times:.2g}'):,g}"
    return "10" + f"{exponent:.0f}".translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def plot_validation(
    folder: Path, held_out: HeldOut, case: float | None, labels: Mapping[str, str]
) -> None:
    """The DET plot is without bounds, or a case at its bound would lie beyond every trial."""
    trials, bounded, unbounded = held_out
    for name, paint, llrs in (
        ("tippett", _tippett, bounded),
        ("det", _det, unbounded),
        ("ece", _cross_entropy, bounded),
    ):
        with drawing(folder / f"{name}.svg", 2.7, 3.2) as figure:
            axes = figure.subplots()
            keys = paint(axes, llrs, trials.is_target, case)
            axes.set(title="", xlabel=labels.get(f"{name}-x"), ylabel=labels.get(f"{name}-y"))
            axes.tick_params(labelsize=9)
            axes.grid()
            names = [labels.get(key, key) for key in keys]
            if keys:
                figure.legend(
                    [*keys.values()], names, loc="outside lower center", fontsize=9, frameon=False
                )


def _tippett(axes: Axes, llrs: Array, is_target: Array, case: float | None) -> dict[str, Any]:
    shares, keys = np.linspace(0, 1, 401), {}
    for index, (name, own) in enumerate({"same": is_target, "different": ~is_target}.items()):
        values = np.quantile(llrs[own], shares) / math.log(10)
        (keys[name],) = axes.plot(
            values, 100 * (1 - shares if index else shares), **line_style(index)
        )
    axes.axvline(0, color="grey", linewidth=0.6)
    if case is not None:
        keys["case"] = axes.axvline(case / math.log(10), zorder=1.9, **_MARK)
    return dict(keys)


def _det(axes: Axes, llrs: Array, is_target: Array, case: float | None) -> dict[str, Any]:
    """Draw the DET curve, marked at the errors that the case's ratio would make as a threshold."""
    draw_det([llrs], is_target, axes)
    axes.tick_params(axis="x", rotation=90)
    if case is None:
        return {}
    rates = np.mean(llrs[~is_target] >= case), np.mean(llrs[is_target] < case)
    place = np.clip(ndtri(rates), *axes.get_xlim())
    return {"case-threshold": axes.plot(*place, "o", clip_on=False, **_MARK)[0]}


def _cross_entropy(axes: Axes, llrs: Array, is_target: Array, case: float | None) -> dict[str, Any]:
    """Draw the empirical cross-entropy, marked at the prior odds that the case's ratio evens."""
    values, rows = np.unique(llrs.round(2), return_inverse=True)
    shares = [np.bincount(rows, own) / own.sum() for own in (is_target, ~is_target)]
    genuine, impostor, posterior = Tally.of(llrs[is_target], llrs[~is_target]).pooled()
    curves: dict[str, tuple[Array, Array, Array]] = {
        "system": (values, shares[0], shares[1]),
        "best": (logit(posterior.clip(1e-12, 1 - 1e-12)), genuine, impostor),
        "neutral": (np.zeros(1), np.ones(1), np.ones(1)),
    }
    keys = {}
    for index, (name, curve) in enumerate(curves.items()):
        entropy = cross_entropy(*curve, _PRIOR_LOG10 * math.log(10))
        (keys[name],) = axes.plot(_PRIOR_LOG10, entropy, **line_style(index * 3 // 2))
    if case is not None:
        keys["case"] = axes.axvline(-case / math.log(10), **_MARK)
    return dict(keys)
