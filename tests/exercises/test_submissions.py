"""A class's table. The stored exam has E = 1/8, ∂E/∂w₃₁ = −1/16 and the new w₃₁ = 17/32."""

from pathlib import Path

import pytest

from micrograd_cz import generate_exercises, load_exercises
from tests.exercises.students import flip_sign, read_table, solve_network, write_table

EXAM = load_exercises(Path(__file__).with_name("network-exam-v1.json"))
HEADER = "student;variant;E;dE/dw3,1;new w3,1\n"
TABLE = HEADER + "student-01;2;0.125;-0.0625;0.53125\nstudent-02;2;;0.0625;0.46875\n"


@pytest.fixture
def grade_text(tmp_path):
    def grade(text, encoding="utf-8", **options):
        (tmp_path / "answers.csv").write_bytes(text.encode(encoding))
        return EXAM.grade_submissions(tmp_path / "answers.csv", **options)

    return grade


def reorder_columns(text):
    return "".join(";".join(line.split(";")[::-1]) + "\n" for line in text.splitlines())


FORMS = {
    "semicolons": TABLE,
    "commas": '"' + TABLE.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "tabs": TABLE.replace(";", "\t"),
    "decimal commas": TABLE.replace(".", ","),
    "byte order mark": "\ufeff" + TABLE,
    "title": "Neural networks, group B; student answers\n;;\n" + TABLE,
    "empty rows": TABLE.replace("\n", "\n\n;;;;\n") + ";2;;;\n",
    "letter case": TABLE.replace(HEADER, HEADER.upper()),
    "reordered columns": reorder_columns(TABLE),
    "fractions": TABLE.replace("0.125", "⅛").replace("0.0625", "1/16").replace("0.46875", "'15/32"),
    "Unicode minus": TABLE.replace(";-", ";−"),
    "spaces and CRLF": TABLE.replace(";", " ;\xa0").replace("\n", "\r\n"),
    "other columns": TABLE.replace("\n", ";y3;note\n", 1).replace("875", "875;7;late"),
    "Czech headings": TABLE.replace(HEADER, "Student;Varianta;E;∂E/∂w₃₁;nová w₃₁\n"),
    "a dash for a blank": TABLE.replace(";;", ";-;").replace(";2;", ";2.0;"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_the_table_gives_the_same_points(form, grade_text):
    results = grade_text(FORMS[form])
    assert results.points == {"student-01": 6, "student-02": 3}
    assert results.mistake_counts == {"flipped_sign": 1}
    assert results.error_counts == {"E": 1, "dE/dw3,1": 1}


@pytest.mark.parametrize(
    "cell",
    ["01.08", "1.8.2027", "1. 8. 2027", "1/8/27", "2027-01-08", "8-Jan", "01.VIII", "46235"],
)
def test_a_date_is_reported_with_its_student_and_question(cell, grade_text):
    with pytest.raises(ValueError, match=r"line 2, student 'student-01': .*'E' is the date"):
        grade_text(TABLE.replace("0.125", cell))


def test_all_problems_are_reported_at_once(grade_text):
    rows = "Student-01;2;;;\nstudent-03;1;;;\n;2;1;;\nstudent-04;2;;#NAME?;\nstudent-05;2;0;1;2;5"
    with pytest.raises(ValueError, match="5 problem") as error:
        grade_text(TABLE + rows)
    for expected_text in [
        "line 4, student 'Student-01': a duplicate of the student on line 2",
        "line 5, student 'student-03': unknown variant '1'",
        "line 6 has answers, but no student",
        "line 7, student 'student-04': the answer for 'dE/dw3,1' is unreadable",
        "line 8, student 'student-05': more cells than headings",
    ]:
        assert expected_text in str(error.value)


@pytest.mark.parametrize(
    ("text", "encoding", "message_pattern"),
    [
        (TABLE.replace("student-01", "č. 1"), "cp1250", "CSV UTF-8"),
        (TABLE.replace("variant", "group"), "utf-8", 'headings "student" and "variant"'),
        (TABLE.replace(";E;", ";loss;"), "utf-8", "no column for E"),
        (TABLE.replace("\n", ";∂E/∂w₃₁\n", 1), "utf-8", "are the same"),
        (HEADER, "utf-8", "no student"),
        (HEADER + "student-01;2\n" * 70_000, "utf-8", "at most 200,000 answers"),
    ],
    ids=range(6),
)
def test_an_unusable_table_raises(text, encoding, message_pattern, grade_text):
    with pytest.raises(ValueError, match=message_pattern):
        grade_text(text, encoding)


@pytest.mark.parametrize("name", ["=1+1", "+420", "-x", "@a", "a,=1+1", "<b>#_$%{x}"])
def test_a_name_stays_text(name, grade_text, tmp_path):
    results = grade_text(TABLE.replace("student-01", name), lang="cs")
    results.save(tmp_path / "points.csv")
    for delimiter in ",;":
        cells = [*row for row in read_table(tmp_path / "points.csv", delimiter=delimiter)]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert cells[7].replace("'", "") == name
    results.save(tmp_path / "feedback.html")
    assert "<b>#" not in (tmp_path / "feedback.html").read_text("utf-8") + results._repr_html_()


def test_the_points_and_the_report(grade_text, tmp_path):
    results = grade_text(TABLE)
    results.save(tmp_path / "points.csv")
    assert read_table(tmp_path / "points.csv") == [
        ["student", "variant", "points", "E", "dE/dw3,1", "new w3,1", "mistakes"],
        ["student-01", "2", "6", "1", "2", "3", ""],
        ["student-02", "2", "3", "0", "0", "3", "flipped sign"],
    ]
    assert "Exam ABC234. Students: 2; points out of 6: mean 4.5, median 4.5" in str(results)
    assert "Most often missed: E (1), ∂E/∂w₃₁ (1)" in str(results)


def test_saving_does_not_replace_the_answers(grade_text, tmp_path):
    results, path = grade_text(TABLE), tmp_path / "answers.csv"
    for save in results.save, EXAM.save:
        with pytest.raises(ValueError, match=r"answers\.csv"):
            save(path)
    assert path.read_text() == TABLE


@pytest.mark.parametrize(("lang", "delimiter"), [("en", ","), ("cs", ";")])
def test_the_empty_table_filled_from_the_key_earns_all_points(lang, delimiter, tmp_path):
    exam = generate_exercises("2-1", 3, output="tanh", learning_rate=0.5, lang=lang)
    exam.save(tmp_path / "answers.csv")
    exam.save(tmp_path / "key.csv", answers=True)
    header, *empty_rows = read_table(tmp_path / "answers.csv", delimiter=delimiter)
    assert ["".join(row) for row in empty_rows] == ["1", "2", "3"]
    _, *key_rows = read_table(tmp_path / "key.csv", delimiter=delimiter)
    rows = [header, *([f"student-0{row[0]}", *row] for row in key_rows)]
    results = exam.grade_submissions(write_table(tmp_path / "answers.csv", rows))
    assert [*results.points.values()] == [len(exam[0].questions)] * 3


def test_a_class_with_typical_answers(tmp_path):
    exam = generate_exercises("2-2-1", 3)
    sheets = [
        solve_network(exam[0], flip_sign),
        solve_network(exam[0], lambda name, x: 2 * x if name == "E" else flip_sign(name, x)),
        exam[2].answers,
        dict.fromkeys(exam[0].answers, 0),
    ]
    rows = [[f"student-0{n}", 1, *map(x.get, exam[0].answers)] for n, x in enumerate(sheets, 1)]
    path = write_table(tmp_path / "answers.csv", [["student", "variant", *exam[0].answers], *rows])
    results = exam.grade_submissions(path)
    shared_count = len(exam[0].answers.items() & exam[2].answers.items())
    assert [*results.points.values()] == [21, 20, shared_count, 3]
    assert results.mistake_counts == {"flipped_sign": 2, "missing_half": 1}
    assert "fits variant 3" in str(results)
