"""Noise whose size is a power of the mean."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import brentq, minimize_scalar

from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Vector, require_level
from course_lib.stats.least_squares_fit import ENDS
from course_lib.stats.nonlinear.fit import NonlinearFit, require_nonlinear
from course_lib.stats.nonlinear.model import quietly

POWERS = (-3.0, 3.0)
MAX_ROUNDS = 200


@dataclass(frozen=True, repr=False, eq=False)
class VarianceModel(Result):
    """The result of `fit_variance`. `fit` is the new fit, with weights mean^(-2 power)."""

    power: float
    fit: NonlinearFit

    def interval(self, level: float = 0.95) -> pd.DataFrame:
        """The powers that a likelihood-ratio test accepts, with the curve held as it is."""
        require_level(level)
        best = _best_power(self.fit)
        lowest = _deviance(best, self.fit)

        def excess(power: float) -> float:
            return _deviance(power, self.fit) - lowest - special.chdtri(1, 1 - level)

        ends = [brentq(excess, best, end) if excess(end) > 0 else end for end in POWERS]
        return pd.DataFrame([ends], ["power"], ENDS.view())

    def summary(self) -> Summary:
        weighted = self.fit.summary()
        notes = ["The power is at an end of the range searched."] * (abs(self.power) > 2.999)
        facts = {"power": self.power, **weighted.facts}
        title = f"{weighted.title}, with noise ∝ mean^power"
        return Summary(title, weighted.table, facts, weighted.notes + notes)


@quietly
def fit_variance(fit: NonlinearFit, power: float | None = None) -> VarianceModel:
    """Refit with standard deviations sigma × mean^power, estimating the power unless it is given.

    Two steps alternate until they agree: choose the power under which the residuals are likeliest,
    and refit with weights mean^(-2 power). Power 0 is equal noise, and 1 equal relative noise.

    >>> from course_lib.stats import fit_nonlinear
    >>> fit = fit_nonlinear(lambda x, b: b * x, [1, 2, 4, 8], [2.2, 3.6, 8.8, 14.4], [1])
    >>> fit_variance(fit, power=1).fit.params.round(3).to_dict()
    {'b': 2.0}
    """
    require_nonlinear(fit)
    if fit.absolute_sigma or not np.isin(fit.weights, (0, 1)).all():
        raise ValueError("fit already has weights: give a fit that was made without them.")
    if power is None and not (fit.df > 1 and fit.sigma > 0):
        raise ValueError("fit has too few residuals to show a power: add rows, or give the power.")
    if power is not None and not POWERS[0] <= power <= POWERS[1]:
        raise ValueError(f"power is {power}: give a number from {POWERS[0]:g} to {POWERS[1]:g}.")
    used, weights = fit.weights > 0, fit.weights.copy()
    for _ in range(MAX_ROUNDS):
        chosen = _best_power(fit) if power is None else power
        weights[used] = np.exp(-2 * chosen * _log_means(fit))
        if np.allclose(weights, fit.weights, rtol=1e-5, atol=0):
            return VarianceModel(chosen, fit)
        fit = fit.refitted(replace(fit.problem, weights=weights[:, None].copy()), fit.solution.u)
    raise ValueError("The weights and the curve did not settle together: give a smaller power.")


def _log_means(fit: NonlinearFit) -> Vector:
    """Measured from their average, so that the weights multiply to 1."""
    means = fit.fitted[fit.weights > 0]
    if not (means.min() > 0 or means.max() < 0):
        raise ValueError("fit's curve reaches zero, where the noise would vanish: use weights=.")
    return np.log(np.abs(means)) - np.log(np.abs(means)).mean()


def _deviance(power: float, fit: NonlinearFit) -> float:
    scaled = fit.residuals[fit.weights > 0] * np.exp(-power * _log_means(fit))
    return float(fit.n * np.log(scaled @ scaled))


def _best_power(fit: NonlinearFit) -> float:
    return float(minimize_scalar(_deviance, bounds=POWERS, args=(fit,), options={"xatol": 1e-9}).x)
