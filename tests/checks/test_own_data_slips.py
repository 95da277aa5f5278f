"""Lesson 7's likeliest slips, written as a student would write them."""

import numpy as np
import pytest

from course_lib import stats
from course_lib.checks import EXERCISES, data_for


def filled_gaps(d):
    slope = np.polyfit(d.temperature, d.oxygen.fillna(d.oxygen.mean()), 1)[0]
    return {"oxygen_slope": slope}


def whole_band(d):
    fit = stats.fit_nonlinear(
        lambda t, a, b, k: a + b * np.exp(-k * t), d.minutes, d.celsius, [20, 60, 0.05]
    )
    room = stats.profile(fit).interval().loc["a"]
    return {"room_interval": room, "reading_interval": fit.band(18, kind="prediction")}


def scaled_stderr(d):
    stderr = stats.fit_linear(d.dose, d.length).stderr["dose"]
    return {"leaf_flaw": "C", "plant_stderr": stderr * np.sqrt(10)}


def other_indicator(d):
    fit = stats.fit_linear({"x": d.fertiliser, "valley": d.farm == "valley"}, d.crop)
    return {"within_slope": fit.params["valley"]}


@pytest.mark.parametrize(
    ("exercise", "slip", "reply"),
    [
        ("7.4", filled_gaps, "invented measurement"),
        ("7.6", whole_band, "`lower` and `upper`"),
        ("7.7", scaled_stderr, "√10"),
        ("7.8", other_indicator, "coefficient of fertiliser"),
    ],
)
def test_a_slip_is_recognised(exercise, slip, reply):
    assert reply in repr(EXERCISES[exercise].judge(slip(data_for(exercise))))


def test_swapped_ends_are_recognised():
    def slope_range(x, y):
        slopes = [np.polyfit(np.delete(x, i), np.delete(y, i), 1)[0] for i in range(len(x))]
        return max(slopes), min(slopes)

    assert "least first" in repr(EXERCISES["7.9"].judge({"slope_range": slope_range}))


def test_the_plants_zigzag_and_do_not_bend():
    plants = data_for("7.7").groupby("plant").mean()
    assert stats.fit_polynomial(plants.dose, plants.length, 2).p_values.iloc[-1] > 0.5
