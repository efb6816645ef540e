"""Neurons, and layers of them."""

import random
from collections.abc import Sequence
from typing import Self

from ..engine import Value, apply
from ..functions import dot
from ..network import BIAS
from ..network.activations import IDENTITY, get_activation_ops
from ..ops import TABLE, Op
from ..utils.formatting import format_subscript
from ..utils.validation import validate_integer
from .module import Inputs, Module, Outputs, collect_parameters, to_inputs, to_outputs

DOT, RELU = TABLE["dot"], TABLE["relu"]


class Neuron(Module):
    """y = σ(ξ), where ξ = Σ wᵢ·xᵢ + b is the inner potential.

    >>> neuron = Neuron(2, activation="sigmoid")
    >>> neuron([0, 0]).data, len(neuron.parameters())
    (0.5, 3)
    """

    op: Op = RELU
    _potential_label = _output_label = ""  # set if a network has numbered this neuron

    def __init__(
        self, nin: int, nonlin: bool = True, *, activation: str = "relu", steepness: float = 1
    ) -> None:
        if isinstance(nonlin, str):
            raise TypeError(f"nonlin must be True or False; write activation={nonlin!r}")
        (op,) = get_activation_ops([activation], steepness)
        self.op = op if nonlin else IDENTITY
        self.w = [Value(random.uniform(-1, 1)) for _ in range(validate_integer("nin", nin))]
        self.b = Value(0.0)

    @classmethod
    def from_row(cls, j: int, first_input: int, row: Sequence[float], op: Op) -> Self:
        """Return neuron j of a network, with the weights [bias, w₁, …] labeled as in the course."""
        neuron = cls.__new__(cls)
        neuron.op = op
        neuron.w = [make_weight(w, j, i) for i, w in enumerate(row[1:], first_input)]
        neuron.b = make_weight(row[0], j, BIAS)
        neuron._potential_label = "ξ" + format_subscript(j)
        neuron._output_label = "y" + format_subscript(j)
        return neuron

    @property
    def nonlin(self) -> bool:
        return self.op is not IDENTITY

    @nonlin.setter
    def nonlin(self, is_nonlinear: bool) -> None:
        if is_nonlinear != self.nonlin:
            self.op = RELU if is_nonlinear else IDENTITY

    def potential(self, x: Inputs) -> Value:
        """Return ξ."""
        inputs = x if type(x) is tuple else to_inputs(x, self.feature_names)
        xi = dot(self.w, inputs, self.b)
        xi.label = self._potential_label
        return xi

    def __call__(self, x: Inputs) -> Value:
        y = self.potential(x)
        if self.op is not IDENTITY:
            y = apply(self.op, (y,))
            y.label = self._output_label
        return y

    def parameters(self) -> list[Value]:
        return list(dict.fromkeys([*self.w, self.b]))

    @property
    def overrides_forward(self) -> bool:
        """Whether a subclass has changed what this neuron computes."""
        cls = type(self)
        return cls.__call__ is not Neuron.__call__ or cls.potential is not Neuron.potential

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else len(self.w)

    def __repr__(self) -> str:
        kind = {"relu": "ReLU", "identity": "Linear"}.get(self.op.name)
        return f"{kind or self.op.name.title().replace('_', '')}Neuron({len(self.w)})"


class Layer(Module):
    """Neurons with the same inputs. A layer of one returns a bare Value, as in micrograd.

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
        return to_outputs(self._call_neurons(to_inputs(x, self.feature_names)))

    def _call_neurons(self, inputs: tuple[Value, ...]) -> list[Value]:
        return [neuron(inputs) for neuron in self.neurons]

    def parameters(self) -> list[Value]:
        return collect_parameters(self.neurons)

    @property
    def overrides_forward(self) -> bool:
        """Whether a subclass has changed what this layer or one of its neurons computes."""
        return type(self).__call__ is not Layer.__call__ or any(
            getattr(neuron, "overrides_forward", True) for neuron in self.neurons
        )

    def get_input_count(self) -> int | None:
        return None if self.overrides_forward else len(self.neurons[0].w)

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


def make_weight(number: float, j: int, i: int) -> Value:
    """Return a leaf labeled w_ji."""
    return Value(number, label="w" + format_subscript(j, i))
