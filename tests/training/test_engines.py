import pickle
import random
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import (
    MLP,
    DAGNetwork,
    MatrixMLP,
    Module,
    Neuron,
    Value,
    compute_gradient,
    define_op,
    losses,
    softmax,
    train,
)
from tests.helpers import assert_same_weights, generate_problems

X = np.random.default_rng(0).normal(size=(10, 2))
D = np.sin(X.sum(axis=1))


class FunctionModule(Module):
    def __init__(self, function, *weights):
        self.function, self.w = function, list(map(Value, weights))

    def __call__(self, x):
        return self.function(self.w, x)

    def parameters(self):
        return self.w


def make_line():
    return MLP.from_weights([[[0.0, 0.0]]], output="identity")


@settings(max_examples=40)
@given(generate_problems(), st.sampled_from([None, 1, 3]), st.sampled_from([{}, {"momentum": 0.5}]))
def test_engines_reach_the_same_weights(problem, batch_size, options):
    net, X, D, loss, reduction = problem
    copies = {"scalar": net.to_mlp(), "traced": MatrixMLP.from_mlp(net.to_mlp())}
    options = options | {"batch_size": batch_size, "seed": 3, "validation": (X, D)}
    expected = train(net, X, D, 0.02, 3, loss, reduction, **options)
    assert expected.engine == "matrix"
    for engine, copy in copies.items():
        actual = train(copy, X, D, 0.02, 3, loss, reduction, engine=engine, **options)
        assert_same_weights(net.weights(), copy.weights(), 1e-9)
        assert actual.loss + actual.validation_loss == approx(
            expected.loss + expected.validation_loss
        )
        assert actual.engine == engine


def tie_weights(net):
    net.layers[0].neurons[1].w[0] = net.layers[0].neurons[0].w[0]


def mix_activations(net):
    net.layers[0].neurons[1] = Neuron(2, activation="tanh")


def add_skip_connection(net):
    net.__class__ = type("Skip", (MLP,), {"__call__": lambda self, x: MLP.__call__(self, x) + x[0]})


@pytest.mark.parametrize("modify_network", [tie_weights, mix_activations, add_skip_connection])
def test_networks_that_matrices_cannot_express_are_traced(modify_network):
    nets = [MLP(2, [2, 1], seed=0) for _ in range(2)]
    for net in nets:
        random.seed(0)
        modify_network(net)
    with pytest.raises(ValueError, match='engine="scalar"'):
        train(nets[0], X, D, engine="matrix")
    history = train(nets[0], X, D, 0.01)
    train(nets[1], X, D, 0.01, engine="scalar")
    assert history.engine == "traced"
    assert history.loss[-1] < history.loss[0]
    assert "matmul" in pickle.loads(pickle.dumps(history)).program
    assert_same_weights(nets[0].weights(), nets[1].weights(), 1e-12)


def test_dag_network_records_its_weights_by_edge():
    net = DAGNetwork({(2, 1): 1, (3, 2): 1, (3, 1): 0}, activation="identity", output="identity")
    history = train(net, [1], [0], 0.5, 1, record_weights=True)
    assert history.weights == [net.weights()] == [{(2, 1): 0.5, (3, 2): 0.5, (3, 1): -0.5}]


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
def test_custom_loss_is_averaged(engine):
    net = make_line()
    history = train(net, [2, -1], [1, -1], 0.1, 1, lambda y, d: (1 - d * y).relu(), engine=engine)
    assert (history.loss, history.engine) == ([1], engine)
    assert_allclose(net.weights()[0], [[0, 0.15]])


@pytest.mark.parametrize("engine", ["auto", "matrix", "traced", "scalar"])
def test_penalty_in_the_loss_is_weight_decay(engine):
    net, reference = (MLP(2, [3, 1], activation="tanh", seed=0) for _ in range(2))

    def compute_loss(y, d):
        return 0.5 * (y - d) ** 2 + 0.05 * sum(w * w for w in net.parameters())

    train(net, X, D, 0.1, 5, compute_loss, batch_size=4, seed=0, engine=engine)
    train(reference, X, D, 0.1, 5, "mean_squared_error", batch_size=4, seed=0, weight_decay=0.1)
    assert_same_weights(net.weights(), reference.weights(), 1e-12)


@pytest.mark.parametrize("engine", ["auto", "scalar"])
@pytest.mark.parametrize(("reads_data", "expected_bias"), [(True, 0.125), (False, 0)])
def test_loss_sees_the_current_value_of_a_parameter(engine, reads_data, expected_bias):
    net = MLP.from_weights([[[1.0, 0.0]]], output="identity")
    bias = net.layers[0].neurons[0].b
    train(
        net, [0], [0], 0.5, 3, lambda y, d: y * (bias.data if reads_data else bias), engine=engine
    )
    assert bias.data == expected_bias  # the gradient is b, or 2b


def test_loss_that_changes_a_weight_needs_the_scalar_engine():
    net = MLP.from_weights([[[1.0, 8.0]]], output="identity")

    def halve_weight(y, d):
        net.layers[0].neurons[0].w[0].data /= 2
        return y

    with pytest.raises(ValueError, match=r'changes a weight.*engine="scalar"'):
        train(net, [0], [0], 0.5, 2, halve_weight)
    train(net, [0], [0], 0.5, 2, halve_weight, engine="scalar")
    assert net.weights()[0].tolist() == [[0, 2]]


@pytest.mark.parametrize("engine", ["auto", "traced", "scalar"])
def test_loss_that_reads_a_matrix_network_sees_its_current_weights(engine):
    net = MatrixMLP.from_weights([[[1.0, 0.0]]], output="identity")
    options = {"engine": engine, "validation": ([0], [0])}
    history = train(net, [0], [0], 0.5, 3, lambda y, d: y * net.weights()[0][0, 0], **options)
    assert history.validation_loss == [0.5**2, 0.25**2, 0.125**2]


def test_parameters_keep_the_methods_of_their_subclass():
    class MaskedValue(Value):
        def __mul__(self, other):
            return 0.5 * super().__mul__(other)

    module = FunctionModule(lambda w, x: w[0] * x[0])
    module.w = [MaskedValue(1)]
    assert train(module, [4], [0], 1.0, 1, lambda y, d: y).engine == "traced"
    assert (type(module.w[0]), module.w[0].data) == (MaskedValue, -1)


@pytest.mark.parametrize("engine", ["matrix", "traced"])
def test_explicit_engine_rejects_a_branching_loss(engine):
    with pytest.raises(TypeError, match='engine="scalar"'):
        train(make_line(), [1], [1], loss=lambda y, d: y if y > d else d, engine=engine)


@pytest.mark.parametrize("engine", ["auto", "traced", "scalar"])
def test_constant_changed_by_a_callback_takes_effect(engine):
    net, k = make_line(), 1.0

    def double_constant(epoch, history):
        nonlocal k
        k *= 2

    train(net, [0], [0], 1.0, 3, lambda y, d: k * y, engine=engine, callback=double_constant)
    assert net.weights()[0][0, 0] == -(1 + 2 + 4)


@pytest.mark.parametrize("engine", ["auto", "scalar"])
def test_random_loss_draws_once_for_each_sample(engine):
    net, rng, reference = make_line(), random.Random(0), random.Random(0)
    history = train(
        net, [0] * 3, [0] * 3, 1.0, 4, lambda y, d: rng.random() * y, "sum", engine=engine
    )
    assert net.weights()[0][0, 0] == approx(-sum(reference.random() for _ in range(12)))
    assert history.engine == "scalar"
    assert ("random" in history.fallback_reason) == (engine == "auto")


@pytest.mark.parametrize("engine", ["auto", "scalar"])
def test_targets_are_dict_keys_by_number(engine):
    net = make_line()
    train(net, [0] * 3, [1, 0, 1], 1.0, 1, lambda y, d: {1: 5}.get(d, 1) * y, "sum", engine=engine)
    assert net.weights()[0][0, 0] == -11


def test_parameter_read_as_a_number_is_never_stale():
    module = FunctionModule(lambda w, x: w[0] * w[0].data, 1)
    history = train(module, [0], [0], 0.5, 3, lambda y, d: y)
    assert (module.w[0].data, history.engine) == (0.125, "scalar")


def test_domain_error_names_the_row_of_the_data_and_restores_the_parameters():
    module = FunctionModule(lambda w, x: w[0] * x[0].log(), 1)
    for invalid_row in range(4):
        x = np.where(np.arange(4) == invalid_row, -1, 1)
        with pytest.raises(ValueError, match=rf"row {invalid_row} .*log"):
            train(module, x, [0] * 4, batch_size=2, seed=0)
    assert (type(module.w[0]), module.w[0].data, module.w[0].grad) == (Value, 1, 0)


def test_module_with_class_indices():
    make_module = partial(FunctionModule, lambda w, x: softmax([a * x[0] for a in w]), 0, 0, 0)
    module = make_module()
    history = train(module, [-1, 1], [0, 1], 1.0, 2, "cross_entropy", record_weights=True)
    assert_allclose(history.weights[0], [[-0.5, 0.5, 0]], atol=1e-15)
    assert (history.engine, history.accuracy[-1]) == ("traced", 1)
    module = make_module()
    with pytest.raises(ValueError, match=r"class indices.*row 2"):
        train(module, [1, 1, 1], [0, 1, 3], loss="cross_entropy", batch_size=1, shuffle=False)
    assert [w.data for w in module.w] == [0, 0, 0]


def test_custom_loss_may_have_more_targets_than_outputs():
    module = FunctionModule(lambda w, x: w, 1, 1)
    history = train(module, [0], [[1, -1, 1]], 1.0, 1, lambda y, d: y[0] * d[2] + y[1] * d[1])
    assert ([w.data for w in module.w], history.accuracy) == ([0, 2], [])


def test_module_matches_columns_by_name():
    module = FunctionModule(lambda w, x: w[0] * x[0] + w[1] * x[1], 0, 0)
    frame = pd.DataFrame(X, columns=["a", "b"])
    train(module, frame, 3 * frame.a - 2 * frame.b, epochs=400)
    assert_allclose(module.predict(frame[["b", "a"]])[:, 0], X @ [3, -2], atol=1e-3)


@pytest.mark.parametrize(
    ("parameters", "error_type", "message_pattern"),
    [
        ([], ValueError, "got none"),
        ([[Value(1)]], TypeError, "flat list"),
        ([0.1 * Value(1)], ValueError, "leaf Values"),
        ([Value(1)], ValueError, "each of 2 output"),
    ],
)
def test_invalid_module_raises(parameters, error_type, message_pattern):
    module = FunctionModule(lambda w, x: [w[0], x[0]])
    module.w = parameters
    with pytest.raises(error_type, match=message_pattern):
        train(module, [1, 2], [1, 2])


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
def test_callback_that_replaces_a_neuron_raises(engine):
    net = make_line()

    def replace_neuron(epoch, history):
        net.layers[0].neurons[0] = Neuron(1, activation="tanh")

    with pytest.raises(ValueError, match="callback"):
        train(net, [1], [1], engine=engine, callback=replace_neuron)


def test_user_activation_agrees_on_all_engines():
    define_op("engine_cube", lambda x: x**3, lambda x: 3 * x**2)
    for engine in ("matrix", "traced", "scalar"):
        net = MLP.from_weights([[[0, 2]], [[0, 1]]], activation="engine_cube", output="identity")
        assert train(net, [1], [0], 1 / 8, 1, lambda y, d: y, engine=engine).loss == [8]
        assert [W.tolist() for W in net.weights()] == [[[-1.5, 0.5]], [[-1 / 8, 0]]]


@pytest.mark.parametrize("engine", ["auto", "traced", "scalar"])
@pytest.mark.parametrize("batch_size", [None, 1])
def test_constant_changed_by_the_schedule_takes_effect_at_that_update(engine, batch_size):
    net, k = make_line(), 0.0

    def get_rate(t):
        nonlocal k
        k = t if t > 20 else 0
        return 1.0

    epochs = 40 if batch_size is None else 20
    train(
        net, [0, 0], [0, 0], get_rate, epochs, lambda y, d: k * y, None, batch_size, engine=engine
    )
    assert net.weights()[0][0, 0] == -sum(range(21, 41))


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
@pytest.mark.parametrize("convert", [lambda net: net, MatrixMLP.from_mlp])
def test_schedule_reads_the_current_weights(engine, convert):
    net, biases = convert(make_line()), []

    def get_rate(t):
        biases.append(net.weights()[0][0, 0])
        return 0.5

    train(net, [0], [1], get_rate, 30, engine=engine)
    assert biases == [1 - 0.5**t for t in range(30)]


def test_schedule_may_fill_a_large_array_that_the_loss_reads():
    net, k = make_line(), np.zeros(1000)
    train(net, [0] * 4, [0] * 4, lambda t: k.fill(t) or 1.0, 1, lambda y, d: k[0] * y, batch_size=1)
    assert net.weights()[0][0, 0] == -(1 + 2 + 3 + 4)


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
@pytest.mark.parametrize("convert", [lambda net: net, MatrixMLP.from_mlp])
def test_schedule_may_set_the_weights(engine, convert):
    net = convert(make_line())
    train(net, [0], [1], lambda t: net.set_weights([[[-1, 0]]]) or 0.5, 3, engine=engine)
    assert net.weights()[0][0, 0] == -1 - 0.5 * (-1 - 1)


def test_schedule_may_change_the_loss_through_setattr():
    net, config = make_line(), ModuleType("config")
    config.k = 0

    def get_rate(t):
        setattr(config, "k", t)  # noqa: B010
        return 1.0

    train(net, [0] * 4, [0] * 4, get_rate, 2, lambda y, d: config.k * y, batch_size=1)
    assert net.weights()[0][0, 0] == -sum(range(1, 9))


@pytest.mark.parametrize("weight_count", [1, 300])
def test_counter_on_a_weight_counts_each_sample(weight_count):
    def count_call(w, x):
        w[0].call_count += 1
        return w[0] * x[0]

    module = FunctionModule(count_call, *[1] * weight_count)
    module.w[0].call_count = 0
    train(module, X, D, 0.01, 3)
    assert module.w[0].call_count == 3 * len(X)


@pytest.mark.parametrize(("cls", "name"), [(Neuron, "__call__"), (Value, "relu")])
def test_method_replaced_on_its_class_is_trained(monkeypatch, cls, name):
    method = getattr(cls, name)
    monkeypatch.setattr(cls, name, lambda *arguments: method(*arguments) + 1)
    net = MLP(2, [3, 1], seed=0)
    expected = sum(0.5 * (net(x).data - d) ** 2 for x, d in zip(X, D))
    assert train(net, X, D, 0.001, 1).loss == approx([expected])


@pytest.mark.parametrize("engine", ["auto", "scalar"])
def test_loss_or_module_that_computes_with_plain_numbers_raises(engine):
    with pytest.raises(ValueError, match="graph is disconnected"):
        train(make_line(), [1], [3], loss=lambda y, d: Value(y.data - d.data) ** 2, engine=engine)
    with pytest.raises(ValueError, match="graph is disconnected"):
        train(FunctionModule(lambda w, x: Value(w[0].data), 1), [1], [3], engine=engine)


def test_augmented_assignment_that_starts_from_a_parameter_is_valid():
    def add_inputs(w, x):
        result = w[0]
        result += 2 * x[0]
        return result

    module = FunctionModule(add_inputs, 0)
    module.w[0].grad = 1  # as after a step of the user's own
    train(module, [1], [4], 0.5, 2)
    assert module.w[0].data == 1.5


def test_class_without_the_module_base_is_trained():
    class Line:
        slope = Value(0)

        def __call__(self, x):
            return self.slope * x[0]

        def parameters(self):
            return [self.slope]

    assert train(Line(), [1], [4], 0.5, 2).engine == "traced"
    assert Line.slope.data == 3
    with pytest.raises(TypeError, match=r"__call__ and parameters\(\)"):
        train(Line, [1], [4])


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
def test_partial_of_cross_entropy_takes_class_numbers(engine):
    net, reference = (MLP(2, [3], output=name, seed=0) for name in ("identity", "softmax"))
    loss = partial(losses.cross_entropy, from_logits=True)
    history = train(net, X[:3], [0, 2, 1], 0.1, 3, loss, engine=engine)
    expected = train(reference, X[:3], [0, 2, 1], 0.1, 3)
    assert (history.loss, history.accuracy) == (approx(expected.loss), expected.accuracy)
    assert history.loss_name == "cross_entropy"


def test_history_and_progress_bar_name_the_slow_engine_and_its_line(capsys):
    def apply_relu(w, x):
        return max(w[0] * x[0], 0)

    history = train(FunctionModule(apply_relu, 1), [1], [1], progress=True)
    line = f"test_engines.py, line {apply_relu.__code__.co_firstlineno + 1}"
    for text in (repr(history), capsys.readouterr().err):
        assert "scalar engine" in text
        assert line in text


def test_module_may_differentiate_with_respect_to_its_input():
    module = FunctionModule(lambda w, x: compute_gradient(w[0] * x[0] ** 2, x[0]), 1)
    train(module, [1, 1], [4, 4], 1 / 16, 2)  # each step halves the error of 2·w
    assert module.w[0].data == 1.75


def test_schedule_reads_the_state_that_the_loss_has_reached():
    net, call_count = make_line(), 0

    def count_call(y, d):
        nonlocal call_count
        call_count += 1
        return y

    train(net, [0] * 4, [0] * 4, lambda t: 1.0 + call_count, 1, count_call, batch_size=1)
    assert net.weights()[0][0, 0] == -(1 + 2 + 3 + 4)


def test_class_target_is_true_as_its_number_is():
    def compute_loss(y, d):
        return -y[d].log() * (3 if d else 1)

    net = MLP(1, [2], output="softmax", init="small", seed=0)
    net.set_weights([np.zeros((2, 2))])
    history = train(net, [[1], [2]], [0, 1], 0.1, 1, loss=compute_loss)
    assert history.loss[0] == approx((1 + 3) * np.log(2) / 2)


def test_parameter_with_its_own_data_property_raises():
    class Clamped(Value):
        data = Value.data.setter(lambda self, number: Value.data.fset(self, min(number, 1)))

    class Line(Module):
        slope = Clamped(0.5)

        def __call__(self, x):
            return self.slope * x[0]

        def parameters(self):
            return [self.slope]

    with pytest.raises(TypeError, match=r"`data` property of Clamped"):
        train(Line(), [1], [5])
