"""Fit the same model to many variations of the data."""

from collections.abc import Iterator

import numpy as np

from course_lib.stats.inputs import Matrix
from course_lib.stats.nonlinear.fit import NonlinearFit
from course_lib.stats.nonlinear.limits import loose
from course_lib.stats.nonlinear.model import Indices, Problem, Solutions
from course_lib.stats.nonlinear.solver import minimise
from course_lib.stats.progress import with_progress

BATCH_VALUES = 2**15  # a batch this size stays in the processor's cache


def refit(fit: NonlinearFit, y: Matrix, weights: Matrix, *, thorough: bool = False) -> Solutions:
    """Start from the fit in hand, and search afresh wherever that leaves any doubt."""
    problem = Problem(fit.problem.model, fit.problem.x, y, weights)
    found = minimise(problem, np.tile(fit.solution.u, problem.size), steps=12, tolerance=1e-9)
    doubtful = ~found.converged | loose(problem, found).any(axis=0) | thorough | bool(fit.at_limit)
    if (which := np.flatnonzero(doubtful)).size:
        found.put(which, problem.model.search(problem.take(which), found.u[:, which]))
    return found


def batches(count: int, rows: int, label: str) -> Iterator[Indices]:
    """The numbers from 0 to count - 1, in pieces small enough to fit at once."""
    size = max(BATCH_VALUES // rows, 1)
    for first in with_progress(range(0, count, size), label):
        yield np.arange(first, min(first + size, count))
