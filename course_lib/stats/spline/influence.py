"""What deleting each case would do to a spline, found without refitting."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from course_lib.stats import criteria
from course_lib.stats.inputs import EPSILON, Matrix, Vector
from course_lib.stats.spline.families import FAMILIES
from course_lib.stats.spline.result import SplineFit

MEASURES = ["value", "slope", "second"]
FALSE_ALARMS = 0.01
SURPRISING = special.ndtri(1 - FALSE_ALARMS / 2)  # 2.58 standard deviations
MEDIAN_SIZE = special.ndtri(0.75)  # of a standard normal number


class Influence(NamedTuple):
    measures: Matrix  # a row a derivative, a column a case
    limits: Vector
    excess: Vector  # above 1 for a flagged case


def spline_influence(fit: SplineFit, *, integrated: bool = False) -> pd.DataFrame:
    """How far deleting each case moves the curve's value, slope and second derivative.

    For the r-th derivative, D = |B⁽ʳ⁾ M⁻¹ w b|² (e / (1 - h))² is the sum over the cases' x of the
    squared change, with lambda held fixed. `integrated=True` integrates over x instead. A case is
    flagged if it passes one of the `warning_limits` and its own residual is surprising too.

    >>> from course_lib import datasets, stats
    >>> engine = datasets.load("ethanol")
    >>> table = spline_influence(stats.fit_spline(engine["E"], engine["NOx"]))
    >>> table[["value", "slope", "second"]].idxmax().to_dict()
    {'value': 86, 'slope': 87, 'second': 87}
    """
    influence = assess(fit, integrated)
    if (lost := np.isnan(influence.measures[0])).any():
        raise ValueError(
            f"fit passes exactly through row {lost.argmax()}, so its influence is lost in "
            "rounding: smooth more, or drop that row."
        )
    columns = dict(zip(MEASURES, influence.measures, strict=True))
    return pd.DataFrame(columns | {"flagged": influence.excess > 1})


def warning_limits(fit: SplineFit, *, integrated: bool = False) -> pd.Series:
    """For each measure, the limit L that 1% of clean cases are expected to pass.

    A clean case's D is its expected value times a squared standard normal Z, so L solves
    mean P(expected × Z² > L) = 0.01, with the noise estimated from the median residual.

    >>> from course_lib import datasets, stats
    >>> engine = datasets.load("ethanol")
    >>> float(warning_limits(stats.fit_spline(engine["E"], engine["NOx"]))["value"].round(2))
    0.06
    """
    return pd.Series(assess(fit, integrated).limits, MEASURES)


def assess(fit: SplineFit, integrated: bool = False, weights: Vector | None = None) -> Influence:
    """The measures and limits. Given `weights`, judge each case as if it alone had that weight."""
    require_spline(fit)
    basis, smoother, family = fit.basis, fit.trial.smoother, FAMILIES[fit.family]
    used, places = fit.order, smoother.equations.places
    variance = family.variance(fit.fitted[used])
    moments = basis.integrals() * fit.span if integrated else basis.moments(places, np.ones(fit.n))
    bands = smoother.inverse_bands(fit.trial.lam, [(r, moments) for r in range(3)])
    own, *reach = (basis.quadratic_form(band, places) for band in bands)

    present = fit.weights[used] * variance / fit.w_unit
    w = present if weights is None else weights[used] * variance / fit.w_unit
    deleted = criteria.deleted_residuals(fit.residuals[used] / variance, present * own)
    pull = w / (1 + (w - present) * own)  # w, unless the case is being given another weight
    reach = np.array(reach) * pull**2 / fit.span ** (2 * np.arange(3))[:, None]
    # The standard deviation of a deleted residual, when sigma is 1.
    spread = 1 / np.sqrt(w * np.maximum(1 - pull * own, EPSILON))
    if fit.family == "gaussian":
        rounding = np.sqrt(smoother.rounding / fit.n) or 1e-150
        sigma = max(np.median(np.nan_to_num(abs(deleted) / spread)) / MEDIAN_SIZE, rounding)
        surprise = (deleted / spread / sigma) ** 2
    else:  # Counts are skewed, but the root of a deviance is nearly normal.
        left_out = family.mean(fit.trial.values() - deleted * present * own)
        deviance = family.deviance(fit.y[used], left_out)
        sigma, surprise = 1.0, deviance / (variance * spread**2)

    limits = np.array([_limit(expected) for expected in reach * spread**2]) * sigma**2
    measures, excess = np.zeros((3, len(fit.y))), np.zeros(len(fit.y))
    measures[:, used] = reach * deleted**2
    passing = np.fmax.reduce(criteria.ratio(measures[:, used], limits[:, None]), initial=0)
    excess[used] = np.fmin(passing, surprise / SURPRISING**2)
    return Influence(measures, limits, excess)


def _limit(expected: Vector) -> float:
    if (top := expected.max()) == 0:
        return 0.0
    inverse = 1 / np.sqrt(np.maximum(expected / top, 1e-200))
    low = -np.log(2 * np.sort(inverse)[len(inverse) // 50])  # 2% pass this over half of the time
    root = optimize.brentq(
        lambda s: 2 * special.ndtr(-np.exp(s) * inverse).sum() / len(inverse) - FALSE_ALARMS, low, 1
    )
    return top * np.exp(2 * root)


def require_spline(fit: SplineFit) -> None:
    if not isinstance(fit, SplineFit):
        raise ValueError(f"fit is a {type(fit).__name__}: give the result of fit_spline.")
