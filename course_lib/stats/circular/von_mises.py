"""The von Mises distribution, and the estimation of its concentration kappa."""

from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from course_lib.stats.circular.angles import (
    ROUNDING,
    Unit,
    arrows,
    as_direction,
    as_radians,
    full_turn,
    in_unit,
    wrap,
)
from course_lib.stats.inputs import LARGEST, Matrix, Vector, as_array, as_vector

Seed: TypeAlias = int | np.random.Generator | None

MAX_DRAWS = 10_000_000
NEARLY_ONE = 1 - 1e-4  # for w beyond this, Best and Fisher's formula is right to 11 digits


def density(angles: ArrayLike, mu: float, kappa: float, *, unit: Unit) -> Any:
    """exp(kappa cos(angle - mu)) / (2 pi I0(kappa)) per radian, or its equivalent per degree.

    >>> round(density(0, 0, 2, unit="radians"), 4)
    0.5159
    """
    require_kappa(kappa)
    if kappa == np.inf:
        raise ValueError("kappa is infinite, so there is no density: give a finite one.")
    half = (as_radians(angles, "angles", unit) - as_direction(mu, "mu", unit)) / 2
    # Top and bottom are both divided by exp(kappa), which would overflow.
    values = np.exp(-2.0 * kappa * np.sin(half) ** 2) / (full_turn(unit) * special.i0e(kappa))
    return float(values[0]) if np.isscalar(angles) else values


def sample(mu: float, kappa: float, n: int, *, unit: Unit, rng: Seed = None) -> Vector:
    """n angles drawn from VM(mu, kappa), from 0 up to a full turn.

    >>> sample(90, np.inf, 2, unit="degrees").round(6)
    array([90., 90.])
    """
    require_kappa(kappa)
    require_count(n, "n", 1)
    noise = np.random.default_rng(rng).vonmises(0, kappa, n)
    return in_unit(wrap(as_direction(mu, "mu", unit) + noise), unit)


def kappa(angles: ArrayLike, *, unit: Unit) -> float:
    """The maximum-likelihood concentration of a sample: inverse_A(mean resultant length).

    >>> round(kappa([350, 10, 30], unit="degrees"), 2), kappa([7, 7], unit="degrees")
    (12.7, inf)
    """
    radians = as_radians(angles, "angles", unit)
    arrow = arrows(radians).mean()
    if abs(arrow) < NEARLY_ONE:
        return float(inverse_A(abs(arrow)))
    return float(kappa_when_tight(radians - np.angle(arrow)))


def A(kappa: ArrayLike) -> Any:
    """The mean cosine of von Mises noise: I1(kappa) / I0(kappa).

    >>> print(A(3).round(4))
    0.81
    """
    return _A(np.minimum(_within(kappa, "kappa", np.inf), LARGEST))


def slope_of_A(kappa: Any) -> Any:
    """1 - A / kappa - A². Those terms cancel when kappa is large, and a series takes over."""
    k = np.clip(kappa, 1 / LARGEST, LARGEST)
    a, r = _A(k), 1 / np.maximum(k, 1)
    return np.where(k < 1000, 1 - a / k - a**2, r**2 * (1 / 2 + r / 4 + 3 * r**2 / 8))


def best_fisher(w: ArrayLike) -> Any:
    """Best and Fisher's three-piece approximation to the inverse of A.

    >>> print(best_fisher(0.81).round(3))
    2.989
    """
    w = _within(w, "w", 1)
    with np.errstate(divide="ignore", over="ignore"):
        low, middle = 2 * w + w**3 + 5 * w**5 / 6, -0.4 + 1.39 * w + 0.43 / (1 - w)
        high = 1 / (w * (1 - w) * (3 - w))  # w³ - 4w² + 3w, in factors
    return np.where(w < 0.53, low, np.where(w < 0.85, middle, high))[()]


def inverse_A(w: ArrayLike) -> Any:
    """The kappa for which A(kappa) = w, by Halley's method from Best and Fisher's value.

    >>> print(inverse_A(0.81).round(3))
    3.0
    """
    w, found = _within(w, "w", 1), np.array(best_fisher(w))
    rough = (w > ROUNDING) & (w < NEARLY_ONE)
    k, w = found[rough], w[rough]
    for _ in range(2):  # the error goes from 1e-2 to 1e-6 and 1e-18
        a = _A(k)
        slope = 1 - a / k - a * a
        bend = (a / k - slope) / k - 2 * a * slope
        k = k - (a - w) / (slope - (a - w) * bend / (2 * slope))
    found[rough] = k
    return found[()]


def kappa_when_tight(e: Matrix) -> Any:
    """inverse_A(w) for each row of residuals with w near 1. Half angles keep 1 - w accurate."""
    gap = 2 * np.mean(np.sin(e / 2) ** 2, axis=-1)
    return np.where(gap < ROUNDING**2, np.inf, 1 / ((1 - gap) * (gap + 1 / LARGEST) * (2 + gap)))


def require_kappa(kappa: float) -> None:
    if not (isinstance(kappa, Real) and kappa >= 0):
        raise ValueError(f"kappa is {kappa!r}: give one number, 0 or more.")


def require_count(count: int, name: str, least: int) -> None:
    if not (isinstance(count, Integral) and least <= count <= MAX_DRAWS):
        raise ValueError(f"{name} is {count!r}: give a whole number from {least} to {MAX_DRAWS:,}.")


def _A(kappa: Any) -> Any:
    return special.i1e(kappa) / special.i0e(kappa)  # scaled alike, so that neither overflows


def _within(values: ArrayLike, name: str, top: float) -> Vector:
    array = as_array(values, name)
    if array.ndim == 1 and (array.dtype.kind != "f" or np.isnan(array).any() or not array.size):
        array = as_vector(values, name)  # for its messages; it would refuse an infinite kappa
    array = array.astype(float, copy=False)
    inside = (array >= 0) & (array <= top)
    if not inside.all():
        row = inside.argmin()
        where = f"{name}[{row}]" if array.ndim else name
        raise ValueError(f"{where} is {array.flat[row]}: give a number from 0 to {top}.")
    return array
