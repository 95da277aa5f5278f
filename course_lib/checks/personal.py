"""How an exercise's table may differ from one student to the next."""

from collections.abc import Callable, Collection
from typing import TypeAlias

import numpy as np
import pandas as pd

Change: TypeAlias = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]

MOST_DECIMALS = 8


class Personal:
    """An exercise's `data`. Called, it gives the table as it is; `draw` gives a student's version.

    Each of `changes` is a function from a table and a generator to a table, or the name of a
    column to be `rescaled`. A draw is handed out only if `holds` is true of it, so state there
    whatever the questions and their multiple-choice answers say about the data. Exercises that
    work on one table must share one `Personal`. List in `alike` any whose answers cannot vary.

    >>> data = Personal(lambda: pd.DataFrame({"x": [1, 2], "y": [10.5, 20.5]}), "y")
    >>> mine = data.draw(np.random.default_rng(0))
    >>> mine.x.equals(data().x), mine.y.equals(data().y)
    (True, False)
    """

    def __init__(
        self,
        load: Callable[[], pd.DataFrame],
        *changes: Change | str,
        holds: Callable[[pd.DataFrame], bool] | None = None,
        alike: Collection[str] = (),
    ) -> None:
        self.load, self.holds, self.alike = load, holds, alike
        self.changes = [rescaled(c) if isinstance(c, str) else c for c in changes]

    def __call__(self) -> pd.DataFrame:
        return self.load()

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        table = self.load().copy()
        for change in self.changes:
            table = change(table, rng)
        return table


def rescaled(*columns: str, by: tuple[float, float] = (0.7, 1.4), noise: float = 0.03) -> Change:
    """Multiply the columns by one factor within `by`, and each value by its own exp(noise z).

    Signs and zeros are kept, and ties too if `noise` is 0. A column within [0, 1] stays there.
    """

    def change(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        factor = np.exp(rng.uniform(*np.log(by)))
        for name in columns:
            values = table[name] * factor * np.exp(rng.normal(0, noise, len(table)))
            if table[name].dropna().between(0, 1).all():
                values /= max(1, values.max())
            table[name] = _written_like(values, table[name])
        return table

    return change


def turned(*columns: str, by: tuple[float, float] = (0, 360), noise: float = 5) -> Change:
    """Turn compass directions by one angle within `by`, and each by its own noise, in degrees."""

    def change(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        angle = rng.uniform(*by)
        for name in columns:
            values = (table[name] + angle + rng.normal(0, noise, len(table))) % 360
            table[name] = _written_like(values, table[name]) % 360
        return table

    return change


def _written_like(values: pd.Series, original: pd.Series) -> pd.Series:
    """With as many decimals as the original has, so that counts stay whole."""
    for decimals in range(MOST_DECIMALS):
        if original.round(decimals).equals(original):
            return values.round(decimals).astype(original.dtype)
    return values
