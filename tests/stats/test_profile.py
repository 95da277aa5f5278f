"""Profiles, curvature and reparameterisation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit, minimize_scalar

from course_lib import datasets, stats
from tests.stats.nonlinear_examples import (
    FORMULAS,
    GENTLE,
    STEEP,
    bod_fit,
    enzyme,
    puromycin,
    puromycin_fit,
    vg4,
)


def test_published_intervals_and_curvatures():
    for fit, ends, curvatures in [
        (puromycin_fit(), [[197.302, 229.289], [0.046920, 0.086157]], [0.2121, 0.0920]),
        (bod_fit(), [[14.0494, 38.4562], [0.131398, 1.80817]], [3.499, 0.486]),
    ]:
        assert_allclose(stats.profile(fit).interval(), ends, 1e-5)
        found = stats.curvature(fit)
        assert_allclose([found.parameter_effects, found.intrinsic], curvatures, 1e-3)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize("known", [False, True])
def test_a_linear_model_has_the_usual_intervals(level, known):
    x, y = puromycin()
    options = {"weights": 1 / y, "absolute_sigma": known}
    fit = stats.fit_nonlinear(lambda x, a, b, c: a + b * x + c * x**2, x, y, [1, 1, 1], **options)
    found = stats.profile(fit)
    assert_allclose(
        found.interval(level), stats.fit_polynomial(x, y, 2, **options).interval(level), 1e-6
    )
    for curve in found.curves.values():
        assert_allclose(curve["tau"], curve["delta"], atol=1e-4)
    assert stats.curvature(fit).parameter_effects < 1e-5


def test_tau_and_trace_against_the_closed_form():
    (x, y), fit = puromycin(), puromycin_fit()
    curve = stats.profile(fit).curves["K"]
    shape = x / (curve["K"].to_numpy()[:, None] + x)
    best = shape @ y / (shape**2).sum(axis=1)
    rise = ((y - best[:, None] * shape) ** 2).sum(axis=1) - fit.rss
    assert_allclose(curve["Vm"], best, 1e-5)
    assert_allclose(curve["tau"] ** 2, rise / fit.sigma**2, atol=1e-6)
    assert_allclose(curve["tau"].iloc[[0, -1]], np.array([-1, 1]) * fit.multiplier(0.99), 1e-4)


@pytest.mark.parametrize("own", [False, True])
def test_a_steep_sand_has_no_upper_limit_for_n(own):
    fit = (
        stats.fit_nonlinear(vg4, *STEEP, [0.04, 0.42, 0.05, 2])
        if own
        else stats.fit_retention(*STEEP)
    )
    found = stats.profile(fit)
    assert_allclose(found.interval().loc["n"], [3.879564734847212, np.inf], 1e-6)
    assert_allclose(found.interval().loc["alpha", "lower"], 0.03285300201938994, 1e-6)
    assert_allclose(found.curves["n"]["tau"].iloc[-1], 1.5548807394186477, 1e-5)
    inverse = stats.profile(stats.reparameterise(fit, "n", lambda n: 1 / n, "width"))
    assert_allclose(inverse.interval().loc["width"], [0, 1 / 3.879564734847212], 1e-6)


def test_bod_opens_at_a_higher_level():
    ends = stats.profile(bod_fit()).interval(0.99)
    assert ends.loc["k", "upper"] == np.inf and ends.loc["A", "upper"] == np.inf


@pytest.mark.parametrize("own", [False, True])
def test_a_fit_at_a_limit_still_has_a_lower_end(own):
    h, theta = STEEP[0], STEEP[1].copy()
    theta[4], theta[6] = 0.39, 0.04
    start = [0.04, 0.42, 0.05, 2]
    fit = stats.fit_nonlinear(vg4, h, theta, start) if own else stats.fit_retention(h, theta)
    lower, upper = stats.profile(fit).interval().loc["n"]
    held = curve_fit(lambda h, *b: vg4(h, *b, lower), h, theta, [0.05, 0.38, 0.035])[0]
    rise = np.sum((theta - vg4(h, *held, lower)) ** 2) - fit.rss
    assert upper == np.inf
    assert_allclose(np.sqrt(rise) / fit.sigma, fit.multiplier(), 1e-4)


@pytest.mark.parametrize("model", FORMULAS)
@pytest.mark.parametrize("data", [GENTLE, datasets.load("soil_silt_loam").to_numpy().T])
def test_every_retention_model_has_sound_ends(model, data):
    fit = stats.fit_retention(*data, model)
    found = stats.profile(fit)
    ends = found.interval()
    assert not found.improved
    assert ((ends["lower"] <= fit.params) & (fit.params <= ends["upper"])).all()
    for curve in found.curves.values():
        rows = curve[curve.abs().max(axis=1, skipna=True) < 100].iloc[::9].to_numpy()
        for *params, tau, _ in rows:
            rise = np.sum((data[1] - FORMULAS[model](data[0], *params)) ** 2) - fit.rss
            assert_allclose(tau**2, rise / fit.sigma**2, atol=1e-5)


def test_a_better_optimum_is_announced():
    def wave(t, rate):
        return np.sin(rate * t)

    t = np.linspace(0, 6, 7)
    y = wave(t, 1.9) * 0.3 + np.random.default_rng(1).normal(0, 0.05, 7)
    fit = stats.fit_nonlinear(wave, t, y, [0.9])
    found = stats.profile(fit)
    assert found.improved and found.fit.rss < fit.rss and "better optimum" in repr(found)
    rate = found.fit.params["rate"]
    check = minimize_scalar(
        lambda b: np.sum((y - wave(t, b)) ** 2), bounds=(rate - 0.1, rate + 0.1)
    )
    assert_allclose(rate, check.x, atol=1e-4)


def test_reparameterising_equals_fitting_the_new_form():
    changed = stats.reparameterise(puromycin_fit(), "K", np.log, "log_K")
    direct = stats.fit_nonlinear(
        lambda x, Vm, log_K: enzyme(x, Vm, np.exp(log_K)), *puromycin(), [200, -2]
    )
    for result in (
        lambda fit: fit.interval(),
        lambda fit: stats.profile(fit).interval(),
        lambda fit: stats.bootstrap(fit, 50, rng=1).estimates,
        lambda fit: stats.curvature(fit).summary().table,
        lambda fit: stats.curvature(fit).parameter_effects,
    ):
        assert_allclose(result(changed), result(direct), 1e-4)
    assert_allclose(
        stats.curvature(changed).intrinsic, stats.curvature(puromycin_fit()).intrinsic, 1e-5
    )


def test_retention_curvature_is_in_the_named_parameters():
    own, built_in = (
        stats.fit_nonlinear(vg4, *GENTLE, [0.04, 0.42, 0.05, 2]),
        stats.fit_retention(*GENTLE),
    )
    assert_allclose(*(stats.curvature(fit).summary().table for fit in (own, built_in)), 1e-3)


def test_bias_and_skewness_match_a_simulation():
    fit = puromycin_fit()
    found, simulated = (
        stats.curvature(fit),
        stats.bootstrap(fit, 200_000, method="parametric", rng=0),
    )
    assert_allclose(found.bias, simulated.bias, 0.2)
    assert_allclose(found.skewness, simulated.estimates.skew(), atol=0.02)


def test_a_profile_changes_to_a_lower_valley():
    fit = stats.fit_retention(*STEEP)
    curve = stats.profile(fit).curves["alpha"]
    alpha, n = curve["alpha"].to_numpy(), np.geomspace(2, 1e5, 3000)[:, None]
    for held, tau in zip(alpha, curve["tau"], strict=True):
        shape = vg4(STEEP[0], 0, 1, held, n)
        correlation = np.mean((shape - shape.mean(1, keepdims=True)) * STEEP[1], 1) / shape.std(1)
        rss = fit.n * (STEEP[1].var() - correlation.max() ** 2)
        assert_allclose(tau**2, (rss - fit.rss) / fit.sigma**2, atol=5e-3)


@pytest.mark.parametrize("bounds", [None, (0, [1, 1, np.inf, np.inf])])
@pytest.mark.parametrize("seed", range(8, 16))
def test_own_function_and_built_in_model_agree_on_steep_sands(seed, bounds):
    h, truth = STEEP[0], stats.fit_retention(*STEEP)
    theta = truth.fitted + np.random.default_rng(seed).normal(0, 0.012, len(h))
    own = stats.fit_nonlinear(vg4, h, theta, truth.params, bounds=bounds)
    fits = own, stats.fit_retention(h, theta)
    assert_allclose(*(fit.params for fit in fits), 1e-3)
    assert_allclose(*(stats.profile(fit).interval() for fit in fits), 1e-3)
