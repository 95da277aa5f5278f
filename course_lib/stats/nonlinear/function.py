"""Fit a user's own function."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from course_lib.stats.inputs import (
    Columns,
    Matrix,
    Vector,
    as_array,
    as_observations,
    as_terms,
    as_vector,
    require_variation,
)
from course_lib.stats.nonlinear.fit import NonlinearFit, require_enough_rows
from course_lib.stats.nonlinear.limits import loose, settle
from course_lib.stats.nonlinear.model import Model, Problem, Solutions, quietly
from course_lib.stats.nonlinear.solver import best_of

MAX_PARAMETERS = 50
MAX_EVALUATIONS = 5000


@quietly
def fit_nonlinear(
    f: Callable[..., Any],
    x: Columns,
    y: ArrayLike,
    start: ArrayLike | Mapping[str, float],
    *,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    weights: ArrayLike | None = None,
    absolute_sigma: bool = False,
) -> NonlinearFit:
    """Fit y = f(x, *params) by minimising the sum of w (y - f)², downhill from `start`.

    The parameters take their names from f's arguments. `bounds` is (lower, upper), each a number or
    a value for each parameter. Weights are as in `fit_linear`. With several predictors, x is a
    table, which f reads as x["name"], or a two-dimensional array, which f receives as it is.

    >>> def decay(t, amount, rate):
    ...     return amount * np.exp(-rate * t)
    >>> fit = fit_nonlinear(decay, [0, 1, 2, 3, 4], [10.1, 6.0, 3.8, 2.1, 1.4], start=[5, 1])
    >>> fit.params.round(2).to_dict()
    {'amount': 10.08, 'rate': 0.5}
    """
    by_row = x
    if not isinstance(x, pd.DataFrame | Mapping) and as_array(x, "x").shape[1:] == (np.size(y),):
        by_row = as_array(x, "x").T  # as curve_fit allows: a row for each predictor
    terms, response, w = as_observations(by_row, y, weights, absolute_sigma)
    model = UserFunction(f, start, bounds)
    require_enough_rows(w, len(model.names))
    if len(terms.names) == 1 < len(model.names):
        require_variation(terms.values[w > 0], terms.names[0])
    problem = Problem(model, model.prepare(x), response[:, None], w[:, None])
    model.try_out(problem)
    u, guessed = model.descend(problem, model.start), model.sensitivity
    model.measure_sensitivity(problem.x, u)
    if (model.sensitivity < guessed / 3).any():  # the derivatives were too coarse near the fit
        u = model.descend(problem, u)
    found = settle(problem, u)
    if not found.heading.any() and (np.abs(u) > 1e3 * model.typical)[loose(problem, found)].any():
        # So far out, rounding in f can hide a valley to infinity. Look for it from nearer in.
        nearer = model.search(problem)
        found = nearer if nearer.heading.any() and nearer.rss < 1.001 * found.rss else found
    return NonlinearFit.of(problem, found, absolute_sigma)


class UserFunction(Model):
    """f(x, *params). Its working coordinates are its parameters."""

    logarithmic = False

    def __init__(self, f: Callable[..., Any], start: Any, bounds: Any) -> None:
        if not callable(f):
            raise ValueError("f is not a function: pass its name, with no brackets after it.")
        self.f, self.title = f, "Nonlinear least squares"
        self.names, values = _named(f, start)
        self.start = values[:, None]
        self.lower, self.upper = _checked(bounds, self.names, values)
        self.may_run_away = (np.isinf(self.lower) | np.isinf(self.upper))[:, 0]
        self.typical = np.where(self.start == 0, 1.0, np.abs(self.start))
        self.sensitivity, self.broadcasts = np.ones_like(self.start), False

    def prepare(self, x: Any) -> Any:
        if isinstance(x, pd.DataFrame | Mapping):
            terms = as_terms(x)
            return dict(zip(terms.names, terms.values.T[..., None], strict=True))
        if (array := as_array(x, "x")).ndim == 2:
            return as_vector(array.ravel(), "x").reshape(*array.shape, 1)
        return as_vector(x, "x")[:, None]

    def curve(self, x: Any, u: Matrix) -> Matrix:
        if self.broadcasts and u.shape[1] > 1:
            return self.f(_copied(x, ...), *u.copy())
        return np.transpose([self._call(x, column) for column in u.T])

    def scale(self, u: Matrix) -> Matrix:
        return np.maximum(np.abs(u), self.typical)

    def sensitive_scale(self, u: Matrix) -> Matrix:
        return self.sensitivity * self.scale(u)

    def starts(self, problem: Problem) -> list[Matrix]:
        return [np.tile(self.start, problem.size)]

    def single_predictor(self, x: Any) -> Vector | None:
        columns = list(x.values()) if isinstance(x, dict) else [x]
        return (
            columns[0].ravel() if len(columns) == 1 and columns[0].size == len(columns[0]) else None
        )

    def search(self, problem: Problem, hint: Matrix | None = None) -> Solutions:
        starts = ([] if hint is None else [hint]) + self.starts(problem)
        found = settle(problem, best_of(problem, starts, steps=25).u)
        for k in np.flatnonzero(~found.converged & (found.rss < np.inf))[:, None]:
            one = problem.take(k)
            found.put(k, settle(one, self.descend(one, found.u[:, k])))
        return found

    def descend(self, problem: Problem, u: Matrix) -> Matrix:
        """One careful fit, by scipy's trust-region method."""
        root_w = np.sqrt(problem.weights)
        unit = np.abs(root_w * problem.y).max() or 1.0  # scipy's tests depend on the units

        def residuals(b: Vector) -> Vector:
            return (root_w * (self.curve(problem.x, b[:, None]) - problem.y))[:, 0] / unit

        def jacobian(b: Vector) -> Matrix:
            J = root_w * self.linearise(problem.x, b[:, None], precise=True)[1] / unit
            return np.where(np.isfinite(J), J, 0)[..., 0].T

        bounds = self.lower[:, 0], self.upper[:, 0]
        tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": None, "max_nfev": MAX_EVALUATIONS}
        return least_squares(
            residuals, u[:, 0], jacobian, bounds, x_scale=self.typical[:, 0], **tight
        ).x[:, None]

    def try_out(self, problem: Problem) -> None:
        """Check f at the start, and see whether it can take many sets of parameters at once."""
        values = self.curve(problem.x, self.start)
        if values.shape != problem.y.shape:
            raise ValueError(
                f"f returned {values.size} values for {len(problem.y)} rows: return one for each."
            )
        if not np.isfinite(values).all():
            raise ValueError(
                f"f is not a finite number at row {np.isfinite(values).argmin()} when given start: "
                "choose another start, or check the sign and unit of x."
            )
        nudges = np.random.default_rng(0).uniform(-0.1, 0.1, (len(self.start), 4))
        probes = np.clip(self.start + nudges * self.typical, self.lower, self.upper)
        expected = self.curve(problem.x, probes)
        try:
            together = self.f(_copied(problem.x, ...), *probes)
            self.broadcasts = np.shape(together) == expected.shape and np.allclose(
                together, expected, rtol=1e-10, atol=0, equal_nan=True
            )
        except Exception:  # such as an `if` on a parameter, which works on one number only
            self.broadcasts = False
        self._widen_tiny_starts(problem, values)
        self.measure_sensitivity(problem.x, self.start)

    def _widen_tiny_starts(self, problem: Problem, values: Matrix) -> None:
        """A start of 1e-9 may only mean "near 0". Take its size from how the curve responds."""
        steps, visible = self.typical.copy(), 0.01 * np.abs(problem.y).max()
        for j, only in enumerate(np.eye(len(steps))[..., None]):
            for _ in range(30):
                ahead = np.minimum(self.start + only * steps * [1, 2], self.upper)
                once, twice = (self.curve(problem.x, ahead) - values).T
                if not np.abs(once).max() < visible:
                    if np.abs(twice - 2 * once).max() < 0.1 * np.abs(once).max():
                        self.typical[j] = steps[j]
                    break
                steps[j] *= 10

    def measure_sensitivity(self, x: Any, u: Matrix) -> None:
        """Narrow the differences for any parameter that changes the curve within its own size."""
        self.sensitivity = np.ones_like(u)
        for _ in range(4):
            values, J = self.linearise(x, u)
            reach = np.abs(values).max() / np.abs(J).max(axis=1) / self.scale(u)
            settled = not (reach < self.sensitivity / 10).any()
            self.sensitivity = np.maximum(
                np.fmin(reach, 1), 1e-7 * np.abs(u) / self.scale(u) + 1e-30
            )
            if settled:
                break

    def _call(self, x: Any, params: Vector) -> Vector:
        try:
            values = np.asarray(self.f(_copied(x, 0), *params))
        except ArithmeticError:  # math.exp raises where numpy's overflows
            values = np.full(self._rows(x), np.nan)
        if values.dtype.kind not in "biuf":
            raise ValueError("f did not return real numbers: check its `return` line.")
        return np.full(self._rows(x), values, float) if values.ndim == 0 else values.ravel()

    @staticmethod
    def _rows(x: Any) -> int:
        return max(next(iter(x.values())).shape if isinstance(x, dict) else x.shape)


def _copied(x: Any, last: Any) -> Any:
    """x for f to do with as it likes, with or without the batch's axis."""
    if isinstance(x, dict):
        return {name: _copied(column, last) for name, column in x.items()}
    return x.copy() if last is ... else x[..., 0].copy()


def _named(f: Callable[..., Any], start: Any) -> tuple[tuple[str, ...], Vector]:
    arguments = [a for a in signature(f).parameters.values() if a.kind < Parameter.KEYWORD_ONLY][1:]
    names = [a.name for a in arguments if a.kind != Parameter.VAR_POSITIONAL]
    if isinstance(start, Mapping) or (
        isinstance(start, pd.Series) and set(start.index) == set(names)
    ):
        if set(start.keys()) != set(names[: len(start)]):
            raise ValueError(f"start names {list(start.keys())}: give a value for each of {names}.")
        start = [start[name] for name in names[: len(start)]]
    values = as_vector(np.atleast_1d(start) if np.isscalar(start) else start, "start")
    if len(values) > MAX_PARAMETERS:
        raise ValueError(
            f"start has {len(values)} values: fit at most {MAX_PARAMETERS} parameters."
        )
    try:
        signature(f).bind(None, *values)
    except TypeError:
        raise ValueError(
            f"start has {len(values)} values, but after x, f takes {names}: give one for each."
        ) from None
    names += [f"b{j + 1}" for j in range(len(names), len(values))]
    return tuple(names[: len(values)]), values


def _checked(bounds: Any, names: tuple[str, ...], start: Vector) -> tuple[Matrix, Matrix]:
    try:
        ends = (-np.inf, np.inf) if bounds is None else bounds
        lower, upper = (np.broadcast_to(np.asarray(end, float), start.shape) for end in ends)
    except (ValueError, TypeError):
        raise ValueError(
            f"bounds should be (lower, upper), each one number or {len(names)} of them."
        ) from None
    for name, low, value, high in zip(names, lower, start, upper, strict=True):
        if not low < high:
            raise ValueError(f"bounds on {name} are {low:g} and {high:g}: put the lower one first.")
        if not low <= value <= high:
            raise ValueError(f"start has {name} = {value:g}: move it within [{low:g}, {high:g}].")
    return lower[:, None], upper[:, None]
