"""Read a user's own table, and refuse what cannot be read for certain."""

import csv
import io
import os
import re
from pathlib import Path

import pandas as pd

MAX_MEGABYTES = 100
SEPARATORS = "\t;, "
LOOKS_NUMERIC = re.compile(r"[-+−(]?[$€£]?\s?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[%€)-]?")
LOOKS_LIKE_DATE = re.compile(r"\d\d?\.\d\d?\.\d\d(\d\d)?")
SUMMARY_LABEL = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


def read_table(path: str | os.PathLike[str], *, as_text: bool = False) -> pd.DataFrame:
    """Read a UTF-8 text file that has a row of column names and then a row a case.

    Commas, semicolons, tabs or spaces may separate the columns, and numbers have a decimal point.
    Empty rows are skipped. An empty cell, or a mark such as NA, is read as NaN. Dates stay text.
    With as_text, every cell is a stripped string, an empty one is "", and every row is kept.

    >>> from course_lib import datasets
    >>> read_table(datasets.path("settling")).shape
    (12, 3)
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {file.resolve()}: check its name and folder.")
    if file.stat().st_size > MAX_MEGABYTES * 10**6:
        raise ValueError(f"{file.name} is over the limit of {MAX_MEGABYTES} MB: use part of it.")
    try:
        return _parse(file.read_text(encoding="utf-8-sig"), as_text)
    except UnicodeDecodeError:
        raise ValueError(f'{file.name} is not UTF-8 text: save it as "CSV UTF-8".') from None
    except (csv.Error, pd.errors.ParserError):
        raise ValueError(f"{file.name} has a quotation mark that is never closed.") from None
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None


def _parse(text: str, as_text: bool) -> pd.DataFrame:
    lines = text.split("\n")
    separator = _separator([line for line in lines[:100] if line.strip()])
    if separator == " " and as_text:
        separator = ","  # one column of names
    if separator == " ":
        lines = [line.strip() for line in lines]
    table = pd.read_csv(
        io.StringIO(text),
        sep=r"\s+" if separator == " " else separator,
        skiprows=_rows_to_skip(lines, separator),
        skipinitialspace=True,
        low_memory=False,
        dtype=str if as_text else None,
        na_filter=not as_text,
    ).rename(columns=str.strip)
    if table.empty:
        raise ValueError("there are column names but no rows of data below them.")
    if as_text:
        return table.map(str.strip)
    for name in list(table):
        if name.startswith("Unnamed: ") and table[name].isna().all():
            del table[name]
        elif pd.api.types.infer_dtype(table[name]) == "string":
            table[name] = _as_text(table[name])
    label = str(table.iloc[-1, 0])
    if SUMMARY_LABEL.fullmatch(label) and (table.iloc[:, 0] == label).sum() == 1:
        raise ValueError(f"the last row, {label}, looks like a summary and not a case. Delete it.")
    return table


def _separator(lines: list[str]) -> str:
    """The first mark that splits most of the lines. One column has none, so any will do."""
    for mark in SEPARATORS:
        rows = csv.reader(map(str.strip, lines) if mark == " " else lines, delimiter=mark)
        if 2 * sum(len(row) > 1 for row in rows) > len(lines):
            return mark
    return ","


def _rows_to_skip(lines: list[str], separator: str) -> list[int]:
    """The empty rows. The others must be a row of names and then rows of the same width."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    empty, header, header_line = [], list[str](), 0
    for index, row in enumerate(reader):
        if not any(row):
            empty.append(index)
        elif not header:
            header, header_line = row, reader.line_num
        elif len(row) != len(header):
            raise ValueError(
                f"line {reader.line_num} has {len(row)} cells but line {header_line} has "
                f"{len(header)}. Delete any title or notes, give every row a cell for each "
                "column, and write decimals with a point."
            )
    _check_names([cell.strip() for cell in header], header_line)
    return empty


def _check_names(cells: list[str], line: int) -> None:
    names = pd.Index([cell for cell in cells if cell])
    if names.empty:
        raise ValueError("the file is empty.")
    if 2 * sum(bool(LOOKS_NUMERIC.fullmatch(name)) for name in names) >= len(names):
        raise ValueError(f"line {line} holds numbers. Start the file with a row of column names.")
    if len(names) == 1 and len(cells) > 1 and cells[0]:
        raise ValueError(f"line {line} names only one column. If it is a title, delete it.")
    if names.has_duplicates:
        raise ValueError(f"there are two columns named {names[names.duplicated()][0]}. Rename one.")


def _as_text(column: pd.Series) -> pd.Series:
    """A column that pandas left as text, unless it is mostly numbers and so was meant as such."""
    column = column.str.strip()
    cells = column.dropna()
    numbers = [
        cell
        for cell in cells.unique()
        if LOOKS_NUMERIC.fullmatch(cell) and not LOOKS_LIKE_DATE.fullmatch(cell)
    ]
    if cells.isin(numbers).mean() >= 0.5:
        row = pd.to_numeric(cells, errors="coerce").isna().idxmax()
        raise ValueError(
            f"column {column.name} has {cells[row]!r} in data row {row + 1}. Write numbers with a "
            "decimal point and no other marks, and leave a missing one empty."
        )
    return column
