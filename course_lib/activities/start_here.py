"""The activity of lesson 0."""

import numpy as np
from matplotlib.figure import Figure

from course_lib import datasets
from course_lib.activities.canvas import Panels
from course_lib.activities.controls import Slider
from course_lib.activities.marks import segments
from course_lib.activities.shell import Activity, Settings
from course_lib.plots.style import BLUE, GREY, INK, RED


class OneNumber(Activity[float]):
    """Sum up six measurements by one number, and see its sum of squared misses."""

    demand = datasets.load("bod")["demand_mg_l"].to_numpy()
    sample = np.arange(1, len(demand) + 1)
    controls = {"guess": Slider("Your number (mg/L)", 6, 22, 0.1, 10)}
    alt = (
        "Left: six measurements, each joined to a level line at your number. "
        "Right: the sum of squared misses, a parabola, with your number marked on it."
    )

    def compute(self, settings: Settings) -> float:
        return np.sum((self.demand - settings.guess) ** 2)

    def background(self, figure: Figure) -> Panels:
        data, merit = figure.subplots(1, 2)
        data.plot(self.sample, self.demand, "o", color=INK)
        data.set(title="The misses", xlabel="measurement", ylabel="oxygen demand (mg/L)")
        data.set(xlim=(0.5, 6.5), ylim=(5, 23))
        guesses = np.linspace(6, 22, 100)
        merit.plot(guesses, [self.compute(Settings(guess=g)) for g in guesses], color=GREY)
        merit.set(title="Their squares, added up", xlabel="your number (mg/L)")
        merit.set(ylabel="sum of squares (mg/L)²", ylim=(0, 620))
        return data, merit

    def draw(self, panels: Panels, settings: Settings, numbers: float) -> None:
        data, merit = panels
        segments(data, self.sample, settings.guess, self.sample, self.demand, color=RED, lw=1.2)
        data.plot([0, 7], [settings.guess] * 2, color=BLUE)
        merit.plot(settings.guess, numbers, "o", color=BLUE, markersize=9)

    def readout(self, settings: Settings, numbers: float) -> str:
        return f"At {settings.guess:.1f} mg/L the squared misses add up to {numbers:.2f} (mg/L)²."
