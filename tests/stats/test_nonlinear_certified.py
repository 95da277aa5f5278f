"""NIST's certified nonlinear problems, each from both of its starts."""

import re

import numpy as np
import pytest

from course_lib import stats

NAMES = ["Bennett5", "BoxBOD", "DanWood", "ENSO", "Eckerle4", "Hahn1", "Kirby2", "Nelson"]
NAMES += ["Chwirut1", "Chwirut2", "MGH09", "MGH10", "MGH17", "Rat42", "Rat43", "Roszman1"]
NAMES += ["Thurber", *(f"Misra1{letter}" for letter in "abcd")]
NAMES += [f"{family}{k}" for family in ("Gauss", "Lanczos") for k in (1, 2, 3)]


def read_problem(folder, name):
    file = folder / "nist" / "nonlinear" / f"{name}.dat"
    text = file.read_text()
    table = np.array(re.findall(r"^\s*b\d+ = +(\S+) +(\S+) +(\S+) +(\S+)", text, re.M), float)
    formula = re.search(r"y\]? += (.*?)\+ +e\s", text.partition("Model:")[2], re.S)[1]
    formula = " ".join(formula.replace("[", "(").replace("]", ")").split())
    formula = formula.replace("x1", "x[0]").replace("x2", "x[1]")
    names = ", ".join(f"b{j + 1}" for j in range(len(table)))
    y, *x = np.loadtxt(file, skiprows=60).T
    f = eval(f"lambda x, {names}: {formula}", dict(vars(np)))
    return f, np.squeeze(x), np.log(y) if name == "Nelson" else y, table.T


def correct_digits(found, certified):
    return -np.log10(max(np.abs(np.asarray(found) / certified - 1).max(), 1e-15))


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", NAMES)
def test_default_settings_reach_six_digits(reference_data, name, start):
    f, x, y, table = read_problem(reference_data, name)
    fit = stats.fit_nonlinear(f, x, y, table[start])
    assert fit.converged and not fit.notes
    assert correct_digits(fit.params, table[2]) >= 6
    # Lanczos1's residuals are near 1e-13, so double precision holds only three digits of them.
    assert correct_digits(fit.stderr, table[3]) >= (2 if name == "Lanczos1" else 4)
