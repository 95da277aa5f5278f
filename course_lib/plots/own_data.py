"""Pictures that suit any fit and any number of cases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from course_lib.plots.circular import normal_quantiles
from course_lib.plots.picture import Picture
from course_lib.plots.style import BLUE, INK, ONE_PANEL, WIDE, course_style, new_figure
from course_lib.stats.inputs import Vector, as_vector

PANELS_IN_A_ROW = 3


@course_style()
def against(
    y: ArrayLike,
    xs: Mapping[str, ArrayLike],
    *,
    fit: Any = None,
    log_axis: bool = False,
    ylabel: str = "y",
    alt: str = "",
) -> Picture:
    """A panel of y for each labelled x. A `fit` in one x is drawn with its 95% confidence band."""
    rows, columns = -(-len(xs) // PANELS_IN_A_ROW), min(len(xs), PANELS_IN_A_ROW)
    figure = new_figure(ONE_PANEL if len(xs) == 1 else (WIDE[0], 2.6 * rows))
    for k, (label, column) in enumerate(xs.items()):
        axes, x = figure.add_subplot(rows, columns, k + 1, xlabel=label), as_vector(column, label)
        _draw_cases(axes, x, y)
        axes.set_ylabel("" if k % columns else ylabel)
        if log_axis:
            _set_log_axis(axes, x)
        if fit is not None:
            _draw_curve(axes, x, fit)
    with_fit = "" if fit is None else ", with the fitted curve and its confidence band"
    return Picture(figure, alt or f"Scatter plot of {ylabel} against {', '.join(xs)}{with_fit}.")


@course_style()
def diagnostics(
    fit: Any,
    x: ArrayLike | None = None,
    *,
    log_axis: bool = False,
    xlabel: str = "fitted value",
    ylabel: str = "residual",
    alt: str = "",
) -> Picture:
    """The residuals against x or the fitted values, their order, and normal quantiles."""
    figure, e = new_figure((WIDE[0], 2.75)), fit.residuals
    shape, order, tails = figure.subplots(1, 3, sharey=True)
    x, z = as_vector(fit.fitted if x is None else x, "x"), normal_quantiles(len(e))
    for axes, along in (shape, x), (order, np.arange(len(e), dtype=float)):
        axes.axhline(0, color=BLUE, linewidth=1, zorder=3)
        _draw_cases(axes, along, e)
    if log_axis:
        _set_log_axis(shape, x)
    tails.plot(z, e.mean() + e.std() * z, color=BLUE, linewidth=1)
    tails.plot(z, np.sort(e), "o", color=INK, markeredgewidth=0, markersize=_size(len(e)) + 0.5)
    shape.set(title="A bend or a fan?", xlabel=xlabel, ylabel=ylabel)
    order.set(title="A drift or runs?", xlabel="order in the table")
    order.locator_params(axis="x", nbins=4, integer=True)
    tails.set(title="Outliers or skew?", xlabel="normal quantile")
    return Picture(figure, alt or f"Residuals against {xlabel}, their order and normal quantiles.")


def _size(n: int) -> float:
    return float(np.clip(25 / n**0.3, 1.2, 4.5))


def _draw_cases(axes: Axes, x: Vector, y: ArrayLike) -> None:
    """The more there are the smaller and fainter, so that a crowd shows where it is thickest."""
    alpha = float(np.clip(40 / len(x) ** 0.5, 0.15, 1))
    axes.plot(x, y, "o", color=INK, markeredgewidth=0, markersize=_size(len(x)), alpha=alpha)


def _set_log_axis(axes: Axes, x: Vector) -> None:
    """Zero has no logarithm, so if it is there the axis is linear up to the next value."""
    if x.min() > 0:
        axes.set_xscale("log")
    elif x.any():
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(abs(x[x != 0]).min())))
    axes.autoscale_view()
    axes.xaxis.set_major_formatter("{x:g}")  # the usual labels are mathematics, which is off
    axes.xaxis.set_minor_formatter("{x:g}" if 0 < x.max() < 10 * x.min() else "")


def _draw_curve(axes: Axes, x: Vector, fit: Any) -> None:
    scale = axes.xaxis.get_transform()
    low, high = scale.transform(np.array([x.min(), x.max()]))
    grid = scale.inverted().transform(np.linspace(low, high, 400)).clip(x.min(), x.max())
    axes.plot(grid, fit.predict(grid), color=BLUE, label="fit")
    if getattr(fit, "converged", True):
        band, label = fit.band(grid), "95% confidence"
        axes.fill_between(grid, band["lower"], band["upper"], fc=BLUE, alpha=0.2, label=label)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
