"""The course's mathematics. Nothing here draws."""

from course_lib.stats.circular import fit_circular, simulate_circular
from course_lib.stats.linear import fit_linear, fit_polynomial
from course_lib.stats.linear_fit import LinearFit
from course_lib.stats.nested import FTest, f_test
from course_lib.stats.spline import (
    SplineFit,
    fit_robust_spline,
    fit_spline,
    lambda_influence,
    spline_influence,
    warning_limits,
)
from course_lib.stats.subsets import all_subsets

__all__ = [
    "FTest",
    "LinearFit",
    "SplineFit",
    "all_subsets",
    "f_test",
    "fit_circular",
    "fit_linear",
    "fit_polynomial",
    "fit_robust_spline",
    "fit_spline",
    "lambda_influence",
    "simulate_circular",
    "spline_influence",
    "warning_limits",
]
