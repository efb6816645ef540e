"""Sheets that need no calculation earn nothing extra, and an honest slip costs one question."""

import math
from functools import cache
from itertools import combinations, permutations
from statistics import mean

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from micrograd_cz import MLP, backprop, generate_exercises, grade_answers
from tests.exercises.students import solve_network

EXAMS = [
    ("2-2-1", {}),
    ("2-2-1", {"learning_rate": 0.5}),
    ("2-2-1", {"learning_rate": 0.5, "questions": ["y5", "E", "dE/dy5", "dE/dw3,1", "w3,1"]}),
    ("2-2-1", {"learning_rate": 0.5, "activation": "relu", "output": "identity"}),
    ("2-2-2", {"learning_rate": 0.1, "activation": "tanh"}),
    ("2-1", {"output": "identity", "questions": "forward"}),
    ("2-1", {"sample_count": 2, "learning_rate": 1, "momentum": 0.5, "output": "identity"}),
    ("(a*b + c)^2", {}),
    ("(x + y) * max(y, z)", {}),
]
SIGMOID_EXAMS = 0, 1, 2


@cache
def get_exam(index):
    architecture, options = EXAMS[index]
    return generate_exercises(architecture, 4, **options)


exams = st.builds(get_exam, st.integers(0, len(EXAMS) - 1))
variant_indices = st.integers(0, 3)


def assert_only_right_answers_earn(exercise, answers):
    errors = [abs(float(answers[name]) - x) for name, x in exercise.answers.items()]
    assert errors.count(0) <= exercise.count_points(answers) <= sum(x < 1e-4 for x in errors)


def get_old_weight(exercise, question):
    return exercise.net.get_edge_weights()[question.key.j, question.key.i]


@settings(max_examples=100)
@given(
    exams,
    variant_indices,
    st.sampled_from([0, 1, -1, 0.5, 0.25, -0.5, 2, 3, 0.125]),
    st.sets(st.sampled_from(["targets", "new weights", "gradients"])),
)
def test_constants_targets_and_old_weights_earn_only_what_is_right(exam, index, constant, copies):
    exercise, answers = exam[index], {}
    for question in exercise.questions:
        answers[question.name], kind = constant, question.key.kind
        if "targets" in copies and kind == "y" and question.key.j in exercise.trace.graph.outputs:
            answers[question.name] = exercise.trace.samples[question.key.sample].d[question.key.j]
        if ("new weights" in copies and kind == "w") or ("gradients" in copies and kind == "dE_dw"):
            answers[question.name] = get_old_weight(exercise, question)
    assert_only_right_answers_earn(exercise, answers)


@pytest.mark.parametrize("index", range(len(EXAMS)))
def test_the_key_of_another_variant_earns_only_what_is_right(index):
    for exercise, other in permutations(get_exam(index), 2):
        answers = {name: f"{x:.4f}" for name, x in other.answers.items()}
        grading = exercise.grade_answers(answers)
        assert_only_right_answers_earn(exercise, answers)
        if grading.points < grading.total_points - 1:
            assert f"fit variant {other.number}" in str(grading)


@settings(max_examples=30)
@given(exams, variant_indices, st.sampled_from([1, -1, 0.5, 2]))
def test_another_first_answer_does_not_disguise_a_constant(exam, index, constant):
    exercise = exam[index]
    assume(len(exercise.questions) >= 8)
    answers = dict.fromkeys(exercise.answers, constant) | {exercise.questions[0].name: 71}
    assert_only_right_answers_earn(exercise, answers)


def test_nearly_zero_gradients_and_nearly_old_weights_earn_nothing():
    for exercise in get_exam(1):
        numbers = solve_network(exercise, lambda name, x: 1e-9 if name == "dE/dy5" else x)
        assert_only_right_answers_earn(exercise, {name: f"{x:.12f}" for name, x in numbers.items()})


def test_zeros_earn_only_the_zeros_of_the_key():
    for exercise in get_exam(0):
        zeros = dict.fromkeys(exercise.answers, 0)
        assert exercise.count_points(zeros) == [*exercise.answers.values()].count(0) == 3
        grading = grade_answers(exercise.trace, zeros)
        assert (grading.points, {entry.mistake for entry in grading.entries.values()}) == (
            3,
            {None},
        )


@settings(max_examples=100)
@given(st.sampled_from(SIGMOID_EXAMS), variant_indices, st.data())
def test_one_slip_costs_one_question(exam_index, index, data):
    exercise = get_exam(exam_index)[index]
    name = data.draw(st.sampled_from([*exercise.answers]))
    slip = data.draw(st.sampled_from([lambda x: x + 0.1, lambda x: 3 * x + 0.2, lambda x: -x]))
    numbers = solve_network(exercise, lambda each, x: slip(x) if each == name else x)
    answers = {each: f"{numbers[each]:.8f}" for each in exercise.answers}
    assume(not math.isclose(numbers[name], exercise.answers[name]))
    assume(not any(numbers[each] == 0 != x for each, x in exercise.answers.items()))
    grading = exercise.grade_answers(answers)
    assert (grading.points, grading.first_error) == (len(answers) - 1, name)


def test_a_quantity_that_was_not_asked_gives_no_follow_through():
    (exercise,) = generate_exercises("2-2-1", 1, questions="gradient")
    numbers = solve_network(exercise, lambda name, x: 7 * x if name == "dE/dy5" else x)
    assert exercise.count_points(numbers) == 0
    assert grade_answers(exercise.trace, numbers).points == len(numbers) - 1


def test_a_systematic_mistake_is_named_although_its_answers_are_zeros():
    exercise = get_exam(1)[0]
    numbers = solve_network(exercise, lambda name, x: 0 if name[:5] + name[-2:] == "dE/dw,0" else x)
    entry = exercise.grade_answers(numbers).entries["dE/dw3,0"]
    assert entry.mistake == "missing_bias_gradient"


@pytest.mark.parametrize(("count", "seed"), [(6, 0), (6, 1), (6, 2), (40, 0)])
def test_variants_share_at_most_a_third_of_their_answers(count, seed):
    exam = generate_exercises("2-2-1", count, seed)
    names = [name for name in exam[0].answers if name.startswith(("E", "dE"))]
    pairs = combinations([exercise.answers for exercise in exam], 2)
    assert mean(a[name] == b[name] for a, b in pairs for name in names) <= 1 / 3
    assert len({exercise.answers["E"] for exercise in exam}) > 1


@pytest.mark.parametrize("blank", ["", " ", None, math.nan, "-", "–"])
def test_a_blank_answer_costs_only_its_points(blank):
    exercise = get_exam(0)[0]
    grading = exercise.grade_answers(exercise.answers | {"dE/dy5": blank})
    assert (grading.points, grading.entries["dE/dy5"].status) == (21, "blank")


@pytest.mark.parametrize(
    ("answer", "expected_status"),
    [("2.86e-20", "incorrect"), ("-2.86e-18", "incorrect"), ("-2.86e-20", "correct")]
    + [(zero, "correct") for zero in ("0", 0.0, "0.0000")],
)
def test_a_tiny_answer_is_right_in_its_digits_or_rounded_to_zero(answer, expected_status):
    trace = backprop(MLP.from_weights([[[0, 0]]], output="identity"), 2.86e-20, 1)
    assert grade_answers(trace, {"dE/dw2,1": answer}).entries["dE/dw2,1"].status == expected_status


def test_the_czech_report_has_the_points_and_no_english_name():
    (exercise,) = generate_exercises("2-2-1", 1, lang="cs", questions={"E": 2, "dE/dy5": 3})
    report = str(exercise.grade_answers(exercise.answers | {"dE/dy5": -exercise.trace.dE_dy[5]}))
    assert report.startswith("body: 2 z 5\n")
    assert "flipped" not in report
