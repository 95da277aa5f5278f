"""A simulated class, for the tests and the benchmark of grading."""

import csv
import json

from course_lib.teaching.cli import main
from course_lib.teaching.notebooks import material, read


def assign(folder, ids, lesson, *options):
    """Make the assignment folder/hw, and return that path."""
    roster = folder / "roster.csv"
    roster.write_text("\n".join(["id", *ids]), encoding="utf-8")
    main(["assign", str(lesson), "--roster", str(roster), "--out", str(folder / "hw"), *options])
    return folder / "hw"


def solved(path, lesson, **changes):
    """The notebook at `path` with the worked answers in it, or with answer_1_3="..." instead."""
    (solutions,) = (material() / "solutions").glob(f"{lesson:02}_*.ipynb")
    answers = {c["id"]: c["source"] for c in read(solutions)["cells"] if "answer-" in c["id"]}
    answers |= {name.replace("_", "-"): source for name, source in changes.items()}
    notebook = read(path)
    for cell in notebook["cells"]:
        lines = answers.get(cell["id"], cell["source"]).split("\n")
        cell["source"] = "\n".join(line for line in lines if " SOLUTION" not in line)
    return notebook


def code(source):
    return {
        "cell_type": "code",
        "source": source,
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }


def hand_in(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def grades(hw):
    with (hw / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def grade(hw, *arguments):
    main(["grade", str(hw), *map(str, arguments)])
    return grades(hw)


def lost(row):
    """The exercises that were given no points."""
    return [name[2:] for name, mark in row.items() if name.startswith("ex") and mark == "0"]
