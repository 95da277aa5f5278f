"""Find the table in a file's text: its separator, its column names and its rows of data."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile
from statistics import median_high
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.datasets.cells import LOOKS_NUMERIC, MISSING, is_value, mostly

HEAD = 100  # rows that are looked at closely; the others are only counted
Rows = dict[int, list[str]]  # cells by row number, from 1


@dataclass(frozen=True)
class Layout:
    content: bytes  # UTF-8
    separator: str
    header: int  # the row of names, or 0
    names: list[str]  # "" for a column that has none
    is_data: NDArray[np.bool_]  # for each row of the text
    sample: list[list[str]]  # the first rows of data


def find_layout(
    text: str,
    separator: str | None,
    header: int | None,
    skip: set[int],
    as_text: bool,
    notes: list[str],
) -> Layout:
    if declared := re.match(r'"?sep=(.)"?.*\n', text):
        separator, skip = separator or declared[1], skip | {1}
    text = text if text.endswith("\n") else text + "\n"
    if header is not None and header not in range(text.count("\n") + 1):
        raise ValueError(f"header_row is {header!r}: give a row's number, from 1, or 0 for none.")
    skip = skip | set(range(1, header or 0))
    separator = separator or _separator(text, skip, "\t;,|" if as_text else "\t;,| ")
    rows = _rows(text, separator, skip)
    if not rows:
        raise ValueError("the file is empty, or every row is skipped.")
    plain = {n: row for n, row in rows.items() if not _is_comment(row, separator)} or rows
    if header is None:
        header = _header_row(rows, plain, as_text, notes)
    elif header and header not in rows:
        raise ValueError(f"header_row is {header!r}, which is empty: rows are numbered from 1.")
    body = [row for n, row in plain.items() if n > header]
    if all(_is_comment(row, separator) for row in body):
        raise ValueError("there are no rows of data below the column names.")
    width = _usual_width([rows[header], *body] if header and len(body) > 1 else body)
    content = text.encode()
    is_data = _data_rows(content, separator, width, skip | set(range(1, header + 1)), notes)
    sample = [row for n, row in rows.items() if n <= len(is_data) and is_data[n - 1]]
    if not sample or any(len(row) != width for row in sample):
        raise csv.Error
    names = _names(rows[header], sample, text, separator, notes) if header else [""] * width
    return Layout(content, separator, header, names, is_data, sample)


def _rows(text: str, separator: str, skip: set[int]) -> Rows:
    """The first rows that hold anything."""
    lines = (line[0] for line in re.finditer(".*\n", text))
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    rows, count = {}, 0
    for n, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
        if n not in skip and any(cells := [cell.strip() for cell in row]):
            rows[n] = cells
            count += not _is_comment(cells, separator)
        if count == HEAD:
            break
    return rows


def _is_comment(row: list[str], separator: str) -> bool:
    return row[0].startswith("# ") or (row[0] == "#" and (separator == " " or len(row) == 1))


def _is_form(row: list[str]) -> bool:
    """Whether it is a heading such as "Name: | Sam | Date: | 3 May", which has no column names."""
    cells = [cell for cell in row if cell]
    return len(cells) > 1 and cells[0].endswith(":") and not cells[1].endswith(":")


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _separator(text: str, skip: set[int], marks: str) -> str:
    """The mark that cuts most rows into equally many cells. A single column gets a tab."""

    @cache
    def score(mark: str) -> int:
        try:
            rows = list(_rows(text, mark, skip).values()) if mark in text else []
        except csv.Error:
            return 0
        cut = [row for row in rows if len(row) > 1 and not _is_comment(row, mark)]
        if mark == " ":  # words, or a space after the real separator, do not make a table
            cut = [row for row in cut if not any(cell.endswith((",", ";")) for cell in row)]
            if not mostly([any(map(LOOKS_NUMERIC.fullmatch, row)) for row in cut]):
                return 0
            if any(score(other) >= 0.8 * len(rows) for other in "\t;"):
                return 0
        count = max(Counter(map(len, cut)).values(), default=0)
        return count if count > 1 or 2 * count >= len(rows) else 0

    return max(marks, key=score)


def _header_row(rows: Rows, plain: Rows, as_text: bool, notes: list[str]) -> int:
    """The first row that is as full as the rest, or 0 if that is already data."""
    usual = median_high(sum(map(bool, row)) for row in plain.values())
    if as_text:  # names and cases look alike, so a header with gaps must not be passed over
        usual = usual // 2 + 1
    width = _usual_width(list(plain.values()))
    # The column of row labels often has no name: pandas leaves its cell empty, and R omits it.
    full = [n for n, row in plain.items() if sum(map(bool, row[1:])) + 1 >= usual]
    full = list(dropwhile(lambda n: _is_form(plain[n]) and not as_text, full)) or full
    first = next(iter(plain))
    if len(plain[first]) == width - 1 > 0 and any(map(is_value, plain[full[0]])):
        return first
    header, above = full[0], [n for n in rows if n < full[0]]
    cells, below = plain[header], [plain[n] for n in full[1:]]
    values = [cell for cell in cells if is_value(cell)]
    names_over_values = any(
        not (is_value(cell) or cell in MISSING) and mostly([is_value(other) for other in column])
        for cell, column in zip(cells, zip(*below, strict=False), strict=False)
    )
    if values and not names_over_values:
        years = not is_value(cells[0]) and all(re.fullmatch(r"(19|20)\d\d", v) for v in values)
        if above and above[-1] not in plain and len(rows[above[-1]]) - width in (0, 1):
            header = above.pop()  # names in a comment, as numpy writes them
        elif years or any(n in plain for n in above):
            raise ValueError(
                f"row {header} holds numbers, so it is unclear where the column names are: give "
                "their row as header_row, or pass header_row=0 (with skip_rows for any title). "
                "For one column with decimal commas, pass separator=';'."
            )
        else:
            notes.append(f"row {header} is read as data. If it is names, pass header_row={header}.")
            return 0
    if values and header == full[0]:
        notes.append(f"row {header} is read as column names. If it is data, pass header_row=0.")
    if above:
        title = " ".join(rows[above[0]]).strip()
        title = title if len(title) <= 40 else title[:40].rsplit(" ", 1)[0] + " …"
        notes.append(
            f"the column names are taken from row {header}, and what is above it, starting "
            f"{title!r}, is left out. header_row sets the row."
        )
    return header


def _names(
    cells: list[str], sample: list[list[str]], text: str, separator: str, notes: list[str]
) -> list[str]:
    width, labels = len(sample[0]), [row[0] for row in sample]
    if separator == " " and cells[0] == "#" and len(cells) > width:
        cells = cells[1:]
    used = 1 + max(j for row in [cells, *sample] for j, cell in enumerate(row) if cell)
    quoted = re.match(r'".*\n"', text)
    counted = separator != "," and labels[:2] == ["1", "2"]
    if len(cells) == used - 1 and (quoted or counted or (separator == "\t" and used > 2)):
        notes.append("there is one name too few, so the first column is read as R's row names.")
        cells = ["", *cells]
    if used > min(len(cells), width):
        raise ValueError(
            f"there are {len(cells)} column names but {width} cells in a row: name every column, "
            "or pass header_row below a title, or separator=';' for a single column."
        )
    if repeated := [name for name, count in Counter(cells).items() if name and count > 1]:
        raise ValueError(f"there are two columns named {repeated[0]!r}: rename one.")
    return (cells + [""] * width)[:width]


def _data_rows(
    content: bytes, separator: str, width: int, skip: set[int], notes: list[str]
) -> NDArray[np.bool_]:
    """Which rows are data. Cells are counted here, since pandas would fill a short row with NaN."""
    bare = _without_quoted(content, separator, notes)
    counts = [_count_cells(codes, separator) for codes in blocks(bare)]
    widths, is_data, hashed, spaced = map(np.concatenate, zip(*counts, strict=True))
    if outside := [n for n in skip if n not in range(1, len(widths) + 1)]:
        raise ValueError(f"skip_rows has {outside[0]!r}, but rows run from 1 to {len(widths)}.")
    is_data[[int(n) - 1 for n in skip]] = False
    comments = is_data & hashed & (spaced | (widths != width))
    if comments.any():
        notes.append(
            f"{comments.sum()} comment(s) from row {comments.argmax() + 1} on are left out."
        )
    is_data &= ~comments
    if (wrong := is_data & (widths != width)).any():
        rows = (np.flatnonzero(wrong)[:10] + 1).tolist()
        raise ValueError(
            f"row {rows[0]} has {widths[wrong][0]} cell(s) where most have {width}: correct it, "
            f"leave it out with skip_rows={rows}, or pass a separator."
        )
    return is_data


def blocks(content: bytes) -> Iterator[NDArray[np.uint8]]:
    """Whole lines as byte codes, in pieces small enough to stay in the processor's cache."""
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + 100_000) + 1 or len(content)
        yield np.frombuffer(content, np.uint8, end - start, start)
        start = end


def _count_cells(codes: NDArray[np.uint8], separator: str) -> tuple[NDArray[Any], ...]:
    """For each line: its cells, and whether it holds anything, starts with #, and then a space."""
    ends = np.flatnonzero(codes == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    cuts = codes == ord(separator)
    solid = (codes > ord(" ")) & ~cuts
    cuts = solid & ~np.roll(solid, -1) if separator == " " else cuts
    cuts[ends] = separator != " "
    widths = np.add.reduceat(cuts, starts, dtype=np.int32)
    solid &= codes != ord('"')
    if not (filled := solid[starts]).all():
        filled = np.logical_or.reduceat(solid, starts)
    second = codes[np.minimum(starts + 1, ends)]
    return widths, filled, codes[starts] == ord("#"), second == ord(" ")


def _without_quoted(content: bytes, separator: str, notes: list[str]) -> bytes:
    """The file with a letter for each quoted cell, if any holds a separator or a line end."""
    others = bytes(set(range(256)) - set(f'{separator}\n"'.encode()))
    if b'"' not in content or b'"' not in content.translate(None, others).replace(b'""', b""):
        return content
    mark = re.escape(separator)
    quoted = rf'"(?<![^{mark}\n ]")(?!"[{mark}\n])[^"]*+(?:""[^"]*+)*+"'
    bare = re.sub(quoted.encode(), b"q", content)
    if extra := content.count(b"\n") - bare.count(b"\n"):
        notes.append(f"quotation marks join {extra} line(s) to the row above: check those cells.")
    return bare
