"""Verdicts on functions for which one fixed step size fails. mpmath gives the derivatives."""

import math

import autograd
import mpmath
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from micrograd_cz import MatrixMLP, gradcheck, losses
from tests.helpers import SMOOTH_OPS, execute_program, generate_programs, points

ILL_CONDITIONED = {
    "huge input": (lambda m, x: x * m.sin(x), 7.7e7),
    "tiny input": (lambda m, x: m.sqrt(x) * x, 3e-11),
    "large offset": (lambda m, x: 3e8 + m.exp(x), 0.9),
    "near the domain boundary": (lambda m, x: m.log(x - 2), 2 + 3e-9),
    "near a pole": (lambda m, x: 1 / (x - 0.3) ** 2, 0.300004),
    "oscillating": (lambda m, x: m.cos(2**18 * math.pi * x), 0.6180339),
    "near overflow": (lambda m, x: m.exp(700 * x), 1.003),
    "saturated": (lambda m, x: m.tanh(x), 9.5),
    "tiny derivative": (lambda m, x: m.exp(-x * x), 7.2),
    "near a kink": (lambda m, x: abs(x - 1) * (x + 2), 1 - 2e-7),
}


@pytest.mark.parametrize(("f", "x"), ILL_CONDITIONED.values(), ids=ILL_CONDITIONED)
@pytest.mark.parametrize("factor", [1, -1, 0, 2, 1.01, math.nan])
def test_only_the_true_derivative_passes(f, x, factor):
    with mpmath.workdps(60):
        derivative = float(mpmath.diff(lambda x: f(mpmath, x), mpmath.mpf(x)))
    report = gradcheck(lambda x: f(math, x), x, grad=factor * derivative)
    assert report.status == ("pass" if factor == 1 else "fail")


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.02, "fail")])
def test_float32_rounding_is_tolerated(factor, status):
    report = gradcheck(lambda x: float(np.exp(np.float32(x))), 0.83, grad=factor * math.exp(0.83))
    assert report.status == status


@pytest.mark.parametrize(
    ("analytic", "verdict"), [(-1, "kink"), (0.3, "kink"), (2, "kink"), (2.1, "wrong")]
)
def test_any_subgradient_is_accepted_at_a_kink(analytic, verdict):
    report = gradcheck(lambda x: max(-x, 2 * x), 0, grad=analytic)
    assert report.entries[0].verdict == verdict
    assert ("At a kink" in str(report)) == (verdict == "kink")


def test_each_entry_has_its_own_error_bound():
    report = gradcheck(lambda a, b: 900 * a * a + 1e-7 * b**3, [1, 2], grad=[1800, 8e-7])
    assert [entry.verdict for entry in report.entries] == ["ok", "wrong"]


def test_minimum_passes_and_underflowing_derivative_is_inconclusive():
    assert gradcheck(lambda x: math.cosh(x - 1) + (x - 1) ** 3, 1, grad=0)
    assert gradcheck(math.tanh, 1e3, grad=1e-300).status == "inconclusive"


@settings(max_examples=100)
@given(
    generate_programs(SMOOTH_OPS, 5),
    points,
    st.integers(0, 2),
    st.sampled_from([-1, 0, 0.5, 1.001]),
)
def test_random_smooth_functions_get_no_wrong_status(program, xs, i, factor):
    def f(*xs):
        return execute_program(program, xs, reference=True)

    grad = [*map(float, autograd.grad(lambda xs: f(*xs))(xs))]
    assert gradcheck(f, xs, grad=grad).status != "fail"
    assume(abs(grad[i]) > 1e-6)
    grad[i] *= factor
    assert gradcheck(f, xs, grad=grad).status != "pass"


def test_well_conditioned_entry_takes_at_most_ten_evaluations():
    calls, at = [], np.linspace(-2, 2, 30)
    assert gradcheck(lambda x: calls.append(x) or np.sin(x).sum(), at, grad=np.cos(at))
    assert len(calls) <= 10 * len(at)


@pytest.mark.parametrize(("derivative", "status"), [(1, "pass"), (-1, "inconclusive")])
def test_term_absorbed_by_a_larger_one_is_resolved_by_large_steps(derivative, status):
    assert gradcheck(lambda a, b: 1e16 * a + b, [1, 1], grad=[1e16, derivative]).status == status


@pytest.mark.parametrize("f", [max, min])
@pytest.mark.parametrize(
    ("grad", "is_subgradient"),
    [
        ([1, 0], True),
        ([0.3, 0.7], True),
        ([0.2, 0.3, 0.5], True),
        ([1, 1], False),
        ([0, 0], False),
        ([0.5, 0.5, 0.5], False),
        ([0.03] * 50, False),
    ],
)
def test_entries_at_a_tie_must_form_a_subgradient(f, grad, is_subgradient):
    report = gradcheck(lambda *xs: f(xs), [1] * len(grad), grad=grad)
    assert report.status == ("pass" if is_subgradient else "fail")
    assert ("not a subgradient" in str(report)) != is_subgradient
    assert report.notes == []


@pytest.mark.parametrize("seed", range(10))
def test_tie_inside_a_curved_function_needs_a_subgradient(seed):
    w, x = np.random.default_rng(seed).normal(size=2)

    def f(a, b):
        return w * max(a, b) + math.sin(a) + math.sin(b)

    assert gradcheck(f, [x, x], grad=[w + math.cos(x), math.cos(x)])
    assert gradcheck(f, [x, x], grad=[w + math.cos(x)] * 2).status == "fail"


@pytest.mark.parametrize("z", [15, 25, 28, 30, 33, 36])
def test_quantized_function_does_not_fail(z):
    assert gradcheck(lambda z: losses.binary_cross_entropy(z.sigmoid(), 0), z).status != "fail"


@pytest.mark.parametrize("offset", [0, 1, 1e6])
def test_zero_derivative_of_a_locally_constant_function_passes(offset):
    assert gradcheck(lambda x: x.relu() + offset, -1).status == "pass"
    assert gradcheck(lambda x: max(x, 0) + offset, -1, grad=1).status != "pass"


@pytest.mark.parametrize(
    ("activation", "input_scale", "seed"),
    [("relu", 1, 0), ("relu", 1, 4), ("relu", 1, 18), ("sigmoid", 30, 0), ("tanh", 10, 2)],
)
def test_networks_with_dead_or_saturated_units_pass(activation, input_scale, seed):
    rng = np.random.default_rng(seed)
    net = MatrixMLP(2, [3, 2, 2, 1], activation=activation, seed=seed)
    X, D = input_scale * rng.normal(size=(3, 2)), rng.uniform(size=3)
    X[0] = 0  # with biases of 0, this sample is at the kink of every ReLU
    weights, (_, gradient) = net.weights(), net.gradient(X, D)

    def compute_loss(*weights):
        net.set_weights(weights)
        return net.gradient(X, D)[0]

    assert gradcheck(compute_loss, weights, grad=gradient).status == "pass"


@pytest.mark.parametrize(
    ("grad", "is_subgradient"), [([1, 0, 0.4, 0.6], True), ([1, 1, 0, 0], False)]
)
def test_each_of_two_ties_needs_its_own_subgradient(grad, is_subgradient):
    report = gradcheck(lambda a, b, c, d: max(a, b) + max(c, d), [1, 1, 2, 2], grad=grad)
    assert bool(report) == is_subgradient
