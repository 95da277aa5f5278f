"""A fitted nonlinear model. Its standard errors are those of the tangent plane at the fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from course_lib.stats import criteria
from course_lib.stats.display import Summary
from course_lib.stats.inputs import Columns, Matrix, Vector
from course_lib.stats.least_squares_fit import LeastSquaresFit
from course_lib.stats.nonlinear.limits import settle
from course_lib.stats.nonlinear.model import Mask, Model, Problem, Solutions, quietly

FLAT = 1e-8  # a direction this much weaker than the strongest is lost in the derivatives' error
NOT_CONVERGED = "The search did not converge, so this is no fit: try another start or model."


@dataclass(frozen=True, repr=False, eq=False)
class NonlinearFit(LeastSquaresFit):
    """The result of `fit_nonlinear` or `fit_retention`."""

    problem: Problem
    solution: Solutions
    changes: tuple[tuple[int, str, Callable[..., Any]], ...] = field(default=())  # reparameterise

    @classmethod
    def of(cls, problem: Problem, solution: Solutions, absolute_sigma: bool) -> Self:
        residuals = problem.y - problem.model.curve(problem.x, solution.u)
        columns = problem.y[:, 0], problem.weights[:, 0], residuals[:, 0]
        return cls(*columns, absolute_sigma, problem, solution)

    def refitted(self, problem: Problem, u: Matrix) -> Self:
        """The fit to `problem` that lies downhill from u, with its parameters named as here."""
        found = self.of(problem, settle(problem, u), self.absolute_sigma)
        found.require_convergence()
        return replace(found, changes=self.changes)

    @property
    def names(self) -> tuple[str, ...]:
        renamed = {index: name for index, name, _ in self.changes}
        return tuple(renamed.get(j, name) for j, name in enumerate(self.problem.model.names))

    @quietly
    def predict(self, x: Columns) -> Any:
        """The fitted curve at new points: an array, or a number if x is one."""
        model = self.problem.model
        values = model.curve(model.prepare([x] if np.isscalar(x) else x), self.solution.u)[:, 0]
        return float(values[0]) if np.isscalar(x) else values

    @cached_property
    def rss(self) -> float:
        rss = float(self.weights @ self.residuals**2)
        return rss if rss > 10 * self.problem.negligible[0] else 0.0

    @property
    def df(self) -> int:
        """Cases less parameters, counting only as many of those as the data can identify."""
        return self.n - self.p + self._tangent[2]

    @property
    def converged(self) -> bool:
        return bool(self.solution.converged[0])

    @property
    def on_bound(self) -> tuple[str, ...]:
        return self._named(self._on_bound)

    @property
    def at_limit(self) -> tuple[str, ...]:
        """The parameters that are best at infinity, and any that follow them there or to zero."""
        return self._named(self._at_limit)

    @property
    def unidentified(self) -> tuple[str, ...]:
        return self._named(self._tangent[1] & ~self._at_limit)

    @property
    def notes(self) -> list[str]:
        """A sentence on each thing that is out of the ordinary."""
        notes = {
            NOT_CONVERGED: not self.converged,
            criteria.NO_DEGREES_OF_FREEDOM: self.df == 0,
            criteria.EXACT_FIT: self.df > 0 and self.sigma == 0,
            f"The data cannot identify {' and '.join(self.unidentified)} separately: other values "
            "fit equally well.": bool(self.unidentified),
            describe_limit(self.names, self._params, self._at_limit): bool(self.at_limit),
            f"A step there fixes {' and '.join(self._named(self._pinned))}, and has no slope to "
            "give a standard error: use stats.profile.": self._pinned.any(),
            f"On a bound: {', '.join(self.on_bound)}. The other standard errors treat that as "
            "known, and intervals are rough: stats.profile gives better.": bool(self.on_bound),
        }
        with np.errstate(all="ignore"):
            objections = self.problem.model.objections(self.solution.u)
        return [note for note, applies in notes.items() if applies] + objections

    def summary(self) -> Summary:
        table = pd.DataFrame({"estimate": self.params, "std. error": self.stderr})
        facts = {"cases" if name == "n" else name: value for name, value in self._facts().items()}
        title = self.problem.model.title + ("" if self.converged else ": NOT CONVERGED")
        return Summary(title, table, facts, self.notes)

    @quietly
    def to_params(self, u: Matrix, model: Model | None = None) -> Matrix:
        """From working coordinates to the parameters as this fit names them."""
        params = (model or self.problem.model).params(u).copy()
        for index, _, transform in self.changes:
            changed = transform(params[index])  # at infinity, b / (1 + b) needs its limit
            params[index] = np.where(
                np.isnan(changed), transform(params[index].clip(-1e150, 1e150)), changed
            )
        return params

    @cached_property
    def jacobian(self) -> Matrix:
        """The curve's derivatives in working coordinates, with each row times the root of w."""
        with np.errstate(all="ignore"):
            J = self.problem.model.linearise(self.problem.x, self.solution.u, precise=True)[1]
        return np.sqrt(self.weights)[:, None] * np.where(np.isfinite(J), J, 0)[..., 0].T

    @cached_property
    def params_jacobian(self) -> Matrix:
        """The parameters' derivatives in working coordinates."""
        u = self.solution.u
        step = 1e-6 * np.eye(self.p) * self.problem.model.sensitive_scale(u)
        width = np.diag((u + step) - (u - step))
        with np.errstate(all="ignore"):
            return np.nan_to_num((self.to_params(u + step) - self.to_params(u - step)) / width)

    @cached_property
    def _params(self) -> Vector:
        return self.to_params(self.solution.limit)[:, 0]

    @property
    def _at_limit(self) -> Mask:
        return self.solution.heading[:, 0] != 0

    @property
    def _pinned(self) -> Mask:
        """Those that place a step, which has no tangent, on one of the data."""
        reach = self.problem.model.sensitive_scale(self.solution.u) * self.jacobian.T
        steep = np.abs(reach).max(axis=1) > 30 * np.abs(self.weights**0.5 * self.y).max()
        return steep & self._at_limit.any() & ~self._at_limit

    @property
    def _on_bound(self) -> Mask:
        u, model = self.solution.u, self.problem.model
        gap = np.minimum(u - model.lower, model.upper - u)
        return (gap <= 1e-10 * model.sensitive_scale(u))[:, 0]

    @cached_property
    def free_tangent(self) -> tuple[Matrix, Mask, int]:
        return _invert(self.jacobian, np.ones(self.p, bool))

    @cached_property
    def _tangent(self) -> tuple[Matrix, Mask, int]:
        """Along a valley to infinity the curve no longer changes, so one coordinate is held."""
        running = (np.abs(self.solution.heading[:, 0]) == 1) & self.problem.model.may_run_away
        held = running & (running.cumsum() == 1)
        return _invert(self.jacobian, ~(held | self._on_bound))

    @cached_property
    def _covariance(self) -> Matrix:
        root, lost, _ = self._tangent
        sigma = self.sigma if self.converged else np.nan
        if self.df and not self.absolute_sigma:  # one on its bound counts as known
            sigma *= np.sqrt(self.df / (self.df + self._on_bound.sum()))
        root = self.params_jacobian @ root * sigma
        unknown = lost | self._at_limit | self._on_bound | self._pinned
        with np.errstate(all="ignore"):
            covariance = np.where(unknown | unknown[:, None], np.nan, root @ root.T)
        endless = np.flatnonzero(lost | self._at_limit)
        covariance[endless, endless] = np.inf
        return covariance

    @property
    def _stderr(self) -> Vector:
        return np.sqrt(np.diag(self._covariance))

    @quietly
    def _ends(self, level: float) -> Matrix:
        """Estimate ± t × standard error, cut off at the bounds."""
        self.require_convergence()
        root, lost, _ = self.free_tangent
        if_free = self.sigma * np.linalg.norm(self.params_jacobian @ root, axis=1)
        stderr = np.where(self._on_bound, np.where(lost, np.inf, if_free), self._stderr)
        ends = self._params[:, None] + np.outer(self._half_width(stderr, level), [-1, 1])
        lowest, highest = self.param_bounds.T
        return np.column_stack([np.fmax(ends[:, 0], lowest), np.fmin(ends[:, 1], highest)])

    @property
    def param_bounds(self) -> Matrix:
        model = self.problem.model
        ends = self.to_params(np.hstack([model.lower, model.upper]))
        ends = np.where(np.isnan(ends), [-np.inf, np.inf], np.sort(ends))
        inside = (ends[:, 0] <= self._params) & (self._params <= ends[:, 1])
        return np.where((inside & (ends[:, 0] < ends[:, 1]))[:, None], ends, [-np.inf, np.inf])

    @quietly
    def _mean_and_variance(self, x: Columns) -> tuple[Vector, Vector]:
        self.require_convergence()
        model = self.problem.model
        at = model.prepare([x] if np.isscalar(x) else x)
        values, J = model.linearise(at, self.solution.u, precise=True)
        return values[:, 0], ((J[..., 0].T @ self._tangent[0]) ** 2).sum(axis=1)

    def require_convergence(self) -> None:
        if not self.converged:
            raise ValueError("fit did not converge, so nothing follows from it: try another start.")

    def _named(self, which: Mask) -> tuple[str, ...]:
        return tuple(name for name, chosen in zip(self.names, which, strict=True) if chosen)


def reparameterise(
    fit: NonlinearFit, old: str, transform: Callable[..., Any], new: str
) -> NonlinearFit:
    """The same fit, with the parameter `old` replaced by `new` = transform(old).

    The transform must only rise or only fall. The standard error is multiplied by its slope.

    >>> from course_lib.stats import fit_nonlinear
    >>> fit = fit_nonlinear(lambda t, k: np.exp(-k * t), [1, 2, 3], [0.6, 0.38, 0.21], [1])
    >>> reparameterise(fit, "k", lambda k: np.log(2) / k, "half_life").params.round(2).to_dict()
    {'half_life': 1.38}
    """
    require_nonlinear(fit)
    if old not in fit.names:
        raise ValueError(f"old is {old!r}: choose from {', '.join(fit.names)}.")
    if new != old and new in fit.names:
        raise ValueError(f"new is {new!r}, which is already a parameter: choose another name.")
    change = fit.names.index(old), new, np.vectorize(lambda b: transform(np.float64(b)), "d")
    changed = replace(fit, changes=(*fit.changes, change))
    if np.isnan(changed.params[new]):
        raise ValueError(f"transform is undefined at {old} = {fit.params[old]:g}: choose another.")
    return changed


def describe_limit(names: tuple[str, ...], params: Vector, at_limit: Mask) -> str:
    limits = [f"{names[j]} → {params[j]:g}".replace("inf", "∞") for j in np.flatnonzero(at_limit)]
    return f"The best fit is a limiting curve, approached as {' and '.join(limits)}."


def require_enough_rows(weights: Vector, p: int) -> None:
    if (n := np.count_nonzero(weights)) < p:
        raise ValueError(f"y has {n} usable rows but the model has {p} parameters: add rows.")


def require_nonlinear(fit: Any) -> None:
    if not isinstance(fit, NonlinearFit):
        raise ValueError(
            f"fit is a {type(fit).__name__}: give a result of fit_nonlinear or fit_retention."
        )
    fit.require_convergence()


def _invert(J: Matrix, free: Mask) -> tuple[Matrix, Mask, int]:
    """A root of (J'J)⁻¹ over the free columns, which are unidentified, and in how many ways."""
    root, lost = np.zeros((len(free), free.sum())), np.zeros_like(free)
    if not free.any():
        return root, lost, 0
    lengths = np.linalg.norm(J[:, free], axis=0)
    lengths[lengths == 0] = 1
    _, strengths, directions = np.linalg.svd(J[:, free] / lengths, full_matrices=False)
    flat = strengths <= FLAT * strengths[0]
    root[free] = (directions / np.where(flat, np.inf, strengths)[:, None] / lengths).T
    lost[free] = (np.abs(directions[flat]) > 1e-4).any(axis=0)
    return root, lost, int(flat.sum())
