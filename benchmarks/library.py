"""The library beside statsmodels and pandas, on simulated data."""

import multiprocessing
import resource
import tempfile
import time
import timeit
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

from course_lib import datasets, stats


def problem(n, k):
    rng = np.random.default_rng(n + k)
    X = pd.DataFrame(rng.normal(size=(n, k))).add_prefix("x")
    return X, X["x0"] + rng.normal(size=n)


def seconds(job):
    """The best of five timings, or the only one if the job is slow."""
    timer = timeit.Timer(job)
    calls, first = timer.autorange()
    return (first if first > 5 else min(first, *timer.repeat(4, calls))) / calls


def compare(job, ours, peer):
    ours, peer = seconds(ours), seconds(peer)
    print(f"| {job} | {1e3 * ours:,.2f} | {1e3 * peer:,.2f} | {peer / ours:.1f} |", flush=True)


def our_summary(fit):
    return fit.params, fit.stderr, fit.r2, fit.interval()


def peer_summary(y, design):
    fit = sm.OLS(y, design).fit()
    return fit.params, fit.bse, fit.rsquared, fit.conf_int()


def subsets_by_statsmodels(X, y):
    design, y = sm.add_constant(X.to_numpy()), y.to_numpy()
    variance, terms, rows = sm.OLS(y, design).fit().scale, range(1, design.shape[1]), []
    for size in range(len(terms) + 1):
        for subset in combinations(terms, size):
            fit = sm.OLS(y, design[:, [0, *subset]]).fit()
            cp = fit.ssr / variance - len(y) + 2 * (size + 1)
            press = fit.get_influence().ess_press
            rows.append(
                (subset, fit.ssr, fit.rsquared, fit.rsquared_adj, press, cp, fit.aic, fit.bic)
            )
    return pd.DataFrame(rows)


def time_fit(n, k):
    X, y = problem(n, k)
    compare(
        f"`fit_linear`, {n:,} rows, {k} terms",
        lambda: our_summary(stats.fit_linear(X, y)),
        lambda: peer_summary(y, sm.add_constant(X)),
    )


def time_polynomial(n):
    X, y = problem(n, 1)
    compare(
        f"`fit_polynomial`, {n:,} rows, degree 4",
        lambda: our_summary(stats.fit_polynomial(X["x0"], y, 4)),
        lambda: peer_summary(y, np.vander(X["x0"], 5)),
    )


def time_subsets(n, k):
    X, y = problem(n, k)
    compare(
        f"`all_subsets`, {n:,} rows, {k} terms",
        lambda: stats.all_subsets(X, y),
        lambda: subsets_by_statsmodels(X, y),
    )


def time_reading(n):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "table.csv")
        problem(n, 5)[0].round(4).to_csv(file, index=False)
        compare(
            f"`read_table`, {n:,} rows (peer: `read_csv`)",
            lambda: datasets.read_table(file),
            lambda: pd.read_csv(file),
        )


def at_the_limit(n, k):
    X, y = problem(n, k)
    start = time.perf_counter()
    stats.all_subsets(X, y)
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"all_subsets, {n:,} rows, {k} terms: {elapsed:.1f} s, peak {peak / 1e3:.0f} MB on Linux")


def main():
    for size in (100, 20), (4096, 20), (100_000, 15):
        process = multiprocessing.get_context("spawn").Process(target=at_the_limit, args=size)
        process.start()
        process.join()
    print("| Job | Course, ms | Peer, ms | Ratio |\n|---|---|---|---|")
    for size in (30, 2), (10_000, 10), (1_000_000, 10):
        time_fit(*size)
    for n in 30, 100_000:
        time_polynomial(n)
    for size in (12, 5), (100, 15), (1000, 15):
        time_subsets(*size)
    for n in 100, 100_000:
        time_reading(n)


if __name__ == "__main__":
    main()
