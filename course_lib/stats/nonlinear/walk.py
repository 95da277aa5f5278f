"""Walk out along each parameter's profile until |tau| reaches a critical value.

A walk is a generator: it asks for one held fit at a time, and is sent the answer. That lets all the
walks share each call of the solver.
"""

from collections.abc import Generator, Mapping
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


class Question(NamedTuple):
    value: float
    guesses: list[Vector]
    last: bool = False


class Trail(NamedTuple):
    end: float  # the held coordinate: infinite, or its bound, if tau never gets there
    points: list[Point]


Walk: TypeAlias = Generator[Question, Point, Trail]


class BetterFit(ValueError):
    def __init__(self, fit: NonlinearFit, u: Matrix) -> None:
        start = ", ".join(f"{value:.6g}" for value in fit.to_params(u)[:, 0])
        super().__init__(f"The profile met a better optimum: fit again, starting at [{start}].")
        self.u = u


def walk_all(fit: NonlinearFit, critical: float) -> list[Trail]:
    """Two trails for each parameter: down its coordinate, and up."""
    charts = [fit.problem.model.holding(j, fit.solution.u)[0] for j in range(fit.p)]
    walks = [_walk(fit, j, way, critical) for j in range(fit.p) for way in (-1, 1)]
    answers: dict[int, Point | None] = dict.fromkeys(range(len(walks)))
    questions: dict[int, Question] = {}
    trails: dict[int, Trail] = {}
    while True:
        for k, answer in answers.items():
            try:
                questions[k] = walks[k].send(answer)  # type: ignore[arg-type]
            except StopIteration as stop:
                trails[k] = stop.value
        if not questions:
            return [trails[k] for k in range(len(walks))]
        # Last checks wait for the other walks, which may find them better starts.
        ready = [k for k, question in questions.items() if not question.last] or list(questions)
        thorough = questions[ready[0]].last or bool(fit.at_limit)
        starts = other_starts(fit, trails) if thorough else fit.solution.u[:, :0]
        asked: dict[Model, list[tuple[int, int, float, Vector]]] = {}
        for k in ready:
            j, (value, guesses, _) = k // 2, questions.pop(k)
            guesses = [*guesses, *fit.problem.model.holding(j, starts)[1].T]
            asked.setdefault(charts[j], []).extend((k, j, value, u) for u in guesses)
        answers = {}
        for model, rows in asked.items():
            owner, index, values, us = map(np.array, zip(*rows, strict=True))
            found = hold(fit, model, index, values, us.T)
            taus = tau(fit, found.rss)
            for best in np.argsort(-found.rss):  # so that each walk's lowest is written last
                answers[owner[best]] = Point(taus[best], found.u[:, best])


def other_starts(fit: NonlinearFit, trails: Mapping[int, Trail]) -> Matrix:
    """The model's own starts, and some points along any trail that had no end."""
    model = fit.problem.model
    seen = [
        model.holding(k // 2, fit.solution.u)[0].released(point.u[:, None])
        for k, trail in trails.items()
        if np.isinf(trail.end)
        for point in trail.points[1:]
    ]
    return np.hstack(model.starts(fit.problem) + seen[:: len(seen) // 12 + 1])


def hold(fit: NonlinearFit, model: Model, index: Indices, values: Vector, u: Matrix) -> Solutions:
    """Refit from each column of u, with its coordinate `index` held at `values`."""
    (start,), held = with_held([np.clip(u, model.lower, model.upper)], index, values)
    found = minimise(replace(fit.problem, model=model), start, held, steps=30, tolerance=1e-10)
    if found.rss.min() < fit.rss * (1 - 1000 * SAME) - fit.problem.negligible[0] / SAME:
        raise BetterFit(fit, model.released(found.u[:, [found.rss.argmin()]]))
    return found


def tau(fit: NonlinearFit, rss: Vector) -> Vector:
    return np.sqrt(np.maximum(rss - fit.rss, 0)) / fit.sigma


def _walk(fit: NonlinearFit, j: int, way: int, critical: float) -> Walk:
    """Solve tau = critical by the secant method, in limited steps, and within any known bracket."""
    model, home = fit.problem.model.holding(j, fit.solution.u)
    bound, heading = (model.upper if way > 0 else model.lower)[j, 0], fit.solution.heading[j, 0]
    inner = last = Point(0.0, home[:, 0])
    points, outer, strides, successes = [inner], None, 0.0, 0
    slope, step = _first_step(fit, model, j, critical)
    first = step
    while heading != way and inner.u[j] != bound and strides < FAR:
        if len(points) > MAX_POINTS:
            raise ValueError(f"The profile of {fit.names[j]} is too ragged to follow: bound it.")
        here = inner.u[j]
        if outer is None:
            longest = model.longest_step(inner.u[:, None])[j, 0]
            stride = max(longest, first * (not heading))
            # Coming in from a limit, the flat stretch may be any length.
            strides += min(step / stride, 1) * (inner.tau > 0.01 or not heading)
            if not model.logarithmic and way * here < -longest / 100:
                stride = 0.99 * abs(here)  # do not leap zero, beyond which may lie a mirror image
            value = here + way * min(step, stride)
            value = bound if way * value >= way * bound else value
        elif successes >= 3 and step == np.inf:  # is the outer point only a failed fit? Retry it.
            value, outer, successes = outer.u[j], None, 0
        else:
            value = last.u[j] + way * step
            if not way * here < way * value < way * outer.u[j]:
                value = (here + outer.u[j]) / 2
        point = yield Question(value, [inner.u, inner.u + slope * (value - here)])
        if point.tau < critical:
            slope, successes = (point.u - inner.u) / (value - here), successes + 1
        moved = abs(value - last.u[j])
        gradient = way * (point.tau - last.tau) / (value - last.u[j])
        step = (critical - point.tau) / gradient if 0 < gradient < np.inf else np.inf
        last = point
        inner, outer = (point, outer) if point.tau < critical else (inner, point)
        points.append(point)
        smooth = abs(point.tau - critical) < 1e-4 and abs(step) < 1e-3 * abs(value - home[j, 0])
        if smooth or (
            outer and abs(outer.u[j] - inner.u[j]) < 1e-8 * min(first, stride) + 1e-14 * abs(here)
        ):
            # This may be only a local minimum's crossing, so try the other starts before stopping.
            edge = outer.u[j] if outer and not smooth else value
            last = inner = yield Question(edge, [inner.u, point.u], last=True)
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
