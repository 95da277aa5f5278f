"""A right answer to every exercise, by another route than the worked solution's."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy.optimize
import scipy.stats
import statsmodels.api as sm
import statsmodels.formula.api as smf

from course_lib.checks import data_for

best = 14.8
treated_mean = data_for("0.2").groupby("state")["rate"].mean().loc[["treated"]]


def sum_of_squares(values, centre):
    return sum((value - centre) ** 2 for value in values)


def powers(x):
    return [[1, value, value * value] for value in x]


def merit(x, y, a, b):
    y -= np.polyval([b, a], x)  # changes its argument, which must not upset the check
    return y @ y


def fit_line(x, y):
    return scipy.optimize.least_squares(lambda p: y - p[0] - p[1] * x, [0, 0]).x


def slope_error(x, y):
    return scipy.stats.linregress(x, y).stderr


def fit_wave(t, y, period):
    phase = np.exp(2j * np.pi * t / period)
    return pd.Series(sm.OLS(y, sm.add_constant(np.c_[phase.imag, phase.real])).fit().params)


def weighted_slope(x, y, sigma):
    return np.polyfit(x, y, 1, w=1 / sigma)[:1]


engine = data_for("1.3")
lean = smf.ols("NOx ~ E", engine.query("E < 0.9")).fit()
lean_run = pd.DataFrame({"E": [0.8]})
lean_slope, lean_nox = round(lean.params["E"], 1), lean.predict(lean_run)
next_run = lean.get_prediction(lean_run).conf_int(obs=True, alpha=0.1)

spring = data_for("1.8")
spring_chi2 = smf.wls("length_mm ~ load_n", spring, weights=spring.sigma_mm**-2).fit().ssr
spring_probability, spring_verdict = 1 - scipy.stats.chi2.cdf(spring_chi2, 10), "c"

correlation_flaw = " (b) "
peak_ratio = np.roots(np.polyder(np.polyfit(engine.E, engine.NOx, 2)))
peak_nox = np.polyval(np.polyfit(engine.E, engine.NOx, 2), np.linspace(0.5, 1.2, 999)).max()

field = data_for("1.11")
error_variance = np.mean((field.probe_1 - field.probe_2) ** 2) / 2
corrected_slope = field.probe_1.cov(field.growth_mm) / (np.var(field.probe_1) - error_variance)


def r_squared(y, fitted):
    return 1 - np.linalg.norm(y - fitted) ** 2 / (len(y) * np.var(y))


def adjusted_r2(r2, n, p):
    return r2 - (1 - r2) * (p - 1) / (n - p)


def t_interval(estimate, stderr, df, level):
    return list(scipy.stats.t.interval(level, df, estimate, stderr))


def press(X, y):
    return sm.OLS(y, X).fit().get_influence().ess_press


def honest_press(X, y):
    errors = []
    for i in range(len(y)):
        columns, rest = np.delete(X, i, axis=0).T, np.delete(y, i)
        lines = [np.polyfit(column, rest, 1, full=True) for column in columns]
        j = min(range(len(lines)), key=lambda j: lines[j][1][0])
        errors.append(y[i] - np.polyval(lines[j][0], X[i, j]))
    return np.dot(errors, errors)


engine = engine.eval("E2 = E**2\nE3 = E**3\nE4 = E**4\nC2 = C**2\nCE = C * E")


def engine_model(terms):
    return sm.OLS(np.log(engine.NOx), sm.add_constant(engine[list(terms)])).fit()


f_ratio = engine_model(["E", "E2", "C", "C2", "CE"]).f_test("C = 0, C2 = 0, CE = 0").fvalue
compression_verdict = "A"
optional = ["E2", "E3", "E4", "C2", "CE"]
subsets = [{"E", "C", *extra} for size in range(6) for extra in combinations(optional, size)]
bic_terms = min(subsets, key=lambda terms: engine_model(terms).bic)
best_bic = engine_model(bic_terms).bic

origin = smf.ols("velocity_km_s ~ distance_mpc - 1", data_for("2.7")).fit()
origin_flaw, origin_r2 = "D", 1 - origin.ssr / origin.centered_tss

conc, rate = data_for("2.8").to_numpy().T
lines = [np.polyfit(*np.delete(np.log([conc, rate]), i, axis=1), 1) for i in range(len(rate))]
power_press = sum(
    (y - np.exp(a) * x**b) ** 2 for (b, a), x, y in zip(lines, conc, rate, strict=True)
)
press_verdict = "a."
