"""Simulate, estimate, replicate, analyse."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from course_lib.stats.circular.angles import Unit, as_direction, as_radians, in_unit, signed
from course_lib.stats.circular.fit import MAX_SLOPE, NAMES, checked_design, standard_errors
from course_lib.stats.circular.search import estimate
from course_lib.stats.circular.von_mises import Seed, require_count, require_kappa
from course_lib.stats.display import Result, Summary
from course_lib.stats.progress import with_progress

BATCH = 2**19  # angles drawn at a time
MAX_ANGLES = 10**9
SHAPIRO_LIMIT = 5000  # its p-value is not reliable for more


@dataclass(frozen=True, repr=False, eq=False)
class CircularSimulation(Result):
    """The result of `simulate_circular`. Each alpha is within half a turn of the true one."""

    estimates: pd.DataFrame  # a row a replicate
    truth: pd.Series
    stderr: pd.Series  # the large-sample standard errors at the true parameters
    unit: Unit
    slopes: tuple[float, float]

    @property
    def at_edge(self) -> int:
        """How many replicates have their slope at an end of `slopes`."""
        return int(np.isin(self.estimates["beta"], self.slopes).sum())

    def accuracy(self) -> pd.DataFrame:
        """A row a parameter. The root mean square error counts bias and spread together."""
        with np.errstate(invalid="ignore"):  # kappa may be infinite
            found, errors = self.estimates, self.estimates - self.truth
            columns = {"true": self.truth, "mean": found.mean(), "median": found.median()}
            columns |= {"bias": errors.mean(), "sd": found.std(), "formula sd": self.stderr}
            columns |= {"rmse": (errors**2).mean() ** 0.5, "skewness": found.skew()}
        return pd.DataFrame(columns)

    def normality(self) -> pd.DataFrame:
        """p-values of two tests that the estimates are normal, with a row a parameter.

        Kolmogorov-Smirnov is given the estimates' own mean and sd, which makes it far too lenient.
        Shapiro-Wilk allows for that, and is given the first 5,000 replicates.
        """
        rows = {}
        for name, values in self.estimates.items():
            if not (np.isfinite(values).all() and np.ptp(values[:SHAPIRO_LIMIT]) > 0):
                raise ValueError(
                    f"The estimates of {name} are infinite or all alike, so they have no shape to "
                    "test: simulate with a smaller kappa or wider slopes."
                )
            z = (values - values.mean()) / values.std()
            tests = scipy.stats.kstest(z, "norm"), scipy.stats.shapiro(z[:SHAPIRO_LIMIT])
            rows[name] = [test.pvalue for test in tests]
        return pd.DataFrame(rows, ["Kolmogorov-Smirnov", "Shapiro-Wilk"]).T

    def summary(self) -> Summary:
        notes = {
            "Replicates at the edge of `slopes` are kept in the table.": self.at_edge,
            "An infinite kappa has no bias or spread.": np.isinf(self.estimates["kappa"]).any(),
        }
        return Summary(
            f"Simulated circular regressions, in {self.unit}",
            self.accuracy().round(4),
            {"replicates": len(self.estimates), "slopes at the edge": self.at_edge},
            [note for note, applies in notes.items() if applies],
        )


def simulate_circular(
    x: ArrayLike,
    alpha: float,
    beta: float,
    kappa: float,
    replicates: int,
    *,
    unit: Unit,
    slopes: tuple[float, float] = (-4, 4),
    rng: Seed = None,
) -> CircularSimulation:
    """Draw y = alpha + beta x + VM(0, kappa) many times, and fit each as `fit_circular` would.

    >>> study = simulate_circular(range(0, 360, 12), 230, 1, 3, 2000, unit="degrees", rng=1)
    >>> study.estimates.mean()[["beta", "kappa"]].round(1).to_dict()
    {'beta': 1.0, 'kappa': 3.4}
    """
    x, intercept = as_radians(x, "x", unit), as_direction(alpha, "alpha", unit)
    slopes, rng = checked_design(x, slopes), np.random.default_rng(rng)
    if not (isinstance(beta, Real) and abs(beta) <= MAX_SLOPE):
        raise ValueError(f"beta is {beta!r}: give one number, within ±{MAX_SLOPE}.")
    require_kappa(kappa)
    require_count(replicates, "replicates", 3)
    if int(replicates) * len(x) > MAX_ANGLES:
        raise ValueError(f"replicates is {replicates:,}: give at most {MAX_ANGLES // len(x):,}.")
    found = np.empty((replicates, 3))
    size = max(BATCH // len(x), 1)
    for first in with_progress(range(0, replicates, size), "Simulating"):
        batch = found[first : first + size]
        Y = rng.vonmises(0, kappa, (len(batch), len(x)))
        Y += intercept + beta * x
        batch[:] = estimate(x, Y, slopes)
    found[:, 0] = alpha + in_unit(signed(found[:, 0] - intercept), unit)
    truth = pd.Series([alpha, beta, kappa], NAMES, dtype=float)
    stderr = pd.Series(standard_errors(x, kappa, unit), NAMES)
    return CircularSimulation(pd.DataFrame(found, columns=NAMES), truth, stderr, unit, slopes)
