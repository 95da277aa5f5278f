"""Walk out along each parameter's profile until |tau| reaches a critical value.

A walk is a generator: it asks for one held fit at a time, and is sent the answer. That lets all the
walks share each call of the solver.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.nonlinear.fit import NonlinearFit
from course_lib.stats.nonlinear.limits import SAME, with_held
from course_lib.stats.nonlinear.model import Indices, Model, Solutions
from course_lib.stats.nonlinear.solver import minimise

FAR = 9  # a parameter that can triple this many times, with tau still low, has no limit
MAX_POINTS = 300


class Point(NamedTuple):
    tau: float  # without its sign
    u: Vector


class Trail(NamedTuple):
    end: float  # the held coordinate: infinite, or its bound, if tau never gets there
    points: list[Point]


Walk: TypeAlias = Generator[tuple[int, float, list[Vector]], Point, Trail]


class BetterFit(ValueError):
    def __init__(self, fit: NonlinearFit, u: Matrix) -> None:
        start = ", ".join(f"{value:.6g}" for value in fit.to_params(u)[:, 0])
        super().__init__(f"The profile met a better optimum: fit again, starting at [{start}].")
        self.u = u


def walk_all(fit: NonlinearFit, critical: float) -> list[Trail]:
    """Two trails for each parameter: down its coordinate, and up."""
    starts = np.hstack(fit.problem.model.starts(fit.problem))
    charts = [fit.problem.model.holding(j, fit.solution.u)[0] for j in range(fit.p)]
    walks = [_walk(fit, j, way, critical, starts) for j in range(fit.p) for way in (-1, 1)]
    answers: dict[int, Point | None] = dict.fromkeys(range(len(walks)))
    trails: dict[int, Trail] = {}
    while len(trails) < len(walks):
        asked: dict[Model, list[tuple[int, int, float, Vector]]] = {}
        for k, answer in answers.items():
            try:
                j, value, guesses = walks[k].send(answer)  # type: ignore[arg-type]
                asked.setdefault(charts[j], []).extend((k, j, value, u) for u in guesses)
            except StopIteration as stop:
                trails[k] = stop.value
        answers = {}
        for model, questions in asked.items():
            owner, index, values, us = map(np.array, zip(*questions, strict=True))
            found = hold(fit, model, index, values, us.T)
            taus = tau(fit, found.rss)
            for best in np.argsort(-found.rss):  # so that each walk's lowest is written last
                answers[owner[best]] = Point(taus[best], found.u[:, best])
    return [trails[k] for k in range(len(walks))]


def hold(fit: NonlinearFit, model: Model, index: Indices, values: Vector, u: Matrix) -> Solutions:
    """Refit from each column of u, with its coordinate `index` held at `values`."""
    (start,), held = with_held([np.clip(u, model.lower, model.upper)], index, values)
    found = minimise(replace(fit.problem, model=model), start, held, steps=30, tolerance=1e-10)
    if found.rss.min() < fit.rss * (1 - 1000 * SAME) - fit.problem.negligible[0] / SAME:
        raise BetterFit(fit, model.released(found.u[:, [found.rss.argmin()]]))
    return found


def tau(fit: NonlinearFit, rss: Vector) -> Vector:
    return np.sqrt(np.maximum(rss - fit.rss, 0)) / fit.sigma


def _walk(fit: NonlinearFit, j: int, way: int, critical: float, starts: Matrix) -> Walk:
    """Solve tau = critical by the secant method, in limited steps, and within any known bracket."""
    model, home = fit.problem.model.holding(j, fit.solution.u)
    others = list(fit.problem.model.holding(j, starts)[1].T)
    bound, heading = (model.upper if way > 0 else model.lower)[j, 0], fit.solution.heading[j, 0]
    inner = last = Point(0.0, home[:, 0])
    points, outer, strides = [inner], None, 0.0
    slope, step = _first_step(fit, model, j, critical)
    first = step
    while heading != way and inner.u[j] != bound and strides < FAR:
        if len(points) > MAX_POINTS:
            raise ValueError(f"The profile of {fit.names[j]} is too ragged to follow: bound it.")
        here = inner.u[j]
        if outer is None:
            stride = max(model.longest_step(inner.u[:, None])[j, 0], first)
            # Coming in from a limit, the flat stretch may be any length.
            strides += min(step / stride, 1) * (inner.tau > 0.01 or not heading)
            value = here + way * min(step, stride, abs(bound - here))
            value = bound if abs(bound - here) <= min(step, stride) else value
        else:
            value = last.u[j] + way * step
            if not way * here < way * value < way * outer.u[j]:
                value = (here + outer.u[j]) / 2
        guesses = [inner.u, last.u + slope * (value - last.u[j])]
        point = yield j, value, guesses + others * bool(fit.at_limit)
        moved = abs(value - last.u[j])
        gradient = way * (point.tau - last.tau) / (value - last.u[j])
        step = (critical - point.tau) / gradient if 0 < gradient < np.inf else np.inf
        slope, last = (point.u - last.u) / (value - last.u[j]), point
        inner, outer = (point, outer) if point.tau < critical else (inner, point)
        points.append(point)
        smooth = abs(point.tau - critical) < 1e-4 and abs(step) < 1e-3 * abs(value - home[j, 0])
        if smooth or (outer and abs(outer.u[j] - inner.u[j]) < 1e-8 * first + 1e-14 * abs(here)):
            # This may be only a local minimum's crossing, so try the other starts before stopping.
            edge = outer.u[j] if outer and not smooth else value
            last = inner = yield j, edge, [inner.u, point.u, *others]
            if last.tau > critical - 1e-3:
                return Trail(value + way * step * smooth if smooth else edge, points)
            points, outer, step, slope = [*points, last], None, first, 0 * slope
        elif outer is None:
            step = min(step, 3 * moved)
        elif abs(step) > 0.7 * moved:
            step = np.inf  # not closing in, so bisect
    return Trail(bound, points)


def _first_step(fit: NonlinearFit, model: Model, j: int, critical: float) -> tuple[Vector, float]:
    """The direction in which the tangent plane's profile sets off, and half its interval."""
    root, lost, _ = fit.free_tangent
    covariance = root @ root[j]
    longest = model.longest_step(fit.solution.u)[j, 0] / 4
    if lost[j] or fit.at_limit or model is not fit.problem.model:
        return 0 * covariance, longest
    step = critical * fit.sigma * np.sqrt(covariance[j]) / 2
    return covariance / covariance[j], min(step, longest) if model.logarithmic else step
