"""Pictures of plain numbers."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from course_lib.plots.picture import Picture
from course_lib.plots.style import BLUE, INK, ONE_PANEL, RED, SERIES, course_style, new_figure

DASHES = ["-", "--", "-.", ":"]


@course_style()
def scatter(
    x: ArrayLike,
    y: ArrayLike,
    *,
    by: ArrayLike | None = None,
    legend: str = "",
    xlabel: str = "x",
    ylabel: str = "y",
    alt: str = "",
) -> Picture:
    """Points, with a colour and a marker for each value of `by`. `legend` says what `by` is.

    >>> picture = scatter([1, 2, 3], [2, 4, 5], xlabel="hours")
    """
    figure = new_figure(ONE_PANEL)
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    if by is None:
        axes.plot(x, y, "o", color=INK)
    else:
        draw_groups(axes, x, y, by)
        axes.legend(title=legend)
    return Picture(figure, alt or f"Scatter plot of {ylabel} against {xlabel}.")


@course_style()
def curves(
    x: ArrayLike,
    ys: Mapping[str, ArrayLike],
    *,
    data: tuple[ArrayLike, ArrayLike] | None = None,
    xlabel: str = "x",
    ylabel: str = "y",
    alt: str = "",
) -> Picture:
    """A named line for each entry of `ys`, and the points in `data`.

    >>> picture = curves([0, 1, 2], {"line": [0, 1, 2], "square": [0, 1, 4]})
    """
    figure = new_figure(ONE_PANEL)
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    for k, (label, y) in enumerate(ys.items()):
        axes.plot(x, y, DASHES[k % len(DASHES)], color=SERIES[k % len(SERIES)][0], label=label)
    if data is not None:
        axes.plot(*data, "o", color=INK, label="data")
    axes.legend()
    return Picture(figure, alt or f"Curves of {ylabel} against {xlabel}: {', '.join(ys)}.")


@course_style()
def histogram(
    values: ArrayLike,
    *,
    span: tuple[float, float] | None = None,
    mark: float | None = None,
    xlabel: str = "value",
    alt: str = "",
) -> Picture:
    """Counts in twenty bins across `span`, with a dashed line at `mark`.

    >>> picture = histogram([1, 2, 2, 3, 5], mark=2.6)
    """
    figure = new_figure(ONE_PANEL)
    axes = figure.add_subplot(xlabel=xlabel, ylabel="count")
    axes.hist(values, bins=20, range=span, color=BLUE, edgecolor="white")
    if mark is not None:
        axes.axvline(mark, color=RED, linestyle="--")
    return Picture(figure, alt or f"Histogram of {xlabel}.")


def draw_groups(axes: Axes, x: ArrayLike, y: ArrayLike, by: ArrayLike) -> None:
    x, y, by = np.asarray(x), np.asarray(y), np.asarray(by)
    for k, group in enumerate(np.unique(by)):
        colour, marker = SERIES[k % len(SERIES)]
        axes.plot(x[by == group], y[by == group], marker, color=colour, label=str(group))
