import re

import pytest

from micrograd_cz import generate_exercises
from micrograd_cz.exercises.exercise_set import ExerciseSet
from tests.documents.printing import compile_latex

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


def test_czech_sheet_and_key_compile_with_no_overfull_box(tmp_path, find_executable):
    exercises = generate_exercises("2-2-1", 1, learning_rate=0.5, lang="cs")
    for answers in False, True:
        exercises.save(tmp_path / "řešení 1%.tex", answers, title=TITLE)
        path = (tmp_path / "řešení 1%.tex").rename(tmp_path / "exam.tex")
        compile_latex(find_executable("pdflatex"), path)


def test_an_edited_sheet_is_replaced_only_on_request(exercises, tmp_path):
    path = tmp_path / "exam.tex"
    path.write_text(save_and_read(exercises, path) + "% my note\n", "utf-8")
    with pytest.raises(ValueError, match="overwrite"):
        exercises.save(path)
    assert "my note" in path.read_text("utf-8")
    assert "my note" not in save_and_read(exercises, path, overwrite=True)


def test_a_renamed_sheet_keeps_its_pictures(exercises, tmp_path):
    exercises.save(tmp_path / "exam.md")
    pictures = {path: path.read_bytes() for path in tmp_path.glob("*.svg")}
    (tmp_path / "exam.md").rename(tmp_path / "monday.md")
    generate_exercises("2-2-1", 1, seed=1).save(tmp_path / "exam.md")
    assert len(pictures) == 2
    assert pictures == {path: path.read_bytes() for path in pictures}


def test_unknown_suffix_raises(exercises, tmp_path):
    with pytest.raises(ValueError, match=r"suffix of .*exam\.docx.*\.pdf.*\.xml.*\.json.*\.csv"):
        exercises.save(tmp_path / "exam.docx")


def test_a_slice_keeps_the_variants_numbers_and_the_fingerprint(exercises, tmp_path):
    assert isinstance(exercises[1:], ExerciseSet)
    sheet = save_and_read(exercises[1:], tmp_path / "exam.txt")
    assert f"Exam {exercises.fingerprint}, variant 2" in sheet
    assert "variant 1" not in sheet


def test_the_fingerprint_follows_the_numbers_and_the_points(exercises):
    def get_fingerprint(seed=0, questions=QUESTIONS, **options):
        return generate_exercises("2-2-1", 2, seed, questions=questions, **options).fingerprint

    assert exercises.fingerprint == get_fingerprint(lang="cs")
    assert (
        len({get_fingerprint(), get_fingerprint(1), get_fingerprint(0, QUESTIONS | {"y3": 2})}) == 3
    )


def test_a_notebook_shows_the_sheet_without_its_answers():
    (exercise,) = generate_exercises("2-1", 1, output="tanh", questions="E")
    html = exercise._repr_html_()
    assert "<img" in html and "Compute the quantities" in html
    assert f"{exercise.answers['E']:.4f}"[:-1] not in html + str(exercise)


def test_sheet_defines_the_update_and_gives_new_weights_their_own_symbol(tmp_path):
    exercises = generate_exercises("1-1", 1, learning_rate=0.5, momentum=0.5, questions="update")
    sheet = save_and_read(exercises, tmp_path / "exam.txt")
    assert "vⱼᵢ⁺ = μ · vⱼᵢ + ∂E/∂wⱼᵢ, wⱼᵢ⁺ = wⱼᵢ − ε · vⱼᵢ⁺" in sheet
    assert "w₂₁ = _" not in sheet and "w₂₁⁺ = _" in sheet


@pytest.mark.parametrize("form", ["neuron", "matrix"])
def test_key_derives_each_answer_from_symbols_that_the_sheet_gives(form, tmp_path):
    exercises = generate_exercises("2-2-1", 1, form=form, questions=["dE/dy3", "delta4"])
    assert "w₅₃" in save_and_read(exercises, tmp_path / "exam.txt")
    key = save_and_read(exercises, tmp_path / "key.txt", answers=True)
    for equation in "∂E/∂y₃ = ∂E/∂y₅ ·", "∂E/∂ξ₄ = ∂E/∂y₄ ·", "∂E/∂y₄ = ∂E/∂y₅ ·", "ξ₃ = w₃₀ +":
        assert equation in key
    assert ("W⁽¹⁾ ·" in key) == (form == "matrix")


def test_key_states_each_general_formula_once(tmp_path):
    exercises = generate_exercises("2-2-1", 1, questions="forward", general=True)
    key = save_and_read(exercises, tmp_path / "key.txt", answers=True)
    assert (key.count("In general: ξⱼ ="), key.count("In general")) == (1, 3)


def test_key_of_a_rounded_exam_has_four_places(tmp_path):
    exercises = generate_exercises("1-1", 1, output="tanh", questions="E")
    key = save_and_read(exercises, tmp_path / "key.txt", answers=True)
    assert f"E ≈ {exercises[0].answers['E']:.4f} (1 pt)" in key
