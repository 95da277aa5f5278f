"""Simulated retention data, whose true curve is known."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from course_lib.datasets.packaged import load

HEADS_CM = (0, 2, 4, 6, 10, 15, 20, 30, 50, 100, 300, 1000, 3000, 15_000)
MAX_VALUES = 10**7


def van_genuchten(
    h: ArrayLike, theta_r: float, theta_s: float, alpha: float, n: float, m: float = 1
) -> NDArray[np.float64]:
    """The water content at suction h."""
    return theta_r + (theta_s - theta_r) * (1 + (alpha * np.asarray(h, dtype=float)) ** n) ** -m


def simulate_soil(
    texture: str,
    *,
    sets: int = 1,
    m: float | None = None,
    noise: float = 0.01,
    power: float = 0,
    heads: ArrayLike = HEADS_CM,
    rng: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Simulated measurements on a typical soil of `soil_textures`: simulated_set, h_cm and theta.

    The true curve has m = 1 - 1/n unless `m` is given. The noise is Gaussian, with standard
    deviation noise × (theta / theta_s)^power. Values are kept in [0, 1], and have four decimals.

    >>> simulate_soil("sand", noise=0, heads=[0, 10, 100])["theta"].tolist()
    [0.43, 0.2143, 0.0493]
    """
    textures = load("soil_textures").set_index("texture")
    if texture not in textures.index:
        raise ValueError(f"texture is {texture!r}: choose from {', '.join(textures.index)}.")
    h = np.asarray(heads, dtype=float)
    if h.ndim != 1 or not h.size or not np.all((h >= 0) & (h < np.inf)):
        raise ValueError("heads must be a list of finite suctions in cm, each 0 or more.")
    if not (isinstance(sets, int | np.integer) and 1 <= sets <= MAX_VALUES // len(h)):
        raise ValueError(f"sets is {sets!r}: give a whole number, 1 to {MAX_VALUES // len(h):,}.")
    for name, value in ("noise", noise), ("power", power):
        if not 0 <= value < np.inf:
            raise ValueError(f"{name} is {value}: give a finite number, 0 or more.")
    if m is not None and not 0 < m < np.inf:
        raise ValueError(f"m is {m}: give a positive number, or leave it out for 1 - 1/n.")

    theta_r, theta_s, alpha, n = textures.loc[texture]
    truth = van_genuchten(h, theta_r, theta_s, alpha, n, 1 - 1 / n if m is None else m)
    spread = noise * (truth / theta_s) ** power
    theta = np.random.default_rng(rng).normal(truth, spread, (sets, len(h)))
    return pd.DataFrame(
        {
            "simulated_set": np.repeat(np.arange(sets), len(h)),
            "h_cm": np.tile(h, sets),
            "theta": theta.clip(0, 1).round(4).ravel(),
        }
    )
