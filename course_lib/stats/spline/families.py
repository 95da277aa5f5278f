"""Kinds of response. For counts and yes-or-no data the spline f is a log mean or a log odds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from course_lib.stats.inputs import Vector
from course_lib.stats.spline.smoother import Equations, Smoother, Trial

MAX_STEPS = 60


class Family(NamedTuple):
    link: Callable[[Vector], Vector]  # from the mean to f
    mean: Callable[[Vector], Vector]  # and back
    variance: Callable[[Vector], Vector]  # of a case with this mean
    deviance: Callable[[Vector, Vector], Vector]  # of a case, from y and its mean


FAMILIES = {
    "gaussian": Family(np.asarray, np.asarray, np.ones_like, lambda y, mean: (y - mean) ** 2),
    "poisson": Family(
        np.log,
        lambda f: np.exp(np.clip(f, -30, 300)),
        np.asarray,
        lambda y, mean: 2 * special.kl_div(y, mean),
    ),
    "binomial": Family(
        special.logit,
        lambda f: special.expit(np.clip(f, -30, 30)),
        lambda mean: mean * (1 - mean),
        lambda y, mean: 2 * (special.kl_div(y, mean) + special.kl_div(1 - y, 1 - mean)),
    ),
}


class NoFiniteFit(ValueError):
    """The fit keeps improving as f runs off to infinity."""


def require_response(family: str, y: Vector) -> None:
    if not (isinstance(family, str) and family in FAMILIES):
        raise ValueError(f'family is {family!r}: give "gaussian", "poisson" or "binomial".')
    if family == "poisson" and y.min() < 0:
        raise ValueError(f"y[{y.argmin()}] is negative: give counts for the poisson family.")
    if family == "binomial" and (outside := abs(y - 0.5) > 0.5).any():
        raise ValueError(
            f"y[{outside.argmax()}] is outside 0 to 1: give 0 or 1, or a proportion with its "
            "number of trials as the weight."
        )


class Reweighting:
    """Penalised iteratively reweighted least squares. Call it with a lambda to get the fit."""

    def __init__(self, equations: Equations, x: Vector, y: Vector, w: Vector, family: Family):
        self.equations, self.x, self.y, self.w, self.family = equations, x, y, w, family
        self.starts = {np.inf: family.link((y + 0.5) / 2)}

    def __call__(self, lam: float) -> Trial:
        """Smooth f + (y - mean) / variance, with the variances as weights, until f settles."""
        family = self.family
        f = self.starts[min(tried for tried in self.starts if tried >= lam)]
        for _ in range(MAX_STEPS):
            mean = family.mean(f)
            variance = family.variance(mean)
            working = f + (self.y - mean) / variance
            trial = Smoother(self.equations, self.x, working, self.w * variance)(lam)
            step = trial.values() - f
            if np.all(abs(step) < 1e-6 * (1 + abs(f))):
                self.starts[lam] = f
                deviance = self.w @ family.deviance(self.y, family.mean(f + step))
                return trial._replace(deviance=max(deviance, 0))
            # Newton's step overshoots where it raises a small variance, so there it is cut short.
            rise = np.log(family.variance(family.mean(f + step)) / variance).max()
            f = f + step / max(1, rise / 5)
        raise NoFiniteFit(
            "y has no finite fit, because x separates its zeros from its other values: "
            "add cases where they overlap, or smooth more."
        )
