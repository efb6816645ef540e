"""The traced and the scalar engine, for any Module."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...data import Array, Dataset, validate_targets
from ...engine import Value
from ...functions import Sample, to_values
from ...losses import Objective
from ...matrix import MatrixMLP
from ...network import Network
from ...nn import Module
from ...protocols.node import reject_foreign_node
from ...tracing.batch import BatchFunction, write_parameters
from ...tracing.guards import encode_one_hot
from ..batches import Minibatch
from ..history import Evaluation, WeightSnapshot
from .base import CHANGED_NETWORK_MESSAGE, Engine, EngineChoice


class ModuleEngine(Engine):
    """Gradients of any Module: from its compiled trace, or from `backward()` on Values."""

    function: BatchFunction

    def __init__(
        self, net: Module, objective: Objective, data: Dataset, choice: EngineChoice
    ) -> None:
        self.name = "scalar" if choice == "scalar" else "traced"
        self.net = net
        self._module = net.to_mlp() if isinstance(net, MatrixMLP) else net
        self.parameters = _validate_parameters(self._module)
        self.weights = np.array([parameter.data for parameter in self.parameters])
        self._gradient = np.zeros_like(self.weights)
        self._unvalidated_data = data if objective.has_class_targets else None
        self.function = BatchFunction(
            partial(_compute_loss_and_outputs, self._module, objective, data.X.shape[1]),
            parameters=self.parameters,
            require_program=choice == "traced",
            is_traced=choice != "scalar",
            watched=[net] if objective.function and isinstance(net, MatrixMLP) else [],
        )
        self._results: list[Array] = []  # E_k and the outputs, of the batches not yet evaluated
        self.block_capacity = 64 if choice == "scalar" else 1024

    def compute_gradient(self, batch: Minibatch, scale: float) -> Array:
        self.refresh_function()
        columns = np.concatenate([batch.X[1:], batch.D])
        self._gradient.fill(0)
        results, _ = self.function.compute_row_gradients(columns, batch.row_numbers, self._gradient)
        if self.function.program is None:  # a function with side effects may set a parameter
            self._read_parameters()
        self._results.append(results)
        self._validate_class_indices(len(results) - 1)
        self._gradient *= scale / batch.size if self.averages_gradient else scale
        return self._gradient

    def _validate_class_indices(self, class_count: int) -> None:
        """Validate all targets before the first update, once a call has revealed `class_count`."""
        if data := self._unvalidated_data:
            validate_targets(data.D, len(data), class_count, classes=True)
            self._unvalidated_data = None

    def get_evaluation(self, samples: Minibatch) -> Evaluation:
        results = np.hstack(self._results)[:, -samples.size :]  # without a block that failed
        self._results.clear()
        return Evaluation(results[0], results[1:], samples.D)

    def evaluate(self, data: Dataset) -> Iterator[Evaluation]:
        self.refresh_function()
        for start in range(0, len(data), self.block_capacity):
            rows = slice(start, start + self.block_capacity)
            X, D = data.get_batch(rows)
            columns = np.concatenate([X.T, D.T])
            results = self.function.compute_outputs(columns, range(len(data))[rows]).T
            yield Evaluation(results[0], results[1:], D.T)

    def copy_weights(self) -> WeightSnapshot:
        if not isinstance(self._module, Network):
            return [self.weights.copy()]
        write_parameters(self.parameters, self.weights)
        weights: WeightSnapshot = self._module.weights()
        return weights

    def write_to_network(self) -> None:
        write_parameters(self.parameters, self.weights)
        if isinstance(self.net, MatrixMLP):
            self.net.set_weights(self.copy_weights())

    def read_from_network(self) -> None:
        if isinstance(self.net, MatrixMLP) and isinstance(self._module, Network):
            self._module.set_weights(self.net.weights())
        if _validate_parameters(self._module) != self.parameters:
            raise ValueError(CHANGED_NETWORK_MESSAGE)
        self._read_parameters()
        self.function.reset()

    def _read_parameters(self) -> None:
        self.weights[...] = [parameter.data for parameter in self.parameters]


def _compute_loss_and_outputs(
    module: Module, objective: Objective, input_count: int, sample: list[Value]
) -> list[Value]:
    """Return E_k followed by the outputs (or the logits), for the inputs and targets `sample`."""
    x, d = sample[:input_count], sample[input_count:]
    if objective.from_logits:
        logits = module.logits(Sample(x))  # type: ignore[attr-defined]
        y = to_values([logits] if isinstance(logits, Value) else logits)
    else:
        y = module.compute_outputs(x)
    if objective.spec and len(d) != len(y):
        if not (objective.spec.is_categorical and len(d) == 1):
            raise ValueError(f"D must have a column for each of {len(y)} output(s); got {len(d)}")
        d = encode_one_hot(d[0], len(y))
    return [objective.compute_sample_loss(y, d), *y]


def _validate_parameters(module: Module) -> list[Value]:
    """Return the distinct parameters of `module`."""
    parameters = list(module.parameters())
    name = f"{type(module).__name__}.parameters()"
    if not parameters:
        raise ValueError(f"{name} must return the Values to train; got none")
    for index, parameter in enumerate(parameters):
        if not isinstance(parameter, Value):
            reject_foreign_node(parameter)
            raise TypeError(f"{name} must return a flat list of Values; got {parameter!r:.60}")
        if type(parameter).data is not Value.data:
            raise TypeError(
                f"train updates parameters as an array, so it cannot call the `data` property of "
                f"{type(parameter).__name__}; apply that constraint in a callback"
            )
        if parameter.op is not None:
            raise ValueError(
                f"{name} must return leaf Values; got the result of {parameter.op.name} at index "
                f"{index}. Compute with plain numbers, as in Value(0.1 * x) for 0.1 * Value(x)"
            )
    return list(dict.fromkeys(parameters))
