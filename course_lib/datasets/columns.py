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
    CLOCK,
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
    to_times,
)
from course_lib.datasets.layout import Layout, blocks

TRUTH = {"TRUE": True, "True": True, "FALSE": False, "False": False}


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
    cells = {cell for row in layout.sample for cell in row if "." in cell or "," in cell}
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
    arrays = {j: table[j].to_numpy() for j in numeric}
    failed = [j for j, x in arrays.items() if x.dtype.kind not in "if"]
    whole = [j for j, x in arrays.items() if j not in failed and not (x > np.floor(x)).any()]
    padded = (_has_leading_zero(codes, layout.separator) for codes in blocks(layout.content))
    return failed + whole if whole and any(padded) else failed


def _has_leading_zero(codes: NDArray[np.uint8], separator: str) -> bool:
    """Whether any cell is like 007. A regular expression would take longer than the reading."""
    digit = codes - np.uint8(ord("0")) < 10
    edge = (codes == ord(separator)) | (codes <= ord('"'))
    starts = (codes[:-1] == ord("0")) & digit[1:]
    starts[1:] &= edge[:-2]
    ends = np.flatnonzero(starts)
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
    if mostly([bool(CLOCK.fullmatch(cell)) for cell in sample]):
        return to_times(filled, notes).reindex(cells.index)
    if set(sample) <= set(TRUTH) and cells.isin(TRUTH).all():
        return cells.map(TRUTH)
    numeric = [bool(LOOKS_NUMERIC.fullmatch(re.sub(UNIT, "", cell))) for cell in sample]
    if _are_remarks(sample) and (not all(numeric) or 2 * len(every) < counts.sum()):
        numeric = []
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


def _are_remarks(cells: list[str]) -> bool:
    """No number stands alone and no unit recurs, so "9 swings?" only starts like a quantity."""
    units = [unit[0] for cell in cells if (unit := re.search(UNIT, cell))]
    return len(set(units)) == len(units) and not any(map(LOOKS_NUMERIC.fullmatch, cells))
