"""A right answer to every exercise of lesson 3, by another route than the worked solution's."""

import numpy as np
import scipy.optimize

from course_lib import stats
from course_lib.checks import data_for


def suction_at(theta, theta_r, theta_s, alpha, n, m):
    def excess(log_h):
        return theta_r + (theta_s - theta_r) * (1 + (alpha * np.exp(log_h)) ** n) ** -m - theta

    return np.exp(scipy.optimize.brentq(excess, -20, 40))


def enzyme_jacobian(c, V, K):
    return scipy.optimize.approx_fprime([V, K], lambda b: b[0] * c / (b[1] + c))


def damped_step(J, e, damping):
    charge = np.diag(np.sqrt(damping) * np.linalg.norm(J, axis=0))
    return np.linalg.lstsq(np.vstack([J, charge]), np.r_[e, np.zeros(len(charge))])[0]


def linearised_stderr(J, e):
    return (
        np.linalg.norm(e) / np.subtract(*J.shape) ** 0.5 * np.linalg.norm(np.linalg.pinv(J), axis=1)
    )


def nearest_shares(x, low, high):
    edges = np.linspace(low, high, 1 + round(2 * (high - low)))  # the cases are whole numbers
    nearest = np.abs((edges[1:] + edges[:-1]) / 2 - x[:, None]).argmin(axis=0)
    return np.bincount(nearest) / len(nearest)


def rss_at_infinity(theta):
    """A very steep VG4, slid finely past the points, with its two levels fitted at each place."""
    places = np.arange(len(theta))

    def rss(place):
        wet = (1 - np.tanh(20 * (places - place))) / 2
        X = np.column_stack([wet, 1 - wet])
        return np.sum((theta - X @ np.linalg.lstsq(X, theta)[0]) ** 2)

    ends = np.arange(0.5, len(theta) - 1.5)
    tight = {"xatol": 1e-9}
    return min(
        scipy.optimize.minimize_scalar(rss, bounds=(end, end + 1), options=tight).fun
        for end in ends
    )


def _left_out(h, theta, model):
    kept = ~np.eye(len(h), dtype=bool)
    return theta - [stats.fit_retention(h[k], theta[k], model).predict(h[~k])[0] for k in kept]


_b, _cov = scipy.optimize.curve_fit(
    lambda c, V, K: V * c / (K + c), *data_for("3.5").to_numpy().T, [150, 0.1]
)
enzyme_k, enzyme_k_stderr = _b[1], _cov[1, 1] ** 0.5

_h, _theta = data_for("3.6").to_numpy().T
loam_miss, _model = min(
    (np.mean(_left_out(_h, _theta, name) ** 2) ** 0.5, name) for name in ("VG2", "VG4", "VG5")
)
loam_supply = np.ptp(stats.fit_retention(_h, _theta, _model).predict([330, 15_000]))

_hours, _level = data_for("3.8").to_numpy().T
tide_flaw = "c"
tide_period = min(
    (
        scipy.optimize.least_squares(
            lambda b: _level - b[0] * np.sin(2 * np.pi * _hours / b[2] + b[1]), [20, 0, start]
        )
        for start in range(5, 26)
    ),
    key=lambda found: found.cost,
).x[2]

_h, _theta = data_for("3.9").to_numpy().T
_wet = (_h >= 2) & (_h <= 100)
drainage_flaw = "b"
drainage_cv = np.trapezoid(_left_out(_h, _theta, "VG3")[_wet] ** 2, np.log(_h[_wet])) / np.log(50)
