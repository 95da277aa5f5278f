"""Pictures of fitted models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from course_lib.plots.picture import Picture
from course_lib.plots.style import BLUE, GREY, INK, ONE_PANEL, WIDE, course_style, new_figure
from course_lib.stats import LinearFit


@course_style()
def fit(
    result: LinearFit,
    x: ArrayLike,
    *,
    bands: bool = False,
    xlabel: str = "x",
    ylabel: str = "y",
    alt: str = "",
) -> Picture:
    """A fit in one variable x, with its residuals beside it. Known errors are drawn as bars.

    >>> from course_lib import datasets, stats
    >>> x, y = datasets.load("bod").to_numpy().T
    >>> picture = fit(stats.fit_linear(x, y), x, bands=True)
    """
    figure = new_figure(WIDE)
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    grid = _draw_fit(left, result, x)
    if bands:
        mean = result.band(grid)
        left.fill_between(
            grid, mean["lower"], mean["upper"], color=BLUE, alpha=0.2, lw=0, label="95% confidence"
        )
        if np.isin(result.weights, (0, 1)).all():
            new = result.band(grid, kind="prediction")
            left.plot(grid, new["lower"], "--", color=BLUE, lw=1, label="95% prediction")
            left.plot(grid, new["upper"], "--", color=BLUE, lw=1)
        left.legend()
    left.set(title="Data and fit", xlabel=xlabel, ylabel=ylabel)
    _draw_residuals(right, result, x)
    unit = "".join(ylabel.partition(" (")[1:])
    right.set(title="Residuals", xlabel=xlabel, ylabel=f"residual{unit}")
    return Picture(figure, alt or f"{ylabel} against {xlabel}, with the fit and its residuals.")


@course_style()
def fits(
    panels: Mapping[str, tuple[LinearFit, ArrayLike]],
    *,
    xlabel: str = "x",
    ylabel: str = "y",
    alt: str = "",
) -> Picture:
    """Several fits side by side on one scale. `panels` maps a title to a fit and its x.

    >>> from course_lib import datasets, stats
    >>> x, y = datasets.load("bod").to_numpy().T
    >>> picture = fits({f"degree {k}": (stats.fit_polynomial(x, y, k), x) for k in (1, 2)})
    """
    figure = new_figure((WIDE[0], 2.5))
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, (result, x)) in zip(row, panels.items(), strict=True):
        _draw_fit(axes, result, x)
        axes.set(title=title, xlabel=xlabel)
    row[0].set_ylabel(ylabel)
    return Picture(figure, alt or f"{ylabel} against {xlabel}, fitted in {', '.join(panels)}.")


@course_style()
def residuals(
    result: LinearFit, against: Mapping[str, ArrayLike], *, ylabel: str = "residual", alt: str = ""
) -> Picture:
    """A panel of residuals for each labelled variable in `against`.

    >>> from course_lib import datasets, stats
    >>> x, y = datasets.load("bod").to_numpy().T
    >>> picture = residuals(stats.fit_linear(x, y), {"days": x})
    """
    figure = new_figure((WIDE[0], 2.75))
    row = figure.subplots(1, len(against), sharey=True, squeeze=False)[0]
    for axes, (label, x) in zip(row, against.items(), strict=True):
        _draw_residuals(axes, result, x)
        axes.set_xlabel(label)
    row[0].set_ylabel(ylabel)
    return Picture(figure, alt or f"Residuals against {', '.join(against)}.")


@course_style()
def subsets(table: pd.DataFrame, score: str, *, ylabel: str = "", alt: str = "") -> Picture:
    """One score from `stats.all_subsets` against model size, with the best of each size joined.

    >>> from course_lib import datasets, stats
    >>> engine = datasets.load("ethanol")
    >>> picture = subsets(stats.all_subsets(engine[["C", "E"]], engine["NOx"]), "press")
    """
    figure = new_figure(ONE_PANEL)
    axes = figure.add_subplot(xlabel="number of parameters", ylabel=ylabel or score)
    size = table["terms"].map(len) + 1
    best = table[score].groupby(size).agg("max" if score.endswith("r2") else "min")
    axes.plot(size, table[score], "o", color=GREY, fillstyle="none", label="other models")
    axes.plot(best.index, best, "o-", color=BLUE, label="best of its size")
    for label in table.index[table[score] == size.map(best)]:
        if isinstance(label, str):  # the user has named the models
            place = size[label], table.loc[label, score]
            axes.annotate(label, place, xytext=(4, 6), textcoords="offset points")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return Picture(figure, alt or f"{score} of every subset against its number of parameters.")


def _draw_fit(axes: Axes, result: LinearFit, x: ArrayLike) -> np.ndarray:
    x = np.asarray(x, dtype=float)
    grid = np.linspace(x.min(), x.max(), 200)
    axes.plot(grid, result.predict(grid), color=BLUE)
    _draw_points(axes, result, x, result.y)
    return grid


def _draw_residuals(axes: Axes, result: LinearFit, x: ArrayLike) -> None:
    axes.axhline(0, color=BLUE, linewidth=1)
    _draw_points(axes, result, x, result.residuals)


def _draw_points(axes: Axes, result: LinearFit, x: ArrayLike, y: ArrayLike) -> None:
    weights = np.where(result.weights > 0, result.weights, np.nan)
    sigma = weights**-0.5 if result.absolute_sigma else None
    axes.errorbar(x, y, sigma, fmt="o", color=INK, markersize=4, elinewidth=1)
