"""Fit a smoothing spline."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from course_lib.stats.inputs import Vector, as_observations, require_variation
from course_lib.stats.spline import search
from course_lib.stats.spline.basis import distinct, spread_knots
from course_lib.stats.spline.families import FAMILIES, Reweighting, require_response
from course_lib.stats.spline.result import SplineFit
from course_lib.stats.spline.smoother import Equations, Smoother

FIRST_KNOTS, MAX_KNOTS = 300, 19_200
KNOTS_PER_DF = 8


def fit_spline(
    x: ArrayLike,
    y: ArrayLike,
    *,
    lam: float | None = None,
    df: float | None = None,
    weights: ArrayLike | None = None,
    family: str = "gaussian",
) -> SplineFit:
    """Find the curve f that minimises the sum of w (y - f(x))², plus lam times ∫ f''² dx.

    Give `lam`, or the degrees of freedom `df`, or neither to let generalised cross-validation
    choose. A case with weight 0 takes no part. With family="poisson" (counts) or "binomial" (0 or
    1), f is the log mean or the log odds, the deviance replaces the squares, and AIC chooses.

    >>> fit = fit_spline([1, 2, 3, 4, 5, 6, 7], [1.2, 2.3, 3.1, 2.9, 2.2, 1.1, 0.4], lam=0.5)
    >>> round(fit.df, 2), round(fit.predict(10), 2), round(fit.predict(10, derivative=1), 2)
    (3.8, -2.34, -0.91)
    """
    terms, response, w = as_observations(x, y, weights)
    if len(terms.names) != 1:
        raise ValueError(f"x has {len(terms.names)} columns: give one.")
    require_response(family, response)
    x = terms.values[:, 0]
    require_variation(x[w > 0], terms.names[0])
    order = np.argsort(x)
    order = order[w[order] > 0]
    # Work with x from 0 to 1, and with weights that average 1. Lambda's unit follows from those.
    low, span = x[order[0]], x[order[-1]] - x[order[0]] or 1.0
    w_unit = w.sum() / len(order) if family == "gaussian" else 1.0
    data = (x[order] - low) / span, response[order], w[order] / w_unit
    sites = distinct(data[0])
    _require_smoothness(lam, df, len(sites))

    count = FIRST_KNOTS
    while True:
        knots = spread_knots(sites, count)
        equations = Equations(knots, data[0])
        most_df = len(knots) - 0.01 if count >= min(len(sites), MAX_KNOTS) else len(knots) / 5
        model: search.Model = (
            Smoother(equations, *data)
            if family == "gaussian"
            else Reweighting(equations, *data, FAMILIES[family])
        )
        if lam is not None:
            scaled = float(lam) / float(span) ** 3 / float(w_unit)
            trial = model(np.clip(scaled, search.SLACKEST, search.STIFFEST))
        elif df is not None:
            trial = search.by_df(model, df)
        elif family == "gaussian":
            trial = search.by_gcv(model, data[2], most_df)
        else:
            trial = search.by_aic(model, most_df)
        fitted = FAMILIES[family].mean(trial.values())
        wants_knots = count < len(sites) and (
            KNOTS_PER_DF * trial.df > len(knots)
            or (lam is df is None and _has_pattern(data[2] * (data[1] - fitted), count))
        )
        if not wants_knots or count >= MAX_KNOTS:
            break
        count *= 2

    if df is not None and abs(trial.df - df) > 1e-3:
        raise ValueError(
            f"df is {df}, more than these data can carry: give {trial.df - 0.05:.1f} or less."
        )
    if lam is None:
        lam = float(trial.lam) * float(span) ** 3 * float(w_unit)
        lam = np.inf if trial.lam == search.STIFFEST else lam
    all_fitted = np.empty(len(x))
    all_fitted[order] = fitted
    fit = SplineFit(
        x, response, w, all_fitted, lam, family, trial, order, low, span, w_unit, wants_knots
    )
    if len(order) < len(x):
        all_fitted[w == 0] = fit.predict(x[w == 0])
    return fit


def _require_smoothness(lam: float | None, df: float | None, sites: int) -> None:
    if sites < 4:
        raise ValueError(
            f"x has only {sites} distinct values with positive weight: give at least 4, "
            "or use fit_linear."
        )
    if lam is not None and df is not None:
        raise ValueError("lam and df both set the smoothness: give only one of them.")
    if lam is not None and not (isinstance(lam, Real) and lam > 0):
        raise ValueError(f"lam is {lam!r}: give a number above 0, or leave it out.")
    most = min(sites, MAX_KNOTS // 4)
    if df is not None and not (isinstance(df, Real) and 2 <= df <= most):
        raise ValueError(f"df is {df!r}: give a number from 2, a straight line, to {most}.")


def _has_pattern(residuals: Vector, knots: int) -> bool:
    """Do neighbouring residuals agree, singly or in blocks? Then the knots miss some detail."""
    while len(residuals) > 2 * knots:
        residuals = residuals / (abs(residuals).max() or 1)
        products = residuals[1:] * residuals[:-1]
        if products.sum() > 3.5 * np.linalg.norm(products):
            return True
        residuals = residuals[:-1:2] + residuals[1::2]
    return False
