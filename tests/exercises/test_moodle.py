import base64
import re
from fractions import Fraction
from xml.etree import ElementTree

import pytest
from pytest import approx

from micrograd_cz import generate_exercises

TITLE = "Q&A <b> 1/2 {x} $"
QUESTIONS = {"y3": 1, "dE/dy5": 1, "dE/dw3,1": 4}


@pytest.fixture(scope="module")
def exam():
    return generate_exercises("2-2-1", 2, questions=QUESTIONS)


@pytest.fixture(scope="module")
def quiz(exam, tmp_path_factory):
    path = tmp_path_factory.mktemp("moodle") / "quiz.xml"
    exam.save(path, title=TITLE)
    return ElementTree.parse(path).getroot()


def parse_fields(question):
    """Return each field's points, and its alternatives as (mark, number, feedback)."""
    fields = re.findall(r"\{(\d+):NUMERICAL:(.*?)(?<!\\)\}", question.findtext("questiontext/text"))
    pattern = r"(=|%0%)(-?[\d.]+):[\d.]+(?:#(.+))?"
    return [
        (int(points), [re.fullmatch(pattern, x).groups() for x in text.split("~")])
        for points, text in fields
    ]


def test_the_variants_follow_their_category_and_have_a_picture(exam, quiz):
    category, *questions = quiz
    expected_path = f"$course$/top/Exam {exam.fingerprint}, Q&A <b> 1//2 {{x}} $"
    assert (category.get("type"), category.findtext("category/text")) == ("category", expected_path)
    assert [x.findtext("name/text") for x in questions] == [f"{TITLE}, variant {n}" for n in (1, 2)]
    for question in questions:
        picture = question.find("questiontext/file")
        assert f"@@PLUGINFILE@@/{picture.get('name')}" in question.findtext("questiontext/text")
        assert base64.b64decode(picture.text).startswith(b"\x89PNG")


def test_fields_have_the_answer_and_feedback_for_mistakes(exam, quiz):
    for exercise, question in zip(exam, quiz[1:], strict=True):
        fields = parse_fields(question)
        assert [points for points, _ in fields] == [1, 1, 4]
        (mark, answer, _), *wrong_answers = fields[2][1]
        expected = exercise.trace.dE_dw[3, 1]
        assert (mark, float(answer)) == ("=", approx(expected))
        assert "sign is flipped" in {float(x): text for _, x, text in wrong_answers}[-expected]
        assert not any(exercise.count_points({"dE/dw3,1": x}) for _, x, _ in wrong_answers)


def test_all_fields_are_equally_wide(quiz):
    fields = [*parse_fields(question) for question in quiz[1:]]
    assert len({max(len(x) for _, x, _ in answers) for _, answers in fields}) == 1


def test_the_numerator_of_a_right_fraction_is_told_to_use_a_decimal(exam, quiz):
    for exercise, question in zip(exam, quiz[1:], strict=True):
        for expected, (_, answers) in zip(exercise.answers.values(), parse_fields(question)):
            feedback = next(
                text for _, x, text in answers if float(x) == Fraction(expected).numerator
            )
            assert feedback.startswith("Moodle reads a fraction as its numerator")


def test_a_long_formula_is_broken_into_rows(tmp_path):
    generate_exercises("6-1", 1, questions="xi7").save(tmp_path / "quiz.xml")
    solution = ElementTree.parse(tmp_path / "quiz.xml").findtext("question/generalfeedback/text")
    assert max(row.count(r"\cdot") for row in re.findall(r"\\\(.*?\\\)", solution)) < 9


@pytest.mark.parametrize(
    ("architecture", "options"), [("2-2-1", {"learning_rate": 0.5}), ("(a*b + c)^2", {})]
)
def test_forty_variants_fit_the_upload_limit(architecture, options, tmp_path):
    generate_exercises(architecture, 2, lang="cs", **options).save(tmp_path / "quiz.xml")
    assert 20 * (tmp_path / "quiz.xml").stat().st_size < 2 * 1024**2
