"""Neurons, layers and multilayer perceptrons, made of Values."""

import random
from collections.abc import Iterable, Sequence
from typing import Any, Self

lazy import numpy as np

from .data import Array, validate_inputs
from .engine import Operand, Value, apply
from .functions import Sample, dot, softmax, to_values
from .network.architecture import (
    Activations,
    Architecture,
    Network,
    get_activation_op,
    validate_weights,
)
from .ops import TABLE, Op
from .tracing.batching import vectorize
from .tracing.placeholder import ConcretizationError
from .utils.formatting import format_subscript
from .utils.validation import validate_integer, validate_positive

__all__ = ["MLP", "Layer", "Module", "Neuron"]

type Inputs = Operand | Iterable[Operand]

IDENTITY, RELU = TABLE["identity"], TABLE["relu"]


class Module:
    """Anything with parameters."""

    def parameters(self) -> list[Value]:
        return []

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0


class Neuron(Module):
    """y = σ(ξ), where ξ = Σ wᵢ·xᵢ + b is the inner potential."""

    op: Op = RELU
    _labels = ("", "")  # of ξ and y, once a network has numbered this neuron

    def __init__(
        self, nin: int, nonlin: bool = True, *, activation: str = "relu", steepness: float = 1
    ) -> None:
        if isinstance(nonlin, str):
            raise TypeError(f"nonlin is True or False; write activation={nonlin!r}")
        if steepness != 1 and activation != "sigmoid":
            raise ValueError("steepness belongs to a sigmoid, and this neuron has none")
        op = get_activation_op(activation, validate_positive("steepness", steepness))
        self.op = op if nonlin else IDENTITY
        self.w = [Value(random.uniform(-1, 1)) for _ in range(validate_integer("nin", nin))]
        self.b = Value(0.0)

    @classmethod
    def _numbered(cls, j: int, first_input: int, row: Sequence[float], op: Op) -> Self:
        """Neuron j of a network, with its weights named as in the course."""
        neuron = cls.__new__(cls)
        neuron.op = op
        neuron.w = [
            Value(w, label="w" + format_subscript(j, i)) for i, w in enumerate(row[1:], first_input)
        ]
        neuron.b = Value(row[0], label="w" + format_subscript(j, 0))
        neuron._labels = ("ξ" + format_subscript(j), "y" + format_subscript(j))
        return neuron

    @property
    def nonlin(self) -> bool:
        return self.op is not IDENTITY

    @nonlin.setter
    def nonlin(self, wanted: bool) -> None:
        if wanted != self.nonlin:
            self.op = RELU if wanted else IDENTITY

    def potential(self, x: Inputs) -> Value:
        xi = dot(self.w, x if type(x) is tuple else _as_inputs(x), self.b)
        xi.label = self._labels[0]
        return xi

    def __call__(self, x: Inputs) -> Value:
        y = self.potential(x)
        if self.op is not IDENTITY:
            y = apply(self.op, (y,))
            y.label = self._labels[1]
        return y

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys([*self.w, self.b]))

    def __repr__(self) -> str:
        kind = {"relu": "ReLU", "identity": "Linear"}.get(self.op.name)
        return f"{kind or self.op.name.title().replace('_', '')}Neuron({len(self.w)})"


class Layer(Module):
    """Neurons side by side. A layer of one returns a bare Value, as in micrograd."""

    def __init__(self, nin: int, nout: int, **neuron_options: Any) -> None:
        self.neurons = [
            Neuron(nin, **neuron_options) for _ in range(validate_integer("nout", nout))
        ]

    def __call__(self, x: Inputs) -> Any:
        inputs = _as_inputs(x)
        return _as_output([neuron(inputs) for neuron in self.neurons])

    def parameters(self) -> list[Value]:
        return _parameters_of(self.neurons)

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


class MLP(Module, Network):
    """A multilayer perceptron with `nin` inputs and a layer for each size in `nouts`.

    `activation` names an operation, or lists one for each hidden layer. `output` names one too,
    or is "softmax". `init` is "uniform", "small", "glorot", "he" or "auto". Without a `seed`,
    first weights come from the global `random`.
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
        init: str = "uniform",
        seed: int | None = None,
    ) -> None:
        architecture = Architecture.of(nin, nouts, activation, output, steepness)
        self._build(architecture, architecture.first_weights(init, seed))

    @classmethod
    def from_weights(
        cls,
        weights: Iterable[Any],
        *,
        activation: Activations | None = None,
        output: str,
        steepness: float = 1,
    ) -> Self:
        """A network with these weights: for each layer, a row [bias, w₁, …] for each neuron."""
        return cls.from_architecture(*Architecture.fitting(weights, activation, output, steepness))

    @classmethod
    def from_architecture(cls, architecture: Architecture, weights: list[Array]) -> Self:
        net = cls.__new__(cls)
        net._build(architecture, (W.tolist() for W in weights))
        return net

    def _build(self, architecture: Architecture, weights: Iterable[list[list[float]]]) -> None:
        self.softmax = architecture.softmax
        self.layers = []
        first_input = 1  # neurons are numbered from 1, inputs first
        for nin, op, rows in zip(architecture.sizes, architecture.ops, weights):
            layer = Layer.__new__(Layer)
            numbered = enumerate(rows, first_input + nin)
            layer.neurons = [Neuron._numbered(j, first_input, row, op) for j, row in numbered]
            self.layers.append(layer)
            first_input += nin

    def __call__(self, x: Inputs) -> Any:
        """The outputs for one sample: a list, or a bare Value if there is just one."""
        for layer in self.layers:
            x = layer(x)
        return softmax(_as_inputs(x)) if self.softmax else x

    def logits(self, x: Inputs) -> Any:
        """What `from_logits=True` takes: λξ under a sigmoid, and ξ under any other output."""
        for layer in self.layers[:-1]:
            x = layer(x)
        inputs = _as_inputs(x)
        logits = []
        for neuron in self.layers[-1].neurons:
            xi = neuron.potential(inputs)
            logits.append(xi if neuron.op.steepness == 1 else xi * neuron.op.steepness)
        return _as_output(logits)

    def predict(self, X: Any) -> Array:
        inputs = validate_inputs(X, None if self.has_own_code else len(self.layers[0].neurons[0].w))
        try:
            return vectorize(lambda *x: list(_as_inputs(self(list(x)))))(*inputs.T)
        except ConcretizationError:  # a subclass that branches on its input
            return np.array([[y.data for y in self.outputs(x)] for x in inputs.tolist()])

    def outputs(self, x: Sequence[float]) -> tuple[Value, ...]:
        """Like a call, but with a sequence for an answer however many outputs there are."""
        return _as_inputs(self(list(to_values(x))))

    def parameters(self) -> list[Value]:
        return _parameters_of(self.layers)

    def _rows(self) -> list[list[list[Value]]]:
        return [[[neuron.b, *neuron.w] for neuron in layer.neurons] for layer in self.layers]

    def weights(self) -> list[Array]:
        return [np.array([[w.data for w in row] for row in rows]) for rows in self._rows()]

    def set_weights(self, weights: Iterable[Any]) -> None:
        layers = self._rows()
        arrays = validate_weights(weights, [(len(rows), len(rows[0])) for rows in layers])
        wanted: dict[Value, float] = {}
        for rows, W in zip(layers, arrays):
            for w, new in zip([*row for row in rows], W.ravel().tolist()):
                if wanted.setdefault(w, new) != new:
                    raise ValueError(f"a tied weight cannot be both {wanted[w]} and {new}")
        for w, new in wanted.items():
            w.data = new

    @property
    def has_own_code(self) -> bool:
        """Whether a subclass has changed what this network, a layer or a neuron computes."""
        return (
            type(self).__call__ is not MLP.__call__
            or any(type(layer).__call__ is not Layer.__call__ for layer in self.layers)
            or any(
                type(neuron).__call__ is not Neuron.__call__
                or type(neuron).potential is not Neuron.potential
                for layer in self.layers
                for neuron in layer.neurons
            )
        )

    @property
    def architecture(self) -> Architecture:
        """Read from the neurons as they are now, since any of them may have been replaced."""
        if obstacle := self._obstacle():
            raise ValueError(
                f"matrices cannot express this network: {obstacle}. "
                'It can still be called, and trained with engine="scalar"'
            )
        first = [layer.neurons[0] for layer in self.layers]
        sizes = (len(first[0].w), *(len(layer.neurons) for layer in self.layers))
        return Architecture(sizes, tuple(neuron.op for neuron in first), self.softmax)

    def _obstacle(self) -> str:
        if self.has_own_code:
            return "a subclass has its own __call__"
        width = len(self.layers[0].neurons[0].w)
        for layer in self.layers:
            if len({(neuron.op.name, neuron.op.parameter) for neuron in layer.neurons}) > 1:
                return "a layer has different activations"
            if any(len(neuron.w) != width for neuron in layer.neurons):
                return "a neuron's weights do not match its inputs"
            width = len(layer.neurons)
        if self.softmax and self.layers[-1].neurons[0].nonlin:
            return "it has an activation under its softmax"
        weights = [*row for rows in self._rows() for row in rows]
        if not all(isinstance(w, Value) and w.op is None for w in weights):
            return "a weight is not a leaf Value"
        if len(distinct := set(weights)) < len(weights):
            return "it has tied weights"
        return "" if distinct == set(self.parameters()) else "its parameters are not its weights"

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(str, self.layers))}]"


def _as_inputs(x: Any) -> tuple[Value, ...]:
    """One sample as Values, from a bare number or anything that can be iterated."""
    try:
        return to_values(x if hasattr(x, "__iter__") and getattr(x, "ndim", 1) > 0 else [x])
    except TypeError as error:
        raise TypeError(f"{error}; a call takes one sample, and predict(X) takes many") from None


def _as_output(values: list[Value]) -> Value | Sample:
    return values[0] if len(values) == 1 else Sample(values)


def _parameters_of(modules: Iterable[Module]) -> list[Value]:
    """In order, and a tied weight only once."""
    return list(dict.fromkeys([*module.parameters() for module in modules]))
