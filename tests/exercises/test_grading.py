"""`grade_answers`. Expected numbers come from calculations by hand, or from NumPy."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from micrograd_cz import MLP, DAGNetwork, backprop, define_op, grade_answers
from tests.checking.injected import KNOWN_BUGS, inject_bugs

COURSE_WEIGHTS = [[[0, 0.5, -0.25], [1, 1, -1]], [[-0.5, 2, -1]]]
MAZUR_WEIGHTS = [[[0.35, 0.15, 0.2], [0.35, 0.25, 0.3]], [[0.6, 0.4, 0.45], [0.6, 0.5, 0.55]]]


def make_trace(weights=COURSE_WEIGHTS, x=(1, 2), d=1, output="sigmoid", steepness=1, **options):
    net = MLP.from_weights(weights, activation="sigmoid", output=output, steepness=steepness)
    return backprop(net, x, d, **options)


def make_mazur_trace(**options):
    return make_trace(MAZUR_WEIGHTS, [0.05, 0.1], [0.01, 0.99], **options)


def get_statuses(trace, answers):
    return [entry.status for entry in grade_answers(trace, answers).entries.values()]


def test_correct_solution_gets_the_full_score():
    answers = {"xi3": 0, "y3": "1/2", "E": "0,125", "dE/dy5": "-1/2", "dE/dw3,1": -0.0625}
    result = grade_answers(make_trace(), answers)
    assert (result.score, result.first_error, list(result.entries)) == (1, None, list(answers))


@pytest.mark.parametrize(
    "answer",
    [
        *["-1/16", "−0,0625", "-.062", "-0.063", " - 1 / 16 ", "-0.06", "= -6.25e-2", "-0.06250"],
        *["- 0, 0625", "(−1/16)", "-(1/16)", "-1/4 · 1/4 = -1/16"],
        *[-0.0625, Fraction(-1, 16), Decimal("-0.062"), np.float32(-0.0625)],
    ],
)
def test_numbers_are_accepted_as_people_type_them(answer):
    assert get_statuses(make_trace(), {"dE/dw3,1": answer}) == ["correct"]


@pytest.mark.parametrize(
    "answer",
    ["-0.0626", "-0.061", "-0.0620", "-0.07", "-0.1", "0", 0.0, "0.00", "-1/15", "0e400", "1/16"],
)
def test_tolerance_follows_the_digits_given(answer):
    assert get_statuses(make_trace(), {"dE/dw3,1": answer}) == ["incorrect"]


def test_sign_error_is_penalized_once():
    answers = {"dE/dw3,1": "1/16", "dE/dy3": "1/4", "y5": 0.5, "dE/dy5": "1/2", "w3,1": "7/16"}
    result = grade_answers(make_trace(learning_rate=1), answers)
    assert {name: entry.status for name, entry in result.entries.items()} == {
        "y5": "correct",
        "dE/dy5": "incorrect",
        "dE/dy3": "follow_through",
        "dE/dw3,1": "follow_through",
        "w3,1": "follow_through",
    }
    assert (result.score, result.first_error) == (0.8, "dE/dy5")
    assert result.entries["dE/dy5"].mistake == "flipped_sign"
    assert "First error: ∂E/∂y₅. Incorrect. The sign is flipped" in str(result)
    assert "∂E/∂y₅ = y₅ − d₅ = 0.5 − 1 = −0.5" in str(result)


def test_error_follows_through_quantities_that_have_no_answer():
    y3 = 1 / (1 + math.exp(-1))
    y5 = 1 / (1 + math.exp(-(2 * y3 - 1)))
    answers = {
        "xi3": 1,
        "E": f"{(y5 - 1) ** 2 / 2:.4f}",
        "dE/dw5,3": f"{-y5 * (1 - y5) ** 2 * y3:.4f}",
    }
    result = grade_answers(make_trace(), answers | {"dE/dw5,4": 0.37})
    statuses = [entry.status for entry in result.entries.values()]
    assert statuses == ["incorrect", "follow_through", "follow_through", "incorrect"]
    assert [entry.mistake for entry in result.entries.values()] == [None] * 4


def test_rounded_intermediate_results_are_not_errors():
    """Each line is computed from the lines above, and rounded to three decimal places."""
    y3, y4 = (round(1 / (1 + math.exp(-xi)), 3) for xi in (0.378, 0.392))
    y5 = round(1 / (1 + math.exp(-round(0.6 + 0.4 * y3 + 0.45 * y4, 3))), 3)
    dE_dw50 = f"{(y5 - 0.01) * round(y5 * (1 - y5), 3):.3f}"
    assert dE_dw50 == "0.139"  # the true value is 0.13850
    for answers in {"y5": y5, "sigma'5": 0.187, "dE/dw5,0": dE_dw50}, {"dE/dw5,0": dE_dw50}:
        assert set(get_statuses(make_mazur_trace(), answers)) == {"correct"}


@pytest.mark.parametrize(
    ("answers", "expected_mistakes"),
    [
        ({"E": "1/4"}, "missing_half"),
        ({"dE/dy3": "-1/4", "dE/dw3,1": "-1/4"}, "missing_hidden_derivative"),
        ({"dE/dy3": "-1/4", "σ′(ξ₃)": "1/4", "dE/dw3,1": "-1/4"}, "missing_hidden_derivative"),
        ({"dE/dw5,3": "-1/4", "dE/dy3": "-1"}, "missing_output_derivative"),
        ({"slope3": "0.235"}, "derivative_of_output"),
        ({"dE/dw3,0": 0}, "missing_bias_gradient formula_of_potential"),
        ({"dE/dy3": -1 / 8 * (2 + 1 / 16)}, "updated_weights"),
        ({"w5,3": 2 - 1 / 16}, "flipped_sign gradient_ascent"),
        ({"dE/dy5": "-1/2", "dE/dw5,3": "-1/8"}, ""),  # the ½ is evidently not missing
    ],
)
def test_cause_of_the_first_error_is_named(answers, expected_mistakes):
    result = grade_answers(make_trace(learning_rate=1), answers)
    entry = result.entries[result.first_error]
    assert entry.mistakes == expected_mistakes.split()


def test_mistakes_that_give_the_same_number_are_all_listed():
    entry = grade_answers(make_trace(), {"dE/dw3,1": "-1/4"}).entries["dE/dw3,1"]
    assert entry.mistakes == ["missing_hidden_derivative", "missing_output_derivative"]
    assert "Any of these" in entry.feedback


@pytest.mark.parametrize("name", KNOWN_BUGS)
def test_injected_mistake_is_named_on_random_networks(name):
    rng = np.random.default_rng(0)
    for form in "neuron", "matrix":
        problem, _, grads = inject_bugs(rng, [name], sample_counts=[3], sizes=[2, 3, 3])
        net, X, D, _, loss, reduction = problem.make_arguments(grads)
        trace = backprop(net, X, D, loss, reduction=reduction, form=form)
        edge_gradients = net.graph.to_edge_weights(grads)
        answers = {f"dE/dw{j},{i}": f"{x:.6g}" for (j, i), x in edge_gradients.items()}
        entries = grade_answers(trace, answers).entries.values()
        assert {e.mistake for e in entries if e.status != "correct"} == {name}


def test_skip_connection():
    edges = [(3, 0), (3, 1), (3, 2), (4, 0), (4, 3), (5, 0), (5, 1), (5, 3), (5, 4)]
    trace = backprop(
        DAGNetwork(dict(zip(edges, [0, 0.5, -0.25, -1, 2, -1, 0.5, 2, -1]))), [1, 2], 1
    )
    assert get_statuses(trace, {"dE/dy3": "-3/16", "dE/dw3,2": "-3/32"}) == ["correct"] * 2
    first, second = grade_answers(trace, {"dE/dy3": "1/16", "dE/dw32": "1/32"}).entries.values()
    assert (first.mistake, second.status) == ("single_successor", "follow_through")


def solve_by_hand(weights, x, d, record_answer):
    """Backpropagate through sigmoids, continuing with what `record_answer(name, value)` returns."""
    neurons, y, dE_dy, slope = sorted({j for j, _ in weights}), dict(enumerate([1, *x])), {}, {}
    for j in neurons:
        xi = record_answer(f"xi{j}", sum(w * y[i] for (r, i), w in weights.items() if r == j))
        y[j] = record_answer(f"y{j}", 1 / (1 + math.exp(-xi)))
    for j in reversed(neurons):
        terms = [dE_dy[r] * slope[r] * w for (r, i), w in weights.items() if i == j]
        dE_dy[j] = record_answer(f"dE/dy{j}", sum(terms) if terms else y[j] - d)
        slope[j] = record_answer(f"slope{j}", y[j] * (1 - y[j]))
    for (j, i), w in weights.items():
        record_answer(
            f"w{j},{i}", w - 0.5 * record_answer(f"dE/dw{j},{i}", dE_dy[j] * slope[j] * y[i])
        )


@pytest.mark.parametrize("seed", [*range(30), 108, 384])
def test_one_arithmetic_error_in_a_random_network_is_penalized_once(seed):
    rng = np.random.default_rng(seed)
    edges = [(j, i) for j in range(3, 7) for i in range(j) if i in (0, j - 1) or rng.random() < 0.6]
    weights = {edge: round(rng.normal(), 1) for edge in [*edges, (3, 1)]}
    wrong_name = f"{rng.choice(['xi', 'y', 'dE/dy', 'slope'])}{rng.integers(3, 7)}"
    answers, continues_with_rounded_numbers = {}, seed % 2

    def record_answer(name, value):
        text = f"{value + 0.137 if name == wrong_name else value:.4f}"
        if name == wrong_name or rng.random() < 0.7:
            answers[name] = text
        return float(text) if continues_with_rounded_numbers or name == wrong_name else value

    solve_by_hand(weights, [1, -2], 1, record_answer)
    result = grade_answers(backprop(DAGNetwork(weights), [1, -2], 1, learning_rate=0.5), answers)
    assert [name for name, e in result.entries.items() if e.status == "incorrect"] == [wrong_name]


@pytest.mark.parametrize("working_places", [5, 6])
def test_calculation_with_guard_digits_is_correct(working_places):
    edges = [(j, i) for j in range(3, 7) for i in range(j)]
    rng, answers = np.random.default_rng(1), {}

    def record_answer(name, value):
        value = round(value * (1 + 1e-12), working_places)  # a tie is rounded up, as by hand
        answers[name] = f"{value:.4f}"
        return value

    for _ in range(12):
        weights = {edge: round(2 * rng.normal(), 1) for edge in edges}
        solve_by_hand(weights, [1, -2], 1, record_answer)
        trace = backprop(DAGNetwork(weights), [1, -2], 1, learning_rate=0.5)
        assert set(get_statuses(trace, answers)) == {"correct"}


def test_softmax():
    trace = make_trace([[[1, 0], [2, 0], [3, 0]]], x=2, d=0, output="softmax")
    answers = {"E": "2.408", "dE/dxi2": "0.910", "delta3": "0.2447", "dE/dw2,1": "1.820"}
    entries = grade_answers(trace, answers).entries.values()
    assert [e.status for e in entries] == ["correct", "incorrect", "correct", "follow_through"]
    assert [e.mistake for e in entries] == [None, "flipped_sign", None, None]
    assert get_statuses(trace, {"y2": 0.2, "δ₂": -0.8}) == ["incorrect", "follow_through"]


def test_error_follows_through_several_updates():
    trace = make_trace([[[0, 2]]], 3, 1, "identity", learning_rate=0.1, iterations=2, momentum=0.5)
    # The gradient is (5, 15). With 10 for 15, the weights become (−0.5, 1), and y becomes 2.5.
    answers = {
        "dE/dw21 (iteration 1)": 10,
        "y2, update 2": 2.5,
        "new w21 (iteration 2)": 1 - 0.1 * (0.5 * 10 + 1.5 * 3),
    }
    assert get_statuses(trace, answers) == ["incorrect", "follow_through", "follow_through"]


def test_long_trace_needs_no_recursion():
    trace = make_trace([[[0, 2]]], 1, 1, "identity", learning_rate=0.001, iterations=200)
    answers = {"w21 iteration 1": 3, "y2 iteration 201": f"{1 + 1.999 * 0.998**199:.5f}"}
    assert get_statuses(trace, answers) == ["incorrect", "follow_through"]


def test_error_follows_through_a_custom_activation_and_loss():
    define_op("graded_cube", lambda x: x**3, lambda x: 3 * x**2)
    trace = make_trace([[[0, 1]]], 1, 0, "graded_cube", loss=lambda y, d: (y - d) ** 4)
    answers = {"xi2": 2, "E": 8**4, "dE/dw2,1": 4 * 8**3 * 12}
    assert get_statuses(trace, answers) == ["incorrect", "follow_through", "follow_through"]


def test_report_is_in_the_language_of_the_trace():
    result = grade_answers(make_trace(lang="cs"), {"dE/dy5": "0,5"})
    assert "První chyba: ∂E/∂y₅. Chybně. Znaménko je opačné" in str(result)
    assert "−0,5" in result._repr_html_()


@pytest.mark.parametrize(
    ("answers", "error_type", "message_pattern"),
    [
        ({"y9": 1}, ValueError, "'y9' is not a single number"),
        ({"y3": "half"}, ValueError, "'y3' is unreadable.*'half'"),
        ({"y3": math.inf}, ValueError, "'y3' is unreadable"),
        ({"y3": "(0.5)"}, ValueError, "may be a negative number"),
        ({"y3": "1/0"}, ValueError, "'y3' is unreadable"),
        ({"y3": [0.5]}, TypeError, "'y3' must be a number"),
        ({"y3": 0.5, "y₃": 0.5}, ValueError, "same quantity"),
        ({(3, 1): 0.5}, TypeError, "must be a string"),
        ({}, ValueError, "at least one"),
        ([0.5], TypeError, "must be a dict"),
    ],
)
def test_invalid_answers_raise(answers, error_type, message_pattern):
    with pytest.raises(error_type, match=message_pattern):
        grade_answers(make_trace(), answers)
