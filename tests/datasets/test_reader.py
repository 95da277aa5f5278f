import numpy as np
import pandas as pd
import pytest

from course_lib import datasets

CLEAN = "site,x,y\nA,1,2.5\nB,2,-0.1\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "data.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return datasets.read_table(file)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in [";", "\t", " ", "   ", ", ", " , "]),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("A", '"A"'),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN + "\n  \n",
        ",,\n" + CLEAN,
    ],
)
def test_the_same_table_however_it_is_laid_out(read, text):
    expected = pd.DataFrame({"site": ["A", "B"], "x": [1, 2], "y": [2.5, -0.1]})
    pd.testing.assert_frame_equal(read(text), expected)


def test_numbers_of_any_size_survive(read):
    table = pd.DataFrame(np.random.default_rng(0).lognormal(0, 20, (200, 2)), columns=["x", "y"])
    np.testing.assert_allclose(read(table.to_csv(index=False)), table, rtol=1e-12)


def test_missing_values_are_nan(read):
    assert read("x,y\n1,\n2,NA\n3,4\n")["y"].isna().tolist() == [True, True, False]


def test_one_column(read):
    assert read("flow rate\n1.5\n2.5\n").to_dict("list") == {"flow rate": [1.5, 2.5]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("1,2\n3,4\n", "line 1 holds numbers"),
        ("A,1,2\nB,3,4\n", "line 1 holds numbers"),
        ("x,x\n1,2\n", "two columns named x"),
        ("Results\n" + CLEAN, "title"),
        ("My results\n" + CLEAN, "title"),
        ("My results\nx,y\n1,2\n3,4\n", "title"),
        ("Results,,\n" + CLEAN, "title"),
        ("x,y\n1,2\n3,4,5\n", "line 3 has 3 cells but line 1 has 2"),
        ("x,y\n1,2\n3\n", "line 3 has 1 cells"),
        ("x;y\n1;2\n3;4,5\n", "column y has '4,5' in data row 2"),
        ("x,y\n1,2\n3,<5\n4,6\n", "column y has '<5' in data row 2"),
        ('x,y\n1,"2\n3,4\n', "quotation mark"),
        (CLEAN + "Total,3,2.4\n", "last row, Total, looks like a summary"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_uncertain_is_refused_with_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_missing_and_oversized_files(tmp_path):
    file = tmp_path / "large.csv"
    with pytest.raises(FileNotFoundError, match="check its name"):
        datasets.read_table(file)
    with file.open("wb") as stream:
        stream.truncate(100 * 10**6 + 1)
    with pytest.raises(ValueError, match="limit of 100 MB"):
        datasets.read_table(file)
