"""The exercises of lesson 5."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from course_lib import datasets
from course_lib.checks.answers import Choice, Function, Number
from course_lib.checks.exercise import Exercise
from course_lib.checks.personal import Personal, rescaled
from course_lib.stats import (
    SplineFit,
    fit_robust_spline,
    fit_spline,
    spline_influence,
    warning_limits,
)
from course_lib.stats.inputs import Matrix, Vector


def whole_years() -> pd.DataFrame:
    return datasets.load("coal_disasters").iloc[1:-1].reset_index(drop=True)


def cooling() -> pd.DataFrame:
    """Simulated: a drink cools from 90 °C, and two neighbouring readings are 8 °C too high."""
    minutes = np.arange(30.0)
    celsius = 20 + 70 * np.exp(-minutes / 15) + np.random.default_rng(3).normal(0, 0.4, 30)
    celsius[-2:] += 8
    return pd.DataFrame({"minutes": minutes, "celsius": celsius.round(1)})


def growth() -> pd.DataFrame:
    """Simulated: a yeast culture turns cloudy, and three readings are spoilt."""
    hours = np.arange(0, 24, 0.5)
    density = 0.1 + 1.5 / (1 + np.exp((11 - hours) / 2))
    density += np.random.default_rng(0).normal(0, 0.025, len(hours))
    density[[7, 23, 36]] += [0.2, 0.3, -0.2]
    return pd.DataFrame({"hours": hours, "density": density.round(3)})


def diagnostics(rng: np.random.Generator) -> tuple[Vector, Vector]:
    n = rng.integers(5, 8)
    return rng.normal(0, 2, n).round(1), rng.uniform(0.15, 0.6, n).round(2)


def wild_residuals(rng: np.random.Generator) -> tuple[Vector, Vector]:
    residuals, leverage = diagnostics(rng)
    return residuals + 1.05 + 30 * (np.arange(len(leverage)) == 2), leverage


def penalised_problem(rng: np.random.Generator) -> tuple[Matrix, Matrix, Vector, float]:
    second = np.diff(np.eye(4), 2, axis=0)
    B, y = rng.random((6, 4)).round(1), rng.normal(3, 2, 6).round(1)
    return B, second.T @ second, y, rng.choice([0.2, 0.5, 3.0])


def wave(rng: np.random.Generator) -> tuple[Vector, Vector, float]:
    x = np.sort(rng.choice(np.arange(1.0, 16), 8, replace=False))
    return x, (3 * np.sin(x / 2) + rng.normal(size=8)).round(1), rng.choice([0.5, 2.0, 4.0])


def wave_and_case(rng: np.random.Generator) -> tuple[Vector, Vector, float, int]:
    return *wave(rng), int(rng.integers(1, 7))


def penalised(B: Matrix, penalty: Matrix, y: Vector) -> Vector:
    return B @ np.linalg.solve(B.T @ B + penalty, B.T @ y)


def slope_changes(x: Vector, y: Vector, lam: float, gone: Any, r: int = 1) -> Vector:
    """The change in a derivative at every case, when the rows `gone` are deleted."""
    rest = fit_spline(np.delete(x, gone), np.delete(y, gone), lam=lam)
    return fit_spline(x, y, lam=lam).predict(x, r) - rest.predict(x, r)


def pair_measures(x: Vector, y: Vector, lam: float, r: int = 1) -> Vector:
    return np.array(
        [np.sum(slope_changes(x, y, lam, [i, i + 1], r) ** 2) for i in range(len(x) - 1)]
    )


def single_measures(x: Vector, y: Vector, lam: float) -> Vector:
    return spline_influence(fit_spline(x, y, lam=lam))["slope"].to_numpy()


def crash_fit(d: pd.DataFrame, **options: Any) -> SplineFit:
    return fit_spline(d.time_ms, d.accel_g, **options)


def crash_times(d: pd.DataFrame) -> Vector:
    return np.linspace(d.time_ms.min(), d.time_ms.max(), 2000)


def crash_curve(d: pd.DataFrame, r: int = 1) -> Vector:
    return crash_fit(d).predict(crash_times(d), r)


def crash_weights(d: pd.DataFrame, power: float = -2, about_curve: bool = False) -> Vector:
    early, residuals = d.time_ms < 14, crash_fit(d).residuals
    quiet = residuals[early] if about_curve else d.accel_g[early] - d.accel_g[early].mean()
    sizes = [np.sqrt(np.mean(misses**2)) for misses in (quiet, residuals[~early])]
    return np.where(early, *sizes) ** power


def early_band(d: pd.DataFrame, weights: Vector | None, df: float | None = 12) -> pd.Series:
    return crash_fit(d, weights=weights, df=df).band(8).iloc[0]


def early_width(d: pd.DataFrame, weights: Vector | None, df: float | None = 12) -> float:
    band = early_band(d, weights, df)
    return float(band.upper - band.lower)


def last_slope(
    d: pd.DataFrame, fitter: Any = fit_spline, drop: int = 0, lam: float | None = 10
) -> float:
    kept = d.iloc[: len(d) - drop]
    return fitter(kept.minutes, kept.celsius, lam=lam).predict(d.minutes.max(), 1)


def yeast_fit(d: pd.DataFrame, fitter: Any = fit_spline) -> SplineFit:
    return fitter(d.hours, d.density)


def times_limit(d: pd.DataFrame, measure: str = "slope") -> float:
    fit = yeast_fit(d)
    return spline_influence(fit)[measure].max() / warning_limits(fit)[measure]


def robust_gain(d: pd.DataFrame, r: int = 1) -> float:
    return yeast_fit(d, fit_robust_spline).predict(13, r) - yeast_fit(d).predict(13, r)


def coal_fit(d: pd.DataFrame, family: str = "poisson") -> SplineFit:
    return fit_spline(d.year, d.disasters, df=5, family=family)


def is_quiet_early(d: pd.DataFrame) -> bool:
    """The mended band at 8 ms lies below zero, and the report's does not."""
    return bool(early_band(d, crash_weights(d)).upper < 0 < early_band(d, None, None).upper)


def warms_without_any_one(d: pd.DataFrame) -> bool:
    """Only the last few readings can turn the slope at the end."""
    rests = (d.drop(row) for row in d.index[-4:])
    return all(fit_spline(r.minutes, r.celsius, lam=10).predict(29, 1) > 0 for r in rests)


crash = Personal(partial(datasets.load, "mcycle"), "accel_g", holds=is_quiet_early)

EXERCISES = [
    Exercise(
        "5.1",
        "The GCV score",
        [
            Function(
                "gcv_score",
                lambda residuals, leverage: np.mean(residuals**2) / (1 - leverage.mean()) ** 2,
                diagnostics,
                {
                    "That is PRESS / n. GCV gives every case the average leverage.": (
                        lambda e, h: np.mean((e / (1 - h)) ** 2)
                    ),
                    "The whole of 1 - df / n is squared.": (
                        lambda e, h: np.mean(e**2) / (1 - h.mean())
                    ),
                    "The top is RSS / n, and not RSS.": (
                        lambda e, h: np.sum(e**2) / (1 - h.mean()) ** 2
                    ),
                    "The sum of the leverages is df. Divide it by n.": (
                        lambda e, h: np.mean(e**2) / (1 - h.sum()) ** 2
                    ),
                },
            )
        ],
        [
            "You need n, RSS and df. All three can be had from the two arrays.",
            "df is `leverage.sum()`, and the score is (RSS / n) / (1 - df / n)².",
        ],
    ),
    Exercise(
        "5.2",
        "A robust sigma",
        [
            Function(
                "robust_sigma",
                lambda residuals, leverage: (
                    np.median(abs(residuals) / np.sqrt(1 - leverage)) / 0.6745
                ),
                wild_residuals,
                {
                    "That is the median size. Divide it by 0.6745 to estimate sigma.": (
                        lambda e, h: np.median(abs(e) / np.sqrt(1 - h))
                    ),
                    "Divide by 0.6745: sigma is larger than the median size.": (
                        lambda e, h: np.median(abs(e) / np.sqrt(1 - h)) * 0.6745
                    ),
                    "A mean follows the wild case. Use the median.": (
                        lambda e, h: np.mean(abs(e) / np.sqrt(1 - h)) / 0.6745
                    ),
                    "Divide each residual by the square root of 1 - h.": (
                        lambda e, h: np.median(abs(e) / (1 - h)) / 0.6745
                    ),
                    "Take the size of each residual, with `np.abs`, before the median.": (
                        lambda e, h: np.median(e / np.sqrt(1 - h)) / 0.6745
                    ),
                    "Residuals are smaller than the noise. Allow for the leverage.": (
                        lambda e, h: np.median(abs(e)) / 0.6745
                    ),
                },
            )
        ],
        [
            "Section 5 of the lesson has the recipe, in the paragraph on the median.",
            "Take `np.median` of `np.abs(residuals) / np.sqrt(1 - leverage)`, and then rescale.",
        ],
    ),
    Exercise(
        "5.3",
        "Penalised least squares",
        [
            Function(
                "penalised_fitted",
                lambda B, P, y, lam: penalised(B, lam * P, y),
                penalised_problem,
                {
                    "Those are the coefficients. Multiply by B to get the fitted values.": (
                        lambda B, P, y, lam: np.linalg.solve(B.T @ B + lam * P, B.T @ y)
                    ),
                    "That is plain least squares. Add the penalty to BᵀB.": (
                        lambda B, P, y, lam: penalised(B, 0 * P, y)
                    ),
                    "Multiply P by `lam`.": lambda B, P, y, lam: penalised(B, P, y),
                    "P is already the matrix of the squared roughness. Do not square it.": (
                        lambda B, P, y, lam: penalised(B, lam * P.T @ P, y)
                    ),
                },
            )
        ],
        [
            "Solve the normal equations for the coefficients c. The fitted values are B c.",
            "`np.linalg.solve(M, B.T @ y)` gives c, where M is `B.T @ B + lam * P`.",
        ],
    ),
    Exercise(
        "5.4",
        "The jolt in a crash",
        [
            Number(
                "crash_df",
                lambda d: crash_fit(d).df,
                {
                    "That is lambda. Give the degrees of freedom.": lambda d: crash_fit(d).lam,
                    "That is what is left for the residuals. Give the curve's own df.": (
                        lambda d: len(d) - crash_fit(d).df
                    ),
                },
            ),
            Number(
                "crash_jerk",
                lambda d: crash_curve(d).min(),
                {
                    "That is the lowest acceleration. Use its slope, `derivative=1`.": (
                        lambda d: crash_curve(d, 0).min()
                    ),
                    "That is the time of the steepest fall. Give the slope there.": (
                        lambda d: crash_times(d)[crash_curve(d).argmin()]
                    ),
                    "That is the steepest rise. Find the steepest fall.": (
                        lambda d: crash_curve(d).max()
                    ),
                    "Keep the sign: a falling curve has a negative slope.": (
                        lambda d: -crash_curve(d).min()
                    ),
                    "That is the second derivative. The response is already an acceleration.": (
                        lambda d: crash_curve(d, 2).min()
                    ),
                },
                tolerance=0.01,
            ),
        ],
        [
            "`stats.fit_spline(time, accel)` chooses by GCV, and the result has `.df`.",
            "Make a grid with `np.linspace`. Take the least of `.predict(grid, derivative=1)`.",
        ],
        crash,
    ),
    Exercise(
        "5.5",
        "Influence on the slope",
        [
            Function(
                "slope_influence",
                lambda x, y, lam, i: single_measures(x, y, lam)[i],
                wave_and_case,
                {
                    "That is the influence on the values. Ask for `derivative=1`.": (
                        lambda x, y, lam, i: np.sum(slope_changes(x, y, lam, i, 0) ** 2)
                    ),
                    "Sum over all the cases' x, including that of the deleted one.": (
                        lambda x, y, lam, i: np.sum(np.delete(slope_changes(x, y, lam, i), i) ** 2)
                    ),
                    "That is the mean of the squared changes. The measure is their sum.": (
                        lambda x, y, lam, i: single_measures(x, y, lam)[i] / len(x)
                    ),
                    "That is the change at the case's own x only. Sum over all the cases.": (
                        lambda x, y, lam, i: slope_changes(x, y, lam, i)[i] ** 2
                    ),
                    "You let GCV choose again. Give `lam` to both fits.": (
                        lambda x, y, lam, i: np.sum(
                            (
                                fit_spline(x, y, lam=lam).predict(x, 1)
                                - fit_spline(np.delete(x, i), np.delete(y, i)).predict(x, 1)
                            )
                            ** 2
                        )
                    ),
                },
            )
        ],
        [
            "Fit twice with the same `lam`: once to all the cases, and once without row i.",
            "`np.delete(x, i)` drops a row. Compare the two fits' `.predict(x, derivative=1)`.",
        ],
    ),
    Exercise(
        "5.6",
        "Find the flaw: a band of one width",
        [
            Choice(
                "crash_band_flaw",
                "C",
                {
                    "A": "Tied times are ordinary: they share a knot, and each counts as a case.",
                    "B": "A rougher curve has higher leverages, and its band would be wider still.",
                    "D": "Plot the residuals against time, and compare the early ones with s.",
                },
            ),
            Number(
                "crash_band_width",
                lambda d: early_width(d, crash_weights(d)),
                {
                    "That is the unweighted band. Pass your weights to the fit.": (
                        lambda d: early_width(d, None)
                    ),
                    "A weight is one over the variance, and not over the standard deviation.": (
                        lambda d: early_width(d, crash_weights(d, -1))
                    ),
                    "Your weights are the variances. The quiet cases should weigh more.": (
                        lambda d: early_width(d, crash_weights(d, 2))
                    ),
                    "You let GCV choose. Give `df=12` to the weighted fit.": (
                        lambda d: early_width(d, crash_weights(d), None)
                    ),
                    "For the early group, take the readings about their own mean, and not "
                    "about `plain`.": lambda d: early_width(d, crash_weights(d, about_curve=True)),
                    "That is half of it. Give upper minus lower.": (
                        lambda d: early_width(d, crash_weights(d)) / 2
                    ),
                },
                tolerance=0.025,  # a variance may be divided by n or by n - 1
            ),
        ],
        [
            "A band from an unweighted fit uses one s for every time. Is that fair here?",
            "If `early = time < 14`, its variance is `np.var(accel[early])`.",
            "`np.where(early, 1 / early_variance, 1 / late_variance)` gives the weights. Fit with "
            "them and `df=12`, and use `.band(8)`.",
        ],
        crash,
    ),
    Exercise(
        "5.7",
        "Find the flaw: a drink that warms itself",
        [
            Choice(
                "warming_flaw",
                "B",
                {
                    "A": "Slopes are least certain at the ends, but they are still estimates. "
                    "Look at the last few readings: this is more than noise.",
                    "C": "A measure for the second derivative would also delete one case at a "
                    "time, and share the same deleted residual.",
                    "D": "Try deleting the last two readings together.",
                },
            ),
            Number(
                "cooling_rate",
                lambda d: last_slope(d, drop=2),
                {
                    "That is the slope with every reading kept.": last_slope,
                    "You deleted one reading, and the other still holds the curve up.": (
                        partial(last_slope, drop=1)
                    ),
                    "You let GCV choose again. Give `lam=10`.": partial(
                        last_slope, drop=2, lam=None
                    ),
                    "Keep the sign: a cooling drink has a negative slope.": (
                        lambda d: -last_slope(d, drop=2)
                    ),
                    "That is the robust fit's slope. Here, delete the two readings outright.": (
                        partial(last_slope, fitter=fit_robust_spline)
                    ),
                },
            ),
        ],
        [
            "Look at the last few readings. If one bad reading is deleted, what holds the curve?",
            "Fit `minutes[:-2]` and `celsius[:-2]` with `lam=10`, and predict the slope at 29.",
        ],
        Personal(
            cooling, rescaled("celsius", by=(0.6, 1.05), noise=0.005), holds=warms_without_any_one
        ),
    ),
    Exercise(
        "5.8",
        "Bubbles in the yeast",
        [
            Number(
                "yeast_times_limit",
                times_limit,
                {
                    "That is the measure itself. Divide it by the slope's warning limit.": (
                        lambda d: spline_influence(yeast_fit(d))["slope"].max()
                    ),
                    "That is for the values. Use `slope` from the table and from the limits.": (
                        partial(times_limit, measure="value")
                    ),
                    "That is for the second derivative. Use `slope`.": (
                        partial(times_limit, measure="second")
                    ),
                },
            ),
            Number(
                "yeast_rate_change",
                robust_gain,
                {
                    "Subtract the plain fit's rate from the robust fit's.": (
                        lambda d: -robust_gain(d)
                    ),
                    "That is the change in density. A rate is a slope: pass `derivative=1`.": (
                        partial(robust_gain, r=0)
                    ),
                    "That is the robust fit's rate. Subtract the plain fit's.": (
                        lambda d: yeast_fit(d, fit_robust_spline).predict(13, 1)
                    ),
                },
            ),
        ],
        [
            "`stats.spline_influence(fit)` and `stats.warning_limits(fit)` both have a `slope`.",
            "Fit again with `stats.fit_robust_spline`, and compare the two `.predict(13, 1)`.",
        ],
        Personal(growth, rescaled("density", noise=0.01)),
    ),
    Exercise(
        "5.9",
        "Written: the reading that spoils the result",
        [],
        [
            "A flag says that a case is influential and surprising. Does that make it wrong?",
            "How many flags would 200 clean cases give? What else, besides an error, makes one?",
            "Each round deletes the largest residuals. What does that do to s, and to the bands?",
            "Think of the engine's compression ratio, and of what a reader would want to be told.",
        ],
    ),
    Exercise(
        "5.10",
        "Going further: safer mines",
        [
            Number(
                "coal_rate_ratio",
                lambda d: coal_fit(d).predict(1920) / coal_fit(d).predict(1870),
                {
                    'That is the ordinary spline. These are counts: pass `family="poisson"`.': (
                        lambda d: np.divide(*coal_fit(d, "gaussian").predict([1920, 1870]))
                    ),
                    "`predict` already gives the rate, so do not take `exp` of it.": (
                        lambda d: np.divide(*np.exp(coal_fit(d).predict([1920, 1870])))
                    ),
                    "Your ratio is upside down.": (
                        lambda d: np.divide(*coal_fit(d).predict([1870, 1920]))
                    ),
                    "That is a ratio of logarithms. Without `link=True` you get the rates.": (
                        lambda d: np.divide(*coal_fit(d).predict([1920, 1870], link=True))
                    ),
                },
            ),
            Number(
                "coal_halving_years",
                lambda d: -np.log(2) / coal_fit(d).predict(1895, 1, link=True),
                {
                    "That is the time to fall by a factor of e. Halving takes ln 2 times that.": (
                        lambda d: -1 / coal_fit(d).predict(1895, 1, link=True)
                    ),
                    "To halve, the log rate must fall by ln 2, and not by 0.5.": (
                        lambda d: -0.5 / coal_fit(d).predict(1895, 1, link=True)
                    ),
                    "A time to halve is positive. Check the sign.": (
                        lambda d: np.log(2) / coal_fit(d).predict(1895, 1, link=True)
                    ),
                },
            ),
        ],
        [
            'Fit with `family="poisson"` and `df=5`. Then `.predict(year)` is a rate.',
            "`.predict(1895, derivative=1, link=True)` is the slope of the log rate. To halve, the "
            "log rate must fall by ln 2.",
        ],
        Personal(whole_years, rescaled("disasters", noise=0.3)),
    ),
    Exercise(
        "5.11",
        "Challenge: the influence of a pair",
        [
            Function(
                "pair_influence",
                lambda x, y, lam: pair_measures(x, y, lam),
                wave,
                {
                    "You added the two cases' separate measures, which is what masking fools. "
                    "Delete both at once.": (
                        lambda x, y, lam: np.convolve(single_measures(x, y, lam), [1, 1], "valid")
                    ),
                    "That is the influence on the values. Use the slope.": (
                        partial(pair_measures, r=0)
                    ),
                    "You deleted only the first case of each pair.": (
                        lambda x, y, lam: single_measures(x, y, lam)[:-1]
                    ),
                    "You left out the last pair. With n cases there are n - 1.": (
                        lambda x, y, lam: pair_measures(x, y, lam)[:-1]
                    ),
                },
            )
        ],
        [
            "It is exercise 5.5 in a loop, with two rows deleted each time.",
            "`np.delete(x, [i, i + 1])` drops a pair, for i in `range(len(x) - 1)`.",
        ],
    ),
]
