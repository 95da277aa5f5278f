"""A fitted linear model, and everything that follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from course_lib.stats import criteria
from course_lib.stats.basis import Basis, central_values, columns_at
from course_lib.stats.criteria import ratio
from course_lib.stats.display import Summary
from course_lib.stats.inputs import Columns, Matrix, Vector
from course_lib.stats.least_squares_fit import LeastSquaresFit
from course_lib.stats.solve import lengths, without_rounding_noise


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(LeastSquaresFit):
    """The result of `fit_linear` or `fit_polynomial`. Arrays are in the order of the input."""

    basis: Basis
    columns: Matrix  # the basis at the data
    coefficients: Vector  # of those columns; `params` has them in the user's terms
    R_inverse: Matrix  # from the QR decomposition of the weighted columns

    @property
    def names(self) -> tuple[str, ...]:
        return self.basis.names

    def predict(self, x: Columns) -> Any:
        """The fitted mean at new points: an array, or a number if x is one."""
        values = columns_at(self.basis, x) @ self.coefficients
        return float(values[0]) if np.isscalar(x) else values

    def params_for(self, y: Matrix) -> Matrix:
        """The parameters that each column of y would give in place of this fit's response."""
        change = self.columns.T @ (self.weights[:, None] * (y - self.fitted[:, None]))
        root = self.basis.to_params() @ self.R_inverse
        return self._params[:, None] + root @ (self.R_inverse.T @ change)

    # Sums of squares

    @cached_property
    def rss(self) -> float:
        rss = self.weights @ self.residuals**2 if self.df else 0.0
        return float(without_rounding_noise(np.asarray(rss), self.tss))

    @cached_property
    def tss(self) -> float:
        """The total sum of squares: about the mean of y, or about zero if there is no intercept."""
        y = self.y
        if self.basis.intercept:
            y = y - central_values(y[:, None], self.weights)
            y = y - self.weights @ y / self.weights.sum()
        return float(self.weights @ y**2)

    @property
    def r2(self) -> float:
        """1 - RSS / TSS. See `r2_kind`: the two kinds cannot be compared with each other."""
        return float(criteria.r_squared(self.rss, self.tss))

    @property
    def r2_kind(self) -> str:
        return "centred" if self.basis.intercept else "uncentred"

    @property
    def adj_r2(self) -> float:
        total_df = self.n - self.basis.intercept
        return float(criteria.adjusted_r_squared(self.rss, self.df, self.tss, total_df))

    # Uncertainty

    @property
    def t_ratios(self) -> pd.Series:
        return self._by_name(ratio(self._params, self._stderr))

    @property
    def p_values(self) -> pd.Series:
        """The chance of a t ratio this far from zero, either way, if the parameter is zero."""
        return self._by_name(2 * special.stdtr(self._noise_df, -np.abs(self.t_ratios.to_numpy())))

    # Diagnostics, a value a case

    @cached_property
    def leverage(self) -> Vector:
        """h: how far a case's fitted value moves when its own y moves by 1."""
        return self.weights * self._relative_variance(self.columns)

    @property
    def deleted_residuals(self) -> Vector:
        """Each case's error when it is predicted from the others: e / (1 - h)."""
        return criteria.deleted_residuals(self.residuals, self.leverage)

    @property
    def press(self) -> float:
        return float(self.weights @ self.deleted_residuals**2)

    @property
    def standardised_residuals(self) -> Vector:
        """Each residual over its own standard deviation: sqrt(w) e / (s sqrt(1 - h))."""
        root = np.sqrt(self.weights * np.maximum(1 - self.leverage, 0))
        return ratio(root * self.deleted_residuals, self.sigma)

    @property
    def cooks_distance(self) -> Vector:
        """How far the fitted values move when a case is deleted: w h (e / (1 - h))² / (p s²)."""
        shift = self.weights * self.leverage * self.deleted_residuals**2
        return ratio(shift, self.p * self.sigma**2)

    def summary(self) -> Summary:
        table = pd.DataFrame({"estimate": self.params, "std. error": self.stderr})
        table["t ratio"] = [f"{t:.2f}" for t in self.t_ratios]
        table["p-value"] = [f"{p:.2g}" for p in self.p_values]
        facts = self._facts()
        if not self.absolute_sigma:
            facts["R²" if self.basis.intercept else "uncentred R²"] = self.r2
        return Summary("Linear least squares", table, facts, self._notes())

    def _notes(self) -> list[str]:
        notes = {
            criteria.CONSTANT_Y: self.tss == 0,
            criteria.NO_DEGREES_OF_FREEDOM: self.df == 0,
            criteria.EXACT_FIT: self.sigma == 0,
            criteria.LONE_CASE: self.df > 0 and np.isnan(self.press),
            "With no intercept, R² is measured from zero and not from the mean: do not compare it "
            "with the R² of a model that has one.": not self.basis.intercept,
        }
        return [note for note, applies in notes.items() if applies]

    @cached_property
    def _params(self) -> Vector:
        return self.basis.to_params() @ self.coefficients

    @cached_property
    def _stderr(self) -> Vector:
        return np.hypot.reduce(self._covariance_root, axis=1, initial=0)

    @property
    def _covariance_root(self) -> Matrix:
        return self.sigma * self.basis.to_params() @ self.R_inverse

    @property
    def _covariance(self) -> Matrix:
        return self._covariance_root @ self._covariance_root.T

    def _mean_and_variance(self, x: Columns) -> tuple[Vector, Vector]:
        Z = columns_at(self.basis, x)
        return Z @ self.coefficients, self._relative_variance(Z)

    def _relative_variance(self, Z: Matrix) -> Vector:
        return lengths(self.R_inverse.T @ Z.T) ** 2
