"""Smoothing splines, their diagnostics and a robust fit.

basis           the knots, and the B-splines on them
smoother        the penalised least-squares equations
families        measurements, counts and yes-or-no data
search          the choice of lambda
fitting         `fit_spline`, which puts those four together
result          what a fit can tell you
influence       what deleting a case would do to the curve
lambda_choice   and what it would do to the choice of lambda
robust          `fit_robust_spline`
"""

from course_lib.stats.spline.fitting import fit_spline
from course_lib.stats.spline.influence import spline_influence, warning_limits
from course_lib.stats.spline.lambda_choice import lambda_influence
from course_lib.stats.spline.result import SplineFit
from course_lib.stats.spline.robust import fit_robust_spline

__all__ = [
    "SplineFit",
    "fit_robust_spline",
    "fit_spline",
    "lambda_influence",
    "spline_influence",
    "warning_limits",
]
