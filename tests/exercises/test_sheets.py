import base64
import re
import subprocess
from xml.etree import ElementTree

import pytest
from pytest import approx

from micrograd_cz import generate_exercises, grade_answers

TITLE = "Q&A <b> 100% {x} $"
QUESTIONS = {"y3": 1, "dE/dw3,1": 4}


@pytest.fixture(scope="module")
def exercises():
    return generate_exercises("2-2-1", 2, questions=QUESTIONS)


def save_and_read(exercises, path, **options):
    exercises.save(path, **options)
    return path.read_text("utf-8")


def test_sheet_has_only_the_chosen_questions_and_no_answers(exercises, tmp_path):
    sheet = save_and_read(exercises, tmp_path / "exam.md")
    assert (sheet.count("Name:"), sheet.count("/ 5"), sheet.count("pt)")) == (2, 2, 4)
    questions = re.findall(r"^- .*", sheet, re.MULTILINE)
    assert [question.count("=") for question in questions] == [1] * 4
    assert "Worked solution" not in sheet and "round" not in sheet
    assert [(tmp_path / name).exists() for name in re.findall(r"!\[.*\]\((.*)\)", sheet)] == [
        True
    ] * 2


def test_formulas_are_optional_and_the_key_has_the_solution(exercises, tmp_path):
    plain = save_and_read(exercises, tmp_path / "exam.md")
    with_formulas = save_and_read(exercises, tmp_path / "exam.md", formulas=True)
    assert plain.count(r"\cdot") == 0 < with_formulas.count(r"\cdot")
    key = save_and_read(exercises, tmp_path / "key.md", answers=True)
    assert "Worked solution: Backward pass" in key and "Name:" not in key


def test_sheet_defines_the_error_function(exercises, tmp_path):
    assert r"frac{1}{2}(y_{j} - d_{j})^{2}" in save_and_read(exercises, tmp_path / "exam.md")


def test_inexact_sheet_says_how_to_round(tmp_path):
    sheet = save_and_read(generate_exercises("1-1", 1, output="tanh"), tmp_path / "exam.html")
    assert "round each result to 4 decimal places" in sheet


def test_html_is_one_file_and_escapes_the_title(exercises, tmp_path):
    sheet = save_and_read(exercises, tmp_path / "exam.html", title=TITLE)
    assert "<h1>Q&amp;A &lt;b&gt; 100% {x} $, variant 2</h1>" in sheet
    assert [path.name for path in tmp_path.iterdir()] == ["exam.html"]


def test_czech_key_compiles_with_no_overfull_box(tmp_path, find_executable):
    exercises = generate_exercises("2-2-1", 1, learning_rate=0.5, lang="cs")
    exercises.save(tmp_path / "řešení 1%.tex", answers=True, title=TITLE)
    (tmp_path / "řešení 1%.tex").rename(tmp_path / "key.tex")
    command = [find_executable("pdflatex"), "-halt-on-error", "key.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert (result.returncode, b"Overfull" in result.stdout) == (0, False)


def test_a_users_picture_is_not_replaced(exercises, tmp_path):
    (tmp_path / "exam-variant-2.pdf").write_text("mine")
    with pytest.raises(ValueError, match=r"exam-variant-2\.pdf"):
        exercises.save(tmp_path / "exam.tex")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_unknown_suffix_raises(exercises, tmp_path):
    with pytest.raises(ValueError, match="pdflatex"):
        exercises.save(tmp_path / "exam.pdf")


def test_moodle_fields_have_the_answer_and_feedback_for_mistakes(exercises, tmp_path):
    exercises.save(tmp_path / "quiz.xml", title=TITLE)
    questions = ElementTree.parse(tmp_path / "quiz.xml").findall("question[@type='cloze']")
    for number, (exercise, question) in enumerate(zip(exercises, questions, strict=True), 1):
        assert question.findtext("name/text") == f"{TITLE}, variant {number}"
        text, picture = question.findtext("questiontext/text"), question.find("questiontext/file")
        assert f"@@PLUGINFILE@@/{picture.get('name')}" in text
        assert base64.b64decode(picture.text).startswith(b"\x89PNG")
        fields = re.findall(r"\{(\d+):NUMERICAL:(.*?)(?<!\\)\}", text)
        assert [int(points) for points, _ in fields] == [1, 4]
        answer_pattern = r"(=|%0%)(-?[\d.]+):([\d.]+)#(.+)"
        right, *wrong = (re.fullmatch(answer_pattern, x) for x in fields[1][1].split("~"))
        expected = exercise.trace.dE_dw[3, 1]
        assert (right[1], float(right[2])) == ("=", approx(expected))
        assert "sign is flipped" in {float(x[2]): x[4] for x in wrong}[-expected]
        for answer in wrong:
            assert grade_answers(exercise.trace, {"dE/dw3,1": float(answer[2])}).score == 0


def test_points_count_right_and_follow_through_answers(exercises):
    exercise = exercises[0]
    assert exercise.count_points(exercise.answers) == 5
    flipped = {"y3": "0,5", "dE/dw31": -exercise.trace.dE_dw[3, 1]}
    assert exercise.count_points(flipped) == 1
    assert exercise.count_points(flipped | {"dE/dy5": -exercise.trace.dE_dy[5]}) == 5
