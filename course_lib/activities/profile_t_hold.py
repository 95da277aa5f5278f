"""Lesson 4: hold one parameter, refit the others, and trace tau."""

from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import datasets, stats
from course_lib.activities.canvas import Panels
from course_lib.activities.controls import Menu, Slider, Switch
from course_lib.activities.marks import segments
from course_lib.activities.profile_t_examples import DEMAND, SANDS, TIME, example, oxygen
from course_lib.activities.shell import Activity, Settings
from course_lib.plots.profiles import draw_limits
from course_lib.plots.retention import WATER, set_suction_axis
from course_lib.plots.style import BLUE, GREY, INK, RED
from course_lib.stats.inputs import Matrix, Vector
from course_lib.stats.nonlinear.model import quietly
from course_lib.stats.nonlinear.walk import hold, tau


class Walk(NamedTuple):
    """The fits from the estimate to the held value, which comes last. Each has a column."""

    fit: stats.NonlinearFit
    u: Matrix
    params: Matrix
    tau: Vector


@quietly
def walk(fit: stats.NonlinearFit, j: int, to: float, refit: bool = True) -> Walk:
    """Move the working coordinate j from its estimate to `to`."""
    values = np.linspace(fit.solution.u[j, 0], to, 40)
    u = np.tile(fit.solution.u, len(values))
    u[j] = values
    if refit:
        u = hold(fit, fit.problem.model, np.full(len(values), j), values, u).u
    return Walk(fit, u, fit.to_params(u), np.sign(to - values[0]) * tau(fit, fit.problem.rss(u)))


def draw_walk(axes: Axes, held: Vector, tau: Vector) -> None:
    axes.plot(held, tau, color=BLUE)
    shown = np.clip(tau[-1], *0.96 * np.array(axes.get_ylim()))
    marker = "o" if shown == tau[-1] else "^" if shown > 0 else "v"
    axes.plot(held[-1], shown, marker, color=BLUE, markersize=8)


def verdict(walk: Walk) -> str:
    t = walk.fit.multiplier()
    side = "within" if abs(walk.tau[-1]) <= t else "outside"
    return f"{walk.tau[-1]:.2f}, which is {side} ±{t:.2f}".replace("-", "−")


def label_profile(axes: Axes) -> None:
    axes.plot([], [], color=BLUE, label="τ")
    axes.plot([], [], "--", color=RED, linewidth=1.3, label="δ, the linearised guess")
    axes.legend(loc="lower right")


class HoldAParameter(Activity[Walk]):
    """Hold the ultimate oxygen demand, and let the rate make up for it."""

    controls = {
        "A": Slider("A held at (mg/L)", 12, 50, 0.5, 22),
        "refit": Switch("refit k", start=True),
    }
    alt = (
        "Left: the six oxygen demands, the best curve and the curve with A held. Right: tau, "
        "traced from the estimate of A to the held value, beside the straight line delta."
    )

    def compute(self, settings: Settings) -> Walk:
        return walk(example("bod"), 0, settings.A, settings.refit)

    def background(self, figure: Figure) -> Panels:
        data, profile = figure.subplots(1, 2)
        fit, days, A = example("bod"), np.linspace(0, 12, 80), np.array([10, 52])
        data.plot(days, fit.predict(days), color=GREY, linewidth=1, label="best fit")
        data.plot([], [], color=BLUE, label="with A held")
        data.plot(TIME, DEMAND, "o", color=INK)
        data.legend(loc="upper left")
        data.set(title="Data and curves", xlabel="time (days)", ylabel="oxygen demand (mg/L)")
        data.set(xlim=(0, 12), ylim=(0, 35))
        label_profile(profile)
        draw_limits(profile, fit.multiplier())
        profile.plot(A, (A - fit.params["A"]) / fit.stderr["A"], "--", color=RED, linewidth=1.3)
        profile.set(title="The profile so far (grey: within ± t)", xlabel="A (mg/L)")
        profile.set(ylabel="τ and δ", xlim=A, ylim=(-5.5, 5.5))
        return data, profile

    def draw(self, panels: Panels, settings: Settings, numbers: Walk) -> None:
        data, profile = panels
        days, held = np.linspace(0, 12, 80), numbers.params[:, -1]
        data.plot(days, oxygen(days, *held), color=BLUE)
        segments(data, TIME, DEMAND, TIME, oxygen(TIME, *held), color=INK, linewidth=0.8)
        draw_walk(profile, numbers.params[0], numbers.tau)

    def readout(self, settings: Settings, numbers: Walk) -> str:
        rss = numbers.fit.problem.rss(numbers.u)[-1]
        move, name = ("refits to", "τ") if settings.refit else ("stays at", "the signed root")
        return (
            f"With A held at {settings.A:g} mg/L, k {move} {numbers.params[1, -1]:.3f} per day, "
            f"RSS rises from {numbers.fit.rss:.1f} to {rss:.1f}, and {name} is {verdict(numbers)}."
        )


@cache
def heads(sand: str) -> Vector:
    return datasets.load(SANDS[sand])["h_cm"].to_numpy()


class HoldTheSteepness(Activity[Walk]):
    """Hold a sand's n, and refit its other three parameters."""

    controls = {"n": Slider("n held at", 2, 15, 0.05, 3.2), "sand": Menu("Sand", tuple(SANDS))}
    alt = (
        "Simulated. Left: water content against suction in a sand, with the best curve and the "
        "curve with n held. Right: tau, traced from the estimate of n, beside the line delta."
    )

    def compute(self, settings: Settings) -> Walk:
        return walk(example(SANDS[settings.sand]), 3, np.log(settings.n))

    def background(self, figure: Figure) -> Panels:
        data, profile = figure.subplots(1, 2)
        data.plot([], [], color=GREY, linewidth=1, label="best fit")
        data.plot([], [], color=BLUE, label="with n held")
        data.legend(loc="upper right")
        data.set(title="Simulated data and curves", ylabel=WATER, ylim=(0, 0.45))
        set_suction_axis(data, [1, 15_000])
        label_profile(profile)
        profile.set(title="The profile so far (grey: within ± t)", xlabel="n", ylabel="τ and δ")
        profile.set(xlim=(1.5, 15.5), ylim=(-5.5, 5.5))
        return data, profile

    def draw(self, panels: Panels, settings: Settings, numbers: Walk) -> None:
        data, profile = panels
        fit, h, n = numbers.fit, np.geomspace(0.8, 20_000, 300), np.array([1.5, 15.5])
        model = fit.problem.model
        data.plot(h, fit.predict(h), color=GREY, linewidth=1)
        data.plot(h, model.curve(model.prepare(h), numbers.u[:, -1:]), color=BLUE)
        data.plot(heads(settings.sand), fit.y, "o", color=INK, markersize=4)
        draw_limits(profile, fit.multiplier())
        profile.plot(n, (n - fit.params["n"]) / fit.stderr["n"], "--", color=RED, linewidth=1.3)
        draw_walk(profile, numbers.params[3], numbers.tau)

    def readout(self, settings: Settings, numbers: Walk) -> str:
        theta_r, theta_s, alpha, _ = numbers.params[:, -1]
        return (
            f"With n held at {settings.n:g}, the others refit to θr = {theta_r:.3f}, θs = "
            f"{theta_s:.3f} and α = {alpha:.4f} per cm, and τ is {verdict(numbers)}."
        )
