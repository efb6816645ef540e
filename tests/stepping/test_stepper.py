import copy
import pickle
from unittest.mock import Mock

import autograd
import pytest
from hypothesis import given, settings
from pytest import approx

from micrograd_cz import MLP, Stepper, Value, compute_gradient, define_op, dot, losses, softmax
from micrograd_cz.engine import Constant, toposort
from tests.helpers import (
    SMOOTH_OPS,
    build_chain,
    build_square_example,
    execute_program,
    generate_programs,
    points,
    run_python,
)
from tests.stepping.printed_arithmetic import list_read_keys


@settings(max_examples=40)
@given(generate_programs(), points)
def test_totals_equal_those_of_backward(program, xs):
    result = execute_program(program, [*map(Value, xs)])
    stepper = Stepper(result)
    assert all("∂" in str(step) for step in stepper.run())
    nodes = [node for node in toposort(result) if not isinstance(node, Constant)]
    assert not any(node.grad for node in nodes)
    result.backward()
    expected = approx([node.grad for node in nodes], rel=1e-12, abs=1e-14)  # sums in another order
    assert [stepper.grad(node) for node in nodes] == expected


def test_step_prints_the_rule_and_the_chain_rule():
    a, _, L = build_square_example()
    step = Stepper(L)[3]
    assert (step.node.label, step.input) == ("u", a)
    assert (step.upstream, step.local, step.contribution, step.total) == (-8, -3, 24, 16)
    assert str(step).splitlines() == [
        "Step 4 of 5: u = a · b, so ∂u/∂a = b = −3",
        "∂L/∂a += ∂L/∂u · ∂u/∂a = (−8) · (−3) = 24, so ∂L/∂a = 16",
    ]


def test_cursor_navigation_changes_the_partial_gradients():
    a, b, L = build_square_example()
    s, other = Stepper(L), Stepper(L)
    assert "start" in s.back()
    assert len(s.run(until=a)) == 4
    assert (s.grad(a), s.grad("b"), other.grad(a)) == (16, None, None)
    assert s.back().total == 16
    assert s.grad(a) == -8
    assert [line.split("  ")[-1] for line in str(s).splitlines()[-3:]] == [
        "finished",
        "not reached",
        "partly summed (1/2)",
    ]
    assert list(s) == list(other)
    assert s.position == 3
    s.run()
    assert not s.step()
    assert s.grad(b) == -16
    s.reset()
    assert (s.grad(L), s.grad(a)) == (1, None)
    with pytest.raises(ValueError, match="not a node"):
        s.run(until=Value(1))


def test_constants_are_skipped_and_both_edges_of_a_square_count():
    x = Value(3, label="x")
    steps = list(Stepper(2 * (x * x) + 1))
    assert [step.total for step in steps] == [1, 2, 6, 12]
    assert "through input 2" in str(steps[-1])


def test_names_are_distinct():
    xs = [Value(1, label="u₁"), Value(2, label="u₁"), Value(3), Value(4, label="y")]
    root = dot(xs[:2], xs[2:]).tanh()
    names = Stepper(root).names
    assert len({names[node] for node in toposort(root)}) == 6


def test_czech_uses_decimal_commas():
    x = Value(-0.5, label="x")
    assert str(Stepper(x**3, lang="cs").step()).splitlines() == [
        "Krok 1 z 1: y = x³, tedy ∂y/∂x = 3 · x² = 0,75",
        "∂y/∂x += ∂y/∂y · ∂y/∂x = 1 · 0,75 = 0,75, tedy ∂y/∂x = 0,75",
    ]


def test_a_large_stepper_prints_an_excerpt():
    stepper = Stepper(build_chain(5000)[1])
    assert len(str(stepper.run()).splitlines()) < 40
    assert len(str(stepper).splitlines()) < 40


@pytest.mark.parametrize("encoding", ["ascii", "cp1250"])
def test_greek_is_transliterated_on_a_limited_console(encoding):
    program = (
        "from micrograd_cz import MLP, Stepper, backprop\n"
        "net = MLP(1, [1], seed=0); t = backprop(net, 1, 0)\n"
        "s = Stepper(net(1)); print(s.step(), s, t.step(), t, t.worksheet(), net.summary())"
    )
    process = run_python("-c", program, env={"PYTHONIOENCODING": encoding}, errors="replace")
    assert "dE/dw21" in process.stdout
    assert "xi2" in process.stdout


@settings(max_examples=40)
@given(generate_programs(SMOOTH_OPS), points)
def test_forward_mode_matches_autograd(program, point):
    xs = [*map(Value, point)]
    result = execute_program(program, xs)
    stepper = Stepper(result, mode="forward", wrt=xs[1])
    stepper.run()
    expected = autograd.grad(lambda xs: execute_program(program, xs, reference=True))(point)[1]
    assert stepper.grad(result) == approx(expected, rel=1e-9, abs=1e-12)
    assert stepper.grad(xs[0]) == 0


def test_forward_mode_prints_tangents_and_skips_independent_edges():
    _, b, L = build_square_example()
    stepper = Stepper(L, mode="forward", wrt="b")
    assert (stepper.grad(b), stepper.grad(L), len(stepper)) == (1, None, 3)
    assert str(stepper.step()).splitlines() == [
        "Step 1 of 3: u = a · b, so ∂u/∂b = a = 2",
        "u\u0307 += ∂u/∂b · b\u0307 = 2 · 1 = 2, so u\u0307 = 2",
    ]
    assert stepper.run(until=L)[-1].total == -16
    assert r"\dot{L}" in stepper.worksheet("latex")


def test_forward_mode_ignores_an_unrelated_infinite_partial():
    x, z = Value(3), Value(0)
    stepper = Stepper(x * 2 + z.sqrt(), mode="forward", wrt=x)
    assert stepper.run()[-1].total == 2


def test_zero_times_infinity_raises():
    x = Value(0)
    for options in ({}, {"mode": "forward", "wrt": x}):
        with pytest.raises(ValueError, match="undetermined"):
            Stepper(x.sqrt() ** 2, **options)


def test_forward_pass_comes_first_and_values_appear_in_order():
    _, _, L = build_square_example()
    stepper = Stepper(L, include_forward_pass=True)
    assert [step.phase for step in stepper] == ["forward"] * 3 + ["backward"] * 5
    assert str(stepper.step()) == "Step 1 of 8: u = a · b = 2 · (−3) = −6"
    assert "16" not in str(stepper)
    assert stepper.run(until="forward")[-1].result == 16
    assert stepper.run()[-1].total == -16


def test_changed_data_gives_the_recorded_derivative():
    a, b, L = build_square_example()
    earlier = Stepper(L, include_forward_pass=True)
    b.data = 5
    assert "2 · (−3) = −6" in str(earlier.step())
    stepper = Stepper(L)
    stepper.run()
    assert stepper.grad(a) == 16


@pytest.mark.parametrize("include_forward_pass", [False, True])
def test_worksheet_of_a_stale_graph_marks_the_node_and_prints_no_false_equation(
    include_forward_pass,
):
    _, b, L = build_square_example()
    b.data = 5
    sheet = " ".join(Stepper(L, include_forward_pass=include_forward_pass).worksheet().split())
    assert "u = −6 (an input has changed" in sheet
    assert "∂u/∂a = −3 (an input has changed" in sheet
    assert "2 · 5" not in sheet


def test_automatic_names_avoid_a_label_that_is_typeset_alike():
    u1, u2 = Value(1, label="u1"), Value(2, label="u_2")
    assert "s₁ = u1 · u_2" in str(Stepper(u1 * u2 + 1))


def test_each_node_whose_input_has_changed_is_marked():
    _, b, L = build_square_example()
    b.data = 5
    stepper = Stepper(L, include_forward_pass=True)
    marked_steps = [step for step in stepper if "has changed" in " ".join(str(step).split())]
    assert [step.node.label for step in marked_steps] == ["u"] * 3
    assert str(stepper[0]).startswith("Step 1 of 8: u = −6 (")
    assert "so ∂u/∂a = −3 (" in str(stepper[6])
    assert [line[0] for line in str(stepper).splitlines() if "input changed" in line] == ["u"]


@pytest.mark.parametrize("options", [{}, {"mode": "forward", "wrt": "a"}])
def test_each_operand_links_to_an_earlier_step_or_a_given(options):
    stepper = Stepper(build_square_example()[2], include_forward_pass=True, **options)
    for step in stepper:
        assert {stepper.get_step_number(key) for key in step.produces} == {step.number}
        assert all(
            (stepper.get_step_number(key) or 0) < step.number for key in list_read_keys(step)
        )


def test_gradient_graph_gives_the_second_derivative():
    x = Value(0.5, label="x")
    stepper = Stepper(compute_gradient(x.tanh(), x))
    stepper.run()
    assert stepper.grad(x) == approx(-0.726861981)
    assert "so ∂²y/∂x² ≈ −0.726862" in str(stepper[-1])


def test_parameter_of_an_operation_is_printed():
    assert "leaky_relu(x, 0.2)" in str(Stepper(Value(-1, label="x").leaky_relu(0.2)).step())


def test_softmax_and_cross_entropy_print_as_in_a_textbook():
    y = softmax([Value(1, label="z₁"), Value(2, label="z₂")])
    y[0].label, y[1].label = "y₁", "y₂"
    text = str(Stepper(losses.cross_entropy(y, 0)).run())
    assert "L = −ln(y₁), so ∂L/∂y₁ = −1 / y₁" in text
    assert "y₁ = exp(z₁) / (exp(z₁) + exp(z₂))" in text
    assert "∂y₁/∂z₂ = −y₁ · y₂" in text


def test_user_operation_prints_its_name_and_no_rule():
    cube = define_op("cube_for_steps", lambda x: x**3, lambda x: 3 * x**2)
    stepper = Stepper(cube(Value(2, label="x")), include_forward_pass=True)
    assert str(stepper[0]).endswith("y = cube_for_steps(x) = cube_for_steps(2) = 8")
    assert "so ∂y/∂x = 12" in str(stepper[1])


@pytest.mark.parametrize(
    ("options", "error", "message_pattern"),
    [
        ({"mode": "forward"}, ValueError, "needs wrt"),
        ({"wrt": "a"}, ValueError, "takes none"),
        ({"mode": "backward"}, ValueError, "reverse, forward"),
        ({"mode": "forward", "wrt": Value(1)}, ValueError, "not a node"),
        ({"mode": "forward", "wrt": 2}, TypeError, "wrt"),
        ({"include_forward_pass": "no"}, TypeError, "True or False"),
        ({"digits": 0}, ValueError, "digits"),
    ],
)
def test_invalid_arguments_raise(options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        Stepper(build_square_example()[2], **options)


def test_higher_derivatives_have_the_textbook_symbol():
    x, w = Value(0.5, label="x"), Value(2, label="w")
    stepper = Stepper(compute_gradient(compute_gradient((w * x).sin(), x), x))
    assert stepper.names.get_text(stepper.root) == "∂²y/∂x²"
    text = str(stepper.run())
    assert "∂³y/∂x³ +=" in text
    assert "∂³y/∂x²∂w +=" in text


@pytest.mark.parametrize("copy_stepper", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_continues_independently(copy_stepper):
    stepper = Stepper(build_square_example()[2])
    assert "Step 1" in str(stepper.step())
    copied = copy_stepper(stepper)
    assert "∂L/∂b = −16" in str(copied.run())
    assert (copied.grad("a"), stepper.position) == (16, 1)


def test_an_interrupted_run_can_be_resumed(monkeypatch):
    a, _, L = build_square_example()
    stepper = Stepper(L)
    stepper.step()
    with monkeypatch.context() as patch:
        patch.setattr(stepper.numbers, "get_local", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            stepper.run(until=a)
    stepper.run()
    assert stepper.grad(a) == 16


def test_an_exact_rule_of_a_rounded_operand_is_exact():
    assert "[x > 0] = 1" in str(Stepper(Value(1 / 3, label="x").relu()).step())


def test_infinity_times_zero_is_explained():
    assert "∞ · 0 = 0 (an inactive edge)" in str(Stepper(Value(-1).relu().sqrt())[1])


def test_tangent_of_a_numbered_label_has_the_dot_on_its_letter():
    x = Value(3, label="x1")
    assert "x\u03071" in str(Stepper(x**2, mode="forward", wrt=x).step())


def test_a_label_of_several_words_is_set_in_one_font():
    latex = Stepper(Value(3, label="k váha w") ** 2)[0].to_latex()
    assert r"\text{k}\text{ }\text{váha}\text{ }\text{w}" in latex


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
def test_no_node_of_a_fresh_network_is_stale(output):
    net = MLP(7, [9, 3], activation=["tanh"], output=output, seed=1)
    loss = losses.squared_error(net([0.1 * k for k in range(7)]), [0, 1, 0])
    for root in (loss, compute_gradient(loss, net.parameters()[0])):
        assert Stepper(root).numbers.find_stale_nodes() == set()


def test_label_that_is_a_formula_is_printed_once():
    product = Value(2, label="x1") * Value(-3, label="h_{t-1}")
    product.label = "x1*h_{t-1}"
    text = str(Stepper(product)[1])
    assert text.startswith("Step 2 of 2: x1*h_{t-1}, so ∂(x1*h_{t-1})/∂h_{t-1} = x1 = 2")
