"""Compare a learner's value with the right one, and put values into words."""

from numbers import Real
from typing import Any

import numpy as np


def as_numbers(value: Any) -> np.ndarray | None:
    """Numbers in any container as a float array with no spare axes, or None for anything else."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return None
    if array.dtype.kind in "iuf" or all(isinstance(v, Real) for v in array.flat):
        return np.squeeze(array.astype(float))
    return None


def agrees(found: np.ndarray, expected: Any, tolerance: float) -> bool:
    """Relative agreement. An item near zero is held only to the scale of its neighbours."""
    expected = np.squeeze(np.asarray(expected, dtype=float))
    floor = tolerance * 0.01 * np.abs(expected).max()
    return found.shape == expected.shape and np.allclose(found, expected, tolerance, floor)


def brief(value: Any) -> str:
    array = np.asarray(value)
    if array.ndim == 0:
        return f"{float(array):.5g}"
    return "[" + ", ".join([*map(brief, array[:8]), *["..."] * (len(array) > 8)]) + "]"


def describe(value: Any) -> str:
    if isinstance(value, str):
        return "text"
    if callable(value):
        return "a function"
    if isinstance(value, Real):
        return "a number"
    return "None" if value is None else f"of type {type(value).__name__}"


def shape_in_words(array: np.ndarray) -> str:
    if array.ndim > 1:
        return f"a {' × '.join(map(str, array.shape))} table"
    return f"{array.size} numbers" if array.ndim else "one number"
