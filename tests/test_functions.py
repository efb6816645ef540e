import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from micrograd_cz import (
    MatrixMLP,
    Value,
    define_op,
    dot,
    logsumexp,
    losses,
    softmax,
    total,
    vectorize,
)
from micrograd_cz.engine import toposort

hypot = define_op("hypot", math.hypot, lambda a, b: (a / math.hypot(a, b), b / math.hypot(a, b)))


def test_user_operation_runs_on_values_and_arrays():
    a = Value(3)
    hypot(a, 4).backward()
    assert a.grad == approx(0.6)
    values, grads = vectorize(hypot).value_and_grad([3, 5], [4, 12])
    assert np.array([values, *grads]) == approx(np.array([[5, 13], [0.6, 5 / 13], [0.8, 12 / 13]]))


def test_user_operation_is_an_activation():
    define_op("cube", lambda x: x**3, lambda x: 3 * x * x)
    E, (grad,) = MatrixMLP.from_weights([[[0, 1]]], output="cube").gradient([2], [7])
    assert (E, *grad[0]) == (0.5, 12, 24)


@pytest.mark.parametrize(
    ("forward", "derivative", "error", "message_pattern"),
    [
        (abs, lambda x: (1, 2), ValueError, r"2 number\(s\) for 1 input"),
        (abs, lambda x: None, TypeError, "derivative of 'mine'"),
        (Value, abs, TypeError, "forward function of 'mine'"),
        (math.log, abs, ValueError, r"mine\(-1.0\)"),
        (lambda x: x**0.5, abs, ValueError, "complex"),
    ],
)
def test_invalid_return_value_raises(forward, derivative, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        define_op("mine", forward, derivative)(Value(-1))


@pytest.mark.parametrize("name", ["sigmoid", "relu", "softmax", "identity", "squared_error"])
def test_builtin_name_is_rejected(name):
    with pytest.raises(ValueError, match=f"'{name}' is a built-in"):
        define_op(name, abs, abs)


def test_infinite_user_derivative_times_zero_raises():
    root = define_op("root", math.sqrt, lambda x: 0.5 / math.sqrt(x) if x else math.inf)
    with pytest.raises(ValueError, match=r"undetermined: root\(0.0\)"):
        (root(Value(0)) ** 2).backward()


def test_softmax_with_cross_entropy_is_seven_nodes():
    logits = [Value(z) for z in (1, 2, 3)]
    outputs = softmax(logits)
    loss = losses.cross_entropy(outputs, 0)
    loss.backward()
    assert sum(not node.is_constant for node in toposort(loss)) == 7
    assert all(set(output.inputs) == set(logits) for output in outputs)
    assert [z.grad for z in logits] == approx([-0.909969427, 0.244728471, 0.665240956])


def test_wide_softmax_has_linearly_many_edges():
    output = softmax(Value(0) for _ in range(10_000))[0]
    assert output.data == approx(1e-4)
    assert sum(len(node.inputs) for node in toposort(output)) < 10 * 10_000


@pytest.mark.parametrize("operands", [{1: 5, 2: 7}, {5, 7}, pd.DataFrame([[5, 7]])])
@pytest.mark.parametrize("f", [total, softmax, logsumexp, lambda xs: dot([1, 2], xs)])
def test_keys_are_not_taken_as_operands(f, operands):
    with pytest.raises(TypeError, match="xs must be a sequence"):
        f(operands)


def test_dot_does_not_pair_different_indexes():
    ws = pd.Series({"a": 1, "b": 2})
    assert dot(ws, ws).data == 5
    with pytest.raises(ValueError, match="different indexes"):
        dot(ws, ws[::-1])


@pytest.mark.parametrize("has_bias", [False, True])
def test_dot_has_the_value_and_the_gradient_of_its_formula(has_bias):
    w, x, b = [Value(2), Value(-3)], [Value(5), Value(7)], Value(1)
    y = dot(w, x, b if has_bias else None)
    y.backward()
    assert [y.data, *(v.grad for v in (*w, *x, b))] == [has_bias - 11, 5, 7, 2, -3, has_bias]
