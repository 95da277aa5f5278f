"""How far a model departs from its tangent plane, and what that does to the estimates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Matrix
from course_lib.stats.nonlinear.fit import NonlinearFit, require_nonlinear
from course_lib.stats.nonlinear.model import quietly

STEP = 2e-4  # for second differences, as a share of each coordinate's scale


@dataclass(frozen=True, repr=False, eq=False)
class Curvature(Result):
    """The result of `curvature`. Both curvatures are multiplied by the root of the 95% F."""

    fit: NonlinearFit
    parameter_effects: float
    intrinsic: float
    bias: pd.Series
    skewness: pd.Series

    def summary(self) -> Summary:
        columns = {"estimate": self.fit.params, "bias": self.bias, "skewness": self.skewness}
        facts = {"parameter-effects": self.parameter_effects, "intrinsic": self.intrinsic}
        return Summary("Bias, skewness, and curvatures times √F", pd.DataFrame(columns), facts, [])


@quietly
def curvature(fit: NonlinearFit) -> Curvature:
    """Bates and Watts' root-mean-square curvatures, Box's bias and Hougaard's skewness.

    With J = QR and L = R⁻¹, each case has a matrix A = L' (second derivatives of f) L. Its part in
    the tangent plane is T = Q'A. A curvature is s sqrt(sum(2 sum(A²) + trace(A)²) / (p + 2)) over
    one part. The bias is -s² L trace(T) / 2, and the third moment -3 s⁴ sum(L_a L_b L_c T_abc).

    >>> from course_lib import datasets, stats
    >>> time, demand = datasets.load("bod").to_numpy().T
    >>> fit = stats.fit_nonlinear(lambda t, A, k: A * (1 - np.exp(-k * t)), time, demand, [20, 1])
    >>> round(curvature(fit).parameter_effects, 3), round(curvature(fit).intrinsic, 3)
    (3.499, 0.486)
    """
    require_nonlinear(fit)
    if odd := fit.on_bound + fit.at_limit + fit.unidentified:
        raise ValueError(
            f"fit has {odd[0]} on a bound, infinite or unidentified, so it has no tangent plane "
            "to measure from: use a smaller model, or stats.profile."
        )
    if np.isnan(s := fit.sigma):
        raise ValueError("fit has no degrees of freedom left, so no noise to scale by: add rows.")
    directions = fit.free_tangent[0]
    Q, L = fit.jacobian @ directions, fit.params_jacobian @ directions
    second = _second_derivatives(fit, directions)
    # The chain rule takes out the part that is due to the working coordinates.
    A = second[fit.p :] - np.tensordot(Q @ np.linalg.inv(L), second[: fit.p], 1)
    T = np.tensordot(Q.T, A, 1)
    F = (
        special.chdtri(fit.p, 0.05) / fit.p
        if fit.absolute_sigma
        else special.fdtri(fit.p, fit.df, 0.95)
    )

    def root_mean_square(part: Matrix) -> float:
        total = 2 * (part**2).sum() + (np.einsum("iaa->i", part) ** 2).sum()
        return float(s * np.sqrt(F * total / (fit.p + 2)))

    unit = L / np.linalg.norm(L, axis=1, keepdims=True)
    return Curvature(
        fit,
        parameter_effects=root_mean_square(T),
        intrinsic=root_mean_square(A - np.tensordot(Q, T, 1)),
        bias=pd.Series(-(s**2) / 2 * L @ np.einsum("iaa->i", T), list(fit.names)),
        skewness=pd.Series(
            -3 * s * np.einsum("ia,ib,ic,abc->i", unit, unit, unit, T), list(fit.names)
        ),
    )


def _second_derivatives(fit: NonlinearFit, directions: Matrix) -> Matrix:
    """Of the parameters and then the weighted curve, along each pair of directions."""
    model, u = fit.problem.model, fit.solution.u
    h = STEP / np.abs(directions / model.sensitive_scale(u)).max(axis=0)
    steps = directions * h

    def at(a: int, b: int) -> Matrix:
        v = u + (a * steps[:, :, None] + b * steps[:, None, :]).reshape(fit.p, -1)
        curve = np.sqrt(fit.problem.weights) * model.curve(fit.problem.x, v)
        return np.vstack([fit.to_params(v), curve]).reshape(-1, fit.p, fit.p)

    return (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / (4 * np.outer(h, h))
