"""A case's plots and PDF. All wording comes from the template, and users' text only as data."""

import json
import math
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import typst
from matplotlib.axes import Axes
from scipy.special import logit, ndtri

from balsas.comparison.plots import draw_det
from balsas.core.arrays import Array
from balsas.core.errors import InputError, unreadable
from balsas.formats.figures import drawing, line_style
from balsas.metrics.detection import Tally, cross_entropy

TEMPLATE = "template.typ"

_SHIPPED = Path(__file__).with_name(TEMPLATE)
_MARK: dict[str, Any] = {"color": "#d55e00", "linewidth": 2.0}
_PRIOR_LOG10 = np.linspace(-3, 3, 61)


def install_template(folder: Path, own: Path | None) -> dict[str, str]:
    """Copy the template into `folder`, and return its words for the plots."""
    try:
        shutil.copyfile(own or _SHIPPED, folder / TEMPLATE)
    except OSError as error:
        raise unreadable(own, error) from error
    source = f'#import "{TEMPLATE}": plot-labels, report\n#metadata(plot-labels) <words>'.encode()
    with _explained():
        found = typst.query(source, "<words>", field="value", one=True, root=str(folder))
    return dict(json.loads(found))


def write_report(folder: Path, result: str) -> None:
    source = f'#import "{TEMPLATE}": report\n#report(json("{result}"))'.encode()
    with _explained():
        (folder / "report.pdf").write_bytes(typst.compile(source, root=str(folder), format="pdf"))


def plot_validation(
    folder: Path, llrs: Array, is_target: Array, case: float | None, labels: Mapping[str, str]
) -> None:
    for name, paint in ("tippett", _tippett), ("det", _det), ("ece", _cross_entropy):
        with drawing(folder / f"{name}.svg", 3.6, 3.9) as figure:
            axes = figure.subplots()
            keys = paint(axes, llrs, is_target, case)
            axes.set(title="", xlabel=labels.get(f"{name}-x"), ylabel=labels.get(f"{name}-y"))
            axes.tick_params(labelsize=8)
            axes.grid()
            names = [labels.get(key, key) for key in keys]
            if keys:
                figure.legend(
                    [*keys.values()], names, loc="outside lower center", ncols=2, fontsize=8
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


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (typst.TypstError, RuntimeError) as error:
        raise InputError("bad_template", f"the report's template fails: {error}") from error
