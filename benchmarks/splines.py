"""Smoothing splines beside scipy, csaps and R, on simulated data. It needs Rscript."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from csaps import CubicSmoothingSpline
from scipy.interpolate import make_smoothing_spline

from benchmarks.timing import HEADER, compare, report, seconds, time_and_memory
from course_lib import stats

# R times the call itself: starting R and reading the file are not counted.
R_TIMER = """
d <- read.csv(commandArgs(TRUE)[1], header = FALSE); x <- d[[1]]; y <- d[[2]]
job <- function() {call}
calls <- ceiling(0.2 / max(system.time(job())[[3]], 0.001))
cat(min(replicate(3, system.time(for (k in 1:calls) job())[[3]])) / calls)
"""


def problem(n, cycles=2):
    rng = np.random.default_rng(n)
    x = rng.uniform(0, 10, n)
    return x, np.exp(-x / 8) * np.cos(2 * np.pi * cycles * x / 10) + rng.normal(0, 0.2, n)


def in_order(x, y):
    order = np.argsort(x)
    return x[order], y[order]


def seconds_in_r(call, x, y):
    with tempfile.TemporaryDirectory() as scratch:
        data, script = Path(scratch, "data.csv"), Path(scratch, "timer.R")
        np.savetxt(data, np.column_stack([x, y]), delimiter=",")
        script.write_text(R_TIMER.format(call=call))
        return float(subprocess.check_output(["Rscript", script, data], text=True))


def influence_by_csaps(x, y, lam):
    smooth = 1 / (1 + lam)
    full = CubicSmoothingSpline(x, y, smooth=smooth).spline
    curves = [full(x, r) for r in range(3)]
    for i in range(len(x)):
        rest = CubicSmoothingSpline(np.delete(x, i), np.delete(y, i), smooth=smooth).spline
        yield [np.sum((curves[r] - rest(x, r)) ** 2) for r in range(3)]


def time_against_scipy(n):
    x, y = in_order(*problem(n))
    compare(
        f"GCV fit, n = {n:,}; scipy",
        lambda: stats.fit_spline(x, y),
        lambda: make_smoothing_spline(x, y),
    )


def time_against_r(n, cycles=2, call="smooth.spline(x, y)"):
    x, y = problem(n, cycles)
    report(
        f"GCV fit, n = {n:,}, {cycles} cycles; R `{call}`",
        seconds(lambda: stats.fit_spline(x, y).leverage),  # R's fit includes the leverages
        seconds_in_r(call, x, y),
    )


def time_influence(n):
    x, y = in_order(*problem(n))
    lam = stats.fit_spline(x, y).lam
    compare(
        f"Fit and all three measures, n = {n:,}; csaps refits",
        lambda: stats.spline_influence(stats.fit_spline(x, y, lam=lam)),
        lambda: list(influence_by_csaps(x, y, lam)),
    )


def time_counts(n):
    x, y = problem(n)
    counts = np.random.default_rng(0).poisson(np.exp(1 + y))
    call = 'mgcv::gam(y ~ s(x, bs = "cr", k = 40), family = poisson)'
    report(
        f"Counts, n = {n:,}; R `mgcv::gam`, 40 knots",
        seconds(lambda: stats.fit_spline(x, counts, family="poisson")),
        seconds_in_r(call, x, counts),
    )


def diagnose(n, cycles):
    stats.spline_influence(stats.fit_spline(*problem(n, cycles)))


def resist(n):
    stats.fit_robust_spline(*problem(n))


def choose_again(n):
    stats.lambda_influence(stats.fit_spline(*problem(n)))


def main():
    for n, cycles in (10_000, 2), (100_000, 2), (1_000_000, 2), (100_000, 500):
        time_and_memory(f"Fit and influence, n = {n:,}, {cycles} cycles", diagnose, n, cycles)
    time_and_memory("Robust fit, n = 100,000", resist, 100_000)
    time_and_memory("Influence on lambda, n = 100,000", choose_again, 100_000)
    print(HEADER)
    for n in 100, 1000:
        time_against_scipy(n)
    for n in 100, 1000, 100_000:
        time_against_r(n)
    time_against_r(20_000, 200, "smooth.spline(x, y, all.knots = TRUE)")
    for n in 100, 1000:
        time_influence(n)
    for n in 100, 10_000:
        time_counts(n)


if __name__ == "__main__":
    main()
