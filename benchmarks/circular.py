"""Circular regression beside the loops that a user would write, on simulated data."""

import numpy as np
import scipy.optimize
import scipy.stats

from benchmarks.timing import HEADER, compare, report, seconds, time_and_memory
from course_lib import stats
from course_lib.stats import circular


def design(n):
    return np.arange(n) * 2 * np.pi / n


def newton_fit(x, y):
    """Newton's method in alpha and beta together, from beta = 1. It finds the nearest peak only."""
    alpha, beta, squares = np.arctan2(np.sin(y - x).sum(), np.cos(y - x).sum()), 1.0, x * x
    for _ in range(50):
        e = y - alpha - beta * x
        sin, cos = np.sin(e), np.cos(e)
        c, cx, cxx, s, sx = cos.sum(), cos @ x, cos @ squares, sin.sum(), sin @ x
        step = (c * sx - cx * s) / (c * cxx - cx * cx)
        alpha, beta = alpha + (s - cx * step) / c, beta + step
        if abs(step) < 1e-8:
            break
    w = c / len(x)
    if w < 0.53:
        return alpha, beta, 2 * w + w**3 + 5 * w**5 / 6
    return (
        alpha,
        beta,
        -0.4 + 1.39 * w + 0.43 / (1 - w) if w < 0.85 else 1 / (w * (1 - w) * (3 - w)),
    )


def minimize_fit(x, y):
    start = np.arctan2(np.sin(y - x).sum(), np.cos(y - x).sum()), 1.0
    return scipy.optimize.minimize(lambda p: -np.cos(y - p[0] - p[1] * x).sum(), start).x


def grid_fit(x, y):
    """A global search from scipy: a grid like the course's, a polish, then kappa and alpha."""
    beta = scipy.optimize.brute(lambda b: -abs(np.exp(1j * (y - b * x)).sum()), [(-4, 4)], Ns=44)
    return beta, scipy.stats.vonmises.fit(y - beta * x, fscale=1)


def loop(fit, x, kappa, replicates):
    rng = np.random.default_rng(1)
    return [fit(x, 4 + x + rng.vonmises(0, kappa, len(x))) for _ in range(replicates)]


def simulate(n, kappa, replicates):
    return stats.simulate_circular(design(n), 4, 1, kappa, replicates, unit="radians", rng=1)


def time_simulation(n, kappa, replicates):
    ours = seconds(lambda: simulate(n, kappa, replicates))
    job = f"{replicates:,} replicates, n = {n:,}, kappa = {kappa}"
    newton = seconds(lambda: loop(newton_fit, design(n), kappa, replicates))
    report(f"{job}; Newton loop", ours, newton)
    sample = seconds(lambda: loop(minimize_fit, design(n), kappa, replicates // 50))
    report(f"{job}; `minimize` loop (a fiftieth, scaled)", ours, 50 * sample)


def time_fit(n):
    rng = np.random.default_rng(n)
    x = rng.uniform(0, 2 * np.pi, n)
    y = (4 + x + rng.vonmises(0, 3, n)) % (2 * np.pi)
    compare(
        f"`fit_circular`, n = {n:,}; scipy's `brute` and `vonmises.fit`",
        lambda: stats.fit_circular(x, y, unit="radians"),
        lambda: grid_fit(x, y),
    )


def time_kappa(n):
    angles = circular.sample(1, 3, n, unit="radians", rng=n)
    compare(
        f"`circular.kappa`, n = {n:,}; `scipy.stats.vonmises.fit`",
        lambda: circular.kappa(angles, unit="radians"),
        lambda: scipy.stats.vonmises.fit(angles, fscale=1),
    )


if __name__ == "__main__":
    print(HEADER)
    for case in (30, 3, 10_000), (30, 1, 10_000), (300, 3, 1000):
        time_simulation(*case)
    for n in 30, 300, 100_000:
        time_fit(n)
    for n in 30, 100_000:
        time_kappa(n)
    time_and_memory("A million replicates of n = 30", simulate, 30, 3, 1_000_000)
