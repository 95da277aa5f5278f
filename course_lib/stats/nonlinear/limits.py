"""Tell a minimum from a valley that runs on to infinity.

In such a valley a solver stops wherever its steps become too small to matter. So we hold each
poorly determined parameter at ever larger values, and refit the rest. If RSS never rises that way,
but does rise the other way, the best value is infinite.
"""

from collections.abc import Callable

import numpy as np

from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.nonlinear.model import VANISHING, Indices, Mask, Problem, Solutions
from course_lib.stats.nonlinear.solver import TINY, closest, diagonal, eliminate, minimise

FACTOR = 3.0
OUTWARD_STEPS, INWARD_STEPS = 6, 25
SAME = 1e-7  # sums of squares this close, relatively, are equally good
LEVEL = 1e-5  # if a long search gains no more than this, it is on a level valley floor


def loose(problem: Problem, found: Solutions) -> Mask:
    """The coordinates that might be running away: their standard error exceeds their scale."""
    inverse, p = _inverse(found.information), len(found.u)
    noise = found.rss / np.maximum(np.count_nonzero(problem.weights, axis=0) - p, 1)
    variance = diagonal(inverse) * np.maximum(noise, problem.negligible / SAME**2)
    tight = found.converged & (variance >= 0) & (variance < problem.model.scale(found.u) ** 2)
    return ~tight & problem.model.may_run_away[:, None] & (found.rss < np.inf)


def settle(problem: Problem, u: Matrix) -> Solutions:
    """Minimise from u, and mark the coordinates whose best value is infinite."""
    found = minimise(problem, u)
    index, owner = np.nonzero(loose(problem, found))
    walkers, start = problem.take(owner), found.take(owner)
    slack = SAME * start.rss + walkers.negligible / SAME
    far, drift, endless = _march(
        walkers, start, index, FACTOR, OUTWARD_STEPS, lambda up: up <= slack
    )

    back = np.flatnonzero(endless)
    near, _, flat = _march(
        walkers.take(back),
        start.take(back),
        index[back],
        1 / FACTOR,
        INWARD_STEPS,
        lambda up: np.abs(up) <= slack[back],
    )
    endless[back[flat & (far.rss[back] > start.rss[back] - slack[back])]] = False  # not identified

    moved = ~found.converged
    for better, whose, margin in (far, owner, slack), (near, owner[back], slack[back]):
        order = np.argsort(-better.rss)  # so that the lowest is written last
        order = order[better.rss[order] < found.rss[whose[order]] - margin[order]]
        found.put(whose[order], better.take(order))
        moved[whose[order]] = True
    if (again := np.flatnonzero(moved)).size:
        longer = minimise(problem.take(again), found.u[:, again], steps=150)
        longer.converged[found.rss[again] - longer.rss < LEVEL * longer.rss] = True
        found.put(again, longer)

    for k in np.flatnonzero(endless & (far.rss <= found.rss[owner] * (1 + 1e-3) + slack)):
        running = np.abs(drift[:, k, None]) > 0.01 * problem.model.scale(far.u[:, k, None])
        running &= np.isinf(
            np.where(drift[:, k, None] > 0, problem.model.upper, problem.model.lower)
        )
        if far.rss[k] <= found.rss[owner[k]] + slack[k] and not found.heading[:, owner[k]].any():
            found.put(owner[[k]], far.take(np.array([k])))
        found.heading[running[:, 0], owner[k]] = np.sign(drift[running[:, 0], k])
        if not problem.model.logarithmic:
            shrinking = np.abs(far.u[:, k]) < np.abs(start.u[:, k]) / FACTOR**2
            found.heading[shrinking & (drift[:, k] * far.u[:, k] < 0), owner[k]] = VANISHING
        found.converged[owner[k]] = True
    return found


def with_held(guesses: list[Matrix], index: Indices, value: Vector) -> tuple[list[Matrix], Mask]:
    """The guesses with one coordinate of each column set to `value`, and a mask of those."""
    held = np.arange(len(guesses[0]))[:, None] == index
    return [np.where(held, value, guess) for guess in guesses], held


def _inverse(information: Matrix) -> Matrix:
    A = information.copy()
    diagonal(A)[:] += 1e-14 * diagonal(A) + TINY
    return eliminate(A, np.broadcast_to(np.eye(len(A))[..., None], A.shape))


def _march(
    problem: Problem,
    start: Solutions,
    index: Indices,
    factor: float,
    steps: int,
    goes_on: Callable[[Vector], Mask],
) -> tuple[Solutions, Matrix, Mask]:
    """Multiply one parameter by `factor` and refit, for as long as the rise in RSS allows.

    Returns the best point reached, the last move, and whether the march went the whole way.
    """
    everyone = np.arange(len(index))
    best, here, rss = start.take(everyone), start.u.copy(), start.rss.copy()
    marching, held_at = np.ones(len(index), bool), here[index, everyone]
    along = _inverse(start.information)[:, index, everyone]  # the valley's direction
    first_step = problem.model.multiplied(held_at, factor) - held_at
    move = np.nan_to_num(along / along[index, everyone] * first_step)
    stalled = ~marching
    for _ in range(steps):
        if not (k := np.flatnonzero(marching)).size:
            break
        value = problem.model.multiplied(here[index[k], k], factor)
        # The others may stand still, settle down, keep pace or speed up.
        guesses = [here[:, k] + pace * move[:, k] for pace in (0, 1 / FACTOR, 1, FACTOR)]
        guesses, held = with_held(guesses, index[k], value)
        part = problem.take(k)
        found = minimise(part, closest(part, guesses), held, steps=20, tolerance=SAME / 100)
        move[:, k], here[:, k], rss[k] = found.u - here[:, k], found.u, found.rss
        stalled[k] = ~found.converged
        # Far out, a corner in the curve can stall the solver a little short of the valley floor.
        marching[k] = goes_on((rss - best.rss) / (1 if factor < 1 else 1 + 1e3 * stalled))[k]
        # Outward, a tie goes to the farther point, where the others are nearer their limits.
        tie = (factor > 1) * found.converged * (SAME / 10 * found.rss + part.negligible)
        lower = np.flatnonzero(found.rss < best.rss[k] + tie)
        best.put(k[lower], found.take(lower))
    return best, move, marching
