from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from micrograd_cz import MLP, DAGNetwork, backprop, generate_exercises

RELU = {"activation": "relu", "output": "identity"}
SKIP_EDGES = [(3, 0), (3, 1), (3, 2), (4, 3), (4, 2), (5, 0), (5, 1), (5, 3), (5, 4)]


def solve_exactly(graph, weights, x, d):
    """Return the gradient and every intermediate number, in rational arithmetic."""
    y = {0: Fraction(1)} | dict(zip(graph.inputs, map(Fraction, x)))
    xi, slope, dE_dy = {}, {}, {}
    for j in graph.order:
        xi[j] = sum(w * y[i] for (k, i), w in weights.items() if k == j)
        op = graph.get_activation(j)
        if op.name == "sigmoid":
            assert xi[j] == 0
            y[j], slope[j] = Fraction(1, 2), Fraction(op.steepness) / 4
        else:
            assert op.name == "identity" or xi[j] != 0
            slope[j] = Fraction(op.name == "identity" or xi[j] > 0)
            y[j] = slope[j] * xi[j]
    errors = {j: y[j] - Fraction(target) for j, target in zip(graph.outputs, d)}
    for j in reversed(graph.order):
        terms = (dE_dy[r] * slope[r] * w for (r, i), w in weights.items() if i == j)
        dE_dy[j] = errors.get(j, 0) + sum(terms)
    gradient = {(j, i): dE_dy[j] * slope[j] * y[i] for j, i in weights}
    E = sum(error**2 for error in errors.values()) / 2
    tables = weights, xi, y, slope, dE_dy, gradient
    return gradient, [E, *(number for table in tables for number in table.values())]


def assert_exact(exercise, max_denominator=64):
    trace = exercise.trace
    weights = {edge: Fraction(w) for edge, w in exercise.net.get_edge_weights().items()}
    for iteration in trace.iterations:
        gradient, numbers = solve_exactly(trace.graph, weights, exercise.x, exercise.d)
        assert iteration.dE_dw == gradient
        assert 2 * sum(map(bool, gradient.values())) > len(gradient)
        if trace.learning_rate:
            weights = {
                e: w - Fraction(trace.learning_rate) * gradient[e] for e, w in weights.items()
            }
        assert max(x.denominator for x in [*numbers, *weights.values()]) <= max_denominator
    assert exercise.is_exact


@settings(max_examples=15)
@given(
    st.lists(st.integers(2, 3), min_size=2, max_size=4),
    st.sampled_from(["sigmoid", "relu", "identity"]),
    st.sampled_from(["sigmoid", "relu", "identity"]),
    st.sampled_from([None, 0.5, 1]),
    st.integers(0, 1000),
)
def test_layered_variants_are_exact(sizes, activation, output, learning_rate, seed):
    architecture = "-".join(map(str, sizes))
    for exercise in generate_exercises(
        architecture, 2, seed, activation, output, learning_rate=learning_rate
    ):
        assert exercise.net.architecture.sizes == tuple(sizes)
        assert_exact(exercise)


@pytest.mark.parametrize("activation", ["sigmoid", "relu", {3: "relu", 4: "sigmoid"}], ids=str)
def test_a_network_keeps_its_topology_and_is_not_changed(activation):
    net = DAGNetwork(dict.fromkeys(SKIP_EDGES, 0), activation)
    for exercise in generate_exercises(net, 3):
        assert exercise.net.summary() == net.summary()
        assert_exact(exercise)
    assert set(net.weights().values()) == {0}


@pytest.mark.parametrize(
    "options",
    [
        {"max_denominator": 16},
        {"steepness": 0.5},
        {"max_denominator": 1, **RELU},
        {"iterations": 2, "learning_rate": 0.5, **RELU},
    ],
    ids=str,
)
def test_options_keep_the_numbers_exact(options):
    for exercise in generate_exercises("2-2-1", 3, **options):
        assert_exact(exercise, options.get("max_denominator", 64))


def test_thirty_variants_have_different_gradients():
    exercises = generate_exercises("2-2-1", 30)
    assert len({tuple(exercise.trace.dE_dw.values()) for exercise in exercises}) == 30


def test_a_seed_repeats_in_any_language():
    def get_answers(**options):
        return [exercise.answers for exercise in generate_exercises("2-2-1", 2, **options)]

    assert get_answers(seed=1) == get_answers(seed=1, lang="cs") != get_answers(seed=2)


@pytest.mark.parametrize(
    ("options", "mistakes"),
    [
        ({}, ["missing_output_derivative", "derivative_of_output", "untransposed_weights"]),
        ({"learning_rate": 0.5}, ["updated_weights", "single_successor"]),
        (RELU, ["single_successor"]),
        ({"sample_count": 2, **RELU}, ["last_sample_only", "mean_for_sum"]),
    ],
    ids=str,
)
def test_usual_mistakes_change_the_answers(options, mistakes):
    for exercise in generate_exercises("2-2-2", 4, **options):
        replays = exercise.calculation.mistake_replays
        gradient = [q for q in exercise.questions if q.key.kind.endswith("dE_dw")]
        for name in ["flipped_sign", "missing_hidden_derivative", "missing_half", *mistakes]:
            assert any(replays[name].compute_value(q.key) != q.value for q in gradient), name


def test_omitting_a_relu_derivative_changes_the_gradient_of_each_variant():
    for exercise in generate_exercises("3-3-3", 20, **RELU):
        xi, dE_dy = exercise.trace.xi, exercise.trace.dE_dy
        assert any(xi[j] < 0 and dE_dy[j] != 0 for j in (4, 5, 6))


def test_blank_solution_earns_no_points():
    assert generate_exercises("1-1", 1)[0].count_points({}) == 0


@pytest.mark.parametrize(
    "options",
    [{"activation": "tanh"}, {"output": "softmax"}, {"iterations": 2, "learning_rate": 1}],
    ids=str,
)
def test_rounded_variants_have_simple_givens(options):
    for exercise in generate_exercises("2-2-2", 2, **options):
        givens = [*exercise.x, *exercise.d, *exercise.net.get_edge_weights().values()]
        assert not exercise.is_exact
        assert all((4 * x).is_integer() and abs(x) < 20 for x in givens)


def test_trace_is_that_of_the_network_and_the_samples():
    (exercise,) = generate_exercises("2-2-1", 1, sample_count=3, bias=False, **RELU)
    assert len({tuple(x) for x in exercise.x}) == 3
    assert backprop(exercise.net, exercise.x, exercise.d, bias=False).dE_dw == exercise.trace.dE_dw


def test_questions_are_chosen_by_name_or_phase():
    (exercise,) = generate_exercises("1 – 1", 1, questions={"∂E/∂w₂₁": 3, "forward": 1})
    assert exercise.points == {"xi2": 1, "y2": 1, "E": 1, "dE/dw2,1": 3}


@pytest.mark.parametrize(
    ("architecture", "options", "error", "message_pattern"),
    [
        ("2", {}, ValueError, "layer sizes"),
        ("2-0-1", {}, ValueError, "layer sizes"),
        ([2, 1], {}, TypeError, "architecture"),
        ("9999-9999", {}, ValueError, "at most 300"),
        (MLP(2, [1]), {"activation": "tanh"}, ValueError, "keeps its activations"),
        ("2-1", {"count": 0}, ValueError, "count"),
        ("2-2-1", {"max_denominator": 8}, ValueError, "denominator 16"),
        ("2-1", {"questions": ["dE/dw9,1"]}, ValueError, "dE/dw9,1"),
        ("2-1", {"questions": []}, ValueError, "at least one"),
        ("2-1", {"questions": ["update"]}, ValueError, "learning_rate"),
        ("2-1", {"questions": {"E": 0.5}}, TypeError, "points of E"),
        ("2-1", {"language": "cs"}, TypeError, "language"),
    ],
)
def test_invalid_arguments_raise(architecture, options, error, message_pattern):
    with pytest.raises(error, match=message_pattern):
        generate_exercises(architecture, **options)
