"""The data sets that come with the course."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

FOLDER = Path(__file__).parent
LAB_EXPORT = FOLDER / "lab_export.csv"  # the puromycin data, laid out awkwardly for lesson 7


@dataclass(frozen=True, repr=False)
class Description:
    """What a data set holds, who measured it, and on what terms it is shared."""

    title: str
    columns: dict[str, str]
    study: str
    terms: str

    def __repr__(self) -> str:
        columns = [f"  {name}: {meaning}" for name, meaning in self.columns.items()]
        return "\n".join([self.title, *columns, f"Study: {self.study}", f"Terms: {self.terms}"])


def names() -> list[str]:
    """The name of every packaged data set.

    >>> "bod" in names()
    True
    """
    return list(_catalogue())


def load(name: str) -> pd.DataFrame:
    """A fresh copy of a packaged data set.

    >>> list(load("hubble"))
    ['galaxy', 'distance_mpc', 'velocity_km_s']
    """
    return pd.read_csv(path(name))


def describe(name: str) -> Description:
    """A data set's columns, units and credit.

    >>> list(describe("bod").columns)
    ['time_days', 'demand_mg_l']
    """
    return Description(**_entry(name))


def path(name: str) -> Path:
    """Where a data set's CSV file is.

    >>> path("bod").name
    'bod.csv'
    """
    _entry(name)
    return FOLDER / "data" / f"{name}.csv"


def _entry(name: str) -> dict[str, Any]:
    if name not in _catalogue():
        raise ValueError(f"There is no data set {name!r}: choose from {', '.join(names())}.")
    return _catalogue()[name]


@cache
def _catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads((FOLDER / "catalogue.toml").read_text(encoding="utf-8"))
