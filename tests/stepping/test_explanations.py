"""Explanations, against an enumeration of all paths, HIPS autograd and calculations by hand."""

import math
import pickle
import shutil
import subprocess

import autograd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from micrograd_cz import (
    Stepper,
    Value,
    define_op,
    explain_gradient,
    format_graph,
    perturb_input,
    recompute,
)
from micrograd_cz.engine import toposort
from micrograd_cz.symbolic.text import measure_text
from tests.checking.mutants import load_engine
from tests.helpers import (
    SMOOTH_OPS,
    build_chain,
    build_square_example,
    execute_program,
    generate_programs,
    points,
    run_python,
)


def enumerate_paths(y, x):
    """Return the nodes, the slots and the product of every path from x to y."""
    if y is x:
        return [((x,), (), 1.0)]
    return [
        ((*nodes, y), (*slots, slot), product * local)
        for slot, (input, local) in enumerate(zip(y.inputs, y.locals))
        for nodes, slots, product in enumerate_paths(input, x)
    ]


def build_closure_graph():
    x = Value(2, label="x")
    y = Value(8, (x,), "cube")

    def propagate_gradient():
        x.grad += 12 * y.grad

    y._backward = propagate_gradient
    return x, y


@settings(max_examples=150)
@given(generate_programs(max_length=7), points, st.integers(0, 99), st.integers(0, 30))
def test_paths_are_the_largest_of_all(program, point, node_index, max_paths):
    y = execute_program(program, [*map(Value, point)])
    nodes = [node for node in toposort(y) if not node.is_constant]
    x = nodes[node_index % len(nodes)]
    products = {(nodes, slots): product for nodes, slots, product in enumerate_paths(y, x)}
    explanation = explain_gradient(y, x, max_paths)
    listed = {(path.nodes, path.slots): path.product for path in explanation.paths}
    assert explanation.path_count == len(products)
    assert listed == approx({key: products[key] for key in listed}, rel=1e-12, abs=0)
    largest = sorted(map(abs, products.values()), reverse=True)[:max_paths]
    assert [abs(path.product) for path in explanation.paths] == approx(largest, rel=1e-9, abs=0)
    assert all(math.prod(path.locals) == approx(path.product) for path in explanation.paths)
    other_products = [product for key, product in products.items() if key not in listed]
    assert explanation.remainder == approx(sum(other_products), abs=1e-9)
    assert max(map(measure_text, str(explanation).splitlines())) <= 80
    assert explanation.causes or abs(explanation.gradient) >= 0.01


@settings(max_examples=40)
@given(generate_programs(SMOOTH_OPS), points, st.sampled_from(["en", "cs"]))
def test_numbers_match_autograd_and_the_graph_is_unchanged(program, point, lang):
    xs = [*map(Value, point)]
    y = execute_program(program, xs)
    state = [(node.data, node.grad) for node in toposort(y)]

    def compute_reference(x):
        return execute_program(program, [x, *point[1:]], reference=True)

    gradient, new_y = autograd.grad(compute_reference)(point[0]), compute_reference(point[0] + 0.25)
    explanation = explain_gradient(y, xs[0], lang=lang)
    assert explanation.gradient == approx(gradient, abs=1e-10)
    assert sum(term.contribution for term in explanation.terms) == approx(gradient, abs=1e-10)
    perturbation = perturb_input(y, xs[0], 0.25, lang=lang)
    expected = gradient / 4, new_y - compute_reference(point[0])
    assert (perturbation.predicted, perturbation.actual) == approx(expected, abs=1e-10)
    copy = recompute(y, {xs[0]: point[0] + 0.25})
    assert copy.data == approx(new_y, abs=1e-10)
    copy.backward()
    text = f"{perturbation}\n{format_graph(y, lang=lang)}"
    assert max(map(measure_text, text.splitlines())) <= 80
    assert [(node.data, node.grad) for node in toposort(y)] == state


def test_terms_and_paths_of_a_shared_input():
    explanation = explain_gradient(build_square_example()[2], "a")
    terms = [(t.node.label, t.upstream, t.local, t.contribution) for t in explanation.terms]
    assert terms == [("u", -8, -3, 24), ("s", -8, 1, -8)]
    lines = str(explanation).splitlines()
    assert "  ∂L/∂a = ∂L/∂u · ∂u/∂a + ∂L/∂s · ∂s/∂a = (−8) · (−3) + (−8) · 1 = 16" in lines
    assert "  (−3) · 1 · (−8) = 24, along a → u → s → L" in lines
    assert lines[-1] == "  ∂L/∂a = 24 + (−8) = 16"


def test_exponentially_many_paths_are_counted_and_ranked():
    x = y = Value(1)
    for k in range(60):
        y = y + (0.9 if k == 17 else 0.5) * y
    explanation = explain_gradient(y, x, max_paths=3)
    assert explanation.path_count == 2**60
    assert [path.product for path in explanation.paths] == [1, 0.9, 0.5]
    assert explanation.remainder == approx(1.5**59 * 1.9 - 2.4)
    with pytest.raises(ValueError, match="at most 10,000 paths"):
        explain_gradient(y, x, max_paths=10**9)


def test_a_path_count_beyond_any_float_is_printed():
    x = y = Value(1)
    for _ in range(15_000):
        y = (y + y) / 2
    assert "(≈ 2.82e4515 in all)" in str(explain_gradient(y, x, max_paths=1))


def halve_repeatedly(x, count):
    for _ in range(count):
        x = x * 0.5
    return x


@pytest.mark.parametrize(
    ("compute", "kinds", "phrase"),
    [
        (lambda x: (-x).relu(), ["inactive_relu"], "Why it is 0:\n  An inactive ReLU"),
        (lambda x: (-x).relu() * 1e-5, ["inactive_relu"], "[−2 > 0] = 0"),
        (lambda x: (3 * x).tanh(), ["saturated_unit"], "Why it is small:\n  A saturated unit"),
        (lambda x: (x * 5).sigmoid(), ["saturated_unit"], "y · (1 − y)"),
        (lambda x: x * Value(0, label="w"), ["zero_factor"], "∂y/∂x = w = 0"),
        (lambda x: x * (Value(0.1) + 0.2 - 0.3), ["zero_factor"], "Why it is 0"),
        (lambda x: x * 1e-5, ["small_factor"], "∂y/∂x = 1e-5"),
        (lambda x: x * 0.1 + x * 0.2 - x * 0.3, ["cancellation"], "add up to 0.3"),
        (lambda x: x * 1000 - x * 999, ["cancellation"], "to −999"),
        (lambda x: halve_repeatedly(x, 10), ["many_small_factors"], "largest path has 10"),
        (lambda x: halve_repeatedly(x, 1100), ["many_small_factors"], "Why it is small"),
        (lambda x: x.detach() * 2, ["no_path"], "No path leads from x to y"),
        (lambda x: (-x).relu() + x, [], "∂y/∂x = 1"),
        (lambda x: x, [], "∂x/∂x = 1"),
    ],
)
def test_the_cause_of_a_tiny_gradient_is_named(compute, kinds, phrase):
    x = Value(2, label="x")
    explanation = explain_gradient(compute(x), x)
    assert [cause.kind for cause in explanation.causes] == kinds
    assert phrase in str(explanation)
    assert ("Proč" in str(explain_gradient(compute(x), x, lang="cs"))) == bool(kinds)


def test_an_infinite_derivative_counts_only_on_an_active_path():
    x, z = Value(-1), Value(0)
    assert explain_gradient(x.relu().sqrt() + x + z.sqrt() ** 2, x).gradient == 1
    assert explain_gradient(z.sqrt() + z, z).paths[0].product == math.inf
    with pytest.raises(ValueError, match="undetermined"):
        explain_gradient(z.sqrt() ** 2, z)


def test_recompute_keeps_labels_and_shares_no_node():
    a, b, L = build_square_example()
    copy = recompute(L, {"a": 1})
    assert [(node.label, node.data) for node in toposort(copy)] == [
        ("a", 1),
        ("b", -3),
        ("u", -3),
        ("s", -2),
        ("L", 4),
    ]
    assert set(toposort(copy)).isdisjoint(toposort(L))
    assert recompute(L, {"u": 1}).data == 9
    b.data = 0
    assert recompute(L).data == 4
    assert recompute(a.log() + a, {a: 1}).data == 1
    assert recompute((log := a.log()) + a, {a: -1, log: 5}).data == 4


def test_recompute_decides_a_relu_again_but_not_an_if():
    x = Value(2)
    assert recompute(x.relu(), {x: -1}).data == 0
    assert recompute(x * 1 if x > 0 else x * 0, {x: -1}).data == -1


def test_a_closure_is_explained_but_not_repeated():
    x, y = build_closure_graph()
    assert explain_gradient(y, x).gradient == 12
    for repeat in (lambda: recompute(y, {x: 3}), lambda: perturb_input(y, x)):
        with pytest.raises(ValueError, match="'cube' cannot be repeated"):
            repeat()
    w = Value(1)
    assert perturb_input(w * y, w, 0.5).actual == 4
    cube = define_op("cube_to_repeat", lambda x: x**3, lambda x: 3 * x**2)
    assert recompute(cube(x), {x: 3}).data == 27


def test_perturbation_lists_each_dependent_node():
    *_, L = build_square_example()
    perturbation = perturb_input(L, "b", delta=0.5)
    changes = [(node.label, x.predicted, x.actual) for node, x in perturbation.changes.items()]
    assert changes == [("b", 0.5, 0.5), ("u", 1, 1), ("s", 1, 1), ("L", -8, -7)]
    assert "ΔL ≈ ∂L/∂b · Δb = (−16) · 0.5 = −8" in str(perturbation)
    assert "ΔL = L(b + Δb) − L(b) = 9 − 16 = −7" in str(perturbation)


def test_perturbation_of_a_stale_graph_starts_from_the_current_inputs():
    a, b, L = build_square_example()
    a.data = 1  # L = (b + 1)² at b = −3
    perturbation = perturb_input(L, b, delta=0.5)
    assert (perturbation.predicted, perturbation.changes[L].actual) == (-2, -1.75)
    assert "L(b + Δb) − L(b) = 2.25 − 4 = −1.75" in str(perturbation)
    assert str(perturbation).startswith("An input has changed")
    assert L.data == 16


def test_an_exact_difference_is_not_called_rounded():
    x = Value(3, label="x")
    assert "= 6.002 − 6 = 0.002" in str(perturb_input(2 * x, x))


def test_recompute_takes_the_printed_name_of_a_node():
    w = Value(2, label="w₃₁")
    y = (w * 3) ** 2
    assert (recompute(y, {"w31": 1}).data, recompute(y, {"u1": 5}).data) == (9, 25)


@settings(max_examples=25)
@given(generate_programs(max_length=12), points)
def test_format_graph_has_one_row_with_numbers_for_each_node(program, point):
    y = execute_program(program, [*map(Value, point)])
    nodes = {f"n{k}": node for k, node in enumerate(toposort(y)) if not node.is_constant}
    for label, node in nodes.items():
        node.label = label
    rows = [line.lstrip("│├└─ ").split() for line in format_graph(y).splitlines()[1:]]
    rows = [row for row in rows if row[-1] not in "↑↓"]
    assert sorted(row[0] for row in rows) == sorted(nodes)
    y.backward()
    for label, *_, value, gradient in rows:
        numbers = [float(text.replace("−", "-")) for text in (value, gradient)]
        assert numbers == approx([nodes[label].data, nodes[label].grad], rel=1e-5, abs=1e-12)


def test_format_graph_of_a_stepper_a_stale_graph_and_a_long_chain():
    _, b, L = build_square_example()
    stepper = Stepper(L, lang="cs")
    stepper.step()
    assert [line.split()[-1] for line in format_graph(stepper).splitlines()[:4]] == [
        "L",
        "1",
        "−8",
        "–",
    ]
    b.data = 5
    assert "(input changed) u = a · b" in format_graph(L)
    text = format_graph(build_chain(3000)[1])
    assert len(text.splitlines()) == 202
    assert "max_rows=200" in text
    assert pickle.loads(pickle.dumps(text)) == text


def test_stepper_takes_a_graph_of_another_engine_and_names_its_wrong_gradient():
    a = load_engine("closures", ("b.grad += a.data", "b.grad = a.data"))(3.0, label="a")
    y = a * a
    y.backward()
    stepper = Stepper(y)
    stepper.run(until=a)
    assert stepper.grad(a) == a.grad == 3
    assert str(stepper).endswith("Your engine has ∂y/∂a = 3; it should be 6.")


@pytest.mark.parametrize(
    ("call", "error", "message_pattern"),
    [
        (lambda y, x: explain_gradient([y], x), TypeError, "one Value"),
        (lambda y, x: explain_gradient(y, "z"), ValueError, "'z' is not a node"),
        (lambda y, x: explain_gradient(y, 2), TypeError, "a node or its label"),
        (lambda y, x: explain_gradient(y, x, -1), ValueError, "max_paths"),
        (lambda y, x: explain_gradient(y * Value(1, label="a"), "a"), ValueError, "2 nodes"),
        (lambda y, x: perturb_input(y, x, 1e-30), ValueError, "delta must change"),
        (lambda y, x: perturb_input(y, x, math.nan), ValueError, "delta must change"),
        (lambda y, x: perturb_input(x.log(), x, -3), ValueError, r"log\(-1.0\) is undefined"),
        (lambda y, x: recompute(y, {Value(2): 1}), ValueError, "not a node"),
        (lambda y, x: recompute(y, {x: 1, "a": 2}), ValueError, "twice"),
        (lambda y, x: recompute(y, {x: "3"}), TypeError, "real number"),
        (lambda y, x: recompute(y, [x]), TypeError, "dict"),
        (lambda y, x: format_graph(y, max_rows=10**6), ValueError, "max_rows"),
    ],
)
def test_invalid_arguments_raise(call, error, message_pattern):
    a, _, L = build_square_example()
    with pytest.raises(error, match=message_pattern):
        call(L, a)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_label(tmp_path):
    x = Value(2, label="[a_b & 50%")
    y = halve_repeatedly((x * 3).tanh() + (-x).relu(), 30)
    reports = [
        f(y, x, lang=lang) for f in (explain_gradient, perturb_input) for lang in ("en", "cs")
    ]
    assert all(report._repr_latex_().startswith("$") for report in reports)
    body = "\n\n".join(f"${report.to_latex()}$" for report in [*reports, format_graph(y + x)])
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath}"
    source = rf"{preamble}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "reports.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "reports.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert process.returncode == 0, process.stdout[-1000:]


def test_a_limited_terminal_gets_ascii_and_no_numpy():
    program = (
        "from micrograd_cz import Value, explain_gradient, format_graph, perturb_input\n"
        "x = Value(3, label='x'); y = (x * x).tanh() + x\n"
        "print(explain_gradient(y, x), perturb_input(y, x), format_graph(y))\n"
        "import sys; print('numpy' in sys.modules)"
    )
    output = run_python("-c", program, env={"PYTHONIOENCODING": "ascii"}).stdout
    assert output.endswith("False\n")
    assert "?" not in output
