import shlex

import pytest

from micrograd_cz import generate_exercises, load_exercises
from micrograd_cz.cli import main
from tests.exercises.students import read_table, write_table


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.parametrize("subject", ["2-2-1", '"(a*b + c)^2"'])
def test_an_exam_is_set_stored_and_graded(subject, run_command, tmp_path):
    run_command(f"exam {subject} --count 2 --seed 5 -o exam.json -o answers.csv")
    exam = load_exercises("exam.json")
    assert exam.fingerprint == generate_exercises(subject.strip('"'), 2, 5).fingerprint
    run_command("exam exam.json --answers --no-solutions -o key.csv -o key.txt")
    assert "Worked solution" not in (tmp_path / "key.txt").read_text("utf-8")
    header, key_row = read_table(tmp_path / "answers.csv")[0], read_table(tmp_path / "key.csv")[2]
    write_table(tmp_path / "answers.csv", [header, ["student-01", *key_row]])
    status, out, _ = run_command(
        "grade exam.json answers.csv -o points.csv -o feedback.md --lang cs"
    )
    assert (status, "Studentů: 1" in out) == (0, True)
    points = read_table(tmp_path / "points.csv", delimiter=";")[1][:3]
    assert points == ["student-01", "2", str(len(exam[0].questions))]
    assert "student-01" in (tmp_path / "feedback.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("exam exam.json --seed 1 -o e.md", "--seed cannot change a stored exam"),
        ("exam a*b --learning-rate 1 -o e.md", "--learning-rate applies to a network"),
        ("grade exam.json exam.json", "headings"),
        ("grade answers.csv answers.csv", "cannot load answers.csv as an exam"),
    ],
)
def test_invalid_input_is_named(line, expected_text, run_command):
    run_command("exam 1-1 --count 1 -o exam.json -o answers.csv")
    status, out, err = run_command(line)
    assert (status, out) == (2, "")
    assert expected_text in err


def test_practice_on_a_formula_follows_an_error_through(run_command, monkeypatch):
    c = generate_exercises("a*b + c", 1)[0].x["c"]
    answers = iter(["100", str(100 + c), "", "q"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    out = run_command('practice "a*b + c"')[1]
    assert "Incorrect" in out and "Correct, given your earlier answers" in out
    assert "score: 1 of 2" in out
