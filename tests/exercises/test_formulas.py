"""Exercises on a formula. Expected numbers come from derivatives by hand, or from HIPS autograd."""

import autograd
import autograd.numpy as anp
import pytest
from pytest import approx

from micrograd_cz import Stepper, Value, generate_exercises, grade_answers
from micrograd_cz.formulas import build_graph

FUNCTIONS = {
    "(a*b + c)^2": lambda a, b, c: (a * b + c) ** 2,
    "n = a*b + a; y = n*(n - b)": lambda a, b: (a * b + a) * (a * b + a - b),
    "2*(a*b + max(c, d))": lambda a, b, c, d: 2 * (a * b + anp.maximum(c, d)),
    "relu(a - b) / c": lambda a, b, c: anp.maximum(a - b, 0) / c,
    "sigmoid(w*x + b)": lambda w, x, b: 1 / (1 + anp.exp(-w * x - b)),
    "a*ln(b) + sqrt(a)": lambda a, b: a * anp.log(b) + anp.sqrt(a),
}


@pytest.mark.parametrize("formula", FUNCTIONS)
def test_variants_have_small_integers_and_the_true_gradient(formula):
    exam = generate_exercises(formula, 6)
    assert len({tuple(exercise.x.values()) for exercise in exam}) == 6
    for exercise in exam:
        point = [*map(float, exercise.x.values())]
        assert all(x.is_integer() and 0 < abs(x) < 15 for x in point)
        assert exercise.answers["y"] == approx(FUNCTIONS[formula](*point))
        for index, name in enumerate(exercise.x):
            expected = autograd.grad(FUNCTIONS[formula], index)(*point)
            assert exercise.answers[f"dy/d{name}"] == approx(expected)
        assert exercise.is_exact or "sigmoid" in formula or "ln" in formula
        assert exercise.count_points(exercise.answers) == len(exercise.questions)


def test_no_variant_has_the_result_zero():
    assert all(
        exercise.x["x"] != -exercise.x["y"] for exercise in generate_exercises("(x+y)*z", 20, 7)
    )


def test_a_slip_in_the_forward_pass_follows_through():
    for exercise in generate_exercises("(a*b + c)^2", 6):
        a, b, c = exercise.x.values()
        n = a * b + 20 + c
        answers = {"u₁": a * b + 20, "U2": n, "y": n**2, "∂y/∂u₂": 2 * n, "dy/du1": 2 * n}
        answers |= {"dy/da": 2 * n * b, "dy/db": 2 * n * a, "dy/dc": 2 * n}
        grading = exercise.grade_answers(answers)
        assert (grading.points, grading.first_error) == (7, "u1")


@pytest.mark.parametrize(
    ("formula", "answers", "expected_mistake"),
    [
        ("(a*b)^2", {"dy/da": 5}, "missing_upstream_gradient"),
        ("(a*b)^2", {"dy/da": 2 * 15 * 3}, "swapped_operands"),
        ("(a - b)^2", {"dy/db": -4}, "missing_minus"),
        ("7*max(a, b)", {"dy/da": 7}, "ignored_gate"),
        ("a*b + a", {"dy/da": 5}, "overwritten_gradient"),
    ],
)
def test_the_mistake_is_named(formula, answers, expected_mistake):
    stepper = Stepper(build_graph(formula, {"a": Value(3), "b": Value(5)}))
    for lang in "en", "cs":
        grading = grade_answers(stepper, answers, lang=lang)
        assert grading.entries[grading.first_error].mistakes == [expected_mistake]
        assert ("Chybně" in str(grading)) == (lang == "cs")


def test_letter_case_tells_two_variables_apart():
    (exercise,) = generate_exercises("a*A", 1, questions={"gradient": 1, "dy/dA": 3})
    assert exercise.points == {"dy/da": 1, "dy/dA": 3}
    assert exercise.count_points({"dy/dA": exercise.x["a"]}) == 3


@pytest.mark.parametrize(
    ("formula", "options", "message_pattern"),
    [
        ("a*(b", {}, "parentheses"),
        ("ln(-a^2)", {}, "positive"),
        ("a*b", {"learning_rate": 1}, "learning_rate applies to a network"),
        ("x1 * x_1", {}, "ambiguous"),
        ("a*b", {"activation": "tanh"}, "activation"),
        ("+".join(f"a{i}" for i in range(30)), {}, "at most 40 nodes"),
    ],
)
def test_invalid_formulas_raise(formula, options, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        generate_exercises(formula, **options)
