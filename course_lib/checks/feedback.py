"""What the learner is told."""

import re
from dataclasses import dataclass
from html import escape
from typing import Literal, TypeAlias

from course_lib.stats.display import without_maths

Status: TypeAlias = Literal["passed", "failed", "blank", "written", "hint"]

STYLES = {
    "passed": ("Correct.", "#009E73"),
    "failed": ("Not yet.", "#D55E00"),
    "blank": ("Waiting for your answer.", "#777777"),
    "written": ("A written answer.", "#777777"),
    "hint": ("Hint.", "#0072B2"),
}


def with_code(line: str) -> str:
    """A line as HTML."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(line))


@dataclass(frozen=True, repr=False)
class Feedback:
    """A status and some lines of text, in which `backticks` mark code."""

    status: Status
    lines: tuple[str, ...]

    def __repr__(self) -> str:
        return f"{STYLES[self.status][0]} " + "\n".join(self.lines)

    def _repr_html_(self) -> str:
        heading, colour = STYLES[self.status]
        text = "<br>".join(map(with_code, self.lines))
        style = f"border-left: 4px solid {colour}; padding: 4px 10px; line-height: 1.5"
        return without_maths(f'<div style="{style}"><b>{heading}</b> {text}</div>')
