"""The sizes and activations of fully connected layers, and the shapes of their weights."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

lazy import numpy as np

from ..data import Array, ArrayLike, DTypeLike, require_finite, to_real_array
from ..ops import Op
from ..utils.formatting import Text, format_table
from ..utils.validation import validate_integer
from .activations import (
    describe_activation,
    get_activation_op,
    get_activation_ops,
    resolve_output,
    validate_softmax,
)
from .graph import NeuronGraph

type Activations = str | list[str] | tuple[str, ...]
type Matrices = Iterable[ArrayLike]  # for each layer, a row [bias, w₁, …, wₙ] for each neuron


@dataclass(frozen=True)
class Architecture:
    """A layered network without its weights."""

    sizes: tuple[int, ...]  # starts with the inputs
    ops: tuple[Op, ...]  # each layer's activation; under softmax the last is the identity
    softmax: bool

    def __post_init__(self) -> None:
        validate_softmax(self.softmax, self.sizes[-1])

    @classmethod
    def from_sizes(
        cls, nin: int, nouts: Iterable[int], activation: Activations, output: str, steepness: float
    ) -> Self:
        if not isinstance(nouts, Iterable):
            raise TypeError(f"nouts must list the size of each layer, as [{nouts}]; got {nouts!r}")
        sizes = (
            validate_integer("nin", nin),
            *(validate_integer("a layer's size", n) for n in nouts),
        )
        if (hidden_count := len(sizes) - 2) < 0:
            raise ValueError("nouts must list at least the size of the output layer; got none")
        if not isinstance(activation, (list, tuple)):
            get_activation_op(activation)  # validates the name even if no layer is hidden
            activation = [activation] * hidden_count
        if len(activation) != hidden_count:
            raise ValueError(
                f"got {len(activation)} activation(s) for {hidden_count} hidden layer(s)"
            )
        ops = get_activation_ops([*activation, resolve_output(output)], steepness)
        return cls(sizes, ops, output == "softmax")

    @classmethod
    def from_weights(
        cls, weights: Matrices, activation: Activations | None, output: str, steepness: float
    ) -> tuple[Self, list[Array]]:
        """Return the architecture with the shapes of `weights`, and validated copies of them."""
        matrices = _to_matrices(weights)
        if activation is None and len(matrices) > 1:
            raise TypeError("weights with a hidden layer need activation=, such as 'sigmoid'")
        nin, nouts = matrices[0].shape[1] - 1, [len(W) for W in matrices]
        architecture = cls.from_sizes(nin, nouts, activation or "identity", output, steepness)
        return architecture, validate_matrices(matrices, architecture.shapes)

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The shape of each weight matrix, which has a row [bias, w₁, …, wₙ] for each neuron."""
        return [(nout, 1 + nin) for nin, nout in pairwise(self.sizes)]

    @property
    def graph(self) -> NeuronGraph:
        return NeuronGraph.from_sizes(self.sizes, self.ops, self.softmax)

    @property
    def weight_count(self) -> int:
        return sum(map(math.prod, self.shapes))

    @property
    def name(self) -> str:
        return "-".join(map(str, self.sizes))

    @property
    def output(self) -> str:
        return "softmax" if self.softmax else self.ops[-1].name

    def describe_layer(self, index: int) -> str:
        """Return a layer's activation as text. Layer 0 is the first that has weights."""
        is_softmax = self.softmax and index == len(self.ops) - 1
        return "softmax" if is_softmax else describe_activation(self.ops[index])

    def summarize(self) -> Text:
        layer_count, hidden_count = len(self.ops), len(self.ops) - 1
        rows = [
            ["layer", "neurons", "activation", "parameters"],
            ["input", str(self.sizes[0]), "", ""],
        ]
        for i, (nout, width) in enumerate(self.shapes):
            name = f"hidden {i + 1}" if i < hidden_count else "output"
            rows.append([name, str(nout), self.describe_layer(i), str(nout * width)])
        by_hidden_layers = {0: "no", 1: "single"}.get(hidden_count, hidden_count)
        by_weights = {1: "single", 2: "two", 3: "three", 4: "four"}.get(layer_count, layer_count)
        return Text(
            f"{self.name} network, {self.weight_count} parameters\n{format_table(rows, '<><>')}\n"
            f"{len(self.sizes)}-layer by units, {by_hidden_layers}-hidden-layer, "
            f"{by_weights}-layer by adaptive weights"
        )


def validate_matrices(
    weights: Matrices, shapes: list[tuple[int, int]], dtype: DTypeLike = float
) -> list[Array]:
    """Return copies of `weights`, which must have `shapes` and be finite in `dtype`."""
    matrices = _to_matrices(weights)
    if (actual_shapes := [W.shape for W in matrices]) != shapes:
        raise ValueError(
            f"weights must have the shapes {shapes}, biases included; got {actual_shapes}"
        )
    for i, W in enumerate(matrices):
        require_finite(W, f"weights[{i}]", dtype)
    return [np.array(W, dtype, order="C") for W in matrices]


def _to_matrices(weights: Matrices) -> list[Array]:
    matrices = [to_real_array(W, f"weights[{i}]") for i, W in enumerate(weights)]
    if not matrices or any(W.ndim != 2 or W.shape[1] < 2 for W in matrices):
        raise ValueError(
            "weights must be a list with a matrix for each layer, and in it a row "
            f"[bias, w1, ..., wn] for each neuron; got the shapes {[W.shape for W in matrices]}"
        )
    return matrices


def parse_architecture(text: str) -> list[int]:
    """Return the layer sizes of "2-3-1", which may also have dashes, commas or spaces."""
    sizes = re.split(r"\s*[-–—−,x×]\s*|\s+", text.strip().lower())
    if len(sizes) < 2 or not all(re.fullmatch("[1-9][0-9]{0,8}", size) for size in sizes):
        raise ValueError(f'architecture must list layer sizes, as in "2-2-1"; got {text!r:.60}')
    return list(map(int, sizes))
