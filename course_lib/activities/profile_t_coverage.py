"""Lesson 4: how often do the three intervals cover the truth?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from course_lib import stats
from course_lib.activities.canvas import Panels
from course_lib.activities.controls import Menu, Slider
from course_lib.activities.marks import segments
from course_lib.activities.profile_t_examples import RIVER_LIMIT, TARGETS, Target, example
from course_lib.activities.shell import Activity, Settings
from course_lib.plots.profiles import COLOURS
from course_lib.plots.style import INK
from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.nonlinear.model import Problem, Solutions, quietly
from course_lib.stats.nonlinear.refit import refit
from course_lib.stats.nonlinear.solver import best_of, minimise

TRUTHS = {f"oxygen: A, if it were {RIVER_LIMIT}": Target("bod_at_limit", "A"), **TARGETS}
BATCH = 50
REPLICATES, IN_EACH_TAIL = 199, 5  # the interval runs from the 5th smallest to the 5th largest


class Tally(NamedTuple):
    """The share of intervals that miss, by method: linearised, bootstrap and profile."""

    too_low: Vector
    too_high: Vector
    failed: int  # experiments with no converged fit, which the shares leave out

    @property
    def covered(self) -> Vector:
        return 1 - self.too_low - self.too_high


@quietly
def misses(truth: stats.NonlinearFit, j: int, y: Matrix, rng: np.random.Generator) -> Matrix:
    """A row a method, a column a data set: -1 if the interval is below the truth, 1 if above."""
    found = refit(truth, y, truth.problem.weights)
    problem = Problem(truth.problem.model, truth.problem.x, y, truth.problem.weights)
    s, t = np.sqrt(found.rss / truth.df), truth.multiplier()
    error = truth.to_params(found.u)[j] - truth.params.iloc[j]
    delta = error / (s * _unit_stderr(truth, found, j))

    # A profile interval covers the truth just when |tau| there is under t: one held fit decides.
    held = np.arange(truth.p)[:, None] == j
    starts = [
        np.where(held, truth.solution.u, u) for u in (found.u, 0 * found.u + truth.solution.u)
    ]
    tau = (
        np.sign(error) * np.sqrt(np.maximum(best_of(problem, starts, held).rss - found.rss, 0)) / s
    )

    linearised, profile = (np.sign(ratio) * (np.abs(ratio) > t) for ratio in (delta, tau))
    sides = np.array([linearised, _bootstrap_misses(truth, problem, found, j, rng), profile])
    return np.where(found.converged, sides, np.nan)


def _unit_stderr(truth: stats.NonlinearFit, found: Solutions, j: int) -> Vector:
    """The root of (J'J)⁻¹ at j, j, on the parameter's own scale."""
    J = truth.problem.model.linearise(truth.problem.x, found.u, precise=True)[1].T
    own, others = J[..., [j]], np.delete(J, j, axis=-1)
    left = np.linalg.norm(own - others @ np.linalg.pinv(others) @ own, axis=(1, 2))
    slope = truth.to_params(found.u)[j] if truth.problem.model.logarithmic else 1
    return np.where(found.heading[j] == 0, slope / left, np.inf)


def _bootstrap_misses(
    truth: stats.NonlinearFit, problem: Problem, found: Solutions, j: int, rng: np.random.Generator
) -> Vector:
    fitted = problem.model.curve(problem.x, found.u)
    e = (problem.y - fitted) * np.sqrt(truth.n / truth.df)
    picks = rng.integers(truth.n, size=(*e.shape, REPLICATES))
    y = fitted[..., None] + np.take_along_axis((e - e.mean(axis=0))[..., None], picks, axis=0)
    # Only a replicate's side of the truth matters, so a runaway need not be followed far.
    replicates = replace(problem, y=y.reshape(truth.n, -1))
    again = minimise(
        replicates, np.tile(truth.solution.u, replicates.size), steps=8, tolerance=1e-4
    )
    error = again.u[j] - truth.solution.u[j]
    below, above = ((way * error > 0).reshape(-1, REPLICATES).sum(axis=1) for way in (-1, 1))
    return 1.0 * (below < IN_EACH_TAIL) - (above < IN_EACH_TAIL)


class ThreeCoverages(Activity[Tally]):
    """Take a fit as the truth, repeat its experiment, and count each interval's misses."""

    controls = {
        "experiments": Slider("Experiments", 200, 2000, 200, 1000),
        "noise": Slider("Noise (× the fit's s)", 0.1, 1, 0.1, 1),
        "target": Menu("Parameter", tuple(TRUTHS)),
    }
    button = "Run the experiments"
    alt = (
        "Simulated. For the linearised, bootstrap and profile intervals, bars show how often the "
        "interval lies wholly below the truth and wholly above it, against the promised 2.5%."
    )
    size = (8.0, 2.5)

    def compute(self, settings: Settings) -> Tally:
        data, name, _ = TRUTHS[settings.target]
        truth, rng = example(data), np.random.default_rng(4)
        batches = []
        for _ in self.rounds(settings.experiments // BATCH):
            noise = settings.noise * truth.sigma * rng.normal(size=(truth.n, BATCH))
            batches.append(
                misses(truth, truth.names.index(name), truth.fitted[:, None] + noise, rng)
            )
        sides = np.hstack(batches)
        failed = np.isnan(sides[0])
        too_low, too_high = ((sides[:, ~failed] == side).mean(axis=1) for side in (-1, 1))
        return Tally(too_low, too_high, int(failed.sum()))

    def background(self, figure: Figure) -> Panels:
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        for axes, side in zip(panels, ("below", "above"), strict=True):
            axes.axvline(2.5, color=INK, linestyle="--", linewidth=1)
            axes.text(2.7, -0.52, "promised", fontsize=9, color=INK)
            axes.set(title=f"The interval lies {side} the truth", xlim=(0, 16), ylim=(2.5, -0.8))
            axes.set_xlabel("% of simulated experiments (± 2 std. errors)")
            axes.set_yticks(range(3), list(COLOURS))
            axes.tick_params(left=False)
        return panels

    def draw(self, panels: Panels, settings: Settings, numbers: Tally) -> None:
        rows = np.arange(3)
        for axes, share in zip(panels, (numbers.too_low, numbers.too_high), strict=True):
            reach = 2 * np.sqrt(share * (1 - share) / (settings.experiments - numbers.failed))
            for row, colour in enumerate(COLOURS.values()):
                length = 100 * share[row]
                axes.plot([0, length], [row, row], color=colour, lw=16, solid_capstyle="butt")
            segments(axes, 100 * (share - reach), rows, 100 * (share + reach), rows, color=INK)

    def readout(self, settings: Settings, numbers: Tally) -> str:
        linearised, bootstrap, profile = numbers.covered
        failed = f" ({numbers.failed} more could not be fitted)" * bool(numbers.failed)
        return (
            f"In {settings.experiments - numbers.failed:,} simulated experiments{failed}, the 95% "
            f"intervals covered the truth this often: linearised {linearised:.1%}, bootstrap "
            f"{bootstrap:.1%} and profile {profile:.1%}."
        )
