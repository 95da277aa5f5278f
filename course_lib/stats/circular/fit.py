"""Fit y = alpha + beta x + noise, where x and y are angles and the noise is von Mises."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from course_lib.stats.circular.angles import TURN, Unit, as_pairs, as_radians, in_unit, signed, wrap
from course_lib.stats.circular.search import estimate
from course_lib.stats.circular.von_mises import A, slope_of_A
from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Vector, as_vector, require_level

NAMES = ["alpha", "beta", "kappa"]
MAX_SLOPE = 100


@dataclass(frozen=True, repr=False, eq=False)
class CircularFit(Result):
    """The result of `fit_circular`. Angles are in `unit`, and arrays in the order of the input."""

    x: Vector
    y: Vector
    alpha: float
    beta: float
    kappa: float
    unit: Unit
    slopes: tuple[float, float]

    @property
    def params(self) -> pd.Series:
        return pd.Series([self.alpha, self.beta, self.kappa], NAMES)

    @property
    def at_edge(self) -> bool:
        """Whether the best slope is an end of `slopes`, so that better ones may lie beyond."""
        return self.beta in self.slopes

    @property
    def fitted(self) -> Vector:
        return self.predict(self.x)

    @property
    def residuals(self) -> Vector:
        """y - fitted, the short way round."""
        return in_unit(signed((self.y - self.fitted) / in_unit(1, self.unit)), self.unit)

    @property
    def w(self) -> float:
        """The mean cosine of the residuals, which the fit makes as large as it can."""
        return float(A(self.kappa))

    def predict(self, x: ArrayLike) -> Any:
        """The fitted direction at new angles: an array, or a number if x is one."""
        line = self.alpha / in_unit(1, self.unit) + self.beta * as_radians(x, "x", self.unit)
        values = in_unit(wrap(line), self.unit)
        return float(values[0]) if np.isscalar(x) else values

    @property
    def stderr(self) -> pd.Series:
        """Large-sample standard errors. They describe a peak, so at the edge they are NaN."""
        errors = standard_errors(as_radians(self.x, "x", self.unit), self.kappa, self.unit)
        return pd.Series(np.nan if self.at_edge else errors, NAMES)

    def interval(self, level: float = 0.95) -> pd.DataFrame:
        """Estimate ± z × standard error, within each parameter's range. alpha is not wrapped."""
        require_level(level)
        half = special.ndtri((1 + level) / 2) * self.stderr
        lower = np.fmax(self.params - half, [-np.inf, self.slopes[0], 0])
        upper = np.fmin(self.params + half, [np.inf, self.slopes[1], np.inf])
        return pd.DataFrame({"lower": lower, "upper": upper})

    def summary(self) -> Summary:
        low, high = self.slopes
        spans = np.abs(signed(np.radians([self.x, self.y])))
        notes = {
            f"beta is at the edge of the slopes searched, {low:g} to {high:g}. That is not a peak, "
            "so there are no standard errors: widen `slopes`, or doubt the model.": self.at_edge,
            "Every case lies on the line, so kappa is infinite.": self.kappa == np.inf,
            "Every angle is within 6.3 degrees of zero. Are they radians?": (
                self.unit == "degrees" and spans.max() <= np.radians(1.001 * TURN)
            ),
        }
        return Summary(
            f"Circular regression, in {self.unit}",
            pd.DataFrame({"estimate": self.params, "std. error": self.stderr}),
            {"n": len(self.x), "mean cosine w": self.w},
            [note for note, applies in notes.items() if applies],
        )


def fit_circular(
    x: ArrayLike, y: ArrayLike, *, unit: Unit, slopes: tuple[float, float] = (-4, 4)
) -> CircularFit:
    """Maximise the sum of cos(y - alpha - beta x), with x taken from 0 up to a full turn.

    beta is the highest peak within `slopes`, and among equally high ones the nearest to 1. Then
    kappa = inverse_A(mean cosine of the residuals).

    >>> fit = fit_circular([10, 100, 190, 280, 350], [42, 128, 223, 307, 21], unit="degrees")
    >>> fit.params.round(1).to_dict()
    {'alpha': 30.9, 'beta': 1.0, 'kappa': 639.1}
    """
    x, y = as_pairs(x, y, unit)
    slopes = checked_design(x, slopes)
    alpha, beta, kappa = estimate(x, y[None], slopes)[0].tolist()
    x, y, alpha = in_unit(x, unit), in_unit(y, unit), in_unit(alpha, unit)
    return CircularFit(x, y, alpha, beta, kappa, unit, slopes)


def standard_errors(x: Vector, kappa: float, unit: Unit) -> Vector:
    """The roots of Σx² / (n kappa A Sxx), 1 / (kappa A Sxx) and 1 / (n A'), with x in radians."""
    n, Sxx = len(x), len(x) * x.var()
    with np.errstate(divide="ignore", over="ignore"):
        beta = 1 / np.sqrt(kappa * A(kappa) * Sxx)
    of_kappa = np.inf if kappa == np.inf else 1 / np.sqrt(n * slope_of_A(kappa))
    return np.array([in_unit(beta * np.sqrt(x @ x / n), unit), beta, of_kappa])


def checked_design(x: Vector, slopes: Any) -> tuple[float, float]:
    """The two ends of `slopes`, once it is clear that they and x allow a fit."""
    if len(x) < 3:
        raise ValueError(f"x has {len(x)} rows but the model has 3 parameters: add rows.")
    if np.ptp(signed(x - x[0])) < 1e-9:
        raise ValueError("x is constant, so there is no slope to estimate: use circular.mean(y).")
    ends = as_vector(slopes, "slopes").tolist()
    if not (len(ends) == 2 and -MAX_SLOPE <= ends[0] < ends[1] <= MAX_SLOPE):
        raise ValueError(
            f"slopes is {slopes!r}: give a lower and a higher end, within ±{MAX_SLOPE}."
        )
    return ends[0], ends[1]
