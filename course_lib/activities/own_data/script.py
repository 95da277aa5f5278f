"""From the learner's choices to code: the lines that read a file and pick the cases.

What a learner typed, or a file held, enters the code only through `literal`.
"""

import ast
import json
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from course_lib import datasets

IMPORTS = """import numpy as np
import pandas as pd

from course_lib import datasets, plots, stats"""
OPTIONS = list(signature(datasets.read_table).parameters)[1:]
EXAMPLES = {name: datasets.path(name) for name in datasets.names()}
EXAMPLES["lab_export"] = datasets.LAB_EXPORT


@dataclass(frozen=True)
class Choices:
    """The value of each control. A column left as "" is chosen when the table is known."""

    file: str = "puromycin"  # a path, or the name of an example
    options: str = ""  # for read_table, as typed
    rows: tuple[Any, ...] = ()  # a column, and the value that it must have
    family: str = "polynomial"
    y: str = ""
    x: str = ""
    terms: tuple[str, ...] = ()
    y_unit: str = ""
    x_unit: str = ""
    log_y: bool = False
    log_x: bool = False
    degree: int = 1
    products: bool = False
    model: str = "VG4"
    start: str = ""  # as typed
    df: int = 0  # 0 lets GCV choose
    angles: str = "degrees"
    view: str = "Table"


def literal(value: Any) -> str:
    """Python source for a plain value."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def location(file: str) -> Path:
    """The learner's own file comes before an example of the same name."""
    path = Path(file).expanduser()
    return EXAMPLES[file] if file in EXAMPLES and not path.is_file() else path


def reading(choices: Choices) -> str:
    file = literal(choices.file)
    if location(choices.file) == EXAMPLES.get(choices.file):
        file = "datasets.LAB_EXPORT" if choices.file == "lab_export" else f"datasets.path({file})"
    options = [f"{name}={literal(value)}" for name, value in parse_options(choices.options).items()]
    return f"table = datasets.read_table({', '.join([file, *options])})"


def parse_options(text: str) -> dict[str, Any]:
    """Options typed as in a call. They are read as plain values, and never run."""
    advice = 'Type the options with commas between them, as in skip_rows=[2, 9], missing="ND".'
    try:
        call: Any = ast.parse(f"options({text})", mode="eval").body
        options = {option.arg: ast.literal_eval(option.value) for option in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError):
        raise ValueError(advice) from None
    if call.args or not isinstance(call.func, ast.Name):
        raise ValueError(advice)
    if unknown := [name for name in options if name not in OPTIONS]:
        raise ValueError(f"There is no option {unknown[0]}: choose from {', '.join(OPTIONS)}.")
    if len(options) < len(call.keywords):
        raise ValueError("Give each option once, with all its values: skip_rows=[2, 9].")
    return options


def parse_start(text: str) -> list[float]:
    try:
        return [float(value) for value in text.strip("[]() ,").split(",")]
    except ValueError:
        raise ValueError("Give a starting value for each parameter, as in 200, 0.1.") from None


def picking(choices: Choices, table: pd.DataFrame, predictors: list[str]) -> str:
    """The rows and columns in use, with dates as days. Only a gap in those columns costs a row."""
    if not (choices.y and predictors and all(predictors)):
        raise ValueError("Choose a response and a predictor. Both must be columns of numbers.")
    if choices.y in predictors:
        raise ValueError(f"{choices.y!r} is both response and predictor: change one of them.")
    columns = [*predictors, choices.y]
    if table[columns].dropna().empty:
        raise ValueError("No row has a value in all of those columns.")
    rows = "table"
    if choices.rows:
        column, value = map(literal, choices.rows)
        rows = f"table[table[{column}] == {value}]"
    lines = [f"chosen = {rows}[{literal(columns)}]", "cases = chosen.dropna().copy()"]
    for name in columns:
        if table[name].dtype.kind == "M":
            dates = f"cases[{literal(name)}]"
            lines.append(f"{dates} = ({dates} - {dates}.min()) / pd.Timedelta(days=1)")
    lines.append(
        'print(f"Rows used: {len(cases):,}. Left out for a gap: {len(chosen) - len(cases):,}.")'
    )
    return "\n".join(lines)


SEE_THE_TABLE = """display(table if len(table) <= 8 else table.iloc[[0, 1, 2, 3, -2, -1]])
counts = {"filled": table.count(), "missing": table.isna().sum(), "distinct": table.nunique()}
numbers = table.select_dtypes("number")
display(pd.DataFrame({**counts, "least": numbers.min(), "most": numbers.max()}, table.columns))"""
