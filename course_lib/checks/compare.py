"""Compare a learner's value with the right one, and put values into words."""

from numbers import Real
from typing import Any

import numpy as np

from course_lib.stats.display import Result


def as_numbers(value: Any) -> np.ndarray | None:
    """Numbers in any container as a float array with no spare axes, or None for anything else."""
    try:
        array = np.asarray(value)
        is_real = array.dtype.kind in "iuf" or all(isinstance(v, Real) for v in array.flat)
        return np.squeeze(array.astype(float)) if is_real else None
    except (TypeError, ValueError, OverflowError):
        return None


def agrees(found: np.ndarray, expected: Any, tolerance: float) -> bool:
    """Relative agreement. An item near zero is held only to the scale of its neighbours."""
    expected = np.squeeze(np.asarray(expected, dtype=float))
    floor = tolerance * 0.01 * np.abs(np.nan_to_num(expected)).max()
    same_shape = found.shape == expected.shape
    return same_shape and np.allclose(found, expected, tolerance, floor, equal_nan=True)


def brief(value: Any) -> str:
    array = np.asarray(value)
    if array.ndim > 1 and array.size > 24:
        return shape_in_words(array)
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
    return "None" if value is None else f"a Python {type(value).__name__}"


def advice_on_type(value: Any) -> list[str]:
    """The usual reason for giving this in place of numbers."""
    if isinstance(value, Result):
        return ["A result holds several things. Take the one you need, as in `test.f`."]
    if isinstance(value, tuple) and len(value) == 4:
        return ["`np.linalg.lstsq` returns four things. The coefficients are the first, `[0]`."]
    return ["To call a function, put brackets after its name."] if callable(value) else []


def shape_in_words(array: np.ndarray) -> str:
    if array.ndim > 1:
        return f"a {' × '.join(map(str, array.shape))} table"
    return f"{array.size} numbers" if array.ndim else "one number"
