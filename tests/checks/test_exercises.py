"""Every exercise against right answers, blanks, known mistakes and nonsense."""

import contextlib
import io
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from course_lib.checks import EXERCISES
from course_lib.checks.answers import Choice, Function
from course_lib.teaching.notebooks import read

CHECKED = [exercise for exercise in EXERCISES.values() if exercise.answers]
ANSWERS = [(exercise, answer) for exercise in CHECKED for answer in exercise.answers]
each_exercise = pytest.mark.parametrize("exercise", CHECKED, ids=lambda exercise: exercise.id)
each_answer = pytest.mark.parametrize(
    ("exercise", "answer"), ANSWERS, ids=[answer.name for _, answer in ANSWERS]
)


def variables_by_lesson(folder):
    lessons = {}
    for path in folder.glob("*.ipynb"):
        variables = lessons[str(int(path.name[:2]))] = {}
        with contextlib.redirect_stdout(io.StringIO()):
            for cell in read(path)["cells"]:
                if cell["cell_type"] == "code":
                    exec(cell["source"], variables)
    return lessons


@pytest.fixture(scope="module")
def solutions(root):
    return variables_by_lesson(root / "solutions") | {"practice": {"best": 89 / 6}}


@pytest.fixture(scope="module")
def blanks(root):
    return variables_by_lesson(root / "exercises") | {"practice": {"best": ...}}


@pytest.fixture(scope="module")
def others():
    files = Path(__file__).with_name("other_answers").glob("*.py")
    return {name: value for file in files for name, value in runpy.run_path(str(file)).items()}


@each_exercise
def test_the_solution_and_another_right_answer_pass(exercise, solutions, others):
    for variables in solutions[exercise.id.split(".")[0]], others:
        for seed in range(4):
            assert exercise.judge(variables, seed).status == "passed", exercise.judge(
                variables, seed
            )


@each_exercise
def test_the_untouched_notebook_is_blank(exercise, blanks):
    for variables in blanks[exercise.id.split(".")[0]], {}:
        feedback = exercise.judge(variables)
        assert feedback.status == "blank"
        assert exercise.answers[0].name in repr(feedback)


@each_answer
def test_each_known_mistake_gets_its_own_message(exercise, answer, others):
    if isinstance(answer, Choice):
        slips = {message: letter for letter, message in answer.mistakes.items()}
    elif isinstance(answer, Function):
        slips = answer.mistakes
    else:
        slips = {message: slip(exercise.data()) for message, slip in answer.mistakes.items()}
    assert slips
    for message, slip in slips.items():
        feedback = exercise.judge(others | {answer.name: slip})
        assert (feedback.status, feedback.lines[1]) == ("failed", message)


@each_answer
@pytest.mark.parametrize(
    "nonsense",
    [None, "12", 0, np.nan, np.inf, 10**400, 1j, [], [[1], [2, 3]], {1: 2}, np.ones((9, 9, 2)),
     np.array(1.0), pd.DataFrame({"a": ["b"]}), np.empty((0, 2)), len, iter([1]), (..., ...)],
    ids=lambda value: type(value).__name__,
)  # fmt: skip
def test_nonsense_gets_a_sentence(exercise, answer, nonsense, others):
    for value in nonsense, lambda *_: nonsense:
        feedback = exercise.judge(others | {answer.name: value})
        assert feedback.status in ("failed", "blank")
        assert len(repr(feedback)) < 2500


@pytest.mark.parametrize("exercise", [e for e in CHECKED if isinstance(e.answers[0], Function)])
def test_a_constant_that_is_right_once_fails(exercise):
    function = exercise.answers[0]
    first = function.solution(*function.make_case(np.random.default_rng(0)))
    assert exercise.judge({function.name: lambda *_: first}).status == "failed"


@pytest.mark.parametrize(
    ("fit_line", "message"),
    [
        (lambda x, y: np.polyfit(x, y, 1), "return the intercept first"),
        (lambda x, y: np.polyfit(x, y, 1)[0], "returned one number where 2 numbers should be"),
        (lambda x, y: (np.polyfit(x, y, 1)[1], 123), "Your slope is 123 where"),
        (lambda x, y: print(x), "returned nothing"),
        (lambda x, y: "a, b", "returned text"),
        (lambda x, y: x[99], "stopped with IndexError"),
        (lambda x, y: sys.exit(), "stopped with SystemExit"),
        (lambda x, y: x ^ 2, "A power is written `**`"),
        (lambda x, y: np.linalg.lstsq(np.c_[x**0, x], y), "returns four things"),
        (lambda x, y: x.mean, "put brackets after its name"),
        (lambda x: x, "stopped with TypeError"),
        ((1.0, 2.0), "should be a function: `def fit_line(x, y):`"),
    ],
)
def test_what_a_wrong_function_is_told(fit_line, message):
    assert message in repr(EXERCISES["1.2"].judge({"fit_line": fit_line}))


def test_a_number_from_the_data_is_never_given_away():
    feedback = repr(EXERCISES["1.3"].judge({"lean_slope": 10.18, "lean_nox": 2.74}))
    assert "You have `lean_slope` right" in feedback
    assert "It is close" in feedback
    assert "2.69" not in feedback
    assert "2.70" not in feedback


def test_a_learners_text_stays_text():
    def fit_line(x, y):
        raise ValueError("<script>$1 or $2</script>")

    html = EXERCISES["1.2"].judge({"fit_line": fit_line})._repr_html_()
    assert "&lt;script&gt;<span>$</span>1" in html


def test_answer_names_are_not_reused():
    names = [answer.name for _, answer in ANSWERS]
    assert len(names) == len(set(names))
