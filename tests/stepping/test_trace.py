import re

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx

from micrograd_cz import MLP, DAGNetwork, MatrixMLP, backprop
from tests.helpers import assert_same_weights, generate_problems


def format_equations(trace):
    return [" ".join(str(step).partition("\n")[2].split()) for step in trace]


def test_2_2_1_example_prints_the_course_equations(net221):
    assert format_equations(backprop(net221, [1, 2], 1, fractions=True)) == [
        "ξ₃ = w₃₀ + w₃₁ · y₁ + w₃₂ · y₂ = 0 + 1/2 · 1 + (−1/4) · 2 = 0",
        "y₃ = σ(ξ₃) = σ(0) = 1/2",
        "ξ₄ = w₄₀ + w₄₁ · y₁ + w₄₂ · y₂ = 1 + 1 · 1 + (−1) · 2 = 0",
        "y₄ = σ(ξ₄) = σ(0) = 1/2",
        "ξ₅ = w₅₀ + w₅₃ · y₃ + w₅₄ · y₄ = −1/2 + 2 · 1/2 + (−1) · 1/2 = 0",
        "y₅ = σ(ξ₅) = σ(0) = 1/2",
        "E = ½(y₅ − d₅)² = ½(1/2 − 1)² = 1/8",
        "∂E/∂y₅ = y₅ − d₅ = 1/2 − 1 = −1/2",
        "σ′(ξ₅) = y₅ · (1 − y₅) = 1/2 · (1 − 1/2) = 1/4",
        "∂E/∂y₃ = ∂E/∂y₅ · σ′(ξ₅) · w₅₃ = (−1/2) · 1/4 · 2 = −1/4",
        "σ′(ξ₃) = y₃ · (1 − y₃) = 1/2 · (1 − 1/2) = 1/4",
        "∂E/∂y₄ = ∂E/∂y₅ · σ′(ξ₅) · w₅₄ = (−1/2) · 1/4 · (−1) = 1/8",
        "σ′(ξ₄) = y₄ · (1 − y₄) = 1/2 · (1 − 1/2) = 1/4",
        "∂E/∂w₅₀ = ∂E/∂y₅ · σ′(ξ₅) = (−1/2) · 1/4 = −1/8",
        "∂E/∂w₅₃ = ∂E/∂y₅ · σ′(ξ₅) · y₃ = (−1/2) · 1/4 · 1/2 = −1/16",
        "∂E/∂w₅₄ = ∂E/∂y₅ · σ′(ξ₅) · y₄ = (−1/2) · 1/4 · 1/2 = −1/16",
        "∂E/∂w₃₀ = ∂E/∂y₃ · σ′(ξ₃) = (−1/4) · 1/4 = −1/16",
        "∂E/∂w₃₁ = ∂E/∂y₃ · σ′(ξ₃) · y₁ = (−1/4) · 1/4 · 1 = −1/16",
        "∂E/∂w₃₂ = ∂E/∂y₃ · σ′(ξ₃) · y₂ = (−1/4) · 1/4 · 2 = −1/8",
        "∂E/∂w₄₀ = ∂E/∂y₄ · σ′(ξ₄) = 1/8 · 1/4 = 1/32",
        "∂E/∂w₄₁ = ∂E/∂y₄ · σ′(ξ₄) · y₁ = 1/8 · 1/4 · 1 = 1/32",
        "∂E/∂w₄₂ = ∂E/∂y₄ · σ′(ξ₄) · y₂ = 1/8 · 1/4 · 2 = 1/16",
    ]


@pytest.mark.parametrize(
    ("notation", "hidden", "update"),
    [
        ("course", "∂E/∂y₃ = ∂E/∂y₅ · σ′(ξ₅) · w₅₃ + ∂E/∂y₆ · σ′(ξ₆) · w₆₃", "w₅₄ ← w₅₄ − ε"),
        ("aima", "∂E/∂a₃ = ∂E/∂a₅ · g′(in₅) · w₃₅ + ∂E/∂a₆ · g′(in₆) · w₃₆", "w₄₅ ← w₄₅ − α"),
        ("bishop", "δ₁⁽¹⁾ = h′(a₁⁽¹⁾) · (w₁₁⁽²⁾ · δ₁⁽²⁾ + w₂₁⁽²⁾ · δ₂⁽²⁾)", "w₁₂⁽²⁾ ← w₁₂⁽²⁾ − η"),
        ("nielsen", "δ₁⁽²⁾ = σ′(z₁⁽²⁾) · (w₁₁⁽³⁾ · δ₁⁽³⁾ + w₂₁⁽³⁾ · δ₂⁽³⁾)", "w₁₂⁽³⁾ ← w₁₂⁽³⁾ − η"),
    ],
)
def test_mazur_example_holds_in_each_notation(mazur, notation, hidden, update):
    before, sample = mazur.weights(), ([0.05, 0.10], [0.01, 0.99])
    t = backprop(mazur, *sample, learning_rate=0.5, notation=notation)
    ys = [0.593269992, 0.596884378, 0.751365070, 0.772928465]
    assert [t.y[j] for j in (3, 4, 5, 6)] == approx(ys, abs=1e-9)
    actual = t.E, t.dE_dw[5, 3], t.dE_dy[3], t.dE_dw[3, 1]
    assert actual == approx((0.298371109, 0.082167041, 0.036350306, 0.000438568), abs=1e-9)
    first, second = t.new_weights
    assert (first[0, 1], second[0, 1], second[1, 2]) == approx(
        (0.149780716, 0.35891648, 0.561370121)
    )
    result = "≈ 0.00877135" if "δ" in hidden else "≈ 0.0363503"  # ∂E/∂w₃₁ / 0.05, and ∂E/∂y₃
    assert any(line.startswith(hidden) and line.endswith(result) for line in format_equations(t))
    assert any(
        line.startswith(update) and line.endswith("≈ 0.408666") for line in format_equations(t)
    )
    assert_same_weights(mazur.weights(), before)
    assert not any(p.grad for p in mazur.parameters())


@settings(max_examples=40)
@given(generate_problems())
def test_sums_equal_the_matrix_gradient(problem):
    net, X, D, loss, reduction = problem
    trace = backprop(net, X, D, loss, 0.5, reduction=reduction)
    E, grads = net.gradient(X, D, loss, reduction)
    assert approx(E) == trace.E
    assert_same_weights(trace.new_weights, [W - g / 2 for W, g in zip(net.weights(), grads)], 1e-9)


def test_softmax_output_gradient_is_y_minus_d():
    net = MatrixMLP.from_weights([[[0, 1], [0, 2], [0, 3]]], output="softmax")
    t = backprop(net, 1, 0)
    assert (t.E, *t.dE_dxi.values()) == approx(
        (2.407605964, -0.909969427, 0.244728471, 0.665240956)
    )
    assert any(line.startswith("∂E/∂ξ₂ = y₂ − d₂ ≈") for line in format_equations(t))
    assert "cross-entropy" in str(t)


@pytest.mark.parametrize(
    ("output", "weights"), [("sigmoid", [[0, 2000]]), ("softmax", [[0, -1000], [0, 1000]])]
)
def test_saturated_outputs_print_finite_equations(output, weights):
    loss = "cross_entropy" if output == "softmax" else "binary_cross_entropy"
    t = backprop(MLP.from_weights([weights], output=output), 1, 0, loss)
    assert (t.E, abs(t.dE_dw[2, 1])) == (2000, 1)
    assert not re.search(r"nan|∞|ln\(0\)", t.worksheet())


def test_several_samples_show_a_running_sum():
    t = backprop(MLP.from_weights([[[0, 1]]], output="identity"), [1, 2], [0, 0], bias=False)
    assert format_equations(t)[-3:] == [
        "S₂₁ ← S₂₁ + ∂E₂/∂w₂₁ = 1 + 4 = 5",
        "E = E₁ + E₂ = 0.5 + 2 = 2.5",
        "∂E/∂w₂₁ = S₂₁ = 5",
    ]
    assert "w₂₀" not in t.worksheet()
    assert t.samples[1].xi[2] == 2
    with pytest.raises(AttributeError, match="samples"):
        t.xi  # noqa: B018


def test_custom_loss_is_differentiated(net221):
    assert backprop(net221, [1, 2], 1, lambda y, d: abs(y - d)).dE_dy[5] == -1


def test_cursor_navigation(net221):
    t = backprop(net221, [1, 2], 1)
    assert t.run(until="forward")[-1].result == 1 / 8
    assert t.step().result == t.back().result == -1 / 2
    assert len(t.run()) == 15
    assert not t.step()


def test_invalid_indices_raise(net221):
    trace = backprop(net221, [1, 2], 1)
    with pytest.raises(KeyError, match="to neuron j from i"):
        trace.dE_dw[1, 3]
    with pytest.raises(IndexError, match="22 steps"):
        trace[22]


def test_wide_network_prints_an_excerpt():
    t = backprop(MatrixMLP(100, [3, 1]), np.ones(100), 1)
    assert "w₁₀₁,₁ " in t.worksheet()
    assert len(str(t)) < 3000


def test_czech_uses_decimal_commas(net221):
    t = backprop(net221, [1, 2], 1, lang="cs")
    assert "Dopředný průchod: vnitřní potenciál" in str(t.step())
    assert "0,125" in t.worksheet()
    assert not re.search(r"\d\.\d", t.worksheet())


@pytest.mark.parametrize(
    ("options", "message_pattern"),
    [
        ({"bias": False}, "neuron 4"),
        ({"notation": "mine"}, "bishop"),
        ({"lang": "de"}, "cs"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"loss": "cross_entropy"}, "softmax"),
        ({"x": np.zeros((200_000, 2)), "d": np.zeros(200_000)}, "at most 1,000,000"),
    ],
)
def test_invalid_arguments_raise(net221, options, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        backprop(net221, **{"x": [1, 2], "d": 1} | options)


def test_custom_loss_that_reads_the_parameters_raises(net221):
    with pytest.raises(ValueError, match="weight_decay"):
        backprop(net221, [1, 2], 1, lambda y, d: (y - d) ** 2 + net221.parameters()[0] ** 2)


def test_steepness_is_printed_as_lambda():
    trace = backprop(MLP.from_weights([[[0, 0]]], output="sigmoid", steepness=2), 1, 1)
    assert format_equations(trace)[4] == "σ′(ξ₂) = λ · y₂ · (1 − y₂) = 2 · 0.5 · (1 − 0.5) = 0.5"
    assert "sigmoid (λ = 2)" in str(trace)


def test_printing_in_mid_run_hides_the_later_steps(net221):
    trace = backprop(net221, [1, 2], 1, learning_rate=1)
    assert "∂E/∂w₄₂" in str(trace)
    trace.run(until="forward")
    assert str(trace).splitlines()[-3:] == [
        "  E = ½(y₅ − d₅)² = ½(0.5 − 1)² = 0.125 ◀",
        "",
        "Steps taken: 7 of 31",
    ]
    assert "∂" not in str(trace)
    assert "partial" not in trace._repr_markdown_()


def test_general_formula_precedes_the_substitution(net221):
    step = backprop(net221, [1, 2], 1, general=True)[9]
    assert str(step).splitlines()[1] == "In general: ∂E/∂yⱼ = Σ_(r∈j→) ∂E/∂yᵣ · σ′(ξᵣ) · wᵣⱼ"
    assert r"\sum_{r\in j\rightarrow}" in step.to_latex(symbolic=True)
    assert "0.25" not in step.to_latex(symbolic=True)
    assert step.to_latex().endswith("= -0.25")
    assert "$" not in step.to_latex()
    assert backprop(net221, [1, 2], 1).worksheet(general=True).count("Σ_(r∈j→)") == 1


def test_slices_are_sequences_of_steps(net221):
    trace = backprop(net221, [1, 2], 1)
    assert trace[10:14] == [trace[i] for i in range(10, 14)]
    assert [step.number for step in trace[::-5][1:3]] == [17, 12]
    assert str(trace[20:]) == f"{trace[20]}\n{trace[21]}"
    assert trace[5:5] == []


def test_jupyter_breaks_a_long_equation():
    step = backprop(MatrixMLP(9, [1], seed=0), np.linspace(0.1, 1, 9), 1)[0]
    assert step._repr_latex_().count(r"\qquad") >= 2


def test_numbers_start_a_new_line_after_a_broken_sum():
    for input_count in range(6, 15):
        step = backprop(MLP(input_count, [1], seed=0), range(input_count), 1)[0]
        assert not re.search("y.*≈", str(step))
        assert not any(re.search(r"y_.*approx", row) for row in step._repr_latex_().split(r"\\"))


def test_error_of_a_batch_in_matrix_form_names_the_sample_of_each_output(net221):
    text = str(backprop(net221, [[1, 2], [2, 1]], [1, 0], form="matrix"))
    assert "E₂ = ½(y₂₁⁽²⁾ − d₂₁)²" in text


def test_general_potential_is_not_limited_to_inputs_after_a_skip_connection():
    net = DAGNetwork({(2, 1): 1, (3, 1): 1, (3, 2): 1})
    assert "wⱼᵢ · zᵢ" in str(backprop(net, 1, 0, notation="bishop", general=True)[2])


def test_nielsen_has_a_cost_and_biases_and_counts_the_input_layer(net221):
    trace = backprop(net221, [1, 2], 1, "binary_cross_entropy", notation="nielsen", fractions=True)
    equations = format_equations(trace)
    assert "δ₁⁽³⁾ = a₁⁽³⁾ − y₁ = 1/2 − 1 = −1/2" in equations
    assert "∂C/∂b₂⁽²⁾ = δ₂⁽²⁾ = 1/8" in equations  # 1/4 · (−1) · (−1/2)
