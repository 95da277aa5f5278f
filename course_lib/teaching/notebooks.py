"""Reading a notebook, and telling one edition of it from another."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeAlias

Notebook: TypeAlias = Any  # a dict from `read`, or nbformat's form of one

FOLDERS = ("notebooks", "exercises", "solutions")


class CourseError(Exception):
    """Something that the user can put right. The message says how."""


def read(path: Path) -> Notebook:
    """The notebook as plain JSON, with each cell's source as one string."""
    try:
        notebook = json.loads(path.read_text(encoding="utf-8-sig"))
        notebook["metadata"] = dict(notebook["metadata"])
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, KeyError, TypeError):
        raise CourseError(f"{path} is damaged, or is not a notebook.") from None
    return notebook


def fingerprint(notebook: Notebook) -> str:
    """A digest of the cells' text. Running a notebook leaves it alone; editing one changes it."""
    sources = json.dumps([cell["source"] for cell in notebook["cells"]])
    return hashlib.sha256(sources.encode()).hexdigest()[:16]


def edition(notebook: Notebook) -> str | None:
    """The fingerprint that the notebook had when it was built."""
    return notebook["metadata"].get("course", {}).get("edition")
