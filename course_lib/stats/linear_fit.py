"""A fitted linear model, and everything that follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from course_lib.stats import criteria
from course_lib.stats.basis import Basis, central_values, columns_at
from course_lib.stats.criteria import ratio
from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Columns, Matrix, Vector, require_level
from course_lib.stats.solve import lengths, without_rounding_noise

ENDS = pd.Index(["lower", "upper"])


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Result):
    """The result of `fit_linear` or `fit_polynomial`. Arrays are in the order of the input."""

    y: Vector
    weights: Vector
    residuals: Vector
    absolute_sigma: bool
    basis: Basis
    columns: Matrix  # the basis at the data
    coefficients: Vector  # of those columns; `params` has them in the user's terms
    R_inverse: Matrix  # from the QR decomposition of the weighted columns

    @property
    def fitted(self) -> Vector:
        return self.y - self.residuals

    @property
    def params(self) -> pd.Series:
        return self._by_name(self._params)

    def predict(self, x: Columns) -> Any:
        """The fitted mean at new points: an array, or a number if x is one."""
        values = columns_at(self.basis, x) @ self.coefficients
        return float(values[0]) if np.isscalar(x) else values

    # Sums of squares

    @property
    def n(self) -> int:
        """The number of cases, not counting those with weight 0."""
        return int(np.count_nonzero(self.weights))

    @property
    def p(self) -> int:
        return len(self.coefficients)

    @property
    def df(self) -> int:
        return self.n - self.p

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

    @property
    def aic(self) -> float:
        return float(criteria.aic(self._deviance, self.p))

    @property
    def bic(self) -> float:
        return float(criteria.bic(self._deviance, self.n, self.p))

    @property
    def chi2(self) -> float:
        """The sum of (e / sigma)². It needs known errors: NaN unless `absolute_sigma`."""
        return self.rss if self.absolute_sigma else np.nan

    @property
    def chi2_probability(self) -> float:
        """The chance of a chi-square this large if the model and the sigmas are right."""
        return float(special.chdtrc(self.df, self.chi2)) if self.df else np.nan

    # Uncertainty

    @property
    def sigma(self) -> float:
        """The noise in a case of weight 1: s = sqrt(RSS / df), or 1 if the errors are known."""
        return 1.0 if self.absolute_sigma else float(np.sqrt(ratio(self.rss, self.df)))

    @property
    def covariance(self) -> pd.DataFrame:
        """s² (X'WX)⁻¹."""
        root, names = self._covariance_root, list(self.basis.names)
        return pd.DataFrame(root @ root.T, index=names, columns=names)

    @property
    def stderr(self) -> pd.Series:
        return self._by_name(self._stderr)

    @property
    def t_ratios(self) -> pd.Series:
        return self._by_name(ratio(self._params, self._stderr))

    @property
    def p_values(self) -> pd.Series:
        """The chance of a t ratio this far from zero, either way, if the parameter is zero."""
        return self._by_name(2 * special.stdtr(self._noise_df, -np.abs(self.t_ratios.to_numpy())))

    def interval(self, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals, estimate ± t × standard error, with a row a parameter."""
        ends = self._params[:, None] + np.outer(self._half_width(self._stderr, level), [-1, 1])
        return pd.DataFrame(ends, index=self._index.view(), columns=ENDS.view())

    def band(
        self,
        x: Columns,
        level: float = 0.95,
        *,
        kind: Literal["confidence", "prediction"] = "confidence",
        weight: float | None = None,
    ) -> pd.DataFrame:
        """Intervals for the mean response at each x, or with kind="prediction" for a new case.

        The variance is s² x'(X'WX)⁻¹x, plus s² / weight for a new case. After a weighted fit, give
        the `weight` that the new case would have.
        """
        if kind not in ("confidence", "prediction"):
            raise ValueError(f'kind is {kind!r}: give "confidence" or "prediction".')
        Z = columns_at(self.basis, x)
        variance = self._relative_variance(Z)
        if kind == "prediction":
            if weight is None and np.isin(self.weights, (0, 1)).all():
                weight = 1.0
            if weight is None or not np.all(weight > 0):
                raise ValueError(f"weight is {weight}: give the new case's weight, above zero.")
            variance = variance + 1 / weight
        fitted = Z @ self.coefficients
        half = self._half_width(self.sigma * np.sqrt(variance), level)
        return pd.DataFrame({"fitted": fitted, "lower": fitted - half, "upper": fitted + half})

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
        facts = {"n": self.n, "df": self.df}
        if self.absolute_sigma:
            scores = {"χ²": self.chi2, "probability": self.chi2_probability}
        else:
            r2 = "R²" if self.basis.intercept else "uncentred R²"
            scores = {"RSS": self.rss, "s": self.sigma, r2: self.r2}
        return Summary("Linear least squares", table, {**facts, **scores}, self._notes())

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

    @property
    def _deviance(self) -> float:
        log_weights = np.log(self.weights[self.weights > 0]).sum()
        if self.absolute_sigma:
            return self.chi2 + self.n * np.log(2 * np.pi) - log_weights
        return criteria.gaussian_deviance(self.rss, self.n) - log_weights

    @property
    def _noise_df(self) -> float:
        """A known sigma is as good as one estimated from endless data: t becomes the normal."""
        return np.inf if self.absolute_sigma else self.df

    @cached_property
    def _params(self) -> Vector:
        return self.basis.to_params() @ self.coefficients

    @cached_property
    def _stderr(self) -> Vector:
        return np.hypot.reduce(self._covariance_root, axis=1, initial=0)

    @property
    def _covariance_root(self) -> Matrix:
        return self.sigma * self.basis.to_params() @ self.R_inverse

    def _relative_variance(self, Z: Matrix) -> Vector:
        return lengths(self.R_inverse.T @ Z.T) ** 2

    def _half_width(self, stderr: Vector, level: float) -> Vector:
        require_level(level)
        if self._noise_df == 0:
            return np.full_like(stderr, np.inf)
        return special.stdtrit(self._noise_df, (1 + level) / 2) * stderr

    def _by_name(self, values: Vector) -> pd.Series:
        return pd.Series(values, index=self._index.view(), copy=True)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.basis.names)
