"""Fit a model that is linear in its parameters."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from course_lib.stats.basis import Basis, CentredTerms, ChebyshevTerms, central_values
from course_lib.stats.inputs import Columns, Matrix, Vector, as_observations, require_variation
from course_lib.stats.linear_fit import LinearFit
from course_lib.stats.solve import DependentColumn, rounding_blur, solve

MAX_TERMS = 2000
MAX_DEGREE = 30


def fit_linear(
    X: Columns,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    intercept: bool = True,
    absolute_sigma: bool = False,
) -> LinearFit:
    """Fit y = b0 + b1 x1 + b2 x2 + ... by minimising the sum of w (y - fitted)².

    X is a DataFrame, a dict of columns, an array with a column a term, or a single column.
    Weights are inverse variances, 1 / sigma², and a case with weight 0 takes no part. Only their
    ratios matter, unless `absolute_sigma=True` says that the sigmas are known.

    >>> fit = fit_linear({"hours": [1, 2, 3, 4]}, [3.1, 4.9, 7.2, 8.8])
    >>> fit.params.round(2).to_dict()
    {'intercept': 1.15, 'hours': 1.94}
    """
    terms, response, w = as_observations(X, y, weights, absolute_sigma)
    if intercept and "intercept" in terms.names:
        raise ValueError("X has a column named intercept: drop it, or pass intercept=False.")
    if not (terms.names or intercept):
        raise ValueError("X has no columns and intercept is False: give something to fit.")
    if len(terms.names) > MAX_TERMS:
        raise ValueError(f"X has {len(terms.names)} columns: give at most {MAX_TERMS}.")
    centre = central_values(terms.values, w) if intercept else np.zeros(len(terms.names))
    basis = CentredTerms(terms.names, centre, intercept)
    Z = basis.columns(terms.values)
    blur = rounding_blur(
        _weighted(terms.values, w), terms.precision, _weighted(Z[:, int(intercept) :], w)
    )
    try:
        return _fit(basis, Z, np.append([0.0] * intercept, blur), response, w, absolute_sigma)
    except DependentColumn as column:
        raise ValueError(_describe_dependence(column, basis)) from None


def fit_polynomial(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    *,
    weights: ArrayLike | None = None,
    absolute_sigma: bool = False,
) -> LinearFit:
    """Fit y = b0 + b1 x + b2 x² + ... up to x to the power `degree`. Options as in `fit_linear`.

    >>> fit = fit_polynomial([0, 1, 2, 3, 4], [1.1, 1.9, 5.2, 9.8, 17.1], 2)
    >>> fit.params.round(2).to_dict()
    {'intercept': 1.08, 'x': -0.1, 'x^2': 1.02}
    """
    if not (isinstance(degree, Integral) and 0 <= degree <= MAX_DEGREE):
        raise ValueError(f"degree is {degree!r}: give a whole number from 0 to {MAX_DEGREE}.")
    terms, response, w = as_observations(x, y, weights, absolute_sigma)
    if len(terms.names) != 1:
        raise ValueError(f"x has {len(terms.names)} columns: give one, or use fit_linear.")
    used = terms.values[w > 0]
    if degree:
        require_variation(used, terms.names[0])
    low, high = used.min(), used.max()
    basis = ChebyshevTerms(terms.names, (low + high) / 2, (high - low) / 2 or 1.0, degree)
    Z = basis.columns(terms.values)
    # Rounding x moves u by this much, and T_k by up to k² times as much.
    u_precision = terms.precision * max(-low, high) / basis.half_width
    weighted = _weighted(Z, w)
    blur = rounding_blur(weighted, u_precision * np.arange(degree + 1) ** 2, weighted)
    try:
        return _fit(basis, Z, blur, response, w, absolute_sigma)
    except DependentColumn as column:
        raise ValueError(
            f"x has too few distinct values for degree {degree}: "
            f"use degree {column.index - 1} or lower."
        ) from None


def _fit(
    basis: Basis, Z: Matrix, blur: Vector, y: Vector, w: Vector, absolute_sigma: bool
) -> LinearFit:
    """Multiplying each row by the root of its weight turns weighted least squares into plain."""
    n, p = np.count_nonzero(w), Z.shape[1]
    if n < p:
        raise ValueError(
            f"y has {n} usable rows but the model has {p} parameters: add rows or drop terms."
        )
    offset = central_values(y[:, None], w)[0] if basis.intercept else 0.0
    coefficients, R_inverse = solve(_weighted(Z, w), np.sqrt(w) * (y - offset), blur)
    residuals = (y - offset) - Z @ coefficients
    coefficients[0] += offset
    return LinearFit(y, w, residuals, absolute_sigma, basis, Z, coefficients, R_inverse)


def _weighted(columns: Matrix, w: Vector) -> Matrix:
    return columns if (w == 1).all() else columns * np.sqrt(w)[:, None]


def _describe_dependence(column: DependentColumn, basis: CentredTerms) -> str:
    name = basis.names[column.index]
    others = [basis.names[j] for j in column.others if j >= basis.intercept]
    if not others:
        state = "constant" if basis.intercept else "zero"
        return f"{name} is {state}, to within rounding, so it has no slope to estimate: drop it."
    listed = " and ".join(["the intercept"] * basis.intercept + others)
    return f"{name} is a linear combination of {listed}, to within rounding: drop one of them."
