"""NIST's certified linear problems."""

import re

import numpy as np
import pytest

from course_lib import stats

POLYNOMIALS = ["Norris", "Pontius", "Filip", *(f"Wampler{k}" for k in range(1, 6))]


def read_problem(folder, name):
    file = folder / "nist" / "linear" / f"{name}.dat"
    text = file.read_text()
    params, stderr = np.array(re.findall(r"^\s*B\d+ +(\S+) +(\S+)\s*$", text, re.M), float).T
    sigma = float(re.search(r"Standard Deviation +(\S+)", text)[1])
    r2 = float(re.search(r"R-Squared +(\S+)", text)[1])
    return np.loadtxt(file, skiprows=60), np.r_[params, stderr, sigma, r2], len(params)


def correct_digits(fit, certified):
    found = np.r_[fit.params, fit.stderr, fit.sigma, fit.r2]
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(error.max(), 1e-15))


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_polynomials_in_any_row_order(reference_data, name):
    data, certified, p = read_problem(reference_data, name)
    for seed in range(10):
        y, x = np.random.default_rng(seed).permutation(data).T
        assert correct_digits(stats.fit_polynomial(x, y, p - 1), certified) >= 7


@pytest.mark.parametrize("name", [*POLYNOMIALS, "Longley", "NoInt1", "NoInt2"])
def test_explicit_columns(reference_data, name):
    data, certified, p = read_problem(reference_data, name)
    X = data[:, 1:] ** np.arange(1, p) if name in POLYNOMIALS else data[:, 1:]
    fit = stats.fit_linear(X, data[:, 0], intercept=not name.startswith("NoInt"))
    assert correct_digits(fit, certified) >= 7
