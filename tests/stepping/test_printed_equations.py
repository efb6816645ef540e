"""Every printed equation is true."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from micrograd_cz import MLP, Stepper, Value, backprop, compute_gradient, losses, softmax
from micrograd_cz.symbolic.evaluation import evaluate, evaluate_entries
from micrograd_cz.symbolic.text import measure_text, to_text
from tests.helpers import execute_program, generate_programs, points
from tests.stepping.printed_arithmetic import FUNCTIONS, assert_equation_is_true, list_read_keys, mp
from tests.stepping.random_networks import make_random_problem

styles = st.fixed_dictionaries(
    {"digits": st.sampled_from([2, 3, 6, 12]), "fractions": st.booleans()}
)
seeds = st.integers(0, 10**6)
forms = st.sampled_from([(False, "neuron"), (True, "neuron"), (True, "matrix")])


def get_activation(trace, step):
    if step.key.kind != "y":
        return None
    op = trace.graph.get_activation(step.key.j or trace.graph.layers[step.key.layer][0])
    return lambda x: FUNCTIONS[op.name](mp.mpf(op.steepness) * x)


def assert_trace_is_true(trace):
    style = replace(trace.style, max_terms=None)
    results = [assert_equation_is_true(s.equation, style, get_activation(trace, s)) for s in trace]
    assert sum(results) >= len(trace) / 2


def assert_stepper_is_true(stepper):
    style = replace(stepper.style, max_terms=None)
    for step in stepper:
        for equation in step.equations:
            assert_equation_is_true(equation, style)
            expected = approx(equation.left.value, rel=1e-9, abs=1e-12)
            assert evaluate(equation.right or equation.left) == expected, step


@settings(max_examples=25)
@given(seeds, forms, styles)
def test_printed_numbers_of_a_trace_give_the_printed_results(seed, form, style):
    problem = make_random_problem(seed, is_layered=form[0])
    options = problem.options | style | {"iterations": min(problem.options["iterations"], 2)}
    assert_trace_is_true(backprop(problem.net, problem.X, problem.D, form=form[1], **options))


@settings(max_examples=25)
@given(seeds, forms, st.sampled_from(["course", "bishop", "aima", "nielsen"]))
def test_equations_in_order_compute_the_trace_from_its_givens(seed, form, notation):
    problem = make_random_problem(seed, is_layered=form[0])
    trace = backprop(
        problem.net, problem.X, problem.D, notation=notation, form=form[1], **problem.options
    )
    known = {}
    for step in trace:
        for key in list_read_keys(step):
            if trace.get_step_number(key) is None:
                assert key.kind in ("y", "d", "w", "velocity", "steepness", *problem.options)
                assert key.kind != "y" or key.j in problem.inputs
                assert key.kind not in ("w", "velocity") or key.iteration == 0
                known[key] = trace.get_quantity(key).value
        values = evaluate_entries(
            step.equation.right, lambda leaf: leaf.value if leaf.key is None else known[leaf.key]
        )
        assert values == approx([result.value for result in step.equation.results], abs=1e-9)
        assert {trace.get_step_number(key) for key in step.produces} == {step.number}
        known.update(zip(step.produces, values))


@settings(max_examples=30)
@given(generate_programs(), points, styles, st.booleans())
def test_printed_numbers_of_a_stepper_give_the_printed_results(program, point, style, is_forward):
    xs = [*map(Value, point)]
    mode = {"mode": "forward", "wrt": xs[0]} if is_forward else {}
    assert_stepper_is_true(
        Stepper(execute_program(program, xs), include_forward_pass=True, **mode, **style)
    )


@pytest.mark.parametrize(
    "compute_loss",
    [
        lambda z: losses.cross_entropy(softmax(z), 1),
        lambda z: losses.cross_entropy(softmax(z), [0.2, 0.3, 0.5]),
        lambda z: losses.cross_entropy(z, 2, from_logits=True),
        lambda z: losses.binary_cross_entropy([x.sigmoid() for x in z], [0, 1, 0.3]),
        lambda z: losses.binary_cross_entropy(z, [0, 1, 0.3], from_logits=True),
        lambda z: losses.squared_error(z, [0, -1, z[0].sin()]),
        lambda z: softmax(z)[1],
        lambda z: compute_gradient((z[0] * z[1]).tanh() * z[2].relu() + abs(z[0]) ** 3, z[0]),
    ],
)
def test_printed_losses_and_gradient_graphs_are_true(compute_loss):
    loss = compute_loss([Value(0.3), Value(-1.2), Value(2)])
    assert_stepper_is_true(Stepper(loss, include_forward_pass=True))


def test_operands_get_the_digits_that_a_cancellation_needs():
    trace = backprop(MLP.from_weights([[[0, -8]]], output="tanh"), 1, 0)
    assert_trace_is_true(trace)
    assert str(trace[4]).endswith("≈ 4.50141e-7")


def test_rounding_noise_prints_as_zero_in_later_steps_too():
    w1, w2, x1, x2, b, c = map(Value, [0.5, -0.3, 1, 2, 0.1, 3])
    stepper = Stepper((w1 * x1 + w2 * x2 + b).tanh() * c, include_forward_pass=True)
    assert "e-1" not in f"{stepper.run()} {stepper} {stepper.worksheet()}"
    net = MLP.from_weights([[[0.1, 0.5, -0.3]], [[0, 1]]], activation="tanh", output="identity")
    for form in ("neuron", "matrix"):
        assert "e-" not in backprop(net, [1, 2], 1, learning_rate=1, form=form).worksheet()


def test_rounding_noise_of_gradients_and_losses_prints_as_zero():
    x = Value(1)
    assert "e-" not in str(Stepper(x * 0.1 + x * 0.2 - x * 0.3).run())
    assert "e-" not in str(Stepper(losses.squared_error(x * 0.1 + 0.2, 0.3)).run())
    net = MLP.from_weights([[[0, 0]]], output="identity")
    assert "e-" not in backprop(net, [1, 1, 1], [0.1, 0.2, -0.3], learning_rate=1).worksheet()


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (lambda: Value(1e-17) + 2e-17, "3e-17"),
        (lambda: Value(1e-10) * 1e-10, "1e-20"),
        (lambda: Value(-50).exp(), "1.92875e-22"),
        (lambda: Value(1) + 2**-45 - 1, "2.84217e-14"),
        (lambda: Value(1e16) + 2 - 1e16, "2"),
    ],
)
def test_a_small_number_prints_as_itself(compute, expected):
    stepper = Stepper(compute(), include_forward_pass=True)
    assert str(stepper.run(until="forward")[-1]).split()[-1] == expected


def test_noise_is_shown_where_it_decides_the_result():
    stepper = Stepper(1 / (Value(0.1) + 0.2 - 0.3), include_forward_pass=True)
    assert "5.55112e-17" in str(stepper[2])


def test_a_rounded_function_value_is_not_called_exact():
    trace = backprop(MLP.from_weights([[[0, 40]]], output="sigmoid"), 1, 0)
    assert str(trace[1]).endswith("σ(40) ≈ 1")


@settings(max_examples=8)
@given(seeds, forms, st.sampled_from(["en", "cs"]))
def test_lines_break_at_80_columns_and_never_inside_a_number(seed, form, lang):
    problem = make_random_problem(seed, is_layered=form[0])
    trace = backprop(problem.net, problem.X, problem.D, lang=lang, form=form[1], **problem.options)
    assert max(map(measure_text, str(trace).splitlines())) <= 80
    for step in trace:
        assert max(map(measure_text, str(step).splitlines())) <= 80, step
        if form[1] == "neuron":
            unbroken = [to_text(line, trace.style) for line in step.get_lines(trace.style)]
            assert str(step).split() == " ".join(unbroken).split()


def test_no_denominator_is_rounded_to_zero():
    net = MLP.from_weights([[[0, 8]]], output="sigmoid")
    assert_trace_is_true(backprop(net, 1, 1, "binary_cross_entropy", digits=3))


def test_softmax_deltas_cancel_through_equal_weights():
    for x in range(1, 30):
        net = MLP.from_weights(
            [[[0, 1]], [[0.3, 1.5], [-0.2, 1.5], [x / 10, 1.5]]],
            activation="relu",
            output="softmax",
        )
        trace = backprop(net, x / 7, [0, 0, 1], "squared_error")
        assert trace.style.format_number(trace.dE_dy[2]) == "0"


@pytest.mark.parametrize("output_count", [1, 3])
def test_a_wide_matrix_continues_below_with_every_entry(output_count):
    net = MLP(15, [output_count], seed=0)
    trace = backprop(net, range(15), [0] * output_count, learning_rate=1e-3, form="matrix")
    for text in (trace.worksheet(), str(trace), *map(str, trace)):
        assert max(map(measure_text, text.splitlines())) <= 80
    words = re.split(r"[\s\[\]⎡⎢⎣⎤⎥⎦]", trace.worksheet(steps=range(len(trace), len(trace) + 1)))
    assert {f"{w:.6g}".replace("-", "−") for w in trace.new_weights[0].flat} <= set(words)


def test_a_vanishing_gradient_is_not_noise():
    net = MLP(6, [6] * 40 + [1], activation="sigmoid", seed=0)
    trace = backprop(net, [1] * 6, 1)
    assert 0 < abs(trace.dE_dw[7, 1]) < 1e-18
    assert "e-" in trace.style.format_number(trace.dE_dw[7, 1])
