import math

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from micrograd_cz import (
    MLP,
    compute_gradient,
    compute_hessian,
    compute_jacobian,
    compute_jvp,
    define_op,
    logsumexp,
    losses,
    maximum,
    softmax,
    total,
)
from micrograd_cz import Value as V
from micrograd_cz.engine import toposort
from tests.helpers import REFERENCE_OPS, build_chain, execute_program, generate_programs, points

pytestmark = pytest.mark.filterwarnings("ignore:Output seems independent of input")


def compute_reference_softmax(*zs):
    return [anp.exp(z) / sum(map(anp.exp, zs)) for z in zs]


def compute_reference_bce(y, d):
    return -d * anp.log(y) - (1 - d) * anp.log(1 - y)


def compute_reference_sigmoid(z):
    return 1 / (1 + anp.exp(-z))


COMPOSITE_OPS = {
    "softmax": (
        lambda a, b: softmax([a, b, a * b])[1],
        lambda a, b: compute_reference_softmax(a, b, a * b)[1],
    ),
    "wide_softmax": (
        lambda a, b: softmax([a, b, *[0.5] * 40])[0],
        lambda a, b: anp.exp(a) / (anp.exp(a) + anp.exp(b) + 40 * math.exp(0.5)),
    ),
    "squared_error": (losses.squared_error, lambda a, b: 0.5 * (a - b) ** 2),
    "binary_cross_entropy": (
        lambda a, b: losses.binary_cross_entropy(a.sigmoid(), b.sigmoid()),
        lambda a, b: compute_reference_bce(*map(compute_reference_sigmoid, (a, b))),
    ),
    "binary_cross_entropy_with_logits": (
        lambda a, b: losses.binary_cross_entropy(a, b.sigmoid(), from_logits=True),
        lambda a, b: compute_reference_bce(*map(compute_reference_sigmoid, (a, b))),
    ),
    "cross_entropy": (
        lambda a, b: losses.cross_entropy(softmax([a, b, 0]), 1),
        lambda a, b: -anp.log(compute_reference_softmax(a, b, 0.0)[1]),
    ),
    "cross_entropy_with_logits": (
        lambda a, b: losses.cross_entropy([a, b], softmax([b, 0]), from_logits=True),
        lambda a, b: (
            -sum(
                d * anp.log(y)
                for y, d in zip(compute_reference_softmax(a, b), compute_reference_softmax(b, 0.0))
            )
        ),
    ),
}


@pytest.mark.parametrize("name", REFERENCE_OPS | COMPOSITE_OPS)
@settings(max_examples=8)
@given(xs=points, indices=st.lists(st.integers(0, 1), min_size=3, max_size=3))
def test_every_operation_matches_autograd_to_third_order(name, xs, indices):
    function, reference = (REFERENCE_OPS | COMPOSITE_OPS)[name]
    point = [xs[0], xs[1] + 0.01]  # no tie
    leaves = [V(x) for x in point]
    y = function(*leaves)
    for index in indices:
        y, reference = compute_gradient(y, leaves[index]), autograd.grad(reference, index)
        assert y.data == approx(float(reference(*point)), rel=1e-8, abs=1e-9)


@settings(max_examples=40)
@given(generate_programs(), points, points)
def test_random_graphs_match_autograd(program, xs, direction):
    def reference(xs):
        return execute_program(program, [*xs], reference=True)

    leaves = [V(x) for x in xs]
    y = execute_program(program, leaves)
    gradient, hessian = autograd.grad(reference)(np.array(xs)), autograd.hessian(reference)
    assert compute_jvp(y, leaves, direction) == approx(gradient @ direction, rel=1e-8, abs=1e-9)
    assert compute_hessian(y, leaves) == approx(hessian(np.array(xs)), rel=1e-7, abs=1e-8)
    assert all(node.grad == 0 for node in toposort(y))


@pytest.mark.parametrize(("output_count", "input_count"), [(2, 5), (5, 2), (3, 3)])
def test_jacobian_matches_autograd_in_both_modes(output_count, input_count):
    rng = np.random.default_rng(0)
    W, point = rng.normal(size=(output_count, input_count)), rng.normal(size=input_count)
    xs = np.array([V(x) for x in point])
    expected = autograd.jacobian(lambda x: anp.tanh(W @ x) * x[0])(point)
    assert compute_jacobian(np.tanh(W @ xs) * xs[0], xs) == approx(expected)


def test_published_derivatives_of_tanh_and_their_labels():
    x = V(0.5, label="t")
    y = x.tanh()
    y.label = "f"
    derivatives = [y := compute_gradient(y, x) for _ in range(4)]
    expected = [0.786447733, -0.726861981, -0.565209288, 3.952219564]
    assert [each.data for each in derivatives] == approx(expected)
    assert [each.label for each in derivatives[:2]] == ["∂f/∂t", "∂²f/∂t²"]


def test_constant_factors_are_folded_and_forward_labels_are_kept():
    a, b = V(2, label="a"), V(3, label="b")
    da, db = compute_gradient(a * b + (-a).relu() + 1, [a, b])
    assert [node.label for node in toposort(da)] == ["b", "∂y/∂a"]
    assert compute_gradient(db, a).label == "∂²y/∂a∂b"
    assert (a.label, b.label) == ("a", "b")


def test_nested_derivatives_keep_their_perturbations_apart():
    x, y = V(3), V(5)
    assert compute_gradient(x * compute_gradient(x * y, y), x).data == 6
    y = +x
    assert compute_gradient(x * compute_gradient(x + y, y), x).data == 1


def test_interior_unused_and_repeated_variables():
    x, unused = V(3), V(1)
    u = x * x
    y = u * x
    assert [g.data for g in compute_gradient(y, [u, x, unused, x, y])] == [3, 27, 0, 27, 1]
    assert compute_jacobian(y, [u, x, unused]).tolist() == [[3, 27, 0]]
    assert compute_jvp([y, u, unused], u, 2) == [6, 2, 0]


def test_unrelated_infinite_partial_does_not_spoil_a_result():
    x, z = V(2), V(0)
    y = x**2 + z.sqrt() ** 2
    assert compute_jvp(y, [x, z], [1, 0]) == compute_gradient(y, x).data == 4
    assert compute_hessian(y, x).tolist() == [[2]]
    assert compute_gradient(z.sqrt(), z).data == math.inf
    assert compute_gradient(z * z.sqrt(), z).data == 0


@pytest.mark.parametrize(
    "differentiate", [compute_gradient, compute_jacobian, lambda y, x: compute_jvp(y, x, 1)]
)
@pytest.mark.parametrize("f", [lambda x: x.sqrt() ** 2, lambda x: (x * x).sqrt()])
def test_zero_times_infinity_raises(differentiate, f):
    x = V(0)
    with pytest.raises(ValueError, match=r"undetermined: sqrt\(0.0\)"):
        differentiate(f(x), x)


def test_kinks_and_ties_follow_the_first_order_conventions():
    a, b = V(1), V(1)
    assert [g.data for g in compute_gradient(maximum(a, b), [a, b])] == [0.5, 0.5]
    assert compute_hessian(maximum(a, b) ** 2, [a, b]).tolist() == [[0.5, 0.5], [0.5, 0.5]]
    assert compute_gradient((a - 1).relu() + abs(a - 1), a).data == 0


def test_saturated_cross_entropy_has_a_hessian():
    z = [V(0), V(0), V(-1000)]
    hessian = compute_hessian(losses.cross_entropy(softmax(z), 0), z)
    assert hessian == approx(np.array([[0.25, -0.25, 0], [-0.25, 0.25, 0], [0, 0, 0]]))


@pytest.mark.parametrize("new_data", [-0.5, 100.0])
def test_changed_data_raises_or_gives_the_recorded_derivative(new_data):
    x = V(0.5)
    y = x.cos()
    x.data = new_data
    assert compute_jvp(y, x, 1) == approx(-math.sin(0.5))
    with pytest.raises(ValueError, match=r"\.data has changed.*cos"):
        compute_gradient(y, x)


def test_user_operation_needs_its_second_derivative():
    x = V(2)
    first = compute_gradient(define_op("cubed", lambda x: x**3, lambda x: 3 * x * x)(x), x)
    assert first.data == 12
    for differentiate in (first.backward, lambda: compute_gradient(first, x)):
        with pytest.raises(ValueError, match=r"'cubed'.*second_derivative="):
            differentiate()


def test_closure_has_no_second_derivative():
    x = V(3)
    y = V(9, (x,), "square")
    y._backward = lambda: setattr(x, "grad", x.grad + 2 * x.data * y.grad)
    assert compute_gradient(y, x).data == 6
    with pytest.raises(ValueError, match="'square'"):
        compute_hessian(y, x)


def test_supplied_second_derivative_is_used_and_third_raises():
    f = define_op(
        "f",
        lambda a, b: a * a * b,
        lambda a, b: (2 * a * b, a * a),
        second_derivative=lambda a, b: [[2 * b, 2 * a], [2 * a, 0]],
    )
    a, b = V(1), V(2)
    y = f(a, b) + (a * b).sin()
    expected = [[0.362810293, -0.234741690], [-0.234741690, -0.909297427]]
    assert compute_hessian(y, [a, b]) == approx(np.array(expected))
    with pytest.raises(ValueError, match="'f′'"):
        compute_hessian(compute_gradient(y, a), a)


def test_gradient_penalty_trains():
    net = MLP(1, [4, 1], activation="tanh", seed=0)
    for _ in range(150):
        xs = [V(x) for x in (-0.5, 0, 0.5)]
        penalty = total((compute_gradient(net([x]), x) - 1) ** 2 for x in xs)
        net.zero_grad()
        penalty.backward()
        for parameter in net.parameters():
            parameter.data -= 0.02 * parameter.grad
    assert (net([0.01]) - net([-0.01])).data / 0.02 == approx(1, abs=0.1)


def test_depth_and_width_are_unlimited():
    x, y = build_chain(20_000)
    assert compute_hessian(y * y, x).tolist() == [[2 * 20_001**2]]
    xs = [V(0) for _ in range(5000)]
    assert compute_gradient(logsumexp(xs), xs)[0].data == approx(1 / 5000)


@pytest.mark.parametrize(
    ("call", "error", "message_pattern"),
    [
        (lambda x: compute_gradient([x], x), TypeError, "compute_jacobian"),
        (lambda x: compute_gradient(x, [1.0]), TypeError, "xs must be.*float"),
        (lambda x: compute_jvp(x, [x], [1, 2]), ValueError, "1 xs; got 2"),
        (lambda x: compute_hessian(x, [x] * 10_001), ValueError, "at most 100,000,000"),
    ],
)
def test_invalid_arguments_raise(call, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        call(V(1))


def test_unlabeled_result_does_not_take_the_name_of_a_variable():
    x, y = V(1, label="x"), V(2, label="y")
    assert [d.label for d in compute_gradient(x * y, [x, y])] == ["∂L/∂x", "∂L/∂y"]


def test_singular_second_derivative_names_the_operation_of_the_program():
    p = V(2)
    with pytest.raises(ValueError, match=r"'pow′'.*singular"):
        compute_hessian(0.0**p, [p])
