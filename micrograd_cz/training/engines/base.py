"""The interface of an engine, which presents the weights and their gradient as flat vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal

from ...data import Array, Dataset
from ...engine import Value
from ...matrix import MatrixMLP
from ...nn import Module
from ...tracing.batch import BatchFunction
from ..batches import Minibatch
from ..history import EngineName, Evaluation, WeightSnapshot

type EngineChoice = Literal["auto", "matrix", "traced", "scalar"]

CHANGED_NETWORK_MESSAGE = (
    "callback may change the numbers of the network, but changed its layers or parameters(); "
    "stop the run by returning True, and call train again"
)


class Engine(ABC):
    name: EngineName  # unless `function` cannot be compiled
    weights: Array
    parameters: list[Value]  # that hold the weights; a MatrixMLP has them only in a copy
    block_capacity: int
    function: BatchFunction | None = None  # the user's code that runs for each sample
    averages_gradient = False  # whether E of a batch is the mean of its E_k, and not their sum
    net: Module

    @property
    def loss_reads_matrices(self) -> bool:
        """Whether a custom loss may use a MatrixMLP's weights, which a trace takes as constants."""
        function = self.function
        return bool(function and function.refers_to_watched and isinstance(self.net, MatrixMLP))

    @property
    def is_repeatable(self) -> bool:
        """Whether a whole block can be run before it is evaluated, and run again with no effect."""
        if self.function is None:
            return True
        return self.function.program is not None and not self.loss_reads_matrices

    def refresh_function(self) -> None:
        """Give the user's code the current weights."""
        if self.function is None:
            return
        if self.loss_reads_matrices and not self.function.is_reset:
            self.write_to_network()
            self.function.reset()
        if self.parameters and (self.name != "matrix" or self.function.refers_to_watched):
            self.function.set_parameter_values(self.weights)

    @abstractmethod
    def compute_gradient(self, batch: Minibatch, scale: float) -> Array:
        """Return scale · ∇E of `batch`, in a buffer that the next call overwrites."""

    @abstractmethod
    def get_evaluation(self, samples: Minibatch) -> Evaluation:
        """Return the losses and outputs from when the gradient of `samples` was computed."""

    @abstractmethod
    def evaluate(self, data: Dataset) -> Iterator[Evaluation]: ...

    @abstractmethod
    def copy_weights(self) -> WeightSnapshot: ...

    @abstractmethod
    def write_to_network(self) -> None: ...

    @abstractmethod
    def read_from_network(self) -> None: ...
