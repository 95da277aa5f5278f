"""Read a user's own table, say what was assumed, and refuse what cannot be read for certain."""

import csv
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pandas as pd
from bs4 import UnicodeDammit
from python_calamine import CalamineError

from course_lib.datasets.cases import check_cases
from course_lib.datasets.columns import Conventions, read_columns
from course_lib.datasets.layout import find_layout

MAX_MEGABYTES = 100
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_table(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    skip_rows: int | Iterable[int] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    missing: str | float | Iterable[str | float] = (),
    as_text: bool | str | Iterable[str] = False,
    row_numbers: bool = False,
) -> pd.DataFrame:
    """Read a CSV, text or Excel file, from a path or from a binary file object with a name.

    Each column becomes numbers, dates, times or text. Whatever is left out or assumed is told in a
    warning, and whatever is ambiguous raises a ValueError that names the option to settle it.
    Rows are numbered from 1, as a spreadsheet shows them.

    sheet: the name of a workbook's sheet.
    encoding: that of a text file, if it is not Unicode or Western European.
    separator: the character between cells.
    header_row: the row of column names, or 0 if there is none.
    skip_rows: rows to leave out, such as units or totals.
    decimal: "." or ",". The other mark then separates thousands.
    day_first: whether 03/04/2026 is in April.
    missing: further marks for a missing value.
    as_text: columns to keep as they are written, with "" for an empty cell; True for all.
    row_numbers: label the cases by their rows in the file, as skip_rows does, and not from 0.

    >>> read_table(io.BytesIO(b"x;y\\n1;2,5\\n2;NA\\n"))
       x    y
    0  1  2.5
    1  2  NaN
    """
    if isinstance(path, str | os.PathLike):
        file = Path(path).expanduser()
        if not file.is_file():
            raise FileNotFoundError(
                f"There is no file {file.resolve()}: check its name and folder."
            )
        with file.open("rb") as stream:
            name, content = file.name, _content(stream, file.name)
    else:
        name = Path(str(getattr(path, "name", "The file"))).name
        content = _content(path, name)
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal is {decimal!r}: give "." or ",".')
    if separator not in (None, *map(chr, range(128))):
        raise ValueError(f'separator is {separator!r}: give one character, such as ";" or "\\t".')
    skip = set(skip_rows) if isinstance(skip_rows, Iterable) else {skip_rows}
    texts = as_text if isinstance(as_text, bool) else _as_list(as_text)
    conventions, notes = Conventions(decimal, day_first, _as_list(missing), texts), list[str]()
    separator, where = "\t" if Path(name).suffix.lower() in WORKBOOKS else separator, name
    try:
        text = _text(content, name, sheet, encoding, decimal, notes)
        layout = find_layout(text, separator, header_row, skip, as_text is True, notes)
        if layout.header and header_row is None:
            where = f"{name}, with its column names in row {layout.header}"
        table = read_columns(layout, conventions, notes)
        if as_text is not True:
            check_cases(table, notes)
    except (csv.Error, pd.errors.ParserError):
        raise ValueError(f"{name} has a quotation mark that is never closed: delete it.") from None
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
    for note in notes:
        warnings.warn(f"{name}: {note}", stacklevel=2)
    return table.rename_axis("row") if row_numbers else table.reset_index(drop=True)


def rows_as_written(file: Path, sheet: str | None = None) -> list[str]:
    """A file's rows before they are interpreted. A quoted cell of several lines is in one row."""
    text = _text(file.read_bytes(), file.name, sheet, None, None, [])
    return re.findall(r'((?:(?<![^,;|\s])"(?:[^"]|"")*+"|.)*+)\n', text.rstrip("\n") + "\n")


def require_size(size: int, name: str) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise ValueError(f"{name} is over the limit of {MAX_MEGABYTES} MB: use part of it.")


def _content(stream: BinaryIO, name: str) -> bytes:
    require_size(stream.seek(0, os.SEEK_END), name)
    stream.seek(0)
    content = stream.read()
    if isinstance(content, str):
        raise ValueError(f'{name} is open as text: give its path, or open it with "rb".')
    return content


def _as_list(values: str | float | Iterable[str | float]) -> list[str]:
    return [str(values)] if isinstance(values, str | int | float) else list(map(str, values))


def _text(
    content: bytes,
    name: str,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    notes: list[str],
) -> str:
    """With one kind of line end, and an accented letter as one character, as it is typed."""
    if Path(name).suffix.lower() in WORKBOOKS:
        text = _sheet_as_text(content, sheet, decimal or ".")
    else:
        text = _decode(content, encoding, notes)
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return unicodedata.normalize("NFC", text)


def _decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    if not content:
        return ""
    known = [encoding] if encoding else []
    decoded = UnicodeDammit(content, known, user_encodings=["utf-8", "windows-1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    if "\0" in text:
        raise ValueError('this is not plain text: save it as "CSV UTF-8" or as .xlsx.')
    if used not in ([encoding.lower()] if encoding else ["utf-8", "utf-16le", "utf-16be"]):
        notes.append(f'read as {used}. If letters look wrong, pass an encoding, such as "cp1250".')
    return text


def _sheet_as_text(content: bytes, sheet: str | None, decimal: str) -> str:
    """A sheet's cells with tabs between them, so that one set of rules reads every file."""
    try:
        with (
            # calamine objects to the way in which pandas calls it, which no user can change.
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            pd.ExcelFile(io.BytesIO(content), engine="calamine") as book,
        ):
            names = [sheet] if sheet in book.sheet_names else book.sheet_names
            sheets = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    except CalamineError:
        raise ValueError(
            "this workbook cannot be opened: save it again, with no password."
        ) from None
    filled = [name for name in names if not sheets[name].empty]
    if len(filled) > 1 or sheet not in (None, *names):
        choices = " or ".join(f"sheet={name!r}" for name in filled)
        raise ValueError(f"say which sheet to read, with {choices}.")
    cells = sheets[(filled or names)[0]]
    written = cells.map(lambda v: str(v).replace(".", decimal) if isinstance(v, float) else str(v))
    return written.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
