"""Neurons, layers and the multilayer perceptron, made of Values, as in micrograd.

As in the course, neuron j has the weights w_ji, the inner potential ξ_j and the output y_j, and
pictures show these labels. The imported helpers do only this:

    Module               micrograd's base class, which also has `predict(X)` for many samples
    Network              a Module that `backprop`, `draw` and `save` can read; adds `from_weights`
    Architecture         the validated sizes and activations of the layers
    make_weight(w, j, i) Value(w), labeled w_ji
    to_inputs(x)         one sample as a tuple of Values; pandas entries are ordered by name
    to_outputs(y)        the list y, or its only Value
    dot(w, x, b)         Σ w·x + b, as one node
    activate(op, ξ)      ξ.relu(), ξ.tanh() and so on, for a row `op` of the table in `ops.py`
"""

import random
from collections.abc import Iterable, Sequence
from typing import Self

lazy import numpy as np

from .data import Array
from .engine import Value
from .functions import dot, softmax
from .network import BIAS, DAGNetwork, Initializer, Module, Network, NeuronGraph, initialize_weights
from .network.activations import IDENTITY, RELU, activate, get_activation_ops, to_logit
from .network.architecture import Activations, Architecture, Matrices, validate_matrices
from .network.module import Inputs, Outputs, assign_weights, make_weight, to_inputs, to_outputs
from .network.overrides import MIXED_ACTIVATIONS, describe_irregular_mlp
from .ops import Op
from .utils.formatting import format_subscript
from .utils.validation import validate_integer

__all__ = ["MLP", "DAGNetwork", "Layer", "Module", "Neuron"]


class Neuron(Module):
    """y = σ(ξ), where ξ = Σ w·x + b is the inner potential. `op` is σ, a row of `ops.py`.

    >>> neuron = Neuron(2, activation="sigmoid")
    >>> neuron([0, 0]).data, len(neuron.parameters())
    (0.5, 3)
    """

    op: Op = RELU
    _xi_label = _y_label = ""

    def __init__(
        self, nin: int, nonlin: bool = True, *, activation: str = "relu", steepness: float = 1
    ) -> None:
        if isinstance(nonlin, str):
            raise TypeError(f"nonlin must be True or False; write activation={nonlin!r}")
        (op,) = get_activation_ops([activation], steepness)
        self.op = op if nonlin else IDENTITY
        self.w = [make_weight(random.uniform(-1, 1)) for _ in range(validate_integer("nin", nin))]
        self.b = make_weight(0.0)

    def potential(self, x: Inputs) -> Value:
        if type(x) is not tuple:  # a layer converts x once, for all its neurons
            x = to_inputs(x, self.feature_names)
        xi = dot(self.w, x, self.b)  # ξ = Σ w·x + b
        xi.label = self._xi_label
        return xi

    def __call__(self, x: Inputs) -> Value:
        xi = self.potential(x)
        if self.op is IDENTITY:
            return xi
        y = activate(self.op, xi)  # y = σ(ξ)
        y.label = self._y_label
        return y

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys([*self.w, self.b]))  # a tied weight counts once

    @property
    def nonlin(self) -> bool:
        return self.op is not IDENTITY

    @nonlin.setter
    def nonlin(self, is_nonlinear: bool) -> None:
        if is_nonlinear != self.nonlin:
            self.op = RELU if is_nonlinear else IDENTITY

    @classmethod
    def from_row(cls, j: int, first_input: int, row: Sequence[float], op: Op) -> Self:
        """Return neuron j of a network, with the weights [bias, w₁, …] in `row`."""
        neuron = cls.__new__(cls)  # `__init__` would draw random numbers
        neuron.op = op
        neuron.w = [make_weight(w, j, i) for i, w in enumerate(row[1:], first_input)]
        neuron.b = make_weight(row[0], j, BIAS)
        neuron._xi_label, neuron._y_label = "ξ" + format_subscript(j), "y" + format_subscript(j)
        return neuron

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else len(self.w)

    def __repr__(self) -> str:
        kind = {"relu": "ReLU", "identity": "Linear"}.get(self.op.name)
        return f"{kind or self.op.name.title().replace('_', '')}Neuron({len(self.w)})"


class Layer(Module):
    """`nout` neurons with the same `nin` inputs.

    >>> [y.data for y in Layer(3, 2, activation="tanh")([0, 0, 0])]
    [0.0, 0.0]
    """

    def __init__(
        self,
        nin: int,
        nout: int,
        *,
        nonlin: bool = True,
        activation: str = "relu",
        steepness: float = 1,
    ) -> None:
        self.neurons = [
            Neuron(nin, nonlin, activation=activation, steepness=steepness)
            for _ in range(validate_integer("nout", nout))
        ]

    def __call__(self, x: Inputs) -> Outputs:
        inputs = to_inputs(x, self.feature_names)
        return to_outputs([neuron(inputs) for neuron in self.neurons])

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys([*neuron.parameters() for neuron in self.neurons]))

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else len(self.neurons[0].w)

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


class MLP(Network):
    """A multilayer perceptron with `nin` inputs and a layer for each size in `nouts`.

    `activation` names an operation, or lists one for each hidden layer. `output` names one too,
    or is "softmax". Without a `seed`, the initial weights come from the global `random`.

    >>> net = MLP(2, [3, 1], activation="tanh", output="sigmoid", seed=0)
    >>> net([0, 0]).data, len(net.parameters())
    (0.5, 13)
    """

    layers: list[Layer]
    softmax = False

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        *,
        activation: Activations = "relu",
        output: str = "identity",
        steepness: float = 1,
        init: Initializer = "uniform",
        seed: int | None = None,
    ) -> None:
        architecture = Architecture.from_sizes(nin, nouts, activation, output, steepness)
        self._build_layers(architecture, initialize_weights(architecture, init, seed))

    def __call__(self, x: Inputs) -> Outputs:
        """Return the outputs for one sample."""
        y = self.layers[-1](self._compute_hidden_outputs(x))
        if self.softmax:
            y = softmax(to_inputs(y))
        return to_outputs(to_inputs(y), self.target_names) if self.target_names else y

    def _compute_hidden_outputs(self, x: Inputs) -> Inputs:
        y = list(to_inputs(x, self.feature_names)) if self.feature_names else x
        for layer in self.layers[:-1]:
            y = layer(y)
        return y

    def logits(self, x: Inputs) -> Outputs:
        """Return what `from_logits=True` takes: λξ under a sigmoid, and otherwise ξ."""
        self._require_consistent_logits(MLP, self.layers[-1])
        y = to_inputs(self._compute_hidden_outputs(x))
        logits = [to_logit(neuron.potential(y), neuron.op) for neuron in self.layers[-1].neurons]
        return to_outputs(logits, self.target_names)

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys([*layer.parameters() for layer in self.layers]))

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(str, self.layers))}]"

    # The network is complete here. The rest converts its layers to and from matrices, with a row
    # [bias, w₁, …, wₙ] for each neuron. A program may replace any part, so nothing is cached.

    @classmethod
    def from_architecture(cls, architecture: Architecture, weights: Matrices) -> Self:
        net = cls.__new__(cls)
        matrices = validate_matrices(weights, architecture.shapes)
        net._build_layers(architecture, (W.tolist() for W in matrices))
        return net

    def _build_layers(
        self, architecture: Architecture, weights: Iterable[list[list[float]]]
    ) -> None:
        self.layers, self.softmax = [], architecture.softmax
        first_input = 1  # neurons are numbered from 1, starting with the inputs
        for nin, op, rows in zip(architecture.sizes, architecture.ops, weights):
            layer = Layer.__new__(Layer)
            numbered_rows = enumerate(rows, first_input + nin)
            layer.neurons = [Neuron.from_row(j, first_input, row, op) for j, row in numbered_rows]
            self.layers.append(layer)
            first_input += nin

    def weights(self) -> list[Array]:
        """Return a copy of each layer's matrix."""
        return [np.array([[w.data for w in row] for row in rows]) for rows in self._get_rows()]

    def set_weights(self, weights: Matrices) -> None:
        rows = self._get_rows()
        matrices = validate_matrices(weights, [(len(layer), len(layer[0])) for layer in rows])
        numbers = [*W.ravel().tolist() for W in matrices]
        assign_weights([*row for layer in rows for row in layer], numbers)

    def get_output_activation(self) -> str | None:
        if self.overrides_forward:
            return None
        names = {neuron.op.name for neuron in self.layers[-1].neurons}
        if self.softmax:
            return "softmax" if names == {"identity"} else None
        return names.pop() if len(names) == 1 else None

    def get_unsupported_reason(self) -> str:
        return describe_irregular_mlp(self)

    @property
    def graph(self) -> NeuronGraph:
        if self.get_unsupported_reason() != MIXED_ACTIVATIONS:
            return super().graph
        ops = (neuron.op for layer in self.layers for neuron in layer.neurons)
        return self._read_architecture().graph.with_activations(ops)

    def _read_architecture(self) -> Architecture:
        ops = tuple(layer.neurons[0].op for layer in self.layers)
        return Architecture(self._get_sizes(), ops, self.softmax)

    def _get_sizes(self) -> tuple[int, ...]:
        return len(self.layers[0].neurons[0].w), *(len(layer.neurons) for layer in self.layers)

    def _get_rows(self) -> list[list[list[Value]]]:
        return [[[neuron.b, *neuron.w] for neuron in layer.neurons] for layer in self.layers]
