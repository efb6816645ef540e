"""A network's backward pass on arrays, one layer at a time, with changeable equations.

Samples are columns, as in `matrix.py`. A block is a set of neurons with the same predecessors and
successors: a layer of an MLP, or one neuron of a `DAGNetwork`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...data import Dataset
from ...losses import Objective
from ...network import BIAS, EdgeWeights, NeuronGraph
from ...ops import Op
from ...primitives import ARRAYS, Array
from .recurrence import (
    ActivationDerivative,
    HiddenGradient,
    LossTerm,
    Record,
    SampleSum,
    SoftmaxGradient,
    WeightGradient,
)

type RecordTransform = Callable[[Record], Record]

# With outputs in this range, ∂E/∂y · σ′ is y − d under a cross-entropy, and never ∞ · 0.
PROBABILITY_RANGE = 1e-150, 1 - 2.0**-53


@dataclass(eq=False)
class Block:
    """`actual`, the gradient to diagnose, has the rows [bias, w₁, …, wₙ]."""

    op: Op
    weights: Array  # without the biases
    actual: Array
    has_bias: bool
    inputs: Array  # the predecessors' outputs
    input_sizes: Array  # the largest absolute value of each input
    xi: Array
    y: Array
    successors: list[tuple[Block, slice]] = field(default_factory=list)  # with its columns there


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


type Gradients = Mapping[Block, BlockGradients]


class ArrayReplay:
    """The forward pass, which no mistake changes. `layers[0]` is the first layer with weights."""

    def __init__(
        self,
        layers: list[list[Block]],
        softmax: bool,
        data: Dataset,
        objective: Objective,
        learning_rate: float | None,
    ) -> None:
        self.layers, self._softmax, self._learning_rate = layers, softmax, learning_rate
        self._sample_count, self._is_mean = len(data), objective.is_mean
        self._loss_term = objective.spec.term if objective.spec else None
        outputs = np.vstack([block.y for block in layers[-1]])
        if softmax:
            outputs = np.array(ARRAYS.softmax([*outputs]))
        if objective.spec and objective.spec.takes_probabilities:
            outputs = outputs.clip(*PROBABILITY_RANGE)
        for block, y in zip(layers[-1], np.split(outputs, len(layers[-1]))):
            block.y = y
        self._outputs, targets = outputs, data.get_targets().T.astype(float)
        self._output_gradient = objective.compute_output_gradient(outputs, targets)

    def use_right_derivatives_at_kinks(self) -> bool:
        """Move each ξ that is at a ReLU's kink just above it. Return whether there was one."""
        blocks = [*layer for layer in self.layers]
        blocks = [b for b in blocks if b.op.name in ("relu", "leaky_relu") and not b.xi.all()]
        for block in blocks:
            block.xi = np.where(block.xi == 0, np.finfo(float).tiny, block.xi)
        return bool(blocks)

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
        gradients = dict(upstream)
        for block, dE_dy, dE_dxi in self._iterate_deltas(index, upstream, transform):
            gradients[block] = BlockGradients(dE_dy, dE_dxi, parts := [])
            for part in self._iterate_weight_gradients(block, dE_dxi, transform):
                if not is_accepted(part):
                    return {}
                parts.append(part)
        return gradients

    def _iterate_deltas(
        self, index: int, upstream: Gradients, transform: RecordTransform
    ) -> Iterator[tuple[Block, Array, Array]]:
        """Yield each block of the layer with its ∂E/∂y and ∂E/∂ξ."""
        blocks, is_output = self.layers[index], index == len(self.layers) - 1
        if is_output:
            dE_dy = transform(LossTerm(self._output_gradient, self._loss_term)).compute_value()
            dE_dys = np.split(dE_dy, len(blocks))
            weighted_mean = (dE_dy * self._outputs).sum(axis=0)
        else:
            records = (self._make_hidden_gradient(block, upstream) for block in blocks)
            dE_dys = [transform(record).compute_value() for record in records]
        for block, dE_dy in zip(blocks, dE_dys):
            if is_output and self._softmax:
                dE_dxi = transform(SoftmaxGradient(block.y, dE_dy, weighted_mean)).compute_value()
            else:
                derivative = ActivationDerivative(block.op, block.xi, block.y, is_output)
                dE_dxi = dE_dy * transform(derivative).compute_value()
            yield block, dE_dy, dE_dxi

    def _make_hidden_gradient(self, block: Block, upstream: Gradients) -> HiddenGradient:
        W = np.vstack([r.weights[:, columns] for r, columns in block.successors])
        new_W = None
        if self._learning_rate is not None:  # not with `actual`, which may be rounded
            dE_dW = [upstream[r].parts[-1].expected[:, columns] for r, columns in block.successors]
            new_W = W - self._learning_rate * np.vstack(dE_dW)
        return HiddenGradient(
            weights=W.T,
            deltas=np.vstack([upstream[r].dE_dxi for r, _ in block.successors]),
            dE_dy=np.vstack([upstream[r].dE_dy for r, _ in block.successors]),
            untransposed_weights=W if W.shape[0] == W.shape[1] > 1 else None,
            new_weights=None if new_W is None else new_W.T,
            has_several_terms=len(W) > 1,
        )

    def _iterate_weight_gradients(
        self, block: Block, deltas: Array, transform: RecordTransform
    ) -> Iterator[WeightGradients]:
        """Yield the biases before the other weights, since they are much cheaper."""
        p = self._sample_count
        delta_sizes = abs(deltas).sum(axis=1, keepdims=True) / (p if self._is_mean else 1)
        for is_bias in (True, False) if block.has_bias else (False,):
            inputs = np.ones((p, 1)) if is_bias else block.inputs.T
            total = transform(SampleSum(deltas, inputs, p, self._is_mean, is_bias)).compute_value()
            yield WeightGradients(
                is_bias,
                expected=transform(WeightGradient(total, is_bias)).compute_value(),
                actual=block.actual[:, :1] if is_bias else block.actual[:, 1:],
                term_sizes=delta_sizes if is_bias else delta_sizes * block.input_sizes,
            )


def build_layer_blocks(
    ops: tuple[Op, ...], weights: list[Array], grads: list[Array], X: Array
) -> list[list[Block]]:
    blocks: list[Block] = []
    for op, W, dE_dW in zip(ops, weights, grads):
        blocks.append(_build_block(op, W, dE_dW, True, blocks[-1].y if blocks else X.T))
    for block, successor in pairwise(blocks):
        block.successors.append((successor, slice(None)))
    return [[block] for block in blocks]


def build_neuron_blocks(
    graph: NeuronGraph, weights: EdgeWeights, grads: EdgeWeights, X: Array
) -> list[list[Block]]:
    y, blocks = dict(zip(graph.inputs, X.T)), {}
    for j in graph.order:
        predecessors = graph.get_predecessors(j)
        W, dE_dW = (
            np.array([[numbers.get((j, i), 0.0) for i in (BIAS, *predecessors)]])
            for numbers in (weights, grads)
        )
        inputs = np.array([y[i] for i in predecessors])
        blocks[j] = _build_block(graph.get_activation(j), W, dE_dW, graph.has_bias(j), inputs)
        (y[j],) = blocks[j].y
    for j in sorted(blocks):
        for column, i in enumerate(graph.get_predecessors(j)):
            if i in blocks:
                blocks[i].successors.append((blocks[j], slice(column, column + 1)))
    return [[blocks[j] for j in layer] for layer in graph.layers[1:]]


def _build_block(op: Op, W: Array, dE_dW: Array, has_bias: bool, inputs: Array) -> Block:
    xi = W[:, :1] + W[:, 1:] @ inputs
    return Block(op, W[:, 1:], dE_dW, has_bias, inputs, abs(inputs).max(axis=1), xi, op.kernel(xi))
