"""Class lists, in the layouts that Canvas and Moodle export. The students are made up."""

from course_lib import datasets


def read(tmp_path, text):
    (tmp_path / "roster.csv").write_bytes(text.encode())
    return datasets.read_table(tmp_path / "roster.csv", as_text=True)


def test_canvas_gradebook(tmp_path):
    table = read(
        tmp_path,
        "Student,ID,SIS Login ID,Quiz 1 (101),Current Score\n"
        "    Points Possible,,,10.00,(read only)\n"
        '"Aa, Bb",007,NA,9.50,95.00\n'
        '"Cc, Dd",12,cd ,,\n',
    )
    assert table.to_numpy().tolist() == [
        ["Points Possible", "", "", "10.00", "(read only)"],
        ["Aa, Bb", "007", "NA", "9.50", "95.00"],
        ["Cc, Dd", "12", "cd", "", ""],
    ]


def test_moodle_participants(tmp_path):
    text = '\ufeff"First name","Last name","ID number",Groups\r\nAé,Null,007,\r\nBb,Mean,,\r\n'
    assert read(tmp_path, text).to_dict("list") == {
        "First name": ["Aé", "Bb"],
        "Last name": ["Null", "Mean"],
        "ID number": ["007", ""],
        "Groups": ["", ""],
    }


def test_one_column(tmp_path):
    assert read(tmp_path, "id\n007\nNA\n").to_dict("list") == {"id": ["007", "NA"]}
    names = read(tmp_path, "full name\nAa Bb\nCc Dd\n")
    assert names.to_dict("list") == {"full name": ["Aa Bb", "Cc Dd"]}


def test_a_column_with_no_name_costs_no_student(tmp_path):
    table = read(tmp_path, "first,,login\nAa,Bb,ab\nCc,Dd,cd\n")
    assert table["login"].tolist() == ["ab", "cd"]
