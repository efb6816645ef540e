import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from micrograd_cz import MLP, Value, assert_gradients, compute_batch_loss, losses, softmax


def test_cross_entropy_matches_the_worked_example():
    for make_arguments in (lambda xi: (xi, {"from_logits": True}), lambda xi: (softmax(xi), {})):
        xi = [Value(1), Value(2), Value(3)]
        y, options = make_arguments(xi)
        E = losses.cross_entropy(y, 0, **options)
        E.backward()
        assert E.data == approx(2.407605964)
        assert [x.grad for x in xi] == approx([-0.909969427, 0.244728471, 0.665240956])


def test_from_logits_is_exact_for_large_logits():
    xi = [Value(1000), Value(-1000)]
    E = losses.cross_entropy(xi, 1, from_logits=True)
    E.backward()
    assert (E.data, xi[0].grad, xi[1].grad) == (2000, 1, -1)
    assert losses.binary_cross_entropy(xi, [0, 0], from_logits=True).data == 1000
    tiny = losses.cross_entropy([50, 0], 0, from_logits=True).data
    assert tiny == approx(math.exp(-50), abs=0)


def test_default_reductions_follow_the_course():
    y, d = [[0.5, 0.5], [0.25, 0.75]], [[1, 0], [0, 1]]
    log_loss = -math.log(0.5) - math.log(0.75)
    assert losses.squared_error(y, d).data == 0.3125
    assert losses.mean_squared_error(y, d).data == 0.15625
    assert losses.binary_cross_entropy(y, d).data == approx(2 * log_loss)
    assert losses.cross_entropy(y, [0, 1]).data == approx(log_loss / 2)
    assert losses.cross_entropy(y, d, "sum").data == approx(log_loss)


@pytest.mark.parametrize("copy", [lambda y: y, lambda y: y[:], list, tuple, np.array, list.copy])
def test_outputs_of_one_call_are_one_sample_in_any_container(copy):
    net = MLP.from_weights([[[0.5, 0], [0.5, 0]]], output="identity")
    for y in (softmax([0, 0]), net(1)):
        assert losses.mean_squared_error(copy(y), [1, 0]).data == 0.25


def test_any_other_flat_list_is_many_samples():
    y = [softmax([0, 0])[0] for _ in range(2)]
    assert losses.mean_squared_error(y, [1, 0]).data == 0.125
    assert losses.mean_squared_error([y[0], y[0]], [1, 0]).data == 0.125
    assert losses.mean_squared_error([Value(0.5), Value(0.5)], [1, 0]).data == 0.125


def test_pandas_arguments_are_matched_by_label():
    y = pd.DataFrame({"u": [1.0, 2.0], "v": [5.0, 7.0]})
    assert losses.squared_error(y, y[["v", "u"]]).data == 0
    with pytest.raises(ValueError, match="different indexes"):
        losses.squared_error(y.u, y.u[::-1])


@pytest.mark.parametrize("d", [{0: 5, 1: 7}, {5, 7}, [{0: 5}, {0: 7}]])
def test_dict_or_set_as_targets_raises(d):
    with pytest.raises(TypeError, match="d must be a list"):
        losses.squared_error([1, 2], d)


def test_a_column_is_never_broadcast():
    assert losses.squared_error(np.array([[1], [2], [3]]), np.array([1, 2, 5])).data == 2


def test_zero_times_log_zero_is_zero():
    y = [Value(1), Value(0)]
    E = losses.cross_entropy(y, 0) + losses.binary_cross_entropy(y, [1, 0])
    E.backward()
    assert (E.data, y[0].grad, y[1].grad) == (0, -2, 1)


@pytest.mark.parametrize("name", losses.__all__)
def test_gradient_matches_finite_differences(name):
    loss, D = getattr(losses, name), [[0.2, 0.8, 0], [0, 0, 1]]
    at = np.array([[0.3, -1.2, 0.8], [2.0, 0.1, -0.5]])
    assert_gradients(lambda xi: loss([softmax(row) for row in xi], D), at)
    if "entropy" in name:
        assert_gradients(lambda xi: loss(xi, D, from_logits=True), at)


@pytest.mark.parametrize(
    ("call", "message_pattern"),
    [
        (lambda: losses.squared_error([1, 2], [1, 2, 3]), "2 sample"),
        (lambda: losses.squared_error([], []), "at least one"),
        (lambda: losses.squared_error(1, 1, "avg"), "reduction"),
        (lambda: losses.cross_entropy([2.0, 3.0], 0), "from_logits"),
        (lambda: losses.cross_entropy([0.2, 0.3], 0), "sum to 1"),
        (lambda: losses.cross_entropy([0.5, 0.5], 2), "class index"),
        (lambda: losses.binary_cross_entropy(0.5, -1), "from 0 to 1"),
        (lambda: losses.binary_cross_entropy(0.0, 1), "from_logits"),
    ],
)
def test_invalid_arguments_raise(call, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        call()


@pytest.mark.parametrize("name", losses.__all__)
def test_loss_of_several_outputs_can_be_traced(name):
    net, loss = MLP(2, [3], output="softmax", seed=0), getattr(losses, name)
    X, D = [[1, 2], [0, -1]], [[0, 1, 0], [0.5, 0, 0.5]]
    actual = compute_batch_loss(lambda x, d: loss(net(x), d), X, D)
    assert actual.data == approx(loss([net(x) for x in X], D, "mean").data)
