"""Make each column numbers, dates or text. pandas reads plain numbers; the rest come as text."""

import io
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from course_lib.datasets.cells import (
    DATE,
    IDENTIFIER,
    LOOKS_NUMERIC,
    MISSING,
    NO_NUMBER,
    UNIT,
    decimal_marks,
    mostly,
    to_dates,
    to_numbers,
)
from course_lib.datasets.layout import Layout, blocks

TRUTH = {"TRUE": True, "True": True, "FALSE": False, "False": False}
SUMMARY = re.compile(r"((grand |sub)?totals?|sum(me)?|mean|average|median|st\.?dev):?", re.I)


@dataclass(frozen=True)
class Conventions:
    """What the user has said about the cells."""

    decimal: str | None
    day_first: bool | None
    missing: list[str]
    as_text: bool | list[str]


def read_columns(layout: Layout, given: Conventions, notes: list[str]) -> pd.DataFrame:
    """The table, indexed by the file's row numbers."""
    names = [name or f"column_{j + 1}" for j, name in enumerate(layout.names)]
    while len(set(names)) < len(names):
        names = [name + "_" * (name in names[:j]) for j, name in enumerate(names)]
    texts = names if given.as_text is True else given.as_text or []
    if unknown := [name for name in texts if name not in names]:
        raise ValueError(f"as_text names {unknown[0]!r}, but the columns are {names}.")
    mark, blanks = given.decimal or _usual_mark(layout), NO_NUMBER | set(given.missing)
    # Not plain: 007, a long id, and 0.0000001, whose last digits older pandas loses.
    plain = re.compile(rf"[-+]?(?!0\d|\d{{16}}|0.0{{6}})\d*([{mark or 'e'}]\d*)?([eE][-+]?\d+)?")
    numeric = [
        j
        for j, cells in enumerate(zip(*layout.sample, strict=True))
        if names[j] not in texts
        and (filled := set(cells) - blanks)
        and all(map(plain.fullmatch, filled))
    ]
    # With no mark known, pandas gets one that no file uses, and so leaves any fraction as text.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = _read(
            layout, numeric, decimal=mark or "\a", na_values=dict.fromkeys(numeric, blanks)
        )
    if again := _misread(table, numeric, layout):
        table[again] = _read(layout, [], usecols=again)[again]
    columns = {}
    for j, name in enumerate(names):
        column = table[j].rename(name)
        if j not in numeric or j in again:
            # Each distinct cell is converted once, and is known by the first row that has it.
            codes, distinct = pd.factorize(column.to_numpy())
            firsts = table.index[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]
            cells = pd.Series(list(map(str.strip, distinct.tolist())), firsts, object, name)
            if name not in texts:
                cells = _convert(cells, np.bincount(codes), given, mark, notes)
            if not layout.names[j] and (cells.isna() | cells.eq("")).all():
                continue
            column = (cells.astype(str) if name in texts else cells).take(codes)
        columns[name] = column.array
    return pd.DataFrame(columns, table.index, copy=False)


def _usual_mark(layout: Layout) -> str | None:
    """The decimal mark of the first rows. Without evidence it is a point, except by semicolons."""
    cells = {cell for row in layout.sample for cell in row}
    shown = {m[0] for cell in cells if len(m := decimal_marks([cell])) == 1}
    if not shown and layout.separator != ";":
        return "."
    return shown.pop() if len(shown) == 1 else None


def _read(layout: Layout, numeric: list[int], **options: Any) -> pd.DataFrame:
    width, rows = len(layout.names), np.flatnonzero(layout.is_data) + 1
    table = pd.read_csv(
        io.BytesIO(layout.content),
        sep=r"\s+" if layout.separator == " " else layout.separator,
        names=range(width),
        skiprows=np.flatnonzero(~layout.is_data).tolist(),
        dtype={j: object for j in range(width) if j not in numeric},
        keep_default_na=False,
        skipinitialspace=True,
        **options,
    )
    if len(table) != len(rows) or not isinstance(table.index, pd.RangeIndex):
        raise pd.errors.ParserError
    return table.set_axis(rows)


def _misread(table: pd.DataFrame, numeric: list[int], layout: Layout) -> list[int]:
    """Columns that began as plain numbers but go on otherwise, or that may have lost a 0 of 007."""
    failed = [j for j in numeric if table[j].dtype.kind not in "if"]
    whole = [j for j in numeric if j not in failed and not (table[j] > np.floor(table[j])).any()]
    padded = (_has_leading_zero(codes, layout.separator) for codes in blocks(layout.content))
    return failed + whole if whole and len(table) > len(layout.sample) and any(padded) else failed


def _has_leading_zero(codes: NDArray[np.uint8], separator: str) -> bool:
    """Whether any cell is like 007. A regular expression would take longer than the reading."""
    digit = codes - np.uint8(ord("0")) < 10
    edge = (codes == ord(separator)) | (codes == ord('"')) | (codes <= ord(" "))
    ends = np.flatnonzero(np.roll(edge, 1) & (codes == ord("0")) & np.roll(digit, -1))
    while (more := digit[ends]).any():
        ends += more
    return bool(edge[ends].any())


def _convert(
    cells: pd.Series,
    counts: NDArray[np.intp],
    given: Conventions,
    mark: str | None,
    notes: list[str],
) -> pd.Series:
    """A column's distinct cells, which occur `counts` times, as what most of them are."""
    is_filled = ~cells.isin(NO_NUMBER | set(given.missing))
    filled = cells[is_filled]
    if filled.empty and not cells.isin(["-", "?", "None"]).any():
        return pd.Series(np.nan, cells.index)
    every = np.repeat(np.arange(len(filled)), counts[is_filled])
    sample = filled.iloc[every[:: 1 + len(every) // 100]].tolist()
    dates = [DATE.fullmatch(cell) for cell in sample]
    if mostly(list(map(bool, dates))):
        example = next(filter(None, dates))
        return to_dates(filled, example, given.day_first, notes).reindex(cells.index)
    if set(sample) <= set(TRUTH) and cells.isin(TRUTH).all():
        return cells.map(TRUTH)
    numeric = [bool(LOOKS_NUMERIC.fullmatch(re.sub(UNIT, "", cell))) for cell in sample]
    if mostly(numeric):
        if not (code := next(filter(IDENTIFIER.fullmatch, filled), None)):
            return to_numbers(filled, given.decimal, mark, notes).reindex(cells.index)
        notes.append(
            f"column {cells.name!r} is kept as text, so that {code!r} keeps its digits. "
            "If it holds quantities, convert it with pd.to_numeric."
        )
    elif 5 * sum(numeric) > len(numeric):
        word = sample[numeric.index(False)]
        notes.append(
            f"column {cells.name!r} is text, though it has numbers. If {word!r} means no value, "
            f"pass missing={[word]}; if not, pass as_text={[cells.name]}."
        )
    absent = cells.isin(MISSING | set(given.missing))
    if marks := sorted(set(cells[absent]) - {"", *given.missing}):
        notes.append(
            f"{marks[0]!r} in column {cells.name!r} is read as missing. "
            f"To keep it, pass as_text={[cells.name]}."
        )
    return cells.astype(str).mask(absent)


def check_cases(table: pd.DataFrame, notes: list[str]) -> None:
    """Look for what a fit would take for a case: a total, a footnote or a code such as -999."""
    last = {row: cells[cells.notna() & cells.ne("")] for row, cells in table.tail(5).iterrows()}
    labels = {row: cells.iloc[0] for row, cells in last.items() if len(cells)}
    summaries = {row: label for row, label in labels.items() if SUMMARY.fullmatch(str(label))}
    if once := [row for row, label in summaries.items() if table.isin([label]).sum().sum() == 1]:
        raise ValueError(
            f"row {once[0]}, {labels[once[0]]!r}, looks like a summary: leave it out with "
            f"skip_rows={once}, or give it another label if it is a case."
        )
    numbers = {name: x.to_numpy() for name, x in table.items() if x.dtype.kind in "if"}
    with np.errstate(invalid="ignore"):
        sums = [abs(2 * x[-1] - np.nansum(x)) < 1e-4 * abs(x[-1]) for x in numbers.values()]
    row, first = table.index[-1], table.iloc[:, 0]
    lone_text = isinstance(labels.get(row), str) and len(last[row]) == 1 < table.shape[1]
    if lone_text or row in summaries or (len(table) > 3 and 2 * sum(sums) > len(sums)):
        notes.append(f"row {row} is kept. If it is a total or a note, pass skip_rows=[{row}].")
    if first.dtype.kind == "O" and (
        rows := table.index[first.isin(["Total", "Subtotal"])].tolist()
    ):
        notes.append(f"totals are kept as cases. To leave them out, pass skip_rows={rows}.")
    for name, x in numbers.items():
        if (least := np.fmin.reduce(x)) in (-999, -9999):
            notes.append(f"column {name!r} has {least:g}. For no value, pass missing={least:g}.")
