"""The bootstrap: treat the fit as the truth, simulate the experiment again, and refit."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import minimize_scalar

from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Matrix, Vector, require_level
from course_lib.stats.least_squares_fit import ENDS, LeastSquaresFit
from course_lib.stats.linear_fit import LinearFit
from course_lib.stats.nonlinear.fit import require_nonlinear
from course_lib.stats.nonlinear.model import quietly
from course_lib.stats.nonlinear.refit import batches, refit

MAX_REPLICATES = 1_000_000
MAX_VALUES = 10**9

Sampler: TypeAlias = Callable[[np.random.Generator, tuple[int, int]], Matrix]  # a row a replicate


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """The result of `bootstrap`. A replicate that failed is a row of NaN in `estimates`."""

    fit: LeastSquaresFit
    method: str
    estimates: pd.DataFrame

    @property
    def failed(self) -> int:
        return int(self.estimates.isna().any(axis=1).sum())

    @property
    def infinite(self) -> pd.Series:
        """How many replicates put each parameter at infinity."""
        return np.isinf(self.estimates).sum()

    @property
    def bias(self) -> pd.Series:
        with np.errstate(invalid="ignore"):
            return self.estimates.mean() - self.fit.params

    @property
    def variance(self) -> pd.Series:
        with np.errstate(invalid="ignore"):
            return self.estimates.var().where(self.infinite == 0, np.inf)

    @property
    def relative_error(self) -> pd.Series:
        """The mean of |replicate - estimate| / |estimate|."""
        return (self.estimates - self.fit.params).abs().mean() / self.fit.params.abs()

    def interval(self, level: float = 0.95) -> pd.DataFrame:
        """The percentile interval: the middle `level` of the replicates."""
        require_level(level)
        ordered = np.sort(self.estimates.dropna().to_numpy(), axis=0)
        if not len(ordered):
            raise ValueError("Every replicate failed, so there is no interval: try stats.profile.")
        outside = max(int((len(ordered) + 1) * (1 - level) / 2 + 1e-9) - 1, 0)
        return pd.DataFrame(ordered[[outside, -1 - outside]].T, list(self.fit.names), ENDS.view())

    def summary(self) -> Summary:
        columns = {"estimate": self.fit.params, "bias": self.bias, "std. error": self.variance**0.5}
        table = pd.DataFrame({**columns, "mean relative error": self.relative_error})
        notes = [
            f"{name} is infinite in {count} replicates, so it has no finite mean or variance."
            for name, count in self.infinite.items()
            if count
        ]
        notes += ["The replicates that failed take no part in these figures."] * bool(self.failed)
        facts = {"replicates": len(self.estimates), "failed": self.failed}
        return Summary(f"Bootstrap, {self.method} method", table, facts, notes)


@quietly
def bootstrap(fit: Any, replicates: int, *, method: str = "residual", rng: Any = None) -> Bootstrap:
    """Refit a linear or nonlinear model to `replicates` data sets y* made from its fitted values f.

    residual: f + e*, drawn from the centred residuals, scaled by sqrt(n / (n - p)).
    parametric: f + s z, with z standard normal.
    wild: f ± each case's own scaled residual, which keeps unequal variances in place.
    boxcox: T⁻¹(T(f) + s z), with the Box-Cox transform T under which the data are likeliest.

    >>> from course_lib.stats import fit_nonlinear
    >>> fit = fit_nonlinear(lambda x, b: x**b, [1, 2, 3, 4], [1.1, 3.9, 9.2, 15.8], [1])
    >>> bootstrap(fit, 1000, rng=1).interval().round(2).to_numpy().tolist()
    [[1.99, 2.01]]
    """
    if not isinstance(fit, LinearFit):
        require_nonlinear(fit)
    most = min(MAX_REPLICATES, MAX_VALUES // len(fit.y))
    if not (isinstance(replicates, Integral) and 2 <= replicates <= most):
        raise ValueError(f"replicates is {replicates!r}: give a whole number from 2 to {most:,}.")
    if fit.df == 0:
        raise ValueError("fit has no degrees of freedom left, so no noise to imitate: add rows.")
    rng, used = np.random.default_rng(rng), fit.weights > 0
    sample, estimates = _sampler(fit, method), np.empty((replicates, fit.p))
    for batch in batches(replicates, len(fit.y), "Resampling"):
        y = np.tile(fit.y[:, None], len(batch))
        y[used] = sample(rng, (len(batch), fit.n)).T
        if isinstance(fit, LinearFit):
            estimates[batch] = fit.params_for(y).T
        else:
            found = refit(fit, y, fit.problem.weights)
            estimates[batch] = np.where(found.converged, fit.to_params(found.limit), np.nan).T
    return Bootstrap(fit, method, pd.DataFrame(estimates, columns=list(fit.names)))


def _sampler(fit: LeastSquaresFit, method: str) -> Sampler:
    used = fit.weights > 0
    f, spread = fit.fitted[used], fit.weights[used] ** -0.5
    e = fit.residuals[used] / spread * np.sqrt(fit.n / fit.df)
    if fit.absolute_sigma and method != "parametric":
        raise ValueError(
            'fit has known errors, which only method="parametric" would use: pass that.'
        )
    if method == "residual":
        return lambda rng, shape: f + spread * rng.choice(e - e.mean(), shape)
    if method == "parametric":
        return lambda rng, shape: f + spread * fit.sigma * rng.normal(size=shape)
    if method == "wild":
        return lambda rng, shape: f + spread * e * rng.choice([-1, 1], shape)
    if method == "boxcox":
        return _boxcox_sampler(fit.y[used], f, spread, fit.df)
    raise ValueError(f"method is {method!r}: choose from residual, parametric, wild and boxcox.")


def _boxcox_sampler(y: Vector, f: Vector, spread: Vector, df: int) -> Sampler:
    """T(y) = (y^power - 1) / power, with the power in [0, 2] that has the highest likelihood."""
    if min(y.min(), f.min()) <= 0:
        raise ValueError('method="boxcox" needs y and the fit above zero: use method="wild".')
    unit = np.exp(np.log(y).mean())  # in this unit the transform's Jacobian is 1

    def rss(power: float) -> float:
        return np.sum(
            ((special.boxcox(y / unit, power) - special.boxcox(f / unit, power)) / spread) ** 2
        )

    best = minimize_scalar(rss, bounds=(0, 2), method="bounded")
    centre, sigma = special.boxcox(f / unit, best.x), spread * np.sqrt(best.fun / df)

    def sample(rng: np.random.Generator, shape: tuple[int, int]) -> Matrix:
        y = special.inv_boxcox(centre + sigma * rng.normal(size=shape), best.x)
        return unit * np.nan_to_num(y)  # a draw below T(0) becomes 0

    return sample
