"""A right answer to every exercise of lesson 7, by another route than the worked solution's."""

import io

import numpy as np
import pandas as pd
import scipy.optimize
import scipy.stats

from course_lib.checks import data_for


def mean_flow(text):
    table = pd.read_csv(io.StringIO(text), sep=";", decimal=",", skiprows=[1])
    return table.flow[table.flow > 0].mean()


def growth_per_day(text):
    table = pd.read_csv(io.StringIO(text))
    days = [date.toordinal() for date in pd.to_datetime(table.date, dayfirst=True)]
    return scipy.stats.linregress(days, table.height).slope


family_for_drug, family_for_lake, family_for_pigeons, family_for_scale = "bcda"

_streams = data_for("7.4").query("oxygen > 0")
oxygen_slope, *_, oxygen_stderr = scipy.stats.linregress(_streams.temperature, _streams.oxygen)

_t, _y = data_for("7.5").to_numpy(float).T
_n = len(_t)


def _law(t, room, excess, time):
    return room + excess * np.exp(-t / time)


def _by_law(t, y, at):
    return _law(at, *scipy.optimize.curve_fit(_law, t, y, [20, 60, 20])[0])


def _by_degree(k):
    return lambda t, y, at: np.polyval(np.polyfit(t, y, k), at)


def _left_out(predict):
    errors = [_y[i] - predict(np.delete(_t, i), np.delete(_y, i), _t[i]) for i in range(_n)]
    return np.sqrt(np.mean(np.square(errors)))


rival_errors = [_left_out(predict) for predict in (_by_degree(1), _by_degree(2), _by_law)]


def _rss_at(room):
    best = scipy.optimize.least_squares(lambda b: _law(_t, room, *b) - _y, [60, 20])
    return 2 * best.cost


_b, _covariance = scipy.optimize.curve_fit(_law, _t, _y, [20, 60, 20])
_s2, _multiplier = _rss_at(_b[0]) / (_n - 3), scipy.stats.t.ppf(0.975, _n - 3)
room_interval = [
    scipy.optimize.brentq(lambda r: _rss_at(r) - _s2 * (_n - 3 + _multiplier**2), _b[0], far)
    for far in (0, 35)
]
_gradient = scipy.optimize.approx_fprime(_b, lambda b: _law(18, *b))
_half = _multiplier * np.sqrt(_s2 + _gradient @ _covariance @ _gradient)
reading_interval = _law(18, *_b) - _half, _law(18, *_b) + _half

leaf_flaw = "C"
_lengths = data_for("7.7").length.to_numpy().reshape(6, 10).mean(axis=1)
plant_stderr = scipy.stats.linregress(np.arange(0, 12, 2), _lengths).stderr

_fields = data_for("7.8").set_index("farm")
_centred = _fields - _fields.groupby("farm").transform("mean")
within_slope = scipy.stats.linregress(_centred.fertiliser, _centred.crop).slope
farm_verdict = "B"


def slope_range(x, y):
    dx = x - x.mean()
    slope = dx @ y / (dx @ dx)
    deleted = (y - y.mean() - slope * dx) / (1 - 1 / len(x) - dx**2 / (dx @ dx))
    return np.sort(slope - dx / (dx @ dx) * deleted)[[0, -1]]
