"""Angles: their units, differences, mean and correlation."""

from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from course_lib.stats.inputs import Vector, as_observations, as_vector, require_variation

Unit: TypeAlias = Literal["degrees", "radians"]

TURN = 2 * np.pi
ROUNDING = 1e-12  # radians, or a length on the unit circle: anything smaller counts as zero


def full_turn(unit: Unit) -> float:
    if unit not in ("degrees", "radians"):
        raise ValueError(f'unit is {unit!r}: give "degrees" or "radians".')
    return 360.0 if unit == "degrees" else TURN


def wrap(radians: Any) -> Any:
    """Into [0, 2 pi). An angle that falls short of a full turn only by rounding becomes 0."""
    return np.maximum(radians - TURN * np.floor((radians + ROUNDING) / TURN), 0)


def signed(radians: Any) -> Any:
    """Into [-pi, pi], the short way round."""
    return radians - TURN * np.rint(radians / TURN)


def arrows(radians: Any) -> Any:
    """Each angle as a unit arrow, cos + i sin. One tangent is quicker than a sine and a cosine."""
    t = np.tan(radians / 2)
    scale, result = 2 / (1 + t * t), np.empty(t.shape, complex)
    result.real, result.imag = scale - 1, scale * t
    return result


def as_radians(angles: Any, name: str, unit: Unit) -> Vector:
    """A user's angles, as radians in [0, 2 pi). More than a turn means a wrong unit or a code."""
    turn, values = full_turn(unit), as_vector([angles] if np.isscalar(angles) else angles, name)
    row = np.abs(values).argmax()
    if abs(values[row]) > 1.001 * turn:  # allows 2 pi rounded up
        suspect = 'pass unit="degrees"' if unit == "radians" else "drop any missing-value code"
        raise ValueError(
            f"{name}[{row}] is {values[row]:g}, more than a full turn in {unit}: {suspect}, "
            f"or if it is right, wrap it with % {'360' if unit == 'degrees' else '(2 * np.pi)'}."
        )
    return wrap(values * (TURN / turn))


def as_direction(angle: Any, name: str, unit: Unit) -> float:
    if not (isinstance(angle, Real) and abs(float(angle)) <= 1.001 * full_turn(unit)):
        raise ValueError(f"{name} is {angle!r}: give one angle, within a full turn in {unit}.")
    return float(angle) * TURN / full_turn(unit)


def as_pairs(x: ArrayLike, y: ArrayLike, unit: Unit) -> tuple[Vector, Vector]:
    terms, response, _ = as_observations({"x": x}, y)
    return as_radians(terms.values, "x", unit), as_radians(response, "y", unit)


def in_unit(radians: Any, unit: Unit) -> Any:
    return radians * (full_turn(unit) / TURN)


def difference(y: ArrayLike, x: ArrayLike, *, unit: Unit) -> Any:
    """y - x, the short way round: within half a turn of zero. x may be a single angle.

    >>> difference([1, 350], [359, 10], unit="degrees").round(6)
    array([  2., -20.])
    """
    if np.isscalar(x):
        gap = as_radians(y, "y", unit) - as_direction(x, "x", unit)
    else:
        gap = np.subtract(*reversed(as_pairs(x, y, unit)))
    return in_unit(signed(float(gap[0]) if np.isscalar(y) else gap), unit)


def mean(angles: ArrayLike, *, unit: Unit) -> float:
    """The mean direction, atan2(sum of sines, sum of cosines), from 0 up to a full turn.

    >>> round(mean([350, 20], unit="degrees"), 6)
    5.0
    """
    arrow = arrows(as_radians(angles, "angles", unit)).mean()
    if abs(arrow) < ROUNDING:
        raise ValueError("angles cancel out, so they have no mean direction: look at a rose.")
    return float(in_unit(wrap(np.angle(arrow)), unit))


def resultant(angles: ArrayLike, *, unit: Unit) -> float:
    """The mean resultant length, hypot(mean cosine, mean sine): 1 if all agree, 0 if they cancel.

    >>> round(resultant([0, 120], unit="degrees"), 6)
    0.5
    """
    return min(float(abs(arrows(as_radians(angles, "angles", unit)).mean())), 1.0)


def correlation(x: ArrayLike, y: ArrayLike, *, unit: Unit) -> float:
    """Fisher and Lee's correlation, which needs no mean direction.

    With a = sin(x_i - x_j) and b = sin(y_i - y_j) over all pairs, it is Σab / sqrt(Σa² Σb²).
    Each of those sums is a 2 × 2 determinant, so no pairs need be formed.

    >>> round(correlation([0, 90, 180, 270], [50, 320, 230, 140], unit="degrees"), 6)
    -1.0
    """
    x, y = as_pairs(x, y, unit)
    X, Y = (np.array([np.cos(a - a[0]), np.sin(a - a[0])]) for a in (x, y))
    for name, angles, (_, sines) in ("x", x, X), ("y", y, Y):
        require_variation(angles, name)
        if np.abs(sines).max() < ROUNDING:
            raise ValueError(f"{name} lies along one axis, so it has no correlation: add angles.")
    xy, xx, yy = np.linalg.det([X @ Y.T, X @ X.T, Y @ Y.T])
    return float(np.clip(xy / np.sqrt(xx * yy), -1, 1))
