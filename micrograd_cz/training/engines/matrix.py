"""The matrix engine, for an MLP that weight matrices can express."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from ...data import Array, Dataset
from ...losses import Objective
from ...matrix import Batch, MatrixMLP
from ...network.buffers import get_rows_per_chunk
from ...nn import MLP, Layer, Neuron
from ...tracing.batch import write_parameters
from ..batches import Minibatch
from ..history import Evaluation, WeightSnapshot
from .base import CHANGED_NETWORK_MESSAGE, Engine


class MatrixEngine(Engine):
    """Gradients from the recurrence in `matrix.py`. Only a custom loss is traced.

    If that loss also uses an MLP's weights, as a penalty does, its own gradient for them is added.
    """

    name = "matrix"
    net: MLP | MatrixMLP

    def __init__(self, net: MLP | MatrixMLP, objective: Objective, require_program: bool) -> None:
        self.net, self._objective = net, objective
        self._architecture, self._require_program = net.architecture, require_program
        self._bind_parameters()
        self.weights = self._read_weights()
        self._gradient = np.zeros_like(self.weights)
        self._matrices, self._gradient_matrices = map(
            self._split_into_matrices, (self.weights, self._gradient)
        )
        self._batches: dict[int, Batch] = {}  # by size
        self.block_capacity = get_rows_per_chunk(self._architecture, self.weights.dtype)

    def _bind_parameters(self) -> None:
        self._components = _get_components(self.net)
        self.parameters = [*(neuron.b, *neuron.w) for neuron in _get_neurons(self.net)]
        if self._objective.function:
            self.function = self._objective.trace_loss(
                parameters=self.parameters,
                require_program=self._require_program,
                watched=[self.net, *self.parameters],
            )

    def _read_weights(self) -> Array:
        if self.parameters:
            return np.array([parameter._data for parameter in self.parameters])
        return np.concatenate([W.ravel() for W in self.net.weights()])

    def _split_into_matrices(self, vector: Array) -> list[Array]:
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
        dE_dy = direct_gradient = None
        if self.function:
            self.refresh_function()
            if self.parameters and self.function.refers_to_watched:
                direct_gradient = np.zeros_like(self.weights)
            losses[...], dE_dy = self.function.compute_row_gradients(
                np.concatenate([Y, D]), row_numbers, direct_gradient
            )
        if self.averages_gradient:
            scale /= size
        arrays.backward(X, arrays.compute_output_delta(D, self._objective, scale, dE_dy))
        if direct_gradient is not None:
            self._gradient += scale * direct_gradient
            ran_on_scalars = self.function and not self.function.program
            if ran_on_scalars and not np.array_equal(self._read_weights(), self.weights, True):
                raise ValueError('the loss changes a weight, which needs engine="scalar"')
        return self._gradient

    def get_evaluation(self, samples: Minibatch) -> Evaluation:
        Y, D = samples.Y, samples.D
        losses = samples.losses if self.function else self._objective.compute_sample_losses(Y, D)
        return Evaluation(losses, Y, D)

    def evaluate(self, data: Dataset) -> Iterator[Evaluation]:
        self.refresh_function()
        for rows, _, arrays in Batch.forward_in_chunks(self._architecture, self._matrices, data.X):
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
        if self.parameters:
            write_parameters(self.parameters, self.weights)
        else:
            self.net.set_weights(self._matrices)

    def read_from_network(self) -> None:
        if _get_components(self.net) != self._components:
            if self.net.architecture != self._architecture:
                raise ValueError(CHANGED_NETWORK_MESSAGE)
            self._bind_parameters()
        self.weights[...] = self._read_weights()
        if self.function:
            self.function.reset()


def _get_neurons(net: MLP | MatrixMLP) -> list[Neuron]:
    layers = net.layers if isinstance(net, MLP) else []
    neurons = [*layer.neurons for layer in layers if isinstance(layer, Layer)]
    return [neuron for neuron in neurons if isinstance(neuron, Neuron)]


def _get_components(net: MLP | MatrixMLP) -> list[object]:
    """Return what determines `net.architecture`, which takes much longer to derive."""
    if not isinstance(net, MLP):
        return [net.architecture]
    parts = [*(neuron, neuron.op, neuron.b, *neuron.w) for neuron in _get_neurons(net)]
    return [net.softmax, *net.layers, *parts]
