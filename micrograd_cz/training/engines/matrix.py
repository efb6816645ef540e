"""The matrix engine, for an MLP that weight matrices can express."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from ...data import Array, Dataset
from ...engine import Value, toposort
from ...losses import Objective
from ...matrix import Batch, forward_in_chunks
from ...network import LayeredNetwork
from ...network.buffers import get_rows_per_chunk
from ...nn import MLP, Layer, Module, Neuron
from ..batches import Minibatch
from ..history import Evaluation, WeightSnapshot
from .base import CHANGED_NETWORK_MESSAGE, Engine


class MatrixEngine(Engine):
    """Gradients from the recurrence in `matrix.py`. Only a custom loss is traced."""

    name = "matrix"

    def __init__(self, net: LayeredNetwork, objective: Objective, require_program: bool) -> None:
        self._net, self._objective = net, objective
        self._architecture, self._components = net.architecture, _get_components(net)
        self.weights = _flatten(net.weights())
        self._gradient = np.zeros_like(self.weights)
        self._matrices, self._gradient_matrices = map(self._split, (self.weights, self._gradient))
        self._batches: dict[int, Batch] = {}  # by size
        self.function = objective.trace_loss(require_program) if objective.function else None
        self.block_capacity = get_rows_per_chunk(self._architecture, self.weights.dtype)

    def _split(self, vector: Array) -> list[Array]:
        shapes = self._architecture.shapes
        stops = accumulate(rows * columns for rows, columns in shapes)
        return [vector[stop - a * b : stop].reshape(a, b) for stop, (a, b) in zip(stops, shapes)]

    def compute_gradient(self, batch: Minibatch, scale: float) -> Array:
        X, D, Y, losses, row_numbers, size = batch
        arrays = self._batches.get(size)
        if arrays is None:
            arrays = Batch(self._architecture, self._matrices, self._gradient_matrices, size)
            self._batches[size] = arrays
        arrays.forward(X)
        Y[...] = arrays.get_outputs(self._objective.from_logits)
        dE_dy = None
        if self.function:
            self.refresh_loss()
            is_scalar_call = self.function.program is None
            columns = np.concatenate([Y, D])
            losses[...], dE_dy = self.function.compute_row_gradients(columns, row_numbers)
            if is_scalar_call:
                self._reject_captured_parameters(self.function.leaves)
        if self.averages_gradient:
            scale /= size
        arrays.backward(X, arrays.compute_output_delta(D, self._objective, scale, dE_dy))
        return self._gradient

    def _reject_captured_parameters(self, captured: Sequence[Value]) -> None:
        """Raise for a parameter that `find_reachable_objects` missed, such as a weak referent."""
        if isinstance(self._net, Module) and any(
            value.is_parameter or value.op for value in captured
        ):
            ancestors = {*toposort(value) for value in captured}
            if not ancestors.isdisjoint(self._net.parameters()):
                raise ValueError(
                    "the loss uses the network's parameters, which the matrix engine would treat "
                    'as constants; pass engine="traced"'
                )

    def get_evaluation(self, samples: Minibatch) -> Evaluation:
        Y, D = samples.Y, samples.D
        losses = samples.losses if self.function else self._objective.compute_sample_losses(Y, D)
        return Evaluation(losses, Y, D)

    def evaluate(self, data: Dataset) -> Iterator[Evaluation]:
        self.refresh_loss()
        for rows, _, arrays in forward_in_chunks(self._architecture, self._matrices, data.X):
            Y = arrays.get_outputs(self._objective.from_logits)
            D = data.get_targets(rows).T.astype(Y.dtype, order="C")
            if self.function:
                columns = np.concatenate([Y, D])
                losses = self.function.compute_outputs(columns, range(len(data))[rows])[:, 0]
            else:
                losses = self._objective.compute_sample_losses(Y, D)
            yield Evaluation(losses, Y, D)

    def copy_weights(self) -> WeightSnapshot:
        return [W.copy() for W in self._matrices]

    def write_to_network(self) -> None:
        self._net.set_weights(self._matrices)

    def read_from_network(self) -> None:
        is_modified = _get_components(self._net) != self._components
        if is_modified and self._net.architecture != self._architecture:
            raise ValueError(CHANGED_NETWORK_MESSAGE)
        self.weights[...] = _flatten(self._net.weights())
        if self.function:
            self.function.reset()


def _get_components(net: LayeredNetwork) -> list[object]:
    """Return what determines `net.architecture`, which takes much longer to derive."""
    if not isinstance(net, MLP):
        return [net.architecture]
    neurons = [*layer.neurons for layer in net.layers if isinstance(layer, Layer)]
    parts = [*(each, each.op, each.b, *each.w) for each in neurons if isinstance(each, Neuron)]
    return [net.softmax, *net.layers, *parts]


def _flatten(matrices: list[Array]) -> Array:
    return np.concatenate([W.ravel() for W in matrices])
