"""Linear fits beside statsmodels, on simulated data."""

from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.timing import HEADER, compare, time_and_memory
from course_lib import stats


def problem(n, k):
    rng = np.random.default_rng(n + k)
    X = pd.DataFrame(rng.normal(size=(n, k))).add_prefix("x")
    return X, X["x0"] + rng.normal(size=n)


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


def search(n, k):
    stats.all_subsets(*problem(n, k))


def main():
    for n, k in (100, 20), (4096, 20), (100_000, 15):
        time_and_memory(f"all_subsets, {n:,} rows, {k} terms", search, n, k)
    print(HEADER)
    for size in (30, 2), (10_000, 10), (1_000_000, 10):
        time_fit(*size)
    for n in 30, 100_000:
        time_polynomial(n)
    for size in (12, 5), (100, 15), (1000, 15):
        time_subsets(*size)


if __name__ == "__main__":
    main()
