"""Run a step's code, and keep what it showed, warned of or stopped with, as HTML."""

import warnings
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from course_lib.plots import Picture
from course_lib.plots.style import course_style
from course_lib.stats.display import Result, number, without_maths


@dataclass(frozen=True, eq=False)
class Step:
    code: str = ""
    variables: dict[str, Any] = field(default_factory=dict)  # as the code left them
    shown: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str = ""


def run(code: str, before: Step) -> Step:
    shown: list[Any] = []
    variables = before.variables | {"display": shown.append, "print": shown.append}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            exec(code, variables)
            html, error = list(map(as_html, shown)), ""
        except (ValueError, OSError) as refusal:
            html, error = [], str(refusal)
        except Exception as fault:  # most likely in the learner's own function
            html, error = [], f"{type(fault).__name__}: {fault}"
    return Step(code, variables, html, list(dict.fromkeys(str(w.message) for w in caught)), error)


def as_html(thing: Any) -> str:
    if isinstance(thing, Picture):
        with course_style():  # laid out beforehand, a figure is drawn once and not twice
            if engine := thing.figure.get_layout_engine():
                engine.execute(thing.figure)
                thing.figure.set_layout_engine(None)
        return thing._repr_mimebundle_()["text/html"]
    if isinstance(thing, Result):
        return thing._repr_html_()
    if isinstance(thing, pd.DataFrame):
        table = thing.to_html(float_format=_in_full, border=0, max_rows=100, max_cols=30, na_rep="")
        if len(thing) > 12:
            table = (
                f'<div style="max-height: 270px; overflow: auto; margin-bottom: 1em">{table}</div>'
            )
        return "" if thing.empty else without_maths(table)
    return paragraph(str(thing))


def paragraph(text: str, colour: str = "") -> str:
    style = f' style="border-left: 4px solid {colour}; padding: 2px 10px"' if colour else ""
    return without_maths(f"<p{style}>{escape(text)}</p>")


def listing(text: str) -> str:
    """One click selects all of it."""
    style = "user-select: all; white-space: pre-wrap; margin: 0.5em 0; font-size: 12px"
    return f'<pre style="{style}">{escape(text)}</pre>'


def _in_full(value: float) -> str:
    """Five digits, but all those of a large whole part."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else number(value)
