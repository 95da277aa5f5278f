"""Look for what a fit would take for a case: units, a total, a footnote or a code like -999."""

import re

import numpy as np
import pandas as pd

SUMMARY = re.compile(r"((grand |sub)?totals?|sum(me)?|mean|average|median|st\.?dev):?", re.I)


def check_cases(table: pd.DataFrame, notes: list[str]) -> None:
    """The table is indexed by the file's row numbers."""
    tail, top, end = table.tail(5), table.index[0], table.index[-1]
    last = {
        row: [cell for cell in cells if pd.notna(cell) and cell != ""]
        for row, cells in zip(tail.index.tolist(), tail.to_numpy(object), strict=True)
    }
    labels = {row: cells[0] for row, cells in last.items() if cells and isinstance(cells[0], str)}
    summaries = {row: label for row, label in labels.items() if SUMMARY.fullmatch(label)}
    if once := [row for row, label in summaries.items() if table.isin([label]).sum().sum() == 1]:
        raise ValueError(
            f"row {once[0]}, {labels[once[0]]!r}, looks like a summary: leave it out with "
            f"skip_rows={once}, or give it another label if it is a case."
        )
    numbers = {name: x.to_numpy() for name, x in table.items() if x.dtype.kind in "if"}
    firsts = [x[0] for x in numbers.values() if not np.isnan(x[:100]).all()]
    if firsts and np.isnan(firsts).all():
        notes.append(f"row {top} has no numbers. If it holds units, pass skip_rows=[{top}].")
    with np.errstate(invalid="ignore"):
        sums = [abs(2 * x[-1] - np.nansum(x)) < 1e-4 * abs(x[-1]) for x in numbers.values()]
    lone_text = end in labels and len(last[end]) == 1 < table.shape[1]
    if lone_text or end in summaries or (len(table) > 3 and 2 * sum(sums) > len(sums)):
        notes.append(f"row {end} is kept. If it is a total or a note, pass skip_rows=[{end}].")
    first = table.iloc[:, 0]
    if first.dtype.kind == "O" and len(rows := table.index[first.isin(["Total", "Subtotal"])]):
        notes.append(
            f"totals are kept as cases. To leave them out, pass skip_rows={rows.tolist()}."
        )
    for name, x in numbers.items():
        if (least := np.fmin.reduce(x)) in (-999, -9999):
            notes.append(f"column {name!r} has {least:g}. For no value, pass missing={least:g}.")
