import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from micrograd_cz import MLP, DAGNetwork, MatrixMLP, Module, Value, load, losses, save, train
from micrograd_cz.data import align_outcomes

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
TARGET = 3 * FRAME.a - 2 * FRAME.b


def make_linear_network(network_class):
    """Return a network that computes 3a − 2b."""
    if network_class is DAGNetwork:
        net = DAGNetwork({(3, 1): 3, (3, 2): -2}, output="identity")
    else:
        net = network_class.from_weights([[[0, 3, -2]]], output="identity")
    net.feature_names, net.target_names = ["a", "b"], ["target"]
    return net


@pytest.mark.parametrize("network_class", [MLP, MatrixMLP, DAGNetwork])
def test_columns_match_by_name_after_save_and_load(network_class, tmp_path):
    save(make_linear_network(network_class), tmp_path / "net")
    net, reordered = load(tmp_path / "net"), FRAME.assign(c="text")[["c", "b", "a"]]
    assert net.target_names == ("target",)
    assert_allclose(net.predict(reordered)[:, 0], TARGET)
    assert_allclose(net.predict(list(reordered.itertuples()))[:, 0], TARGET)
    assert_allclose(net.predict(reordered.iloc[0]), [[TARGET[0]]])
    with pytest.raises(ValueError, match="no column 'b'"):
        net.predict(FRAME.rename(columns={"b": "B"}))


@pytest.mark.parametrize("network_class", [MLP, DAGNetwork])
def test_call_matches_one_row_by_name(network_class):
    net, reordered = make_linear_network(network_class), FRAME[["b", "a"]]
    for row in (reordered.iloc[0], reordered.iloc[:1], next(reordered.itertuples())):
        assert_allclose([net(row).data, net.logits(row).data], TARGET[0])


def test_names_survive_conversion():
    net = MatrixMLP.from_mlp(make_linear_network(MatrixMLP).to_mlp())
    assert (net.feature_names, net.target_names) == (("a", "b"), ("target",))


def test_one_hot_targets_match_by_name():
    net = MatrixMLP(2, [2], output="softmax", seed=0)
    net.target_names = ["no", "yes"]
    D = pd.DataFrame({"no": TARGET < 0, "yes": TARGET >= 0})
    assert net.gradient(FRAME, D[["yes", "no"]])[0] == net.gradient(FRAME, D.to_numpy())[0]


def test_different_indexes_raise():
    with pytest.raises(ValueError, match="different indexes"):
        MatrixMLP(2, [1]).gradient(FRAME.sort_values("a"), TARGET)


def test_wrong_number_of_names_raises():
    with pytest.raises(ValueError, match="feature_names must have 2"):
        MLP(2, [1]).feature_names = ["a"]


def test_call_reads_the_values_of_a_frame():
    assert MLP.from_weights([[[0, 1, 10]]], output="identity")(pd.DataFrame([[5, 7]])).data == 75


@pytest.mark.parametrize("network_class", [MLP, MatrixMLP])
@pytest.mark.parametrize(
    "x",
    [
        {0: 5, 1: 7},
        {5, 7},
        b"57",
        np.array([5, 7], "datetime64[ns]"),
        np.array([5, 7], "timedelta64[ns]"),
        list(np.array([5, 7], "timedelta64[ns]")),
        pd.DataFrame({"a": pd.to_datetime([5]), "b": [7]}),
    ],
    ids=["dict", "set", "bytes", "dates", "durations", "list of durations", "frame of dates"],
)
def test_keys_and_dates_are_not_inputs(network_class, x):
    with pytest.raises((TypeError, ValueError), match=r"must|expected a real number"):
        network_class(2, [1])(x)


def test_outcomes_match_by_label():
    p, q = pd.Series({"a": 0.75, "b": 0.25}), {"c": 0.5, "a": 0.5}
    assert align_outcomes(p, q) == ([0.75, 0.25, 0], [0.5, 0, 0.5])


@pytest.mark.parametrize("network_class", [MLP, DAGNetwork])
def test_loss_matches_targets_to_named_outputs(network_class):
    net = MLP.from_weights([[[0, 1], [0, 2]]], output="identity")
    if network_class is DAGNetwork:
        net = DAGNetwork.from_graph(net.graph, net.get_edge_weights())
    net.target_names = ["single", "double"]
    D = pd.DataFrame({"double": [2, 6], "single": [1, 3]})
    assert losses.squared_error([net(1), net(3)], D).data == 0
    assert losses.squared_error(net.logits(3), D.iloc[1]).data == 0
    assert losses.squared_error(net(3)[::-1], D.iloc[1]).data == 0
    class_indices = pd.Series([1, 0])
    loss = losses.cross_entropy([net(0), net(0)], class_indices, from_logits=True)
    assert_allclose(loss.data, np.log(2))


class LinearModule(Module):
    def __init__(self):
        self.w = [Value(3), Value(-2)]

    def __call__(self, x):
        return sum(w_i * x_i for w_i, x_i in zip(self.w, x))

    def parameters(self):
        return self.w


@pytest.mark.parametrize(
    ("X", "row"), [(FRAME, pd.Series({"b": 1, "a": 2})), (FRAME.to_numpy(), [2, 1])]
)
def test_trained_module_predicts_a_vector_as_one_sample(X, row):
    module = LinearModule()
    train(module, X, TARGET, epochs=1)
    assert_allclose(module.predict(row), [[4]])
    with pytest.raises(ValueError, match="2 input"):
        module.predict([1, 2, 3])
