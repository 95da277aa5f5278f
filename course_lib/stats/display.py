"""How a result shows itself: a tidy table in a notebook, plain text in a terminal."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd


def number(value: float) -> str:
    return f"{value:.5g}"


def without_maths(html: str) -> str:
    """Jupyter reads the text between two dollar signs in one element as mathematics. Stop that."""
    return html.replace("$", "<span>$</span>")


@dataclass(frozen=True)
class Summary:
    """A title, a table, a line of named numbers, and a note on each one that is undefined."""

    title: str
    table: pd.DataFrame
    facts: Mapping[str, Any]
    notes: list[str]

    def footer(self) -> list[str]:
        facts = ",  ".join(f"{name} = {number(value)}" for name, value in self.facts.items())
        return [facts, *self.notes]


class Result(ABC):
    """A result gives its summary, and is displayed from that."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def __repr__(self) -> str:
        summary = self.summary()
        table = summary.table.to_string(float_format=number)
        return "\n".join([summary.title, table, *summary.footer()])

    def _repr_html_(self) -> str:
        summary = self.summary()
        table = summary.table.to_html(float_format=number, border=0)
        footer = "<br>".join(map(escape, summary.footer()))
        return without_maths(f"<p><b>{escape(summary.title)}</b></p>{table}<p>{footer}</p>")
