"""A fitted smoothing spline, and everything that follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from course_lib.stats import criteria
from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Matrix, Vector, as_vector, require_level
from course_lib.stats.spline import search
from course_lib.stats.spline.basis import Basis, Places, evaluate
from course_lib.stats.spline.families import FAMILIES
from course_lib.stats.spline.smoother import Trial


@dataclass(frozen=True, repr=False, eq=False)
class SplineFit(Result):
    """The result of `fit_spline` or `fit_robust_spline`. Arrays are in the order of the input."""

    x: Vector
    y: Vector
    weights: Vector
    fitted: Vector
    lam: float
    family: str
    trial: Trial  # the same fit to (x[order] - low) / span, with the weights divided by w_unit
    order: Any  # the rows of positive weight, by rising x
    low: float
    span: float
    w_unit: float
    wants_knots: bool
    converged: bool = True

    def predict(self, x: ArrayLike, derivative: int = 0, *, link: bool = False) -> Any:
        """The curve (0), its slope (1) or its second derivative (2): an array, or a number.

        Beyond the data the spline is a straight line. For counts and yes-or-no data this gives
        the mean, or with `link=True` the spline itself and its derivatives.
        """
        if derivative not in (0, 1, 2):
            raise ValueError(f"derivative is {derivative!r}: give 0, 1 or 2.")
        if derivative and not link and self.family != "gaussian":
            raise ValueError("derivative is of the log mean or log odds here: pass link=True.")
        curve = self.basis.differentiate(self._curve[..., None], int(derivative))[..., 0]
        f = evaluate(curve, self.locate(x)) / self.span**derivative
        values = f if link else FAMILIES[self.family].mean(f)
        return float(values[0]) if np.ndim(x) == 0 else values

    def band(
        self, x: ArrayLike, level: float = 0.95, *, derivative: int = 0, link: bool = False
    ) -> pd.DataFrame:
        """Intervals for the curve or its slope, from the variance s² b'M⁻¹b.

        They allow for the bias of smoothing, so they keep their level on average along the curve.
        """
        require_level(level)
        if derivative not in (0, 1):
            raise ValueError(f"derivative is {derivative!r}: give 0 or 1 for a band.")
        fitted = np.atleast_1d(self.predict(x, derivative, link=link))
        variance = self.basis.quadratic_form(self._inverse, self.locate(x), int(derivative))
        stderr = self.sigma * np.sqrt(variance / self.w_unit) / self.span**derivative
        spare = self.n - self.df if self.family == "gaussian" else np.inf
        half = np.nan_to_num(special.stdtrit(spare, (1 + level) / 2) * stderr, nan=np.inf)
        ends = self.predict(x, derivative, link=True) + np.array([-half, half])
        lower, upper = ends if link else FAMILIES[self.family].mean(ends)
        return pd.DataFrame({"fitted": fitted, "lower": lower, "upper": upper})

    @property
    def knots(self) -> Vector:
        return self.low + self.span * self.basis.knots

    @property
    def n(self) -> int:
        """The number of cases, not counting those with weight 0."""
        return int(np.count_nonzero(self.weights))

    @property
    def df(self) -> float:
        """The degrees of freedom that the curve uses: the sum of the leverages."""
        return float(self.trial.df)

    @property
    def residuals(self) -> Vector:
        return self.y - self.fitted

    @property
    def rss(self) -> float:
        return float(self.weights @ self.residuals**2)

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood lost against a perfect fit. For measurements it is RSS."""
        return float(self.weights @ FAMILIES[self.family].deviance(self.y, self.fitted))

    @property
    def gcv(self) -> float:
        """(RSS / n) / (1 - df / n)², with the deviance for RSS in the other families."""
        return float(search.gcv(self.deviance, self.df, self.n)) if self._has_spare else np.nan

    @property
    def sigma(self) -> float:
        """The noise in a case of weight 1: s = sqrt(RSS / (n - df)), or 1 in the other families."""
        if self.family != "gaussian":
            return 1.0
        return float(np.sqrt(self.rss / (self.n - self.df))) if self._has_spare else np.nan

    @cached_property
    def leverage(self) -> Vector:
        """h = w b'M⁻¹b: how far a case's fitted value moves when its own y moves by 1."""
        w = self.weights * FAMILIES[self.family].variance(self.fitted) / self.w_unit
        return w * self.basis.quadratic_form(self._inverse, self.locate(self.x))

    @property
    def deleted_residuals(self) -> Vector:
        """Each case's error when it is predicted from the others at this lambda: e / (1 - h)."""
        return criteria.deleted_residuals(self.residuals, self.leverage)

    def summary(self) -> Summary:
        scores = {"RSS": self.rss, "s": self.sigma, "GCV": self.gcv}
        if self.family != "gaussian":
            scores = {"deviance": self.deviance, "deviance + 2 df": self.deviance + 2 * self.df}
        table = pd.DataFrame([{"λ": self.lam, "df": self.df, **scores}], index=[self.family])
        notes = {
            criteria.NO_DEGREES_OF_FREEDOM: not self._has_spare,
            "The curve would use more knots than are allowed, and may miss fine detail: fit "
            "shorter stretches of x.": self.wants_knots,
            "NOT CONVERGED: the robust weights were still changing.": not self.converged,
            "Some fitted means are all but 0 or 1: there the size of f means little.": (
                FAMILIES[self.family].variance(self.fitted).min() < 1e-9
            ),
        }
        facts: dict[str, float] = {"n": self.n, "knots": len(self.knots)}
        return Summary("Smoothing spline", table, facts, [n for n in notes if notes[n]])

    @property
    def basis(self) -> Basis:
        return self.trial.smoother.equations.basis

    def locate(self, x: ArrayLike) -> Places:
        x = as_vector([x] if np.ndim(x) == 0 else x, "x")
        return self.basis.locate((x - self.low) / self.span)

    @property
    def _has_spare(self) -> bool:
        return self.n - self.df > 1e-6

    @cached_property
    def _curve(self) -> Matrix:
        return self.trial.curve()

    @cached_property
    def _inverse(self) -> Matrix:
        return self.trial.smoother.inverse_bands(self.trial.lam)[0]
