"""The names of a trace's quantities."""

import numpy as np
import pytest

from micrograd_cz import MLP, backprop, grade_answers
from micrograd_cz.exercises.networks.calculation import NetworkCalculation
from micrograd_cz.stepping.keys import QuantityKey

X, D = [[1, 2], [0, -1], [2, 0.5]], [[1, 0], [0, 1], [1, 0]]


def make_trace(sample_count=1, output="sigmoid", **options):
    net = MLP(2, [2, 2, 2], activation="tanh", output=output, seed=0)
    return backprop(net, X[:sample_count], D[:sample_count], **options)


@pytest.mark.parametrize(
    ("notation", "name"),
    [
        *[("course", name) for name in ("dE/dw3,1", "∂E/∂w₃₁", "dE/dw31", " de / dW_{3, 1} ")],
        *[("course", name) for name in ("dE_dw31", r"$\frac{\partial E}{\partial w_{31}}$")],
        *[("bishop", name) for name in ("∂E/∂w₁₁⁽¹⁾", "dE/dw11^(1)", "dE/dw3,1")],
        *[("nielsen", name) for name in ("∂C/∂w₁₁⁽²⁾", "dC/dw11^(2)", "dE/dw3,1")],
        *[("aima", name) for name in ("∂E/∂w₁₃", "dE/dw1,3", "dE/dw3,1")],
    ],
)
def test_spellings_of_one_name(notation, name):
    assert NetworkCalculation(make_trace(notation=notation)).find_question(name).key == QuantityKey(
        "dE_dw", 3, 1
    )


@pytest.mark.parametrize("notation", ["course", "bishop", "aima", "nielsen"])
@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 1},
        {"sample_count": 2, "output": "softmax", "form": "matrix", "learning_rate": 1},
        {"sample_count": 3, "batch_size": 2, "iterations": 2, "learning_rate": 0.1, "lang": "cs"},
        {"iterations": 2, "learning_rate": 0.1, "momentum": 0.5, "weight_decay": 0.1},
    ],
)
def test_each_question_is_found_by_its_name_and_its_label(notation, options):
    trace = make_trace(notation=notation, **options)
    calculation = NetworkCalculation(trace)
    questions = [*map(calculation.get_question, calculation.default_keys)]
    for question in questions:
        label = calculation.format_label(question.key, trace.style)
        assert calculation.find_question(question.name) == question
        assert calculation.find_question(label) == question
    result = grade_answers(
        trace, {question.name: f"{question.value:.4g}" for question in questions}
    )
    assert [entry.status for entry in result.entries.values()] == ["correct"] * len(questions)


def test_samples_are_selected_by_number():
    questions = NetworkCalculation(make_trace(3))
    assert questions.find_question("E").key == QuantityKey("total_E")
    assert questions.find_question("y3 (sample 2)").key == QuantityKey("y", 3, sample=1)
    for name in "∂E₂/∂w₃₁", "dE/dw3,1 sample 2":
        assert questions.find_question(name).key == QuantityKey("dE_dw", 3, 1, sample=1)
    with pytest.raises(ValueError, match=r"'y3' is ambiguous; write one of 'y3 \(sample 1\)'"):
        questions.find_question("y3")


def test_comma_is_required_only_where_the_name_is_ambiguous():
    questions = NetworkCalculation(backprop(MLP(11, [111], seed=0), np.ones(11), np.ones(111)))
    assert questions.find_question("dE/dw123").key == QuantityKey("dE_dw", 12, 3)
    assert questions.find_question("dE/dw12,10").key == QuantityKey("dE_dw", 12, 10)
    with pytest.raises(ValueError, match="ambiguous; write one of 'dE/dw12,10', 'dE/dw121,0'"):
        questions.find_question("dE/dw1210")


@pytest.mark.parametrize("name", ["y1", "w3,1", "dE/dw1,3", "y3 sample 2", "W⁽¹⁾", ""])
def test_name_that_the_trace_does_not_compute_raises(name):
    with pytest.raises(ValueError, match="is not a single number that this trace computes"):
        NetworkCalculation(make_trace()).find_question(name)
