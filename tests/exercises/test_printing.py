"""Sheets, keys and feedback on A4 paper."""

import unicodedata
from fractions import Fraction

import pytest
from pdfminer.converter import PDFPageAggregator
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from micrograd_cz import generate_exercises
from tests.documents.printing import MARGIN, iterate_characters, print_html
from tests.documents.test_printing import phone  # noqa: F401
from tests.exercises.students import write_table

FIVE_QUESTIONS = {"E": 1, "dE/dy5": 1, "dE/dy3": 2, "dE/dw3,1": 2, "new w3,1": 1}


def iterate_page_texts(path):
    """Check the margins too. A layout analysis would be slow, and reorder stacked fractions."""
    device = PDFPageAggregator(PDFResourceManager())
    with path.open("rb") as file:
        for source in PDFPage.get_pages(file):
            PDFPageInterpreter(device.rsrcmgr, device).process_page(source)
            characters = [*iterate_characters(page := device.get_result())]
            assert all(MARGIN <= x.x0 <= page.width - MARGIN for x in characters)
            assert all(0 < x.y0 < page.height for x in characters)
            text = "".join(x.get_text() for x in characters)
            yield "".join(unicodedata.normalize("NFKC", text).split())


@pytest.fixture(params=[".pdf", ".html"])
def print_pages(request, tmp_path):
    """Saves an exam or its results, and returns the text of each printed page."""

    def print_file(source, **options):
        path = tmp_path / f"file{request.param}"
        source.save(path, **options)
        if request.param == ".html":
            path = print_html(request.getfixturevalue("phone"), path)
        return [*iterate_page_texts(path)]

    return print_file


def format_stacked_fraction(x):
    """Return the characters of −3/4 as a page has them: "−34"."""
    return str(Fraction(x)).replace("/", "").replace("-", "−")


def test_five_questions_take_one_page_with_every_given(print_pages):
    exam = generate_exercises("2-2-1", 2, learning_rate=0.5, questions=FIVE_QUESTIONS)
    for exercise, page in zip(exam, print_pages(exam), strict=True):
        givens = {f"w{j}{i}": w for (j, i), w in exercise.net.get_edge_weights().items()}
        givens |= {"y1": exercise.x[0], "y2": exercise.x[1], "d5": exercise.d[0], "ε": 0.5}
        for symbol, x in givens.items():
            assert f"{symbol}={format_stacked_fraction(x)}" in page
        assert f"Exam{exam.fingerprint},variant{exercise.number}" in page
        assert (page.count("pt)"), "Calculation" in page) == (5, True)


def test_every_page_of_a_long_sheet_has_its_variant(print_pages):
    exam = generate_exercises("2-3-2", 2, learning_rate=0.5)[1:]
    pages = print_pages(exam)
    assert len(pages) > 1
    assert all(f"Exam{exam.fingerprint},variant2" in page for page in pages)
    assert "".join(pages).count("pt)") == len(exam[0].questions)


def test_the_key_has_every_answer_and_its_equation(print_pages):
    exam = generate_exercises("2-2-1", 1, activation="tanh", learning_rate=0.5)
    table, *pages = print_pages(exam, answers=True)
    for x in exam[0].answers.values():
        text = f"{x:z.4f}".replace("-", "−")
        assert text in table and f"{text}(1pt)" in "".join(pages)
    assert "".join(pages).count("−ε⋅") == 1 + 9  # the rule, and each weight


def test_the_key_of_forty_variants_takes_one_page(print_pages):
    exam = generate_exercises("2-2-1", 40, learning_rate=0.5)
    (page,) = print_pages(exam, answers=True, solutions=False)
    assert "y3=y4=y5=1/2(1pt)" in page
    for exercise in exam:
        numbers = (x for name, x in exercise.answers.items() if name.startswith(("E", "d", "n")))
        answers = (str(Fraction(x)).replace("-", "−") for x in numbers)
        assert f"{exercise.number}{''.join(answers)}" in page


def test_each_student_gets_one_page_of_feedback(print_pages, tmp_path):
    exam = generate_exercises("2-2-1", 1, learning_rate=0.5)
    answers = exam[0].answers
    rows = [
        ["student", "variant", *answers],
        ["student-01", 1, *answers.values()],
        ["student-02", 1, *(-x - (index % 3 == 0) for index, x in enumerate(answers.values()))],
    ]
    first, second = print_pages(exam.grade_submissions(write_table(tmp_path / "a.csv", rows)))
    assert "student-01" in first and "score:31of31" in first
    assert "student-02" in second and "Whatwentwrong" in second
