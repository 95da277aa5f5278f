"""Linear fits against statsmodels, 60-digit arithmetic and refitting."""

import dataclasses
import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
from numpy.testing import assert_allclose

from course_lib import stats


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(9, 40), rng.integers(1, 6)
    X = rng.normal(size=(n, k)) + rng.normal(size=k)
    return X, X @ rng.normal(size=k) + rng.normal(size=n), rng.uniform(0.2, 5, n)


def exact_solution(design, y):
    with mpmath.workdps(120):
        A, b = mpmath.matrix(design), mpmath.matrix(list(y))
        inverse = (A.T * A) ** -1
        params = inverse * A.T * b
        variance = mpmath.norm(b - A * params) ** 2 / (A.rows - A.cols)
        stderr = [mpmath.sqrt(variance * inverse[j, j]) for j in range(A.cols)]
        return np.array(list(params), float), np.array(stderr, float)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_weighted_fit_agrees_with_statsmodels(seed, intercept):
    X, y, w = random_problem(seed)
    design = sm.add_constant(X) if intercept else X
    fit, peer = stats.fit_linear(X, y, weights=w, intercept=intercept), sm.WLS(y, design, w).fit()
    pairs = {
        "params": "params", "stderr": "bse", "t_ratios": "tvalues", "p_values": "pvalues",
        "rss": "ssr", "r2": "rsquared", "adj_r2": "rsquared_adj", "aic": "aic", "bic": "bic",
        "fitted": "fittedvalues", "residuals": "resid",
    }  # fmt: skip
    for ours, theirs in pairs.items():
        assert_allclose(getattr(fit, ours), getattr(peer, theirs), rtol=1e-8, err_msg=ours)
    assert_allclose(fit.covariance, peer.cov_params())
    assert_allclose(fit.interval(0.9), peer.conf_int(0.1))
    prediction = peer.get_prediction(design, weights=np.full(len(y), 2.0))
    assert_allclose(fit.band(X)[["lower", "upper"]], prediction.conf_int())
    band = fit.band(X, kind="prediction", weight=2)
    assert_allclose(band[["lower", "upper"]], prediction.conf_int(obs=True))


@pytest.mark.parametrize("seed", range(5))
def test_diagnostics_equal_real_refits(seed):
    X, y, w = random_problem(seed)
    fit = stats.fit_linear(X, y, weights=w)
    for i in range(len(y)):
        others = np.arange(len(y)) != i
        refit = stats.fit_linear(X[others], y[others], weights=w[others]).predict(X)
        assert fit.deleted_residuals[i] == pytest.approx(y[i] - refit[i])
        shift = w @ (refit - fit.fitted) ** 2
        assert fit.cooks_distance[i] == pytest.approx(shift / (fit.p * fit.sigma**2))
    root = np.sqrt(w)
    peer = sm.OLS(root * y, root[:, None] * sm.add_constant(X)).fit().get_influence()
    assert_allclose(fit.leverage, peer.hat_matrix_diag)
    assert_allclose(fit.standardised_residuals, peer.resid_studentized_internal)
    assert fit.press == pytest.approx(peer.ess_press)


@pytest.mark.parametrize("seed", range(10))
def test_row_order_and_units_do_not_matter(seed):
    X, y, w = random_problem(seed)
    rng = np.random.default_rng(seed)
    order, units = rng.permutation(len(y)), 10.0 ** rng.integers(-40, 40, X.shape[1])
    fit = stats.fit_linear(X, y, weights=w)
    other = stats.fit_linear(X[order] * units, y[order] * 1e-20, weights=w[order] * 1e9)
    assert_allclose(other.params * np.r_[1, units] * 1e20, fit.params, rtol=1e-9)
    assert_allclose(other.t_ratios, fit.t_ratios, rtol=1e-9)
    assert_allclose(other.residuals * 1e20, fit.residuals[order], atol=1e-10)


def test_timestamps():
    x = 1.8e9 + 600 * np.arange(8)
    y = [10.1, 10.9, 12.2, 12.8, 14.1, 15.2, 15.8, 17.1]
    for fit in stats.fit_linear(x, y), stats.fit_polynomial(x, y, 1):
        assert_allclose(fit.params, [-2992847.10952381, 0.001662698412698413], rtol=1e-13)
        assert_allclose(fit.stderr, [83401.43010223137, 4.6334073778140065e-05], rtol=1e-13)
        assert fit.rss == pytest.approx(0.19476190476190366, rel=1e-13)


@pytest.mark.parametrize("y_offset", [0, 1e12])
@pytest.mark.parametrize("x_offset", [0, 2000, 1.8e9, -1e13])
@pytest.mark.parametrize("degree", [1, 2, 4])
def test_huge_offsets(degree, x_offset, y_offset):
    rng = np.random.default_rng(degree)
    x, y = x_offset + rng.uniform(0, 50, 20), y_offset + rng.normal(size=20)
    with mpmath.workdps(120):
        design = [[mpmath.mpf(value) ** k for k in range(degree + 1)] for value in x]
    params, stderr = exact_solution(design, y)
    fits = [stats.fit_polynomial(x, y, degree)] + [stats.fit_linear(x, y)] * (degree == 1)
    for fit in fits:
        assert_allclose(fit.params, params, rtol=1e-10)
        assert_allclose(fit.stderr, stderr, rtol=1e-10)
        assert_allclose(fit.predict(x), fit.fitted, rtol=1e-10, atol=1e-10)


def test_large_residuals_keep_their_digits():
    x = np.arange(21.0)
    X = x[:, None] ** np.arange(1, 6)
    sixth_difference = np.zeros(21)
    sixth_difference[7:14] = [1, -6, 15, -20, 15, -6, 1]  # orthogonal to every quintic
    fit = stats.fit_linear(X, 1 + X.sum(axis=1) + 1e6 * sixth_difference)
    assert_allclose(fit.params, 1, rtol=1e-8)


def test_no_intercept_labels_its_r2():
    x, y = np.arange(11, 17), [50.2, 49.1, 50.8, 49.5, 50.4, 49.9]
    fit = stats.fit_linear(x, y, intercept=False)
    assert_allclose([*fit.params, *fit.stderr], [3.6446444644464444, 0.20524869530429316])
    assert_allclose([fit.rss, fit.r2], [234.01563456345644, 0.9843905389931332])
    assert fit.r2_kind == "uncentred"
    assert "uncentred R² = 0.98439" in repr(fit)
    default = stats.fit_linear(x, y)
    assert (default.r2_kind, list(default.params.index)) == ("centred", ["intercept", "x"])
    assert 1 - fit.rss / default.tss == pytest.approx(-121.62828012058895)


@pytest.mark.parametrize("value", [0.1, 0.0, -1e9 / 3])
@pytest.mark.parametrize("weights", [None, [1, 2, 3, 0.1, 5, 6, 7]])
def test_constant_y(value, weights):
    fit = stats.fit_linear([1, 2, 4, 7, 11, 16, 23], [value] * 7, weights=weights)
    assert fit.params.tolist() == [value, 0]
    assert np.isnan([fit.r2, fit.adj_r2, fit.aic, *fit.p_values]).all()
    assert "y does not vary" in repr(fit)


def test_exact_data_have_no_p_values():
    x = np.linspace(0, 1, 9)
    fit = stats.fit_polynomial(x, 0.3 + 0.7 * x, 2)
    assert (fit.rss, fit.r2) == (0, 1)
    assert fit.p_values.isna().all()
    assert "The fit is exact" in repr(fit)


def test_no_degrees_of_freedom():
    fit = stats.fit_polynomial([0, 1, 3], [1, 2, 10], 2)
    assert_allclose(fit.params, [1, 0, 1], atol=1e-14)
    assert np.isnan([*fit.stderr, fit.sigma, fit.press, fit.adj_r2, *fit.cooks_distance]).all()
    assert fit.interval().to_numpy().tolist() == [[-np.inf, np.inf]] * 3
    assert fit.band(2)["upper"].item() == np.inf
    assert "No degrees of freedom" in repr(fit)
    with pytest.raises(ValueError, match="3 usable rows but the model has 4 parameters"):
        stats.fit_polynomial([0, 1, 3], [1, 2, 10], 3)


def test_weights_are_inverse_variances():
    x, y, w = np.arange(1, 7), [1.0, 2.4, 2.7, 4.6, 4.2, 7.5], [100, 25, 25, 4, 4, 1]
    fit = stats.fit_linear(x, y, weights=w)
    assert_allclose(fit.params, [0.07025920387381611, 0.9701452681051058], rtol=1e-12)
    assert_allclose(fit.stderr, [0.26135549833982813, 0.1318226975629379], rtol=1e-12)
    assert np.isnan(fit.chi2)
    known = stats.fit_polynomial(x, y, 1, weights=w, absolute_sigma=True)
    assert_allclose(known.stderr, [0.14917466214558006, 0.07524083670319914], rtol=1e-12)
    assert known.chi2 == pytest.approx(12.27815602079327)
    assert known.chi2_probability == pytest.approx(scipy.stats.chi2.sf(12.27815602079327, 4))
    assert_allclose(known.interval()["upper"], known.params + 1.959963984540054 * known.stderr)
    assert_allclose(known.p_values, 2 * scipy.stats.norm.sf(abs(known.t_ratios)))
    likelihood = scipy.stats.norm.logpdf(known.residuals, scale=np.power(w, -0.5)).sum()
    assert known.aic == pytest.approx(-2 * likelihood + 4)
    assert "χ² = 12.278" in repr(known)


def test_zero_weight_is_deletion():
    X, y, w = random_problem(3)
    w[0], X[0], y[0] = 0, 1e15, -1e15
    fit, deleted = stats.fit_linear(X, y, weights=w), stats.fit_linear(X[1:], y[1:], weights=w[1:])
    for name in "params", "stderr", "df", "r2", "press", "bic":
        assert_allclose(getattr(fit, name), getattr(deleted, name), err_msg=name)


def test_collinear_columns_are_named():
    c, y = np.arange(5.0, 35, 5), [2.1, 2.9, 4.2, 4.8, 6.1, 7.0]
    with pytest.raises(ValueError, match="f is a linear combination of the intercept and c,"):
        stats.fit_linear({"c": c, "other": np.cos(c), "f": 32 + 1.8 * c}, y)
    fit = stats.fit_linear({"c": c}, y)
    assert_allclose(fit.params, [1.0466666666666669, 0.1982857142857143])
    assert_allclose(fit.stderr, [0.15229461840016154, 0.00782112958767536])


@pytest.mark.parametrize("n", [8, 300, 50_000])
@pytest.mark.parametrize("seed", range(5))
def test_every_kind_of_collinearity(seed, n):
    rng = np.random.default_rng(seed)
    a, b, y = rng.normal(size=(3, n))
    group = np.arange(n) % 3
    designs = [
        {"a": a, "last": a},
        {"a": a, "b": 1e-6 * b, "last": 0.3 * a - 0.7 * b + 5},
        {"seconds": 1.8e9 + 3600 * a, "last": a},
        {"seconds": 1.8e9 + a, "last": (1.8e9 + a) / 86400},
        {"c": a.astype("float32"), "last": (32 + 1.8 * a).astype("float32")},
        {"first": group == 0, "second": group == 1, "last": group == 2},
    ]
    for X in designs:
        with pytest.raises(ValueError, match="last is a linear combination"):
            stats.fit_linear(X, y)
        assert np.isnan(stats.all_subsets(X, y)["rss"].iloc[-1])
    assert stats.fit_linear({"a": a, "near": a + 1e-9 * b}, y).p == 3


@pytest.mark.parametrize("x", [[2, 2, 2, 2], [0, 0, 0, 0], [0.3, 0.1 + 0.2, 0.3, 0.3]])
def test_constant_x(x):
    with pytest.raises(ValueError, match="x is constant"):
        stats.fit_linear(x, [1, 2, 3, 5])
    with pytest.raises(ValueError, match="x is constant"):
        stats.fit_polynomial(x, [1, 2, 3, 5], 1)


@pytest.mark.parametrize("distinct", range(2, 9))
def test_degree_needs_distinct_x(distinct):
    rng = np.random.default_rng(distinct)
    x, y = np.tile(rng.normal(size=distinct), 4), rng.normal(size=4 * distinct)
    assert stats.fit_polynomial(x, y, distinct - 1).df == 3 * distinct
    with pytest.raises(ValueError, match=f"use degree {distinct - 1} or lower"):
        stats.fit_polynomial(x, y, distinct)


def test_predict_matches_columns_by_name():
    X, y, _ = random_problem(0)
    table = pd.DataFrame(X[:, :2], columns=["a", "b"])
    fit = stats.fit_linear(table, y)
    assert_allclose(fit.predict(table[["b", "a"]].assign(extra="text")), fit.fitted)
    for one_case in X[0, :2], table.iloc[0][["b", "a"]], {"a": X[0, 0], "b": [X[0, 1]]}:
        assert_allclose(fit.predict(one_case), fit.fitted[:1])
    with pytest.raises(ValueError, match="no column b"):
        fit.predict({"a": [1]})
    with pytest.raises(ValueError, match="3 columns"):
        fit.predict([[1, 2, 3]])
    assert stats.fit_linear([1, 2, 3], [2, 4, 6]).predict(10) == pytest.approx(20)
    assert_allclose(stats.fit_linear(table[[]], y).predict(table), np.full(len(y), y.mean()))


def test_a_fit_is_frozen_and_can_be_stored():
    fit = stats.fit_polynomial([0, 1, 2, 4], [1, 2, 2, 5], 1)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.residuals = None
    params, shown = fit.params, repr(fit)
    params[:] = 0
    assert repr(fit) == shown
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_names_stay_text_in_the_display():
    html = stats.fit_linear({"<b>$x$": [0, 1, 2, 4]}, [1, 2, 2, 5])._repr_html_()
    assert "&lt;b&gt;<span>$</span>x<span>$</span>" in html
