"""A replaced method is used by every way of running a network, or the network is refused."""

import functools
import math

import pytest
from pytest import approx

from micrograd_cz import MLP, DAGNetwork, Layer, Neuron, Value, backprop, save, train


def double_result(method):
    @functools.wraps(method)
    def call_and_double(self, *arguments):
        return 2 * method(self, *arguments)

    return call_and_double


def make_chain():
    """Return y = 3 · relu(2x)."""
    return MLP.from_weights([[[0, 2]], [[0, 3]]], activation="relu", output="identity")


@pytest.mark.parametrize(
    ("owner", "name", "factor"),
    [
        (Neuron, "__call__", 4),
        (Neuron, "potential", 4),
        (Layer, "__call__", 4),
        (MLP, "__call__", 2),
        (Value, "relu", 2),
    ],
)
def test_method_replaced_on_the_class_is_used_everywhere(monkeypatch, owner, name, factor):
    net = make_chain()
    monkeypatch.setattr(owner, name, double_result(getattr(owner, name)))
    y = 6 * factor
    assert net([1]).data == net.predict([1]).item() == y
    assert train(net, [1], [0], 0.001, epochs=1).loss == [y**2 / 2]
    assert net.weights()[1][0, 1] == approx(3 - 0.001 * y * y / 3)
    for use_weights in (lambda: backprop(net, [1], [0]), lambda: save(net, "net.npz")):
        with pytest.raises(ValueError, match=f"its own {owner.__name__}.{name}"):
            use_weights()


def test_method_replaced_by_another_of_the_package_is_used(monkeypatch):
    monkeypatch.setattr(Value, "relu", Value.tanh)
    assert make_chain().predict([1]).item() == approx(3 * math.tanh(2))
    dag = DAGNetwork({(2, 1): 2}, output="relu")
    assert dag.predict([1]).item() == approx(math.tanh(2))
    with pytest.raises(ValueError, match=r"Value\.relu"):
        _ = dag.graph


def test_method_replaced_on_one_neuron_is_used():
    net = make_chain()
    net.layers[0].neurons[0].potential = lambda x: x[0] + 10
    assert net.predict([1]).item() == 33


def test_unrelated_subclass_and_replacement_keep_the_matrices(monkeypatch):
    class NamedMLP(MLP):
        name = "mine"

    monkeypatch.setattr(Value, "tanh", Value.relu)
    assert train(NamedMLP(1, [2, 1]), [1], [0], 0.01, epochs=1).engine == "matrix"


class ForeignValue:
    data = grad = 0.0

    def backward(self):
        pass


class ForeignModel:
    def parameters(self):
        return [ForeignValue()]


@pytest.mark.parametrize(
    "call",
    [
        lambda: Neuron(1)([ForeignValue()]),
        lambda: make_chain()(ForeignValue()),
        lambda: DAGNetwork({(2, 1): ForeignValue()}),
        lambda: backprop(ForeignModel(), [1], [0]),
        lambda: save(ForeignModel(), "net.npz"),
    ],
)
def test_another_engines_object_is_named(call):
    with pytest.raises(TypeError, match=r"ForeignValue from the module .*check_engine"):
        call()
