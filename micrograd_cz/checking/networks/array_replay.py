"""A network's two passes on arrays, one layer at a time, with changeable equations.

Samples are columns, as in `matrix.py`. A block is a set of neurons with the same predecessors and
successors: a layer of an MLP, or one neuron of a `DAGNetwork`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...data import Dataset
from ...losses import Objective
from ...network import BIAS, EdgeWeights, NeuronGraph
from ...ops import Op
from ...primitives import Array
from .recurrence import (
    ActivationDerivative,
    HiddenGradient,
    LossTerm,
    Potential,
    Record,
    SampleSum,
    SoftmaxGradient,
    SoftmaxOutput,
    WeightGradient,
)

type RecordTransform = Callable[[Record], Any]  # returns a record of the same type

# With outputs in this range, ∂E/∂y · σ′ is y − d under a cross-entropy, and never ∞ · 0.
PROBABILITY_RANGE = 1e-150, 1 - 2.0**-53


@dataclass(eq=False)
class NeuronBlock:
    """`weights` and `actual`, the gradient to diagnose, have the rows [bias, w₁, …, wₙ]."""

    op: Op
    weights: Array
    actual: Array
    has_bias: bool
    predecessors: list[NeuronBlock | slice]  # a slice selects inputs of the network
    # Each successor, with the columns of its weights that read this block.
    successors: list[tuple[NeuronBlock, slice]] = field(default_factory=list)


class BlockValues(NamedTuple):
    xi: Array
    y: Array
    inputs: Array  # the predecessors' outputs
    input_potentials: Array | None  # None if the predecessors are all inputs of the network
    input_sizes: Array  # the largest absolute value of each input


class WeightGradients(NamedTuple):
    """The gradient of a block's biases, or of its other weights."""

    is_bias: bool
    expected: Array
    actual: Array
    term_sizes: Array  # a bound on Σ_k |δ_j · y_i|, to which rounding error is proportional


class BlockGradients(NamedTuple):
    dE_dy: Array
    dE_dxi: Array
    parts: list[WeightGradients]


type Gradients = Mapping[NeuronBlock, BlockGradients]


@dataclass(frozen=True)
class ArrayReplay:
    """`layers[0]` is the first layer with weights."""

    layers: list[list[NeuronBlock]]
    softmax: bool
    data: Dataset
    objective: Objective
    learning_rate: float | None
    weight_decay: float
    decays_biases: bool = False
    is_active_at_kink: bool = False  # whether ReLU's derivative at 0 is 1
    transform_forward: Callable[[int, Record], Record] = lambda layer_index, record: record
    # No mistake changes the first layer's products, so copies of a replay share them.
    _input_products: dict[NeuronBlock, tuple[Array, Array]] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[NeuronBlock, BlockValues]:
        """The forward pass."""
        values: dict[NeuronBlock, BlockValues] = {}
        X = self.data.X.T.astype(float, copy=False)
        for index, layer in enumerate(self.layers):
            for block in layer:
                pairs = [
                    values[i][:2] if isinstance(i, NeuronBlock) else (X[i], X[i])
                    for i in block.predecessors
                ]
                potentials, inputs = map(_stack_rows, zip(*pairs))
                if not (products := self._input_products.get(block)):
                    products = block.weights[:, 1:] @ inputs, abs(inputs).max(axis=1)
                if index == 0:
                    self._input_products[block] = products
                weighted_sum, sizes = products
                record = Potential(block.weights[:, :1], weighted_sum)
                xi = self.transform_forward(index, record).compute_value()
                y = block.op.kernel(xi)
                if self.is_active_at_kink:
                    xi = np.where(xi == 0, np.finfo(float).tiny, xi)
                values[block] = BlockValues(xi, y, inputs, potentials if index else None, sizes)
        outputs = _stack_rows([values[block].y for block in layer])
        if self.softmax:
            outputs = self.transform_forward(index, SoftmaxOutput(outputs)).compute_value()
        if self.objective.spec and self.objective.spec.takes_probabilities:
            outputs = outputs.clip(*PROBABILITY_RANGE)
        for block, y in zip(layer, _split_rows(outputs, layer)):
            values[block] = values[block]._replace(y=y)
        return values

    @cached_property
    def _loss_term(self) -> LossTerm:
        objective, D = self.objective, self.data.get_targets().T.astype(float)
        Y = _stack_rows([self.values[block].y for block in self.layers[-1]])
        term = objective.spec.term if objective.spec else None
        residual = Y - D if objective.from_logits else None
        return LossTerm(objective.compute_output_gradient(Y, D), term, residual)

    def backpropagate_layer(
        self,
        index: int,
        upstream: Gradients,
        transform: RecordTransform,
        is_accepted: Callable[[WeightGradients], bool] = lambda part: True,
    ) -> Gradients:
        """Return `upstream`, the gradients of all later layers, with those of `layers[index]`.

        Each equation passes through `transform`. The result is empty if a part is not accepted.
        """
        gradients, rows = dict(upstream), list(self._iterate_deltas(index, upstream, transform))
        deltas = _stack_rows([dE_dxi for _, dE_dxi in rows])
        layer_delta = deltas.sum(axis=0, keepdims=True) if len(deltas) > 1 else None
        for block, (dE_dy, dE_dxi) in zip(self.layers[index], rows):
            gradients[block] = BlockGradients(dE_dy, dE_dxi, parts := [])
            for part in self._iterate_weight_gradients(block, dE_dxi, layer_delta, transform):
                if not is_accepted(part):
                    return {}
                parts.append(part)
        return gradients

    def _iterate_deltas(
        self, index: int, upstream: Gradients, transform: RecordTransform
    ) -> Iterator[tuple[Array, Array]]:
        """Yield ∂E/∂y and ∂E/∂ξ for each block of the layer."""
        blocks, is_output = self.layers[index], index == len(self.layers) - 1
        if is_output:
            dE_dy = transform(self._loss_term).compute_value()
            dE_dys = _split_rows(dE_dy, blocks)
        else:
            records = (self._make_hidden_gradient(block, upstream) for block in blocks)
            dE_dys = np.array([transform(record).compute_value() for record in records])
        if is_output and self.softmax:
            y = _stack_rows([self.values[block].y for block in blocks])
            softmax = SoftmaxGradient(y, dE_dy, (dE_dy * y).sum(axis=0), self._loss_term.residual)
            yield from zip(dE_dys, _split_rows(transform(softmax).compute_value(), blocks))
            return
        for block, dE_dy in zip(blocks, dE_dys):
            xi, y, *_ = self.values[block]
            derivative = ActivationDerivative(block.op, xi, y, is_output)
            yield dE_dy, dE_dy * transform(derivative).compute_value()

    def _make_hidden_gradient(self, block: NeuronBlock, upstream: Gradients) -> HiddenGradient:
        W = _stack_rows([r.weights[:, 1:][:, columns] for r, columns in block.successors])
        new_W = None
        if self.learning_rate is not None:  # not with `actual`, which may be rounded
            dE_dW = [upstream[r].parts[-1].expected[:, columns] for r, columns in block.successors]
            new_W = W - self.learning_rate * _stack_rows(dE_dW)
        return HiddenGradient(
            weights=W.T,
            deltas=_stack_rows([upstream[r].dE_dxi for r, _ in block.successors]),
            dE_dy=_stack_rows([upstream[r].dE_dy for r, _ in block.successors]),
            untransposed_weights=W if W.shape[0] == W.shape[1] > 1 else None,
            new_weights=None if new_W is None else new_W.T,
            has_several_terms=len(W) > 1,
        )

    def _iterate_weight_gradients(
        self,
        block: NeuronBlock,
        deltas: Array,
        layer_delta: Array | None,
        transform: RecordTransform,
    ) -> Iterator[WeightGradients]:
        """Yield the biases before the other weights, since they are much cheaper."""
        p, is_mean, values = len(self.data), self.objective.is_mean, self.values[block]
        delta_sizes = abs(deltas).sum(axis=1, keepdims=True) / (p if is_mean else 1)
        for is_bias in (True, False) if block.has_bias else (False,):
            y, xi = (np.ones((1, p)), None) if is_bias else (values.inputs, values.input_potentials)
            factors = transform(WeightGradient(deltas, y, is_bias, xi, layer_delta))
            a, b = factors.delta, factors.y.T
            transposed_a = a.T if is_bias and len(a) == p > 1 else None
            expected = transform(SampleSum(a, b, p, is_mean, is_bias, transposed_a)).compute_value()
            columns = slice(1) if is_bias else slice(1, None)
            term_sizes = delta_sizes if is_bias else delta_sizes * values.input_sizes
            if self.weight_decay and (self.decays_biases or not is_bias):
                penalty = self.weight_decay * block.weights[:, columns]
                expected, term_sizes = expected + penalty, term_sizes + abs(penalty)
            yield WeightGradients(is_bias, expected, block.actual[:, columns], term_sizes)


def _stack_rows(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.vstack(arrays)


def _split_rows(array: Array, blocks: Sequence[NeuronBlock]) -> Array:
    return array.reshape(len(blocks), -1, array.shape[1])


def build_layer_blocks(
    ops: tuple[Op, ...], weights: list[Array], grads: list[Array], bias: bool
) -> list[list[NeuronBlock]]:
    blocks = [
        NeuronBlock(op, W, dE_dW, bias, [slice(None)]) for op, W, dE_dW in zip(ops, weights, grads)
    ]
    for block, successor in pairwise(blocks):
        block.successors, successor.predecessors = [(successor, slice(None))], [block]
    return [[block] for block in blocks]


def build_neuron_blocks(
    graph: NeuronGraph, weights: EdgeWeights, grads: EdgeWeights
) -> list[list[NeuronBlock]]:
    input_rows = {i: slice(row, row + 1) for row, i in enumerate(graph.inputs)}
    blocks: dict[int, NeuronBlock] = {}
    for j in graph.order:
        predecessors = graph.get_predecessors(j)
        W, dE_dW = (
            np.array([[numbers.get((j, i), 0.0) for i in (BIAS, *predecessors)]])
            for numbers in (weights, grads)
        )
        sources = [blocks.get(i) or input_rows[i] for i in predecessors]
        blocks[j] = NeuronBlock(graph.get_activation(j), W, dE_dW, graph.has_bias(j), sources)
    for j in sorted(blocks):
        for column, source in enumerate(blocks[j].predecessors):
            if isinstance(source, NeuronBlock):
                source.successors.append((blocks[j], slice(column, column + 1)))
    return [[blocks[j] for j in layer] for layer in graph.layers[1:]]
