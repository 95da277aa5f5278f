"""Profile t: hold one parameter at a value, refit the others, and see how far RSS rises."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from course_lib.stats.display import Result, Summary
from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.least_squares_fit import ENDS
from course_lib.stats.nonlinear.fit import NonlinearFit, require_nonlinear
from course_lib.stats.nonlinear.model import Model, Solutions, quietly
from course_lib.stats.nonlinear.solver import lowest
from course_lib.stats.nonlinear.walk import BetterFit, Trail, hold, other_starts, tau, walk_all

CURVE_LEVEL = 0.99
TAU_STEP, HALVINGS = 0.2, 6  # a gap in a curve is halved while tau changes this much across it


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Result):
    """The result of `profile`. If it met a better optimum, `fit` is that and `original` the old."""

    fit: NonlinearFit
    original: NonlinearFit
    _trails: dict[float, list[Trail]] = field(default_factory=dict)

    @property
    def improved(self) -> bool:
        return self.fit is not self.original

    @quietly
    def interval(self, level: float = 0.95) -> pd.DataFrame:
        """The values at which |tau| reaches Student's t. An open end is infinite, or the bound."""
        ends = []
        for k, trail in enumerate(self.trails(level)):
            j = k // 2
            model, home = self.fit.problem.model.holding(j, self.fit.solution.u)
            u = np.where(np.arange(self.fit.p)[:, None] == j, trail.end, home)
            beyond_transform = np.copysign(np.inf, self.fit.params_jacobian[j, j] * (k % 2 - 0.5))
            end = self.fit.to_params(u, model)[j, 0]
            ends.append(beyond_transform if np.isnan(end) else end)
        return pd.DataFrame(np.sort(np.reshape(ends, (-1, 2))), list(self.fit.names), ENDS.view())

    @cached_property
    def curves(self) -> dict[str, pd.DataFrame]:
        """For each parameter, a table along its profile, as far as the 99% limits.

        The columns are every parameter (the others are the profile traces), then tau and delta.
        """
        return {name: self._curve(j) for j, name in enumerate(self.fit.names)}

    def summary(self) -> Summary:
        table = pd.DataFrame({"estimate": self.fit.params}).join(self.interval())
        notes = [
            f"The profile found a better optimum, with RSS {self.fit.rss:.5g} in place of "
            f"{self.original.rss:.5g}. Everything here is about that fit, which is in .fit."
        ] * self.improved
        facts = {"df": self.fit.df, "t": self.fit.multiplier()}
        return Summary("95% profile t intervals", table, facts, notes)

    @quietly
    def trails(self, level: float) -> list[Trail]:
        if level not in self._trails:
            self._trails[level] = walk_all(self.fit, self.fit.multiplier(level))
        return self._trails[level]

    @quietly
    def _curve(self, j: int) -> pd.DataFrame:
        """Fill in between the points of two trails, starting each fit from its neighbours."""
        fit, trails = self.fit, self.trails(CURVE_LEVEL)[2 * j : 2 * j + 2]
        model, home = fit.problem.model.holding(j, fit.solution.u)
        low, high = (trail.end for trail in trails)
        points = [point for trail in trails for point in trail.points if point.tau < np.inf]
        known = np.array(sorted((point.u for point in points), key=lambda u: u[j])).T
        marks = np.unique(np.clip(known[j], low, high))
        # A walk's last points crowd round its end.
        crowded = np.minimum(marks - marks[0], marks[-1] - marks) < np.abs(marks - home[j]) / 50
        values = np.unique([marks[0], *marks[~crowded], marks[-1]])
        along = np.array([np.interp(values, known[j], row) for row in known])
        starts = other_starts(fit, dict(enumerate(self.trails(CURVE_LEVEL))))
        afresh = list(fit.problem.model.holding(j, starts)[1].T[..., None])
        found = _best_held(fit, model, j, values, [along, *afresh])
        for halving in range(HALVINGS):
            wide = (np.abs(np.diff(tau(fit, found.rss))) > TAU_STEP) | (halving < 2)
            left = np.sort(np.r_[: len(values), np.flatnonzero(wide)])
            right = left + np.r_[False, np.diff(left) == 0]
            values, ends = (values[left] + values[right]) / 2, [found.u[:, left], found.u[:, right]]
            # Starting from the neighbours lets a lower valley that one has found spread.
            beside = [np.roll(ends[0], 1, axis=1), np.roll(ends[1], -1, axis=1)]
            found = _best_held(fit, model, j, values, ends + beside + afresh * (halving == 2))
        params = fit.to_params(found.u, model)
        signed = np.sign(params[j] - fit.to_params(home, model)[j]) * tau(fit, found.rss)
        delta = (params[j] - fit.params.iloc[j]) / fit.stderr.iloc[j]
        rows = np.vstack([params, signed, delta]).T[np.argsort(params[j])]
        return pd.DataFrame(rows[~np.isnan(rows[:, j])], columns=[*fit.names, "tau", "delta"])


@quietly
def profile(fit: NonlinearFit) -> Profile:
    """Profile each parameter b: tau(b) = sign(b - b_hat) sqrt(S(b) - S_min) / s.

    S(b) is the least RSS with b held. In a linear model tau is the line delta = (b - b_hat) / se.

    >>> from course_lib.stats import fit_nonlinear
    >>> fit = fit_nonlinear(lambda t, k: np.exp(-k * t), [1, 2, 3], [0.7, 0.3, 0.2], [1])
    >>> profile(fit).interval().round(2).to_numpy().tolist()
    [[0.27, 0.95]]
    """
    require_nonlinear(fit)
    result = Profile(fit, fit)
    while True:
        if not result.fit.sigma > 0:
            raise ValueError("The best fit passes through every point, so tau has no noise to use.")
        try:
            result.trails(0.95)
            return result
        except BetterFit as better:
            result = Profile(fit.refitted(fit.problem, better.u), fit)


def _best_held(
    fit: NonlinearFit, model: Model, j: int, values: Vector, guesses: list[Matrix]
) -> Solutions:
    starts = np.hstack([np.broadcast_to(u, (fit.p, len(values))) for u in guesses])
    found = hold(fit, model, np.full(starts.shape[1], j), np.tile(values, len(guesses)), starts)
    return found.take(lowest(found.rss, len(values)))
