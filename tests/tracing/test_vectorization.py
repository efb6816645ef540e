import math

import autograd
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from micrograd_cz import Value, maximum, softmax, vectorize
from micrograd_cz.engine import to_value
from tests.helpers import execute_program, generate_programs, points


@given(generate_programs(), points, points)
def test_random_graphs_agree_with_autograd(program, first, second):
    values, grads = vectorize(lambda *xs: execute_program(program, xs)).value_and_grad(
        *zip(first, second)
    )
    reference = autograd.value_and_grad(lambda xs: execute_program(program, xs, reference=True))
    for k, xs in enumerate((first, second)):
        value, partials = reference(xs)
        assert_allclose([values[k], *(g[k] for g in grads)], [value, *partials], 1e-9, 1e-10)


def test_arguments_broadcast_over_many_blocks():
    a, b = np.arange(300.0)[:, None], np.arange(200, dtype=np.uint8)
    values, (da, db) = vectorize(lambda a, b: a * b - b).value_and_grad(a, b)
    assert_allclose(values, a * b - b)
    assert_allclose(da, b + 0 * a)
    assert_allclose(db, a - 1 + 0 * b)


def test_captured_values_are_constants_read_at_each_call():
    w = Value(2)
    f = vectorize(lambda x: w.exp().log() * x + x.detach())
    assert_allclose(f.value_and_grad([1, 2])[1][0], [2, 2])
    w.data = 3
    assert_allclose(f([1, 2]), [4, 8])
    assert w.grad == 0


def test_function_may_return_a_list_or_a_constant():
    assert_allclose(vectorize(lambda x: softmax([x, 0]))([0, 1000]), [[0.5, 0.5], [1, 0]])
    values, (grad,) = vectorize(lambda x: 7).value_and_grad([1, 2])
    assert (values.tolist(), grad.tolist()) == ([7, 7], [0, 0])


def test_constant_zero_factor_masks_an_infinite_partial():
    assert vectorize(lambda x: 0 * x**0.5 + x).value_and_grad([0.0])[1][0] == 1


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x if x > 0 else -x,
        lambda x: max(x, 0),
        lambda x: x if x else 1,
        lambda x: x if x == 1 else 2 * x,
        lambda x: x * x.data,
        lambda x: Value(math.exp(x.data)),
        lambda x: Value((x + 1).data),
        lambda x: x * np.sign(x.data),
        lambda x: x**x.data,
        lambda x: x if type(2 * x) is Value else -x,
    ],
)
def test_function_that_reads_numbers_runs_for_each_point(f):
    xs = [1.0, 0.0, 2.0, 0.5]
    assert vectorize(f)(xs).tolist() == [to_value(f(Value(x))).data for x in xs]


def test_branching_function_has_the_gradient_of_its_branch():
    _, (grad,) = vectorize(lambda x: x * x if x > 0 else -x).value_and_grad([3, -1, 2])
    assert grad.tolist() == [6, -1, 4]


def test_arguments_compare_and_hash_as_numbers():
    assert vectorize(lambda x, y: 1.0 if x == y else 0.0)([1, 2, 4], [1, 3, 4]).tolist() == [
        1,
        0,
        1,
    ]
    assert vectorize(lambda x: {1: 5}.get(x, 1))([1, 2, 1]).tolist() == [5, 1, 5]


@pytest.mark.parametrize(
    "f",
    [
        lambda x: 2 * x == x + 1,
        lambda x: {2: 5}.get(2 * x, 1),
        lambda x: x > 0 and 2 * x in [x + 1],
    ],
)
def test_computed_values_compare_by_identity_as_in_a_loop(f):
    assert vectorize(f)([3, 4, 1]).tolist() == [f(Value(x)) for x in (3, 4, 1)]


@pytest.mark.parametrize("f", [lambda x: math.exp(x.data), lambda x: 2 * Value((x + 1).data)])
def test_function_that_computes_with_plain_numbers_has_no_gradient(f):
    with pytest.raises(ValueError, match="graph is disconnected"):
        vectorize(f).value_and_grad([1, 2])


@pytest.mark.parametrize("f", [lambda x: max(x, 1), lambda x: x if x.data > 0 else 0])
def test_constant_branch_has_a_zero_gradient(f):
    assert vectorize(f).value_and_grad([-1, -2])[1][0].tolist() == [0, 0]


def count_graph_nodes(x):
    visited = set()

    def visit_node(node):
        if node not in visited:
            visited.add(node)
            for child in node._prev:
                visit_node(child)

    y = (x + x).relu() * (x * x).relu()
    visit_node(y)
    visit_node(y + y)
    return y * len(visited)


def cube_with_closure(x):
    a, b = x * x, x.relu()
    out = Value(a.data * b.data, (a, b), "product")

    def propagate_gradient():
        a.grad += b.data * out.grad
        b.grad += a.data * out.grad

    out._backward = propagate_gradient
    return out + x


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * len({x, x.relu(), x.relu(), 0 * x}),
        lambda x: {(y := x.relu()): 3, x.relu(): 4}[y] * x,
        lambda x: (ys := [x + 5, x * 9, x - 1])[ys.index(max(ys)) - 1],
        lambda x: x * len({y := x.relu()}) * (3 if y == 0 else 2),
        count_graph_nodes,
        cube_with_closure,
    ],
)
def test_values_in_containers_behave_as_in_a_loop(f):
    xs = [Value(x) for x in (0, 1, -1, 2)]
    ys = [f(x) for x in xs]
    for y in ys:
        y.backward()
    values, (grads,) = vectorize(f).value_and_grad([x.data for x in xs])
    assert (values.tolist(), grads.tolist()) == ([y.data for y in ys], [x.grad for x in xs])


@pytest.mark.parametrize(
    "f", [lambda x: x.sqrt() ** 2, lambda x: x**0.5 * x**0.5, lambda x: x.sqrt().cos()]
)
def test_undetermined_derivative_raises(f):
    with pytest.raises(ValueError, match=r"row 1 .*undetermined"):
        vectorize(f).value_and_grad([1, 0])
    assert np.isfinite(vectorize(f)([1, 0])).all()


def test_empty_and_zero_dimensional_arguments_keep_their_shape():
    f = vectorize(lambda x: 2 * x)
    assert (f([]).shape, f(3).shape, f.value_and_grad(np.empty((0, 2)))[0].shape) == (
        (0,),
        (),
        (0, 2),
    )


def test_domain_errors_are_those_of_the_scalar_engine():
    with pytest.raises(ValueError, match=r"log\(-1.0\)"):
        vectorize(Value.log)([1, -1])
    with pytest.raises(ZeroDivisionError):
        vectorize(lambda x: 1 / x)([1, 0])
    assert np.isnan(vectorize(lambda x: maximum(x, 0))([math.nan]))


@pytest.mark.parametrize(
    ("call", "message_pattern"),
    [
        (lambda: vectorize(3), "must be a function"),
        (lambda: vectorize(abs)(), "at least one array"),
        (lambda: vectorize(lambda x: None)([1]), "must return a Value"),
        (lambda: vectorize(lambda x: [x, x]).value_and_grad([1]), "one Value"),
        (lambda: vectorize(lambda x: [x] * int(x))([1, 2]), "same number of outputs"),
    ],
)
def test_invalid_function_raises(call, message_pattern):
    with pytest.raises((TypeError, ValueError), match=message_pattern):
        call()
