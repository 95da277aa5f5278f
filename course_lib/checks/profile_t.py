"""The exercises of lesson 4."""

from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import brentq

from course_lib import datasets, stats
from course_lib.checks.answers import Choice, Function, Number
from course_lib.checks.exercise import Exercise
from course_lib.checks.personal import Personal, rescaled
from course_lib.stats import NonlinearFit, bootstrap, fit_nonlinear, fit_retention
from course_lib.stats.inputs import Vector

LN2 = np.log(2)
BOTH_ENDS = ("lower end", "upper end")
REPLICATES = 20_000
BOOTSTRAP_TOLERANCE = 0.04  # six times the scatter between two runs of that many replicates
TRIAL_RATE, LAST_DAY = 1.3, 10
ON_THE_SLOPE = 70  # cm: the suction of the one reading between the new sand's plateaus

Found = TypeVar("Found")
profile = lru_cache(8)(stats.profile)


def once_per_table(work: Callable[..., Found]) -> Callable[..., Found]:
    """An answer and its known mistakes ask for the same fit many times, so keep the last few."""

    @lru_cache(8)
    def remembered(columns: tuple[str, ...], rows: tuple[Any, ...], *options: Any) -> Found:
        return work(pd.DataFrame(rows, columns=columns), *options)

    @wraps(work)
    def ask(d: pd.DataFrame, *options: Any) -> Found:
        return remembered(tuple(d.columns), tuple(map(tuple, d.to_numpy())), *options)

    return ask


def ends(result: Any, name: str, level: float = 0.95) -> Vector:
    return result.interval(level).loc[name].to_numpy()


def held_fits(rng: np.random.Generator) -> tuple[Vector, float, Vector, float, int]:
    b_hat, rss_min = round(rng.uniform(4, 9), 1), round(rng.uniform(20, 60), 1)
    steps = np.array([-2, -1, 1, 2])
    rss = (rss_min + steps**2 * rng.uniform(4, 9, 4)).round(1)
    return b_hat + steps, b_hat, rss, rss_min, int(rng.integers(4, 12))


def signed_root(b: Vector, b_hat: float, rss: Vector, rss_min: float, df: int) -> Vector:
    return np.sign(b - b_hat) * np.sqrt(df * (rss / rss_min - 1))


def best_noise(b: Vector, b_hat: float, rss: Vector, rss_min: float, df: int) -> float:
    return np.sqrt(rss_min / df)


def held_noise(b: Vector, b_hat: float, rss: Vector, rss_min: float, df: int) -> Vector:
    return np.sqrt(rss / df)


def rate_ends(rng: np.random.Generator) -> tuple[float, float]:
    return round(rng.uniform(0.05, 0.4), 2), round(rng.uniform(0.6, 3), 2)


def log_ends(estimate: float, stderr: float, t: float) -> Vector:
    return estimate * np.exp(np.array([-t, t]) * stderr / estimate)


def fit_and_picks(rng: np.random.Generator) -> tuple[Vector, Vector, int, Any]:
    cases = rng.integers(5, 8)
    fitted = np.sort(rng.uniform(5, 20, cases)).round(1)
    y = (fitted + rng.normal(0.6, 1, cases)).round(1)
    return y, fitted, int(rng.integers(2, 4)), rng.integers(cases, size=cases)


def replicate(y: Vector, fitted: Vector, p: int, picks: Any, centre: bool = True) -> Vector:
    e = y - fitted
    return fitted + (e - centre * e.mean())[picks] * np.sqrt(len(y) / (len(y) - p))


def untreated_enzyme() -> pd.DataFrame:
    table = datasets.load("puromycin").query("state == 'untreated'")
    return table.drop(columns="state").reset_index(drop=True)


@once_per_table
def enzyme_fit(d: pd.DataFrame) -> NonlinearFit:
    return fit_nonlinear(lambda x, V, K: V * x / (K + x), d.conc, d.rate, [160, 0.05])


@once_per_table
def enzyme_bootstrap(d: pd.DataFrame) -> Vector:
    return ends(bootstrap(enzyme_fit(d), REPLICATES, rng=0), "K")


def bootstrap_is_shorter(d: pd.DataFrame) -> bool:
    return bool(np.ptp(enzyme_bootstrap(d)) < np.ptp(ends(profile(enzyme_fit(d)), "K")))


@once_per_table
def loam_fit(d: pd.DataFrame, model: str = "VG2") -> NonlinearFit:
    return fit_retention(d.h_cm, d.theta, model)


def bound_hides_doubt(d: pd.DataFrame) -> bool:
    fit = loam_fit(d)
    wider = np.ptp(ends(profile(fit), "n")) > 2 * np.ptp(ends(fit, "n"))
    return fit.on_bound == ("theta_r",) and bool(wider)


def oxygen(x: Any, A: float, k: float) -> Vector:
    return A * (1 - np.exp(-k * x))


@once_per_table
def oxygen_fit(d: pd.DataFrame) -> NonlinearFit:
    return fit_nonlinear(oxygen, d.time_days, d.demand_mg_l, [20, 0.5])


def rate_tau(d: pd.DataFrame, refit: bool = True, held_s: bool = False) -> float:
    fit = oxygen_fit(d)
    shape, y = oxygen(d.time_days.to_numpy(), 1, TRIAL_RATE), fit.y
    A = shape @ y / (shape @ shape) if refit else fit.params["A"]
    rss = np.sum((y - A * shape) ** 2)
    return np.sqrt(rss - fit.rss) / (np.sqrt(rss / (fit.df + 1)) if held_s else fit.sigma)


@once_per_table
def forecast_fit(d: pd.DataFrame) -> NonlinearFit:
    def through(x: Vector, D: float, k: float) -> Vector:
        return oxygen(x, D, k) / oxygen(LAST_DAY, 1, k)

    return fit_nonlinear(through, d.time_days, d.demand_mg_l, [20, 0.5])


def corner_forecasts(d: pd.DataFrame) -> Vector:
    return oxygen(LAST_DAY, *profile(oxygen_fit(d)).interval().to_numpy())


def slice_misleads(d: pd.DataFrame) -> bool:
    fit = oxygen_fit(d)
    misleads = 1.05 * rate_tau(d) < fit.multiplier() < rate_tau(d, refit=False) / 1.05
    return bool(misleads and np.isfinite(profile(fit).interval()).all(axis=None))


bottles = Personal(
    partial(datasets.load, "bod"), rescaled("demand_mg_l", noise=0.07), holds=slice_misleads
)


def fine_sand() -> pd.DataFrame:
    """Simulated from VG4, with one reading on the slope."""
    h = np.array([1, 4, 10, 20, 35, ON_THE_SLOPE, 150, 300, 700, 2000, 8000])
    noise = np.random.default_rng(1).normal(0, 0.006, len(h))
    theta = 0.07 + 0.34 / (1 + (h / 66) ** 5.5) + noise
    return pd.DataFrame({"h_cm": h, "theta": theta.round(3)})


def step_tau(d: pd.DataFrame, is_wet: Any = np.less, is_dry: Any = np.greater) -> float:
    fit, h = loam_fit(d, "VG4"), d.h_cm.to_numpy()
    plateaus = (fit.y[side(h, ON_THE_SLOPE)] for side in (is_wet, is_dry))
    return np.sqrt(sum(len(p) * p.var() for p in plateaus) - fit.rss) / fit.sigma


def step_level(d: pd.DataFrame, tails: int = 2) -> float:
    return 1 - tails * special.stdtr(len(d) - 4, -step_tau(d))


def step_is_plausible(d: pd.DataFrame) -> bool:
    fit = loam_fit(d, "VG4")
    return not fit.at_limit and 0.5 < step_tau(d) < 1.7


def decay_data(rng: np.random.Generator) -> tuple[Vector, Vector]:
    x = np.arange(float(rng.integers(6, 9)))
    noise = rng.normal(size=len(x))
    return x, (10 * np.exp(-rng.uniform(0.3, 0.6) * x) + 0.5 * noise / noise.std()).round(2)


def decay_fit(x: Vector, y: Vector) -> NonlinearFit:
    return fit_nonlinear(lambda x, c, k: c * np.exp(-k * x), x, y, [10, 0.5])


def decay_slice(x: Vector, y: Vector) -> list[float]:
    fit = decay_fit(x, y)
    (c, best), limit = fit.params, fit.rss + (fit.multiplier() * fit.sigma) ** 2
    return [
        brentq(lambda k: np.sum((y - c * np.exp(-k * x)) ** 2) - limit, best, far) for far in (0, 5)
    ]


def decay_one_parameter(x: Vector, y: Vector) -> Vector:
    """The ends when both s and t are given N - 1 degrees of freedom."""
    df = len(x) - 1
    return decay_ends(x, y, special.stdtrit(df, 0.975) * np.sqrt((df - 1) / df))


def decay_ends(x: Vector, y: Vector, critical: float) -> Vector:
    return ends(profile(decay_fit(x, y)), "k", 2 * special.stdtr(len(x) - 2, critical) - 1)


EXERCISES = [
    Exercise(
        "4.1",
        "The profile t function",
        [
            Function(
                "profile_tau",
                signed_root,
                held_fits,
                {
                    "The sign is missing. Tau is negative below the estimate.": (
                        lambda *case: np.abs(signed_root(*case))
                    ),
                    "The sign is reversed. Tau is positive above the estimate.": (
                        lambda *case: -signed_root(*case)
                    ),
                    "That is the F ratio, with a sign. Take its square root.": (
                        lambda *case: signed_root(*case) * np.abs(signed_root(*case))
                    ),
                    "You divided by s². After the square root, divide by s.": (
                        lambda *case: signed_root(*case) / best_noise(*case)
                    ),
                    "s comes from the best fit. Use `rss_min` for it, and not `rss`.": (
                        lambda *case: signed_root(*case) * best_noise(*case) / held_noise(*case)
                    ),
                },
            )
        ],
        [
            "You need three things: a sign, the rise in RSS, and s.",
            "s is `np.sqrt(rss_min / df)`, and the sign is `np.sign(b - b_hat)`.",
        ],
    ),
    Exercise(
        "4.2",
        "From a rate to a half-life",
        [
            Function(
                "half_life_interval",
                lambda lower, upper: LN2 / np.array([upper, lower]),
                rate_ends,
                {
                    "Your ends are swapped. The fastest rate gives the shortest half-life.": (
                        lambda lower, upper: LN2 / np.array([lower, upper])
                    ),
                    "That is 1 / k. The half-life is ln 2 / k.": (
                        lambda lower, upper: 1 / np.array([upper, lower])
                    ),
                    "Use the natural logarithm, `np.log`.": (
                        lambda lower, upper: np.log10(2) / np.array([upper, lower])
                    ),
                },
                labels=BOTH_ENDS,
            )
        ],
        [
            "A profile interval follows a change of parameter, so there is nothing to refit.",
            "Work out ln 2 / k at each end. Which result is the smaller?",
        ],
    ),
    Exercise(
        "4.3",
        "Linearise on the log scale",
        [
            Function(
                "log_scale_interval",
                log_ends,
                lambda rng: tuple(rng.uniform([2, 0.6, 2], [6, 1.5, 3]).round(2)),
                {
                    "That is the ordinary interval, symmetric in b. Make it symmetric in ln b.": (
                        lambda b, se, t: (b - t * se, b + t * se)
                    ),
                    "Those are the ends for ln b. Turn them back with `np.exp`.": (
                        lambda b, se, t: np.log(log_ends(b, se, t))
                    ),
                    "You used the standard error of b for ln b. Multiply it by the slope of ln.": (
                        lambda b, se, t: log_ends(b, se * b, t)
                    ),
                    "The standard error of a logarithm is not the logarithm of the standard "
                    "error. Use the chain rule.": lambda b, se, t: log_ends(b, np.log(se) * b, t),
                },
                labels=BOTH_ENDS,
            )
        ],
        [
            "Find the estimate and standard error of ln b, make their interval, and turn it back.",
            "The slope of ln b is 1 / b, so the standard error of ln b is `stderr / estimate`.",
        ],
    ),
    Exercise(
        "4.4",
        "One bootstrap replicate",
        [
            Function(
                "residual_replicate",
                lambda y, fitted, p, picks: replicate(y, fitted, p, picks),
                fit_and_picks,
                {
                    "Centre the residuals: subtract their mean.": partial(replicate, centre=False),
                    "Stretch the residuals, which are smaller than the noise.": (
                        lambda y, f, p, picks: replicate(y, f, 0, picks)
                    ),
                    "The residuals need both repairs: centre them, and stretch them.": (
                        lambda y, f, p, picks: f + (y - f)[picks]
                    ),
                    "You added the noise to y, which has noise already. Add it to the fit.": (
                        lambda y, f, p, picks: replicate(y, f, p, picks) + y - f
                    ),
                    "N / (N - p) is the factor for a variance. Take its square root.": (
                        lambda y, f, p, picks: (
                            f + (replicate(y, f, 0, picks) - f) * len(y) / (len(y) - p)
                        )
                    ),
                    "Centre all the residuals before you pick, and not the picked ones after.": (
                        lambda y, f, p, picks: replicate(f + (y - f)[picks], f, p, ...)
                    ),
                },
            )
        ],
        [
            "Make the pool of repaired residuals first. Then `pool[picks]` deals them out.",
            "With `e = y - fitted` and `N = len(y)`, the pool is "
            "`(e - e.mean()) * np.sqrt(N / (N - p))`.",
        ],
    ),
    Exercise(
        "4.5",
        "Three intervals for an enzyme",
        [
            Number(
                "enzyme_linearised",
                lambda d: ends(enzyme_fit(d), "K"),
                {
                    "That is the interval for V.": lambda d: ends(enzyme_fit(d), "V"),
                    "You used 1.96. With so few cases, use Student's t.": lambda d: (
                        enzyme_fit(d).params["K"] + enzyme_fit(d).stderr["K"] * np.r_[-1.96, 1.96]
                    ),
                },
            ),
            Number(
                "enzyme_bootstrap",
                enzyme_bootstrap,
                {
                    "That looks like the linearised interval. Take the replicates' percentiles.": (
                        lambda d: ends(enzyme_fit(d), "K")
                    ),
                    "That is an interval for V.": lambda d: ends(enzyme_fit(d), "V"),
                },
                tolerance=BOOTSTRAP_TOLERANCE,
            ),
            Number(
                "enzyme_profile",
                lambda d: ends(profile(enzyme_fit(d)), "K"),
                {
                    "That is the linearised interval. Ask the result of `stats.profile`.": (
                        lambda d: ends(enzyme_fit(d), "K")
                    ),
                    "That is the interval for V.": lambda d: ends(profile(enzyme_fit(d)), "V"),
                },
            ),
            Choice(
                "enzyme_report",
                "C",
                {
                    "A": "Nothing says that the doubt about K is symmetric. Is the profile?",
                    "B": "Shorter is not truer. What does the bootstrap take s to be?",
                    "D": "They all come from the same data, so an average adds no information.",
                },
            ),
        ],
        [
            "Write the model as a function of x, V and K. V is near the largest rate, and K is "
            "the concentration at which the rate is half of that.",
            "A fit, `stats.bootstrap(fit, 20_000)` and `stats.profile(fit)` each have "
            '`.interval()`, and `.loc["K"]` picks its row.',
        ],
        Personal(untreated_enzyme, rescaled("rate", noise=0.05), holds=bootstrap_is_shorter),
    ),
    Exercise(
        "4.6",
        "An estimate on its bound",
        [
            Number(
                "loam_residual_limit",
                lambda d: ends(profile(loam_fit(d)), "theta_r")[1],
                {
                    "That is the linearised limit, from `fit.interval()`. Use the profile.": (
                        lambda d: ends(loam_fit(d), "theta_r")[1]
                    ),
                    "That is the estimate, and the lower end. Give the upper end.": lambda d: 0,
                },
            ),
            Number(
                "loam_n_interval",
                lambda d: ends(profile(loam_fit(d)), "n"),
                {
                    "That is the linearised interval. Use the profile.": (
                        lambda d: ends(loam_fit(d), "n")
                    ),
                    'That is for VG4, the default. Pass `"VG2"`.': (
                        lambda d: ends(profile(loam_fit(d, "VG4")), "n")
                    ),
                },
            ),
            Choice(
                "loam_reason",
                "C",
                {
                    "A": "Both use the same multiplier, from the same degrees of freedom.",
                    "B": "`.improved` is False: the profile found no better fit.",
                    "D": "The noise enters both intervals through the same s.",
                },
            ),
        ],
        [
            'Display `stats.fit_retention(h, theta, "VG2")`, and read the note under the table.',
            'Draw the trace with `stats.profile(fit).curves["n"].plot(x="n", y="theta_r")`. What '
            "does theta_r do as n rises?",
        ],
        Personal(
            partial(datasets.load, "soil_silt_loam"),
            rescaled("theta", noise=0.01),
            holds=bound_hides_doubt,
        ),
    ),
    Exercise(
        "4.7",
        "Find the flaw: a rate ruled out",
        [
            Choice(
                "rate_flaw",
                "B",
                {
                    "A": "Tau is the root of an F ratio, so it is rightly compared with t.",
                    "C": "s should come from the best fit, as it does here.",
                    "D": "Look at what happens to A when k is moved. Is that the best A for it?",
                },
            ),
            Number(
                "rate_tau",
                rate_tau,
                {
                    "That is the report's value. Refit A with k held.": (
                        partial(rate_tau, refit=False)
                    ),
                    "That is the F ratio. Take its square root.": lambda d: rate_tau(d) ** 2,
                    "You took s from the held fit. Take it from the best fit.": (
                        partial(rate_tau, held_s=True)
                    ),
                    "The trial rate is above the estimate, so tau is positive.": (
                        lambda d: -rate_tau(d)
                    ),
                    "That is delta, from the standard error. Tau needs a refit.": lambda d: (
                        (TRIAL_RATE - oxygen_fit(d).params["k"]) / oxygen_fit(d).stderr["k"]
                    ),
                },
                tolerance=0.01,  # allows reading it off the profile's table
            ),
        ],
        [
            "A profile holds one parameter. What does it do with the others?",
            "Fit `lambda x, A: oxygen(x, A, 1.3)`, and use that fit's RSS in the report's formula.",
        ],
        bottles,
    ),
    Exercise(
        "4.8",
        "Find the flaw: every replicate converged",
        [
            Choice(
                "converged_flaw",
                "D",
                {
                    "A": "More replicates would find the same wrong end more precisely.",
                    "B": "Another way of imitating the noise would meet the same trouble.",
                    "C": "They are the upper tail. Without them the interval is shorter still.",
                },
            ),
            Number(
                "sand_step_tau",
                step_tau,
                {
                    "That is the F ratio. Take its square root.": lambda d: step_tau(d) ** 2,
                    "The step can pass through the point on the slope. Leave it out of the wet "
                    "plateau.": partial(step_tau, is_wet=np.less_equal),
                    "The step can pass through the point on the slope. Leave it out of the dry "
                    "plateau.": partial(step_tau, is_dry=np.greater_equal),
                },
            ),
            Number(
                "sand_closing_level",
                step_level,
                {
                    "That leaves out one tail. An interval leaves out two.": (
                        partial(step_level, tails=1)
                    ),
                    "That is the share left outside. Subtract it from 1.": (
                        lambda d: 1 - step_level(d)
                    ),
                    "Give a fraction, and not a percentage.": lambda d: 100 * step_level(d),
                    "You used the normal distribution. Use Student's t.": (
                        lambda d: 2 * special.ndtr(step_tau(d)) - 1
                    ),
                },
            ),
        ],
        [
            "What does a solver do when RSS goes on falling, ever more slowly, as n grows?",
            "The step's RSS is the sum of the squares about each plateau's mean, as in section 4. "
            "Which point belongs to neither plateau?",
            "The interval closes if t is under tau's limit. The level at which they are equal is "
            "the share of Student's t between -tau and tau: use `student_t.cdf`.",
        ],
        Personal(
            fine_sand,
            rescaled("theta", noise=0.007),
            holds=step_is_plausible,
        ),
    ),
    Exercise(
        "4.9",
        "Written: what to tell the engineer",
        [],
        [
            "Which of the two intervals has looked at how well large values of n fit?",
            "What does the curve look like when n is huge, and which points could object?",
            "What would change if you used ln n? What would change if you measured at 22 cm?",
        ],
    ),
    Exercise(
        "4.10",
        "Challenge: a profile from scratch",
        [
            Function(
                "decay_interval",
                lambda x, y: ends(profile(decay_fit(x, y)), "k"),
                decay_data,
                {
                    "That is the linearised interval.": lambda x, y: ends(decay_fit(x, y), "k"),
                    "You kept c at its estimate. Refit it for every k.": decay_slice,
                    "You used 1.96. Use Student's t on N - 2 degrees of freedom.": (
                        partial(decay_ends, critical=1.96)
                    ),
                    "You used N - 1 degrees of freedom, but c counts as a parameter too.": (
                        decay_one_parameter
                    ),
                    "That is the shadow of the joint region. For one parameter, use t.": (
                        lambda x, y: decay_ends(
                            x, y, np.sqrt(2 * special.fdtri(2, len(x) - 2, 0.95))
                        )
                    ),
                },
                labels=BOTH_ENDS,
            )
        ],
        [
            "With k held, the model is a line through the origin in `g = np.exp(-k * x)`.",
            "The best c is `g @ y / (g @ g)`. That gives S_held. `minimize_scalar` finds S_min.",
            "The ends are where S_held = S_min + (t s)², with N - 2 degrees of freedom for both t "
            "and s. Call `brentq` on each side of the estimate.",
        ],
    ),
    Exercise(
        "4.11",
        "Challenge: profile a forecast",
        [
            Number(
                "day_ten_interval",
                lambda d: ends(profile(forecast_fit(d)), "D"),
                {
                    "That is the linearised interval for the forecast. Profile it.": (
                        lambda d: ends(forecast_fit(d), "D")
                    ),
                    "That is the interval for the ceiling, which day 10 has not reached.": (
                        lambda d: ends(profile(oxygen_fit(d)), "A")
                    ),
                    "You combined the ends of two separate intervals. Those pairs lie far outside "
                    "the joint region.": corner_forecasts,
                },
            )
        ],
        [
            "You can profile only a parameter. So make the forecast one.",
            "Call the forecast D. Solve D = A (1 - exp(-10 k)) for A, and put that in the model.",
            "Fit `D * (1 - np.exp(-k * x)) / (1 - np.exp(-10 * k))`, and profile it.",
        ],
        bottles,
    ),
]
