"""The tables that a handout carries, in place of the course's own."""

import base64
import json
import zlib
from collections.abc import Collection
from typing import Any, TypeAlias

import pandas as pd

Stored: TypeAlias = dict[str, Any]  # exercises, columns, index and data, as plain JSON

IN_USE: dict[str, pd.DataFrame] = {}  # by exercise


def use_data(packed: str) -> None:
    """Make `data_for` and `check` use a handout's tables from now on."""
    try:
        IN_USE.update(by_exercise(json.loads(zlib.decompress(base64.b64decode(packed)))))
    except (ValueError, zlib.error):
        raise ValueError(
            "The text in use_data(...) has been changed: copy that line from your handout again."
        ) from None


def pack(tables: list[Stored]) -> str:
    """One line of text for `use_data`."""
    return base64.b64encode(zlib.compress(json.dumps(tables).encode(), 9)).decode()


def store(table: pd.DataFrame, exercises: Collection[str]) -> Stored:
    plain = table.astype(object).where(table.notna(), None)
    return {"exercises": list(exercises), **plain.to_dict("split")}


def by_exercise(tables: list[Stored]) -> dict[str, pd.DataFrame]:
    return {
        exercise: pd.DataFrame(table["data"], table["index"], table["columns"])
        for table in tables
        for exercise in table["exercises"]
    }
