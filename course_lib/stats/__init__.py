"""The course's mathematics. Nothing here draws."""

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
    "all_subsets",
    "f_test",
    "fit_linear",
    "fit_polynomial",
    "SplineFit",
    "fit_robust_spline",
    "fit_spline",
    "lambda_influence",
    "spline_influence",
    "warning_limits",
]
