"""A class list: your own, or an export from Canvas or Moodle."""

import re
from pathlib import Path

from course_lib.datasets import read_table
from course_lib.teaching.notebooks import CourseError
from course_lib.teaching.record import Student

MOST_STUDENTS = 5000
# In order of preference. Canvas has the first; Moodle has some of the others.
ID_COLUMNS = ("id", "id number", "username", "email address", "identifier")
ALIAS_COLUMNS = (*ID_COLUMNS, "sis user id", "sis login id")
NAME_COLUMNS = ("name", "student", "full name")
NAME_PARTS = ("first name", "last name", "surname")
CANVAS_NON_STUDENTS = ("", "Points Possible", "Student, Test", "Test Student")
SAFE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\W_][\w.@+' -]{0,79}", re.I)
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")


def read_rows(path: Path) -> list[dict[str, str]]:
    try:
        return read_table(path, as_text=True).to_dict("records")
    except ValueError as error:
        raise CourseError(str(error)) from None


def read_roster(path: Path) -> list[Student]:
    rows = [{key.casefold(): cell for key, cell in row.items()} for row in read_rows(path)]
    rows = [row for row in rows if not _is_canvas_filler(row)]
    if not 0 < len(rows) <= MOST_STUDENTS:
        raise CourseError(f"{path} has {len(rows)} students: give from 1 to {MOST_STUDENTS}.")
    present = [column for column in ID_COLUMNS if column in rows[0]]
    if not present:
        raise CourseError(f"{path} needs a column named id. It has: {', '.join(rows[0])}.")
    complete = (c for c in present if c == "id" or all(row[c] for row in rows))
    column = next(complete, present[0])
    students: dict[str, Student] = {}
    for number, row in enumerate(rows, 1):
        student = _student(row, column)
        if problem := _problem(student.id, students):
            raise CourseError(f"{path}: student {number} ({student.name or 'no name'}) {problem}")
        students[student.id.casefold()] = student
    return list(students.values())


def _is_canvas_filler(row: dict[str, str]) -> bool:
    name = row.get("student")
    return name in CANVAS_NON_STUDENTS and bool(name or not row.get("id"))


def _student(row: dict[str, str], column: str) -> Student:
    ids = {key: row[key].removeprefix("Participant ") for key in ALIAS_COLUMNS if row.get(key)}
    whole = next((row[key] for key in NAME_COLUMNS if row.get(key)), "")
    name = whole or " ".join(row[key] for key in NAME_PARTS if row.get(key))
    return Student(ids.pop(column, ""), name, list(ids.values()))


def _problem(id: str, earlier: dict[str, Student]) -> str:
    if not id:
        return "has no id. Fill it in."
    if ROUNDED_ID.fullmatch(id):
        return f"has the id {id}, which a spreadsheet has rounded. Export the list again."
    if not SAFE_ID.fullmatch(id):
        return (
            f"has the id {id!r}, which cannot name a file. Start with a letter or digit, and use "
            "at most 80 letters, digits, spaces and . _ - @ + '"
        )
    return f"repeats the id {id}. Give each student one row." if id.casefold() in earlier else ""
