"""How people write numbers, dates and missing values, and how a column of each is converted."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "#N/A", "<NA>"}
NO_NUMBER = MISSING | {"na", "n.a.", "NAN", "null", "None", "NaT", "-", "--", "–", "—", ".", "?"}
UNIT = r"(?<![^-+])[$€£] ?|\s?[%€]$|\s?°[CF]?$|\s[^\d\s]\S*$"
LOOKS_NUMERIC = re.compile(
    r"[-+−–(<>]?[$€£]?\s?-?[.,]?\d([\d.,'’]|\s(?=\d{3}))*([eE][-+−]?\d+)?[)%€-]?"
)
IDENTIFIER = re.compile(r"0\d+|\d{16,}")  # as a float it would lose digits
NUMBER = {
    mark: re.compile(
        rf"[-+]?(([1-9]\d?\d?([{other}'’\s]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?(e[-+]?\d+)?|inf(inity)?)",
        re.IGNORECASE,
    )
    for mark, other in [(".", ","), (",", ".")]
}
DATE = re.compile(
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?P<gap>[-/.])\d\d?(?P=gap)(\d\d){1,2}"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d){1,2}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"(?P<clock>[ T]\d\d?:\d\d(?P<seconds>:\d\d)?(?P<part>\.\d+)?(?P<half> [AP]M)?)?"
    r"(?P<zone>Z|[-+]\d\d:?\d\d)?"
)
CLOCK = re.compile(
    r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AaPp])[Mm])?"
)


def mostly(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) >= len(flags) > 0


def is_value(cell: str) -> bool:
    return bool(LOOKS_NUMERIC.fullmatch(cell) or DATE.fullmatch(cell))


def decimal_marks(cells: Sequence[str]) -> list[str]:
    """The decimal marks with which all of these cells are numbers."""
    return [mark for mark, pattern in NUMBER.items() if all(map(pattern.fullmatch, cells))]


def to_numbers(
    cells: pd.Series, decimal: str | None, usual: str | None, notes: list[str]
) -> pd.Series:
    """Numbers from text. `decimal` is the user's mark, and `usual` the one that the file shows."""
    units = [found[0] for cell in cells.iloc[:2] if (found := re.search(UNIT, cell))]
    unit = units[0].strip() if units else ""
    plain = [cell.replace("−", "-").replace("–", "-") for cell in cells.tolist()]
    if unit and mostly([unit in cell for cell in plain]):
        # A bare 0.5 among percentages may be on another scale, so it must not pass as a number.
        plain = [cell.replace(unit, "", 1).strip() if unit in cell else "" for cell in plain]
        notes.append(f"the numbers in column {cells.name!r} are in {unit!r}, which is left off.")
    marks = [mark for mark in decimal_marks(plain) if decimal in (None, mark)]
    if not marks:
        fits = [[bool(NUMBER[mark].fullmatch(c)) for c in plain] for mark in decimal or ".,"]
        raise _misfit(cells, max(fits, key=sum), "numbers")
    joined = "\n".join(plain)
    if len(marks) == 2 and re.search("[.,]", joined):
        if not (usual and usual in joined):
            raise _ambiguous(cells, "[.,]", "decimal='.' or decimal=',' to name the decimal mark")
        marks = [usual]
    joined = re.sub(r"[^\w\n+\-" + marks[0] + "]", "", joined).replace(",", ".")
    numbers = np.array(list(map(float, joined.split("\n"))))
    whole = not re.search(r"[^-+\d\n]", joined) and abs(numbers).max() < 2**53
    return pd.Series(numbers.astype(np.int64) if whole else numbers, cells.index)


def to_dates(
    cells: pd.Series, example: re.Match[str], day_first: bool | None, notes: list[str]
) -> pd.Series:
    """Dates from text, all written like the example."""
    # pandas would take "now", or a bare year, for a date.
    if short := {c for c in cells.tolist() if len(c) < 8 and not DATE.fullmatch(c)}:
        raise _misfit(cells, [cell not in short for cell in cells], "dates")
    forms, zoned = _date_formats(example, day_first), bool(example["zone"])
    readings = []
    for form in forms:
        with suppress(ValueError):
            readings.append(_parse_dates(cells, form, zoned))
    if not readings:
        tries = [pd.to_datetime(cells, format=form, utc=True, errors="coerce") for form in forms]
        raise _misfit(cells, max((dates.notna().tolist() for dates in tries), key=sum), "dates")
    if (differ := readings[0] != readings[-1]).any():
        raise _ambiguous(cells[differ], "", "day_first=True or day_first=False")
    if "%y" in forms[0]:
        notes.append(
            f"{cells.iloc[0]!r} in column {cells.name!r} is read as {readings[0].iloc[0]:%d %B %Y}."
        )
    return readings[0]


def to_times(cells: pd.Series, notes: list[str]) -> pd.Series:
    """Times with no date, as durations since 0:00."""
    seconds = []
    for cell in cells.tolist():
        if not (clock := CLOCK.fullmatch(cell)):
            raise _misfit(cells, [other != cell for other in cells], "times")
        days, hours, minutes, rest = (float(part or 0) for part in clock.groups()[:4])
        hours = hours % 12 + 12 * (clock[5] in "Pp") if clock[5] else hours
        seconds.append(60 * (60 * (24 * days + hours) + minutes) + rest)
    if re.fullmatch(r"\d+:\d\d", first := cells.iloc[0]):
        notes.append(
            f"{first!r} in column {cells.name!r} is read as hours and minutes. "
            "If it is minutes and seconds, every time is 60 times too long."
        )
    if (back := np.diff(seconds) < -12 * 3600).any():
        notes.append(
            f"column {cells.name!r} goes back by over 12 hours at row {cells.index[1:][back][0]}. "
            "If it passes midnight, write the dates too."
        )
    return pd.Series(pd.to_timedelta(seconds, unit="s"), cells.index)


def _parse_dates(cells: pd.Series, form: str, zoned: bool) -> pd.Series:
    """pandas reads 2026/01/31 several times faster than 31/01/2026, so try it turned round."""
    if len(cells) > 1000 and (order := re.match(r"%([dm])(.)%[dm].%Y", form)):
        day, month = (slice(0, 2), slice(3, 5))[:: 1 if order[1] == "d" else -1]
        turned = [f"{c[6:10]}{c[5:6]}{c[month]}{c[2:3]}{c[day]}{c[10:]}" for c in cells.tolist()]
        with suppress(ValueError):  # such as 1/3/2026, with no zeros
            form_turned = order[2].join(["%Y", "%m", "%d"]) + form[8:]
            return pd.to_datetime(
                pd.Series(turned, cells.index, object), format=form_turned, utc=zoned
            )
    return pd.to_datetime(cells, format=form, utc=zoned)


def _date_formats(example: re.Match[str], day_first: bool | None) -> list[str]:
    day, gap = example["day"], example["gap"]
    year = "%Y" if day[-4:].isdigit() else "%y"
    if day[:4].isdigit():
        if not example["half"]:
            return ["ISO8601"]
        days = [day[4].join(["%Y", "%m", "%d"])]
    elif gap:
        orders = {True: ["%d", "%m", year], False: ["%m", "%d", year]}
        days = [gap.join(order) for first, order in orders.items() if day_first in (None, first)]
    else:
        gap = "-" if "-" in day else " "
        days = [f"{m} %d, %Y" if "," in day else gap.join(["%d", m, year]) for m in ["%b", "%B"]]
    parts = {
        "clock": " %I:%M" if example["half"] else " %H:%M",
        "seconds": ":%S",
        "part": ".%f",
        "half": " %p",
        "zone": "%z",
    }
    clock = "".join(form for part, form in parts.items() if example[part])
    return [form + clock for form in days]


def _misfit(cells: pd.Series, fits: list[bool], kind: str) -> ValueError:
    row, cell = cells.index[fits.index(False)], cells.iloc[fits.index(False)]
    heading = f"skip_rows=[{row}] if the row is not data"
    if not fits[0]:
        heading = f"skip_rows=[{row}] if the row holds units, header_row={row} if it holds names"
    return ValueError(
        f"row {row} has {cell!r} among the {kind} of column {cells.name!r}: correct it, or pass "
        f"{heading}, missing={[cell]} if it means no value, "
        f"or as_text={[cells.name]} if the column is labels or remarks."
    )


def _ambiguous(cells: pd.Series, pattern: str, options: str) -> ValueError:
    row = cells.str.contains(pattern).idxmax()
    return ValueError(
        f"row {row} has {cells[row]!r} in column {cells.name!r}, which can be read in two ways: "
        f"pass {options}."
    )
