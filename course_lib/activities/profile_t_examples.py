"""The fits that lesson 4's activities work on."""

from functools import cache
from typing import NamedTuple

import numpy as np

from course_lib import datasets, stats
from course_lib.stats.inputs import Vector

TIME, DEMAND = datasets.load("bod").to_numpy(dtype=float).T
SANDS = {"gentle (simulated)": "sand_gentle", "steep (simulated)": "sand_steep"}


class Target(NamedTuple):
    data: str
    name: str
    unit: str = ""


TARGETS = {
    "oxygen demand: k": Target("bod", "k", " (per day)"),
    "oxygen demand: A": Target("bod", "A", " (mg/L)"),
    "gentle sand: n": Target("sand_gentle", "n"),
    "steep sand: n": Target("sand_steep", "n"),
}


def oxygen(time: Vector, A: float, k: float) -> Vector:
    return A * (1 - np.exp(-k * time))


def fit_oxygen(demand: Vector) -> stats.NonlinearFit:
    return stats.fit_nonlinear(oxygen, TIME, demand, [20, 0.5])


@cache
def example(data: str) -> stats.NonlinearFit:
    if data == "bod":
        return fit_oxygen(DEMAND)
    return stats.fit_retention(*datasets.load(data).to_numpy().T)


def in_words(lower: float, upper: float) -> str:
    return f"{lower:#.3g} to {upper:#.3g}".replace("inf", "infinity").replace("-", "−")
