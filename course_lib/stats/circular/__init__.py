"""Statistics of angles. Every function that takes an angle is told its unit."""

from course_lib.stats.circular.angles import correlation, difference, mean, resultant
from course_lib.stats.circular.fit import CircularFit, fit_circular
from course_lib.stats.circular.simulate import CircularSimulation, simulate_circular
from course_lib.stats.circular.von_mises import A, best_fisher, density, inverse_A, kappa, sample

__all__ = [
    "A",
    "CircularFit",
    "CircularSimulation",
    "best_fisher",
    "correlation",
    "density",
    "difference",
    "fit_circular",
    "inverse_A",
    "kappa",
    "mean",
    "resultant",
    "sample",
    "simulate_circular",
]
