"""The course's mathematics. Nothing here draws."""

from course_lib.stats.circular import fit_circular, simulate_circular
from course_lib.stats.linear import fit_linear, fit_polynomial
from course_lib.stats.linear_fit import LinearFit
from course_lib.stats.nested import FTest, f_test
from course_lib.stats.subsets import all_subsets

__all__ = [
    "FTest",
    "LinearFit",
    "all_subsets",
    "f_test",
    "fit_circular",
    "fit_linear",
    "fit_polynomial",
    "simulate_circular",
]
