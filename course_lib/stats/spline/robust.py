"""A spline that finds its influential outliers, and then gives them less weight."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from course_lib.stats.inputs import Vector
from course_lib.stats.progress import with_progress
from course_lib.stats.spline.fitting import fit_spline
from course_lib.stats.spline.influence import assess
from course_lib.stats.spline.result import SplineFit

MAX_ROUNDS = 40
FREE_ROUNDS = 6
SETTLED = 0.01
NEIGHBOURS = 7
WILD = 8  # times the median miss


def fit_robust_spline(
    x: ArrayLike,
    y: ArrayLike,
    *,
    lam: float | None = None,
    df: float | None = None,
    weights: ArrayLike | None = None,
    family: str = "gaussian",
) -> SplineFit:
    """Fit, downweight the flagged cases, choose lambda again, and repeat until the weights settle.

    A case whose influence D passes its limit gets the weight (limit / D)², times any weight that
    you gave it. Lambda is held after six rounds. The result has the final `.weights`. Options are
    as in `fit_spline`.

    >>> x = np.arange(30.0)
    >>> y = np.sin(x / 5) + 0.1 * np.cos(x**2) + 3 * (x == 12)
    >>> np.flatnonzero(fit_robust_spline(x, y).weights < 0.5).tolist()
    [12]
    """
    fit = fit_spline(x, y, lam=lam, df=df, weights=weights, family=family)
    given, trust = fit.weights, np.ones(len(fit.y))
    trust[given > 0] = _first_trust(fit.x[given > 0], fit.y[given > 0], given[given > 0])
    for rounds in with_progress(range(MAX_ROUNDS), "Robust fit"):
        if rounds == FREE_ROUNDS and df is None:  # GCV can swing for ever between two minima
            lam = fit.lam
        if not np.array_equal(given * trust, fit.weights):
            fit = fit_spline(fit.x, fit.y, lam=lam, df=df, weights=given * trust, family=family)
        target = _trust(assess(fit, weights=given).excess)
        change = np.log(target / trust)
        if np.all(abs(change) * np.maximum(trust, target) ** 0.25 < SETTLED):
            return fit
        step = 1 if rounds < 2 * FREE_ROUNDS else 0.4  # which calms weights that swing
        trust = trust ** (1 - step) * target**step
    return replace(fit, converged=False)


def _trust(excess: Vector) -> Vector:
    return np.clip(excess, 1, 1e40) ** -2


def _first_trust(x: Vector, y: Vector, w: Vector) -> Vector:
    """A wild case can make GCV choose a curve that runs through it, and so hide.

    So first compare each case with a line through its neighbours, made from medians alone.
    """
    order, size = np.lexsort((y, x)), min(NEIGHBOURS, len(x))
    first = np.clip(np.arange(len(x)) - size // 2, 0, len(x) - size)
    near = order[first[:, None] + np.arange(size)]
    dx, dy = x[near] - x[order, None], y[near] - y[order, None]
    others = (np.arange(size)[:, None] + np.arange(1, size)) % size
    run, rise = dx[:, others] - dx[..., None], dy[:, others] - dy[..., None]
    slope = np.median(np.median(rise / np.where(run, run, np.inf), axis=2), axis=1)
    miss = np.empty(len(x))
    miss[order] = abs(np.median(dy - slope[:, None] * dx, axis=1)) * np.sqrt(w[order])
    return _trust((miss / (WILD * np.median(miss) or np.inf)) ** 2)
