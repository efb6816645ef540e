import math

import autograd
import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx

from micrograd_cz import Value as V
from micrograd_cz import assert_gradients, logsumexp, maximum, minimum, softmax
from micrograd_cz.engine import toposort_interior_nodes
from micrograd_cz.ops import TABLE
from tests.helpers import REFERENCE_OPS, execute_program, generate_programs, points


def compute_value_and_grads(f, *xs):
    leaves = [V(x) for x in xs]
    y = f(*leaves)
    y.backward()
    return y.data, *(leaf.grad for leaf in leaves)


@pytest.mark.parametrize("name", TABLE)
def test_every_operation_has_a_reference_and_passes_gradcheck(name):
    function = REFERENCE_OPS[name][0]
    assert name in {node.op.name for node in toposort_interior_nodes(function(V(0.7), V(-0.4)))}
    for at in ([0.7, -0.4], [-1.3, 2.1]):
        assert_gradients(function, at)


@settings(max_examples=300)
@given(generate_programs(), points)
def test_random_graphs_agree_with_autograd(program, xs):
    value, grads = autograd.value_and_grad(lambda xs: execute_program(program, xs, reference=True))(
        xs
    )
    actual = compute_value_and_grads(lambda *leaves: execute_program(program, leaves), *xs)
    assert actual == approx((value, *map(float, grads)), rel=1e-9, abs=1e-10)


@pytest.mark.parametrize(
    ("f", "at", "expected"),
    [
        (lambda x: x**0, [0], (1, 0)),
        (lambda x: x**2, [0], (0, 0)),
        (lambda x: x**3, [-2], (-8, 12)),
        (lambda x, n: x**n, [2, 3], (8, 12, 5.545177444)),
        (lambda n: 2**n, [3], (8, 5.545177444)),
        (lambda x, n: x**n, [0, 3], (0, 0, 0)),
        (lambda x: x * x, [3], (9, 6)),
        (lambda x: x + x, [3], (6, 2)),
        (lambda x: x - x, [3], (0, 0)),
        (lambda x: x**x, [2], (4, 4 * (1 + math.log(2)))),
        (lambda x: x.relu() ** 0.5, [-1], (0, 0)),
        (lambda x: 0 * x**0.5 + x, [0], (0, 1)),
        (lambda x: x.sqrt(), [0], (0, math.inf)),
        (lambda x: x.relu(), [0], (0, 0)),
        (abs, [0], (0, 0)),
        (maximum, [1, 1], (1, 0.5, 0.5)),
        (minimum, [1, 1], (1, 0.5, 0.5)),
        (V.tanh, [1000], (1, 0)),
        (V.tanh, [-1000], (-1, 0)),
        (V.sigmoid, [1000], (1, 0)),
        (V.sigmoid, [-1000], (0, 0)),
        (V.softplus, [1000], (1000, 1)),
        (V.softplus, [-1000], (0, 0)),
        (lambda *xs: logsumexp(xs), [1000, -1000], (1000, 1, 0)),
        (lambda *xs: logsumexp(xs), [-1000, -1000], (math.log(2) - 1000, 0.5, 0.5)),
        (lambda *xs: softmax(xs)[0], [1000, 1000], (0.5, 0.25, -0.25)),
        (lambda *xs: softmax(xs)[1], [1000, -1000], (0, 0, 0)),
        (lambda x: x.detach() * x, [3], (9, 3)),
    ],
)
def test_domain_boundaries_give_the_conventional_derivative(f, at, expected):
    assert compute_value_and_grads(f, *at) == approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("x", [49, 1e-200, 1e200])
def test_division_is_one_exact_node(x):
    y, da, db = compute_value_and_grads(lambda a, b: a / b, x, x)
    assert y == 1
    assert (da, db) == approx((1 / x, -1 / x), abs=0)


@pytest.mark.parametrize("x", [-700, -40, -1e-9, 3, 30])
def test_tails_keep_relative_precision(x):
    with mpmath.workdps(50):
        sigmoid, softplus = 1 / (1 + mpmath.exp(-x)), mpmath.log1p(mpmath.exp(x))
    assert V(x).sigmoid().data == approx(float(sigmoid), rel=1e-13, abs=0)
    assert compute_value_and_grads(V.softplus, x) == approx((softplus, sigmoid), rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("compute", "error", "message_pattern"),
    [
        (lambda: V(-8) ** (1 / 3), ValueError, r"power\(-8.0\)"),
        (lambda: V(-2) ** V(3), ValueError, r"pow\(-2.0, 3.0\).*plain number"),
        (lambda: V(0).log(), ValueError, r"log\(0.0\).*positive"),
        (lambda: V(-1).sqrt(), ValueError, r"sqrt\(-1.0\)"),
        (lambda: V(1) / 0, ZeroDivisionError, r"div\(1.0, 0.0\)"),
        (lambda: V(0) ** -1, ZeroDivisionError, r"power\(0.0\)"),
        (lambda: V(710).exp(), OverflowError, r"exp\(710.0\)"),
        (lambda: softmax([]), ValueError, "at least one"),
    ],
)
def test_domain_error_names_the_operation(compute, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        compute()


@pytest.mark.parametrize("op", TABLE.values(), ids=TABLE)
def test_no_operation_hides_a_nan(op):
    for xs in [[math.nan]] if op.arity == 1 else [[math.nan, 2.0], [2.0, math.nan]]:
        assert math.isnan(op.forward(*xs))
        with np.errstate(all="ignore"):
            assert np.isnan(op.kernel(*np.array(xs)[:, None]))
